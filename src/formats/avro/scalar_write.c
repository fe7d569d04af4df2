#include "formats/avro/scalar.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/excerpt.h"
#include "types/interval.h"
#include "types/text.h"

#include <inttypes.h>

static bool refuse_range(const AvroType *type, const AvroMeaning *meaning, Error *err)
{
    return error_set(err, SQLSTATE_NUMERIC_OUT_OF_RANGE,
                     "the value of type %s is out of range for its Avro %s",
                     type_infos[meaning->type.id].postgres_name, avro_kind_names[type->kind]);
}

static bool write_integer(const AvroType *type, const AvroMeaning *meaning, const Value *value,
                          Buffer *out, Error *err)
{
    Int128 number = value->i64;
    if (meaning->type.id == TYPE_INTERVAL)
        number = interval_span_us(value->interval);
    if (meaning->per_second > US_PER_SECOND)
        number *= meaning->per_second / US_PER_SECOND;
    else if (meaning->per_second == 1000)
        number = floor_divide((int64_t)number, US_PER_MS);
    if (number != (type->kind == AVRO_INT ? (int32_t)number : (int64_t)number))
        return refuse_range(type, meaning, err);
    avro_write_long((int64_t)number, out);
    return true;
}

static bool write_symbol(const AvroType *type, Slice text, Buffer *out, Error *err)
{
    for (size_t i = 0; i < type->symbols.count; i++) {
        if (slice_equals(text, slice_of(type->symbols.items[i]))) {
            avro_write_long((int64_t)i, out);
            return true;
        }
    }
    return error_set(err, SQLSTATE_INVALID_TEXT, "\"%s\" is not a symbol of enum \"%s\"",
                     excerpt_of(text).text, type->name);
}

static bool write_bytes(const AvroType *type, Slice bytes, Buffer *out, Error *err)
{
    if (type->kind == AVRO_FIXED && bytes.length != type->size)
        return error_set(err, SQLSTATE_DATA_EXCEPTION, "fixed \"%s\" takes %zu bytes, not %zu",
                         type->name, type->size, bytes.length);
    if (type->kind != AVRO_FIXED && !type->is_unprefixed)
        avro_write_long((int64_t)bytes.length, out);
    buffer_append_slice(out, bytes);
    return true;
}

/* As Debezium has it: "P1Y2M3DT4H5M6.78S", each part with its own sign. */
static void print_interval(Interval interval, Buffer *out)
{
    int64_t us = imaxabs(interval.us % US_PER_MINUTE);
    buffer_printf(out, "P%dY%dM%dDT%" PRId64 "H%" PRId64 "M%s%" PRId64 ".%06" PRId64 "S",
                  interval.months / MONTHS_PER_YEAR, interval.months % MONTHS_PER_YEAR,
                  interval.days, interval.us / US_PER_HOUR,
                  interval.us % US_PER_HOUR / US_PER_MINUTE, interval.us < 0 ? "-" : "",
                  us / US_PER_SECOND, us % US_PER_SECOND);
}

static void write_text(TypeId type, const Value *value, Buffer *out)
{
    Buffer text = {0};
    if (type == TYPE_INTERVAL) {
        print_interval(value->interval, &text);
    } else if (type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ) {
        char *start = buffer_reserve(&text, DATETIME_TEXT_SIZE);
        text.length = (size_t)(timestamp_print(start, value->i64, 'T') - start);
    } else {
        value_to_text(type, value, NULL, &text);
    }
    if (type >= TYPE_DATE && type <= TYPE_TIMESTAMPTZ)
        buffer_append_byte(&text, 'Z');
    avro_write_sized(buffer_slice(&text), out);
    buffer_deinit(&text);
}

static bool write_decimal(const AvroType *type, const AvroMeaning *meaning, Decimal number,
                          Buffer *out, Error *err)
{
    int64_t scale = MAX(meaning->scale, 0);
    if (scale > DECIMAL_MAX_SCALE ||
        !decimal_round(number, meaning->scale, ROUND_HALF_AWAY, &number) || number.scale != scale)
        return refuse_range(type, meaning, err);
    if (meaning->scale < 0)
        number.coefficient /= (Int128)powers_of_ten[-meaning->scale];
    char room[16];
    Slice bytes = decimal_to_unscaled(number, room);
    if (type->kind == AVRO_BYTES)
        return write_bytes(type, bytes, out, err);
    if (bytes.length > type->size)
        return refuse_range(type, meaning, err);
    size_t extension = type->size - bytes.length;
    memset(buffer_extend(out, extension), number.coefficient < 0 ? 0xff : 0, extension);
    buffer_append_slice(out, bytes);
    return true;
}

static void write_scaled_decimal(const AvroType *type, Decimal number, Buffer *out)
{
    char room[16];
    Slice bytes = decimal_to_unscaled(number, room);
    if (type->kind == AVRO_RECORD)
        avro_write_long(number.scale, out);
    else if (!type->is_unprefixed) /* The length and the scale each take one byte. */
        avro_write_long((int64_t)bytes.length + 2, out);
    avro_write_sized(bytes, out);
    if (type->kind != AVRO_RECORD)
        avro_write_long(number.scale, out);
}

static bool write_duration(Interval interval, Buffer *out, Error *err)
{
    int64_t ms = interval.us / US_PER_MS;
    if (interval.months < 0 || interval.days < 0 || interval.us < 0 || ms > UINT32_MAX ||
        interval.us % US_PER_MS != 0)
        return error_set(err, SQLSTATE_DATETIME_OVERFLOW,
                         "an Avro duration takes only months, days and up to 2^32 whole "
                         "milliseconds, none of them negative");
    const uint32_t parts[] = {(uint32_t)interval.months, (uint32_t)interval.days, (uint32_t)ms};
    buffer_append(out, parts, sizeof parts);
    return true;
}

static bool write_plain(const AvroType *type, const AvroMeaning *meaning, const Value *value,
                        Buffer *out, Error *err)
{
    switch (type->kind) {
    case AVRO_BOOLEAN:
        buffer_append_byte(out, (char)value->boolean);
        return true;
    case AVRO_INT:
    case AVRO_LONG:
        return write_integer(type, meaning, value, out, err);
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        avro_write_float(type->kind, value->f64, out);
        return true;
    case AVRO_ENUM:
        return write_symbol(type, value->bytes, out, err);
    default:
        return write_bytes(type, value->bytes, out, err);
    }
}

bool avro_write_scalar(const AvroType *type, const AvroMeaning *meaning, const Value *value,
                       Buffer *out, Error *err)
{
    switch (meaning->form) {
    case FORM_TEXT:
        write_text(meaning->type.id, value, out);
        return true;
    case FORM_DECIMAL:
        return write_decimal(type, meaning, value->decimal, out, err);
    case FORM_BIG_DECIMAL:
    case FORM_SCALED_DECIMAL:
        write_scaled_decimal(type, value->decimal, out);
        return true;
    case FORM_DURATION:
        return write_duration(value->interval, out, err);
    default:
        return write_plain(type, meaning, value, out, err);
    }
}
