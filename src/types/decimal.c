#include "types/decimal.h"

#define QUOTIENT_DIGITS 16
#define GROUP_DIGITS 4

static UInt128 low_limbs(const uint64_t *limbs)
{
    return (UInt128)limbs[1] << 64 | limbs[0];
}

static Decimal with_sign(UInt128 magnitude, bool negative, int64_t scale)
{
    return (Decimal){negative ? -(Int128)magnitude : (Int128)magnitude, scale};
}

int decimal_digit_count(UInt128 magnitude)
{
    uint64_t high = (uint64_t)(magnitude >> 64);
    int bits = high != 0 ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll(magnitude | 1);
    int estimate = bits * 1233 >> 12; /* Times log10(2). */
    return estimate + (magnitude >= powers_of_ten[estimate]);
}

static int wide_digit_count(WideDecimal wide)
{
    int dropped = 0;
    for (; limbs_used(wide.limbs, WIDE_DECIMAL_LIMBS) > 1; dropped += 19)
        limbs_scale(wide.limbs, WIDE_DECIMAL_LIMBS, -19);
    return dropped + decimal_digit_count(wide.limbs[0]);
}

WideDecimal decimal_widen(Decimal number, int64_t scale)
{
    UInt128 magnitude = decimal_magnitude(number);
    WideDecimal wide = {
        {(uint64_t)magnitude, (uint64_t)(magnitude >> 64)}, number.coefficient < 0, scale};
    limbs_scale(wide.limbs, WIDE_DECIMAL_LIMBS, (int)(scale - number.scale));
    return wide;
}

bool decimal_narrow(WideDecimal wide, int64_t scale, Decimal *out)
{
    int digits = wide_digit_count(wide);
    int64_t whole_digits = digits == 0 ? 0 : digits - wide.scale;
    if (whole_digits > DECIMAL_MAX_DIGITS)
        return false;
    scale = MIN(scale, DECIMAL_MAX_DIGITS - MAX(whole_digits, 0));
    if (digits == 0 || whole_digits < -scale) {
        *out = (Decimal){0, scale};
        return true;
    }
    /* One digit more than is kept decides the rounding. */
    limbs_scale(wide.limbs, WIDE_DECIMAL_LIMBS, (int)(scale + 1 - wide.scale));
    bool round_up = limbs_divide(wide.limbs, WIDE_DECIMAL_LIMBS, 10) >= 5;
    UInt128 magnitude = low_limbs(wide.limbs) + round_up;
    if (magnitude == powers_of_ten[DECIMAL_MAX_DIGITS]) {
        magnitude /= 10;
        scale--;
    }
    *out = with_sign(magnitude, wide.negative, scale);
    return scale >= 0;
}

/* The coefficient at a scale no less than the number's own, if that has at most 38 digits. */
static bool raise_scale(Decimal number, int64_t scale, Int128 *coefficient)
{
    int64_t added = scale - number.scale;
    if (added > DECIMAL_MAX_DIGITS ||
        decimal_magnitude(number) >= powers_of_ten[DECIMAL_MAX_DIGITS - added])
        return false;
    *coefficient = number.coefficient * (Int128)powers_of_ten[added];
    return true;
}

int decimal_compare_wide(Decimal left, Decimal right)
{
    Int128 first = left.coefficient, second = right.coefficient;
    /* One that outgrows the other's scale has the greater magnitude. */
    if (left.scale < right.scale && !raise_scale(left, right.scale, &first))
        return first < 0 ? -1 : 1;
    if (right.scale < left.scale && !raise_scale(right, left.scale, &second))
        return second < 0 ? 1 : -1;
    return (first > second) - (first < second);
}

Decimal decimal_normalize(Decimal number)
{
    for (; number.scale > 0 && !decimal_is_small(number); number.scale--) {
        if (number.coefficient % 10 != 0)
            return number;
        number.coefficient /= 10;
    }
    for (; number.scale > 0 && (int64_t)number.coefficient % 10 == 0; number.scale--)
        number.coefficient = (int64_t)number.coefficient / 10;
    return number;
}

