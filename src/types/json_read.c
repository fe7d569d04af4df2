/* JSON values to SQL values. */
#include "types/bytes.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/excerpt.h"
#include "types/json_value.h"
#include "types/nested.h"
#include "types/text.h"

#include <math.h>

/* For a scalar, a failure sets only the SQLSTATE that matters: describe_fault() words it. */
static bool refuse(Error *err, const char *sqlstate)
{
    return error_set(err, sqlstate, "unreadable value");
}

/* From the first digit that is not zero to the last, before any exponent. */
static size_t significant_digits(Slice number)
{
    size_t seen = 0, significant = 0;
    for (size_t i = 0; i < number.length && (number.data[i] | 0x20) != 'e'; i++) {
        if (number.data[i] >= '1' && number.data[i] <= '9')
            significant = ++seen;
        else if (number.data[i] == '0' && seen > 0)
            seen++;
    }
    return significant;
}

static bool convert_integer(TypeId type, Slice text, Arena *arena, int64_t *out, Error *err)
{
    if (integer_parse(text, out) != NUMBER_OK) {
        Value value;
        if (!value_from_text((Type){TYPE_DECIMAL}, text, NULL, arena, &value, err))
            return false;
        Decimal number = decimal_normalize(value.decimal);
        if (number.scale == 0 && (number.coefficient < INT64_MIN || number.coefficient > INT64_MAX))
            return refuse(err, SQLSTATE_NUMERIC_OUT_OF_RANGE);
        /* A fraction too fine for a decimal has been rounded away, but shows in the text. */
        size_t room = number.coefficient == 0 ? 0 : DECIMAL_MAX_DIGITS;
        if (number.scale != 0 || significant_digits(text) > room)
            return refuse(err, SQLSTATE_INVALID_TEXT);
        *out = (int64_t)number.coefficient;
    }
    return integer_fits(type, *out) || refuse(err, SQLSTATE_NUMERIC_OUT_OF_RANGE);
}

static bool convert_timestamp(const Token *token, Slice text, Arena *arena, Value *out, Error *err)
{
    /* As text, 8 digits or over 13 are more likely a date without its punctuation. */
    bool may_be_epoch = !token_is_string(token) || (text.length != 8 && text.length <= 13);
    int64_t ms;
    if (may_be_epoch && integer_parse(text, &ms) == NUMBER_OK)
        return timestamp_from_epoch(ms, &out->i64) || refuse(err, SQLSTATE_DATETIME_OVERFLOW);
    if (!token_is_number(token)) /* Read as an instant, so that an offset counts. */
        return value_from_text((Type){TYPE_TIMESTAMPTZ}, text, NULL, arena, out, err);

    double number;
    if (double_parse(text, &number) != NUMBER_OK || fabs(number) > (double)TIMESTAMP_MAX ||
        !timestamp_from_epoch((int64_t)number, &out->i64))
        return refuse(err, SQLSTATE_DATETIME_OVERFLOW);
    out->i64 += llround((number - trunc(number)) * (double)US_PER_MS);
    return timestamp_in_range(out->i64) || refuse(err, SQLSTATE_DATETIME_OVERFLOW);
}

static bool needs_string(TypeId type)
{
    return type == TYPE_VARBINARY || type == TYPE_DATE || type == TYPE_TIME ||
           type == TYPE_INTERVAL || type == TYPE_UUID;
}

static bool convert_unfitted(TypeId type, const Token *token, Arena *arena, Value *out, Error *err)
{
    Slice text = token_text(token);
    if (token_is_string(token) && type != TYPE_JSON && !json_unquote(token, arena, &text))
        return refuse(err, SQLSTATE_INVALID_ENCODING);
    if (token->kind != TOKEN_ASCII_STRING && !text_check_encoding(text, err))
        return refuse(err, SQLSTATE_INVALID_ENCODING);
    if (needs_string(type) && !token_is_string(token))
        return refuse(err, SQLSTATE_INVALID_TEXT);
    switch (type) {
    case TYPE_TINYINT ... TYPE_BIGINT:
        return convert_integer(type, text, arena, &out->i64, err);
    case TYPE_VARCHAR:
    case TYPE_JSON:
        out->bytes = text;
        return true;
    case TYPE_VARBINARY:
        return base64_parse_loosely(text, arena, &out->bytes) || refuse(err, SQLSTATE_INVALID_TEXT);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return convert_timestamp(token, text, arena, out, err);
    default:
        return value_from_text((Type){type}, text, NULL, arena, out, err);
    }
}

