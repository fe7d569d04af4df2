/* Gathers stored rows into batches, on their way out of an operator. It lives on the stack, and the
 * rows must stay in place until it is flushed. Thread: worker. */
#pragma once

#include "exec/operator.h"

typedef struct RowQueue RowQueue;

/* Makes the queued rows a batch in the lane's scratch arena, and emits it. */
typedef bool (*RowQueueEmit)(RowQueue *queue, Error *err);

struct RowQueue {
    Operator *owner;
    Lane *lane;
    RowQueueEmit emit;
    uint32_t count;
    const char *rows[BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
};

void row_queue_init(RowQueue *queue, Operator *owner, Lane *lane, RowQueueEmit emit);
MUST_CHECK bool row_queue_flush(RowQueue *queue, Error *err);

MUST_CHECK static inline bool row_queue_add(RowQueue *queue, const char *row, int64_t weight,
                                            Error *err)
{
    queue->rows[queue->count] = row;
    queue->weights[queue->count++] = weight;
    return queue->count < queue->owner->flow->setup.batch_rows || row_queue_flush(queue, err);
}

/* Adds the row as often as the weight says, each time with a weight of +1 or -1. */
MUST_CHECK static inline bool row_queue_add_copies(RowQueue *queue, const char *row, int64_t weight,
                                                   Error *err)
{
    for (int64_t left = llabs(weight); left > 0 && !queue->lane->satisfied; left--)
        if (!row_queue_add(queue, row, weight < 0 ? -1 : 1, err))
            return false;
    return true;
}

/* Adds the values of a shard's entries. EMIT_CHANGES: for each that the step changed, a retraction
 * of the old and an insert of the new. EMIT_AT_END: all, once the input ends. */
MUST_CHECK bool row_queue_add_due(RowQueue *queue, const StateTable *table, size_t group, Emit emit,
                                  Error *err);

/* For a RowQueueEmit: a batch of the owner's columns, with the first `count` read from the rows. */
Batch row_queue_decode(RowQueue *queue, int count, Vector **columns);
/* The RowQueueEmit for rows that hold just the owner's columns. */
bool row_queue_emit_plain(RowQueue *queue, Error *err);