bool decimal_add_wide(Decimal left, Decimal right, Decimal *out)
{
    int64_t scale = MAX(left.scale, right.scale);
    Int128 first, second;
    __int128 total;
    if (LIKELY(raise_scale(left, scale, &first) && raise_scale(right, scale, &second) &&
               !__builtin_add_overflow(first, second, &total))) {
        *out = (Decimal){total, scale};
        if (LIKELY(decimal_magnitude(*out) < powers_of_ten[DECIMAL_MAX_DIGITS]))
            return true;
    }
    WideDecimal sum = decimal_widen(left, scale), term = decimal_widen(right, scale);
    limbs_add(sum.limbs, WIDE_DECIMAL_LIMBS, term.limbs, WIDE_DECIMAL_LIMBS,
              sum.negative != term.negative);
    sum.negative ^= limbs_take_sign(sum.limbs, WIDE_DECIMAL_LIMBS);
    return decimal_narrow(sum, scale, out);
}

bool decimal_multiply_wide(Decimal left, Decimal right, Decimal *out)
{
    WideDecimal first = decimal_widen(left, left.scale), second = decimal_widen(right, right.scale);
    WideDecimal product = {.negative = first.negative != second.negative,
                           .scale = left.scale + right.scale};
    limbs_multiply(product.limbs, first.limbs, second.limbs, 2);
    return decimal_narrow(product, product.scale, out);
}

/* The first nonzero digit in base 10,000, and its place: 0 for the units. */
static int leading_group(Decimal number, int *place)
{
    UInt128 magnitude = decimal_magnitude(number);
    *place = 0;
    if (magnitude == 0)
        return 0;
    *place = (decimal_digit_count(magnitude) - 1 - (int)number.scale) >> 2;
    int below = *place * GROUP_DIGITS + (int)number.scale;
    return (int)(below >= 0 ? magnitude / powers_of_ten[below] : magnitude * powers_of_ten[-below]);
}

/* PostgreSQL aims at 16 significant digits, from an estimate made in its own base. */
static int64_t quotient_scale(Decimal left, Decimal right)
{
    int left_place, right_place;
    bool smaller = leading_group(left, &left_place) <= leading_group(right, &right_place);
    int64_t scale = QUOTIENT_DIGITS - (left_place - right_place - smaller) * GROUP_DIGITS;
    return MIN(MAX(scale, MAX(left.scale, right.scale)), DECIMAL_MAX_SCALE);
}

bool decimal_divide(Decimal left, Decimal right, Decimal *out)
{
    UInt128 divisor = decimal_magnitude(right);
    INVARIANT(divisor != 0);
    int64_t scale = quotient_scale(left, right);
    bool negative = (left.coefficient < 0) != (right.coefficient < 0);
    Decimal raised;
    if (LIKELY(raise_scale(left, scale + right.scale, &raised.coefficient))) {
        *out = with_sign((decimal_magnitude(raised) + divisor / 2) / divisor, negative, scale);
        return true;
    }
    WideDecimal quotient = decimal_widen(left, scale + 1 + right.scale);
    limbs_divide(quotient.limbs, WIDE_DECIMAL_LIMBS, divisor);
    quotient.negative = negative;
    quotient.scale = scale + 1;
    return decimal_narrow(quotient, scale, out);
}

Decimal decimal_remainder(Decimal left, Decimal right)
{
    int64_t scale = MAX(left.scale, right.scale);
    Decimal divisor;
    if (!raise_scale(right, scale, &divisor.coefficient))
        return left;
    WideDecimal dividend = decimal_widen(left, scale);
    return with_sign(limbs_divide(dividend.limbs, WIDE_DECIMAL_LIMBS, decimal_magnitude(divisor)),
                     dividend.negative, scale);
}

bool decimal_round(Decimal number, int64_t scale, Rounding rounding, Decimal *out)
{
    if (scale >= number.scale) {
        out->scale = MIN(scale, DECIMAL_MAX_SCALE);
        return raise_scale(number, out->scale, &out->coefficient) ||
               decimal_narrow(decimal_widen(number, number.scale), scale, out);
    }
    bool negative = number.coefficient < 0;
    UInt128 kept = 0, rest = decimal_magnitude(number);
    bool half = false;
    if (scale >= number.scale - DECIMAL_MAX_DIGITS) {
        UInt128 unit = powers_of_ten[number.scale - scale];
        kept = rest / unit;
        rest -= kept * unit;
        half = rest >= unit / 2;
    }
    if (rounding == ROUND_HALF_AWAY)
        kept += half;
    else if (rounding == (negative ? ROUND_FLOOR : ROUND_CEILING))
        kept += rest != 0;
    *out = with_sign(kept, negative, kept == 0 ? MAX(scale, 0) : scale);
    return out->scale >= 0 ||
           (scale >= -DECIMAL_MAX_DIGITS && decimal_narrow(decimal_widen(*out, scale), 0, out));
}
