/* GROUP BY, DISTINCT and final windows. Lanes sum their rows (partial.c), the owners of
 * the key groups merge the sums (merge.c), and this file gives the results.
 *
 * State: one entry for each group that has rows; and for a DISTINCT call, or a MIN or MAX that must
 * retract, one for each value in the group. A final window's state goes when the watermark closes
 * it, and a row that comes after that is late.
 *
 *   SELECT k, max(v) ... GROUP BY k
 *   step  in                  out
 *   1     +(a, 1)  +(a, 5)    +(a, 5)
 *   2     -(a, 5)  +(b, 2)    -(a, 5)  +(a, 1)  +(b, 2)
 *   3     -(b, 2)             -(b, 2)
 */
#include "exec/aggregate/aggregate.h"

#include "state/key.h"
#include "state/row.h"

_Static_assert(sizeof(Partial) == sizeof(GroupHeader), "accumulators have one offset in both");

static CallMode mode_of(const AggregateCall *call, bool append_only)
{
    if (call->function->extreme == EXTREME_NONE)
        return call->distinct ? CALL_DISTINCT : CALL_PLAIN;
    return append_only && call->function->update != NULL ? CALL_PLAIN : CALL_EXTREME;
}

static bool aggregate_init(Operator *base, Error *err UNUSED)
{
    Aggregate *self = (Aggregate *)base;
    const AggregatePlan *plan = self->plan = &base->node->aggregate;
    Arena *arena = &base->flow->arena;
    bool windowed = plan->emit == EMIT_ON_WINDOW;
    self->groups = operator_add_table(base, "groups", windowed);

    self->key_columns = ARENA_ARRAY(arena, int, plan->key_count);
    for (int i = 0; i < plan->key_count; i++)
        self->key_columns[i] = i;
    if (windowed) {
        self->key_columns[plan->window_end] = 0;
        self->key_columns[0] = plan->window_end;
    }

    self->calls = ARENA_ARRAY(arena, CallLayout, plan->call_count);
    self->fixed_size = sizeof(GroupHeader);
    for (int i = 0; i < plan->call_count; i++) {
        const AggregateCall *call = &plan->calls[i];
        CallMode mode = mode_of(call, base->node->input->append_only);
        self->calls[i] = (CallLayout){call->function, call->column, mode, self->fixed_size};
        self->fixed_size += mode == CALL_EXTREME ? 0 : call->function->state_size;
        self->has_extremes |= mode == CALL_EXTREME;
    }
    self->partial_size = self->fixed_size;
    for (int i = 0; i < plan->call_count; i++) {
        CallLayout *call = &self->calls[i];
        if (call->mode == CALL_PLAIN)
            continue;
        call->values = operator_add_table(base, arena_printf(arena, "values %d", i),
                                          windowed || call->mode == CALL_EXTREME);
        call->list_offset = self->partial_size;
        self->partial_size += sizeof(Collected *);
    }
    return true;
}

static void aggregate_begin(Operator *base, Arena *step_arena)
{
    Aggregate *self = (Aggregate *)base;
    int lane_count = base->flow->step.lane_count;
    exchange_begin(&self->exchange, base, step_arena);
    self->lanes = ARENA_ARRAY(step_arena, AggregateLane, lane_count);
    for (int lane = 0; lane < lane_count; lane++)
        self->lanes[lane].collected = ARENA_ARRAY(step_arena, KeyMap, self->plan->call_count);
}

/* The queue's rows are groups' stored values. */
static bool emit_groups(RowQueue *queue, Error *err)
{
    Aggregate *self = (Aggregate *)queue->owner;
    Arena *scratch = queue->lane->scratch;
    uint32_t count = queue->count;
    const char **values = arena_copy(scratch, queue->rows, count * sizeof *values);
    for (uint32_t row = 0; row < count; row++)
        queue->rows[row] += self->fixed_size;

    Vector *columns;
    Batch batch = row_queue_decode(queue, self->plan->key_count, &columns);
    Batch keys_only = batch;
    keys_only.column_count = self->plan->key_count;
    uint8_t *failed = arena_zeroed(scratch, count);
    for (int i = 0; i < self->plan->call_count; i++) {
        const CallLayout *call = &self->calls[i];
        Vector *out = &columns[self->plan->key_count + i];
        TypeId type = self->base.node->columns[self->plan->key_count + i].type.id;
        if (call->mode == CALL_EXTREME) {
            *out = rows_decode_column(queue->rows, count, type, scratch);
            continue;
        }
        *out = vector_create(type, count, scratch);
        for (uint32_t row = 0; row < count; row++) {
            Value result = {0};
            if (LIKELY(call->function->finish(values[row] + call->offset, &result, err)))
                vector_set(out, row, &result, count, scratch);
            else if (failed[row] || operator_reject(&self->base, queue->lane, &keys_only, row,
                                                    REJECT_UNEVALUABLE, err))
                failed[row] = 1;
            else
                return false;
        }
    }
    batch = batch_without(&batch, failed, scratch);
    return operator_emit(&self->base, queue->lane, &batch, err);
}

