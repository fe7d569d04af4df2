/* What the join operators share: the way of both sides' rows to the lanes that own their keys.
 * Side 0 is the left and side 1 the right. Thread: worker. */
#pragma once

#include "exec/exchange.h"
#include "exec/join/bags.h"

/* Each join operator begins with this. */
typedef struct Join {
    Operator base;
    const JoinPlan *plan;
    const PlanNode *sides[2];

    const char *null_row; /* As many NULLs as either side has columns. */
    Exchange exchanges[2];
} Join;

extern const OperatorClass ordinary_join_class, interval_join_class, ttl_join_class,
    temporal_join_class, lookup_join_class;

void join_init(Join *self);
void join_begin(Operator *base, Arena *step_arena);

/* Whether the side's rows can be in the result with no partner beside them. */
static inline bool join_gives_alone(const JoinPlan *plan, int side)
{
    return side == 0 ? plan->kind != JOIN_INNER : plan->kind == JOIN_FULL;
}

/* Marks the rows whose key equals no other. NULL if there can be none. */
uint8_t *join_find_null_keys(const JoinPlan *plan, const Batch *batch, Arena *scratch);

/* Sends rows by their keys. One whose key is NULL, and so cannot match, is dropped unless the
 * result may need it. With `times`, these take the place of the weights, and a row of negative
 * weight is sent as a tombstone. */
void join_send(Join *self, Lane *lane, int side, const Batch *batch, const int64_t *times);

/* One of the step's rows. */
typedef struct Arrival {
    BagName name; /* The key's `data` is NULL if the row cannot match. */
    Slice row;    /* `data` is NULL for a tombstone. */
    union {
        int64_t weight;
        int64_t time_us;
    };
    int64_t matches;
    size_t run_length; /* So many arrivals, from this one on, are known to share its key. */
} Arrival;

typedef struct ArrivalList {
    Arrival *items;
    size_t count;
} ArrivalList;

/* What was sent to the lane's key groups, group after group, in its scratch arena. A key's rows
 * keep their order. */
ArrivalList join_arrivals(const Join *self, Lane *lane, int side);

static inline bool arrival_can_match(const Arrival *arrival)
{
    return arrival->name.key.data != NULL;
}
