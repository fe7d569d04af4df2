/* What applications and pipelines share: each is one query, named by its statement, whose plan has
 * parts. Thread: catalog. */
#pragma once

#include "commands/task.h"

/* The query that has the statement's name and has not been terminated, or NULL. Thread: any. */
const QueryEntry *composite_namesake(const CatalogSnapshot *snapshot, const Statement *statement);
/* Refuses that query, unless the statement may replace it. */
MUST_CHECK bool composite_check_name(Task *task, Error *err);

typedef const Plan *(*CompositePlanner)(const PlanContext *context, const Statement *statement,
                                        Error *err);

/* Adds the task's statement as a query. `own` has the properties that only its kind takes. */
MUST_CHECK bool composite_define(Task *task, CompositePlanner planner, const PropertySpec *own,
                                 Error *err);
