#include "formats/json_convert.h"

#include "formats/excerpt.h"
#include "formats/json.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/text.h"

#include <math.h>
#include <openssl/evp.h>

/* One to eight digits, by summing pairs, then fours, then all. */
static ALWAYS_INLINE int64_t read_digits(const char *at, size_t count)
{
    uint64_t word = (load_word(at) & EACH_BYTE(0x0f)) << (64 - 8 * count);
    word = (word * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (int64_t)((word * (UINT64_C(10000) << 32 | 1)) >> 32);
}

/* One to sixteen digits. */
static ALWAYS_INLINE int64_t read_magnitude(const char *at, size_t count)
{
    if (LIKELY(count <= 8))
        return read_digits(at, count);
    return read_digits(at, count - 8) * 100000000 + read_digits(at + count - 8, 8);
}

static ALWAYS_INLINE bool read_integer(const Token *token, int64_t *out)
{
    if (UNLIKELY(token->kind != TOKEN_INTEGER))
        return false;
    const char *at = token->start;
    size_t length = token->length;
    if (UNLIKELY(length > 16))
        return integer_parse(token_text(token), out) == NUMBER_OK;
    *out = LIKELY(*at != '-') ? read_magnitude(at, length) : -read_magnitude(at + 1, length - 1);
    return true;
}

static ALWAYS_INLINE bool timestamp_from_epoch(int64_t ms, int64_t *us)
{
    return !__builtin_mul_overflow(ms, US_PER_MS, us) && timestamp_in_range(*us);
}

static ALWAYS_INLINE bool token_is_number(const Token *token)
{
    return token->kind == TOKEN_INTEGER || token->kind == TOKEN_NUMBER;
}

/* Stores the value and returns true, if the token is in the usual form. */
typedef bool (*UsualStep)(Type type, const Token *token, void *values, size_t row);

static inline bool usual_boolean(Type type UNUSED, const Token *token, void *values, size_t row)
{
    if (token->kind != TOKEN_BOOLEAN)
        return false;
    ((uint8_t *)values)[row] = *token->start == 't';
    return true;
}

static inline bool usual_integer(Type type, const Token *token, void *values, size_t row)
{
    int64_t *out = (int64_t *)values + row;
    return LIKELY(read_integer(token, out) && integer_fits(type.id, *out));
}

static inline bool usual_decimal(Type type, const Token *token, void *values, size_t row)
{
    Value value = {0};
    Error ignored;
    if (!token_is_number(token) || decimal_parse(token_text(token), &value.decimal) != NUMBER_OK ||
        (type.modified && !value_fit(type, &value, &ignored)))
        return false;
    ((Decimal *)values)[row] = value.decimal;
    return true;
}

static inline bool usual_float(Type type, const Token *token, void *values, size_t row)
{
    NumberStatus (*parse)(Slice, double *) = type.id == TYPE_REAL ? real_parse : double_parse;
    return token_is_number(token) && parse(token_text(token), (double *)values + row) == NUMBER_OK;
}

static inline bool usual_text(Type type, const Token *token, void *values, size_t row)
{
    if (token->kind != TOKEN_ASCII_STRING)
        return false;
    Slice text = token_between_quotes(token);
    ((Slice *)values)[row] = text;
    return !type.modified || text.length <= (size_t)type.precision;
}

/* The last timestamp that was read in full. The next mostly lies in the same second. */
typedef struct KnownSecond {
    const char *text;
    int64_t us;
} KnownSecond;

static ALWAYS_INLINE bool read_timestamp(Slice text, KnownSecond *known, int64_t *us)
{
    static const int32_t digit_us[] = {0, 100000, 10000, 1000, 100, 10, 1};
    const size_t whole = sizeof "0000-00-00 00:00:00." - 1;
    if (known->text != NULL && text.length > whole && memcmp(text.data, known->text, whole) == 0) {
        size_t count = text.length - whole - (text.data[text.length - 1] == 'Z');
        if (count >= 1 && count <= 6 && digit_run_portable(text.data + whole) == count) {
            *us = known->us + read_digits(text.data + whole, count) * digit_us[count];
            return true;
        }
    }
    bool had_zone;
    if (!timestamp_parse_fast(text, us, &had_zone))
        return false;
    *known = (KnownSecond){text.data, *us - floor_modulo(*us, US_PER_SECOND)};
    return true;
}

static ALWAYS_INLINE bool needs_rounding(Type type, int64_t us)
{
    static const int32_t steps_us[] = {1000000, 100000, 10000, 1000, 100, 10};
    if (!type.modified || type.precision >= (int32_t)LENGTH_OF(steps_us))
        return false;
    /* The common precision gets a constant divisor, which is much cheaper. */
    return (type.precision == 3 ? us % US_PER_MS : us % steps_us[type.precision]) != 0;
}

static uint64_t convert_timestamps(Type type, TokenColumn column, int64_t *values)
{
    uint64_t others = 0;
    KnownSecond known = {0};
    for (size_t i = 0; i < column.count; i++) {
        const Token *token = &column.tokens[i];
        int64_t *out = &values[column.first_row + i];
        bool read = token->kind == TOKEN_ASCII_STRING
                        ? read_timestamp(token_between_quotes(token), &known, out)
                        : read_integer(token, out) && timestamp_from_epoch(*out, out);
        if (UNLIKELY(!read || needs_rounding(type, *out)))
            others |= UINT64_C(1) << i;
    }
    return others;
}

static ALWAYS_INLINE uint64_t convert_each(Type type, TokenColumn column, void *values,
                                           UsualStep step)
{
    uint64_t others = 0;
    for (size_t i = 0; i < column.count; i++)
        if (UNLIKELY(!step(type, &column.tokens[i], values, column.first_row + i)))
            others |= UINT64_C(1) << i;
    return others;
}

__attribute__((flatten)) uint64_t json_convert_usual(Type type, TokenColumn column, void *values)
{
    switch (type.id) {
    case TYPE_BOOLEAN:
        return convert_each(type, column, values, usual_boolean);
    case TYPE_TINYINT ... TYPE_INTEGER:
        return convert_each(type, column, values, usual_integer);
    case TYPE_BIGINT: /* As a constant, it needs no range check. */
        return convert_each((Type){TYPE_BIGINT}, column, values, usual_integer);
    case TYPE_DECIMAL:
        return convert_each(type, column, values, usual_decimal);
    case TYPE_REAL:
    case TYPE_DOUBLE:
        return convert_each(type, column, values, usual_float);
    case TYPE_VARCHAR:
        return convert_each(type, column, values, usual_text);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return convert_timestamps(type, column, values);
    default:
        return UINT64_MAX >> (64 - column.count);
    }
}

/* From here on a failure sets only the SQLSTATE that matters: describe_fault() words it. */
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

static bool convert_base64(Slice text, Arena *arena, Slice *out, Error *err)
{
    /* OpenSSL needs the padding, yet takes it anywhere and counts it as data. */
    size_t digits = text.length;
    while (digits > 0 && text.length - digits < 2 && text.data[digits - 1] == '=')
        digits--;
    size_t padded_length = roundup(digits, 4);
    uint8_t *padded = memset(arena_alloc(arena, padded_length), '=', padded_length);
    uint8_t *bytes = arena_alloc(arena, padded_length);
    memcpy(padded, text.data, digits);
    if (digits % 4 == 1 || memchr(text.data, '=', digits) != NULL ||
        EVP_DecodeBlock(bytes, padded, (int)padded_length) != (int)(padded_length / 4 * 3))
        return refuse(err, SQLSTATE_INVALID_TEXT);
    *out = (Slice){(const char *)bytes, digits * 3 / 4};
    return true;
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
        return convert_base64(text, arena, &out->bytes, err);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return convert_timestamp(token, text, arena, out, err);
    default:
        return value_from_text((Type){type}, text, NULL, arena, out, err);
    }
}

