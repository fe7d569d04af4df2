#include "state/key.h"

#include "base/clock.h"
#include "state/row.h"
#include "types/decimal.h"
#include "types/nested.h"

#include <math.h>

enum {
    TAG_NULL_FIRST,
    TAG_VALUE,
    TAG_NULL_LAST,
};

#define SIGN_BIT (UINT64_C(1) << 63)
#define TAG_SIZE 1
#define WIDE_SIZE 16
#define DECIMAL_SIZE (8 + WIDE_SIZE)

typedef unsigned __int128 Wide;

static char *put_u64(char *at, uint64_t number)
{
    return mempcpy(at, &(uint64_t){__builtin_bswap64(number)}, sizeof number);
}

static char *put_wide(char *at, Wide number)
{
    return put_u64(put_u64(at, (uint64_t)(number >> 64)), (uint64_t)number);
}

static char *put_double(char *at, double number)
{
    if (isnan(number))
        return put_u64(at, UINT64_MAX);
    uint64_t bits;
    memcpy(&bits, &(double){number == 0 ? 0.0 : number}, sizeof bits);
    return put_u64(at, bits & SIGN_BIT ? ~bits : bits | SIGN_BIT);
}

/* As a float would be: the exponent, then the digits scaled up to exactly 38. */
static char *put_decimal(char *at, Decimal decimal)
{
    if (decimal.coefficient == 0)
        return put_wide(put_u64(at, SIGN_BIT), 0);

    bool negative = decimal.coefficient < 0;
    Wide digits = negative ? -(Wide)decimal.coefficient : (Wide)decimal.coefficient;
    uint64_t exponent = SIGN_BIT + UINT32_MAX - (uint64_t)decimal.scale;
    int missing = DECIMAL_MAX_DIGITS - decimal_digit_count(digits);
    digits *= powers_of_ten[missing];
    exponent -= (uint64_t)missing;
    return put_wide(put_u64(at, negative ? ~exponent : exponent), negative ? ~digits : digits);
}

/* PostgreSQL compares intervals as if each month had 30 days. */
static char *put_interval(char *at, Interval interval)
{
    __int128 us = ((__int128)interval.months * 30 + interval.days) * US_PER_DAY + interval.us;
    return put_wide(at, (Wide)us ^ ((Wide)SIGN_BIT << 64));
}

/* Text never holds the terminator, 0. Other bytes may: there 0 and 1 become 1 1 and 1 2. */
static bool needs_escapes(TypeId type)
{
    return type != TYPE_VARCHAR && type != TYPE_JSON;
}

static char *put_bytes(char *at, Slice bytes, bool escape)
{
    if (!escape && bytes.length > 0)
        at = mempcpy(at, bytes.data, bytes.length);
    for (size_t i = 0; escape && i < bytes.length; i++) {
        bool low = (unsigned char)bytes.data[i] <= 1;
        if (low)
            *at++ = 1;
        *at++ = (char)(bytes.data[i] + low);
    }
    *at++ = 0;
    return at;
}

static size_t bytes_size(Slice bytes, bool escape)
{
    size_t size = bytes.length + 1;
    for (size_t i = 0; escape && i < bytes.length; i++)
        size += (unsigned char)bytes.data[i] <= 1;
    return size;
}

static const size_t fixed_sizes[] = {
    [PHYSICAL_BOOL] = 1,
    [PHYSICAL_I64] = 8,
    [PHYSICAL_F64] = 8,
    [PHYSICAL_DECIMAL] = DECIMAL_SIZE,
    [PHYSICAL_INTERVAL] = WIDE_SIZE,
};

static size_t varying_size(TypeId type, Slice value)
{
    if (!type_is_nested(type))
        return bytes_size(value, needs_escapes(type));
    size_t size = nested_count(value) + 1;
    for (uint32_t i = 0; i < nested_count(value); i++) {
        Value part = nested_get(type, value, i);
        TypeId part_type = nested_part_type(type, i).id;
        size_t fixed = fixed_sizes[type_physical(part_type)];
        if (!part.is_null)
            size += fixed > 0 ? fixed : varying_size(part_type, part.bytes);
    }
    return size;
}

