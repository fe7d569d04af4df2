/* SQL's order of values that are neither NULL nor nested; value_compare() takes any. */
#pragma once

#include "types/decimal.h"
#include "types/interval.h"

/* Returns -1, 0 or 1. */
static ALWAYS_INLINE int order_values(Physical physical, const Value *left, const Value *right)
{
    switch (physical) {
    case PHYSICAL_BOOL:
        return left->boolean - right->boolean;
    case PHYSICAL_I64:
        return (left->i64 > right->i64) - (left->i64 < right->i64);
    case PHYSICAL_F64:
        return double_compare(left->f64, right->f64);
    case PHYSICAL_DECIMAL:
        return decimal_compare(left->decimal, right->decimal);
    case PHYSICAL_INTERVAL:
        return interval_compare(left->interval, right->interval);
    default: {
        int order = slice_compare(left->bytes, right->bytes);
        return (order > 0) - (order < 0);
    }
    }
}
