/* Plans MATCH_RECOGNIZE. */
#pragma once

#include "sql/scope.h"

/* `input` is the scope of what the clause follows. The result's visible columns are the PARTITION
 * BY's and then the measures. */
Node *match_plan(Planner *planner, const Scope *input, const From *from);
