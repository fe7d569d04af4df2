#include "exec/over/partitioned.h"

#include "base/hash.h"
#include "exec/coding.h"
#include "state/key.h"
#include "state/order.h"
#include "state/row.h"
#include "types/datetime.h"

const OperatorClass *over_class_for(const PlanNode *node)
{
    if (node->kind == PLAN_RANK)
        return node->rank->is_compact ? &compact_rank_class : &tree_rank_class;
    return node->over->ordering.pace >= PACE_ON_TIME ? &streaming_over_class : &ordered_over_class;
}

void partitioned_init(Partitioned *self, const Ordering *ordering, bool (*absorb_group)(Outlet *))
{
    self->ordering = ordering;
    self->absorb_group = absorb_group;
    self->timers = operator_add_table(&self->base, "timers", true);
    self->last_seen = operator_add_table(&self->base, "last seen", false);
    self->idle = operator_add_table(&self->base, "idle", true);
}

void partitioned_begin(Operator *base, Arena *step_arena)
{
    Partitioned *self = (Partitioned *)base;
    exchange_begin(&self->exchange, base, step_arena);
    self->lanes = ARENA_ARRAY(step_arena, PartitionedLane, base->flow->step.lane_count);
}

static int64_t time_behind(RowClock clock, int64_t watermark_us)
{
    if (watermark_us == NO_TIME || watermark_us == INT64_MAX)
        return watermark_us;
    return floor_divide(watermark_us - 1 - clock.lag_us, clock.unit_us);
}

int64_t partitioned_passed_time(const Partitioned *self)
{
    return time_behind(self->ordering->clock, self->ordering->pace == PACE_ON_ARRIVAL
                                                  ? self->base.flow->step.now_us
                                                  : self->base.watermark_us);
}

static const Slice *arrival_keys(Partitioned *self, Lane *lane, uint32_t count)
{
    PartitionedLane *own = &self->lanes[lane->index];
    Slice *keys = ARENA_ARRAY(lane->scratch, Slice, count);
    char *at = arena_alloc(lane->scratch, (size_t)count * KEY_NUMBER_SIZE);
    for (uint32_t row = 0; row < count; row++) {
        keys[row] = (Slice){at, KEY_NUMBER_SIZE};
        at = key_put_number(at, (int64_t)lane->index << 48 | own->arrival_count++);
    }
    return keys;
}

bool partitioned_encode(Partitioned *self, Lane *lane, const Batch *input, EncodedRows *out,
                        Error *err)
{
    const Ordering *ordering = self->ordering;
    Batch *batch = &out->batch;
    *batch = *input;
    if ((ordering->pace == PACE_ON_WINDOW || ordering->pace == PACE_ON_TIME) &&
        !operator_drop_late(&self->base, lane, batch, ordering->clock.column,
                            time_behind(ordering->clock, self->base.watermark_before_us), err))
        return false;

    out->partitions = keys_of_first_columns(batch, ordering->partition_count, lane->scratch);
    out->orders = ordering->pace == PACE_ON_ARRIVAL
                      ? arrival_keys(self, lane, batch->count)
                      : keys_in_order(batch, ordering->keys, ordering->key_count, lane->scratch);
    return true;
}

bool partitioned_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    Partitioned *self = (Partitioned *)base;
    EncodedRows encoded;
    if (!partitioned_encode(self, lane, batch, &encoded, err))
        return false;
    const Slice *rows =
        rows_encode(encoded.batch.columns, batch->column_count, encoded.batch.count, lane->scratch);
    for (uint32_t i = 0; i < encoded.batch.count; i++) {
        Slice key = encoded.partitions[i], order = encoded.orders[i], row = rows[i];
        char *whole = arena_alloc(lane->step_arena, key.length + order.length + row.length);
        char *at = mempcpy(mempcpy(whole, key.data, key.length), order.data, order.length);
        memcpy(at, row.data, row.length);
        Parcel parcel = {hash_bytes(key),
                         {whole, key.length},
                         .row = {at, row.length},
                         .weight = batch_weight(&encoded.batch, i)};
        exchange_send(&self->exchange, lane, parcel);
    }
    return true;
}

