/* Rounding, powers, logarithms and trigonometry. */
#include "functions/arithmetic.h"
#include "functions/tables.h"
#include "types/decimal.h"

#include <bsd/stdlib.h>

static int64_t digits_wanted(const Row *row)
{
    return row->call->arg_count > 1 ? row->args[1].i64 : 0;
}

static bool round_exact(Row *row)
{
    Decimal number =
        type_is_integer(row_type(row, 0)) ? (Decimal){row->args[0].i64, 0} : row->args[0].decimal;
    return decimal_round(number, digits_wanted(row), row->option, &row->result.decimal) ||
           row_out_of_range(row);
}
ROW_KERNEL_WITH(round_exact, round_exact, ROUND_HALF_AWAY)
ROW_KERNEL_WITH(trunc_exact, round_exact, ROUND_TOWARD_ZERO)
ROW_KERNEL_WITH(floor_exact, round_exact, ROUND_FLOOR)
ROW_KERNEL_WITH(ceil_exact, round_exact, ROUND_CEILING)

/* Rounds the number as it prints, so that 2.675 goes up though the double is a little less. */
static bool round_printed(Row *row)
{
    char text[NUMBER_TEXT_SIZE];
    Slice printed = {text, double_print(text, row->args[0].f64) - text};
    Decimal number;
    if (digits_wanted(row) > DECIMAL_MAX_SCALE || decimal_parse(printed, &number) != NUMBER_OK ||
        digits_wanted(row) >= number.scale)
        return row_identity(row);
    if (!decimal_round(number, digits_wanted(row), row->option, &number))
        return row_out_of_range(row);
    return row_double(row, decimal_to_double(number));
}
ROW_KERNEL_WITH(round_printed, round_printed, ROUND_HALF_AWAY)
ROW_KERNEL_WITH(trunc_printed, round_printed, ROUND_TOWARD_ZERO)

static bool decimal_sign(Row *row)
{
    Int128 coefficient = row->args[0].decimal.coefficient;
    return row_decimal(row, (Decimal){(coefficient > 0) - (coefficient < 0), 0});
}
ROW_KERNEL(decimal_sign)

static double sign(double number)
{
    return (number > 0) - (number < 0);
}

static double degrees(double angle)
{
    return angle / (M_PI / 180);
}

static double radians(double angle)
{
    return angle * (M_PI / 180);
}

static bool apply(Row *row, double (*function)(double))
{
    double number = row->args[0].f64, result = function(number);
    if (isnan(result) && !isnan(number))
        return error_set(row->err, SQLSTATE_NUMERIC_OUT_OF_RANGE, "input is out of range");
    return row_float(row, result, isinf(number) || function == sinh || function == cosh, true);
}

