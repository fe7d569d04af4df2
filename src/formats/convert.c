#include "formats/convert.h"

#include "types/datetime.h"
#include "types/decimal.h"
#include "types/json_value.h"
#include "types/nested.h"
#include "types/scan.h"
#include "types/text.h"

#include <math.h>

static bool is_timestamp(TypeId type)
{
    return type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ;
}

bool conversion_is_free(TypeId from, Type to)
{
    return !to.modified &&
           (from == to.id || (type_is_integer(from) && type_is_integer(to.id) && from < to.id) ||
            (from == TYPE_REAL && to.id == TYPE_DOUBLE) ||
            (is_timestamp(from) && is_timestamp(to.id)) ||
            (from == TYPE_VARCHAR && to.id == TYPE_VARBINARY));
}

int column_find(const Column *columns, int count, Slice name)
{
    int found = -1;
    for (int i = 0; i < count; i++) {
        if (slice_equals(name, slice_of(columns[i].name)))
            return i;
        if (found < 0 && slice_is_word(name, columns[i].name))
            found = i;
    }
    return found;
}

/* Which part of a value of `from` gives this part of a `to`, of the same kind; -1 if none. */
static int source_part(TypeId from, TypeId to, uint32_t index)
{
    return nested_kind(to) == NESTED_STRUCT
               ? nested_find_field(from, slice_of(nested_type(to)->parts[index].name))
               : (int)index;
}

static bool converts(TypeId from, TypeId to)
{
    if (from == to || to == TYPE_VARCHAR || to == TYPE_JSON || from == TYPE_JSON)
        return true;
    if (nested_kind(from) != nested_kind(to))
        return false;
    if (type_is_nested(to)) {
        for (int i = 0; i < nested_type(to)->part_count; i++) {
            int part = source_part(from, to, i);
            if (part >= 0 && !converts(nested_part_type(from, part).id, nested_part_type(to, i).id))
                return false;
        }
        return true;
    }
    if (is_timestamp(to))
        return is_timestamp(from) || from == TYPE_DATE || from == TYPE_VARCHAR ||
               type_is_integer(from);
    return from == TYPE_VARCHAR || (type_is_number(from) && type_is_number(to)) ||
           (is_timestamp(from) && to == TYPE_BIGINT) ||
           (from == TYPE_VARBINARY && to == TYPE_UUID) ||
           (from == TYPE_UUID && to == TYPE_VARBINARY);
}

bool conversion_check(TypeId from, Type to, Error *err)
{
    return converts(from, to.id) ||
           error_set(err, SQLSTATE_DATATYPE_MISMATCH, "cannot convert type %s to %s",
                     type_infos[from].postgres_name, type_infos[to.id].postgres_name);
}

static bool convert_nested(TypeId from, TypeId to, Value *value, Arena *arena, Error *err)
{
    uint32_t count = nested_kind(to) == NESTED_STRUCT ? (uint32_t)nested_type(to)->part_count
                                                      : nested_count(value->bytes);
    Value *parts = NEW_ARRAY(Value, count + 1);
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        int part = source_part(from, to, i);
        parts[i] = part < 0 ? (Value){.is_null = true} : nested_get(from, value->bytes, part);
        ok = part < 0 || value_convert(nested_part_type(from, part).id, nested_part_type(to, i),
                                       &parts[i], arena, err);
    }
    ok = ok && nested_build(to, parts, count, arena, value, err);
    free(parts);
    return ok;
}

static Slice printed(TypeId type, const Value *value, bool as_json, Arena *arena)
{
    Buffer buffer = {0};
    if (as_json)
        value_to_json(type, value, &(JsonStyle){0}, &buffer);
    else
        value_to_text(type, value, NULL, &buffer);
    Slice text = arena_slice(arena, buffer_slice(&buffer));
    buffer_deinit(&buffer);
    return text;
}

