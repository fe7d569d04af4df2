/* Where a table's internal query starts. Thread: any. */
#pragma once

#include "sql/plan.h"

/* As runtime_fix_bounds(), for a topic that is empty, and that the runtime has yet to open. */
const char *table_bounds(const Plan *plan, Arena *arena, Error *err);
