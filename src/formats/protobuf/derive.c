/* Makes a message for some columns, as .proto text and as a descriptor side by side. A nullable
 * scalar is `optional`. Lists, maps and their elements cannot be, so a message with the one field
 * `value` goes around them. */
#include "formats/protobuf/columns.h"

#include "formats/protobuf/descriptor.h"
#include "types/scan.h"

#define INDENT 2

/* A field's type. */
typedef struct Spelling {
    ProtoType type;
    const char *message, *import;
    bool optional, repeated;
    ProtoType map_key; /* If it is a map, to `message`. */
} Spelling;

static const Spelling spellings[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = {PROTO_BOOL},
    [TYPE_TINYINT] = {PROTO_INT32},
    [TYPE_SMALLINT] = {PROTO_INT32},
    [TYPE_INTEGER] = {PROTO_INT32},
    [TYPE_BIGINT] = {PROTO_INT64},
    [TYPE_REAL] = {PROTO_FLOAT},
    [TYPE_DOUBLE] = {PROTO_DOUBLE},
    [TYPE_VARBINARY] = {PROTO_BYTES},
    [TYPE_DECIMAL] = {PROTO_MESSAGE, "confluent.type.Decimal", "confluent/type/decimal.proto"},
    [TYPE_DATE] = {PROTO_MESSAGE, "google.type.Date", "google/type/date.proto"},
    [TYPE_TIME] = {PROTO_MESSAGE, "google.type.TimeOfDay", "google/type/timeofday.proto"},
    [TYPE_TIMESTAMP... TYPE_TIMESTAMPTZ] = {PROTO_MESSAGE, "google.protobuf.Timestamp",
                                            "google/protobuf/timestamp.proto"},
};

