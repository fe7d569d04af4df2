/* Where a decoder puts what it reads: a vector for each wanted column, with a row for each record.
 * A hot loop stores straight into `vectors[column].values`. One thread at a time. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "types/nested.h"
#include "types/vector.h"

typedef struct BadRecord {
    uint32_t index;
    const char *field; /* NULL if the record as a whole is at fault. */
    const char *sqlstate, *cause;
} BadRecord;

typedef List(BadRecord) BadRecords;

typedef struct RowBuilder {
    const Column *columns;
    int column_count;
    const bool *wanted; /* May differ from call to call. */
    uint32_t count;
    Arena *arena;    /* Lives as long as the vectors. */
    Vector *vectors; /* No row is NULL at first. Those not wanted have no values. */
    uint8_t *rejected;
    BadRecords bad; /* At most one for each row, in no order. */
    Values parts;   /* Of the nested values that are being built. */
} RowBuilder;

/* All that it holds is in the arena. */
RowBuilder builder_create(const Column *columns, int column_count, const bool *wanted,
                          uint32_t count, Arena *arena); /* The same with every column wanted. */
RowBuilder builder_for_all(const Column *columns, int column_count, uint32_t count, Arena *arena);

/* The rows that were not rejected, with their `origin_rows`. Puts `bad` in order. */
Batch builder_finish(RowBuilder *rows);

/* These copy the fault, unless the row has one already, and return false. `field` may be NULL. */
bool builder_reject(RowBuilder *rows, uint32_t row, const char *field, const Error *err);
bool builder_reject_as(RowBuilder *rows, uint32_t row, const char *field, const char *sqlstate,
                       const char *format, ...) PRINTF_LIKE(5, 6);

/* These reject the row, and return false, if its column cannot take the value. */

/* A value of the column's type, or NULL. Applies the type's modifier. */
bool builder_set(RowBuilder *rows, int column, uint32_t row, Value value);
/* NULL, for a field that the record lacks. */
bool builder_set_missing(RowBuilder *rows, int column, uint32_t row);

/* Nested values are built on a stack. Note `parts.count`, add the parts, which may be built the
 * same way, and finish. After a failure just reject the row, which empties the stack. */
MUST_CHECK static inline bool builder_add_part(RowBuilder *rows, Value part, Error *err)
{
    return nested_add(&rows->parts, part, rows->arena, err);
}
/* Adds a NULL for each field of a STRUCT, to be replaced through `parts.items` in any order. */
void builder_add_nulls(RowBuilder *rows, size_t count);
/* Takes the parts from `first` on, which fit their types, off the stack. */
MUST_CHECK bool builder_finish_nested(RowBuilder *rows, TypeId type, size_t first, Value *out,
                                      Error *err);
