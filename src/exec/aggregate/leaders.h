/* Finds the rows of a batch that repeat an earlier row, straight from the columns, so that a key
 * need be encoded and looked up only once. It costs a few nanoseconds a row, as it may miss a
 * repeat. Thread: any. */
#pragma once

#include "types/vector.h"

/* Each row has a leader: an earlier row with the very same values, or else the row itself. */
typedef struct Leaders {
    uint32_t count;
    uint16_t rows[BATCH_ROWS];   /* The leaders, in order. */
    uint16_t places[BATCH_ROWS]; /* For each row, where its leader is among those. */
} Leaders;

void leaders_find(const Batch *batch, const int *columns, int column_count, Leaders *out);

/* Adds a word to a hash of which only the high bits are good, and which is never stored. */
static inline uint64_t hash_quickly(uint64_t hash, uint64_t word)
{
    return ((hash << 32 | hash >> 32) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}
