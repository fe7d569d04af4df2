#include "formats/builder.h"

#include "types/text.h"

#include <stdarg.h>
#include <stdio.h>

RowBuilder builder_create(const Column *columns, int column_count, const bool *wanted,
                          uint32_t count, Arena *arena)
{
    INVARIANT(count <= BATCH_ROWS);
    Vector *vectors = ARENA_ARRAY(arena, Vector, column_count);
    for (int i = 0; i < column_count; i++) {
        TypeId type = columns[i].type.id;
        vectors[i] = wanted[i] ? vector_create(type, count, arena) : (Vector){.type = type};
    }
    return (RowBuilder){
        columns, column_count, wanted, count, arena, vectors, arena_zeroed(arena, count)};
}

RowBuilder builder_for_all(const Column *columns, int column_count, uint32_t count, Arena *arena)
{
    bool *all = memset(arena_alloc(arena, (size_t)column_count), true, (size_t)column_count);
    return builder_create(columns, column_count, all, count, arena);
}

static int compare_bad_records(const void *left, const void *right)
{
    return (int)((const BadRecord *)left)->index - (int)((const BadRecord *)right)->index;
}

Batch builder_finish(RowBuilder *rows)
{
    uint16_t *origins = arena_alloc(rows->arena, roundup(rows->count, 4) * sizeof *origins);
    uint64_t four = UINT64_C(0x0003000200010000);
    for (uint32_t row = 0; row < rows->count; row += 4, four += UINT64_C(0x0004000400040004))
        memcpy(&origins[row], &four, sizeof four);
    if (rows->bad.count > 1)
        qsort(rows->bad.items, rows->bad.count, sizeof(BadRecord), compare_bad_records);
    Batch batch = {rows->count, rows->column_count, rows->vectors, .origin_rows = origins};
    return batch_without(&batch, rows->rejected, rows->arena);
}

bool builder_reject_as(RowBuilder *rows, uint32_t row, const char *field, const char *sqlstate,
                       const char *format, ...)
{
    rows->parts.count = 0;
    if (rows->rejected[row])
        return false;
    char cause[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    Arena *arena = rows->arena;
    BadRecord bad = {row, arena_strdup(arena, field), arena_strdup(arena, sqlstate),
                     arena_strdup(arena, cause)};
    list_push_in(arena, &rows->bad, bad);
    rows->rejected[row] = 1;
    return false;
}

bool builder_reject(RowBuilder *rows, uint32_t row, const char *field, const Error *err)
{
    return builder_reject_as(rows, row, field, err->sqlstate, "%s", err->message);
}

static bool set_null(RowBuilder *rows, int column, uint32_t row, const char *why)
{
    if (rows->columns[column].not_null)
        return builder_reject_as(rows, row, rows->columns[column].name, SQLSTATE_NOT_NULL_VIOLATION,
                                 "%s, but its column is NOT NULL", why);
    vector_set_null(&rows->vectors[column], row, rows->count, rows->arena);
    return true;
}

bool builder_set(RowBuilder *rows, int column, uint32_t row, Value value)
{
    if (value.is_null)
        return set_null(rows, column, row, "the value is null");
    Type type = rows->columns[column].type;
    Error err;
    if (type.modified && !value_fit(type, &value, &err))
        return builder_reject(rows, row, rows->columns[column].name, &err);
    vector_set(&rows->vectors[column], row, &value, rows->count, rows->arena);
    return true;
}

bool builder_set_missing(RowBuilder *rows, int column, uint32_t row)
{
    return set_null(rows, column, row, "the field is missing");
}

void builder_add_nulls(RowBuilder *rows, size_t count)
{
    while (count-- > 0)
        list_push_in(rows->arena, &rows->parts, (Value){.is_null = true});
}

bool builder_finish_nested(RowBuilder *rows, TypeId type, size_t first, Value *out, Error *err)
{
    size_t count = rows->parts.count - first;
    rows->parts.count = first;
    return nested_build(type, count > 0 ? &rows->parts.items[first] : NULL, count, rows->arena, out,
                        err);
}
