/* Answers the catalog functions, and turns names to ids and back. */
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "functions/quote.h"
#include "sql/grammar.h"
#include "sql/lexer.h"
#include "types/scan.h"
#include "types/text.h"

#define SQLSTATE_INVALID_NAME "42602"

static const char *name_of(const Viewer *viewer, TypeId type, uint32_t oid)
{
    if (type == TYPE_REGTYPE)
        return pg_type_format(oid, -1, viewer->arena);
    if (type == TYPE_REGCLASS) {
        Class class = class_find(viewer, oid);
        return class.oid == 0 || !viewer_sees_relation(viewer, class.relation)
                   ? NULL
                   : viewer_spell(viewer, relation_schema_name(class.relation), class.name,
                                  class_is_visible(viewer, &class));
    }
    if (type == TYPE_REGPROC) {
        Procedure procedure = procedure_find(viewer, oid);
        return !viewer_sees_procedure(viewer, &procedure)
                   ? NULL
                   : viewer_spell(viewer, procedure.schema, procedure.name,
                                  procedure_is_visible(viewer, &procedure));
    }
    const char *name = type == TYPE_REGROLE ? role_name(viewer, oid) : namespace_name(viewer, oid);
    return name == NULL ? NULL : quote_name(name, viewer->arena);
}

static bool give_object(const Viewer *viewer, Row *row, uint32_t oid)
{
    const char *name = name_of(viewer, row->call->result.id, oid);
    return row_bytes(row, object_id_make(oid, name, viewer->arena));
}

static bool answer_name_object(const Viewer *viewer, Row *row)
{
    int64_t number = row->args[0].i64;
    return object_id_from_integer(&number) ? give_object(viewer, row, (uint32_t)number)
                                           : value_out_of_range(TYPE_OID, row->err);
}

/* A function's may be followed by its parameters, which are not read. */
static bool parse_name(Slice text, bool is_function, Arena *arena, Name *out, Error *err)
{
    Lexer lexer = {text, .arena = arena};
    Token token;
    bool valid;
    *out = (Name){0};
    do {
        valid = out->database == NULL && lexer_next(&lexer, &token, err) && token.kind == TOKEN_ID;
        *out = (Name){out->schema, out->name, valid ? token.text : NULL};
    } while (valid && lexer_accept(&lexer, "."));
    return (valid && (lexer_peek(&lexer) == '\0' || (is_function && lexer_peek(&lexer) == '('))) ||
           error_set(err, SQLSTATE_INVALID_NAME, "invalid name syntax");
}

/* The first of its overloads. */
static uint32_t find_procedure(const Viewer *viewer, const Name *name)
{
    Procedures procedures = procedures_list(viewer);
    list_each (procedure, &procedures)
        if (strcmp(procedure->name, name->name) == 0 &&
            (name->schema == NULL ? procedure_is_visible(viewer, procedure)
                                  : strcmp(procedure->schema, name->schema) == 0))
            return procedure->oid;
    return 0;
}

static bool find_type(const Viewer *viewer, Slice text, uint32_t *out, Error *err)
{
    Slice prefix = slice_of(PG_CATALOG_NAME ".");
    if (slice_starts_with(text, prefix))
        scan_take(&text, prefix.length);
    return pg_type_find(arena_text(viewer->arena, text), out, err);
}

bool object_find(const Viewer *viewer, TypeId type, Slice text, uint32_t *out, Error *err)
{
    static const char *const missing[TYPE_COUNT][2] = {
        [TYPE_REGCLASS] = {SQLSTATE_UNDEFINED_TABLE, "relation"},
        [TYPE_REGNAMESPACE] = {SQLSTATE_UNDEFINED_SCHEMA, "schema"},
        [TYPE_REGPROC] = {SQLSTATE_UNDEFINED_FUNCTION, "function"},
        [TYPE_REGROLE] = {SQLSTATE_UNDEFINED_OBJECT, "role"},
    };
    Value number = {0};
    if (slice_equals(text, slice_of("-")) || char_is_digit(scan_peek(text))) {
        bool valid = text.data[0] == '-' ||
                     value_from_text((Type){TYPE_OID}, text, NULL, viewer->arena, &number, err);
        *out = (uint32_t)number.i64;
        return valid;
    }
    if (type == TYPE_REGTYPE)
        return find_type(viewer, text, out, err);
    Name name;
    if (!parse_name(text, type == TYPE_REGPROC, viewer->arena, &name, err))
        return false;
    if (name.database != NULL && strcmp(name.database, viewer->analysis->context.database) != 0)
        *out = 0;
    else if (type == TYPE_REGCLASS)
        *out = class_named(viewer, name.schema, name.name).oid;
    else if (type == TYPE_REGPROC)
        *out = find_procedure(viewer, &name);
    else
        *out = name.schema != NULL
                   ? 0
                   : (type == TYPE_REGROLE ? role_oid : namespace_oid)(viewer, name.name);
    return *out != 0 || error_set(err, missing[type][0], "%s \"%.*s\" does not exist",
                                  missing[type][1], SLICE_PRINTF(text));
}

