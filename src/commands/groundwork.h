/* What a statement that creates a relation or a query must first learn from other servers, or have
 * them do. Only one that involves a remote store or a schema registry runs an errand for it. */
#pragma once

#include "commands/definition.h"
#include "commands/task.h"

/* It lives in the errand's arena. */
typedef struct Groundwork {
    const Statement *statement; /* With the columns that it left to a schema. */
    Properties fixed_schemas;   /* For the new relation. */
} Groundwork;

/* Like task_change_catalog(), after the errand if the statement needs one. Thread: loop. */
Progress groundwork_then_change(Execution *execution, TaskWork work, Error *err);
/* For that change's work. All but `statement` is empty if there was no errand, which may also be
 * because the catalog has changed since. Thread: catalog. */
Groundwork groundwork_of(const Task *task);

/* The two steps of that, for a statement that holds others. Thread: any, and an errand's. */
bool groundwork_is_needed(Task *task);
MUST_CHECK bool groundwork_lay(Task *errand, Error *err);

/* remote_topic.c. Creates the definition's topic if its remote store lacks it, and otherwise checks
 * it against the stated properties. Thread: an errand's. */
MUST_CHECK bool remote_topic_ensure(Task *errand, const Definition *definition, Error *err);
