/* Plans aggregates. */
#pragma once

#include "sql/bind.h"

const Expr *bind_aggregate(const Binder *binder, const Ast *ast);
/* Gives the keys; from *first_call on, the calls' results; and hidden columns between and after. */
Node *node_aggregate(Planner *planner, const Node *input, Outputs keys, const Aggregations *calls,
                     int *first_call, int position);
