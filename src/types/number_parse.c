#include "types/number.h"

#include "base/memory.h"
#include "types/scan.h"

#include <errno.h>
#include <math.h>

#define EXPONENT_CLAMP INT64_C(1000000000000)

const double exact_powers_of_ten[LARGEST_EXACT_POWER_OF_TEN + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

NumberStatus integer_parse(Slice text, int64_t *out)
{
    bool negative = scan_sign(&text);
    bool overflow = false;
    int64_t number = 0; /* Kept negative, which has the greater range. */
    for (size_t i = 0; i < text.length; i++) {
        if (!char_is_digit(text.data[i]))
            return NUMBER_INVALID;
        overflow |= __builtin_mul_overflow(number, 10, &number);
        overflow |= __builtin_sub_overflow(number, text.data[i] - '0', &number);
    }
    if (text.length == 0)
        return NUMBER_INVALID;
    overflow |= __builtin_mul_overflow(number, negative ? 1 : -1, out);
    return overflow ? NUMBER_OUT_OF_RANGE : NUMBER_OK;
}

bool numeral_parse(Slice text, Numeral *out)
{
    *out = (Numeral){.negative = scan_sign(&text)};
    out->whole = scan_while(&text, char_is_digit);
    if (scan_char(&text, '.'))
        out->fraction = scan_while(&text, char_is_digit);
    if (out->whole.length + out->fraction.length == 0)
        return false;
    if (!scan_char(&text, 'e') && !scan_char(&text, 'E'))
        return text.length == 0;
    NumberStatus status = integer_parse(text, &out->exponent);
    if (status == NUMBER_OUT_OF_RANGE)
        out->exponent = scan_sign(&text) ? -EXPONENT_CLAMP : EXPONENT_CLAMP;
    out->exponent = MAX(-EXPONENT_CLAMP, MIN(out->exponent, EXPONENT_CLAMP));
    return status != NUMBER_INVALID;
}

static NumberStatus parse_special(Slice text, double *out)
{
    bool negative = scan_sign(&text);
    if (slice_is_word(text, "nan"))
        *out = NAN;
    else if (slice_is_word(text, "infinity") || slice_is_word(text, "inf"))
        *out = negative ? -INFINITY : INFINITY;
    else
        return NUMBER_INVALID;
    return NUMBER_OK;
}

/* Where digits and power of ten are both exact as doubles, one operation rounds correctly. */
static bool convert_exactly(const Numeral *numeral, double *out)
{
    int64_t exponent = numeral->exponent - (int64_t)numeral->fraction.length;
    if (numeral->whole.length + numeral->fraction.length > 18 ||
        llabs(exponent) > LARGEST_EXACT_POWER_OF_TEN)
        return false;
    int64_t digits = 0;
    for (size_t i = 0; i < numeral->whole.length; i++)
        digits = digits * 10 + (numeral->whole.data[i] - '0');
    for (size_t i = 0; i < numeral->fraction.length; i++)
        digits = digits * 10 + (numeral->fraction.data[i] - '0');
    if (digits > INT64_C(1) << 53)
        return false;
    double power = exact_powers_of_ten[llabs(exponent)];
    double magnitude = exponent < 0 ? (double)digits / power : (double)digits * power;
    *out = numeral->negative ? -magnitude : magnitude;
    return true;
}

static NumberStatus parse_float(Slice text, bool single, double *out)
{
    Numeral numeral;
    if (!numeral_parse(text, &numeral))
        return parse_special(text, out);
    if (!single && convert_exactly(&numeral, out))
        return NUMBER_OK;
    char small[NUMBER_TEXT_SIZE];
    char *terminated = text.length < sizeof small ? small : memory_alloc(text.length + 1);
    *(char *)mempcpy(terminated, text.data, text.length) = '\0';
    errno = 0;
    *out = single ? strtof(terminated, NULL) : strtod(terminated, NULL);
    bool lost = errno == ERANGE && (*out == 0 || isinf(*out));
    if (terminated != small)
        free(terminated);
    return lost ? NUMBER_OUT_OF_RANGE : NUMBER_OK;
}

NumberStatus double_parse(Slice text, double *out)
{
    return parse_float(text, false, out);
}

NumberStatus real_parse(Slice text, double *out)
{
    return parse_float(text, true, out);
}
