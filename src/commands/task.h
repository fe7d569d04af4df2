/* The part of a statement that works on the newest catalog, on the catalog thread if it must. An
 * execution has one at a time, and keeps it and its arena to the end. */
#pragma once

#include "commands/command.h"

#include <stdatomic.h>

typedef bool (*TaskWork)(Task *task, Error *err);

struct Task {
    /* For the work. */
    Catalog *catalog;
    Runtime *runtime;
    const Analysis *analysis;
    const Statement *statement;
    PlanContext context; /* With the snapshot that was the newest when the work began. */
    Arena arena;
    const void *input;
    const void *output;

    Execution *execution;
    TaskWork work;
    bool changes_catalog, finished, ok;
    atomic_bool canceled;
    List(Error) notices;
    Error error;
};

/* Each is called until it no longer says WAITING. Thread: loop. */
Progress task_run(Execution *execution, TaskWork work, const void *input, bool on_catalog_thread,
                  Error *err);
/* Wraps the work in one change to the catalog, then has the runtime follow it. */
Progress task_change_catalog(Execution *execution, TaskWork work, Error *err);
/* Makes way for a second task, after the first, if any, has finished. Thread: loop. */
void task_set_aside(Execution *execution);
/* Stops a change that has not begun. Both accept NULL. Thread: loop. */
void task_cancel(Task *task);
void task_destroy(Task *task);

/* A notice for the client, sent if the work succeeds: error_format(task_notice(task), ...). */
Error *task_notice(Task *task);
/* For IF [NOT] EXISTS: if `skip`, turns the error into a notice and returns true. */
MUST_CHECK bool task_skip_if(Task *task, bool skip, const Error *err);
