/* What the parts of the runtime share.
 *
 * One worker, the stepper, owns all of this and runs rounds. In a round it steps every query that
 * has work, level by level (a reader of a view is one level above the view), dealing the work to
 * the pool. As all queries step together and reads of views run in the same rounds, a client sees
 * views only between steps, and needs no lock to do so; but see resting_views.h.
 * Others talk to the stepper by its mailbox. Unless a header says otherwise, the runtime's inner
 * calls are the stepper's. */
#pragma once

#include "base/clock.h"
#include "runtime/pool.h"
#include "runtime/runtime.h"

#include <stdatomic.h>

typedef struct Committer Committer;
typedef struct Query Query;
typedef struct Reading Reading;
typedef struct RestingViews RestingViews;
typedef struct Topics Topics;

struct Runtime {
    RuntimeConfig config;
    Catalog *catalog;
    Mailbox *mailbox;
    pthread_t stepper;
    Pool *pool;
    struct Stores *stores;
    Topics *topics;
    Committer *committer;
    RestingViews *resting;

    /* Held to change `queries` or a query's published status, and by other threads to read them. */
    pthread_mutex_t status_lock;
    List(Query *) queries; /* One for each in the catalog, with all its versions. */
    int64_t known_number;  /* Of the last of the catalog's queries that those stand for. */
    uint64_t last_visit;
    List(Reading *) readings;
    List(struct OpenTopic *) watched; /* The topics that have readers. */
    uint64_t frozen_number;           /* Of the local store, when their extents were last taken. */
    int64_t dead_letters_id;          /* Of its topic. */
    size_t state_size;
    int64_t next_trim_us;
    uint64_t step_number;
    size_t appends_under_way;
    size_t replay_count;                     /* See replay.h. */
    List(struct ProcessPool *) closed_pools; /* Whose processes may still be ending. */
    atomic_int process_count;                /* Of all pools. */

    int64_t now_us;        /* Steady time, as of this round's level. */
    int64_t next_round_us; /* The latest that the next round may start. */
    atomic_bool poked;
    atomic_bool stopping;
};

static inline void runtime_wake_by(Runtime *runtime, int64_t steady_us)
{
    runtime->next_round_us = MIN(runtime->next_round_us, steady_us);
}

/* Whether the time has come. If not, there will be a round when it does. */
static inline bool runtime_is_due(Runtime *runtime, int64_t steady_us)
{
    if (steady_us > runtime->now_us)
        runtime_wake_by(runtime, steady_us);
    return steady_us <= runtime->now_us;
}

/* Asks for a round. Thread: any. */
void runtime_poke(Runtime *runtime);

/* The wait before the next try, given the wait before this one, or 0. */
static inline int64_t next_backoff_us(int64_t last_us)
{
    return MIN(MAX(2 * last_us, 100 * US_PER_MS), 5 * US_PER_SECOND);
}
