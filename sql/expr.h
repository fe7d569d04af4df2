/* Bound expressions: typed, immutable trees. Their depth is capped, so passes may recurse. */
#pragma once

#include "functions/scalar.h"

typedef enum ExprKind {
    EXPR_COLUMN,    /* Column `index` of the input. */
    EXPR_CONSTANT,  /* `value`. */
    EXPR_PARAMETER, /* $(index + 1). */
    EXPR_CALL,      /* `function`; if that is NULL, args[0] as it is, under a new type. */
    /* The rest have any number of arguments, and evaluate each only for the rows that need it. */
    EXPR_AND,
    EXPR_OR,
    EXPR_COALESCE,
    EXPR_CASE, /* Pairs of condition and result; then the ELSE, if the count is odd. */
    /* Only while a statement is planned. `index` names the planner's record of it, and `args` are
     * all the expressions of the query around it that it depends on. */
    EXPR_SUBQUERY,
    EXPR_WINDOW_CALL,
    EXPR_OUTER_COLUMN,
} ExprKind;

/* When a result is worth keeping for the expression's other uses in the same node. */
typedef enum Reuse {
    REUSE_NEVER,    /* It has no other. */
    REUSE_IF_WHOLE, /* If it was computed for all rows: it costs less than merging results would. */
    REUSE_BY_ROW,
} Reuse;

typedef struct Expr {
    ExprKind kind;
    Type type; /* Never TYPE_UNKNOWN in a finished plan. */
    int index;
    Value value;
    const ScalarFunction *function;
    const struct Expr *const *args;
    int arg_count;
    Reuse reuse;
} Expr;
