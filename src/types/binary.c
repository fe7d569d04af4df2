#include "types/binary.h"

#include "base/cursor.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/nested.h"
#include "types/object_id.h"
#include "types/scan.h"
#include "types/text.h"
#include "types/type_name.h"

#include <endian.h>

/* A numeric travels as its count of digits, the place of the first, its sign and its scale, and
 * then the digits, in base 10,000. */
#define GROUP_BASE 10000
#define GROUP_DIGITS 4
#define MOST_GROUPS 12 /* Enough for 38 digits, and one to round by, however they are aligned. */
#define NUMERIC_NEGATIVE 0x4000
#define JSONB_VERSION '\1'
#define TEXT_OID 25

/* Signed and big-endian. */
static int64_t read_integer(Cursor *cursor, size_t size)
{
    uint64_t bits = 0;
    cursor_read(cursor, &bits, size);
    return (int64_t)be64toh(bits) >> (64 - 8 * size);
}

static void write_integer(Buffer *out, int64_t number, size_t size)
{
    uint64_t bits = htobe64((uint64_t)number << (64 - 8 * size));
    buffer_append(out, &bits, size);
}

static bool malformed(TypeId type, Error *err)
{
    return error_set(err, SQLSTATE_INVALID_BINARY, "incorrect binary data format for type %s",
                     type_infos[type].postgres_name);
}

static bool read_decimal(Cursor *cursor, Decimal *out, Error *err)
{
    int64_t count = read_integer(cursor, 2), place = read_integer(cursor, 2);
    int64_t sign = read_integer(cursor, 2), scale = read_integer(cursor, 2);
    if (sign < 0)
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "a DECIMAL cannot be NaN or infinite");
    if (count < 0 || scale < 0 || (sign != 0 && sign != NUMERIC_NEGATIVE) || cursor->overrun ||
        cursor->rest.length != 2 * (size_t)count)
        return malformed(TYPE_DECIMAL, err);
    WideDecimal wide = {.negative = sign != 0, .scale = -GROUP_DIGITS * (place + 1)};
    for (int64_t i = 0; i < count && wide.limbs[3] == 0; i++) {
        uint64_t group = read_integer(cursor, 2);
        if (group >= GROUP_BASE)
            return malformed(TYPE_DECIMAL, err);
        limbs_multiply_small(wide.limbs, WIDE_DECIMAL_LIMBS, GROUP_BASE);
        limbs_add(wide.limbs, WIDE_DECIMAL_LIMBS, &group, 1, false);
        wide.scale += GROUP_DIGITS;
    }
    return decimal_narrow(wide, scale, out) || value_out_of_range(TYPE_DECIMAL, err);
}

static void write_decimal(Decimal number, Buffer *out)
{
    int fraction_groups = ((int)number.scale + GROUP_DIGITS - 1) / GROUP_DIGITS;
    WideDecimal wide = decimal_widen(number, (int64_t)fraction_groups * GROUP_DIGITS);
    int groups[MOST_GROUPS]; /* Lowest first. */
    int count = 0, zeros = 0;
    while (limbs_used(wide.limbs, WIDE_DECIMAL_LIMBS) > 0)
        groups[count++] = (int)limbs_divide(wide.limbs, WIDE_DECIMAL_LIMBS, GROUP_BASE);
    while (zeros < count && groups[zeros] == 0)
        zeros++;
    write_integer(out, count - zeros, 2);
    write_integer(out, count == 0 ? 0 : count - 1 - fraction_groups, 2);
    write_integer(out, wide.negative ? NUMERIC_NEGATIVE : 0, 2);
    write_integer(out, number.scale, 2);
    while (count > zeros)
        write_integer(out, groups[--count], 2);
}

typedef union RealBits {
    int32_t bits;
    float number;
} RealBits;

/* For a type that travels as one integer. False if that is out of range. */
static bool from_integer(TypeId type, int64_t number, Value *out)
{
    switch (type) {
    case TYPE_BOOLEAN:
        out->boolean = number != 0;
        return true;
    case TYPE_REAL:
        out->f64 = (RealBits){.bits = (int32_t)number}.number;
        return true;
    case TYPE_OID:
        out->i64 = (uint32_t)number;
        return true;
    case TYPE_DATE:
        out->i64 = number + POSTGRES_EPOCH_DAYS;
        return date_in_range(out->i64);
    case TYPE_TIME:
        out->i64 = number;
        return number >= 0 && number <= US_PER_DAY;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return !__builtin_add_overflow(number, POSTGRES_EPOCH_DAYS * US_PER_DAY, &out->i64) &&
               timestamp_in_range(out->i64);
    default: /* An integer, or the bits of a double. */
        out->i64 = number;
        return type != TYPE_TINYINT || integer_fits(type, number);
    }
}

static int64_t to_integer(TypeId type, const Value *value)
{
    switch (type) {
    case TYPE_BOOLEAN:
        return value->boolean;
    case TYPE_REAL:
        return (RealBits){.number = (float)value->f64}.bits;
    case TYPE_DATE:
        return value->i64 - POSTGRES_EPOCH_DAYS;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return value->i64 - POSTGRES_EPOCH_DAYS * US_PER_DAY;
    default:
        return value->i64;
    }
}

