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

/* For a number that an operator puts in a key by itself, and may read back. */
#define KEY_NUMBER_SIZE 8

static inline char *key_put_number(char *at, int64_t number)
{
    uint64_t bits = __builtin_bswap64((uint64_t)number ^ UINT64_C(1) << 63);
    return mempcpy(at, &bits, sizeof bits);
}

static inline int64_t key_get_number(const char *at)
{
    uint64_t bits;
    memcpy(&bits, at, sizeof bits);
    return (int64_t)(__builtin_bswap64(bits) ^ UINT64_C(1) << 63);
}
