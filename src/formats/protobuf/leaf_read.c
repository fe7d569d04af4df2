#include "formats/protobuf/leaf.h"

#include "formats/convert.h"
#include "types/datetime.h"
#include "types/text.h"

#define NS_PER_US 1000
#define NS_PER_SECOND 1000000000

Type leaf_type(const ProtoField *field)
{
    static const TypeId meanings[MEANING_COUNT] = {
        [MEANING_TIMESTAMP] = TYPE_TIMESTAMPTZ,
        [MEANING_DURATION] = TYPE_INTERVAL,
        [MEANING_DATE] = TYPE_DATE,
        [MEANING_TIME] = TYPE_TIME,
        [MEANING_DECIMAL] = TYPE_DECIMAL,
    };
    return field->message == NULL ? proto_types[field->type].sql
                                  : (Type){meanings[field->message->meaning]};
}

static Value scalar_value(ProtoType type, const WireField *wire)
{
    Value value = {.i64 = (int64_t)wire->bits}; /* Right for 64-bit integers and doubles. */
    uint32_t low = (uint32_t)wire->bits;
    float real;
    switch (type) {
    case PROTO_FLOAT:
        memcpy(&real, &low, sizeof real);
        return (Value){.f64 = real};
    case PROTO_INT32:
    case PROTO_SFIXED32:
    case PROTO_ENUM:
        return (Value){.i64 = (int32_t)low};
    case PROTO_UINT32:
        return (Value){.i64 = low};
    case PROTO_SINT32:
        return (Value){.i64 = wire_unzigzag(low)};
    case PROTO_SINT64:
        return (Value){.i64 = wire_unzigzag(wire->bits)};
    case PROTO_UINT64:
    case PROTO_FIXED64:
        return (Value){.decimal = {wire->bits}};
    case PROTO_BOOL:
        return (Value){.boolean = wire->bits != 0};
    case PROTO_STRING:
    case PROTO_BYTES:
        return (Value){.bytes = wire_bytes(wire)};
    default:
        return value;
    }
}

static bool read_seconds(TypeId type, int64_t seconds, int64_t nanos, Value *out, Error *err)
{
    int64_t least_nanos = type == TYPE_INTERVAL ? 1 - NS_PER_SECOND : 0, us;
    if (nanos < least_nanos || nanos >= NS_PER_SECOND ||
        __builtin_mul_overflow(seconds, US_PER_SECOND, &us) ||
        __builtin_add_overflow(us, nanos / NS_PER_US, &us))
        return value_out_of_range(type, err);
    return time_from_count((TimeCount){type, US_PER_SECOND}, us, out, err);
}

static bool read_date(const Value *parts, Value *out, Error *err)
{
    CivilDate date = {(int)parts[0].i64, (int)parts[1].i64, (int)parts[2].i64};
    if (!civil_date_is_valid(date))
        return error_set(err, SQLSTATE_DATETIME_OVERFLOW,
                         "year %d, month %d and day %d are not a date", date.year, date.month,
                         date.day);
    *out = (Value){.i64 = date_from_civil(date)};
    return true;
}

static bool read_time(const Value *parts, Value *out, Error *err)
{
    int64_t hours = parts[0].i64, minutes = parts[1].i64, seconds = parts[2].i64;
    if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60)
        return value_out_of_range(TYPE_TIME, err);
    return read_seconds(TYPE_TIME, (hours * 60 + minutes) * 60 + seconds, parts[3].i64, out, err);
}

static bool read_well_known(Reading *reading, const ProtoField *field, const Cell *cell, Value *out)
{
    const ProtoMessage *message = field->message;
    Gathered gathered;
    Value parts[4] = {0};
    if (!gather_message(reading, field, message->all_cells, cell, &gathered))
        return false;
    for (size_t i = 0; i < message->fields.count; i++) {
        const ProtoField *part = &message->fields.items[i];
        if (!leaf_read(reading, part, TYPE_UNKNOWN, gathered_cell(&gathered, part), &parts[i]))
            return false;
    }
    gathered_release(reading, &gathered);
    *out = (Value){0};
    switch (message->meaning) {
    case MEANING_DATE:
        return read_date(parts, out, &reading->err);
    case MEANING_TIME:
        return read_time(parts, out, &reading->err);
    case MEANING_DECIMAL:
        return decimal_from_unscaled(parts[0].bytes, parts[2].i64, &out->decimal, &reading->err);
    default:
        return read_seconds(leaf_type(field).id, parts[0].i64, parts[1].i64, out, &reading->err);
    }
}

/* A number that the schema does not know, as a newer writer's may be, is given as its digits. */
static Slice enum_name(const ProtoEnum *enumeration, int32_t number, Arena *arena)
{
    const ProtoEnumValue *known = proto_enum_by_number(enumeration, number);
    return known != NULL ? arena_slice(arena, slice_of(known->name))
                         : slice_of(arena_printf(arena, "%d", number));
}

bool leaf_read(Reading *reading, const ProtoField *field, TypeId held, const Cell *cell, Value *out)
{
    if (field->message != NULL)
        return read_well_known(reading, field, cell, out);
    if (cell->field.type != proto_field_wire(field))
        return reading_wrong_wire(reading, field, cell->field.type);
    *out = scalar_value(field->type, &cell->field);
    if (field->type == PROTO_ENUM && held == TYPE_VARCHAR)
        out->bytes = enum_name(field->enumeration, (int32_t)out->i64, reading->arena);
    return field->type != PROTO_STRING || text_check_encoding(out->bytes, &reading->err);
}

/* protoc writes the default of a bytes field with C's escapes, and only octal ones for numbers. */
static Slice unescape(const char *text, Arena *arena)
{
    char *bytes = arena_alloc(arena, strlen(text) + 1), *to = bytes;
    while (*text != '\0') {
        char byte = *text++;
        if (byte == '\\' && *text >= '0' && *text <= '7') {
            byte = 0;
            for (int digits = 0; digits < 3 && *text >= '0' && *text <= '7'; digits++)
                byte = (char)((uint8_t)byte << 3 | (*text++ - '0'));
        } else if (byte == '\\' && *text != '\0') {
            byte = *text++;
            byte = (char)(byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte == 't' ? '\t' : byte);
        }
        *to++ = byte;
    }
    return (Slice){bytes, (size_t)(to - bytes)};
}

bool leaf_default(const ProtoField *field, TypeId held, Arena *arena, Value *out, Error *err)
{
    *out = (Value){.is_null = true};
    if (field->default_text == NULL || field->message != NULL || field->oneof != 0 ||
        field->repeated)
        return true;
    out->is_null = false;
    Slice text = slice_of(field->default_text);
    if (field->type == PROTO_BYTES) {
        out->bytes = unescape(field->default_text, arena);
        return true;
    }
    const ProtoEnumValue *named =
        field->type == PROTO_ENUM ? proto_enum_by_name(field->enumeration, text) : NULL;
    if (named != NULL && held == TYPE_INTEGER) {
        out->i64 = named->number;
        return true;
    }
    return (text_check_encoding(text, err) &&
            value_from_text((Type){held}, text, NULL, arena, out, err)) ||
           error_prefix(err, "invalid default");
}
