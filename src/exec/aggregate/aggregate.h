/* What the three parts of the aggregate operator share. See aggregate.c. */
#pragma once

#include "exec/exchange.h"
#include "exec/row_queue.h"

typedef enum CallMode {
    CALL_PLAIN,    /* An accumulator. */
    CALL_DISTINCT, /* An accumulator, fed when a value enters or leaves the group's set. */
    CALL_EXTREME,  /* The first of the group's values in order. */
} CallMode;

typedef struct CallLayout {
    const AggregateFunction *function;
    int column;
    CallMode mode;
    size_t offset; /* Of the accumulator, in a group's value and in a Partial. */
    /* Unless plain: group key + value key -> count and value; and its list in a Partial. */
    StateTable *values;
    size_t list_offset;
} CallLayout;

/* A group's stored value is this, the accumulators, the key columns as a row, and then one column
 * for each CALL_EXTREME. Its entry counts the group's rows. */
typedef struct GroupHeader {
    uint64_t key_row_length;
} GroupHeader;

/* One lane's summary of a group's rows in one step: this, the accumulators, then a Collected
 * pointer for each call that is not plain. */
typedef struct Partial {
    int64_t count;
} Partial;

/* One value that a lane saw in a group. */
typedef struct Collected {
    struct Collected *next;
    Slice key, row;
    int64_t count;
} Collected;

typedef struct Closing {
    Slice window; /* The part of its key that is the window's end. */
    const char *value;
} Closing;

typedef struct AggregateLane {
    KeyMap partials;
    KeyMap *collected; /* For each call. */
    List(Closing) closing;
} AggregateLane;

typedef struct Aggregate {
    Operator base;
    const AggregatePlan *plan;
    CallLayout *calls;
    int *key_columns;  /* A final window's end comes first, so that groups sort by it. */
    size_t fixed_size; /* The header and the accumulators. */
    size_t partial_size;
    bool has_extremes;
    StateTable *groups;

    Exchange exchange; /* Each parcel's summary is a Summary. */
    AggregateLane *lanes;
    List(Closing) closing;
} Aggregate;

typedef struct Summary {
    Slice key_row;
    Partial *partial;
} Summary;

/* partial.c: sums a batch into the lane's partials. */
bool aggregate_push(Operator *base, Lane *lane, const Batch *batch, Error *err);
/* merge.c: adds the partials that were sent to a key group to its state. */
void aggregate_merge_group(Aggregate *self, Lane *lane, size_t group);

static inline Collected **partial_list(Partial *partial, const CallLayout *call)
{
    return (Collected **)((char *)partial + call->list_offset);
}
