/* Carries one step's rows from the lanes that made them to the lanes that own their key groups.
 * Each lane writes only its own lists, and reads only in a later stage, so nothing locks. A key's
 * rows arrive in the order in which they were read. Thread: worker. */
#pragma once

#include "exec/operator.h"

typedef struct Parcel {
    uint64_t hash;
    Slice key;
    union {
        struct {
            Slice row;
            int64_t weight;
        };
        struct {
            void *summary; /* From an operator that sums a lane's rows before it sends them. */
            size_t row_count;
        };
    };
} Parcel;

typedef List(Parcel) ParcelList;

/* All in the step's arenas. */
typedef struct Exchange {
    ParcelList *lists;
    int lane_count;
} Exchange;

void exchange_begin(Exchange *exchange, const Operator *owner, Arena *step_arena);

static inline ParcelList *exchange_list(const Exchange *exchange, int from_lane, size_t group)
{
    return &exchange->lists[(size_t)from_lane * KEY_GROUP_COUNT + group];
}

static inline void exchange_send(Exchange *exchange, Lane *lane, Parcel parcel)
{
    ParcelList *list = exchange_list(exchange, lane->index, (size_t)key_group_of(parcel.hash));
    list_push_in(lane->step_arena, list, parcel);
}

/* Sends each row by the key of `shape`, the node that gave it, or else by the whole row. */
void exchange_send_rows(Exchange *exchange, Lane *lane, const Batch *batch, const PlanNode *shape);

/* Walks what was sent to one key group. Start from `(Arrivals){exchange, group}`. */
typedef struct Arrivals {
    const Exchange *exchange;
    size_t group;
    int lane;
    size_t at;
} Arrivals;

/* NULL after the last. Prefetches what the following parcels will need of `map`. */
const Parcel *arrivals_next(Arrivals *arrivals, const KeyMap *map);
bool exchange_has_arrivals(const Exchange *exchange, size_t group);
