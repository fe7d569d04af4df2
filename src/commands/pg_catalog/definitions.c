/* The functions that give an object's definition or comment. Each gives NULL for an object that
 * does not exist, or that the viewer may not see. */
#include "commands/pg_catalog/objects.h"
#include "functions/quote.h"
#include "sql/lexer.h"
#include "types/scan.h"

static Class visible_class(const Viewer *viewer, const Row *row)
{
    Class class = class_find(viewer, row_oid(row));
    bool is_visible = class.oid != 0 && viewer_sees_relation(viewer, class.relation);
    return is_visible ? class : (Class)
    {
        0
    };
}

static Procedure visible_procedure(const Viewer *viewer, const Row *row)
{
    Procedure procedure = procedure_find(viewer, row_oid(row));
    return viewer_sees_procedure(viewer, &procedure) ? procedure : (Procedure){0};
}

/* Ids are not shared between catalogs, so the one that is named makes no difference. */
bool answer_description(const Viewer *viewer, Row *row)
{
    Class class = visible_class(viewer, row);
    return row_string(row, class.oid != 0 && !class.is_index
                               ? class.relation->description
                               : procedure_find(viewer, row_oid(row)).description);
}

bool answer_column_description(const Viewer *viewer, Row *row)
{
    Class class = visible_class(viewer, row);
    int64_t number = row->args[1].i64;
    if (number < 1 || number > class.column_count || class.is_index ||
        class.relation->column_descriptions == NULL)
        return row_null(row);
    return row_string(row, class.relation->column_descriptions[number - 1]);
}

static bool end_with_columns(const Viewer *viewer, const Class *index, Row *row)
{
    for (int i = 0; i < index->column_count; i++)
        buffer_printf(&row->text, "%s%s", i > 0 ? ", " : " (",
                      quote_name(class_column(index, i)->name, viewer->arena));
    buffer_append_byte(&row->text, ')');
    return row_text(row);
}

bool answer_index_definition(const Viewer *viewer, Row *row)
{
    Class index = visible_class(viewer, row);
    int64_t place = row->call->arg_count > 1 ? row->args[1].i64 : 0;
    Arena *arena = viewer->arena;
    if (!index.is_index)
        return row_null(row);
    if (place < 0 || place > index.column_count)
        return row_string(row, "");
    if (place > 0)
        return row_string(row, quote_name(class_column(&index, (int)place - 1)->name, arena));
    buffer_printf(&row->text, "CREATE %sINDEX %s ON %s.%s USING btree",
                  index.is_key ? "UNIQUE " : "", quote_name(index.name, arena),
                  quote_name(index.relation->schema->name, arena),
                  quote_name(index.relation->name, arena));
    return end_with_columns(viewer, &index, row);
}

bool answer_constraint_definition(const Viewer *viewer, Row *row)
{
    Class index = visible_class(viewer, row);
    if (!index.is_key)
        return row_null(row);
    buffer_append_text(&row->text, "PRIMARY KEY");
    return end_with_columns(viewer, &index, row);
}

/* What follows the first AS outside brackets. */
bool answer_view_definition(const Viewer *viewer, Row *row)
{
    Class class = visible_class(viewer, row);
    if (class.oid == 0 || class.is_index || class.relation->sql == NULL)
        return row_null(row);
    Lexer lexer = {slice_of(class.relation->sql), .arena = viewer->arena};
    Token token;
    for (int depth = 0; depth > 0 || !lexer_accept(&lexer, "as");) {
        depth += (lexer_peek(&lexer) == '(') - (lexer_peek(&lexer) == ')');
        if (!lexer_next(&lexer, &token, row->err))
            return false;
        if (token.kind == TOKEN_END_OF_INPUT)
            return row_null(row);
    }
    return row_bytes(row, slice_trim(slice_of(class.relation->sql + lexer.at)));
}

bool answer_function_definition(const Viewer *viewer, Row *row)
{
    const FunctionEntry *entry = visible_procedure(viewer, row).entry;
    return row_string(row, entry == NULL ? NULL : entry->sql);
}

bool answer_function_arguments(const Viewer *viewer, Row *row)
{
    Procedure procedure = visible_procedure(viewer, row);
    for (int i = 0; i < procedure.parameter_count; i++) {
        const Column *parameter = &procedure.parameters[i];
        buffer_append_text(&row->text, i > 0 ? ", " : "");
        if (parameter->name[0] != '\0')
            buffer_printf(&row->text, "%s ", quote_name(parameter->name, viewer->arena));
        buffer_append_text(&row->text,
                           pg_type_format(pg_type_oid(parameter->type.id), -1, viewer->arena));
    }
    return procedure.oid == 0 ? row_null(row) : row_text(row);
}

bool answer_function_result(const Viewer *viewer, Row *row)
{
    Procedure procedure = visible_procedure(viewer, row);
    return row_string(row, procedure.oid == 0 ? NULL
                                              : pg_type_format(pg_type_oid(procedure.result.id), -1,
                                                               viewer->arena));
}
