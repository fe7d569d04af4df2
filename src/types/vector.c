#include "types/vector.h"

Vector vector_create(TypeId type, uint32_t count, Arena *arena)
{
    return (Vector){.type = type, .values = arena_alloc(arena, count * type_width(type))};
}

Vector vector_constant(TypeId type, const Value *value, Arena *arena)
{
    Vector vector = vector_create(type, 1, arena);
    vector_set(&vector, 0, value, 1, arena);
    vector.constant = true;
    return vector;
}

static ALWAYS_INLINE void gather_fixed(char *out, const char *values, size_t width,
                                       const uint16_t *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        memcpy(out + i * width, values + rows[i] * width, width);
}

static void *gather(const void *values, size_t width, const uint16_t *rows, uint32_t count,
                    Arena *arena)
{
    if (values == NULL)
        return NULL;
    char *out = arena_alloc(arena, count * width);
    if (width == 8) /* A constant width turns each memcpy into a move. */
        gather_fixed(out, values, 8, rows, count);
    else if (width == 16)
        gather_fixed(out, values, 16, rows, count);
    else if (width == sizeof(Decimal))
        gather_fixed(out, values, sizeof(Decimal), rows, count);
    else if (width == sizeof *rows)
        gather_fixed(out, values, sizeof *rows, rows, count);
    else if (width == 1)
        gather_fixed(out, values, 1, rows, count);
    else
        gather_fixed(out, values, width, rows, count);
    return out;
}

Vector vector_gather(const Vector *vector, const uint16_t *rows, uint32_t count, Arena *arena)
{
    return (Vector){
        .type = vector->type,
        .values = gather(vector->values, type_width(vector->type), rows, count, arena),
        .nulls = gather(vector->nulls, 1, rows, count, arena),
    };
}

Vector vector_flatten(const Vector *vector, uint32_t count, Arena *arena)
{
    static const uint16_t first_row[BATCH_ROWS];
    return vector->constant ? vector_gather(vector, first_row, count, arena) : *vector;
}

void vector_set_null(Vector *vector, uint32_t row, uint32_t count, Arena *arena)
{
    if (vector->nulls == NULL)
        vector->nulls = arena_zeroed(arena, count);
    vector->nulls[row] = 1;
}

void vector_add_nulls(Vector *vector, const Vector *other, uint32_t count, Arena *arena)
{
    if (other->nulls == NULL)
        return;
    if (vector->nulls == NULL)
        vector->nulls = arena_zeroed(arena, count);
    if (!other->constant)
        mask_add(vector->nulls, other->nulls, count);
    else if (other->nulls[0])
        memset(vector->nulls, 1, count);
}

void vector_set(Vector *vector, uint32_t row, const Value *value, uint32_t count, Arena *arena)
{
    if (value->is_null) {
        vector_set_null(vector, row, count, arena);
        return;
    }
    size_t width = type_width(vector->type);
    if (width == sizeof(int64_t))
        ((int64_t *)vector->values)[row] = value->i64;
    else
        memcpy((char *)vector->values + row * width, value, width);
    if (vector->nulls != NULL)
        vector->nulls[row] = 0;
}

Value vector_get(const Vector *vector, uint32_t row)
{
    Value value = {.is_null = vector_is_null(vector, row)};
    if (value.is_null)
        return value;
    size_t width = type_width(vector->type);
    size_t at = vector->constant ? 0 : row;
    if (width == sizeof(int64_t))
        value.i64 = ((const int64_t *)vector->values)[at];
    else
        memcpy(&value, (const char *)vector->values + at * width, width);
    return value;
}

uint32_t rows_without(const uint8_t *skipped, uint32_t count, uint16_t *rows)
{
    typedef uint16_t Run __attribute__((vector_size(sizeof(uint64_t) * sizeof *rows)));
    const uint32_t run_length = sizeof(uint64_t);
    uint32_t listed = 0, row = 0;
    if (skipped == NULL || memchr(skipped, 1, count) == NULL) {
        for (Run run = {0, 1, 2, 3, 4, 5, 6, 7}; row + run_length <= count; row += run_length) {
            memcpy(rows + row, &run, sizeof run);
            run += (uint16_t)run_length;
        }
        for (; row < count; row++)
            rows[row] = (uint16_t)row;
        return count;
    }
    /* A selective filter skips whole words. With any other, the branch would often miss. */
    for (size_t misses = 0; row + run_length <= count && misses <= 2 + row / (4 * run_length);
         row += run_length) {
        uint64_t word;
        memcpy(&word, skipped + row, sizeof word);
        if (word == UINT64_MAX / UINT8_MAX)
            continue;
        misses++;
        for (uint32_t at = row; at < row + run_length; at++) {
            rows[listed] = (uint16_t)at;
            listed += skipped[at] ^ 1;
        }
    }
#pragma GCC unroll 4
    for (; row < count; row++) {
        rows[listed] = (uint16_t)row;
        listed += skipped[row] ^ 1;
    }
    return listed;
}

Batch batch_gather(const Batch *batch, const uint16_t *rows, uint32_t count, Arena *arena)
{
    Vector *columns = ARENA_ARRAY(arena, Vector, batch->column_count);
    for (int i = 0; i < batch->column_count; i++)
        columns[i] = vector_gather(&batch->columns[i], rows, count, arena);
    return (Batch){
        .count = count,
        .column_count = batch->column_count,
        .columns = columns,
        .weights = gather(batch->weights, sizeof(int64_t), rows, count, arena),
        .origin = batch->origin,
        .origin_rows = batch->origin_rows == NULL
                           ? rows
                           : gather(batch->origin_rows, sizeof(uint16_t), rows, count, arena),
    };
}

Batch batch_without(const Batch *batch, const uint8_t *dropped, Arena *arena)
{
    if (dropped == NULL || memchr(dropped, 1, batch->count) == NULL)
        return *batch;
    uint16_t *rows = arena_alloc(arena, batch->count * sizeof *rows);
    return batch_gather(batch, rows, rows_without(dropped, batch->count, rows), arena);
}
