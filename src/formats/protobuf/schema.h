/* Protobuf messages as their descriptors declare them. The differences between proto2, proto3 and
 * editions are settled here, into a few facts about each field. A schema lives in one arena, and is
 * immutable once linked. Thread: any. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "formats/protobuf/wire.h"
#include "types/type.h"

#define PROTO_MAX_SCHEMA_SIZE (8 * MIB)
#define PROTO_MAX_NAME_LENGTH 2048

/* Numbered as in descriptor.proto. */
typedef enum ProtoType {
    PROTO_NAMED, /* A message or an enum, until it is linked. */
    PROTO_DOUBLE,
    PROTO_FLOAT,
    PROTO_INT64,
    PROTO_UINT64,
    PROTO_INT32,
    PROTO_FIXED64,
    PROTO_FIXED32,
    PROTO_BOOL,
    PROTO_STRING,
    PROTO_GROUP,
    PROTO_MESSAGE,
    PROTO_BYTES,
    PROTO_UINT32,
    PROTO_ENUM,
    PROTO_SFIXED32,
    PROTO_SFIXED64,
    PROTO_SINT32,
    PROTO_SINT64,
    PROTO_TYPE_COUNT,
} ProtoType;

typedef struct ProtoTypeInfo {
    const char *name;
    WireType wire;
    Type sql; /* The type that holds all its values. */
} ProtoTypeInfo;

extern const ProtoTypeInfo proto_types[PROTO_TYPE_COUNT];

/* What a message stands for. */
typedef enum ProtoMeaning {
    MEANING_RECORD,
    MEANING_MAP_ENTRY, /* Has a key and a value, in that order. */
    MEANING_WRAPPER,   /* Makes its one field nullable. */
    MEANING_TIMESTAMP,
    MEANING_DURATION,
    MEANING_DATE,
    MEANING_TIME,
    MEANING_DECIMAL,
    MEANING_JSON_VALUE, /* google.protobuf.Value. Its Struct and ListValue are wrappers. */
    MEANING_COUNT,
} ProtoMeaning;

typedef struct ProtoEnumValue {
    const char *name;
    int32_t number;
} ProtoEnumValue;

typedef struct ProtoEnum {
    const char *name;
    List(ProtoEnumValue) values;      /* As declared. The first is the default. */
    const ProtoEnumValue **by_number; /* Aliases stay in their order. */
} ProtoEnum;

typedef struct ProtoMessage ProtoMessage;
typedef struct CellPlan CellPlan;

typedef struct ProtoField {
    const char *name;
    uint32_t number;
    ProtoType type;
    bool repeated, required, packed;
    bool has_presence; /* Otherwise a missing field is zero, and zero is not written. */
    bool delimited;    /* If it turns out to be a message, it is written as a group. */
    int oneof;         /* From 1; 0 if it is in none. */
    const char *type_name;
    const char *default_text; /* NULL unless declared. */
    const ProtoMessage *message;
    const ProtoEnum *enumeration;
} ProtoField;

typedef List(ProtoMessage *) ProtoMessages;

struct ProtoMessage {
    const char *name; /* In full: "shop.Order.Line". */
    const char *file; /* To import, if it is built in. */
    ProtoMeaning meaning;
    List(ProtoField) fields; /* As declared. */
    const ProtoField **by_number;
    const CellPlan *all_cells; /* For reading every field: see gather.h. */
    int oneof_count;
    ProtoMessages nested;
    const ProtoMessage *parent;
    uint32_t index; /* Among the messages of its parent or its file. */
};

typedef struct ProtoSchema {
    ProtoMessages messages; /* All of them, by name once linked. */
    List(ProtoEnum *) enums;
    ProtoMessages roots; /* Those at the top of the last file that was added. */
} ProtoSchema;

/* Start from a zeroed schema, add files in any order, and link. Nothing points into the input. */
MUST_CHECK bool proto_schema_add_file(ProtoSchema *schema, Slice file_descriptor, Arena *arena,
                                      Error *err);
MUST_CHECK bool proto_schema_add_set(ProtoSchema *schema, Slice descriptor_set, Arena *arena,
                                     Error *err);
/* Adds the well-known messages, which replace any of the same name, and resolves type names. */
MUST_CHECK bool proto_schema_link(ProtoSchema *schema, Arena *arena, Error *err);
void proto_schema_add_well_known(ProtoSchema *schema, Arena *arena);

/* By its full name. */
MUST_CHECK const ProtoMessage *proto_schema_find(const ProtoSchema *schema, const char *name,
                                                 Error *err);
/* The field named so exactly, else ignoring case, else NULL. */
const ProtoField *proto_message_field(const ProtoMessage *message, Slice name);
/* Sets the error for a name that the above does not find. Returns false. */
bool proto_no_such_field(const ProtoMessage *message, const char *name, Error *err);
/* NULL if there is none. */
const ProtoEnumValue *proto_enum_by_number(const ProtoEnum *enumeration, int32_t number);
const ProtoEnumValue *proto_enum_by_name(const ProtoEnum *enumeration, Slice name);

bool proto_is_identifier(Slice name);
/* "sint64", "shop.Order". */
const char *proto_field_type_name(const ProtoField *field);
/* The same, or if `as_repeated`: "repeated sint64", "map<string, shop.Order>". */
const char *proto_field_describe(const ProtoField *field, bool as_repeated, Arena *arena);

MUST_CHECK static inline bool proto_check_depth(int depth, Error *err)
{
    return depth <= WIRE_MAX_DEPTH ||
           error_set(err, SQLSTATE_TOO_COMPLEX, "Protobuf messages are nested more than %d deep",
                     WIRE_MAX_DEPTH);
}

static inline WireType proto_field_wire(const ProtoField *field)
{
    return proto_types[field->type].wire;
}

static inline bool proto_field_is_packable(const ProtoField *field)
{
    return field->repeated && field->message == NULL && proto_field_wire(field) != WIRE_SIZED;
}

static inline bool proto_field_means(const ProtoField *field, ProtoMeaning meaning)
{
    return field->message != NULL && field->message->meaning == meaning;
}

static inline bool proto_field_is_map(const ProtoField *field)
{
    return field->repeated && proto_field_means(field, MEANING_MAP_ENTRY);
}

/* Whether a reader can tell that it was left out. */
static inline bool proto_field_is_nullable(const ProtoField *field)
{
    return field->has_presence && !field->repeated && !field->required;
}
