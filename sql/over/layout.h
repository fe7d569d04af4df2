/* What PLAN_OVER and PLAN_RANK are both planned with: the columns that the node reads go first, and
 * its sort keys decide when it can give its rows. */
#pragma once

#include "sql/node.h"
#include "sql/over/plan.h"

typedef struct Layout {
    Planner *planner;
    const Node *input;
    Outputs columns; /* Over the input: the node's own, and in the end the rest. */
    int *places;     /* Where each of the input's columns ends up. */
    Ordering ordering;
} Layout;

/* `exprs` are over the input: the partition's, and those that the keys' columns name. The pace is
 * the earliest that the order allows. */
Layout layout_start(Planner *planner, const Node *input, const Expr *const *exprs,
                    int partition_count, const SortKey *keys, int key_count);
/* Gives the expression's column, adding it if need be. */
int layout_add(Layout *layout, const Expr *expr);
/* A node of the kind, over the layout's columns, that adds these. */
Node *layout_node(Layout *layout, PlanKind kind, const Column *added, int added_count);
/* The input's columns in their places again, and then those that the node added. */
Node *layout_restore(const Layout *layout, const Node *node);

/* Sets what follows from the ordering, and begins the node's meaning with it. */
void ordering_apply(const Ordering *ordering, Node *node);
/* For EXPLAIN: " partition by a order by b DESC, at the end". */
const char *ordering_describe(Planner *planner, const Ordering *ordering, const Node *node);
/* Keys the node by its partition and, unless that is -1, one more column. */
void ordering_set_key(Planner *planner, const Ordering *ordering, Node *node, int column);
