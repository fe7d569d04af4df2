/* Plans aggregates. */
#pragma once

#include "sql/bind.h"

/* Binds a call for whoever computes it: `binder` binds its arguments, FILTER and ORDER BY. */
MUST_CHECK bool bind_aggregation(const Binder *binder, const Ast *ast, Aggregation *call);
/* Adds the call to the binder's grouping. */
const Expr *bind_aggregate(const Binder *binder, const Ast *ast);
/* Gives the keys; from *first_call on, the calls' results; and hidden columns between and after. */
Node *node_aggregate(Planner *planner, const Node *input, Outputs keys, const Aggregations *calls,
                     int *first_call, int position);
