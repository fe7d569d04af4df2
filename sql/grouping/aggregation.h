/* One call of an aggregate function, bound. */
#pragma once

#include "sql/plan.h"

typedef struct Aggregation {
    const AggregateFunction *function;
    const Expr *argument; /* NULL for count(*). */
    bool distinct;
    Type type;
} Aggregation;

typedef List(Aggregation) Aggregations;
