/* Rows have no order here, but users count on one where PostgreSQL keeps it: an aggregate that
 * lists rows follows the ORDER BY of the subquery that it reads, or the order of a set-returning
 * function. The planner notes the keys that give such an order, for the aggregate to sort by. */
#pragma once

#include "sql/relational/query.h"

typedef struct InputOrder {
    const Node *node;
    const SortKey *keys; /* Of the node's columns, hidden ones too. */
    size_t count;
} InputOrder;

void input_order_note(Planner *planner, const Node *node, const SortKey *keys, size_t count);
/* Its `count` is 0 if none was noted. */
InputOrder input_order_of(Planner *planner, const Node *node);
/* Gives it to a call without an ORDER BY, if that is one that lists its rows. */
void input_order_apply(Planner *planner, const Node *input, Aggregation *call);
/* Plans FROM. A set-returning function's rows are numbered, if their order can show. */
MUST_CHECK bool input_order_plan_from(Query *query, const Reach *reach);
