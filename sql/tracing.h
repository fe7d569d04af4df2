/* QUERY WITH ('trace' = true). Each scan then has one more hidden column, the basis, which rides
 * along to the sink; there the runtime compares each row with it. Other plans are left as they are.
 */
#pragma once

#include "sql/node.h"

#define TRACE_BASIS_NAME "trace_basis"

bool tracing_is_on(const Planner *planner);
/* The node's basis, or a NULL if its rows come from no one event. */
const Expr *tracing_basis(Planner *planner, const Node *node);
/* Adds the input's basis to the outputs, if it has one. */
void tracing_carry(Planner *planner, const Node *input, Outputs *outputs);
/* As node_project(). When tracing, a last column is sure to be the basis. */
Node *tracing_project(Planner *planner, const Node *input, Outputs outputs);
/* The visible columns and the basis, for a PLAN_NET. */
Node *tracing_drop_hidden(Planner *planner, const Node *rows);
