/* Starts, watches and ends a pool's processes.
 *
 * One that fails is replaced. But when several in a row fail with no row to blame, and before any
 * of their work was kept, the program itself is broken. Then the supervisor gives up, so that no
 * error policy drops good rows for it. Thread: a pool's, after supervisor_init(). */
#pragma once

#include "runtime/engine.h"
#include "runtime/processors/dispatch.h"
#include "runtime/processors/scaler.h"

typedef struct Supervisor {
    Runtime *runtime;
    Dispatcher dispatcher;
    Scaler scaler;
    Remarks remarks;
    List(Instance *) instances;
    List(struct pollfd) watched;
    int64_t next_tick_us, next_start_us;
    int futile_count;
    bool has_failed;
    Error fault; /* Unchanged once it has failed. */
} Supervisor;

/* Borrows the name and the program's. */
void supervisor_init(Supervisor *self, Runtime *runtime, const char *name,
                     const ProcessorOptions *options, const char *query_id, Slice state);
/* Ends the processes, which takes a second at most. */
void supervisor_deinit(Supervisor *self);

/* Does all that is due, and returns the steady time at which more will be; INT64_MAX for none. */
int64_t supervisor_act(Supervisor *self);
/* Waits until then for the processes, and serves them. Returns whether the doorbell, which may be
 * -1, can be read. */
bool supervisor_wait(Supervisor *self, int doorbell, int64_t deadline_us);
OperatorLoad supervisor_load(const Supervisor *self);
