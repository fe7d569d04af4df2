/* What the keys of a relation's records hold. The planner works it out, and the formats follow it.
 * Zeroed, it describes records without a key. */
#pragma once

#include "types/type.h"

typedef enum KeyFormat {
    KEY_JSON,      /* An object of the fields. */
    KEY_PRIMITIVE, /* One field, as Kafka's standard serializers write it. */
    KEY_AVRO,      /* The rest hold the fields as they do a value's columns. */
    KEY_PROTOBUF,
    KEY_CSV,
} KeyFormat;

/* As in 'key.format' = ... */
static const char *const key_format_names[] = {"json",     "primitive", "avro",
                                               "protobuf", "csv",       NULL};

typedef struct RecordKey {
    KeyFormat format;
    const Column *fields;
    int field_count;
    /* For each field, the column of the same type that it is written from. NULL if keys are only
     * read. A changelog's are its primary key. */
    const int *columns;
    /* For each column, whether it is in the key alone, and not in the value. NULL if none is. */
    const bool *excluded;
    /* Of the key as one value: the primitive field's, or a STRUCT. TYPE_UNKNOWN if it has none. */
    Type type;
} RecordKey;

static inline bool record_key_excludes(const RecordKey *key, int column)
{
    return key->excluded != NULL && key->excluded[column];
}
