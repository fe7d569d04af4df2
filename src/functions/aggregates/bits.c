#include "functions/aggregates/bits.h"

#include "functions/accumulate.h"

static inline void count_bits(void *state, const Value *value, int64_t weight)
{
    BitCounts *counts = state;
    counts->count += weight;
    for (uint64_t bits = (uint64_t)value->i64; bits != 0; bits &= bits - 1)
        counts->of_bit[__builtin_ctzll(bits)] += weight;
}

void bits_count(char *const *states, size_t offset, const Vector *arg, const int64_t *weights,
                uint32_t count)
{
    accumulate_rows(PHYSICAL_I64, count_bits, states, offset, arg, weights, count);
}

void bits_merge_counts(void *state, const void *other)
{
    BitCounts *counts = state;
    const BitCounts *more = other;
    counts->count += more->count;
    for (size_t bit = 0; bit < LENGTH_OF(counts->of_bit); bit++)
        counts->of_bit[bit] += more->of_bit[bit];
}

static Value bits_in_at_least(const BitCounts *counts, int64_t least)
{
    uint64_t bits = 0;
    for (size_t bit = 0; bit < LENGTH_OF(counts->of_bit); bit++)
        bits |= (uint64_t)(counts->of_bit[bit] >= least) << bit;
    return (Value){.i64 = (int64_t)bits, .is_null = counts->count == 0};
}

bool bits_in_all(const void *state, Value *out, Error *err UNUSED)
{
    *out = bits_in_at_least(state, ((const BitCounts *)state)->count);
    return true;
}

bool bits_in_any(const void *state, Value *out, Error *err UNUSED)
{
    *out = bits_in_at_least(state, 1);
    return true;
}

void bits_merge_parities(void *state, const void *other)
{
    BitParity *parity = state;
    parity->count += ((const BitParity *)other)->count;
    parity->odd ^= ((const BitParity *)other)->odd;
}

static inline void toggle_bits(void *state, const Value *value, int64_t weight)
{
    bits_merge_parities(state, &(BitParity){weight, weight % 2 == 0 ? 0 : value->i64});
}

void bits_toggle(char *const *states, size_t offset, const Vector *arg, const int64_t *weights,
                 uint32_t count)
{
    accumulate_rows(PHYSICAL_I64, toggle_bits, states, offset, arg, weights, count);
}

bool bits_in_odd(const void *state, Value *out, Error *err UNUSED)
{
    const BitParity *parity = state;
    *out = (Value){.i64 = parity->odd, .is_null = parity->count == 0};
    return true;
}
