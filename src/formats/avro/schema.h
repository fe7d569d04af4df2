/* Avro schemas, parsed. A schema is a graph in an arena: named types are shared, and may hold
 * themselves. It is immutable. Thread: any. */
#pragma once

#include "formats/convert.h"
#include "formats/schema_source.h"

#include <jansson.h>

/* Of a schema's text, and of a value. */
#define AVRO_MAX_DEPTH 200

/* The primitives come first. */
typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

extern const char *const avro_kind_names[];

/* How a scalar is spelled. */
typedef enum AvroForm {
    FORM_PLAIN,
    FORM_COUNT,          /* An integer that counts days, or parts of a second. */
    FORM_TEXT,           /* A string that holds a value of another type. */
    FORM_DECIMAL,        /* Bytes that hold a coefficient. */
    FORM_BIG_DECIMAL,    /* Bytes that hold a coefficient's bytes, and a scale. */
    FORM_SCALED_DECIMAL, /* Debezium's record of a scale and a coefficient. */
    FORM_DURATION,
} AvroForm;

/* What a type stands for, by its kind, logical type or Kafka Connect name. */
typedef struct AvroMeaning {
    AvroForm form;
    Type type;          /* TYPE_UNKNOWN unless it is a scalar. */
    int64_t per_second; /* COUNT */
    int64_t scale;      /* DECIMAL */
} AvroMeaning;

typedef struct AvroType AvroType;
typedef List(const char *) AvroNames;

typedef struct AvroField {
    const char *name;
    AvroNames aliases;
    const AvroType *type;
    /* Encoded, with RECORD_PADDING after it. `data` is NULL if there is none that is valid. */
    Slice default_value;
} AvroField;

struct AvroType {
    AvroKind kind;
    const char *name;  /* Without its namespace; for a type that has none, its kind's. */
    AvroNames aliases; /* The same. */
    AvroMeaning meaning;
    List(AvroField) fields;          /* RECORD */
    List(const AvroType *) branches; /* UNION */
    const AvroType *item;            /* ARRAY, MAP */
    AvroNames symbols;               /* ENUM */
    const char *default_symbol;      /* ENUM; may be NULL. */
    size_t size;                     /* FIXED */
    bool is_unprefixed;              /* BYTES that take up the rest of the payload. */
    bool is_complete;                /* False only while it is being parsed. */
};

/* Parses the references first. A schema of bare "bytes" that is in a registry is unprefixed, as
 * Confluent's serializers have it. */
MUST_CHECK const AvroType *avro_schema_parse(const RegisteredSchema *schema, Arena *arena,
                                             Error *err);

/* `definition` is the type's JSON. A logical type that is unknown or misapplied is ignored. */
AvroMeaning avro_meaning_parse(const AvroType *type, const json_t *definition);
/* The meaning to use with a column. One of the underlying type gets the value as it is written. */
AvroMeaning avro_meaning_for(const AvroType *type, TypeId column);

/* Encodes a field's default, which may need those of earlier fields. Each byte and value takes
 * from *budget. False if it is not valid. */
MUST_CHECK bool avro_default_encode(const AvroType *type, const json_t *value, int64_t *budget,
                                    Buffer *out);

/* The place of a name; -1 if it is not there. */
int avro_name_find(const AvroNames *names, const char *name);
/* The number of a union's null branch; -1 if it has none, or is no union. */
int avro_null_branch(const AvroType *type);
/* The other branch of a union that only makes it optional. Any other type is returned as it is. */
const AvroType *avro_without_null(const AvroType *type);
/* Whether it is a record, or a union with one. At the top, their fields are the columns. */
bool avro_holds_records(const AvroType *type);
/* A record's field of exactly that name, else ignoring case. NULL if there is none, or no record.
 */
const AvroField *avro_field_find(const AvroType *record, const char *name);
/* Gives each field of a record a column of its own, or -1: by name, else by an alias in `reader`
 * (which may be NULL), else by one of its own, else ignoring case. */
int *avro_match_fields(const AvroType *record, const AvroType *reader, const Column *columns,
                       int count, Arena *arena);

static inline bool avro_is_scalar(const AvroType *type)
{
    return type->meaning.type.id != TYPE_UNKNOWN;
}
