/* The arithmetic and bitwise operators on numbers. */
#include "functions/arithmetic.h"

#include "functions/tables.h"
#include "types/decimal.h"

/* Integers of every width are computed in 64 bits, and then held to their own. */
static inline bool checked_integer(Row *row, bool overflowed)
{
    return (!overflowed && integer_fits(row->call->result.id, row->result.i64)) ||
           row_out_of_range(row);
}

static bool add_integers(Row *row)
{
    return checked_integer(
        row, __builtin_add_overflow(row->args[0].i64, row->args[1].i64, &row->result.i64));
}
TYPED_KERNEL(add_integers, BINARY(I64, I64, I64))

static bool subtract_integers(Row *row)
{
    return checked_integer(
        row, __builtin_sub_overflow(row->args[0].i64, row->args[1].i64, &row->result.i64));
}
TYPED_KERNEL(subtract_integers, BINARY(I64, I64, I64))

static bool multiply_integers(Row *row)
{
    return checked_integer(
        row, __builtin_mul_overflow(row->args[0].i64, row->args[1].i64, &row->result.i64));
}
TYPED_KERNEL(multiply_integers, BINARY(I64, I64, I64))

static inline bool negate_integer(Row *row)
{
    return checked_integer(row, __builtin_sub_overflow(0, row->args[0].i64, &row->result.i64));
}
TYPED_KERNEL(negate_integer, UNARY(I64, I64))

static bool abs_integer(Row *row)
{
    return row->args[0].i64 < 0 ? negate_integer(row) : row_integer(row, row->args[0].i64);
}
TYPED_KERNEL(abs_integer, UNARY(I64, I64))

static bool divide_integers(Row *row)
{
    int64_t divisor = row->args[1].i64;
    if (UNLIKELY(divisor == 0))
        return row_division_by_zero(row);
    return divisor == -1 ? negate_integer(row) : row_integer(row, row->args[0].i64 / divisor);
}
TYPED_KERNEL(divide_integers, BINARY(I64, I64, I64))

static bool integer_modulo(Row *row)
{
    int64_t divisor = row->args[1].i64;
    if (UNLIKELY(divisor == 0))
        return row_division_by_zero(row);
    return row_integer(row, divisor == -1 ? 0 : row->args[0].i64 % divisor);
}

/* Within 32 bits, two multiplications do for a constant divisor (Lemire, Kaser and Kurz, 2019). */
static bool integer_modulo_kernel(Call *call, Vector *out, Error *err)
{
    bool is_plain = call->args[1].constant && out->nulls == NULL && call->count > 1;
    int64_t divisor = is_plain ? vector_get(&call->args[1], 0).i64 : 0;
    if (divisor <= 0 || divisor > UINT32_MAX)
        return map_typed(call, BINARY(I64, I64, I64), integer_modulo, 0, out, err);
    uint64_t inverse = UINT64_MAX / (uint64_t)divisor + 1;
    const int64_t *values = call->args[0].values;
    int64_t *results = out->values;
    for (uint32_t row = 0, count = call->count; row < count; row++) {
        uint64_t value = (uint64_t)values[row];
        results[row] = LIKELY(value <= UINT32_MAX)
                           ? (int64_t)((UInt128)(inverse * value) * (uint64_t)divisor >> 64)
                           : values[row] % divisor;
    }
    return true;
}

static inline bool combine_bits(Row *row)
{
    int64_t left = row->args[0].i64, right = row->args[1].i64;
    return row_integer(row, row->option == '&'   ? left & right
                            : row->option == '|' ? left | right
                                                 : left ^ right);
}
TYPED_KERNEL_WITH(bit_and, BINARY(I64, I64, I64), combine_bits, '&')
TYPED_KERNEL_WITH(bit_or, BINARY(I64, I64, I64), combine_bits, '|')
TYPED_KERNEL_WITH(bit_xor, BINARY(I64, I64, I64), combine_bits, '#')

static bool bit_not(Row *row)
{
    return row_integer(row, ~row->args[0].i64);
}
TYPED_KERNEL(bit_not, UNARY(I64, I64))