void parcels_prefetch(const Shard *shard, const Parcel *parcels, size_t at, size_t count)
{
    if (at % ORDER_PREFETCH_KEYS != 0)
        return;
    Slice keys[ORDER_PREFETCH_KEYS];
    size_t key_count = 0;
    for (size_t i = at; i < MIN(at + ORDER_PREFETCH_KEYS, count); i++)
        if (parcels[i].weight > 0)
            keys[key_count++] = parcel_whole(&parcels[i]);
    order_prefetch(shard, keys, key_count);
}

void bundles_add(Bundles *bundles, const Parcel *parcel)
{
    Arena *arena = bundles->map.arena;
    Entry *entry = key_map_find(&bundles->map, parcel->hash, parcel->key);
    if (entry == NULL) {
        entry = key_map_add_new(&bundles->map, parcel->hash, parcel->key, sizeof(Bundle));
        *(Bundle *)entry->value = (Bundle){parcel->hash, parcel->key};
        list_push_in(arena, &bundles->list, (Bundle *)entry->value);
    }
    list_push_in(arena, &((Bundle *)entry->value)->parcels, *parcel);
}

int64_t partitioned_row_time(const Outlet *out, const char *row)
{
    const Column *columns = out->owner->base.node->columns;
    int column = out->owner->ordering->clock.column;
    for (int i = 0; i < column; i++)
        rows_skip_column(&row, 1, columns[i].type.id);
    return row_take_value(&row, TYPE_BIGINT, out->lane->scratch).i64;
}

void partitioned_set_timer(const Outlet *out, int64_t time, Slice partition)
{
    timer_set(state_table_shard(out->owner->timers, out->group), time, partition,
              out->lane->step_arena);
}

DueTimers partitioned_due_timers(const Outlet *out)
{
    Shard *timers = state_table_find(out->owner->timers, out->group);
    return (DueTimers){timers, timers == NULL ? NO_TIME : partitioned_passed_time(out->owner)};
}

void partitioned_renew(const Outlet *out, uint64_t hash, Slice partition)
{
    Partitioned *self = out->owner;
    if (self->ordering->ttl_us == 0)
        return;
    Arena *step_arena = out->lane->step_arena;
    int64_t now_us = self->base.flow->step.now_us;
    Entry *seen = shard_touch(state_table_shard(self->last_seen, out->group), hash, partition,
                              sizeof now_us, step_arena);
    if (seen->count == 0)
        timer_set(state_table_shard(self->idle, out->group), now_us, partition, step_arena);
    seen->count = 1;
    *(int64_t *)seen->value = now_us;
}

bool partitioned_expire(Outlet *out, bool (*forget)(Outlet *out, Slice partition))
{
    Partitioned *self = out->owner;
    if (self->ordering->ttl_us == 0)
        return true;
    Arena *step_arena = out->lane->step_arena;
    DueTimers due = {state_table_find(self->idle, out->group),
                     self->base.flow->step.now_us - self->ordering->ttl_us};
    while (timers_take(&due, step_arena)) {
        Entry *seen = shard_touch(state_table_shard(self->last_seen, out->group),
                                  hash_bytes(due.key), due.key, sizeof(int64_t), step_arena);
        int64_t seen_us = *(int64_t *)seen->value;
        if (seen_us > due.up_to_us) {
            timer_set(due.timers, seen_us, due.key, step_arena);
            continue;
        }
        seen->count = 0;
        if (!forget(out, due.key))
            return false;
    }
    return true;
}

static bool emit_outgoing(RowQueue *queue, Error *err)
{
    Outlet *out = (Outlet *)queue;
    const PlanNode *node = queue->owner->node;
    Vector *columns;
    Batch batch = row_queue_decode(queue, node->input->column_count, &columns);
    for (int i = node->input->column_count; i < node->column_count; i++)
        columns[i] = rows_decode_column(out->added, queue->count, node->columns[i].type.id,
                                        queue->lane->scratch);
    return operator_emit(queue->owner, queue->lane, &batch, err);
}

static void outlet_init(Outlet *out, Operator *base, Lane *lane, Error *err)
{
    row_queue_init(&out->queue, base, lane, emit_outgoing);
    out->owner = (Partitioned *)base;
    out->lane = lane;
    out->rework = (Rework){0};
    out->err = err;
}

static bool outlet_queue(Outlet *out, Outgoing outgoing, int64_t weight)
{
    out->added[out->queue.count] = outgoing.added;
    return row_queue_add(&out->queue, outgoing.row, weight, out->err);
}

