/* Sees through the projections between an aggregate and the node that makes its windows. */
#pragma once

#include "sql/grouping/grouping.h"

typedef struct Trace {
    const Node *input;          /* The aggregate's. */
    const Node *source;         /* The first node beneath it that is no projection. */
    const Expr *const *columns; /* The input's, in terms of the source's. */
} Trace;

/* Fails if the source is of another kind, or a column cannot be put in its terms. */
bool trace_input(Planner *planner, const Node *input, PlanKind kind, Trace *trace);
/* Whether any of the calls reads a column of the source's from this one on. */
bool trace_calls_reach(Planner *planner, const Trace *trace, const Aggregations *calls, int column);
/* For a PLAN_SESSION: whether the keys are just its partition's columns, and bounds that tell its
 * sessions apart. */
bool trace_keys_name_sessions(Planner *planner, const Trace *trace, const Outputs *keys);
