#include "formats/protobuf/leaf.h"

#include "formats/convert.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/excerpt.h"

#define NS_PER_US 1000
#define MAX_DURATION_SECONDS INT64_C(315576000000)

bool writing_open(Writing *writing, const ProtoField *field, WireOpening *out)
{
    *out = wire_open(field->number, proto_field_wire(field), writing->out);
    return proto_check_depth(++writing->depth, writing->err);
}

void writing_close(Writing *writing, WireOpening opening)
{
    wire_close(opening, writing->out);
    writing->depth--;
}

bool writing_note_field(Writing *writing, const ProtoMessage *message, const ProtoField *field,
                        bool is_set, const ProtoField ***chosen)
{
    if (!is_set && field->required)
        return error_set(writing->err, SQLSTATE_NULL_NOT_ALLOWED,
                         "required Protobuf field \"%s\" cannot be NULL", field->name);
    if (!is_set || field->oneof == 0)
        return true;
    if (*chosen == NULL)
        *chosen = ARENA_ARRAY(&writing->scratch, const ProtoField *, message->oneof_count + 1);
    const ProtoField *rival = (*chosen)[field->oneof];
    (*chosen)[field->oneof] = field;
    return rival == NULL ||
           error_set(writing->err, SQLSTATE_DATA_EXCEPTION,
                     "Protobuf fields \"%s\" and \"%s\" are in a oneof, so one must be NULL",
                     rival->name, field->name);
}

static bool out_of_range(const ProtoField *field, Error *err)
{
    return error_set(err, SQLSTATE_NUMERIC_OUT_OF_RANGE, "value out of range for Protobuf type %s",
                     proto_field_type_name(field));
}

static bool enum_bits(const ProtoEnum *enumeration, Slice name, uint64_t *bits, Error *err)
{
    const ProtoEnumValue *named = proto_enum_by_name(enumeration, name);
    int64_t number = named == NULL ? 0 : named->number;
    if (named == NULL &&
        (integer_parse(name, &number) != NUMBER_OK || !integer_fits(TYPE_INTEGER, number)))
        return error_set(err, SQLSTATE_INVALID_TEXT, "\"%s\" is not a value of enum \"%s\"",
                         excerpt_of(name).text, enumeration->name);
    *bits = (uint64_t)number;
    return true;
}

static bool scalar_wire(const ProtoField *field, TypeId held, const Value *value, WireField *wire,
                        Error *err)
{
    /* These bits are right for the plain signed integers and for doubles. */
    *wire = (WireField){field->number, proto_field_wire(field), (uint64_t)value->i64, ""};
    Decimal whole;
    switch (field->type) {
    case PROTO_FLOAT:
        wire->bits = 0;
        memcpy(&wire->bits, &(float){(float)value->f64}, sizeof(float));
        return true;
    case PROTO_UINT32:
    case PROTO_FIXED32:
        return wire->bits <= UINT32_MAX || out_of_range(field, err);
    case PROTO_SINT32:
    case PROTO_SINT64:
        wire->bits = wire_zigzag(value->i64);
        return true;
    case PROTO_UINT64:
    case PROTO_FIXED64:
        whole = decimal_normalize(value->decimal);
        wire->bits = (uint64_t)whole.coefficient;
        return (whole.scale == 0 && whole.coefficient == wire->bits) || out_of_range(field, err);
    case PROTO_BOOL:
        wire->bits = value->boolean;
        return true;
    case PROTO_STRING:
    case PROTO_BYTES:
        wire->data = value->bytes.data;
        wire->bits = value->bytes.length;
        return true;
    case PROTO_ENUM:
        return held != TYPE_VARCHAR ||
               enum_bits(field->enumeration, value->bytes, &wire->bits, err);
    default:
        return true;
    }
}

static int digit_count(Decimal number)
{
    int count = 1;
    while (count < DECIMAL_MAX_DIGITS && decimal_magnitude(number) >= powers_of_ten[count])
        count++;
    return count;
}

typedef struct Parts {
    Value values[4];
    char unscaled[16];
} Parts;

static bool split_duration(const ProtoField *field, Interval interval, Value *parts, Error *err)
{
    if (interval.months != 0)
        return error_set(err, SQLSTATE_DATA_EXCEPTION,
                         "an interval with months or years cannot be a google.protobuf.Duration");
    Int128 us = (Int128)interval.days * US_PER_DAY + interval.us;
    parts[0].i64 = (int64_t)(us / US_PER_SECOND);
    parts[1].i64 = (int64_t)(us % US_PER_SECOND) * NS_PER_US;
    return integer_magnitude(parts[0].i64) <= MAX_DURATION_SECONDS || out_of_range(field, err);
}

static bool split_well_known(const ProtoField *field, const Value *value, Parts *out, Error *err)
{
    Value *parts = out->values;
    CivilDate date;
    switch (field->message->meaning) {
    case MEANING_DATE:
        date = date_to_civil(value->i64);
        parts[0].i64 = date.year;
        parts[1].i64 = date.month;
        parts[2].i64 = date.day;
        return true;
    case MEANING_TIME:
        parts[0].i64 = value->i64 / US_PER_HOUR;
        parts[1].i64 = value->i64 % US_PER_HOUR / US_PER_MINUTE;
        parts[2].i64 = value->i64 % US_PER_MINUTE / US_PER_SECOND;
        parts[3].i64 = value->i64 % US_PER_SECOND * NS_PER_US;
        return true;
    case MEANING_DECIMAL:
        parts[0].bytes = decimal_to_unscaled(value->decimal, out->unscaled);
        parts[1].i64 = digit_count(value->decimal);
        parts[2].i64 = value->decimal.scale;
        return true;
    default:
        return split_duration(field, value->interval, parts, err);
    }
}

/* By far the commonest of them, so it is written directly. */
static void write_timestamp(const ProtoField *field, int64_t us, Buffer *out)
{
    const int64_t parts[] = {floor_divide(us, US_PER_SECOND),
                             floor_modulo(us, US_PER_SECOND) * NS_PER_US};
    WireOpening opening = wire_open(field->number, proto_field_wire(field), out);
    for (uint32_t i = 0; i < LENGTH_OF(parts); i++) {
        if (parts[i] != 0) {
            wire_write_tag(i + 1, WIRE_VARINT, out);
            wire_write_varint((uint64_t)parts[i], out);
        }
    }
    wire_close(opening, out);
}

static bool write_well_known(Writing *writing, const ProtoField *field, const Value *value)
{
    const ProtoMessage *message = field->message;
    Parts parts = {0};
    WireOpening opening;
    if (!split_well_known(field, value, &parts, writing->err) ||
        !writing_open(writing, field, &opening))
        return false;
    for (size_t i = 0; i < message->fields.count; i++)
        if (!leaf_write(writing, &message->fields.items[i], TYPE_UNKNOWN, &parts.values[i]))
            return false;
    writing_close(writing, opening);
    return true;
}

bool leaf_write(Writing *writing, const ProtoField *field, TypeId held, const Value *value)
{
    if (proto_field_means(field, MEANING_TIMESTAMP)) {
        write_timestamp(field, value->i64, writing->out);
        return proto_check_depth(writing->depth + 1, writing->err);
    }
    if (field->message != NULL)
        return write_well_known(writing, field, value);
    WireField wire;
    if (!scalar_wire(field, held, value, &wire, writing->err))
        return false;
    if (wire.bits == 0 && !field->has_presence && !field->repeated)
        return true;
    if (!field->packed)
        wire_write_tag(wire.number, wire.type, writing->out);
    wire_write_payload(&wire, writing->out);
    return true;
}