/* Returns what all rows take alike, and adds the rest to each. */
static size_t add_sizes(const Vector *column, Slice *keys, uint32_t count)
{
    size_t fixed = fixed_sizes[type_physical(column->type)];
    if (fixed > 0 && column->nulls == NULL)
        return TAG_SIZE + fixed;
    for (uint32_t row = 0; row < count; row++)
        if (column->nulls == NULL || !column->nulls[row])
            keys[row].length +=
                fixed > 0 ? fixed
                          : varying_size(column->type, ((const Slice *)column->values)[row]);
    return TAG_SIZE;
}

static char *put_nested(char *at, TypeId type, Slice value);

static ALWAYS_INLINE char *put_value(char *at, const Vector *column, Physical physical,
                                     uint32_t row)
{
    switch (physical) {
    case PHYSICAL_BOOL:
        return mempcpy(at, (const uint8_t *)column->values + row, 1);
    case PHYSICAL_I64:
        return key_put_number(at, ((const int64_t *)column->values)[row]);
    case PHYSICAL_F64:
        return put_double(at, ((const double *)column->values)[row]);
    case PHYSICAL_BYTES:
        if (type_is_nested(column->type))
            return put_nested(at, column->type, ((const Slice *)column->values)[row]);
        return put_bytes(at, ((const Slice *)column->values)[row], needs_escapes(column->type));
    case PHYSICAL_DECIMAL:
        return put_decimal(at, ((const Decimal *)column->values)[row]);
    case PHYSICAL_INTERVAL:
        return put_interval(at, ((const Interval *)column->values)[row]);
    }
    UNREACHABLE();
}

/* Each part after its tag, and then a byte that is below both tags. */
static char *put_nested(char *at, TypeId type, Slice value)
{
    for (uint32_t i = 0; i < nested_count(value); i++) {
        Value part = nested_get(type, value, i);
        Vector column = {nested_part_type(type, i).id, .values = &part};
        *at++ = part.is_null ? TAG_NULL_LAST : TAG_VALUE;
        if (!part.is_null)
            at = put_value(at, &column, type_physical(column.type), 0);
    }
    *at++ = 0;
    return at;
}

static ALWAYS_INLINE void write_part(KeyPart part, Physical physical, char **cursors,
                                     uint32_t count)
{
    const Vector column = *part.column;
    for (uint32_t row = 0; row < count; row++) {
        char *at = cursors[row];
        if (column.nulls != NULL && column.nulls[row]) {
            *at = part.nulls_first ? TAG_NULL_FIRST : TAG_NULL_LAST;
            cursors[row] = at + 1;
            continue;
        }
        *at++ = TAG_VALUE;
        if (physical == PHYSICAL_I64) {
            int64_t number = ((const int64_t *)column.values)[row];
            cursors[row] = key_put_number(at, part.descending ? ~number : number);
            continue;
        }
        char *end = put_value(at, &column, physical, row);
        for (; part.descending && at < end; at++)
            *at = (char)~*at;
        cursors[row] = end;
    }
}

Slice *keys_encode(const KeyPart *parts, int part_count, uint32_t count, Arena *arena)
{
    Slice *keys = ARENA_ARRAY(arena, Slice, count);
    size_t common = 0;
    for (int i = 0; i < part_count; i++)
        common += add_sizes(parts[i].column, keys, count);
    char *cursors[BATCH_ROWS];
    slices_allocate(keys, count, common, arena, cursors);

    for (int i = 0; i < part_count; i++) {
        Physical physical = type_physical(parts[i].column->type);
        if (physical == PHYSICAL_I64) /* The usual key gets a loop without the switch. */
            write_part(parts[i], PHYSICAL_I64, cursors, count);
        else
            write_part(parts[i], physical, cursors, count);
    }
    return keys;
}

Slice *keys_of_batch(const Batch *batch, const int *key_columns, int key_count, Arena *arena)
{
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, key_count);
    for (int i = 0; i < key_count; i++)
        parts[i].column = &batch->columns[key_columns[i]];
    return keys_encode(parts, key_count, batch->count, arena);
}