static bool convert_json(Slice text, TypeId to, Value *value, Arena *arena, Error *err)
{
    Token token = json_token(text);
    value->is_null = token.kind == TOKEN_NULL;
    return value->is_null || value_from_json((Type){to}, &token, arena, value, err);
}

static bool convert_integer(int64_t number, TypeId to, Value *value, Error *err)
{
    if (to == TYPE_DECIMAL)
        value->decimal = (Decimal){number, 0};
    else if (to == TYPE_REAL || to == TYPE_DOUBLE)
        value->f64 = to == TYPE_REAL ? (double)(float)number : (double)number;
    else if (is_timestamp(to) ? !timestamp_from_epoch(number, &value->i64)
                              : !integer_fits(to, number))
        return value_out_of_range(to, err);
    return true;
}

static bool convert_unfitted(TypeId from, TypeId to, Value *value, Arena *arena, Error *err)
{
    if (conversion_is_free(from, (Type){to}))
        return true;
    if (!conversion_check(from, (Type){to}, err))
        return false;
    if (from == TYPE_VARBINARY && to == TYPE_VARCHAR)
        return text_check_encoding(value->bytes, err);
    if (from == TYPE_VARCHAR) {
        /* As an instant, so that an offset counts. */
        Type type = {is_timestamp(to) ? TYPE_TIMESTAMPTZ : to};
        return value_from_text(type, value->bytes, NULL, arena, value, err);
    }
    if (to == TYPE_VARCHAR || to == TYPE_JSON) {
        value->bytes = printed(from, value, to == TYPE_JSON || type_is_nested(from), arena);
        return true;
    }
    if (from == TYPE_JSON)
        return convert_json(value->bytes, to, value, arena, err);
    if (type_is_nested(to))
        return convert_nested(from, to, value, arena, err);
    if (type_is_integer(from))
        return convert_integer(value->i64, to, value, err);
    if (type_is_number(from))
        return convert_json(printed(from, value, true, arena), to, value, arena, err);
    if (from == TYPE_DATE)
        value->i64 *= US_PER_DAY;
    else if (is_timestamp(from))
        value->i64 = floor_divide(value->i64, US_PER_MS);
    return to != TYPE_UUID || value->bytes.length == 16 ||
           error_set(err, SQLSTATE_INVALID_BINARY, "a uuid has 16 bytes, not %zu",
                     value->bytes.length);
}

bool value_convert(TypeId from, Type to, Value *value, Arena *arena, Error *err)
{
    return value->is_null ||
           (convert_unfitted(from, to.id, value, arena, err) && value_fit(to, value, err));
}

static Value canonical_nested(TypeId type, Value value, Arena *arena)
{
    uint32_t count = nested_count(value.bytes);
    Value *parts = ARENA_ARRAY(arena, Value, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] =
            value_canonical(nested_part_type(type, i), nested_get(type, value.bytes, i), arena);
    Value built;
    return nested_build(type, parts, count, arena, &built, &(Error){0}) ? built : value;
}

/* Months count as 30 days, and days as 24 hours. */
static Interval canonical_interval(Interval interval)
{
    Int128 us = ((Int128)interval.months * 30 + interval.days) * US_PER_DAY + interval.us;
    Int128 days = us / US_PER_DAY;
    Int128 months = MAX(MIN(days / 30, INT32_MAX), INT32_MIN);
    days = MAX(MIN(days - months * 30, INT32_MAX), INT32_MIN);
    return (Interval){(int32_t)months, (int32_t)days,
                      (int64_t)(us - (months * 30 + days) * US_PER_DAY)};
}

Value value_canonical(Type type, Value value, Arena *arena)
{
    if (value.is_null)
        return value;
    if (type_is_nested(type.id))
        return canonical_nested(type.id, value, arena);
    if (type_physical(type.id) == PHYSICAL_F64 && (value.f64 == 0 || isnan(value.f64)))
        value.f64 = value.f64 == 0 ? 0.0 : NAN;
    else if (type.id == TYPE_DECIMAL)
        value.decimal = decimal_normalize(value.decimal);
    else if (type.id == TYPE_INTERVAL)
        value.interval = canonical_interval(value.interval);
    return value;
}