static bool answer_find_object(const Viewer *viewer, Row *row)
{
    uint32_t oid;
    return object_find(viewer, row->call->result.id, row->args[0].bytes, &oid, row->err) &&
           give_object(viewer, row, oid);
}

static bool answer_format_type(const Viewer *viewer, Row *row)
{
    if (row->args[0].is_null)
        return row_null(row);
    const char *name =
        pg_type_format(row_oid(row), row->args[1].is_null ? -1 : row->args[1].i64, viewer->arena);
    return row_string(row, name ?: row_oid(row) == 0 ? "-" : "???");
}

static bool answer_role_name(const Viewer *viewer, Row *row)
{
    return row_string(row, role_name(viewer, row_oid(row))
                               ?: arena_printf(viewer->arena, "unknown (OID=%u)", row_oid(row)));
}

static bool answer_relation_is_visible(const Viewer *viewer, Row *row)
{
    Class class = class_find(viewer, row_oid(row));
    return class.oid == 0 ? row_null(row) : row_boolean(row, class_is_visible(viewer, &class));
}

static bool answer_type_is_visible(const Viewer *viewer, Row *row)
{
    return pg_type_format(row_oid(row), -1, viewer->arena) == NULL ? row_null(row)
                                                                   : row_boolean(row, true);
}

static bool answer_function_is_visible(const Viewer *viewer, Row *row)
{
    Procedure procedure = procedure_find(viewer, row_oid(row));
    return procedure.oid == 0 ? row_null(row)
                              : row_boolean(row, procedure_is_visible(viewer, &procedure));
}

static bool answer_session_user(const Viewer *viewer, Row *row)
{
    return row_string(row, snapshot_role_by_id(viewer->snapshot, viewer->analysis->login_id)->name);
}

static Answer *const answers[INQUIRY_COUNT] = {
    [INQUIRY_NAME_OBJECT] = answer_name_object,
    [INQUIRY_FIND_OBJECT] = answer_find_object,
    [INQUIRY_FORMAT_TYPE] = answer_format_type,
    [INQUIRY_ROLE_NAME] = answer_role_name,
    [INQUIRY_RELATION_IS_VISIBLE] = answer_relation_is_visible,
    [INQUIRY_TYPE_IS_VISIBLE] = answer_type_is_visible,
    [INQUIRY_FUNCTION_IS_VISIBLE] = answer_function_is_visible,
    [INQUIRY_DESCRIPTION] = answer_description,
    [INQUIRY_COLUMN_DESCRIPTION] = answer_column_description,
    [INQUIRY_INDEX_DEFINITION] = answer_index_definition,
    [INQUIRY_CONSTRAINT_DEFINITION] = answer_constraint_definition,
    [INQUIRY_VIEW_DEFINITION] = answer_view_definition,
    [INQUIRY_FUNCTION_DEFINITION] = answer_function_definition,
    [INQUIRY_FUNCTION_ARGUMENTS] = answer_function_arguments,
    [INQUIRY_FUNCTION_RESULT] = answer_function_result,
    [INQUIRY_SESSION_USER] = answer_session_user,
    [INQUIRY_SCHEMAS] = answer_schemas,
    [INQUIRY_SETTING] = answer_setting,
    [INQUIRY_CHANGE_SETTING] = answer_change_setting,
    [INQUIRY_TABLE_PRIVILEGE] = answer_privilege,
    [INQUIRY_COLUMN_PRIVILEGE] = answer_privilege,
    [INQUIRY_SCHEMA_PRIVILEGE] = answer_privilege,
    [INQUIRY_DATABASE_PRIVILEGE] = answer_privilege,
    [INQUIRY_HAS_ROLE] = answer_has_role,
    [INQUIRY_SESSION_ID] = answer_session_id,
    [INQUIRY_CANCEL] = answer_interrupt,
    [INQUIRY_TERMINATE] = answer_interrupt,
};

bool pg_catalog_inquire(Row *row)
{
    Viewer *viewer = row_memo(row, sizeof *viewer);
    if (viewer->analysis == NULL) {
        const Execution *execution = row->call->context->catalog;
        *viewer = viewer_of(execution->analysis, row->call->arena);
        viewer->changes = execution->setting_changes;
    }
    return answers[row->option](viewer, row);
}
