/* Persistent queries, as statements make, find and control them. */
#pragma once

#include "commands/task.h"

/* Adds the query that the task's statement asks for. `properties` are those from the sink's WITH.
 * Thread, for these three: catalog. */
MUST_CHECK bool query_define(Task *task, const Plan *plan, const Relation *sink,
                             const Properties *properties, Error *err);
/* The work of a continuous INSERT ... SELECT. */
MUST_CHECK bool query_define_for_insert(Task *task, Error *err);
/* `reason` goes into the query's events. */
MUST_CHECK bool query_control(Task *task, const QueryEntry *query, QueryTrigger trigger,
                              const char *reason, Error *err);

/* The query that the statement names by id, name or name:version. Thread: any. */
MUST_CHECK const QueryEntry *resolve_query(const CatalogSnapshot *snapshot,
                                           const Statement *statement, Error *err);
