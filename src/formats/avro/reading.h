/* How to read a writer's type as a SQL type: Avro's schema resolution, worked out once.
 *
 * The SQL type says what is wanted. The reader's schema, where there is one, adds aliases and
 * defaults. Types that do not suit each other fail only the records that hold such a value, and
 * only if the column is read. */
#pragma once

#include "formats/avro/wire.h"
#include "formats/builder.h"

typedef enum ReadingKind {
    READ_NULL,
    READ_SCALAR,
    READ_JSON, /* Anything but a scalar, as JSON text. */
    READ_ARRAY,
    READ_MAP,
    READ_STRUCT,
    READ_UNION,
    READ_MEMBER, /* One branch of a union, as the one field of a STRUCT that is not NULL. */
    READ_REFUSED,
} ReadingKind;

typedef struct Reading Reading;

/* Where one column, or one field of a STRUCT, comes from. */
typedef struct FieldReading {
    const AvroType *written; /* NULL if the writer lacks it. */
    Slice default_value;     /* Then the bytes to read instead, if there are any. */
    int slot;                /* -1 if nothing wants it. */
    const Reading *reading;  /* NULL if there is nothing to read. */
} FieldReading;

/* The writer's fields in their order, and then those that it lacks. */
typedef List(FieldReading) FieldReadings;

struct Reading {
    ReadingKind kind;
    const AvroType *written;
    Type type;
    AvroMeaning meaning;         /* SCALAR */
    FieldReadings fields;        /* STRUCT */
    List(const Reading *) parts; /* A union's branches, or the one item or member. */
    int slot;                    /* MEMBER */
};

/* Start from `(Resolver){arena}`. If `work` ends up above MAX_RESOLVING_WORK, the results are
 * incomplete. One thread at a time. */
typedef struct Resolver {
    Arena *arena;
    int64_t work;
} Resolver;

#define MAX_RESOLVING_WORK (1 << 25)

/* Here `reader` may be NULL, and `written` no union. */

/* The part of the reader's type that stands for the writer's; NULL if none does. */
const AvroType *avro_counterpart(const AvroType *written, const AvroType *reader);
/* Returns whether any field has a column. */
bool avro_resolve_fields(Resolver *resolver, const AvroType *written, const AvroType *reader,
                         const Column *columns, int count, FieldReadings *out);
/* Also takes a union. */
const Reading *avro_resolve(Resolver *resolver, const AvroType *written, const AvroType *reader,
                            Type type);

/* *out fits the type, and points into the input or the builder's arena. */
MUST_CHECK bool avro_read(AvroInput *in, const Reading *reading, RowBuilder *rows, Value *out,
                          Error *err);
/* The same for a field that the writer lacks, and that has a default. */
MUST_CHECK bool avro_read_default(const FieldReading *field, RowBuilder *rows, Value *out,
                                  Error *err);
/* Records and maps become objects, a union its value, and scalars what the JSON format writes. */
MUST_CHECK bool avro_read_json(AvroInput *in, const AvroType *type, Arena *arena, Slice *out,
                               Error *err);