bool outlet_give(Outlet *out, Outgoing outgoing, int64_t weight)
{
    if (out->owner->ordering->pace < PACE_ON_WINDOW)
        return outlet_queue(out, outgoing, weight);
    const DataflowHost *host = &out->owner->base.flow->setup.host;
    OutgoingList *released = &out->owner->lanes[out->lane->index].released;
    list_push_in(out->lane->step_arena, released, outgoing);
    return released->count % BATCH_ROWS != 0 || host->may_go_on(host->context, out->lane, out->err);
}

bool outlet_reject(Outlet *out, const char *row)
{
    const PlanNode *input = out->owner->base.node->input;
    Batch batch = batch_decode(input, input->column_count, &row, 1, out->lane->scratch);
    return operator_reject(&out->owner->base, out->lane, &batch, 0, REJECT_UNEVALUABLE, out->err);
}

static void ask_to_wake(Partitioned *self, int group)
{
    const Ordering *ordering = self->ordering;
    int64_t seen_us = timers_earliest(state_table_find(self->idle, group));
    if (ordering->ttl_us > 0 && seen_us < INT64_MAX - ordering->ttl_us)
        operator_wake_at(&self->base, seen_us + ordering->ttl_us);
    if (ordering->pace != PACE_ON_ARRIVAL)
        return;
    int64_t time_us = timers_earliest(state_table_find(self->timers, group));
    if (time_us != INT64_MAX)
        operator_wake_at(&self->base, time_us + 1);
}

/* Such a key group need not even be loaded. */
static bool is_idle(const Partitioned *self, size_t group)
{
    return self->ordering->pace == PACE_CHANGES && self->ordering->ttl_us == 0 &&
           state_table_peek(self->timers, group) == NULL && !operator_input_ends(&self->base) &&
           !exchange_has_arrivals(&self->exchange, group);
}

bool partitioned_absorb(Operator *base, Lane *lane, Error *err)
{
    Partitioned *self = (Partitioned *)base;
    Outlet out;
    outlet_init(&out, base, lane, err);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (out.group = (int)groups.from; out.group < (int)groups.to; out.group++) {
        if (is_idle(self, (size_t)out.group))
            continue;
        ArenaMark mark = arena_mark(lane->scratch);
        if (!self->absorb_group(&out))
            return false;
        arena_rewind(lane->scratch, mark);
        ask_to_wake(self, out.group);
    }
    row_count_add(&base->flow->rework.rows, out.rework.rows);
    row_count_add(&base->flow->rework.shared_rows, out.rework.shared_rows);
    return row_queue_flush(&out.queue, err);
}

/* A merge sort, since rows of one time must stay in their partition's order. */
static void sort_by_time(Outgoing *items, Outgoing *spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_by_time(items, spare, half);
    sort_by_time(items + half, spare, count - half);
    if (items[half - 1].time <= items[half].time)
        return;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, at = 0; left < half; at++)
        items[at] =
            right < count && items[right].time < spare[left].time ? items[right++] : spare[left++];
}

void partitioned_arrange(Operator *base, Arena *step_arena)
{
    Partitioned *self = (Partitioned *)base;
    size_t count = 0;
    for (int lane = 0; lane < base->flow->step.lane_count; lane++)
        count += self->lanes[lane].released.count;
    Outgoing *items = arena_alloc(step_arena, (count + count / 2) * sizeof *items), *at = items;
    for (int lane = 0; lane < base->flow->step.lane_count; lane++) {
        const OutgoingList *own = &self->lanes[lane].released;
        if (own->count > 0)
            at = mempcpy(at, own->items, own->count * sizeof *items);
    }
    sort_by_time(items, at, count);
    self->released = (OutgoingList){items, count, count};
}

bool partitioned_release(Operator *base, Lane *lane, Error *err)
{
    const Partitioned *self = (Partitioned *)base;
    Outlet out;
    outlet_init(&out, base, lane, err);
    Share share = lane_share(base->flow, lane->index, self->released.count);
    for (size_t i = share.from; i < share.to; i++)
        if (!outlet_queue(&out, self->released.items[i], 1))
            return false;
    return row_queue_flush(&out.queue, err);
}
