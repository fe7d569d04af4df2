/* Writes a .proto file for some columns. A nullable scalar is `optional`. Lists, maps and their
 * elements cannot be, so a message with the one field `value` goes around them. */
#include "formats/protobuf/columns.h"

#include "types/scan.h"

#define INDENT 2

typedef struct Spelling {
    const char *type, *import;
} Spelling;

/* The rest are written as their text. */
static const Spelling spellings[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = {"bool"},
    [TYPE_TINYINT] = {"int32"},
    [TYPE_SMALLINT] = {"int32"},
    [TYPE_INTEGER] = {"int32"},
    [TYPE_BIGINT] = {"int64"},
    [TYPE_REAL] = {"float"},
    [TYPE_DOUBLE] = {"double"},
    [TYPE_VARBINARY] = {"bytes"},
    [TYPE_DECIMAL] = {"confluent.type.Decimal", "confluent/type/decimal.proto"},
    [TYPE_DATE] = {"google.type.Date", "google/type/date.proto"},
    [TYPE_TIME] = {"google.type.TimeOfDay", "google/type/timeofday.proto"},
    [TYPE_TIMESTAMP] = {"google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
    [TYPE_TIMESTAMPTZ] = {"google.protobuf.Timestamp", "google/protobuf/timestamp.proto"},
};

typedef struct Derivation {
    Buffer imports, body;
    Arena *arena;
    Error *err;
} Derivation;

/* A message that is being written. */
typedef struct Draft {
    const Column *fields;
    int field_count, depth;
    List(const char *) nested_names;
} Draft;

static bool write_message(Derivation *derivation, const char *name, Draft draft);

/* "page_views" gives "PageViews". */
static const char *camel_case(const char *name, Arena *arena)
{
    char *camel = arena_zeroed(arena, strlen(name) + 2), *to = camel;
    for (bool starts_word = true; *name != '\0'; name++) {
        bool kept = char_is_letter(*name) || char_is_digit(*name);
        if (to == camel && char_is_digit(*name))
            *to++ = 'M';
        if (kept)
            *to++ = (char)(starts_word && char_is_letter(*name) ? *name & ~0x20 : *name);
        starts_word = !kept;
    }
    return to == camel ? "Record" : camel;
}

static bool is_taken(const Draft *draft, const char *name)
{
    for (int i = 0; i < draft->field_count; i++)
        if (strcmp(draft->fields[i].name, name) == 0)
            return true;
    list_each (taken, &draft->nested_names)
        if (strcmp(*taken, name) == 0)
            return true;
    return false;
}

/* Writes a message within the draft, named after the field that uses it. NULL on failure. */
static const char *write_nested(Derivation *derivation, Draft *draft, const char *field,
                                const char *suffix, const Column *parts, int count)
{
    Arena *arena = derivation->arena;
    const char *stem = camel_case(field, arena), *name = arena_printf(arena, "%s%s", stem, suffix);
    for (int i = 2; is_taken(draft, name); i++)
        name = arena_printf(arena, "%s%d%s", stem, i, suffix);
    list_push_in(arena, &draft->nested_names, name);
    return write_message(derivation, name, (Draft){parts, count, draft->depth + 1}) ? name : NULL;
}

static const char *scalar_type(Derivation *derivation, TypeId type)
{
    const Spelling *spelling = &spellings[type];
    if (spelling->import != NULL &&
        strstr(buffer_text(&derivation->imports), spelling->import) == NULL)
        buffer_printf(&derivation->imports, "import \"%s\";\n", spelling->import);
    return spelling->type != NULL ? spelling->type : "string";
}

static const char *collection_type(Derivation *derivation, Draft *draft, const Column *column)
{
    bool is_map = nested_kind(column->type.id) == NESTED_MAP;
    Column value = {"value", nested_part_type(column->type.id, is_map)};
    const char *element =
        write_nested(derivation, draft, column->name, "ElementWrapper", &value, 1);
    if (element == NULL)
        return NULL;
    if (!is_map)
        return arena_printf(derivation->arena, "repeated %s", element);
    TypeId key = nested_part_type(column->type.id, 0).id;
    bool may_be_key = key == TYPE_BOOLEAN || type_is_integer(key);
    return arena_printf(derivation->arena, "map<%s, %s>",
                        may_be_key ? spellings[key].type : "string", element);
}

/* With its label. NULL on failure. */
static const char *field_type(Derivation *derivation, Draft *draft, const Column *column)
{
    TypeId type = column->type.id;
    if (nested_kind(type) == NESTED_STRUCT)
        return write_nested(derivation, draft, column->name, "Struct", nested_type(type)->parts,
                            nested_type(type)->part_count);
    if (type_is_nested(type) && column->not_null)
        return collection_type(derivation, draft, column);
    if (type_is_nested(type))
        return write_nested(derivation, draft, column->name, "RepeatedWrapper",
                            &(Column){"value", column->type, .not_null = true}, 1);
    bool optional = !column->not_null && spellings[type].import == NULL;
    return arena_printf(derivation->arena, "%s%s", optional ? "optional " : "",
                        scalar_type(derivation, type));
}

static bool check_name(const char *name, Error *err)
{
    if (proto_is_identifier(slice_of(name)))
        return true;
    error_set(err, SQLSTATE_INVALID_DEFINITION, "\"%s\" cannot be the name of a Protobuf field",
              name);
    return error_hint(err, "rename it, using only ASCII letters, digits and underscores");
}

static bool write_message(Derivation *derivation, const char *name, Draft draft)
{
    Buffer *body = &derivation->body;
    int margin = draft.depth * INDENT;
    buffer_printf(body, "%*smessage %s {\n", margin, "", name);
    for (int i = 0; i < draft.field_count; i++) {
        const Column *column = &draft.fields[i];
        const char *type = check_name(column->name, derivation->err)
                               ? field_type(derivation, &draft, column)
                               : NULL;
        if (type == NULL)
            return false;
        buffer_printf(body, "%*s%s %s = %d;\n", margin + INDENT, "", type, column->name, i + 1);
    }
    buffer_printf(body, "%*s}\n", margin, "");
    return true;
}

bool proto_file_of_columns(const Layout *layout, const char *name, Arena *arena, Slice *out,
                           Error *err)
{
    Derivation derivation = {.arena = arena, .err = err};
    bool written = write_message(&derivation, camel_case(name, arena),
                                 (Draft){layout->columns, layout->column_count});
    if (written)
        *out =
            slice_of(arena_printf(arena, "syntax = \"proto3\";\n%s\n%s",
                                  buffer_text(&derivation.imports), buffer_text(&derivation.body)));
    buffer_deinit(&derivation.imports);
    buffer_deinit(&derivation.body);
    return written;
}
