/* Rebuilds a damaged checkpoint's state from the query's sources.
 *
 * The commit record is intact, and says how far the query had read. With empty tables it reads
 * again from where it first began to exactly there, and all that it makes is dropped: its sinks and
 * dead letters have that already. Then it goes on as if it had been restored.
 *
 * Until then it is not `restored`, so nothing reads its view and it commits nothing: after a crash
 * the same damage is found again. The views that it reads stand still, as they keep no past. */
#pragma once

#include "runtime/query.h"

/* `err` says why the state of the query's new job could not be loaded. False if a replay cannot
 * mend that, and `err` then says why not. */
MUST_CHECK bool replay_begin(Query *query, const QueryEntry *entry, Error *err);
/* In place of taking a step's yield. */
void replay_drop_yield(Query *query);
/* Once in each round, before the query's step: ends a replay that is done, or has been halted. */
void replay_tend(Query *query);
/* Leaves the query with no job, and with its checkpoint as it was. */
void replay_abandon(Query *query);
/* For a fault during a replay: adds the damage that it was to mend. */
void replay_explain(const Query *query, Error *err);
/* Whether a replay needs this query's view to stand still. */
bool replay_pauses(const Query *query);
