#include "exec/join/join.h"

#include "base/hash.h"
#include "state/key.h"
#include "state/row.h"

const OperatorClass *join_class_for(const PlanNode *node)
{
    const JoinPlan *plan = &node->join;
    if (plan->timing == JOIN_TEMPORAL)
        return &temporal_join_class;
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

    int *key_columns = ARENA_ARRAY(arena, int, self->plan->key_count);
    for (int i = 0; i < self->plan->key_count; i++)
        key_columns[i] = i;
    self->key_columns = key_columns;

    size_t width = (size_t)MAX(node->input->column_count, node->right->column_count);
    self->null_row = memset(arena_alloc(arena, width), ROW_NULL_COLUMN.data[0], width);
}

void join_begin(Operator *base, Arena *step_arena)
{
    for (int side = 0; side < 2; side++)
        exchange_begin(&((Join *)base)->exchanges[side], base, step_arena);
}

/* Marks the rows whose key equals no other. NULL if there can be none. */
static uint8_t *find_null_keys(const JoinPlan *plan, const Batch *batch, Arena *scratch)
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

void join_send(Join *self, Lane *lane, int side, const Batch *batch, const int64_t *times)
{
    const uint8_t *null_keys = find_null_keys(self->plan, batch, lane->scratch);
    const Slice *keys =
        keys_of_batch(batch, self->key_columns, self->plan->key_count, lane->step_arena);
    const Slice *rows =
        rows_encode(batch->columns, batch->column_count, batch->count, lane->step_arena);
    for (uint32_t i = 0; i < batch->count; i++) {
        Parcel parcel = {hash_bytes(keys[i]), keys[i], .row = rows[i],
                         .weight = batch_weight(batch, i)};
        if (null_keys != NULL && null_keys[i]) {
            if (!join_gives_alone(self->plan, side))
                continue;
            parcel.key = (Slice){0};
        }
        if (times != NULL) {
            parcel.row = parcel.weight < 0 ? (Slice){0} : parcel.row;
            parcel.weight = times[i];
        }
        exchange_send(&self->exchanges[side], lane, parcel);
    }
}

ArrivalList join_arrivals(const Join *self, Lane *lane, int side)
{
    const Exchange *exchange = &self->exchanges[side];
    Share groups = lane_share(self->base.flow, lane->index, KEY_GROUP_COUNT);
    size_t count = 0;
    for (size_t group = groups.from; group < groups.to; group++)
        for (int from = 0; from < exchange->lane_count; from++)
            count += exchange_list(exchange, from, group)->count;

    ArrivalList arrivals = {arena_alloc(lane->scratch, count * sizeof(Arrival))};
    for (size_t group = groups.from; arrivals.count < count; group++) {
        for (int from = 0; from < exchange->lane_count; from++) {
            const ParcelList *list = exchange_list(exchange, from, group);
            for (size_t i = 0; i < list->count; i++) {
                const Parcel *parcel = &list->items[i];
                arrivals.items[arrivals.count++] = (Arrival){
                    {(int)group, parcel->hash, parcel->key}, parcel->row, .weight = parcel->weight};
            }
        }
    }
    return arrivals;
}