/* As in PostgreSQL, the count wraps, and bits that leave the type are lost. */
static inline bool shift(Row *row)
{
    TypeId type = row->call->result.id;
    int count = (int)(row->args[1].i64 & (type == TYPE_BIGINT ? 63 : 31));
    if (row->option == '>')
        return row_integer(row, row->args[0].i64 >> count);
    return row_integer(row, integer_wrap(type, (uint64_t)row->args[0].i64 << count));
}
TYPED_KERNEL_WITH(shift_left, BINARY(I64, I64, I64), shift, '<')
TYPED_KERNEL_WITH(shift_right, BINARY(I64, I64, I64), shift, '>')

/* The option is the sign of the second operand. */
static inline bool sum_floats(Row *row)
{
    double left = row->args[0].f64, right = row->args[1].f64;
    return row_float(row, left + row->option * right, isinf(left) || isinf(right), true);
}
TYPED_KERNEL_WITH(add_floats, BINARY(F64, F64, F64), sum_floats, 1)
TYPED_KERNEL_WITH(subtract_floats, BINARY(F64, F64, F64), sum_floats, -1)

static bool multiply_floats(Row *row)
{
    double left = row->args[0].f64, right = row->args[1].f64;
    return row_float(row, left * right, isinf(left) || isinf(right), left == 0 || right == 0);
}
TYPED_KERNEL(multiply_floats, BINARY(F64, F64, F64))

static bool divide_floats(Row *row)
{
    double left = row->args[0].f64, right = row->args[1].f64;
    if (UNLIKELY(right == 0 && !isnan(left)))
        return row_division_by_zero(row);
    return row_float(row, left / right, isinf(left), left == 0 || isinf(right));
}
TYPED_KERNEL(divide_floats, BINARY(F64, F64, F64))

static bool float_modulo(Row *row)
{
    if (row->args[1].f64 == 0)
        return row_division_by_zero(row);
    return row_double(row, fmod(row->args[0].f64, row->args[1].f64));
}
ROW_KERNEL(float_modulo)

static bool negate_float(Row *row)
{
    return row_double(row, -row->args[0].f64);
}
TYPED_KERNEL(negate_float, UNARY(F64, F64))

static bool abs_float(Row *row)
{
    return row_double(row, fabs(row->args[0].f64));
}
TYPED_KERNEL(abs_float, UNARY(F64, F64))

static inline bool sum_decimals(Row *row)
{
    Decimal right = row->option < 0 ? decimal_negate(row->args[1].decimal) : row->args[1].decimal;
    return decimal_add(row->args[0].decimal, right, &row->result.decimal) || row_out_of_range(row);
}
TYPED_KERNEL_WITH(add_decimals, BINARY(DECIMAL, DECIMAL, DECIMAL), sum_decimals, 1)
TYPED_KERNEL_WITH(subtract_decimals, BINARY(DECIMAL, DECIMAL, DECIMAL), sum_decimals, -1)

static bool multiply_decimals(Row *row)
{
    Decimal product;
    if (!decimal_multiply(row->args[0].decimal, row->args[1].decimal, &product))
        return row_out_of_range(row);
    return row_decimal(row, product);
}
TYPED_KERNEL(multiply_decimals, BINARY(DECIMAL, DECIMAL, DECIMAL))

static bool divide_decimals(Row *row)
{
    if (row->args[1].decimal.coefficient == 0)
        return row_division_by_zero(row);
    return decimal_divide(row->args[0].decimal, row->args[1].decimal, &row->result.decimal) ||
           row_out_of_range(row);
}
ROW_KERNEL(divide_decimals)

static bool decimal_modulo(Row *row)
{
    if (row->args[1].decimal.coefficient == 0)
        return row_division_by_zero(row);
    return row_decimal(row, decimal_remainder(row->args[0].decimal, row->args[1].decimal));
}
ROW_KERNEL(decimal_modulo)

static bool negate_decimal(Row *row)
{
    return row_decimal(row, decimal_negate(row->args[0].decimal));
}
TYPED_KERNEL(negate_decimal, UNARY(DECIMAL, DECIMAL))

static bool abs_decimal(Row *row)
{
    Decimal number = row->args[0].decimal;
    return row_decimal(row, number.coefficient < 0 ? decimal_negate(number) : number);
}
TYPED_KERNEL(abs_decimal, UNARY(DECIMAL, DECIMAL))

ROW_KERNEL_WITH(identity, row_identity, 0)

