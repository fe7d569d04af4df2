/* How to write a SQL type as an Avro type, worked out once. A value converts as it would on being
 * stored in a column of the Avro type's meaning. Thread: any. */
#pragma once

#include "formats/avro/schema.h"
#include "formats/format.h"

typedef enum WritingKind {
    WRITE_DEFAULT, /* A field that no column gives. */
    WRITE_SCALAR,
    WRITE_ITEMS,
    WRITE_RECORD,
    WRITE_MEMBERS, /* A STRUCT with a field for each branch of a union, all NULL but one. */
} WritingKind;

typedef struct Writing Writing;

struct Writing {
    WritingKind kind;
    const char *name; /* Of the field; may be NULL. */
    int slot;         /* The column, or the part of a STRUCT, that the value comes from. */
    TypeId from;
    const AvroType *type;    /* For a union, but for MEMBERS, the branch that values go to. */
    int branch, null_branch; /* In the union; -1 if there is none. */
    AvroMeaning meaning;     /* SCALAR */
    bool is_converted;       /* SCALAR */
    Slice default_value;     /* DEFAULT */
    List(Writing) parts;     /* The fields, the members, or the one item. */
};

/* Fails unless each column has a field that suits it, and each other field can be left out. A
 * result whose `slot` is -1 is a record of the columns; else it is the one column. */
MUST_CHECK bool avro_plan_writing(const AvroType *type, const Layout *layout, Arena *arena,
                                  Writing *out, Error *err);
/* As Format.encode. */
MUST_CHECK bool avro_write_row(const Writing *writing, const Vector *columns, uint32_t row,
                               Buffer *out, Error *err);
