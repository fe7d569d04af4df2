#pragma once

#include "functions/aggregate.h"
#include "sql/plan_common.h"

typedef struct AggregateCall {
    const AggregateFunction *function;
    int column; /* -1 for count(*). FILTER is a CASE in the projection below. */
    bool distinct;
} AggregateCall;

/* Groups by the input's first `key_count` columns, and gives those, then the calls' results.
 * Without keys it has one row even over no input. DISTINCT is one without calls. */
typedef struct AggregatePlan {
    int key_count;
    const AggregateCall *calls;
    int call_count;
    Emit emit;
    int window_end; /* EMIT_ON_WINDOW: the key that holds the window's end. */
    int64_t ttl_us; /* EMIT_CHANGES: a group that gets no row for this long is deleted. 0: never. */
} AggregatePlan;
