/* Checks the context's actor where a statement comes to a relation or a function, so that no way of
 * naming one can pass by. Without an actor, all is allowed. */
#pragma once

#include "sql/planning.h"

/* What the actor gets to read: the relation, or a view of its own part of it. NULL on failure. */
const Relation *admit_relation(Planner *planner, const Relation *relation, int position);
MUST_CHECK bool admit_function(Planner *planner, const FunctionEntry *function, int position);
/* Who a plain view reads as. */
const Actor *admit_view_owner(Planner *planner, const Relation *view);
