#include "types/limbs.h"

#include <string.h>

#define DIGITS_PER_LIMB 19

#define TEN_POWERS(first)                                                          \
    (first), (first)*10, (first)*100, (first)*1000, (first)*10000, (first)*100000, \
        (first)*1000000, (first)*10000000, (first)*100000000, (first)*1000000000
#define E10 ((UInt128)10000000000)
#define E30 (E10 * E10 * E10)

const UInt128 powers_of_ten[LARGEST_POWER_OF_TEN + 1] = {
    TEN_POWERS((UInt128)1),
    TEN_POWERS(E10),
    TEN_POWERS(E10 *E10),
    E30,
    E30 * 10,
    E30 * 100,
    E30 * 1000,
    E30 * 10000,
    E30 * 100000,
    E30 * 1000000,
    E30 * 10000000,
    E30 * 100000000,
};

void limbs_multiply(uint64_t *product, const uint64_t *left, const uint64_t *right, int count)
{
    memset(product, 0, 2 * count * sizeof *product);
    for (int i = 0; i < count; i++) {
        if (left[i] == 0)
            continue;
        UInt128 carry = 0;
        for (int j = 0; j < count; j++) {
            carry += (UInt128)left[i] * right[j] + product[i + j];
            product[i + j] = (uint64_t)carry;
            carry >>= 64;
        }
        product[i + count] = (uint64_t)carry;
    }
}

UInt128 limbs_divide(uint64_t *limbs, int count, UInt128 divisor)
{
    UInt128 rest = 0;
    for (int i = limbs_used(limbs, count) - 1; i >= 0; i--) {
        if (divisor <= UINT64_MAX) {
            rest = rest << 64 | limbs[i];
            limbs[i] = (uint64_t)(rest / divisor);
            rest -= limbs[i] * divisor;
            continue;
        }
        for (int bit = 0; bit < 64; bit++) { /* Quotient bits enter as dividend bits leave. */
            rest = rest << 1 | limbs[i] >> 63;
            limbs[i] = limbs[i] << 1 | (rest >= divisor);
            if (rest >= divisor)
                rest -= divisor;
        }
    }
    return rest;
}

bool limbs_scale(uint64_t *limbs, int count, int exponent)
{
    bool exact = true;
    for (int left = exponent; left > 0; left -= DIGITS_PER_LIMB)
        limbs_multiply_small(limbs, count, (uint64_t)powers_of_ten[MIN(left, DIGITS_PER_LIMB)]);
    for (int left = -exponent; left > 0; left -= DIGITS_PER_LIMB)
        exact &= limbs_divide(limbs, count, powers_of_ten[MIN(left, DIGITS_PER_LIMB)]) == 0;
    return exact;
}

bool limbs_take_sign(uint64_t *limbs, int count)
{
    if ((int64_t)limbs[count - 1] >= 0)
        return false;
    for (int i = 0; i < count; i++)
        limbs[i] = ~limbs[i];
    limbs_add(limbs, count, &(uint64_t){1}, 1, false);
    return true;
}

int limbs_used(const uint64_t *limbs, int count)
{
    while (count > 0 && limbs[count - 1] == 0)
        count--;
    return count;
}
