/* The processes that one operator's rows go through, and the thread that talks to them.
 *
 * A pool holds nothing that its operator's tables do not imply, so it can be closed at any time and
 * another be given the same parcels. No call here waits for a process. Thread: worker. */
#pragma once

#include "exec/operator.h"
#include "runtime/engine.h"
#include "runtime/processors/parcel.h"
#include "sql/process/plan.h"

typedef struct ProcessPool ProcessPool;

typedef struct PoolStatus {
    size_t ready;  /* How many of all its parcels have their answers. */
    double row_us; /* What one row takes one process; 0 until that is known. */
    OperatorLoad load;
    const Error *fault; /* Why it has given up; else NULL. It lasts until the pool is closed. */
} PoolStatus;

/* Copies its arguments. `query_id` is NULL for a client's query, and `state` empty if there is
 * none. The pool asks for a round when parcels become ready, and when it gives up. */
ProcessPool *process_pool_open(Runtime *runtime, const ProcessPlan *plan, const char *query_id,
                               Slice state);
void process_pool_submit(ProcessPool *pool, Parcel *const *parcels, size_t count);
PoolStatus process_pool_status(ProcessPool *pool);
/* Its processes end in the background, and then it frees the parcels. */
void process_pool_close_take(ProcessPool *pool, Parcels *parcels);

/* Frees the closed pools that have ended. With `all`, waits for the others too. */
void process_pools_reap(Runtime *runtime, bool all);
