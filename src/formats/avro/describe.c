/* Writes a schema for columns. Where Avro has no type that keeps every value, it uses Debezium's.
 */
#include "formats/avro/columns.h"
#include "types/nested.h"
#include "types/scan.h"

#define SCALED_DECIMAL "io.debezium.data.VariableScaleDecimal"

typedef struct Describing {
    Arena *arena;
    json_t *names; /* Of the records defined so far. */
    Error *err;
} Describing;

static json_t *describe(Describing *describing, Column column, const char *path);

static bool is_name_character(char c)
{
    return char_is_letter(c) || char_is_digit(c) || c == '_';
}

static bool is_valid_name(const char *name)
{
    Slice rest = slice_of(name);
    return scan_while(&rest, is_name_character).length > 0 && rest.length == 0 &&
           !char_is_digit(*name);
}

static bool is_new(Describing *describing, const char *name)
{
    return json_object_get(describing->names, name) == NULL &&
           json_object_set_new(describing->names, name, json_true()) == 0;
}

/* A valid name that no other type has. */
static const char *record_name(Describing *describing, const char *text)
{
    char *name = arena_printf(describing->arena, "%s%s", char_is_letter(*text) ? "" : "_", text);
    for (char *at = name; *at != '\0'; at++)
        if (!is_name_character(*at))
            *at = '_';
    while (!is_new(describing, name))
        name = arena_printf(describing->arena, "%s_", name);
    return name;
}

static json_t *annotated(const char *kind, const char *key, const char *value)
{
    return json_pack("{ssss}", "type", kind, key, value);
}

static json_t *describe_decimal(Describing *describing, Type type)
{
    if (type.modified)
        return json_pack("{sssssisi}", "type", "bytes", "logicalType", "decimal", "precision",
                         type.precision, "scale", type.scale);
    if (!is_new(describing, SCALED_DECIMAL))
        return json_string(SCALED_DECIMAL);
    return json_pack("{sssss[{ssss}{ssss}]ss}", "type", "record", "name", SCALED_DECIMAL, "fields",
                     "name", "scale", "type", "int", "name", "value", "type", "bytes",
                     "connect.name", SCALED_DECIMAL);
}

static json_t *describe_scalar(Type type)
{
    static const struct {
        const char *kind, *key, *value;
        const char *millis_kind, *millis_value; /* For a precision of up to 3. */
    } spellings[TYPE_COUNT] = {
        [TYPE_UNKNOWN] = {"string"},
        [TYPE_BOOLEAN] = {"boolean"},
        [TYPE_TINYINT] = {"int", "connect.type", "int8"},
        [TYPE_SMALLINT] = {"int", "connect.type", "int16"},
        [TYPE_INTEGER] = {"int"},
        [TYPE_BIGINT] = {"long"},
        [TYPE_REAL] = {"float"},
        [TYPE_DOUBLE] = {"double"},
        [TYPE_VARCHAR] = {"string"},
        [TYPE_VARBINARY] = {"bytes"},
        [TYPE_DATE] = {"int", "logicalType", "date"},
        [TYPE_TIME] = {"long", "logicalType", "time-micros", "int", "time-millis"},
        [TYPE_TIMESTAMP] = {"long", "logicalType", "local-timestamp-micros", "long",
                            "local-timestamp-millis"},
        [TYPE_TIMESTAMPTZ] = {"long", "logicalType", "timestamp-micros", "long",
                              "timestamp-millis"},
        [TYPE_INTERVAL] = {"string", "connect.name", "io.debezium.time.Interval"},
        [TYPE_UUID] = {"string", "logicalType", "uuid"},
        [TYPE_JSON] = {"string", "connect.name", "io.debezium.data.Json"},
    };
    __auto_type spelling = &spellings[type.id];
    if (spelling->millis_kind != NULL && type.modified && type.precision <= 3)
        return annotated(spelling->millis_kind, spelling->key, spelling->millis_value);
    return spelling->key != NULL ? annotated(spelling->kind, spelling->key, spelling->value)
                                 : json_string(spelling->kind);
}

static json_t *describe_field(Describing *describing, Column column, const char *record)
{
    if (!is_valid_name(column.name)) {
        error_set(describing->err, SQLSTATE_INVALID_DEFINITION,
                  "\"%s\" cannot be the name of an Avro field", column.name);
        error_hint(describing->err, "use only the letters A to Z, digits and underscores");
        return NULL;
    }
    const char *path = arena_printf(describing->arena, "%s_%s", record, column.name);
    return json_pack("{sssoso*}", "name", column.name, "type", describe(describing, column, path),
                     "default", column.not_null ? NULL : json_null());
}

static json_t *describe_record(Describing *describing, const Column *columns, int count,
                               const char *path)
{
    const char *name = record_name(describing, path);
    json_t *fields = json_array();
    for (int i = 0; i < count; i++) {
        if (json_array_append_new(fields, describe_field(describing, columns[i], name)) != 0) {
            json_decref(fields);
            return NULL;
        }
    }
    return json_pack("{ssssso}", "type", "record", "name", name, "fields", fields);
}

static json_t *describe_value(Describing *describing, Type type, const char *path)
{
    if (!type_is_nested(type.id))
        return type.id == TYPE_DECIMAL ? describe_decimal(describing, type) : describe_scalar(type);
    const NestedType *nested = nested_type(type.id);
    if (nested->kind == NESTED_STRUCT)
        return describe_record(describing, nested->parts, nested->part_count, path);
    bool is_map = nested->kind == NESTED_MAP;
    return json_pack("{ssso}", "type", is_map ? "map" : "array", is_map ? "values" : "items",
                     describe(describing, nested->parts[is_map], path));
}

/* NULL after a failure, which json_pack() passes on. */
static json_t *describe(Describing *describing, Column column, const char *path)
{
    json_t *value = describe_value(describing, column.type, path);
    return column.not_null ? value : json_pack("[so]", "null", value);
}

bool avro_record_of_columns(const Layout *layout, const char *name, Arena *arena, Slice *out,
                            Error *err)
{
    Describing describing = {arena, json_object(), err};
    for (AvroKind kind = AVRO_NULL; kind <= AVRO_UNION; kind++)
        json_object_set_new(describing.names, avro_kind_names[kind], json_true());
    json_t *record = describe_record(&describing, layout->columns, layout->column_count, name);
    json_decref(describing.names);
    if (record == NULL)
        return false;
    char *text = json_dumps(record, JSON_COMPACT);
    *out = slice_of(arena_strdup(arena, text));
    free(text);
    json_decref(record);
    return true;
}