typedef struct Derivation {
    Buffer imports, text, descriptor;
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

/* For a message within the draft, after the field that uses it. */
static const char *nested_name(Draft *draft, const char *field, const char *suffix, Arena *arena)
{
    const char *stem = camel_case(field, arena), *name = arena_printf(arena, "%s%s", stem, suffix);
    for (int i = 2; is_taken(draft, name); i++)
        name = arena_printf(arena, "%s%d%s", stem, i, suffix);
    list_push_in(arena, &draft->nested_names, name);
    return name;
}

/* A type that has no spelling of its own is written as its text. */
static Spelling spell_scalar(Derivation *derivation, const Column *column)
{
    Spelling spelling = spellings[column->type.id];
    if (spelling.type == PROTO_NAMED)
        spelling.type = PROTO_STRING;
    spelling.optional = !column->not_null && spelling.message == NULL;
    if (spelling.import != NULL &&
        strstr(buffer_text(&derivation->imports), spelling.import) == NULL)
        buffer_printf(&derivation->imports, "import \"%s\";\n", spelling.import);
    return spelling;
}

/* Also writes the message that it names. */
static bool spell_nested(Derivation *derivation, Draft *draft, const Column *column, Spelling *out)
{
    const NestedType *nested = nested_type(column->type.id);
    Column value = {"value", column->type, .not_null = true};
    Draft inner = {&value, 1, draft->depth + 1};
    const char *suffix = "RepeatedWrapper";
    *out = (Spelling){PROTO_MESSAGE};
    if (nested->kind == NESTED_STRUCT) {
        inner = (Draft){nested->parts, nested->part_count, inner.depth};
        suffix = "Struct";
    } else if (column->not_null) {
        value = (Column){"value", nested->parts[nested->part_count - 1].type};
        suffix = "ElementWrapper";
        out->repeated = true;
        TypeId key = nested->parts[0].type.id;
        if (nested->kind == NESTED_MAP)
            out->map_key =
                key == TYPE_BOOLEAN || type_is_integer(key) ? spellings[key].type : PROTO_STRING;
    }
    out->message = nested_name(draft, column->name, suffix, derivation->arena);
    return write_message(derivation, out->message, inner);
}

static void print_field(const char *name, int number, Spelling spelling, int depth, Buffer *out)
{
    buffer_printf(out, "%*s", depth * INDENT, "");
    if (spelling.map_key != PROTO_NAMED)
        buffer_printf(out, "map<%s, %s>", proto_types[spelling.map_key].name, spelling.message);
    else
        buffer_printf(out, "%s%s",
                      spelling.repeated   ? "repeated "
                      : spelling.optional ? "optional "
                                          : "",
                      spelling.message ?: proto_types[spelling.type].name);
    buffer_printf(out, " %s = %d;\n", name, number);
}

static void put_number(uint32_t number, uint64_t value, Buffer *out)
{
    wire_write_tag(number, WIRE_VARINT, out);
    wire_write_varint(value, out);
}

static void put_text(uint32_t number, const char *text, Buffer *out)
{
    wire_write_tag(number, WIRE_SIZED, out);
    wire_write_payload(&(WireField){number, WIRE_SIZED, strlen(text), text}, out);
}

static void describe_field(const char *name, int number, Spelling spelling, Buffer *out)
{
    WireOpening field = wire_open(MESSAGE_FIELD, WIRE_SIZED, out);
    put_text(ANY_NAME, name, out);
    put_number(FIELD_NUMBER, (uint64_t)number, out);
    put_number(FIELD_TYPE, spelling.type, out);
    if (spelling.repeated)
        put_number(FIELD_LABEL, LABEL_REPEATED, out);
    if (spelling.optional)
        put_number(FIELD_OPTIONAL, true, out);
    if (spelling.message != NULL)
        put_text(FIELD_TYPE_NAME, spelling.message, out);
    wire_close(field, out);
}

static void describe_map_entry(const char *name, Spelling map, Buffer *out)
{
    WireOpening entry = wire_open(MESSAGE_NESTED, WIRE_SIZED, out);
    put_text(ANY_NAME, name, out);
    describe_field("key", 1, (Spelling){map.map_key}, out);
    describe_field("value", 2, (Spelling){PROTO_MESSAGE, map.message}, out);
    WireOpening options = wire_open(MESSAGE_OPTIONS, WIRE_SIZED, out);
    put_number(OPTION_MAP_ENTRY, true, out);
    wire_close(options, out);
    wire_close(entry, out);
}

static bool check_name(const char *name, Error *err)
{
    if (proto_is_identifier(slice_of(name)))
        return true;
    error_set(err, SQLSTATE_INVALID_DEFINITION, "\"%s\" cannot be the name of a Protobuf field",
              name);
    return error_hint(err, "rename it, using only ASCII letters, digits and underscores");
}

static bool write_field(Derivation *derivation, Draft *draft, int index)
{
    const Column *column = &draft->fields[index];
    Spelling spelling;
    if (!check_name(column->name, derivation->err))
        return false;
    if (!type_is_nested(column->type.id))
        spelling = spell_scalar(derivation, column);
    else if (!spell_nested(derivation, draft, column, &spelling))
        return false;
    print_field(column->name, index + 1, spelling, draft->depth + 1, &derivation->text);
    if (spelling.map_key != PROTO_NAMED) {
        const char *entry = nested_name(draft, column->name, "Entry", derivation->arena);
        describe_map_entry(entry, spelling, &derivation->descriptor);
        spelling.message = entry;
    }
    describe_field(column->name, index + 1, spelling, &derivation->descriptor);
    return true;
}

static bool write_message(Derivation *derivation, const char *name, Draft draft)
{
    int margin = draft.depth * INDENT;
    buffer_printf(&derivation->text, "%*smessage %s {\n", margin, "", name);
    WireOpening message = wire_open(draft.depth == 0 ? FILE_MESSAGE : MESSAGE_NESTED, WIRE_SIZED,
                                    &derivation->descriptor);
    put_text(ANY_NAME, name, &derivation->descriptor);
    for (int i = 0; i < draft.field_count; i++)
        if (!write_field(derivation, &draft, i))
            return false;
    buffer_printf(&derivation->text, "%*s}\n", margin, "");
    wire_close(message, &derivation->descriptor);
    return true;
}

static bool derive(const Layout *layout, const char *name, bool as_text, Arena *arena, Slice *out,
                   Error *err)
{
    Derivation derivation = {.arena = arena, .err = err};
    put_text(FILE_SYNTAX, "proto3", &derivation.descriptor);
    bool written = write_message(&derivation, camel_case(name, arena),
                                 (Draft){layout->columns, layout->column_count});
    *out = as_text ? slice_of(arena_printf(arena, "syntax = \"proto3\";\n%s\n%s",
                                           buffer_text(&derivation.imports),
                                           buffer_text(&derivation.text)))
                   : arena_slice(arena, buffer_slice(&derivation.descriptor));
    buffer_deinit(&derivation.imports);
    buffer_deinit(&derivation.text);
    buffer_deinit(&derivation.descriptor);
    return written;
}

bool proto_file_of_columns(const Layout *layout, const char *name, Arena *arena, Slice *out,
                           Error *err)
{
    return derive(layout, name, true, arena, out, err);
}

bool proto_descriptor_of_columns(const Layout *layout, const char *name, Arena *arena, Slice *out,
                                 Error *err)
{
    return derive(layout, name, false, arena, out, err);
}
