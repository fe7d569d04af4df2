/* What the binder asks of the queries around and within the one that it is binding. */
#pragma once

#include "sql/bind.h"

/* A scalar subquery, IN, EXISTS, ANY, ALL or ARRAY(subquery). */
const Expr *subquery_bind(const Binder *binder, const Ast *ast);
/* Whether a query around this one has the column. If so, *out is it, or NULL after an error. */
bool outer_column_bind(const Binder *binder, const Ast *ast, const Expr **out);
/* GROUPING(...). */
const Expr *grouping_call_bind(const Binder *binder, const Ast *ast);
