#include "formats/debezium/connect_json.h"

#include "formats/convert.h"
#include "formats/debezium/debezium.h"
#include "types/excerpt.h"
#include "types/json_value.h"
#include "types/number.h"
#include "types/scan.h"
#include "types/text.h"

const char *const connect_decimal_modes[] = {"precise", "string", "double", NULL};
const char *const connect_time_units[] = {"milliseconds", "microseconds", "nanoseconds", NULL};

#define UNKNOWN_SCALE INT64_MIN

typedef enum Meaning {
    MEANS_DECIMAL,        /* A string is an unscaled number in base64. */
    MEANS_SCALED_DECIMAL, /* Only an object, of `scale` and such a `value`, is special. */
    MEANS_COUNT,          /* An integer counts some unit of time. */
    MEANS_JSON,           /* A string holds JSON text. */
    MEANS_NESTED,
} Meaning;

struct ConnectField {
    Meaning meaning;
    int64_t scale;
    TimeCount unit; /* `per_second` is 0 if it is unknown. */
    const ConnectField **parts;
};

static const ConnectField *keep(ConnectField field, Arena *arena)
{
    return arena_copy(arena, &field, sizeof field);
}

static Token member(Token object, const char *name)
{
    if (!token_is_object(&object))
        return (Token){0};
    for (JsonWalk walk = json_walk(&object); json_next(&walk);)
        if (slice_equals(token_between_quotes(&walk.key), slice_of(name)))
            return walk.value;
    return (Token){0};
}

static Slice bare_text(Token token)
{
    return token_is_string(&token) ? token_between_quotes(&token) : token_text(&token);
}

Token connect_schema_field(Token schema, const char *name, Arena *arena)
{
    Token fields = member(schema, "fields"), found = {0};
    if (!token_is_array(&fields))
        return found;
    for (JsonWalk walk = json_walk(&fields); json_next(&walk);) {
        Token quoted = member(walk.value, "field");
        Slice given;
        if (!token_is_string(&quoted) || !json_unquote(&quoted, arena, &given))
            continue;
        if (slice_equals(given, slice_of(name)))
            return walk.value;
        if (slice_is_word(given, name))
            found = walk.value;
    }
    return found;
}

static const ConnectField *create_nested(Type type, Token schema, const Properties *options,
                                         Arena *arena)
{
    const NestedType *nested = nested_type(type.id);
    const ConnectField **parts = ARENA_ARRAY(arena, const ConnectField *, nested->part_count);
    bool is_plain = true;
    for (int i = nested->kind == NESTED_MAP; i < nested->part_count; i++) {
        Token part = nested->kind == NESTED_STRUCT
                         ? connect_schema_field(schema, nested->parts[i].name, arena)
                         : member(schema, nested->kind == NESTED_ARRAY ? "items" : "values");
        parts[i] = connect_field_create(nested->parts[i].type, part, options, arena);
        is_plain &= parts[i] == NULL;
    }
    return is_plain ? NULL : keep((ConnectField){MEANS_NESTED, .parts = parts}, arena);
}

static const ConnectField *create_described(Type type, Token schema, Arena *arena)
{
    Slice name = bare_text(member(schema, "name"));
    ConnectField field = {MEANS_DECIMAL};
    if (slice_equals(name, slice_of("org.apache.kafka.connect.data.Decimal"))) {
        Slice scale = bare_text(member(member(schema, "parameters"), "scale"));
        if (scale.length == 0 || integer_parse(scale, &field.scale) != NUMBER_OK)
            field.scale = UNKNOWN_SCALE;
    } else if (slice_equals(name, slice_of("io.debezium.data.VariableScaleDecimal"))) {
        field.meaning = MEANS_SCALED_DECIMAL;
    } else if (slice_equals(name, slice_of("io.debezium.data.Json")) && type.id != TYPE_VARCHAR) {
        field.meaning = MEANS_JSON;
    } else if (connect_time_count(name, &field.unit) && !type_is_number(type.id)) {
        field.meaning = MEANS_COUNT;
    } else {
        return NULL;
    }
    return keep(field, arena);
}

/* The connector picks a time's unit by the precision of the source's column. */
static int64_t declared_per_second(Type type, const Properties *options)
{
    static const int64_t units[] = {1000, 1000000, 1000000000};
    int unit = properties_choice(options, TIME_UNIT_PROPERTY, connect_time_units, -1);
    return unit >= 0 ? units[unit] : type.modified ? units[type.precision > 3] : 0;
}

static const ConnectField *create_declared(Type type, const Properties *options, Arena *arena)
{
    int mode = properties_choice(options, DECIMAL_MODE_PROPERTY, connect_decimal_modes, -1);
    switch (type.id) {
    case TYPE_DECIMAL:
        return keep((ConnectField){mode > 0 ? MEANS_SCALED_DECIMAL : MEANS_DECIMAL,
                                   mode == 0 && type.modified ? type.scale : UNKNOWN_SCALE},
                    arena);
    case TYPE_DATE:
    case TYPE_INTERVAL:
        return keep((ConnectField){MEANS_COUNT, .unit = {type.id, 1000000}}, arena);
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return keep(
            (ConnectField){MEANS_COUNT, .unit = {type.id, declared_per_second(type, options)}},
            arena);
    default:
        return NULL;
    }
}

