/* Plans window functions, top-N and de-duplication. */
#pragma once

#include "sql/bind.h"
#include "sql/node.h"

/* Whether the name is that of a function which is meant to be called with OVER. */
bool over_function_exists(const char *name);
/* A call with OVER. Gives an EXPR_WINDOW_CALL, whose arguments are all of its expressions. */
const Expr *over_bind(const Binder *binder, const Ast *ast);
/* Adds the nodes that compute the window calls, and puts their columns in the calls' places in the
 * list. The input's columns keep theirs. */
Node *over_lower(Planner *planner, Node *input, Exprs calls);
/* For conjuncts that have stopped at a PLAN_OVER, and still have to be applied. If they bound its
 * rank, gives a top-N with the same columns; else NULL, which is no failure. */
Node *over_absorb_filter(Planner *planner, Node *node, const Exprs *conjuncts);

/* ORDER BY ... LIMIT, kept up to date. `limit` and `offset` are BIGINT, without columns, and either
 * may be NULL. Gives the input's columns. */
Node *rank_limit(Planner *planner, Node *input, const SortKey *keys, int key_count,
                 const Expr *limit, const Expr *offset);
/* The same for each partition, which is named by columns. A negative limit is none. */
Node *rank_first(Planner *planner, Node *input, const int *partition, int partition_count,
                 const SortKey *keys, int key_count, int64_t limit, int64_t offset);