/* Defines `<function>_kernel` for a C function of one double. */
#define PLAIN_KERNEL(function)            \
    static bool function##_step(Row *row) \
    {                                     \
        return apply(row, function);      \
    }                                     \
    ROW_KERNEL_WITH(function, function##_step, 0)

PLAIN_KERNEL(rint)
PLAIN_KERNEL(trunc)
PLAIN_KERNEL(floor)
PLAIN_KERNEL(ceil)
PLAIN_KERNEL(sign)
PLAIN_KERNEL(cbrt)
PLAIN_KERNEL(sin)
PLAIN_KERNEL(cos)
PLAIN_KERNEL(tan)
PLAIN_KERNEL(asin)
PLAIN_KERNEL(acos)
PLAIN_KERNEL(atan)
PLAIN_KERNEL(sinh)
PLAIN_KERNEL(cosh)
PLAIN_KERNEL(tanh)
PLAIN_KERNEL(degrees)
PLAIN_KERNEL(radians)

static bool angle_of(Row *row)
{
    return row_double(row, atan2(row->args[0].f64, row->args[1].f64));
}
ROW_KERNEL(angle_of)

static bool square_root(Row *row)
{
    if (row->args[0].f64 < 0)
        return error_set(row->err, SQLSTATE_INVALID_POWER,
                         "cannot take square root of a negative number");
    return row_double(row, sqrt(row->args[0].f64));
}
ROW_KERNEL(square_root)

static bool power(Row *row)
{
    double base = row->args[0].f64, exponent = row->args[1].f64;
    if (base == 0 && exponent < 0)
        return error_set(row->err, SQLSTATE_INVALID_POWER,
                         "zero raised to a negative power is undefined");
    if (base < 0 && floor(exponent) < exponent)
        return error_set(row->err, SQLSTATE_INVALID_POWER,
                         "a negative number raised to a non-integer power yields a complex result");
    bool infinite = isinf(base) || isinf(exponent);
    return row_float(row, pow(base, exponent), infinite, infinite || base == 0);
}
ROW_KERNEL(power)

static bool exponential(Row *row)
{
    double number = row->args[0].f64;
    return row_float(row, exp(number), isinf(number), isinf(number));
}
ROW_KERNEL(exponential)

/* The option is the base, 0 for e, unless an argument gives it. */
static bool logarithm(Row *row)
{
    for (int i = 0; i < row->call->arg_count; i++) {
        if (row->args[i].f64 <= 0)
            return error_set(row->err, SQLSTATE_INVALID_LOGARITHM, "cannot take logarithm of %s",
                             row->args[i].f64 == 0 ? "zero" : "a negative number");
    }
    double first = row->args[0].f64;
    if (row->call->arg_count == 1)
        return row_double(row, row->option == 10 ? log10(first) : log(first));
    if (first == 1)
        return row_division_by_zero(row);
    /* The extra precision makes log(10, 1000) exactly 3. */
    return row_double(row, (double)(logl(row->args[1].f64) / logl(first)));
}
ROW_KERNEL(logarithm)
ROW_KERNEL_WITH(log10, logarithm, 10)

static bool pi(Row *row)
{
    return row_double(row, M_PI);
}
ROW_KERNEL(pi)

static bool random_kernel(Call *call, Vector *out, UNUSED Error *err)
{
    uint64_t *bits = arena_alloc(call->arena, call->count * sizeof *bits);
    arc4random_buf(bits, call->count * sizeof *bits);
    for (uint32_t i = 0; i < call->count; i++)
        ((double *)out->values)[i] = (double)(bits[i] >> 11) * 0x1p-53;
    return true;
}

/* clang-format off */
#define TO_DIGITS(type, result) {TYPE_##type, TYPE_BIGINT}, TYPE_##result, FUNCTION_STRICT

const ScalarFunction math_functions[] = {
    {"round", ON_ONE(DECIMAL), round_exact_kernel,
     "Rounds to a whole number: a DECIMAL's halves away from zero, a DOUBLE's to even.",
     {"round(2.5)", "3"}},
    {"round", ON_ONE(DOUBLE), rint_kernel},
    {"round", TO_DIGITS(DECIMAL, DECIMAL), round_exact_kernel,
     "Rounds to that many fraction digits, halves away from zero.", {"round(2.675, 2)", "2.68"}},
    {"round", TO_DIGITS(BIGINT, DECIMAL), round_exact_kernel},
    {"round", TO_DIGITS(DOUBLE, DOUBLE), round_printed_kernel},
    {"trunc", ON_ONE(DECIMAL), trunc_exact_kernel,
     "Cuts toward zero, to a whole number or that many fraction digits.", {"trunc(2.79, 1)", "2.7"}},
    {"trunc", ON_ONE(DOUBLE), trunc_kernel},
    {"trunc", TO_DIGITS(DECIMAL, DECIMAL), trunc_exact_kernel},
    {"trunc", TO_DIGITS(BIGINT, DECIMAL), trunc_exact_kernel},
    {"trunc", TO_DIGITS(DOUBLE, DOUBLE), trunc_printed_kernel},
    {"floor", ON_ONE(DECIMAL), floor_exact_kernel, "Rounds down.", {"floor(-2.5)", "-3"}},
    {"floor", ON_ONE(DOUBLE), floor_kernel},
    {"ceil", ON_ONE(DECIMAL), ceil_exact_kernel, "Rounds up.", {"ceil(2.1)", "3"}},
    {"ceil", ON_ONE(DOUBLE), ceil_kernel},
    {"ceiling", ON_ONE(DECIMAL), ceil_exact_kernel, "The same as ceil.", {"ceiling(2.1)", "3"}},
    {"ceiling", ON_ONE(DOUBLE), ceil_kernel},
    {"sign", ON_ONE(DECIMAL), decimal_sign_kernel, "-1, 0 or 1.", {"sign(-8.4)", "-1"}},
    {"sign", ON_ONE(DOUBLE), sign_kernel},
    {"^", ON_TWO(DOUBLE), power_kernel, "Raises to a power.", {"2 ^ 10", "1024"}},
    {"power", ON_TWO(DOUBLE), power_kernel, "The same as ^.", {"power(2, 10)", "1024"}},
    {"pow", ON_TWO(DOUBLE), power_kernel, "The same as ^.", {"pow(2, 10)", "1024"}},
    {"sqrt", ON_ONE(DOUBLE), square_root_kernel, "The square root.", {"sqrt(16)", "4"}},
    {"cbrt", ON_ONE(DOUBLE), cbrt_kernel, "The cube root.", {"cbrt(64)", "4"}},
    {"exp", ON_ONE(DOUBLE), exponential_kernel, "e to that power.", {"exp(0)", "1"}},
    {"ln", ON_ONE(DOUBLE), logarithm_kernel, "The natural logarithm.", {"ln(1)", "0"}},
    {"log10", ON_ONE(DOUBLE), log10_kernel, "The logarithm to base 10.", {"log10(1000)", "3"}},
    {"log", ON_ONE(DOUBLE), log10_kernel, "The same as log10.", {"log(100)", "2"}},
    {"log", ON_TWO(DOUBLE), logarithm_kernel,
     "The logarithm of the second argument, to the first as base.", {"log(2, 64)", "6"}},
    {"pi", {0}, TYPE_DOUBLE, 0, pi_kernel, "The constant.", {"pi()", "3.141592653589793"}},
    {"sin", ON_ONE(DOUBLE), sin_kernel, "The sine of an angle in radians.", {"sin(0)", "0"}},
    {"cos", ON_ONE(DOUBLE), cos_kernel, "The cosine.", {"cos(0)", "1"}},
    {"tan", ON_ONE(DOUBLE), tan_kernel, "The tangent.", {"tan(0)", "0"}},
    {"asin", ON_ONE(DOUBLE), asin_kernel, "The inverse sine.", {"asin(0)", "0"}},
    {"acos", ON_ONE(DOUBLE), acos_kernel, "The inverse cosine.", {"acos(1)", "0"}},
    {"atan", ON_ONE(DOUBLE), atan_kernel, "The inverse tangent.", {"atan(0)", "0"}},
    {"atan2", ON_TWO(DOUBLE), angle_of_kernel,
     "The angle of a point, given y and then x.", {"atan2(0, 1)", "0"}},
    {"sinh", ON_ONE(DOUBLE), sinh_kernel, "The hyperbolic sine.", {"sinh(0)", "0"}},
    {"cosh", ON_ONE(DOUBLE), cosh_kernel, "The hyperbolic cosine.", {"cosh(0)", "1"}},
    {"tanh", ON_ONE(DOUBLE), tanh_kernel, "The hyperbolic tangent.", {"tanh(0)", "0"}},
    {"degrees", ON_ONE(DOUBLE), degrees_kernel, "Radians to degrees.", {"degrees(pi())", "180"}},
    {"radians", ON_ONE(DOUBLE), radians_kernel,
     "Degrees to radians.", {"radians(180)", "3.141592653589793"}},
    {"random", {0}, TYPE_DOUBLE, FUNCTION_RANDOM, random_kernel,
     "A random number from 0 up to, but not including, 1.", {"random() < 1", "t"}},
    {0},
};
/* clang-format on */
