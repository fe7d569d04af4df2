#include "state/row.h"

#define FLAG_SIZE 1
#define LENGTH_SIZE sizeof(uint32_t)

/* Returns what all rows take alike, and adds the rest to each. */
static size_t add_sizes(const Vector *column, Slice *rows, uint32_t count)
{
    bool varies = type_physical(column->type) == PHYSICAL_BYTES;
    size_t width = varies ? LENGTH_SIZE : type_width(column->type);
    const Slice *texts = column->values;
    if (column->nulls == NULL) {
        for (uint32_t row = 0; varies && row < count; row++)
            rows[row].length += texts[row].length;
        return FLAG_SIZE + width;
    }
    for (uint32_t row = 0; row < count; row++)
        if (!column->nulls[row])
            rows[row].length += width + (varies ? texts[row].length : 0);
    return FLAG_SIZE;
}

/* A width of 0 stands for text. Callers pass constants, so that each copy is a plain move. */
static ALWAYS_INLINE void write_values(const Vector *given, size_t width, char **cursors,
                                       uint32_t count)
{
    const Vector column = *given; /* A copy, which the bytes that are written cannot alias. */
    for (uint32_t row = 0; row < count; row++) {
        char *at = cursors[row];
        bool is_null = column.nulls != NULL && column.nulls[row];
        *at++ = (char)is_null;
        if (!is_null && width > 0) {
            at = mempcpy(at, (const char *)column.values + row * width, width);
        } else if (!is_null) {
            Slice text = ((const Slice *)column.values)[row];
            at = mempcpy(at, &(uint32_t){(uint32_t)text.length}, LENGTH_SIZE);
            at = text.length == 0 ? at : mempcpy(at, text.data, text.length);
        }
        cursors[row] = at;
    }
}

Slice *rows_encode(const Vector *columns, int column_count, uint32_t count, Arena *arena)
{
    Slice *rows = ARENA_ARRAY(arena, Slice, count);
    size_t common = 0;
    for (int i = 0; i < column_count; i++)
        common += add_sizes(&columns[i], rows, count);
    char *cursors[BATCH_ROWS];
    slices_allocate(rows, count, common, arena, cursors);

    for (int i = 0; i < column_count; i++) {
        size_t width = type_width(columns[i].type);
        if (type_physical(columns[i].type) == PHYSICAL_BYTES)
            write_values(&columns[i], 0, cursors, count);
        else if (width == sizeof(int64_t))
            write_values(&columns[i], sizeof(int64_t), cursors, count);
        else
            write_values(&columns[i], width, cursors, count);
    }
    return rows;
}

const char *row_of_number(int64_t number, Arena *arena)
{
    char *row = arena_alloc(arena, FLAG_SIZE + sizeof number);
    row[0] = 0;
    memcpy(row + FLAG_SIZE, &number, sizeof number);
    return row;
}

void slices_allocate(Slice *slices, uint32_t count, size_t common, Arena *arena, char **cursors)
{
    size_t total = count * common;
    for (uint32_t i = 0; i < count; i++)
        total += slices[i].length;
    char *room = arena_alloc(arena, total);
    for (uint32_t i = 0; i < count; i++) {
        size_t length = slices[i].length + common;
        slices[i] = (Slice){cursors[i] = room, length};
        room += length;
    }
}

/* With a NULL `out` it only skips. */
static ALWAYS_INLINE void read_values(const char **cursors, uint32_t count, size_t width,
                                      Vector *out, Arena *arena)
{
    char *values = out == NULL ? NULL : out->values;
    for (uint32_t row = 0; row < count; row++) {
        const char *at = cursors[row] + FLAG_SIZE;
        if (UNLIKELY(*cursors[row] != 0)) {
            if (out != NULL)
                vector_set_null(out, row, count, arena);
        } else if (width > 0) {
            if (out != NULL)
                memcpy(values + row * width, at, width);
            at += width;
        } else {
            uint32_t length;
            memcpy(&length, at, LENGTH_SIZE);
            if (out != NULL)
                ((Slice *)values)[row] = (Slice){at + LENGTH_SIZE, length};
            at += LENGTH_SIZE + length;
        }
        cursors[row] = at;
    }
}

static ALWAYS_INLINE void read_column(const char **cursors, uint32_t count, TypeId type,
                                      Vector *out, Arena *arena)
{
    if (type_physical(type) == PHYSICAL_BYTES)
        read_values(cursors, count, 0, out, arena);
    else if (type_width(type) == sizeof(int64_t))
        read_values(cursors, count, sizeof(int64_t), out, arena);
    else
        read_values(cursors, count, type_width(type), out, arena);
}

Vector rows_decode_column(const char **cursors, uint32_t count, TypeId type, Arena *arena)
{
    Vector column = vector_create(type, count, arena);
    read_column(cursors, count, type, &column, arena);
    return column;
}

void rows_skip_column(const char **cursors, uint32_t count, TypeId type)
{
    read_column(cursors, count, type, NULL, NULL);
}
