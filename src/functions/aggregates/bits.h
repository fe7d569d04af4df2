/* The accumulators of bit_and, bit_or and bit_xor. */
#pragma once

#include "functions/aggregate.h"

/* AND and OR can retract only by counting the values that have each bit. */
typedef struct BitCounts {
    int64_t count;
    int64_t of_bit[64];
} BitCounts;

typedef struct BitParity {
    int64_t count, odd;
} BitParity;

void bits_count(char *const *states, size_t offset, const Vector *arg, const int64_t *weights,
                uint32_t count);
void bits_merge_counts(void *state, const void *other);
bool bits_in_all(const void *state, Value *out, Error *err);
bool bits_in_any(const void *state, Value *out, Error *err);

void bits_toggle(char *const *states, size_t offset, const Vector *arg, const int64_t *weights,
                 uint32_t count);
void bits_merge_parities(void *state, const void *other);
bool bits_in_odd(const void *state, Value *out, Error *err);
