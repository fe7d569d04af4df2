/* Waits for queries to take in what their sources hold now, for FLUSH and for strict reads.
 *
 * A query's goal is fixed only once the queries that feed it have delivered theirs, so a write is
 * followed through every link of a chain. */
#pragma once

#include "runtime/query.h"

typedef struct Barrier Barrier;

typedef enum BarrierState {
    BARRIER_WAITING,
    BARRIER_PASSED,
    BARRIER_FAILED,
} BarrierState;

/* Until every query that is meant to run has delivered. */
Barrier *barrier_for_flush(Runtime *runtime);
/* Until the view shows all local writes. Fails if it, or its chain, is not being maintained. */
Barrier *barrier_for_view(Query *query);
/* Until the queries that are running have brought all local writes to the topic. */
Barrier *barrier_for_topic(Runtime *runtime, int64_t topic_id);
/* Accepts NULL. */
void barrier_destroy(Barrier *barrier);

/* Call it between steps. */
BarrierState barrier_advance(Barrier *barrier, Error *err);
/* Fails if the query, or that of a view below it, has been halted. */
MUST_CHECK bool view_check_maintained(const Query *query, Error *err);