/* An array travels as its count of dimensions, whether it holds NULL and its element's type; the
 * length and first subscript of each dimension; and each element after its size. */
static bool read_array(TypeId type, Cursor *cursor, Arena *arena, Value *out, Error *err)
{
    Type element_type = nested_part_type(type, 0);
    int64_t dimensions = read_integer(cursor, 4), count = 0;
    read_integer(cursor, 4);
    TypeId sent;
    if (!type_from_oid((uint32_t)read_integer(cursor, 4), &sent, err) || dimensions < 0 ||
        type_infos[sent].oid != type_infos[element_type.id].oid)
        return malformed(type, err);
    if (dimensions > 1)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "arrays of several dimensions are not supported in binary form");
    if (dimensions == 1) {
        count = read_integer(cursor, 4);
        read_integer(cursor, 4);
    }
    Values elements = {0};
    for (int64_t i = 0; i < count && !cursor->overrun; i++) {
        int64_t size = read_integer(cursor, 4);
        Value element = {.is_null = true};
        if (size != -1 && !(value_from_binary(element_type.id, cursor_slice(cursor, size), arena,
                                              &element, err) &&
                            value_fit(element_type, &element, err)))
            return false;
        if (!nested_add(&elements, element, arena, err))
            return false;
    }
    if (count < 0 || cursor->overrun || cursor->rest.length > 0)
        return malformed(type, err);
    return nested_build(type, elements.items, elements.count, arena, out, err);
}

static void write_array(TypeId type, Slice array, Buffer *out)
{
    TypeId element_type = nested_part_type(type, 0).id;
    uint32_t count = nested_count(array);
    bool has_null = false;
    for (uint32_t i = 0; i < count; i++)
        has_null |= nested_get(type, array, i).is_null;
    write_integer(out, count > 0, 4);
    write_integer(out, has_null, 4);
    write_integer(out, element_type == TYPE_VARCHAR ? TEXT_OID : type_infos[element_type].oid, 4);
    if (count > 0) {
        write_integer(out, count, 4);
        write_integer(out, nested_first_subscript(type), 4);
    }
    for (uint32_t i = 0; i < count; i++) {
        Value element = nested_get(type, array, i);
        write_integer(out, -1, 4);
        if (element.is_null)
            continue;
        size_t start = out->length;
        value_to_binary(element_type, &element, out);
        memcpy(out->data + start - 4, &(uint32_t){htobe32(out->length - start)}, 4);
    }
}

bool value_from_binary(TypeId type, Slice bytes, Arena *arena, Value *out, Error *err)
{
    *out = (Value){0};
    if (type_is_scalar_array(type))
        return read_array(type, &(Cursor){bytes}, arena, out, err);
    if (type_is_nested(type))
        return text_check_encoding(bytes, err) &&
               value_from_text((Type){type}, bytes, NULL, arena, out, err);
    int size = type_infos[type].wire_size;
    if (size > 0 && bytes.length != (size_t)size)
        return malformed(type, err);
    Cursor cursor = {bytes};
    switch (type_physical(type)) {
    case PHYSICAL_BYTES:
        if (type == TYPE_JSON)
            scan_char(&bytes, JSONB_VERSION);
        out->bytes = bytes;
        if (type_names_object(type))
            out->bytes = object_id_make(object_id_number(bytes), NULL, arena);
        if (type == TYPE_CHAR && bytes.data[0] == '\0')
            out->bytes.length = 0;
        if (type == TYPE_VARBINARY || type == TYPE_UUID || type_names_object(type))
            return true;
        return text_check_encoding(out->bytes, err) &&
               (type != TYPE_JSON || text_check_json(bytes, err));
    case PHYSICAL_DECIMAL:
        return read_decimal(&cursor, &out->decimal, err);
    case PHYSICAL_INTERVAL:
        out->interval.us = read_integer(&cursor, 8);
        out->interval.days = (int32_t)read_integer(&cursor, 4);
        out->interval.months = (int32_t)read_integer(&cursor, 4);
        return true;
    default:
        return from_integer(type, read_integer(&cursor, size), out) ||
               value_out_of_range(type, err);
    }
}

void value_to_binary(TypeId type, const Value *value, Buffer *out)
{
    switch (type_physical(type)) {
    case PHYSICAL_BYTES:
        if (type_is_scalar_array(type))
            write_array(type, value->bytes, out);
        else if (type_is_nested(type))
            value_to_text(type, value, NULL, out);
        else if (type_names_object(type))
            write_integer(out, object_id_number(value->bytes), 4);
        else if (type == TYPE_CHAR)
            buffer_append_byte(out, scan_peek(value->bytes));
        else
            buffer_append_slice(out, value->bytes);
        break;
    case PHYSICAL_DECIMAL:
        write_decimal(value->decimal, out);
        break;
    case PHYSICAL_INTERVAL:
        write_integer(out, value->interval.us, 8);
        write_integer(out, value->interval.days, 4);
        write_integer(out, value->interval.months, 4);
        break;
    default:
        write_integer(out, to_integer(type, value), type_infos[type].wire_size);
    }
}
