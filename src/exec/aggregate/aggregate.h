/* What the parts of the aggregate operator share. See aggregate.c. */
#pragma once

#include "exec/exchange.h"
#include "exec/row_queue.h"

typedef enum CallMode {
    CALL_PLAIN,    /* An accumulator. */
    CALL_DISTINCT, /* An accumulator, fed when a value enters or leaves the group's set. */
    CALL_PICK,     /* The first of the group's values in order. */
    CALL_FOLD,     /* A function of all of the group's values in order. */
} CallMode;

typedef struct CallLayout {
    AggregateCall plan;
    int output; /* Its column. */
    CallMode mode;
    size_t offset; /* Of the accumulator, in a group's value and in a Partial. */

    /* Unless plain: the group's values, each with a count, and their list in a Partial. A key is
     * the group's, then that of ORDER BY, the value and its separator. A value is the last two. */
    StateTable *values;
    size_t list_offset;
    /* CALL_DISTINCTs that differ only in their function or FILTER share the values of the first,
     * which lists them all. A value then begins with a count for each, and its own is their sum. */
    List(const struct CallLayout *) sharers;
    bool stores_values; /* count(DISTINCT) needs only the keys. */
    bool has_variants;  /* Equal values can print differently, so a key ends with the value. */
} CallLayout;

/* In place of a CALL_FOLD's column, which reads as NULL: its result was too large. */
#define OVERSIZED_COLUMN ((Slice){"\2", 1})

/* A group's stored value is this, the accumulators, the key columns as a row, and then one column
 * for each CALL_PICK and CALL_FOLD. Its entry counts the group's rows. */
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
    uint64_t hash;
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
    List(CallLayout) calls;
    bool append_only;  /* Its input is. */
    int *key_columns;  /* A final window's end comes first, so that groups sort by it. */
    size_t fixed_size; /* The header and the accumulators. */
    size_t partial_size;
    bool has_picks, has_folds;
    StateTable *groups;
    StateTable *deadlines, *timers; /* With a TTL. A group's timer is never after its deadline. */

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
/* values.c: adds what a lane saw of a touched group to a call's values. */
void aggregate_merge_values(const Aggregate *self, Lane *lane, const CallLayout *call,
                            size_t key_group, Entry *group, const Collected *collected);
/* Stores the results of its CALL_PICKs in a touched group, and if `folds`, of its CALL_FOLDs. */
void aggregate_refresh(const Aggregate *self, Lane *lane, size_t key_group, Entry *group,
                       bool folds);
void aggregate_drop_values(const Aggregate *self, Lane *lane, size_t key_group, const Entry *group);

static inline bool call_has_accumulator(const CallLayout *call)
{
    return call->mode <= CALL_DISTINCT;
}

static inline Collected **partial_list(Partial *partial, const CallLayout *call)
{
    return (Collected **)((char *)partial + call->list_offset);
}
