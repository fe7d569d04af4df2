/* One call of an aggregate function, bound. */
#pragma once

#include "sql/plan.h"

typedef struct AggregationOrder {
    const Expr *expr;
    bool descending, nulls_first;
} AggregationOrder;

typedef struct Aggregation {
    const AggregateFunction *function;
    const Expr *argument; /* NULL for count(*). */
    bool distinct;
    Type type;
    const Expr *separator; /* For AGGREGATE_SEPARATED. */
    /* Only for AGGREGATE_KEEPS_NULLS, and may be NULL. Any other FILTER is a CASE in `argument`. */
    const Expr *filter;
    const AggregationOrder *order; /* As written. Left out if the function has no `fold`. */
    int order_count;
} Aggregation;

typedef List(Aggregation) Aggregations;