bool decimal_from_unscaled(Slice bytes, int64_t scale, Decimal *out, Error *err)
{
    WideDecimal wide = {.negative = bytes.length > 0 && (int8_t)bytes.data[0] < 0, .scale = scale};
    uint8_t sign = wide.negative ? 0xff : 0;
    while (bytes.length > 0 && (uint8_t)bytes.data[0] == sign)
        bytes = (Slice){bytes.data + 1, bytes.length - 1};
    if (bytes.length >= sizeof wide.limbs / 2 || scale < -DECIMAL_MAX_DIGITS)
        return value_out_of_range(TYPE_DECIMAL, err);
    for (size_t i = 0; i < bytes.length; i++) {
        uint8_t byte = (uint8_t)bytes.data[bytes.length - 1 - i] ^ sign;
        wide.limbs[i / 8] |= (uint64_t)byte << (i % 8 * 8);
    }
    for (size_t i = 0; wide.negative && ++wide.limbs[i] == 0; i++)
        continue;
    return decimal_narrow(wide, MIN(MAX(scale, 0), DECIMAL_MAX_SCALE), out) ||
           value_out_of_range(TYPE_DECIMAL, err);
}

Slice decimal_to_unscaled(Decimal number, char room[16])
{
    for (int i = 0; i < 16; i++)
        room[15 - i] = (char)((UInt128)number.coefficient >> (8 * i));
    size_t start = 0;
    while (start < 15 && (uint8_t)room[start] == ((int8_t)room[start + 1] < 0 ? 0xff : 0))
        start++;
    return (Slice){room + start, 16 - start};
}

bool time_from_count(TimeCount unit, int64_t count, Value *out, Error *err)
{
    *out = (Value){.i64 = count};
    if (unit.type == TYPE_DATE)
        return date_in_range(count) || value_out_of_range(unit.type, err);
    int64_t us;
    if (unit.per_second > US_PER_SECOND)
        us = floor_divide(count, unit.per_second / US_PER_SECOND);
    else if (__builtin_mul_overflow(count, US_PER_SECOND / unit.per_second, &us))
        return value_out_of_range(unit.type, err);
    if (unit.type == TYPE_INTERVAL) {
        out->interval = (Interval){.us = us};
        return true;
    }
    out->i64 = us;
    return (unit.type == TYPE_TIME ? us >= 0 && us <= US_PER_DAY : timestamp_in_range(us)) ||
           value_out_of_range(unit.type, err);
}

bool connect_time_count(Slice name, TimeCount *out)
{
    static const struct {
        const char *name;
        TimeCount unit;
    } names[] = {
        {"io.debezium.time.Date", {TYPE_DATE, 1}},
        {"io.debezium.time.Time", {TYPE_TIME, 1000}},
        {"io.debezium.time.MicroTime", {TYPE_TIME, 1000000}},
        {"io.debezium.time.NanoTime", {TYPE_TIME, 1000000000}},
        {"io.debezium.time.Timestamp", {TYPE_TIMESTAMP, 1000}},
        {"io.debezium.time.MicroTimestamp", {TYPE_TIMESTAMP, 1000000}},
        {"io.debezium.time.NanoTimestamp", {TYPE_TIMESTAMP, 1000000000}},
        {"io.debezium.time.MicroDuration", {TYPE_INTERVAL, 1000000}},
        {"io.debezium.time.NanoDuration", {TYPE_INTERVAL, 1000000000}},
        {"org.apache.kafka.connect.data.Date", {TYPE_DATE, 1}},
        {"org.apache.kafka.connect.data.Time", {TYPE_TIME, 1000}},
        {"org.apache.kafka.connect.data.Timestamp", {TYPE_TIMESTAMP, 1000}},
    };
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        if (slice_equals(name, slice_of(names[i].name))) {
            *out = names[i].unit;
            return true;
        }
    }
    return false;
}
