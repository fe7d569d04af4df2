/* Turns the AST's expressions into typed ones. */
#pragma once

#include "sql/grouping/aggregation.h"
#include "sql/scope.h"

/* What a query's expressions have asked of its GROUP BY. Until it is grouped, the result of call i
 * stands as a column i places past the scope's last. */
typedef struct Grouping {
    Aggregations calls;
    int *positions; /* For each column of the scope, where it was last named outside a call. */
} Grouping;

typedef struct Binder {
    Planner *planner;
    const Scope *scope; /* NULL where no column can be seen. */
    Grouping *grouping; /* NULL where aggregates are not allowed. */
    const char *clause; /* For messages. */
    bool allows_windows;
    /* If set, it is offered every part of an expression first. If it gives true, *out is the part's
     * meaning, or NULL after an error. */
    bool (*intercept)(const struct Binder *binder, const Ast *ast, const Expr **out);
    void *intercept_context;
} Binder;

typedef struct Arguments {
    const Expr **exprs;
    int *positions;
    int count;
} Arguments;

MUST_CHECK bool bind_arguments(const Binder *binder, const Ast *ast, Arguments *args);
/* The result's type may still be open. */
const Expr *bind_expression(const Binder *binder, const Ast *ast);
/* The argument of the binder's clause, which has this type. */
const Expr *bind_argument(const Binder *binder, const Ast *ast, TypeId type);
/* The value for a column, which may be DEFAULT if the column is the planner's sink's. */
const Expr *bind_for_column(const Binder *binder, const Ast *ast, const Column *column);
/* Refuses the clauses that only the call of an aggregate or a window function can have. */
MUST_CHECK bool bind_check_plain(Planner *planner, const Ast *call);
/* A binder for an expression that is evaluated outside any query, and so can have no subquery. */
Binder bind_alone(Planner *planner, const Scope *scope, const char *clause);
/* What PostgreSQL would call its column. */
const char *ast_column_name(const Ast *ast);
/* Where it begins, which for an operator is before its own position. */
int ast_start(const Ast *ast);
