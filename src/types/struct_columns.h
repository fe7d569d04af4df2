/* STRUCT values to and from a vector for each field, a column at a time. Thread: any. */
#pragma once

#include "types/vector.h"

/* Sets out[row] for each listed row, from fields that already fit their types. False, and nothing
 * is set, if the values are past a limit on size; nested_build() would say which. */
MUST_CHECK bool structs_from_columns(TypeId type, const Vector *fields, const uint16_t *rows,
                                     uint32_t count, Arena *arena, Slice *out);
/* Fills the rows of `out` that are not NULL already. Text points into the structs. */
void structs_to_column(const Slice *structs, uint32_t count, uint32_t field, Arena *arena,
                       Vector *out);
