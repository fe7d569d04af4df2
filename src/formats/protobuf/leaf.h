/* Leaves are the fields that one SQL scalar holds: Protobuf's scalars and enums, and the well-known
 * messages for times and decimals. Each is read and written here as its own SQL type, the `held`
 * one; formats/convert.h goes between that and a column's. */
#pragma once

#include "formats/protobuf/gather.h"

/* TYPE_UNKNOWN if one element of the field is not a leaf. An enum may also be held as INTEGER. */
Type leaf_type(const ProtoField *field);

/* *out may point into the record or the reading's arena. Never into the schema, which it may
 * outlive. */
MUST_CHECK bool leaf_read(Reading *reading, const ProtoField *field, TypeId held, const Cell *cell,
                          Value *out);
/* The default that the field declares, or NULL. */
MUST_CHECK bool leaf_default(const ProtoField *field, TypeId held, Arena *arena, Value *out,
                             Error *err);

/* The work on one record, which stops at its first fault. One thread at a time. */
typedef struct Writing {
    Buffer *out;
    Arena scratch;
    int depth;
    Error *err;
} Writing;

/* Appends a value that is not NULL: with its tag unless the field is packed, and not at all if it
 * is a zero that goes without saying. */
MUST_CHECK bool leaf_write(Writing *writing, const ProtoField *field, TypeId held,
                           const Value *value);

/* These go around the fields of a message that `field` holds. */
MUST_CHECK bool writing_open(Writing *writing, const ProtoField *field, WireOpening *out);
void writing_close(Writing *writing, WireOpening opening);
/* Refuses a required field that is not set, and the second of a oneof that is. *chosen is NULL
 * before a message's first field. */
MUST_CHECK bool writing_note_field(Writing *writing, const ProtoMessage *message,
                                   const ProtoField *field, bool is_set,
                                   const ProtoField ***chosen);
