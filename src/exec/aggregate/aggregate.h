/* What the parts of the aggregate operators share. See aggregate.c. */
#pragma once

#include "exec/exchange.h"
#include "exec/row_queue.h"
#include "state/key.h"

/* Each has a bit of a byte. */
#define MAX_SHARERS 8

typedef enum CallMode {
    /* These have an accumulator. */
    CALL_PLAIN,
    CALL_DISTINCT, /* Fed when a value enters or leaves the group's set (sets.c). */
    CALL_VARIANTS, /* The same, where it matters which of two equal values is fed (values.c). */
    /* These have a Stored. */
    CALL_BEST, /* The first value in order, where none is retracted. */
    CALL_PICK, /* The first of the group's values in order. */
    CALL_FOLD, /* A function of all of the group's values in order. */
} CallMode;

typedef struct CallLayout {
    AggregateCall plan;
    int output; /* Its column. */
    CallMode mode;
    size_t offset;      /* Of its fixed part in a group's value; if plain, in a Partial too. */
    size_t seen_offset; /* In a Partial, of the values that the lane saw. */
    StateTable *values; /* The groups' sets, or their values in order. */

    /* CALL_DISTINCTs that differ only in their function or FILTER share the set of the first, which
     * lists them all. */
    List(const struct CallLayout *) sharers;
    size_t set_offset; /* In a group's value, of a uint64_t that sets.c keeps. */
    bool has_variants; /* Equal values can print differently. */
} CallLayout;

/* In place of a CALL_FOLD's column, which reads as NULL: its result was too large. */
#define OVERSIZED_COLUMN ((Slice){"\2", 1})

/* A group's value is this, the calls' fixed parts, the key columns as a row, and then the bytes
 * that each Stored describes. Its entry has the sum of its Partials' counts. */
typedef struct GroupHeader {
    uint64_t key_row_length;
} GroupHeader;

/* A call's result as a row's column, or none for NULL; then, for a CALL_BEST, its key. */
typedef struct Stored {
    uint32_t column_length, key_length;
} Stored;

/* One lane's summary of a group's rows in one step: this, the plain calls' accumulators, and then
 * what it saw for each other call. */
typedef struct Partial {
    int64_t
        count; /* Of its rows. Where none can be retracted it matters only that there are some. */
} Partial;

/* What a parcel carries. */
typedef struct Summary {
    uint64_t hash; /* Of the whole key. */
    Slice key_row;
    Partial partial;
} Summary;

/* A value that a lane saw in a group, for a CALL_DISTINCT. */
typedef struct Sighting {
    union {
        uint64_t word;    /* Of a type that fits. */
        const char *text; /* Of any other. */
    };
    int32_t weight;
    uint8_t marks; /* The sharers for which it counts. */
} Sighting;

typedef List(Sighting) Sightings;

/* Where a lane put the values that it saw lately, by their hash. It may forget any. */
typedef struct Recent {
    struct RecentSlot *slots;
    size_t capacity, added;
} Recent;

/* The same for the other calls. */
typedef struct Collected {
    struct Collected *next;
    uint64_t hash;
    Slice key, row;
    int64_t count;
} Collected;

/* For one call, to find a value that the lane has seen before. */
typedef union Seen {
    KeyMap collected;
    Recent recent;
} Seen;

/* Some of a lane's `closed`, whose windows have the same end. */
typedef struct Closing {
    int64_t end_us;
    int lane;
    Share groups;
} Closing;

typedef struct AggregateLane {
    KeyMap summaries;
    Seen *seen;
    List(const char *) closed; /* Groups' values. */
    List(Closing) closings;
} AggregateLane;

typedef struct Aggregate {
    Operator base;
    const AggregatePlan *plan;
    List(CallLayout) calls;
    bool append_only; /* Its input is. */
    /* The columns that make a group's key. Those of a final window come first. */
    int *key_columns, key_count;
    size_t unrouted_size; /* A key's first bytes, which have no say in its key group. */
    size_t fixed_size;    /* The header and the calls' fixed parts. */
    size_t summary_size;
    bool has_picks, has_folds;
    StateTable *groups;
    StateTable *deadlines; /* With a TTL. */
    StateTable *timers;    /* Never after a group's deadline, or its session's end. */

    Exchange exchange;
    AggregateLane *lanes;
    List(Closing) closings;
} Aggregate;

/* A summary, and the touched group that it is for. */
typedef struct Merging {
    Entry *group;
    Partial *partial;
} Merging;

extern const OperatorClass panes_class, session_aggregate_class, sliding_class;

/* layout.c. The first lays out the plan's calls, and leaves `groups` to the caller. The second adds
 * a MIN or MAX of a column, to be given in place of a key; call it before the first. */
MUST_CHECK bool aggregate_lay_out(Aggregate *self, Error *err);
MUST_CHECK bool aggregate_add_extreme(Aggregate *self, const char *name, int column, int output,
                                      Error *err);

/* aggregate.c: takes out the rows whose windows have all closed, and sums the rest. */
bool aggregate_push(Operator *base, Lane *lane, const Batch *input, Error *err);

