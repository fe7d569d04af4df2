/* The items of FROM that have files of their own. */
#pragma once

#include "sql/select.h"

/* from_join.c */
MUST_CHECK bool from_plan_join(Planner *planner, const From *from, const Reach *reach,
                               Scope *scope);

/* from_function.c. Binds a function's columns, which can read `left`; that may be NULL. */
MUST_CHECK bool from_bind_function(Planner *planner, const From *from, const Scope *left,
                                   Outputs *columns);
/* Gives the scope of those columns alone, but over a node that has the input's first. `input` is
 * NULL for a function by itself. */
MUST_CHECK bool from_plan_function(Planner *planner, const From *from, Node *input, Outputs columns,
                                   bool keeps_empty, Scope *scope);
/* Adds a column for each field of a struct. */
void from_add_fields(Planner *planner, const Expr *element, Outputs *columns);
