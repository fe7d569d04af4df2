/* Decimals to and from text, and through it floating-point numbers. */
#include "types/decimal.h"

#include <stdio.h>

#define DIGITS_PER_WORD 18

static int digit_at(const Numeral *numeral, size_t index)
{
    size_t whole = numeral->whole.length;
    return (index < whole ? numeral->whole.data[index] : numeral->fraction.data[index - whole]) -
           '0';
}

NumberStatus decimal_parse(Slice text, Decimal *out)
{
    Numeral numeral;
    if (!numeral_parse(text, &numeral))
        return NUMBER_INVALID;
    size_t count = numeral.whole.length + numeral.fraction.length;
    int64_t scale = (int64_t)numeral.fraction.length - numeral.exponent;
    if (LIKELY(count <= DIGITS_PER_WORD && scale >= 0 && scale <= DECIMAL_MAX_SCALE)) {
        int64_t digits = 0;
        for (size_t i = 0; i < count; i++)
            digits = digits * 10 + digit_at(&numeral, i);
        *out = (Decimal){numeral.negative ? -digits : digits, scale};
        return NUMBER_OK;
    }
    /* Digits past three limbs' worth are too far down to sway the rounding. */
    WideDecimal wide = {.negative = numeral.negative};
    size_t taken = 0;
    for (; taken < count && wide.limbs[3] == 0; taken++) {
        limbs_multiply_small(wide.limbs, WIDE_DECIMAL_LIMBS, 10);
        limbs_add(wide.limbs, WIDE_DECIMAL_LIMBS, &(uint64_t){digit_at(&numeral, taken)}, 1, false);
    }
    wide.scale = scale - (int64_t)(count - taken);
    return decimal_narrow(wide, MAX(scale, 0), out) ? NUMBER_OK : NUMBER_OUT_OF_RANGE;
}

char *decimal_print(char *out, Decimal number)
{
    if (number.coefficient < 0)
        *out++ = '-';
    UInt128 magnitude = decimal_magnitude(number);
    char digits[DECIMAL_MAX_DIGITS + 1];
    char *end;
    if (LIKELY(magnitude <= INT64_MAX)) {
        end = integer_print(digits, (int64_t)magnitude);
    } else { /* Two halves of 19 digits. */
        digits_print(digits, (uint64_t)(magnitude / powers_of_ten[19]), 19);
        end = digits_print(digits + 19, (uint64_t)(magnitude % powers_of_ten[19]), 19);
    }
    const char *first = digits;
    while (first < end && *first == '0')
        first++;
    int64_t whole = end - first - number.scale;
    out = whole > 0 ? mempcpy(out, first, whole) : digits_print(out, 0, 1);
    if (number.scale == 0)
        return out;
    *out++ = '.';
    if (whole >= 0)
        return mempcpy(out, first + whole, number.scale);
    return mempcpy(digits_print(out, 0, (int)-whole), first, end - first);
}

double decimal_to_double(Decimal number)
{
    if (decimal_magnitude(number) <= UINT64_C(1) << 53 &&
        number.scale <= LARGEST_EXACT_POWER_OF_TEN)
        return (double)(int64_t)number.coefficient / exact_powers_of_ten[number.scale];
    char text[NUMBER_TEXT_SIZE];
    double converted;
    double_parse((Slice){text, decimal_print(text, number) - text}, &converted);
    return converted;
}

bool decimal_from_double(double number, int digits, Decimal *out)
{
    char text[NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*g", digits, number);
    return decimal_parse(slice_of(text), out) == NUMBER_OK;
}
