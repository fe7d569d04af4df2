/* Exact decimal numbers of up to 38 digits, with PostgreSQL's result scales. A result with more
 * digits loses fraction digits, rounded half away from zero; the functions return false only when
 * its whole part does not fit. Thread: any. */
#pragma once

#include "types/number.h"

#define DECIMAL_MAX_DIGITS 38
#define DECIMAL_MAX_SCALE 76

/* Takes a sign, a fraction and an exponent. */
NumberStatus decimal_parse(Slice text, Decimal *out);
/* Writes at most NUMBER_TEXT_SIZE bytes, and returns their end. */
char *decimal_print(char *out, Decimal number);

int decimal_compare(Decimal left, Decimal right);
/* The same number without trailing zeros in its fraction: equal numbers get equal bytes. */
Decimal decimal_normalize(Decimal number);
