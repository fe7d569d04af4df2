/* Turns the subqueries and outer values in bound expressions into joins. The node that is given
 * back has its input's columns in their places, and more. All that can fail has been checked when
 * they were bound. */
#pragma once

#include "sql/relational/correlation.h"

typedef enum SubqueryKind {
    SUBQUERY_SCALAR,
    SUBQUERY_EXISTS,
    SUBQUERY_ANY, /* ALL is NOT ANY of the opposite test. */
} SubqueryKind;

/* The arguments of its EXPR_SUBQUERY are the frame's values, and then the operands of ANY. */
typedef struct Subquery {
    SubqueryKind kind;
    Frame *frame;
    Node *rows;
    /* For ANY: for each operand, a call on it and on that column of `rows`... */
    Exprs tests;
    bool negates_test; /* ...which must be false, and not true, for a match. */

    int use_count; /* SQL's shorthands can repeat an operand. */
    const Expr *lowered;
} Subquery;

typedef List(const Expr **) ExprPlaces;

ExprPlaces lowering_places(Planner *planner, Outputs *outputs);
ExprPlaces lowering_list_places(Planner *planner, Exprs *exprs);
/* Replaces the expressions in those places. */
Node *lowering_apply(Planner *planner, Node *node, const ExprPlaces *places);
/* Filters by the conjuncts. Leaves in the list, lowered, those that read the clock or are random.
 */
Node *lowering_filter(Planner *planner, Node *node, Exprs *conjuncts);
/* For a PLAN_VALUES whose cells may have subqueries or outer values. */
Node *lowering_values(Planner *planner, Node *values);

/* lower_scalar.c. `values` are the frame's, over *node. */
const Expr *lowering_scalar(Planner *planner, const Subquery *subquery, Node **node, Exprs *values);
/* If `rows` has exactly one row for each outer row, by the shape of its plan, adds what that needs
 * to *node and gives its columns. */
bool lowering_single_row(Planner *planner, Frame *frame, Node *rows, Node **node, Exprs *values,
                         Exprs *columns);

/* lower_test.c. `args` are the EXPR_SUBQUERY's, over *node. */
/* With `only_truth`, the result may be false where it should be NULL. */
const Expr *lowering_test(Planner *planner, const Subquery *subquery, Node **node, Exprs *args,
                          bool only_truth);
/* Keeps the rows for which the test is true, or with `negated`, false. */
Node *lowering_test_filter(Planner *planner, const Subquery *subquery, Node *node, Exprs *args,
                           bool negated);
/* Joins an outer query to its subquery. `condition`, over the pair, may be NULL. */
Node *lowering_join(Planner *planner, JoinKind kind, const Frame *frame, Node *outer,
                    const Exprs *values, Node *rows, const Expr *condition);
