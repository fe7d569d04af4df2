/* Properties of numbers, with the C library and algebra as oracles. */
#include "tests/types/suites.h"
#include "types/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 30000

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;
    for (; *text != '\0' && *text != 'e'; text++) {
        if (*text == '0') {
            zeros += count > 0;
        } else if (*text >= '1' && *text <= '9') {
            count += zeros + 1;
            zeros = 0;
        }
    }
    return count;
}

static double random_double(uint64_t *seed)
{
    if (test_random(seed, 2) == 0)
        return (double)(1 + test_random(seed, 10000000)) /
               exact_powers_of_ten[test_random(seed, 12)];
    uint64_t bits = 1 + test_random(seed, (UINT64_C(0x7FF) << 52) - 1);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

START_TEST(doubles_print_short_and_read_back)
{
    uint64_t seed = 1;
    for (int i = 0; i < ROUNDS; i++) {
        double number = random_double(&seed), parsed;
        char text[NUMBER_TEXT_SIZE], shorter[NUMBER_TEXT_SIZE];
        *double_print(text, number) = '\0';
        int digits = significant_digits(text);
        snprintf(shorter, sizeof shorter, "%.*g", MIN(digits - 1, 17), number);
        /* Above 2^53 a shorter text can lie exactly between two doubles, and is passed over. */
        bool is_shortest = digits == 1 || number > 0x1p53 || strtod(shorter, NULL) != number;
        if (double_parse(slice_of(text), &parsed) != NUMBER_OK || parsed != number ||
            strtod(text, NULL) != number || !is_shortest)
            ck_abort_msg("%a printed as %s", number, text);
    }
}

START_TEST(integers_print_as_printf_does)
{
    uint64_t seed = 2;
    for (int i = 0; i < ROUNDS; i++) {
        int64_t number = (int64_t)test_random(&seed, UINT64_MAX) >> i % 64, parsed;
        char text[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE];
        *integer_print(text, number) = '\0';
        snprintf(expected, sizeof expected, "%lld", (long long)number);
        if (strcmp(text, expected) != 0 || integer_parse(slice_of(text), &parsed) != NUMBER_OK ||
            parsed != number)
            ck_abort_msg("%s printed as %s", expected, text);
    }
}

static Decimal random_decimal(uint64_t *seed, int digits, int scale)
{
    UInt128 bits = (UInt128)test_random(seed, UINT64_MAX) << 64 | test_random(seed, UINT64_MAX);
    Decimal number = {(Int128)(bits % powers_of_ten[1 + test_random(seed, digits)]),
                      (int64_t)test_random(seed, scale + 1)};
    return test_random(seed, 2) == 0 ? number : decimal_negate(number);
}

START_TEST(decimals_keep_their_scale_through_text)
{
    uint64_t seed = 3;
    for (int i = 0; i < ROUNDS; i++) {
        Decimal number = random_decimal(&seed, DECIMAL_MAX_DIGITS, DECIMAL_MAX_SCALE), parsed;
        char text[NUMBER_TEXT_SIZE];
        *decimal_print(text, number) = '\0';
        if (decimal_parse(slice_of(text), &parsed) != NUMBER_OK ||
            parsed.coefficient != number.coefficient || parsed.scale != number.scale ||
            decimal_compare(decimal_normalize(number), number) != 0 ||
            decimal_to_double(number) != strtod(text, NULL))
            ck_abort_msg("%s did not survive", text);
    }
}

START_TEST(decimal_operations_undo_each_other)
{
    uint64_t seed = 4;
    for (int i = 0; i < ROUNDS; i++) {
        Decimal left = random_decimal(&seed, 14, 12), right = random_decimal(&seed, 24, 12), made;
        bool ok = decimal_add(left, right, &made) &&
                  decimal_add(made, decimal_negate(right), &made) &&
                  decimal_compare(made, left) == 0;
        if (right.coefficient != 0)
            ok = ok && decimal_multiply(left, right, &made) && decimal_divide(made, right, &made) &&
                 decimal_compare(made, left) == 0;
        if (!ok)
            ck_abort_msg("round %d failed", i);
    }
}

void add_number_tests(TCase *tests)
{
    tcase_add_test(tests, doubles_print_short_and_read_back);
    tcase_add_test(tests, integers_print_as_printf_does);
    tcase_add_test(tests, decimals_keep_their_scale_through_text);
    tcase_add_test(tests, decimal_operations_undo_each_other);
}
