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

/* Whether TINYINT, SMALLINT, INTEGER or BIGINT holds the number. */
static inline bool integer_fits(TypeId type, int64_t number)
{
    int spare_bits = 64 - (8 << (type - TYPE_TINYINT));
    return (int64_t)((uint64_t)number << spare_bits) >> spare_bits == number;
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
