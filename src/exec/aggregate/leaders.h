/* Finds the rows of a batch that repeat an earlier row, straight from the columns, so that a key
 * need be encoded and looked up only once. It costs a few nanoseconds a row, as it may miss a
 * repeat. Thread: any. */
#pragma once

#include "types/vector.h"

/* Sets each row's leader: an earlier row that has the very same values in these columns and is its
 * own leader, or else the row itself. */
void leaders_find(const Batch *batch, const int *columns, int column_count, uint16_t *leaders);

/* Adds a word to a hash of which only the high bits are good, and which is never stored. */
static inline uint64_t hash_quickly(uint64_t hash, uint64_t word)
{
    return ((hash << 32 | hash >> 32) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}
