#include "types/number.h"

#include "types/limbs.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define REAL_LEAST_EXPONENT (-149)
#define LARGEST_POWER_OF_FIVE 27 /* In 64 bits. */
#define FLOAT_LIMBS 19           /* Hold any mantissa times 2^971 or 10^325. */

static const char digit_pairs[] = "0001020304050607080910111213141516171819202122232425262728293031"
                                  "3233343536373839404142434445464748495051525354555657585960616263"
                                  "6465666768697071727374757677787980818283848586878889909192939495"
                                  "96979899";

static int digit_count(uint64_t number)
{
    int estimate = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* Times log10(2). */
    return estimate + ((number | 1) >= (uint64_t)powers_of_ten[estimate]);
}

char *digits_print(char *out, uint64_t number, int width)
{
    int left = width;
    for (; left >= 2; left -= 2, number /= 100)
        memcpy(out + left - 2, digit_pairs + number % 100 * 2, 2);
    if (left == 1)
        out[0] = (char)('0' + number % 10);
    return out + width;
}

char *integer_print(char *out, int64_t number)
{
    uint64_t magnitude = integer_magnitude(number);
    if (number < 0)
        *out++ = '-';
    return digits_print(out, magnitude, digit_count(magnitude));
}

typedef struct Scaled {
    uint64_t floor;
    bool exact;
} Scaled;

static Scaled scale_wide(uint64_t mantissa, int twos, int tens)
{
    uint64_t limbs[FLOAT_LIMBS] = {0};
    int raised = MAX(twos, 0), lowered = MAX(-twos, 0);
    limbs[raised / 64] = mantissa;
    limbs_multiply_small(limbs, FLOAT_LIMBS, UINT64_C(1) << raised % 64);
    bool exact = limbs_scale(limbs, FLOAT_LIMBS, tens);
    exact &= limbs_divide(limbs, FLOAT_LIMBS, UINT64_C(1) << lowered % 64) == 0;
    return (Scaled){limbs[lowered / 64], exact && limbs_used(limbs, lowered / 64) == 0};
}

/* mantissa * 2^twos * 10^tens, which is known to fit. */
static ALWAYS_INLINE Scaled scale(uint64_t mantissa, int twos, int tens)
{
    int shift = -(twos + tens);
    if (UNLIKELY(tens < 0 || tens > LARGEST_POWER_OF_FIVE || shift < 0))
        return scale_wide(mantissa, twos, tens);
    UInt128 product = (UInt128)mantissa * (uint64_t)(powers_of_ten[tens] >> tens);
    return (Scaled){(uint64_t)(product >> shift), product >> shift << shift == product};
}

/* The integers in (low, high], in units of `unit`, that read back as the number being printed. */
typedef struct Candidates {
    uint64_t low, high, unit;
} Candidates;

static ALWAYS_INLINE int drop_digits(Candidates *candidates, int digits, uint64_t power)
{
    if (candidates->low / power == candidates->high / power)
        return 0;
    *candidates =
        (Candidates){candidates->low / power, candidates->high / power, candidates->unit * power};
    return digits;
}

/* The fewest digits that lie strictly between the midpoints to the neighbouring floats, and of
 * those the nearest. Their unit is 10^*exponent. */
static uint64_t shortest_digits(BinaryFloat number, bool nearer_below, int *exponent)
{
    int twos = number.exponent;
    int tens = 1 - (twos * 315653 >> 20); /* Makes one step of the mantissa 10 to 100 units. */
    Scaled low = scale(4 * number.mantissa - 2 + nearer_below, twos - 2, tens);
    Scaled high = scale(4 * number.mantissa + 2, twos - 2, tens);
    Scaled doubled = scale(8 * number.mantissa, twos - 2, tens);

    Candidates candidates = {low.floor, high.floor - high.exact, 1};
    *exponent = drop_digits(&candidates, 16, UINT64_C(10000000000000000)) - tens;
    *exponent += drop_digits(&candidates, 8, 100000000);
    *exponent += drop_digits(&candidates, 4, 10000);
    *exponent += drop_digits(&candidates, 2, 100);
    *exponent += drop_digits(&candidates, 1, 10);
    if (candidates.high - candidates.low == 1)
        return candidates.high;

    uint64_t unit = candidates.unit;
    uint64_t digits = doubled.floor / (2 * unit), rest = doubled.floor % (2 * unit);
    digits += rest > unit || (rest == unit && (!doubled.exact || digits % 2 == 1));
    return MIN(MAX(digits, candidates.low + 1), candidates.high);
}

/* Prints `count` digits with a point after the first `whole`, if any follow. */
static char *print_with_point(char *out, uint64_t digits, int count, int whole)
{
    digits_print(out + 1, digits, count);
    memmove(out, out + 1, whole);
    out[whole] = '.';
    return out + count + (whole < count);
}

static char *lay_out(char *out, uint64_t digits, int exponent, int most_whole_digits)
{
    int count = digit_count(digits);
    int whole = count + exponent;
    if (whole < -3 || whole > most_whole_digits) {
        out = print_with_point(out, digits, count, 1);
        out = mempcpy(out, whole > 0 ? "e+" : "e-", 2);
        return digits_print(out, abs(whole - 1), abs(whole - 1) < 100 ? 2 : 3);
    }
    if (exponent >= 0)
        return digits_print(out, digits * (uint64_t)powers_of_ten[exponent], whole);
    return print_with_point(out, digits, MAX(whole, 1) - exponent, MAX(whole, 1));
}

static ALWAYS_INLINE char *print_float(char *out, double number, int mantissa_bits,
                                       int least_exponent, int most_whole_digits)
{
    if (isnan(number))
        return mempcpy(out, "NaN", strlen("NaN"));
    if (signbit(number))
        *out++ = '-';
    if (isinf(number))
        return mempcpy(out, "Infinity", strlen("Infinity"));
    if (number == 0)
        return digits_print(out, 0, 1);
    BinaryFloat split = double_split(number);
    int unused_bits = MAX(DBL_MANT_DIG - mantissa_bits, least_exponent - split.exponent);
    split = (BinaryFloat){split.mantissa >> unused_bits, split.exponent + unused_bits};
    bool nearer_below =
        split.mantissa == UINT64_C(1) << (mantissa_bits - 1) && split.exponent > least_exponent;
    int exponent;
    uint64_t digits = shortest_digits(split, nearer_below, &exponent);
    return lay_out(out, digits, exponent, most_whole_digits);
}

char *double_print(char *out, double number)
{
    return print_float(out, number, DBL_MANT_DIG, DOUBLE_LEAST_EXPONENT, DBL_DIG);
}

char *real_print(char *out, float number)
{
    return print_float(out, number, FLT_MANT_DIG, REAL_LEAST_EXPONENT, FLT_DIG);
}
