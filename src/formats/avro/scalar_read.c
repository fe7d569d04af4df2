#include "formats/avro/scalar.h"
#include "types/interval.h"
#include "types/text.h"

static bool read_integer(AvroInput *in, const AvroType *type, const AvroMeaning *meaning,
                         Value *out, Error *err)
{
    if (!avro_read_long(in, &out->i64, err))
        return false;
    if (type->kind == AVRO_INT && !integer_fits(TYPE_INTEGER, out->i64))
        return avro_malformed("an int has more than 32 bits", err);
    TypeId id = meaning->type.id;
    if (meaning->form == FORM_COUNT)
        return time_from_count((TimeCount){id, meaning->per_second}, out->i64, out, err);
    return integer_fits(id, out->i64) || value_out_of_range(id, err);
}

static bool read_of_fixed_width(AvroInput *in, AvroKind kind, Value *out, Error *err)
{
    Slice bytes;
    if (!avro_read_fixed(in, avro_width(kind), &bytes, err))
        return false;
    if (kind != AVRO_BOOLEAN) {
        out->f64 = avro_load_float(bytes.data, avro_width(kind));
        return true;
    }
    out->boolean = (uint8_t)bytes.data[0];
    return out->boolean <= 1 || avro_malformed("a boolean is neither 0 nor 1", err);
}

static bool read_symbol(AvroInput *in, const AvroType *type, Arena *arena, Value *out, Error *err)
{
    size_t index;
    if (!avro_read_index(in, type, &index, err))
        return false;
    Slice symbol = slice_of(type->symbols.items[index]);
    if (!value_check_room(arena, symbol.length, err))
        return false;
    out->bytes = arena_slice(arena, symbol);
    return true;
}

static bool read_scaled_decimal(AvroInput *in, bool scale_first, Decimal *out, Error *err)
{
    int64_t scale;
    Slice bytes;
    if (scale_first ? !avro_read_long(in, &scale, err) || !avro_read_sized(in, &bytes, err)
                    : !avro_read_sized(in, &bytes, err) || !avro_read_long(in, &scale, err))
        return false;
    return integer_fits(TYPE_SMALLINT, scale) ? decimal_from_unscaled(bytes, scale, out, err)
                                              : value_out_of_range(TYPE_DECIMAL, err);
}

static bool parse_duration(Slice bytes, Interval *out, Error *err)
{
    uint32_t parts[3];
    memcpy(parts, bytes.data, sizeof parts);
    return interval_from_fields(parts[0], parts[1], (Int128)parts[2] * US_PER_MS, out) ||
           value_out_of_range(TYPE_INTERVAL, err);
}

static bool parse_text(Slice text, TypeId type, Arena *arena, Value *out, Error *err)
{
    /* Debezium marks dates and times of day as UTC too. */
    if ((type == TYPE_DATE || type == TYPE_TIME) && text.length > 0)
        text.length -= text.data[text.length - 1] == 'Z';
    return value_from_text((Type){type}, text, NULL, arena, out, err);
}

static bool read_from_bytes(AvroInput *in, const AvroType *type, const AvroMeaning *meaning,
                            Arena *arena, Value *out, Error *err)
{
    Slice bytes;
    if (!avro_read_bytes(in, type, &bytes, err) ||
        (type->kind == AVRO_STRING && !text_check_encoding(bytes, err)))
        return false;
    AvroInput inner = avro_input(bytes);
    switch (meaning->form) {
    case FORM_TEXT:
        return parse_text(bytes, meaning->type.id, arena, out, err);
    case FORM_DECIMAL:
        return decimal_from_unscaled(bytes, meaning->scale, &out->decimal, err);
    case FORM_BIG_DECIMAL:
        return read_scaled_decimal(&inner, false, &out->decimal, err);
    case FORM_DURATION:
        return parse_duration(bytes, &out->interval, err);
    default:
        out->bytes = bytes;
        return true;
    }
}

bool avro_read_scalar(AvroInput *in, const AvroType *type, const AvroMeaning *meaning, Arena *arena,
                      Value *out, Error *err)
{
    *out = (Value){0};
    switch (type->kind) {
    case AVRO_BOOLEAN:
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return read_of_fixed_width(in, type->kind, out, err);
    case AVRO_INT:
    case AVRO_LONG:
        return read_integer(in, type, meaning, out, err);
    case AVRO_ENUM:
        return read_symbol(in, type, arena, out, err);
    case AVRO_RECORD:
        return read_scaled_decimal(in, true, &out->decimal, err);
    default:
        return read_from_bytes(in, type, meaning, arena, out, err);
    }
}