static bool describe_fault(Type type, const Token *token, Error *err)
{
    Excerpt value = excerpt_of(token_text(token));
    const char *name = type_infos[type.id].postgres_name;
    char state[sizeof err->sqlstate];
    memcpy(state, err->sqlstate, sizeof state);
    if (error_is(err, SQLSTATE_INVALID_ENCODING))
        return error_set(err, state, "value %s is not valid UTF-8, or holds a NUL", value.text);
    if (error_is(err, SQLSTATE_STRING_TOO_LONG))
        return error_set(err, state, "value %s is too long for type %s(%d)", value.text, name,
                         type.precision);
    if (error_is(err, SQLSTATE_NUMERIC_OUT_OF_RANGE) || error_is(err, SQLSTATE_DATETIME_OVERFLOW))
        return error_set(err, state, "value %s is out of range for type %s", value.text, name);
    if (type.id == TYPE_VARBINARY)
        return error_set(err, state, "value %s is not base64 text", value.text);
    return error_set(err, state, "value %s is not valid for type %s", value.text, name);
}

static bool convert_part(Type type, const Token *token, Arena *arena, Value *out, Error *err)
{
    *out = (Value){.is_null = token_is_sql_null(type.id, token)};
    return out->is_null || value_from_json(type, token, arena, out, err);
}

/* An array's elements, or a map's keys and values, into a list on the heap. */
static bool collect_members(TypeId type, const Token *token, Values *parts, Arena *arena,
                            Error *err)
{
    size_t size = 0; /* Of nested parts, which may be far larger than their text. */
    for (JsonWalk walk = json_walk(token); json_next(&walk);) {
        Value part;
        if (walk.is_object &&
            !(convert_part(nested_part_type(type, 0), &walk.key, arena, &part, err) &&
              nested_add(parts, part, NULL, err)))
            return false;
        Type part_type = nested_part_type(type, 1);
        if (!convert_part(part_type, &walk.value, arena, &part, err))
            return walk.is_object
                       ? error_prefix(err, "key %s", excerpt_of(token_text(&walk.key)).text)
                       : error_prefix(err, "element %zu", parts->count + 1);
        size += type_is_nested(part_type.id) && !part.is_null ? part.bytes.length : 0;
        if (!value_check_size(size, err) || !nested_add(parts, part, NULL, err))
            return false;
    }
    return true;
}

static bool convert_members(TypeId type, const Token *token, Arena *arena, Value *out, Error *err)
{
    Values parts = {0};
    bool ok = collect_members(type, token, &parts, arena, err) &&
              nested_build(type, parts.items, parts.count, arena, out, err);
    list_deinit(&parts);
    return ok;
}

static bool is_named(const Column *field, Slice name)
{
    return slice_equals(slice_of(field->name), name);
}

/* Members mostly come in the order of the fields, so the next field is tried first. */
static void find_fields(TypeId type, const Token *object, Token *tokens, Arena *arena)
{
    const NestedType *nested = nested_type(type);
    int next = 0;
    for (JsonWalk walk = json_walk(object); json_next(&walk);) {
        Slice name;
        if (!json_unquote(&walk.key, arena, &name))
            continue;
        bool expected = next < nested->part_count && is_named(&nested->parts[next], name);
        int field = expected ? next : nested_find_field(type, name);
        if (field < 0)
            continue;
        walk.value.match = expected || is_named(&nested->parts[field], name);
        if (walk.value.match >= tokens[field].match)
            tokens[field] = walk.value;
        next = field + 1;
    }
}

static bool convert_struct(TypeId type, const Token *object, Arena *arena, Value *out, Error *err)
{
    const NestedType *nested = nested_type(type);
    /* On the heap, since the arena would keep them for a whole batch. */
    size_t count = nested->part_count;
    Value *fields = memory_alloc(count * (sizeof(Value) + sizeof(Token)));
    Token *tokens = memset(fields + count, 0, count * sizeof(Token));
    find_fields(type, object, tokens, arena);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = convert_part(nested->parts[i].type, &tokens[i], arena, &fields[i], err) ||
             error_prefix(err, "field \"%s\"", nested->parts[i].name);
    ok = ok && nested_build(type, fields, count, arena, out, err);
    free(fields);
    return ok;
}

bool value_from_json(Type type, const Token *token, Arena *arena, Value *out, Error *err)
{
    NestedKind kind = nested_kind(type.id);
    out->is_null = false;
    if (kind == NESTED_NONE)
        return (convert_unfitted(type.id, token, arena, out, err) &&
                (!type.modified || value_fit(type, out, err))) ||
               describe_fault(type, token, err);
    if (kind == NESTED_ARRAY ? !token_is_array(token) : !token_is_object(token))
        return error_set(err, SQLSTATE_INVALID_TEXT, "value %s is not a JSON %s",
                         excerpt_of(token_text(token)).text,
                         kind == NESTED_ARRAY ? "array" : "object");
    return (kind == NESTED_STRUCT ? convert_struct : convert_members)(type.id, token, arena, out,
                                                                      err);
}