/* clang-format off */
const ScalarFunction arithmetic_functions[] = {
    {"+", ON_TWO(SAME_INTEGER), add_integers_kernel,
     "Adds. Overflow is an error, here and in all arithmetic.", {"2 + 3", "5"}},
    {"+", ON_TWO(DECIMAL), add_decimals_kernel},
    {"+", ON_TWO(REAL), add_floats_kernel},
    {"+", ON_TWO(DOUBLE), add_floats_kernel},
    {"-", ON_TWO(SAME_INTEGER), subtract_integers_kernel, "Subtracts.", {"2 - 3.5", "-1.5"}},
    {"-", ON_TWO(DECIMAL), subtract_decimals_kernel},
    {"-", ON_TWO(REAL), subtract_floats_kernel},
    {"-", ON_TWO(DOUBLE), subtract_floats_kernel},
    {"*", ON_TWO(SAME_INTEGER), multiply_integers_kernel, "Multiplies.", {"0.908 * 100", "90.800"}},
    {"*", ON_TWO(DECIMAL), multiply_decimals_kernel},
    {"*", ON_TWO(REAL), multiply_floats_kernel},
    {"*", ON_TWO(DOUBLE), multiply_floats_kernel},
    {"/", ON_TWO(SAME_INTEGER), divide_integers_kernel,
     "Divides. The quotient of integers is cut toward zero.", {"7 / 2", "3"}},
    {"/", ON_TWO(DECIMAL), divide_decimals_kernel},
    {"/", ON_TWO(REAL), divide_floats_kernel},
    {"/", ON_TWO(DOUBLE), divide_floats_kernel},
    {"%", ON_TWO(SAME_INTEGER), integer_modulo_kernel,
     "The remainder, which has the dividend's sign.", {"-7 % 3", "-1"}},
    {"%", ON_TWO(DECIMAL), decimal_modulo_kernel},
    {"%", ON_TWO(DOUBLE), float_modulo_kernel},
    {"mod", ON_TWO(SAME_INTEGER), integer_modulo_kernel, "The same as %.", {"mod(7, 3)", "1"}},
    {"mod", ON_TWO(DECIMAL), decimal_modulo_kernel},
    {"mod", ON_TWO(DOUBLE), float_modulo_kernel},
    {"-", ON_ONE(SAME_INTEGER), negate_integer_kernel, "Negates.", {"-(2 + 3)", "-5"}},
    {"-", ON_ONE(DECIMAL), negate_decimal_kernel},
    {"-", ON_ONE(REAL), negate_float_kernel},
    {"-", ON_ONE(DOUBLE), negate_float_kernel},
    {"+", ON_ONE(SAME_INTEGER), identity_kernel, "The number itself.", {"+(2 + 3)", "5"}},
    {"+", ON_ONE(DECIMAL), identity_kernel},
    {"+", ON_ONE(REAL), identity_kernel},
    {"+", ON_ONE(DOUBLE), identity_kernel},
    {"abs", ON_ONE(SAME_INTEGER), abs_integer_kernel, "The absolute value.", {"abs(-4)", "4"}},
    {"abs", ON_ONE(DECIMAL), abs_decimal_kernel},
    {"abs", ON_ONE(REAL), abs_float_kernel},
    {"abs", ON_ONE(DOUBLE), abs_float_kernel},
    {"&", ON_TWO(SAME_INTEGER), bit_and_kernel, "Bitwise AND.", {"12 & 10", "8"}},
    {"|", ON_TWO(SAME_INTEGER), bit_or_kernel, "Bitwise OR.", {"12 | 10", "14"}},
    {"#", ON_TWO(SAME_INTEGER), bit_xor_kernel, "Bitwise exclusive OR.", {"12 # 10", "6"}},
    {"~", ON_ONE(SAME_INTEGER), bit_not_kernel, "Bitwise NOT.", {"~1", "-2"}},
    {"<<", {TYPE_SAME_INTEGER, TYPE_BIGINT}, TYPE_SAME_INTEGER, FUNCTION_STRICT, shift_left_kernel,
     "Shifts left; bits that leave the type are lost.", {"1 << 4", "16"}},
    {">>", {TYPE_SAME_INTEGER, TYPE_BIGINT}, TYPE_SAME_INTEGER, FUNCTION_STRICT, shift_right_kernel,
     "Shifts right, keeping the sign.", {"16 >> 2", "4"}},
    {0},
};
/* clang-format on */
