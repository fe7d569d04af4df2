/* Rows as bytes, for state and for the exchange between workers. Decoding gives back exactly the
 * same values. Each column is a NULL flag, then its value unless NULL, so rows join by
 * concatenation. Checkpoints store this form. Thread: any. */
#pragma once

#include "types/vector.h"

/* The encoding of one NULL column. */
#define ROW_NULL_COLUMN ((Slice){"\1", 1})

/* One slice for each row. */
Slice *rows_encode(const Vector *columns, int column_count, uint32_t count, Arena *arena);

/* The encoding of one BIGINT column. */
const char *row_of_number(int64_t number, Arena *arena);

/* Each cursor is at the same column of another row, and moves past it. Text points into the rows.
 */
Vector rows_decode_column(const char **cursors, uint32_t count, TypeId type, Arena *arena);
void rows_skip_column(const char **cursors, uint32_t count, TypeId type);

/* For encoders that size first and write second: adds `common` to each slice's length, and gives it
 * room for that, and a cursor at its start. */
void slices_allocate(Slice *slices, uint32_t count, size_t common, Arena *arena, char **cursors);
