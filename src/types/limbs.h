/* Integers of a fixed size too wide for the machine: arrays of 64-bit limbs, lowest first. Sums
 * wrap, so they serve as two's complement; the rest takes magnitudes. Thread: any. */
#pragma once

#include "base/common.h"

typedef unsigned __int128 UInt128 __attribute__((aligned(8)));

#define LARGEST_POWER_OF_TEN 38
extern const UInt128 powers_of_ten[LARGEST_POWER_OF_TEN + 1];

/* Adds or subtracts a number that may be shorter, carrying only as far as needed. */
static ALWAYS_INLINE void limbs_add(uint64_t *limbs, int count, const uint64_t *other,
                                    int other_count, bool subtract)
{
    __int128 carry = 0;
    for (int i = 0; i < count && (i < other_count || carry != 0); i++) {
        __int128 term = i < other_count ? other[i] : 0;
        carry += limbs[i] + (subtract ? -term : term);
        limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

/* What does not fit is lost. */
static ALWAYS_INLINE void limbs_multiply_small(uint64_t *limbs, int count, uint64_t factor)
{
    UInt128 carry = 0;
    for (int i = 0; i < count; i++) {
        carry += (UInt128)limbs[i] * factor;
        limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

/* `product` has room for twice `count` limbs. */
void limbs_multiply(uint64_t *product, const uint64_t *left, const uint64_t *right, int count);
/* Returns the remainder. The divisor is below 2^127. */
UInt128 limbs_divide(uint64_t *limbs, int count, UInt128 divisor);
/* Multiplies by 10^exponent, rounding down. Returns whether the result is exact. */
bool limbs_scale(uint64_t *limbs, int count, int exponent);
/* Turns two's complement into a magnitude. Returns whether it was negative. */
bool limbs_take_sign(uint64_t *limbs, int count);
/* How many limbs remain without the leading zeros. */
int limbs_used(const uint64_t *limbs, int count);
