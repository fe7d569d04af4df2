/* Plans the use of a processor: a program that answers each row with any number of rows. */
#pragma once

#include "sql/process/plan.h"
#include "sql/process/resolve.h"
#include "sql/scope.h"

/* Its expressions are VARCHAR, over the input's columns, which may be hidden ones. */
typedef struct ProcessCall {
    const FunctionEntry *processor;
    const Expr *origin; /* What the program sees as `_origin`. */
    /* The flow that each input row is in, which is not sent. If it is NULL, the result has no
     * column for the flow. */
    const Expr *flow;
    int position;
} ProcessCall;

/* Sends the input's visible columns through the processor, checking the privilege and noting the
 * dependency. The result is append-only, and keeps the input's order, event time and watermark.
 * Its visible columns are those of RETURNS. If the call has a `flow`, the first hidden column is
 * the `_flow` that the program returned, or else the input row's. */
Node *process_plan(Planner *planner, const Node *input, const ProcessCall *call);

/* Whether some rows beneath the node may get ahead of others of their transaction, which are in a
 * processor. Then only a result that can hold its changes back shows transactions whole. */
bool process_is_bypassed(Planner *planner, const Node *node);

/* For `name(TABLE input)` in FROM. */
Node *process_plan_item(Planner *planner, const Scope *input, const From *from);
