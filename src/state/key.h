/* Keys as bytes whose equality and order are those of SQL: equal values (1.0 and 1.00, 0 and -0,
 * any two NaNs, any two NULLs) have equal keys, and no key is a prefix of another of the same
 * types. So grouping, sorting and range scans all need only memcmp. Keys are never decoded.
 * Checkpoints store this form. Thread: any. */
#pragma once

#include "types/vector.h"

typedef struct KeyPart {
    const Vector *column;
    bool descending, nulls_first;
} KeyPart;

/* One slice for each row. */
Slice *keys_encode(const KeyPart *parts, int part_count, uint32_t count, Arena *arena);
/* The same for some of a batch's columns, all ascending. */
Slice *keys_of_batch(const Batch *batch, const int *key_columns, int key_count, Arena *arena);
