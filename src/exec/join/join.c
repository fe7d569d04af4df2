#include "exec/join/join.h"

#include "base/hash.h"
#include "exec/coding.h"
#include "state/key.h"
#include "state/row.h"

#define PREFETCH_DISTANCE ((size_t)4)

const OperatorClass *join_class_for(const PlanNode *node)
{
    const JoinPlan *plan = &node->join;
    if (plan->timing == JOIN_TEMPORAL)
        return &temporal_join_class;
    if (plan->timing == JOIN_LOOKUP)
        return &lookup_join_class;
    if (plan->timing == JOIN_INTERVAL)
        return &interval_join_class;
    return plan->ttl_us[0] > 0 || plan->ttl_us[1] > 0 ? &ttl_join_class : &ordinary_join_class;
}

void join_init(Join *self)
{
    const PlanNode *node = self->base.node;
    Arena *arena = &self->base.flow->arena;
    self->plan = &node->join;
    self->sides[0] = node->input;
    self->sides[1] = node->right;

    size_t width = (size_t)MAX(node->input->column_count, node->right->column_count);
    self->null_row = memset(arena_alloc(arena, width), ROW_NULL_COLUMN.data[0], width);
}

void join_begin(Operator *base, Arena *step_arena)
{
    for (int side = 0; side < 2; side++)
        exchange_begin(&((Join *)base)->exchanges[side], base, step_arena);
}

uint8_t *join_find_null_keys(const JoinPlan *plan, const Batch *batch, Arena *scratch)
{
    uint8_t *marks = NULL;
    for (int i = 0; i < plan->key_count; i++) {
        const uint8_t *nulls = batch->columns[i].nulls;
        if (nulls == NULL || (plan->nulls_match != NULL && plan->nulls_match[i]))
            continue;
        marks = marks != NULL ? marks : arena_zeroed(scratch, batch->count);
        for (uint32_t row = 0; row < batch->count; row++)
            marks[row] |= nulls[row];
    }
    return marks;
}

/* The rows of one batch that share a key. */
typedef struct Run {
    uint64_t hash;
    Slice key; /* `data` is NULL if they cannot match. */
    uint32_t count;
    const Slice *rows;
    const int64_t *weights; /* NULL if all are 1. */
    const int64_t *times;
} Run;

typedef struct Runs {
    Run *items;
    uint32_t count, row_count;
    uint16_t order[BATCH_ROWS]; /* The rows of each in turn. */
} Runs;

#define NO_RUN UINT16_MAX
#define RUN_SLOTS (2 * BATCH_ROWS)

static uint16_t find_run(Runs *runs, uint16_t *slots, size_t mask, Slice key)
{
    uint64_t hash = hash_bytes(key);
    size_t at = hash & mask;
    for (; slots[at] != NO_RUN; at = (at + 1) & mask)
        if (runs->items[slots[at]].hash == hash && slice_equals(runs->items[slots[at]].key, key))
            return slots[at];
    runs->items[runs->count] = (Run){hash, key};
    return slots[at] = (uint16_t)runs->count++;
}

static void find_runs(const Join *self, int side, const Batch *batch, Arena *scratch, Runs *runs)
{
    const uint8_t *null_keys = join_find_null_keys(self->plan, batch, scratch);
    const Slice *keys = keys_of_first_columns(batch, self->plan->key_count, scratch);
    uint16_t slots[RUN_SLOTS], run_of[BATCH_ROWS], places[BATCH_ROWS];
    size_t mask = batch->count > RUN_SLOTS / 32 ? RUN_SLOTS - 1 : RUN_SLOTS / 16 - 1;
    memset(slots, 0xff, (mask + 1) * sizeof *slots);
    runs->items = arena_alloc(scratch, batch->count * sizeof(Run));
    runs->count = runs->row_count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        bool is_null = null_keys != NULL && null_keys[row];
        run_of[row] = is_null && !join_gives_alone(self->plan, side)
                          ? NO_RUN
                          : find_run(runs, slots, mask, keys[row]);
        if (run_of[row] != NO_RUN)
            runs->items[run_of[row]].count++;
    }
    for (uint32_t i = 0; i < runs->count; i++) {
        places[i] = (uint16_t)runs->row_count;
        runs->row_count += runs->items[i].count;
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        if (run_of[row] == NO_RUN)
            continue;
        runs->order[places[run_of[row]]++] = (uint16_t)row;
        if (null_keys != NULL && null_keys[row])
            runs->items[run_of[row]].key = (Slice){0};
    }
}

static const int64_t *gather_numbers(const int64_t *numbers, const Runs *runs, Arena *arena)
{
    Vector column = {TYPE_BIGINT, .values = (int64_t *)numbers};
    return numbers == NULL ? NULL
                           : vector_gather(&column, runs->order, runs->row_count, arena).values;
}

void join_send(Join *self, Lane *lane, int side, const Batch *batch, const int64_t *times)
{
    Arena *kept = lane->step_arena;
    Runs runs;
    find_runs(self, side, batch, lane->scratch, &runs);
    Batch sorted = batch_gather(batch, runs.order, runs.row_count, lane->scratch);
    const Slice *rows = rows_encode(sorted.columns, sorted.column_count, sorted.count, kept);
    const int64_t *weights = gather_numbers(batch->weights, &runs, kept);
    times = gather_numbers(times, &runs, kept);

    Run *run = arena_copy(kept, runs.items, runs.count * sizeof *run);
    for (size_t at = 0; at < runs.row_count; at += run++->count) {
        run->key = run->key.data == NULL ? run->key : arena_slice(kept, run->key);
        run->rows = rows + at;
        run->weights = weights == NULL ? NULL : weights + at;
        run->times = times == NULL ? NULL : times + at;
        exchange_send(&self->exchanges[side], lane,
                      (Parcel){run->hash, run->key, .summary = run, .row_count = run->count});
    }
}

static void add_arrivals(ArrivalList *arrivals, int group, const Run *run)
{
    for (uint32_t i = 0; i < run->count; i++) {
        Arrival *arrival = &arrivals->items[arrivals->count++];
        *arrival = (Arrival){{group, run->hash, run->key},
                             run->rows[i],
                             .weight = run->weights == NULL ? 1 : run->weights[i],
                             .run_length = run->count - i};
        if (run->times != NULL) {
            arrival->row = arrival->weight < 0 ? (Slice){0} : arrival->row;
            arrival->time_us = run->times[i];
        }
    }
}

ArrivalList join_arrivals(const Join *self, Lane *lane, int side)
{
    const Exchange *exchange = &self->exchanges[side];
    Share groups = lane_share(self->base.flow, lane->index, KEY_GROUP_COUNT);
    size_t count = 0;
    for (size_t group = groups.from; group < groups.to; group++)
        for (int from = 0; from < exchange->lane_count; from++)
            list_each (parcel, exchange_list(exchange, from, group))
                count += parcel->row_count;

    ArrivalList arrivals = {arena_alloc(lane->scratch, count * sizeof(Arrival))};
    for (size_t group = groups.from; arrivals.count < count; group++) {
        for (int from = 0; from < exchange->lane_count; from++) {
            const ParcelList *list = exchange_list(exchange, from, group);
            for (size_t i = 0; i < list->count; i++) {
                __builtin_prefetch(
                    list->items[MIN(i + 2 * PREFETCH_DISTANCE, list->count - 1)].summary);
                __builtin_prefetch(
                    ((Run *)list->items[MIN(i + PREFETCH_DISTANCE, list->count - 1)].summary)
                        ->rows);
                add_arrivals(&arrivals, (int)group, list->items[i].summary);
            }
        }
    }
    return arrivals;
}
