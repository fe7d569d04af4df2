/* The rows of an execution's plan, as the runtime makes them. Thread: loop. */
#pragma once

#include "commands/command.h"

typedef struct ResultRequest {
    const Plan *plan;
    RowEncoder encoder;
    bool strict; /* Whatever the session's read_consistency. */
    /* If not NULL, the plan's table shows only the rows with these keys. They are borrowed. */
    const Slice *only_keys;
    size_t only_key_count;
} ResultRequest;

/* It keeps the execution alive until no worker uses it. */
Result *result_open(Execution *execution, RowEncoder encoder);
Result *result_open_requested(Execution *execution, const ResultRequest *request);
/* Adds all of a snapshot's rows to a buffer, as long as the transaction has room to write that much
 * to the relation. It uses the execution's `result`. Call it until it no longer says WAITING. */
Progress result_collect(Execution *execution, const ResultRequest *request, const Relation *written,
                        Buffer *rows, uint64_t *count, Error *err);
/* Has no rows, and ends when FLUSH does. */
Result *result_open_flush(Execution *execution);
/* `out` is empty on entry. */
Progress result_next(Result *result, Output *out, Error *err);
/* Accepts NULL. */
void result_close(Result *result);
