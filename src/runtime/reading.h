/* A client's SELECT or FLUSH, while the runtime works on it. */
#pragma once

#include "base/buffer.h"
#include "exec/dataflow.h"
#include "runtime/runtime.h"

/* Turns result rows into the bytes that a front end sends. `encode` runs on several workers at
 * once. It sees only the plan's result columns, and no weights. */
typedef struct RowEncoder {
    bool (*encode)(const void *context, const Batch *batch, Buffer *out, Error *err);
    const void *context;
} RowEncoder;

/* All that it points to stays valid until `closed` has run. */
typedef struct ReadingRequest {
    const Plan *plan;
    /* sys.dead_letters needs no rows here: it is planned as a snapshot of its topic. */
    Bindings bindings;
    FunctionContext context;
    bool strict; /* read_consistency. */
    RowEncoder encoder;
    Callback wake;   /* Runs on any thread when reading_take() may have news. */
    Callback closed; /* Runs on any thread, once, after reading_close(). Nothing runs after it. */
} ReadingRequest;

/* Leaves out the plan's hidden columns. Thread: any. */
MUST_CHECK bool reading_encode(const ReadingRequest *request, const Batch *batch, Buffer *out,
                               Error *err);

typedef struct Reading Reading;

typedef enum ReadingState {
    READING_WAITING, /* `wake` will run. */
    READING_ROWS,
    READING_DONE,
    READING_FAILED,
} ReadingState;

/* Thread, for all of these: loop. */
Reading *reading_start(Runtime *runtime, const ReadingRequest *request);
/* FLUSH: a reading without rows, done when all that the sources hold now has reached every sink. */
Reading *reading_start_flush(Runtime *runtime, Callback wake, Callback closed);
/* With READING_ROWS, gives the next rows to the caller; `rows` is empty on entry. A query whose
 * rows are not taken pauses. */
ReadingState reading_take(Reading *reading, Buffer *rows, uint64_t *count, Error *err);
/* Cancels it, if it still runs. */
void reading_close(Reading *reading);
