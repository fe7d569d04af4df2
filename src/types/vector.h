/* Columns of values, and batches of weighted rows: the form in which all data moves.
 *
 * A batch and all that it points to, text included, are borrowed for the length of a call and are
 * never changed once passed on. Whoever keeps a row copies it (row.h). So batches share columns
 * freely, text points into the input, and one arena rewind frees a whole pipeline's work. */
#pragma once

#include "base/arena.h"
#include "types/type.h"

#define BATCH_ROWS 1024

typedef struct Vector {
    TypeId type;
    bool constant;  /* Row 0 stands for every row. Only inside expressions, never in a batch. */
    void *values;   /* Of the physical type. A NULL row's value is undefined. */
    uint8_t *nulls; /* 1 for a NULL row, else 0. May be NULL if there is none. */
} Vector;

typedef struct Batch {
    uint32_t count; /* At most BATCH_ROWS. */
    int column_count;
    const Vector *columns;
    const int64_t *weights; /* +n inserts a row n times, -n retracts it. NULL: all are +1. */
    /* While rows still match source records one for one: the runtime's handle on those records, and
     * each row's place among them (NULL: its own). This is how a failing row names its offset. */
    const void *origin;
    const uint16_t *origin_rows;
} Batch;

/* Room for `count` values, none NULL. */
Vector vector_create(TypeId type, uint32_t count, Arena *arena);
Vector vector_constant(TypeId type, const Value *value, Arena *arena);
/* The same values with one slot for each of `count` rows. */
Vector vector_flatten(const Vector *vector, uint32_t count, Arena *arena);
Vector vector_gather(const Vector *vector, const uint16_t *rows, uint32_t count, Arena *arena);
/* `count` is the vector's size. */
void vector_set_null(Vector *vector, uint32_t row, uint32_t count, Arena *arena);
/* Makes NULL each row that is NULL in `other`. */
void vector_add_nulls(Vector *vector, const Vector *other, uint32_t count, Arena *arena);
void vector_set(Vector *vector, uint32_t row, const Value *value, uint32_t count, Arena *arena);
Value vector_get(const Vector *vector, uint32_t row);

/* Lists the rows whose byte in `skipped` is 0, not 1, and returns their count. A NULL `skipped`
 * lists all. A loop over the list has no branch to mispredict, as one over the bytes would. */
uint32_t rows_without(const uint8_t *skipped, uint32_t count, uint16_t *rows);

/* The given rows, with their weights and origins. */
Batch batch_gather(const Batch *batch, const uint16_t *rows, uint32_t count, Arena *arena);
/* The same for the rows whose byte in `dropped` is 0, not 1. A NULL `dropped` keeps all. */
Batch batch_without(const Batch *batch, const uint8_t *dropped, Arena *arena);

/* Sets each byte of `mask` that is set in `more`. */
static inline void mask_add(uint8_t *mask, const uint8_t *more, uint32_t count)
{
    for (uint32_t row = 0; row < count; row++)
        mask[row] |= more[row];
}

static inline bool vector_is_null(const Vector *vector, uint32_t row)
{
    return vector->nulls != NULL && vector->nulls[vector->constant ? 0 : row];
}

static inline int64_t batch_weight(const Batch *batch, uint32_t row)
{
    return batch->weights == NULL ? 1 : batch->weights[row];
}
