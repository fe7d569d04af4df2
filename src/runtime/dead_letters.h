/* What becomes of a row that cannot go on: its query fails with the cause, or it is counted and,
 * unless the policy is IGNORE, written to sys.dead_letters with the query's next commit. */
#pragma once

#include "exec/dataflow.h"
#include "stores/store.h"

#define DEAD_LETTER_COLUMN_COUNT 8

extern const Column dead_letter_columns[DEAD_LETTER_COLUMN_COUNT];

/* Batch.origin, for rows that were read from a topic. */
typedef struct RecordOrigin {
    const struct Input *input;
    int partition;
    const Record *records;
    bool stamped_by_store;
    Receipts receipts;
} RecordOrigin;

typedef struct Job Job;

/* As DataflowHost.reject. Thread: worker. */
MUST_CHECK bool dead_letters_reject(Job *job, Lane *lane, const Batch *batch, uint32_t row,
                                    Rejection reason, Error *err);
