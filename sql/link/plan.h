/* What a PLAN_LINK does. Its input is a union with an arm for each input of the LINK, so no batch
 * mixes two of those. It gives the same columns, where a row's NULL padding is filled in from the
 * other inputs' latest rows for its key. */
#pragma once

#include "base/common.h"

/* After the keys come these two, and then the rest. */
enum {
    LINK_INPUT_COLUMN, /* BIGINT: which input the row is of. */
    LINK_TIME_COLUMN,  /* TIMESTAMP: orders the rows of different inputs that one step reads. */
    LINK_FIXED_COLUMN_COUNT,
};

/* As a column's owner: its value is that of the event at hand, and is not kept. */
#define LINK_EVENT (-1)

typedef struct LinkPlan {
    int input_count, key_count;
    bool needs_all;    /* It gives no row until every input has one for the key. */
    const int *owners; /* For each column, the input that it is of. The event's come first. */
    /* For each input: whether a tombstone, of weight -1, removes its row. Else it is passed over.
     */
    const bool *deletes;
    int64_t ttl_us; /* 0: for ever. */
} LinkPlan;
