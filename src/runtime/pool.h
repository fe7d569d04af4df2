/* The fixed pool of workers. The thread that runs the steps is one of them, so work that is a
 * single task needs no hand-off. */
#pragma once

#include "base/arena.h"

typedef struct Worker {
    Arena scratch;    /* Empty between tasks. */
    Arena step_arena; /* Lives until pool_end_step(). */
} Worker;

typedef struct Pool Pool;
typedef void (*Task)(void *context, size_t index, Worker *worker);

Pool *pool_create(int worker_count);
void pool_destroy(Pool *pool);

/* The rest are for the one thread that runs the steps. Thread: worker. */

/* Runs the task for each index below `count`, and returns when all have ended. */
void pool_run(Pool *pool, size_t count, Task task, void *context);
/* The same, without waking any other worker. */
void pool_run_alone(Pool *pool, size_t count, Task task, void *context);
Worker *pool_own_worker(Pool *pool);
/* Empties the step arenas. With `release`, their memory goes back to the system too. */
void pool_end_step(Pool *pool, bool release);
/* Memory has run short, so the next pool_end_step() gives back all that it can. */
void pool_release_soon(Pool *pool);
