/* Turns the AST's expressions into typed ones. */
#pragma once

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
} Binder;

/* The result's type may still be open. */
const Expr *bind_expression(const Binder *binder, const Ast *ast);
/* The argument of the binder's clause, which has this type. */
const Expr *bind_argument(const Binder *binder, const Ast *ast, TypeId type);
/* What PostgreSQL would call its column. */
const char *ast_column_name(const Ast *ast);
/* Where it begins, which for an operator is before its own position. */
int ast_start(const Ast *ast);
