/* Lets a snapshot read only part of a view or table. */
#pragma once

#include "sql/node.h"

/* Gives the scan a key to look up, or else a range of an index, if the filter on it allows. */
void lookup_choose(Planner *planner, PlanNode *scan, const Expr *predicate);
