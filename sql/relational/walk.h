/* Visits everything within a piece of syntax, subqueries too. */
#pragma once

#include "sql/ast.h"

/* Either hook may be NULL. */
typedef struct Walker {
    void (*visit_expr)(void *context, const Ast *ast);
    void (*visit_from)(void *context, const From *from);
    void *context;
} Walker;

void walk_select(const Walker *walker, const Select *select);
/* `ast` may be NULL. */
void walk_expr(const Walker *walker, const Ast *ast);
bool walk_finds_subquery(const Ast *ast);