/* Removes the entries of the windows that end by `last_end`, and lists them if they are groups. */
static void close_windows(Shard *shard, Slice last_end, Lane *lane, AggregateLane *listing)
{
    if (shard == NULL)
        return;
    for (Entry *entry = shard_seek(shard, (Slice){0}); entry != NULL; entry = shard_next(entry)) {
        Slice window = {entry_key(entry).data, last_end.length};
        if (slice_compare(window, last_end) > 0)
            return;
        shard_touch_entry(shard, entry, lane->step_arena);
        if (listing != NULL && entry->count != 0)
            list_push_in(lane->step_arena, &listing->closing, ((Closing){window, entry->value}));
        entry->count = 0;
    }
}

static void close_due_windows(Aggregate *self, Lane *lane, Share groups)
{
    int64_t watermark_us = self->base.watermark_us;
    if (watermark_us == self->base.watermark_before_us)
        return;
    Vector bound = {.type = TYPE_TIMESTAMP, .values = &watermark_us};
    Slice last_end = *keys_encode(&(KeyPart){&bound}, 1, 1, lane->step_arena);
    for (size_t group = groups.from; group < groups.to; group++) {
        close_windows(self->groups->shards[group], last_end, lane, &self->lanes[lane->index]);
        for (int i = 0; i < self->plan->call_count; i++)
            if (self->calls[i].values != NULL)
                close_windows(self->calls[i].values->shards[group], last_end, lane, NULL);
    }
}

static bool aggregate_absorb(Operator *base, Lane *lane, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, emit_groups);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        aggregate_merge_group(self, lane, group);
        if (!row_queue_add_due(&queue, self->groups->shards[group], self->plan->emit, err))
            return false;
    }
    if (self->plan->emit == EMIT_ON_WINDOW)
        close_due_windows(self, lane, groups);
    return row_queue_flush(&queue, err);
}

static int by_window(const void *left, const void *right)
{
    return slice_compare(((const Closing *)left)->window, ((const Closing *)right)->window);
}

/* Windows that close in one step still come out oldest first. */
static void window_arrange(Operator *base, Arena *step_arena)
{
    Aggregate *self = (Aggregate *)base;
    memset(&self->closing, 0, sizeof self->closing);
    for (int lane = 0; lane < base->flow->step.lane_count; lane++)
        for (size_t i = 0; i < self->lanes[lane].closing.count; i++)
            list_push_in(step_arena, &self->closing, self->lanes[lane].closing.items[i]);
    if (self->closing.count > 1)
        qsort(self->closing.items, self->closing.count, sizeof(Closing), by_window);
}

static bool window_release(Operator *base, Lane *lane, Error *err)
{
    const Aggregate *self = (Aggregate *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, emit_groups);
    Share share = lane_share(base->flow, lane->index, self->closing.count);
    for (size_t i = share.from; i < share.to; i++)
        if (!row_queue_add(&queue, self->closing.items[i].value, 1, err))
            return false;
    return row_queue_flush(&queue, err);
}

static const OperatorClass aggregate_class = {
    .size = sizeof(Aggregate),
    .init = aggregate_init,
    .begin = aggregate_begin,
    .push = aggregate_push,
    .absorb = aggregate_absorb,
};

static const OperatorClass final_window_class = {
    .size = sizeof(Aggregate),
    .init = aggregate_init,
    .begin = aggregate_begin,
    .push = aggregate_push,
    .absorb = aggregate_absorb,
    .arrange = window_arrange,
    .release = window_release,
};

const OperatorClass *aggregate_class_for(const PlanNode *node)
{
    return node->aggregate.emit == EMIT_ON_WINDOW ? &final_window_class : &aggregate_class;
}
