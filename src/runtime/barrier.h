/* Waits for queries to take in what their sources hold now, for FLUSH and for strict reads.
 *
 * A query's goal is fixed only once the queries that feed it have delivered theirs, so a write is
 * followed through every link of a chain. */
#pragma once

#include "runtime/query.h"

typedef enum BarrierState {
    BARRIER_WAITING,
    BARRIER_PASSED,
    BARRIER_FAILED,
} BarrierState;

/* Until every query that is meant to run has delivered. */
Barrier *barrier_for_flush(Runtime *runtime);
/* Until all local writes have reached these views, and those of these topics that are read only to
 * their present end. Fails if a view, or its chain, is not being maintained. */
Barrier *barrier_for_read(Runtime *runtime, const InputList *inputs);
/* Until they have reached the topics that temporal joins look up. */
Barrier *barrier_for_lookups(Runtime *runtime, const Input *inputs, size_t count);
/* Accepts NULL. */
void barrier_destroy(Barrier *barrier);

/* Call it between steps. */
BarrierState barrier_advance(Barrier *barrier, Error *err);
/* Whether a strict read of the query's view would go ahead now, and nothing behind it has a fault.
 * If so, adds the local topics behind it, for the caller to release. */
bool view_is_fresh(Query *query, OpenTopicList *topics);
/* Fails if the query, or that of a view below it, has been halted. */
MUST_CHECK bool view_check_maintained(Query *query, Error *err);
