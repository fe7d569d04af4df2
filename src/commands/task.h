/* The part of a statement that works on the newest catalog, on the catalog thread if it must. An
 * execution has one at a time, and keeps it and its arena to the end.
 *
 * No thread that others wait for may wait for a network. A statement that must does so first, in an
 * errand: a task on a thread of its own. A cancelled statement ends at once, and leaves its errand
 * to run out. An errand holds no lock, so what it saw in the catalog may have changed afterwards.
 */
#pragma once

#include "commands/command.h"

#include <stdatomic.h>

typedef bool (*TaskWork)(Task *task, Error *err);

/* Joins each of an execution's changes to the catalog, so that what it adds is made with that
 * change or not at all. Thread: catalog. */
typedef struct Rider {
    TaskWork before, after;
    void *context;
} Rider;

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
    /* A rider may set these: the query that an INSERT replaces, and that the query which the
     * statement replaces has never run, and so has nothing to lose or to repeat. */
    const QueryEntry *predecessor;
    bool replaces_unstarted;

    Execution *execution;
    TaskWork work;
    bool changes_catalog, finished, ok;
    pthread_t thread; /* An errand's. */
    atomic_bool canceled;
    List(Error) notices;
    Error error;
};

/* Each is called until it no longer says WAITING. Thread: loop. */
Progress task_run(Execution *execution, TaskWork work, const void *input, bool on_catalog_thread,
                  Error *err);
/* Wraps the work in one change to the catalog, then has the runtime follow it. */
Progress task_change_catalog(Execution *execution, TaskWork work, Error *err);
/* Runs the execution's one errand, and then keeps saying DONE. A task that follows finds the
 * errand's output as its `input`. Every wait in the work must have a time-out. */
Progress task_run_errand(Execution *execution, TaskWork work, const void *input, Error *err);
/* Makes way for a second task, after the first, if any, has finished. Thread: loop. */
void task_set_aside(Execution *execution);
/* Stops a change that has not begun. Both accept NULL. Thread: loop. */
void task_cancel(Task *task);
void task_destroy(Task *task);

/* Fails if the statement has been cancelled. An errand asks before each thing that it changes. */
MUST_CHECK bool task_check_wanted(const Task *task, Error *err);

/* A notice for the client, sent if the work succeeds: error_format(task_notice(task), ...). */
Error *task_notice(Task *task);
/* For IF [NOT] EXISTS: if `skip`, turns the error into a notice and returns true. */
MUST_CHECK bool task_skip_if(Task *task, bool skip, const Error *err);
/* For a CREATE whose name is taken: fails, or under IF NOT EXISTS gives a notice. */
MUST_CHECK bool task_refuse_duplicate(Task *task, const char *sqlstate, const char *noun,
                                      Error *err);
