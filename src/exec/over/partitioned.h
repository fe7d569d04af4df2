/* What the operators of PLAN_OVER and PLAN_RANK share: rows reach the owner of their partition with
 * their sort key, and leave with the added columns. Rows that a clock releases leave in its order.
 * Thread: worker. */
#pragma once

#include "exec/exchange.h"
#include "exec/row_queue.h"
#include "exec/timers.h"
#include "sql/over/plan.h"

/* A row of the result: an input row, and the added columns. */
typedef struct Outgoing {
    const char *row, *added;
    int64_t time; /* Where a clock releases rows, its reading; or the row's place of arrival. */
} Outgoing;

typedef List(Outgoing) OutgoingList;

typedef struct PartitionedLane {
    OutgoingList released;
    int64_t arrival_count;
} PartitionedLane;

typedef struct Partitioned Partitioned;

/* A lane's way out, while it works on one key group. */
typedef struct Outlet {
    RowQueue queue;
    const char *added[BATCH_ROWS];
    Partitioned *owner;
    Lane *lane;
    int group;
    Rework rework;
    Error *err;
} Outlet;

/* So many changes, applied together, have taken a pass over so many rows. */
static inline void outlet_note_pass(Outlet *out, size_t changes, size_t rows)
{
    out->rework.rows += (int64_t)rows;
    if (changes > 1 && rows > changes)
        out->rework.shared_rows += (int64_t)(rows - changes);
}

struct Partitioned {
    Operator base;
    const Ordering *ordering;
    /* Applies the step to the outlet's key group. Scratch memory lasts until it returns. */
    bool (*absorb_group)(Outlet *out);
    StateTable *timers;    /* By the ordering's clock. */
    StateTable *last_seen; /* Under a TTL: partition -> when it last got a row... */
    StateTable *idle;      /* ...and a timer that is not after that. */
    Exchange exchange;
    PartitionedLane *lanes;
    OutgoingList released;
};

#define PARTITIONED_STAGES \
    .absorb = partitioned_absorb, .arrange = partitioned_arrange, .release = partitioned_release

extern const OperatorClass compact_rank_class, tree_rank_class, ordered_over_class,
    streaming_over_class;

void partitioned_init(Partitioned *self, const Ordering *ordering, bool (*absorb_group)(Outlet *));
void partitioned_begin(Operator *base, Arena *step_arena);
bool partitioned_absorb(Operator *base, Lane *lane, Error *err);
void partitioned_arrange(Operator *base, Arena *step_arena);
bool partitioned_release(Operator *base, Lane *lane, Error *err);

/* A batch without its late rows, and its keys in the scratch arena. */
typedef struct EncodedRows {
    Batch batch;
    const Slice *partitions, *orders;
} EncodedRows;

MUST_CHECK bool partitioned_encode(Partitioned *self, Lane *lane, const Batch *batch,
                                   EncodedRows *out, Error *err);
/* The `push` that sends every row. A parcel's key (the partition), sort key and row follow one
 * another in memory. With PACE_ON_ARRIVAL, the sort key is the place of arrival, as a number. */
bool partitioned_push(Operator *base, Lane *lane, const Batch *batch, Error *err);

static inline Slice parcel_whole(const Parcel *parcel)
{
    return (Slice){parcel->key.data,
                   (size_t)(parcel->row.data - parcel->key.data) + parcel->row.length};
}

static inline Slice parcel_order(const Parcel *parcel)
{
    const char *order = parcel->key.data + parcel->key.length;
    return (Slice){order, (size_t)(parcel->row.data - order)};
}

/* Begins the value of an entry whose key is a parcel's bytes: where their parts end. */
typedef struct Seams {
    uint32_t partition_end, order_end;
} Seams;

static inline Seams parcel_seams(const Parcel *parcel)
{
    return (Seams){(uint32_t)parcel->key.length, (uint32_t)(parcel->row.data - parcel->key.data)};
}

static inline Parcel seams_split(Seams seams, Slice whole)
{
    return (Parcel){.key = {whole.data, seams.partition_end},
                    .row = {whole.data + seams.order_end, whole.length - seams.order_end}};
}

static inline Parcel entry_parcel(const Entry *entry)
{
    return seams_split(*(const Seams *)entry->value, entry_key(entry));
}

/* NULL if the entry is, or lies in another partition. */
static inline Entry *entry_within(Entry *entry, Slice partition)
{
    return entry != NULL && slice_starts_with(entry_key(entry), partition) ? entry : NULL;
}

/* For a loop that files parcels in an ordered shard, by keys that begin with parcel_whole(). Call
 * it before each: it fetches what the next few inserts will need. */
void parcels_prefetch(const Shard *shard, const Parcel *parcels, size_t at, size_t count);

/* Parcels by partition. Start from `(Bundles){.map.arena = scratch}`. */
typedef struct Bundle {
    uint64_t hash;
    Slice partition;
    List(Parcel) parcels;
} Bundle;

typedef struct Bundles {
    KeyMap map;
    List(Bundle *) list;
} Bundles;

void bundles_add(Bundles *bundles, const Parcel *parcel);

int64_t partitioned_row_time(const Outlet *out, const char *row);
/* The highest reading of the clock that no later row will have. */
int64_t partitioned_passed_time(const Partitioned *self);
void partitioned_set_timer(const Outlet *out, int64_t time, Slice partition);
DueTimers partitioned_due_timers(const Outlet *out);

/* Restarts the partition's TTL, if there is one. */
void partitioned_renew(const Outlet *out, uint64_t hash, Slice partition);
/* Calls `forget` for each partition whose TTL has run out. */
MUST_CHECK bool partitioned_expire(Outlet *out, bool (*forget)(Outlet *out, Slice partition));

/* The bytes must stay in place until the step is settled. */
MUST_CHECK bool outlet_give(Outlet *out, Outgoing outgoing, int64_t weight);
/* Puts a row to the host, for the cause in `out->err`. */
MUST_CHECK bool outlet_reject(Outlet *out, const char *row);