static const char *describe_fault(Type type, const Token *token, const Error *err, Arena *arena)
{
    Excerpt value = excerpt_of(token_text(token));
    const char *name = type_infos[type.id].postgres_name;
    if (error_is(err, SQLSTATE_INVALID_ENCODING))
        return arena_printf(arena, "value %s is not valid UTF-8, or holds a NUL", value.text);
    if (error_is(err, SQLSTATE_STRING_TOO_LONG))
        return arena_printf(arena, "value %s is too long for type %s(%d)", value.text, name,
                            type.precision);
    if (error_is(err, SQLSTATE_NUMERIC_OUT_OF_RANGE) || error_is(err, SQLSTATE_DATETIME_OVERFLOW))
        return arena_printf(arena, "value %s is out of range for type %s", value.text, name);
    if (type.id == TYPE_VARBINARY)
        return arena_printf(arena, "value %s is not base64 text", value.text);
    return arena_printf(arena, "value %s is not valid for type %s", value.text, name);
}

static bool is_sql_null(const Column *column, const Token *token)
{
    if (token->kind != TOKEN_NULL)
        return token->kind == TOKEN_ABSENT;
    return column->type.id != TYPE_JSON || token->start[token->length] != JSON_NULL_MARK;
}

bool json_convert(const Column *column, const Token *token, Arena *arena, Value *out,
                  BadRecord *bad)
{
    *out = (Value){.is_null = is_sql_null(column, token)};
    if (out->is_null) {
        if (!column->not_null)
            return true;
        *bad = (BadRecord){.field = column->name,
                           .sqlstate = SQLSTATE_NOT_NULL_VIOLATION,
                           .cause = token->kind == TOKEN_ABSENT
                                        ? "the field is missing, but its column is NOT NULL"
                                        : "the value is null, but its column is NOT NULL"};
        return false;
    }
    Error err;
    if (convert_unfitted(column->type.id, token, arena, out, &err) &&
        (!column->type.modified || value_fit(column->type, out, &err)))
        return true;
    *bad = (BadRecord){.field = column->name,
                       .sqlstate = arena_strdup(arena, err.sqlstate),
                       .cause = describe_fault(column->type, token, &err, arena)};
    return false;
}
