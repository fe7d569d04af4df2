/* Whole quotients, common divisors and buckets. */
#include "functions/arithmetic.h"
#include "functions/tables.h"
#include "types/decimal.h"

#define SQLSTATE_INVALID_BUCKET "2201G"

static bool whole_quotient(Row *row)
{
    Decimal left = row->args[0].decimal, right = row->args[1].decimal, multiple, quotient;
    if (right.coefficient == 0)
        return row_division_by_zero(row);
    /* Dividing first could round up to the next whole number. */
    return (decimal_add(left, decimal_negate(decimal_remainder(left, right)), &multiple) &&
            decimal_divide(multiple, right, &quotient) &&
            decimal_round(quotient, 0, ROUND_HALF_AWAY, &row->result.decimal)) ||
           row_out_of_range(row);
}
ROW_KERNEL(whole_quotient)

/* The option is whether to give the least common multiple instead. */
static bool common_divisor(Row *row)
{
    uint64_t left = integer_magnitude(row->args[0].i64),
             right = integer_magnitude(row->args[1].i64);
    uint64_t divisor = left;
    for (uint64_t other = right, rest; other != 0; other = rest) {
        rest = divisor % other;
        divisor = other;
    }
    UInt128 result = row->option && divisor != 0 ? (UInt128)(left / divisor) * right : divisor;
    row->result.i64 = (int64_t)result;
    return (result <= INT64_MAX && integer_fits(row->call->result.id, row->result.i64)) ||
           row_out_of_range(row);
}
ROW_KERNEL_WITH(gcd, common_divisor, false)
ROW_KERNEL_WITH(lcm, common_divisor, true)

static bool bad_buckets(Row *row)
{
    return error_set(
        row->err, SQLSTATE_INVALID_BUCKET,
        "width_bucket needs a number, two different finite bounds and a count above 0");
}

/* `before` and `after` say whether the value lies outside the bounds. */
static bool return_bucket(Row *row, bool before, bool after, int64_t inside)
{
    int64_t count = row->args[3].i64;
    row->result.i64 = before ? 0 : after ? count + 1 : MIN(inside + 1, count);
    return integer_fits(TYPE_INTEGER, row->result.i64) || row_out_of_range(row);
}

static bool float_bucket(Row *row)
{
    double value = row->args[0].f64, from = row->args[1].f64, to = row->args[2].f64;
    int64_t count = row->args[3].i64;
    if (count <= 0 || isnan(value) || !isfinite(to - from) || from == to)
        return bad_buckets(row);
    double scaled = (double)count * (value - from);
    double place =
        isinf(scaled) ? (value - from) / (to - from) * (double)count : scaled / (to - from);
    return return_bucket(row, from < to ? value < from : value > from,
                         from < to ? value >= to : value <= to,
                         (int64_t)fmax(0, fmin(place, (double)count)));
}
ROW_KERNEL(float_bucket)

static bool decimal_bucket(Row *row)
{
    Decimal value = row->args[0].decimal, from = row->args[1].decimal, to = row->args[2].decimal;
    int direction = decimal_compare(to, from);
    if (row->args[3].i64 <= 0 || direction == 0)
        return bad_buckets(row);
    bool before = decimal_compare(value, from) == -direction;
    if (before || decimal_compare(value, to) != -direction)
        return return_bucket(row, before, true, 0);
    Value operands[2] = {0};
    Row division = {row->call, operands, .err = row->err};
    if (!decimal_add(value, decimal_negate(from), &value) ||
        !decimal_multiply(value, (Decimal){row->args[3].i64, 0}, &operands[0].decimal) ||
        !decimal_add(to, decimal_negate(from), &operands[1].decimal))
        return row_out_of_range(row);
    return whole_quotient(&division) &&
           return_bucket(row, false, false, (int64_t)division.result.decimal.coefficient);
}
ROW_KERNEL(decimal_bucket)

static bool scale(Row *row)
{
    return row_integer(row, row->args[0].decimal.scale);
}
ROW_KERNEL(scale)

static bool trim_scale(Row *row)
{
    return row_decimal(row, decimal_normalize(row->args[0].decimal));
}
ROW_KERNEL(trim_scale)

/* clang-format off */
#define BUCKETS(type) {TYPE_##type, TYPE_##type, TYPE_##type, TYPE_INTEGER}, TYPE_INTEGER, FUNCTION_STRICT

const ScalarFunction division_functions[] = {
    {"div", ON_TWO(DECIMAL), whole_quotient_kernel,
     "The quotient, cut toward zero.", {"div(9.5, 2)", "4"}},
    {"gcd", ON_TWO(SAME_INTEGER), gcd_kernel, "The greatest common divisor.", {"gcd(12, 18)", "6"}},
    {"lcm", ON_TWO(SAME_INTEGER), lcm_kernel, "The least common multiple.", {"lcm(12, 18)", "36"}},
    {"width_bucket", BUCKETS(DOUBLE), float_bucket_kernel,
     "Which of that many equal buckets between two bounds holds the value: from 1, with 0 and the "
     "count plus 1 for values outside.", {"width_bucket(35, 0, 100, 10)", "4"}},
    {"width_bucket", BUCKETS(DECIMAL), decimal_bucket_kernel},
    {"scale", {TYPE_DECIMAL}, TYPE_INTEGER, FUNCTION_STRICT, scale_kernel,
     "The number of fraction digits.", {"scale(8.410)", "3"}},
    {"trim_scale", ON_ONE(DECIMAL), trim_scale_kernel,
     "Drops the zeros that end a fraction.", {"trim_scale(8.410)", "8.41"}},
    {0},
};
/* clang-format on */
