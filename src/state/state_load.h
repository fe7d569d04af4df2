/* Verifies a query's state files, some frames at a time, and tells each shard where its entries
 * are, for when it is first used. Passes over the state of any table that is not listed.
 *
 * Call order: state_load_begin; while state_load_next gives frames, state_load_read for each of
 * them and then state_load_apply for each key group; state_load_end. The calls of one kind may run
 * side by side. Thread: any but loop. */
#pragma once

#include "state/state_files.h"

typedef struct StateLoad StateLoad;

/* Borrows the prefix and the tables. */
StateLoad *state_load_begin(StateFiles files, const char *prefix, const StateTableList *tables);
/* How many frames come next; 0 after the last, or after a fault. */
size_t state_load_next(StateLoad *load);
void state_load_read(StateLoad *load, size_t frame);
void state_load_apply(StateLoad *load, int group);
/* Frees it, and reports any fault. */
MUST_CHECK bool state_load_end(StateLoad *load, Error *err);
