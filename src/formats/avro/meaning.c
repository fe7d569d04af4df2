/* Logical types, and the names that Kafka Connect and Debezium use in their place. */
#include "formats/avro/schema.h"
#include "types/decimal.h"

#define MILLIS(type)                      \
    {                                     \
        FORM_COUNT, {type, true, 3}, 1000 \
    }
#define MICROS(type)                \
    {                               \
        FORM_COUNT, {type}, 1000000 \
    }
#define NANOS(type)                    \
    {                                  \
        FORM_COUNT, {type}, 1000000000 \
    }

/* Logical types, Connect's names and Connect's types: no two are spelled alike. */
static const struct {
    const char *name;
    AvroKind kind;
    AvroMeaning meaning;
    size_t size;
} known[] = {
    {"date", AVRO_INT, {FORM_COUNT, {TYPE_DATE}, 1}},
    {"time-millis", AVRO_INT, MILLIS(TYPE_TIME)},
    {"time-micros", AVRO_LONG, MICROS(TYPE_TIME)},
    {"timestamp-millis", AVRO_LONG, MILLIS(TYPE_TIMESTAMPTZ)},
    {"timestamp-micros", AVRO_LONG, MICROS(TYPE_TIMESTAMPTZ)},
    {"timestamp-nanos", AVRO_LONG, NANOS(TYPE_TIMESTAMPTZ)},
    {"local-timestamp-millis", AVRO_LONG, MILLIS(TYPE_TIMESTAMP)},
    {"local-timestamp-micros", AVRO_LONG, MICROS(TYPE_TIMESTAMP)},
    {"local-timestamp-nanos", AVRO_LONG, NANOS(TYPE_TIMESTAMP)},
    {"duration", AVRO_FIXED, {FORM_DURATION, {TYPE_INTERVAL}}, 12},
    {"uuid", AVRO_STRING, {FORM_TEXT, {TYPE_UUID}}},
    {"uuid", AVRO_FIXED, {FORM_PLAIN, {TYPE_UUID}}, 16},
    {"big-decimal", AVRO_BYTES, {FORM_BIG_DECIMAL, {TYPE_DECIMAL}}},
    {"int8", AVRO_INT, {FORM_PLAIN, {TYPE_TINYINT}}},
    {"int16", AVRO_INT, {FORM_PLAIN, {TYPE_SMALLINT}}},
    {"io.debezium.data.Json", AVRO_STRING, {FORM_TEXT, {TYPE_JSON}}},
    {"io.debezium.data.Uuid", AVRO_STRING, {FORM_TEXT, {TYPE_UUID}}},
    {"io.debezium.time.Interval", AVRO_STRING, {FORM_TEXT, {TYPE_INTERVAL}}},
    {"io.debezium.time.IsoDate", AVRO_STRING, {FORM_TEXT, {TYPE_DATE}}},
    {"io.debezium.time.IsoTime", AVRO_STRING, {FORM_TEXT, {TYPE_TIME}}},
    {"io.debezium.time.IsoTimestamp", AVRO_STRING, {FORM_TEXT, {TYPE_TIMESTAMP}}},
    {"io.debezium.time.ZonedTime", AVRO_STRING, {FORM_TEXT, {TYPE_TIME}}},
    {"io.debezium.time.ZonedTimestamp", AVRO_STRING, {FORM_TEXT, {TYPE_TIMESTAMPTZ}}},
};

static AvroMeaning plain_meaning(AvroKind kind)
{
    static const TypeId types[AVRO_UNION + 1] = {
        [AVRO_BOOLEAN] = TYPE_BOOLEAN, [AVRO_INT] = TYPE_INTEGER,   [AVRO_LONG] = TYPE_BIGINT,
        [AVRO_FLOAT] = TYPE_REAL,      [AVRO_DOUBLE] = TYPE_DOUBLE, [AVRO_BYTES] = TYPE_VARBINARY,
        [AVRO_STRING] = TYPE_VARCHAR,  [AVRO_ENUM] = TYPE_VARCHAR,  [AVRO_FIXED] = TYPE_VARBINARY,
    };
    return (AvroMeaning){FORM_PLAIN, {types[kind]}};
}

/* Connect writes its parameters as strings. */
static int64_t number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? strtoll(json_string_value(value), NULL, 10)
                                 : json_integer_value(value);
}

static bool decimal_meaning(int64_t precision, int64_t scale, AvroMeaning *out)
{
    if (scale < -DECIMAL_MAX_DIGITS || scale > INT16_MAX)
        return false;
    *out = (AvroMeaning){FORM_DECIMAL, {TYPE_DECIMAL}, .scale = scale};
    if (precision >= 1 && precision <= DECIMAL_MAX_DIGITS && scale >= 0 && scale <= precision)
        out->type = (Type){TYPE_DECIMAL, true, (int32_t)precision, (int32_t)scale};
    return true;
}

static bool is_scaled_decimal(const AvroType *type)
{
    return type->fields.count == 2 && type->fields.items[0].type->kind == AVRO_INT &&
           type->fields.items[1].type->kind == AVRO_BYTES;
}

static bool named_meaning(const AvroType *type, const json_t *json, const char *name,
                          AvroMeaning *out)
{
    for (size_t i = 0; i < LENGTH_OF(known); i++) {
        if (known[i].kind == type->kind && known[i].size == type->size &&
            strcmp(known[i].name, name) == 0) {
            *out = known[i].meaning;
            return true;
        }
    }
    TimeCount unit;
    if ((type->kind == AVRO_INT || type->kind == AVRO_LONG) &&
        connect_time_count(slice_of(name), &unit)) {
        *out = unit.per_second == 1000 ? (AvroMeaning)MILLIS(unit.type)
                                       : (AvroMeaning){FORM_COUNT, {unit.type}, unit.per_second};
        return true;
    }
    if (strcmp(name, "io.debezium.data.VariableScaleDecimal") == 0 && is_scaled_decimal(type)) {
        *out = (AvroMeaning){FORM_SCALED_DECIMAL, {TYPE_DECIMAL}};
        return true;
    }
    if (type->kind != AVRO_BYTES && type->kind != AVRO_FIXED)
        return false;
    if (strcmp(name, "decimal") == 0)
        return decimal_meaning(number_at(json, "precision"), number_at(json, "scale"), out);
    const json_t *parameters = json_object_get(json, "connect.parameters");
    return strcmp(name, "org.apache.kafka.connect.data.Decimal") == 0 &&
           decimal_meaning(number_at(parameters, "connect.decimal.precision"),
                           number_at(parameters, "scale"), out);
}

AvroMeaning avro_meaning_parse(const AvroType *type, const json_t *definition)
{
    const char *const keys[] = {"logicalType", "connect.name", "connect.type"};
    for (size_t i = 0; i < LENGTH_OF(keys); i++) {
        const char *name = json_string_value(json_object_get(definition, keys[i]));
        AvroMeaning meaning;
        if (name != NULL && named_meaning(type, definition, name, &meaning))
            return meaning;
    }
    return plain_meaning(type->kind);
}

AvroMeaning avro_meaning_for(const AvroType *type, TypeId column)
{
    AvroMeaning plain = plain_meaning(type->kind);
    bool is_underlying = type->kind == AVRO_RECORD ? type_is_nested(column)
                         : type->meaning.form == FORM_COUNT
                             ? type_is_integer(column)
                             : type->meaning.form != FORM_PLAIN && column == plain.type.id;
    return is_underlying ? plain : type->meaning;
}
