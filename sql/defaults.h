/* Columns' defaults. */
#pragma once

#include "sql/planning.h"

/* An expression without columns; a NULL of the column's type if it has no default. */
const Expr *default_bind(Planner *planner, const Relation *relation, int column, int position);
