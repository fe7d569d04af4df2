#include "formats/json_convert.h"

#include "formats/json.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/json_value.h"
#include "types/scan.h"
#include "types/text.h"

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

/* Stores the value and returns true, if the token is in the usual form. */
typedef bool (*UsualStep)(Type type, const Token *token, void *values, size_t row);

static inline bool usual_boolean(Type type UNUSED, const Token *token, void *values, size_t row)
{
    if (token->kind != TOKEN_BOOLEAN)
        return false;
    ((uint8_t *)values)[row] = *token->start == 't';
    return true;
}

static ALWAYS_INLINE bool usual_integer(Type type, const Token *token, void *values, size_t row)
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

/* The last timestamp with a fraction that was read in full. The next mostly lies in the same
 * second, and so begins alike as far as the point. */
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
    if (text.length > whole)
        *known = (KnownSecond){text.data, *us - floor_modulo(*us, US_PER_SECOND)};
    return true;
}

/* The same, after taking off an offset in the form "+01:00". */
static ALWAYS_INLINE bool read_instant(Slice text, KnownSecond *known, int64_t *us)
{
    const size_t size = sizeof "+00:00" - 1;
    const char *offset = text.data + text.length - MIN(size, text.length);
    if (LIKELY(text.length <= size || (*offset != '+' && *offset != '-')))
        return read_timestamp(text, known, us);
    if (!char_is_digit(offset[-1]) || digit_run_portable(offset + 1) != 2 || offset[3] != ':' ||
        digit_run_portable(offset + 4) != 2)
        return false;
    int64_t hours = read_digits(offset + 1, 2), minutes = read_digits(offset + 4, 2);
    if (hours > 14 || minutes > 59 ||
        !read_timestamp((Slice){text.data, text.length - size}, known, us))
        return false;
    *us += (*offset == '-' ? 1 : -1) * (hours * US_PER_HOUR + minutes * US_PER_MINUTE);
    return timestamp_in_range(*us);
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
                        ? read_instant(token_between_quotes(token), &known, out)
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

void json_convert(const Token *token, int column, uint32_t row, RowBuilder *rows)
{
    Type type = rows->columns[column].type;
    Value value = {.is_null = token_is_sql_null(type.id, token)};
    Error err;
    if (token->kind == TOKEN_ABSENT)
        builder_set_missing(rows, column, row);
    else if (value.is_null)
        builder_set(rows, column, row, value);
    else if (value_from_json(type, token, rows->arena, &value, &err))
        vector_set(&rows->vectors[column], row, &value, rows->count, rows->arena);
    else
        builder_reject(rows, row, rows->columns[column].name, &err);
}

void json_convert_column(TokenColumn tokens, uint64_t good, int column, RowBuilder *rows)
{
    uint64_t others =
        good & json_convert_usual(rows->columns[column].type, tokens, rows->vectors[column].values);
    bool takes_null = !rows->columns[column].not_null && rows->columns[column].type.id != TYPE_JSON;
    for (; others != 0; others &= others - 1) {
        uint32_t place = (uint32_t)__builtin_ctzll(others), row = tokens.first_row + place;
        TokenKind kind = tokens.tokens[place].kind;
        if (kind <= TOKEN_NULL && takes_null)
            vector_set_null(&rows->vectors[column], row, rows->count, rows->arena);
        else if (!rows->rejected[row])
            json_convert(&tokens.tokens[place], column, row, rows);
    }
}
