/* Exact decimal numbers of up to 38 digits, with PostgreSQL's result scales. A result with more
 * digits loses fraction digits, rounded half away from zero; the functions return false only when
 * its whole part does not fit. Thread: any. */
#pragma once

#include "types/limbs.h"
#include "types/number.h"

#define DECIMAL_MAX_DIGITS 38
#define DECIMAL_MAX_SCALE 38

typedef enum Rounding {
    ROUND_HALF_AWAY,
    ROUND_TOWARD_ZERO,
    ROUND_FLOOR,
    ROUND_CEILING,
} Rounding;

/* Takes a sign, a fraction and an exponent. */
NumberStatus decimal_parse(Slice text, Decimal *out);
/* Writes at most NUMBER_TEXT_SIZE bytes, and returns their end. */
char *decimal_print(char *out, Decimal number);
double decimal_to_double(Decimal number);
/* 0 for zero. The magnitude is below 10^38. */
int decimal_digit_count(UInt128 magnitude);

/* Keeps `digits` significant digits of a finite number. */
MUST_CHECK bool decimal_from_double(double number, int digits, Decimal *out);

/* The same number without trailing zeros in its fraction: equal numbers get equal bytes. */
Decimal decimal_normalize(Decimal number);

/* For these two, `right` is not zero. */
MUST_CHECK bool decimal_divide(Decimal left, Decimal right, Decimal *out);
Decimal decimal_remainder(Decimal left, Decimal right);
/* To `scale` fraction digits, adding zeros as far as they fit. A negative scale rounds to tens,
 * hundreds and so on. */
MUST_CHECK bool decimal_round(Decimal number, int64_t scale, Rounding rounding, Decimal *out);

/* Room for any intermediate result: 115 digits. */
#define WIDE_DECIMAL_LIMBS 6

typedef struct WideDecimal {
    uint64_t limbs[WIDE_DECIMAL_LIMBS];
    bool negative;
    int64_t scale; /* Any. */
} WideDecimal;

/* `scale` is at least the number's own. */
WideDecimal decimal_widen(Decimal number, int64_t scale);
/* Rounds or pads to `scale`, which is not negative, or to as many fraction digits as fit. */
MUST_CHECK bool decimal_narrow(WideDecimal wide, int64_t scale, Decimal *out);
/* The general cases of the inline functions below. */
int decimal_compare_wide(Decimal left, Decimal right);
MUST_CHECK bool decimal_add_wide(Decimal left, Decimal right, Decimal *out);
MUST_CHECK bool decimal_multiply_wide(Decimal left, Decimal right, Decimal *out);

static inline UInt128 decimal_magnitude(Decimal number)
{
    return number.coefficient < 0 ? -(UInt128)number.coefficient : (UInt128)number.coefficient;
}

static inline Decimal decimal_negate(Decimal number)
{
    return (Decimal){-number.coefficient, number.scale};
}

static inline bool decimal_is_small(Decimal number)
{
    return number.coefficient == (int64_t)number.coefficient;
}

/* Brings both to the greater scale, if that is cheap. Each then has at most 37 digits. */
static ALWAYS_INLINE bool decimal_align_small(Decimal *left, Decimal *right)
{
    const int64_t most_added = 18;
    int64_t scale = MAX(left->scale, right->scale);
    if (UNLIKELY(!decimal_is_small(*left) || !decimal_is_small(*right) ||
                 scale - MIN(left->scale, right->scale) > most_added))
        return false;
    int64_t left_factor = (int64_t)powers_of_ten[scale - left->scale];
    int64_t right_factor = (int64_t)powers_of_ten[scale - right->scale];
    *left = (Decimal){(Int128)(int64_t)left->coefficient * left_factor, scale};
    *right = (Decimal){(Int128)(int64_t)right->coefficient * right_factor, scale};
    return true;
}

static ALWAYS_INLINE int decimal_compare(Decimal left, Decimal right)
{
    if (left.scale != right.scale && !decimal_align_small(&left, &right))
        return decimal_compare_wide(left, right);
    return (left.coefficient > right.coefficient) - (left.coefficient < right.coefficient);
}

MUST_CHECK static ALWAYS_INLINE bool decimal_add(Decimal left, Decimal right, Decimal *out)
{
    if (!decimal_align_small(&left, &right))
        return decimal_add_wide(left, right, out);
    *out = (Decimal){left.coefficient + right.coefficient, left.scale};
    return true;
}

/* Whether a DECIMAL(precision, scale) holds it as it is. */
static inline bool decimal_fits(Decimal number, Type type)
{
    return number.scale == type.scale && decimal_magnitude(number) < powers_of_ten[type.precision];
}

MUST_CHECK static inline bool decimal_multiply(Decimal left, Decimal right, Decimal *out)
{
    int64_t scale = left.scale + right.scale;
    if (UNLIKELY(!decimal_is_small(left) || !decimal_is_small(right) || scale > DECIMAL_MAX_SCALE))
        return decimal_multiply_wide(left, right, out);
    /* At most 2^126, which has 38 digits. */
    *out = (Decimal){(Int128)(int64_t)left.coefficient * (int64_t)right.coefficient, scale};
    return true;
}
