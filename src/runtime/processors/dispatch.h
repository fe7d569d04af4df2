/* Deals a pool's rows to its processes, takes their answers, and decides what a failure means.
 *
 * When a process fails, what it had not answered goes out again. It may have failed on any row that
 * it had read, as its last answers can be lost with it. So the rows of its oldest portion then go
 * alone, and only a row that fails alone is blamed.
 *
 * A stateful program's answers count only once it has saved the state that follows them. After a
 * failure its successor is given the last state, and every row since then. Thread: a pool's. */
#pragma once

#include "exec/operator.h"
#include "runtime/processors/backlog.h"
#include "runtime/processors/instance.h"
#include "sql/process/options.h"

typedef struct Dispatcher {
    ProcessorOptions options;
    size_t memory_limit;
    int64_t now_us; /* Steady; its owner keeps it. */
    Backlog backlog;
    OperatorLoad load;
    size_t held_size; /* Of the answers since a parcel last became ready. */

    /* Sums over recent portions, in which the older count for less. */
    double recent_us, recent_rows;
    bool pace_is_rough; /* It includes the start of a process. */

    Portions unsaved;
    Buffer restore;       /* The line that gives the last state back; empty if there is none. */
    int64_t save_rest_us; /* Between saves, so that they take a tenth of the time at most. */
    int64_t save_due_us, closing_save_due_us;
} Dispatcher;

/* `state` is empty if none has been saved. */
void dispatcher_init(Dispatcher *self, const ProcessorOptions *options, size_t memory_limit,
                     Slice state);
void dispatcher_deinit(Dispatcher *self);
/* What one row takes one process; 0 until that is known. */
double dispatcher_row_us(const Dispatcher *self);

/* For a process that has just started. */
void dispatcher_greet(Dispatcher *self, Instance *instance);
/* Gives it work until it has this many portions. */
void dispatcher_feed(Dispatcher *self, Instance *instance, int depth);

typedef enum Verdict {
    VERDICT_GOOD,
    VERDICT_RESTART, /* The process must go. */
    VERDICT_FATAL,   /* The query cannot go on. */
} Verdict;

/* Takes the lines that have been read. The error says what the program did. */
Verdict dispatcher_take_answers(Dispatcher *self, Instance *instance, Error *err);
/* Takes back the work of a process that has failed. Returns whether a row may be the cause. */
bool dispatcher_recall(Dispatcher *self, Instance *instance, const char *cause);