const ConnectField *connect_field_create(Type type, Token schema, const Properties *options,
                                         Arena *arena)
{
    bool is_described = token_is_object(&schema);
    const ConnectField *field = is_described ? create_described(type, schema, arena)
                                             : create_declared(type, options, arena);
    return field == NULL && type_is_nested(type.id) ? create_nested(type, schema, options, arena)
                                                    : field;
}

static bool convert_decimal(const Token *token, int64_t scale, Type type, Arena *arena, Value *out,
                            Error *err)
{
    if (scale == UNKNOWN_SCALE)
        return error_set(err, SQLSTATE_INVALID_TEXT,
                         "the record has no schema to say what %s stands for; set '%s' to "
                         "'string', or to 'precise' with the source's scale in DECIMAL(p, s)",
                         excerpt_of(token_text(token)).text, DECIMAL_MODE_PROPERTY);
    Value bytes;
    return value_from_json((Type){TYPE_VARBINARY}, token, arena, &bytes, err) &&
           decimal_from_unscaled(bytes.bytes, scale, &out->decimal, err) &&
           value_convert(TYPE_DECIMAL, type, out, arena, err);
}

static bool convert_scaled(const Token *token, Type type, Arena *arena, Value *out, Error *err)
{
    Token scale = member(*token, "scale"), value = member(*token, "value");
    int64_t digits;
    if (scale.kind != TOKEN_INTEGER || integer_parse(token_text(&scale), &digits) != NUMBER_OK ||
        !token_is_string(&value))
        return value_invalid_text(TYPE_DECIMAL, token_text(token), err);
    return convert_decimal(&value, digits, type, arena, out, err);
}

static bool convert_count(TimeCount unit, const Token *token, Type type, Arena *arena, Value *out,
                          Error *err)
{
    int64_t count;
    if (unit.per_second == 0)
        return error_set(err, SQLSTATE_INVALID_TEXT,
                         "the record has no schema to say what %s counts; give the column the "
                         "source's precision, as in %s(6), or set '%s'",
                         excerpt_of(token_text(token)).text, type_infos[type.id].name,
                         TIME_UNIT_PROPERTY);
    if (integer_parse(token_text(token), &count) != NUMBER_OK)
        return value_out_of_range(unit.type, err);
    return time_from_count(unit, count, out, err) &&
           value_convert(unit.type, type, out, arena, err);
}

static bool convert_json(const Token *token, Type type, Arena *arena, Value *out, Error *err)
{
    if (!value_from_json((Type){TYPE_VARCHAR}, token, arena, out, err))
        return false;
    if (slice_equals(out->bytes, slice_of(DEBEZIUM_UNAVAILABLE)))
        out->bytes = token_text(token); /* The reader of changes says what is wrong with it. */
    if (!text_check_json(out->bytes, err))
        return false;
    return value_convert(TYPE_JSON, type, out, arena, err);
}

static bool collect_parts(const ConnectField *field, TypeId type, const Token *token, Values *parts,
                          Arena *arena, Error *err)
{
    NestedKind kind = nested_kind(type);
    for (int i = 0; kind == NESTED_STRUCT && i < nested_type(type)->part_count; i++)
        list_push(parts, (Value){.is_null = true});
    for (JsonWalk walk = json_walk(token); json_next(&walk);) {
        Value part;
        Slice name;
        int index = kind == NESTED_MAP;
        if (kind == NESTED_STRUCT &&
            (!json_unquote(&walk.key, arena, &name) || (index = nested_find_field(type, name)) < 0))
            continue;
        if (kind == NESTED_MAP &&
            !(value_from_json(nested_part_type(type, 0), &walk.key, arena, &part, err) &&
              nested_add(parts, part, NULL, err)))
            return false;
        if (!connect_field_convert(field->parts[index], nested_part_type(type, index), &walk.value,
                                   arena, &part, err))
            return false;
        if (kind == NESTED_STRUCT)
            list_at(parts, index) = part;
        else if (!nested_add(parts, part, NULL, err))
            return false;
    }
    return true;
}

static bool convert_nested(const ConnectField *field, TypeId type, const Token *token, Arena *arena,
                           Value *out, Error *err)
{
    Values parts = {0};
    bool ok = collect_parts(field, type, token, &parts, arena, err) &&
              nested_build(type, parts.items, parts.count, arena, out, err);
    list_deinit(&parts);
    return ok;
}

bool connect_field_convert(const ConnectField *field, Type type, const Token *token, Arena *arena,
                           Value *out, Error *err)
{
    *out = (Value){.is_null = token_is_sql_null(type.id, token)};
    if (out->is_null)
        return true;
    if (field == NULL)
        return value_from_json(type, token, arena, out, err);
    Meaning meaning = field->meaning;
    if (meaning == MEANS_DECIMAL && token_is_string(token))
        return convert_decimal(token, field->scale, type, arena, out, err);
    if ((meaning == MEANS_DECIMAL || meaning == MEANS_SCALED_DECIMAL) && token_is_object(token))
        return convert_scaled(token, type, arena, out, err);
    if (meaning == MEANS_COUNT && token->kind == TOKEN_INTEGER)
        return convert_count(field->unit, token, type, arena, out, err);
    if (meaning == MEANS_JSON && token_is_string(token))
        return convert_json(token, type, arena, out, err);
    if (meaning == MEANS_NESTED &&
        (nested_kind(type.id) == NESTED_ARRAY ? token_is_array(token) : token_is_object(token)))
        return convert_nested(field, type.id, token, arena, out, err);
    return value_from_json(type, token, arena, out, err);
}
