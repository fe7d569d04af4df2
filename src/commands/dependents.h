/* What hangs on a relation or function that is being replaced. Queries, plain views, functions and
 * defaults are all kept as text, and planned again when they are needed. Thread: catalog. */
#pragma once

#include "commands/task.h"

/* One of the ids is 0. */
typedef struct Replaced {
    int64_t relation_id, function_id;
    const char *noun, *name;
} Replaced;

/* Refuses if a query that has not been terminated uses it: its state would no longer fit. */
MUST_CHECK bool dependents_check_no_query(const Task *task, Replaced replaced, Error *err);
/* Refuses a new definition that uses the old one. */
MUST_CHECK bool dependents_check_no_cycle(const Dependencies *uses, Replaced replaced, Error *err);
/* Once the open change holds the new definition: checks that the views, functions and defaults
 * that use it still work, and stores what they now use. */
MUST_CHECK bool dependents_refresh(Task *task, Replaced replaced, Error *err);