/* panes.c, for sliding.c too. Calls `close` for each window that the step's watermark closes,
 * oldest first, with the first entry of `groups` that is kept. Those are in the order of
 * `first_end_of`. */
typedef void (*CloseWindow)(Aggregate *self, Lane *lane, size_t key_group, Entry *first,
                            int64_t end_us);
MUST_CHECK bool panes_close_windows(Aggregate *self, Lane *lane, size_t key_group,
                                    int64_t (*first_end_of)(const Entry *), CloseWindow close,
                                    Error *err);
int64_t panes_watermark(const Operator *base);

/* partial.c */
void aggregate_begin(Operator *base, Arena *step_arena);
/* Sums a batch into the lane's summaries. */
void aggregate_sum(Aggregate *self, Lane *lane, const Batch *batch);
/* Marks, as a vector's NULLs, the rows that the filter leaves out and those in `nulls`. */
uint8_t *aggregate_left_out(const Batch *batch, int filter, uint8_t *nulls, Arena *arena);

/* merge.c: adds the summaries that were sent to a key group to its state. */
void aggregate_merge_group(Aggregate *self, Lane *lane, size_t key_group);
/* For a group that is deleted while it has rows. */
void aggregate_drop_values(const Aggregate *self, Lane *lane, size_t key_group, const Entry *group);

/* For sets.c and values.c: a lane's half, in which `partials` has each row's; the owner's half; and
 * the end of a group. */
void sets_collect(Aggregate *self, Lane *lane, const CallLayout *call, const Batch *batch,
                  char *const *partials);
void sets_merge(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
                const Merging *mergings, size_t count);
void sets_drop(Lane *lane, const CallLayout *call, size_t key_group, const Entry *group);
/* Counts the values of a group's set once more, or less, in the counted set of a touched entry. */
void sets_pour(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
               const Entry *from, Entry *into, int weight);
void values_collect(Aggregate *self, Lane *lane, const CallLayout *call, const Batch *batch,
                    char *const *partials);
void values_merge(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
                  const Merging *mergings, size_t count);
void values_drop(Lane *lane, const CallLayout *call, size_t key_group, const Entry *group);
/* Stores the results of its CALL_PICKs in a touched group, and if `folds`, of its CALL_FOLDs. */
void values_refresh(const Aggregate *self, Lane *lane, size_t key_group, Entry *group, bool folds);
/* Adds a value, given as a row, to the call's accumulator. */
void values_feed(const Aggregate *self, Lane *lane, const CallLayout *call, Entry *group,
                 const char *row, int64_t weight);

/* results.c: for a queue of groups' values. */
bool aggregate_emit_groups(RowQueue *queue, Error *err);
/* Has a group's value given in this step, by the hooks below. It must stay in place till then. */
void aggregate_close(Aggregate *self, Lane *lane, int64_t end_us, const char *value);
void aggregate_arrange_closed(Operator *base, Arena *step_arena);
bool aggregate_release_closed(Operator *base, Lane *lane, Error *err);

static inline bool call_has_accumulator(const CallLayout *call)
{
    return call->mode <= CALL_VARIANTS;
}

static inline TypeId call_argument_type(const Aggregate *self, const CallLayout *call)
{
    return self->base.node->input->columns[call->plan.column].type.id;
}

/* A final window's key begins with one or two numbers that are never NULL, each after a tag. */
#define WINDOW_KEY_PART_SIZE ((size_t)1 + KEY_NUMBER_SIZE)

static inline int64_t window_key_part(Slice key, size_t part)
{
    return key_get_number(key.data + (part + 1) * WINDOW_KEY_PART_SIZE - KEY_NUMBER_SIZE);
}

/* The windows that end by this time were closed before the step. */
static inline int64_t aggregate_closed_time(const Aggregate *self)
{
    return MAX(self->base.watermark_before_us, self->base.inputs[0]->watermark_before_us);
}

/* Of the windows from the one with this end on, the end of the first that is open. */
static inline int64_t aggregate_next_end(const Aggregate *self, int64_t end_us, int64_t closed_us)
{
    return end_us > closed_us ? end_us
                              : end_us + roundup(closed_us + 1 - end_us, self->plan->slice_us);
}

/* In an ordered table, the first entry from this one on that the step has not dropped. */
static inline Entry *entry_kept_from(Entry *entry)
{
    while (entry != NULL && entry->count == 0)
        entry = shard_next(entry);
    return entry;
}

/* Sightings for a CALL_DISTINCT; else a pointer to the first Collected. */
static inline void *partial_seen(void *partial, const CallLayout *call)
{
    return (char *)partial + call->seen_offset;
}

static inline Seen *lane_seen(const Aggregate *self, const Lane *lane, const CallLayout *call)
{
    return &self->lanes[lane->index].seen[call - self->calls.items];
}

/* Each of the two is a group's value or a Partial. */
static inline void aggregate_merge_plain(const Aggregate *self, void *into, const void *other)
{
    for (size_t i = 0; i < self->calls.count; i++) {
        const CallLayout *call = &self->calls.items[i];
        if (call->mode == CALL_PLAIN)
            call->plan.function->merge((char *)into + call->offset,
                                       (const char *)other + call->offset);
    }
}
