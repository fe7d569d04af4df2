/* The messages that every schema may import without supplying them. The code that gives them their
 * meaning relies on the fields being as they are here. */
#include "formats/protobuf/schema.h"

typedef struct KnownField {
    const char *name;
    ProtoType type;
    const char *type_name;
    bool repeated;
} KnownField;

typedef struct KnownMessage {
    const char *name, *file;
    ProtoMeaning meaning;
    KnownField fields[6]; /* Numbered from 1. */
} KnownMessage;

#define GOOGLE(name, file) "google.protobuf." name, "google/protobuf/" file ".proto"
#define GOOGLE_TYPE(name, file) "google.type." name, "google/type/" file ".proto"

/* clang-format off */
static const KnownMessage known_messages[] = {
    {GOOGLE("Timestamp", "timestamp"), MEANING_TIMESTAMP,
     {{"seconds", PROTO_INT64}, {"nanos", PROTO_INT32}}},
    {GOOGLE("Duration", "duration"), MEANING_DURATION,
     {{"seconds", PROTO_INT64}, {"nanos", PROTO_INT32}}},
    {GOOGLE_TYPE("Date", "date"), MEANING_DATE,
     {{"year", PROTO_INT32}, {"month", PROTO_INT32}, {"day", PROTO_INT32}}},
    {GOOGLE_TYPE("TimeOfDay", "timeofday"), MEANING_TIME,
     {{"hours", PROTO_INT32}, {"minutes", PROTO_INT32}, {"seconds", PROTO_INT32},
      {"nanos", PROTO_INT32}}},
    {"confluent.type.Decimal", "confluent/type/decimal.proto", MEANING_DECIMAL,
     {{"value", PROTO_BYTES}, {"precision", PROTO_UINT32}, {"scale", PROTO_INT32}}},

    {GOOGLE("DoubleValue", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_DOUBLE}}},
    {GOOGLE("FloatValue", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_FLOAT}}},
    {GOOGLE("Int64Value", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_INT64}}},
    {GOOGLE("UInt64Value", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_UINT64}}},
    {GOOGLE("Int32Value", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_INT32}}},
    {GOOGLE("UInt32Value", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_UINT32}}},
    {GOOGLE("BoolValue", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_BOOL}}},
    {GOOGLE("StringValue", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_STRING}}},
    {GOOGLE("BytesValue", "wrappers"), MEANING_WRAPPER, {{"value", PROTO_BYTES}}},

    {GOOGLE("Struct", "struct"), MEANING_WRAPPER,
     {{"fields", PROTO_MESSAGE, "FieldsEntry", true}}},
    {GOOGLE("Struct.FieldsEntry", "struct"), MEANING_MAP_ENTRY,
     {{"key", PROTO_STRING}, {"value", PROTO_MESSAGE, "Value"}}},
    {GOOGLE("ListValue", "struct"), MEANING_WRAPPER, {{"values", PROTO_MESSAGE, "Value", true}}},
    {GOOGLE("Value", "struct"), MEANING_JSON_VALUE,
     {{"null_value", PROTO_ENUM, "NullValue"}, {"number_value", PROTO_DOUBLE},
      {"string_value", PROTO_STRING}, {"bool_value", PROTO_BOOL},
      {"struct_value", PROTO_MESSAGE, "Struct"}, {"list_value", PROTO_MESSAGE, "ListValue"}}},

    {GOOGLE("Empty", "empty"), MEANING_RECORD},
    {GOOGLE("Any", "any"), MEANING_RECORD, {{"type_url", PROTO_STRING}, {"value", PROTO_BYTES}}},
    {GOOGLE("FieldMask", "field_mask"), MEANING_RECORD, {{"paths", PROTO_STRING, NULL, true}}},
    {GOOGLE_TYPE("LatLng", "latlng"), MEANING_RECORD,
     {{"latitude", PROTO_DOUBLE}, {"longitude", PROTO_DOUBLE}}},
    {GOOGLE_TYPE("Money", "money"), MEANING_RECORD,
     {{"currency_code", PROTO_STRING}, {"units", PROTO_INT64}, {"nanos", PROTO_INT32}}},
};
/* clang-format on */

static ProtoMessage *create_message(const KnownMessage *known, Arena *arena)
{
    ProtoMessage *message = ARENA_NEW(arena, ProtoMessage);
    bool is_choice = known->meaning == MEANING_JSON_VALUE;
    *message = (ProtoMessage){known->name, known->file, known->meaning, .oneof_count = is_choice};
    for (uint32_t i = 0; i < LENGTH_OF(known->fields) && known->fields[i].name != NULL; i++) {
        const KnownField *from = &known->fields[i];
        ProtoField field = {.name = from->name,
                            .number = i + 1,
                            .type = from->type,
                            .repeated = from->repeated,
                            .has_presence = is_choice,
                            .oneof = is_choice,
                            .type_name = from->type_name};
        list_push_in(arena, &message->fields, field);
    }
    return message;
}

void proto_schema_add_well_known(ProtoSchema *schema, Arena *arena)
{
    for (size_t i = 0; i < LENGTH_OF(known_messages); i++)
        list_push_in(arena, &schema->messages, create_message(&known_messages[i], arena));
    ProtoEnum *null_value = ARENA_NEW(arena, ProtoEnum);
    null_value->name = "google.protobuf.NullValue";
    list_push_in(arena, &null_value->values, (ProtoEnumValue){"NULL_VALUE"});
    list_push_in(arena, &schema->enums, null_value);
}
