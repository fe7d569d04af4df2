/* The checks that arithmetic and the mathematical functions share. */
#pragma once

#include "functions/kernel.h"
#include "types/text.h"

#include <math.h>

/* The signatures of operations that stay within one type. */
#define ON_ONE(type) {TYPE_##type}, TYPE_##type, FUNCTION_STRICT
#define ON_TWO(type) {TYPE_##type, TYPE_##type}, TYPE_##type, FUNCTION_STRICT

static inline bool row_division_by_zero(Row *row)
{
    return error_set(row->err, SQLSTATE_DIVISION_BY_ZERO, "division by zero");
}

static inline bool row_out_of_range(Row *row)
{
    return value_out_of_range(row->call->result.id, row->err);
}

/* Returns a number as the call's type, REAL or DOUBLE. Infinity and zero are errors, unless the
 * operands account for them. */
static inline bool row_float(Row *row, double number, bool may_be_infinite, bool may_be_zero)
{
    if (row->call->result.id == TYPE_REAL)
        number = (float)number;
    if (UNLIKELY((isinf(number) && !may_be_infinite) || (number == 0 && !may_be_zero)))
        return error_set(row->err, SQLSTATE_NUMERIC_OUT_OF_RANGE, "value out of range: %s",
                         number == 0 ? "underflow" : "overflow");
    return row_double(row, number);
}
