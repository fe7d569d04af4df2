/* Integers and floating-point numbers to and from text, fast and without errors: text.h adds
 * those. Printers return the end of what they wrote, with no terminator. Parsers take the whole
 * text, with no spaces around it. Thread: any. */
#pragma once

#include "types/type.h"

/* The most that a printer here or in decimal.h writes. */
#define NUMBER_TEXT_SIZE 96

typedef enum NumberStatus {
    NUMBER_OK,
    NUMBER_INVALID,
    NUMBER_OUT_OF_RANGE,
} NumberStatus;

/* The low bits that a TINYINT, SMALLINT, INTEGER or BIGINT has room for. */
static inline int64_t integer_wrap(TypeId type, uint64_t bits)
{
    int spare_bits = 64 - (8 << (type - TYPE_TINYINT));
    return (int64_t)(bits << spare_bits) >> spare_bits;
}

static inline bool integer_fits(TypeId type, int64_t number)
{
    return integer_wrap(type, number) == number;
}

static inline uint64_t integer_magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

char *integer_print(char *out, int64_t number);
/* Exactly `width` digits: the lowest, padded with zeros. */
char *digits_print(char *out, uint64_t number, int width);
/* The shortest text that reads back the same, as PostgreSQL lays it out: "0.1", "100", "1e+15",
 * "NaN", "-Infinity". */
char *double_print(char *out, double number);
char *real_print(char *out, float number);

NumberStatus integer_parse(Slice text, int64_t *out);
/* Correctly rounded. Both take NaN and the infinities. */
NumberStatus double_parse(Slice text, double *out);
NumberStatus real_parse(Slice text, double *out);

/* A number as it is written: "-12.50e3". */
typedef struct Numeral {
    bool negative;
    Slice whole, fraction; /* Digits; one of the two may be empty. */
    int64_t exponent;      /* Clamped, far beyond the range of any type. */
} Numeral;

MUST_CHECK bool numeral_parse(Slice text, Numeral *out);

/* SQL's order: NaN equals itself and is above all else. */
static inline int double_compare(double left, double right)
{
    if (UNLIKELY(__builtin_isunordered(left, right)))
        return (left != left) - (right != right);
    return (left > right) - (left < right);
}

/* The largest that a double holds exactly. */
#define LARGEST_EXACT_POWER_OF_TEN 22
extern const double exact_powers_of_ten[LARGEST_EXACT_POWER_OF_TEN + 1];

/* mantissa * 2^exponent. */
typedef struct BinaryFloat {
    uint64_t mantissa;
    int exponent;
} BinaryFloat;

#define DOUBLE_LEAST_EXPONENT (-1074)

/* The magnitude of a finite number. */
static inline BinaryFloat double_split(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    uint64_t hidden_bit = UINT64_C(1) << 52;
    int biased = (int)(bits >> 52 & 0x7FF);
    if (biased == 0)
        return (BinaryFloat){bits % hidden_bit, DOUBLE_LEAST_EXPONENT};
    return (BinaryFloat){bits % hidden_bit + hidden_bit, DOUBLE_LEAST_EXPONENT + biased - 1};
}
