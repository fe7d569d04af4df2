#pragma once

#include "base/buffer.h"
#include "functions/aggregate.h"
#include "sql/expr.h"
#include "sql/plan_common.h"

/* Passes use the functions below, and need not know which columns a call reads. */
typedef struct AggregateCall {
    const AggregateFunction *function;
    int column; /* -1 for count(*). */
    bool distinct;
    int separator; /* For AGGREGATE_SEPARATED; else -1. */
    int filter;    /* A BOOLEAN, or -1. */
    const SortKey *order;
    int order_count;
} AggregateCall;

void aggregate_call_mark_columns(const AggregateCall *call, bool *used);
/* `moves` has an EXPR_COLUMN for each of the input's columns that the call reads. */
void aggregate_call_move_columns(AggregateCall *call, const Expr *const *moves, Arena *arena);
/* Given a meaning for the groups, and for each of the input's columns. */
uint64_t aggregate_call_meaning(const AggregateCall *call, uint64_t rows, const uint64_t *columns);
/* For EXPLAIN. `columns` are the input's. */
void aggregate_call_write(const AggregateCall *call, const Column *columns, Buffer *out);
/* Whether its state is the group's values, and not just an accumulator. */
bool aggregate_call_keeps_values(const AggregateCall *call, bool append_only);

/* How a final aggregate may make its own windows, of slices of time that it sums only once. It does
 * so from its last two keys. */
typedef enum Slicing {
    SLICING_NONE,
    /* They are the number of a row's windows, at least 1, and the end of the last. The ends are
     * `slice_us` apart. It gives each window's end in the second, and nothing of use in the first.
     */
    SLICING_PANES,
    /* Both are a row's time, and `slice_us` is the gap. It gives a session's first time and last.
     */
    SLICING_SESSIONS,
} Slicing;

/* Groups by the input's first `key_count` columns, and gives those, then the calls' results.
 * Without keys it has one row even over no input. DISTINCT is one without calls. */
typedef struct AggregatePlan {
    int key_count;
    const AggregateCall *calls;
    int call_count;
    Emit emit;
    int window_end; /* EMIT_ON_WINDOW: the key that holds the window's end. */
    int64_t ttl_us; /* EMIT_CHANGES: a group that gets no row for this long is deleted. 0: never. */
    Slicing slicing;
    int64_t slice_us;
    /* EMIT_ON_WINDOW: it gives rows at most once in this much event time. 0 if that is not known.
     */
    int64_t quiet_us;
} AggregatePlan;

/* How many of the first keys it gives as they come. */
static inline int aggregate_plain_key_count(const AggregatePlan *plan)
{
    return plan->key_count - (plan->slicing == SLICING_NONE ? 0 : 2);
}

/* Whether equal values can print differently, as 1.0 and 1.00 do. */
bool aggregate_type_has_variants(Type type);

struct PlanNode;
/* Whether the keys of a PLAN_AGGREGATE need no more than accumulators to be shown. */
bool aggregate_keys_are_mergeable(const struct PlanNode *node);
/* Whether a PLAN_AGGREGATE keeps only accumulators, so that two of its groups can be made one. */
bool aggregate_is_mergeable(const struct PlanNode *node);
