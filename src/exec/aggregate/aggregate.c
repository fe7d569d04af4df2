/* GROUP BY, DISTINCT and final windows. Lanes sum their rows (partial.c), the owners of
 * the key groups merge the sums (merge.c), and this file gives the results.
 *
 * State: one entry for each group that has rows; and for a call that is DISTINCT, lists its values,
 * or picks one and must retract, one for each value in the group (values.c). A final window's state
 * goes when the watermark closes it, and a row that comes after that is late.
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
#include "types/text.h"

_Static_assert(sizeof(Partial) == sizeof(GroupHeader), "accumulators have one offset in both");

static CallMode mode_of(const AggregateCall *call, bool append_only)
{
    const AggregateFunction *function = call->function;
    if (aggregate_picks_one(function))
        return append_only && function->update != NULL ? CALL_PLAIN : CALL_PICK;
    return function->fold != NULL ? CALL_FOLD : call->distinct ? CALL_DISTINCT : CALL_PLAIN;
}

/* Whether equal values can print differently, as 1.0 and 1.00 do. */
static bool has_variants(Type type)
{
    Physical physical = type_physical(type.id);
    return physical == PHYSICAL_F64 || physical == PHYSICAL_INTERVAL || type_is_nested(type.id) ||
           (physical == PHYSICAL_DECIMAL && !type.modified);
}

static void add_call(Aggregate *self, AggregateCall plan, int output)
{
    CallLayout call = {plan, output, mode_of(&plan, self->append_only), self->fixed_size};
    if (call_has_accumulator(&call))
        self->fixed_size += plan.function->state_size;
    call.stores_values =
        call.mode != CALL_PLAIN && (call.mode != CALL_DISTINCT || plan.function->arg != TYPE_ANY);
    call.has_variants =
        call.stores_values && has_variants(self->base.node->input->columns[plan.column].type);
    self->has_picks |= call.mode == CALL_PICK;
    self->has_folds |= call.mode == CALL_FOLD;
    list_push_in(&self->base.flow->arena, &self->calls, call);
}

/* A key that has variants is shown as their MIN, so that arrival does not decide. */
static bool add_calls(Aggregate *self, Error *err)
{
    const AggregatePlan *plan = self->plan;
    self->fixed_size = sizeof(GroupHeader);
    for (int i = 0; i < plan->call_count; i++)
        add_call(self, plan->calls[i], plan->key_count + i);
    for (int i = 0; i < plan->key_count; i++) {
        Type type = self->base.node->columns[i].type;
        if (!has_variants(type))
            continue;
        TypeId result, arg = type_is_nested(type.id) ? TYPE_VARCHAR : type.id;
        const AggregateFunction *least = aggregate_resolve("min", &arg, 1, &result, err);
        if (least == NULL)
            return false;
        add_call(self, (AggregateCall){least, i, .separator = -1, .filter = -1}, i);
    }
    return true;
}

static bool share_values(Aggregate *self, CallLayout *call)
{
    if (call->mode != CALL_DISTINCT || call->has_variants)
        return false;
    for (CallLayout *first = self->calls.items; first < call; first++) {
        if (first->mode != CALL_DISTINCT || first->plan.column != call->plan.column ||
            first->stores_values != call->stores_values)
            continue;
        if (first->sharers.count == 0)
            list_push_in(&self->base.flow->arena, &first->sharers, first);
        list_push_in(&self->base.flow->arena, &first->sharers, call);
        return true;
    }
    return false;
}

static void add_tables(Aggregate *self)
{
    Operator *base = &self->base;
    bool windowed = self->plan->emit == EMIT_ON_WINDOW, expires = self->plan->ttl_us > 0;
    self->groups = operator_add_table(base, "groups", windowed);
    if (expires) {
        self->deadlines = operator_add_table(base, "deadlines", false);
        self->timers = operator_add_table(base, "timers", true);
    }
    self->partial_size = self->fixed_size;
    for (size_t i = 0; i < self->calls.count; i++) {
        CallLayout *call = &self->calls.items[i];
        if (call->mode == CALL_PLAIN || share_values(self, call))
            continue;
        bool ordered = windowed || expires || call->mode != CALL_DISTINCT || call->has_variants;
        call->values =
            operator_add_table(base, arena_printf(&base->flow->arena, "values %zu", i), ordered);
        call->list_offset = self->partial_size;
        self->partial_size += sizeof(Collected *);
    }
}

static bool aggregate_init(Operator *base, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    const AggregatePlan *plan = self->plan = &base->node->aggregate;
    self->append_only = base->node->input->append_only;
    self->key_columns = ARENA_ARRAY(&base->flow->arena, int, plan->key_count);
    for (int i = 0; i < plan->key_count; i++)
        self->key_columns[i] = i;
    if (plan->emit == EMIT_ON_WINDOW) {
        self->key_columns[plan->window_end] = 0;
        self->key_columns[0] = plan->window_end;
    }
    if (!add_calls(self, err))
        return false;
    add_tables(self);
    return true;
}

static void aggregate_begin(Operator *base, Arena *step_arena)
{
    Aggregate *self = (Aggregate *)base;
    int lane_count = base->flow->step.lane_count;
    exchange_begin(&self->exchange, base, step_arena);
    self->lanes = ARENA_ARRAY(step_arena, AggregateLane, lane_count);
    for (int lane = 0; lane < lane_count; lane++)
        self->lanes[lane].collected = ARENA_ARRAY(step_arena, KeyMap, self->calls.count);
}

/* Groups on their way out. The queue's rows are cursors in their stored values. */
typedef struct Results {
    RowQueue *queue;
    const char **values;
    Batch keys;
    uint8_t *failed;
} Results;

static bool reject_result(Results *results, uint32_t row, Error *err)
{
    bool is_first = !results->failed[row];
    results->failed[row] = 1;
    return !is_first || operator_reject(results->queue->owner, results->queue->lane, &results->keys,
                                        row, REJECT_UNEVALUABLE, err);
}

static bool read_stored(Results *results, TypeId type, Vector *out, Error *err)
{
    RowQueue *queue = results->queue;
    for (uint32_t row = 0; row < queue->count; row++)
        if (*queue->rows[row] == *OVERSIZED_COLUMN.data &&
            !value_check_size(MAX_VALUE_SIZE + 1, err) && !reject_result(results, row, err))
            return false;
    *out = rows_decode_column(queue->rows, queue->count, type, queue->lane->scratch);
    return true;
}

static bool finish_accumulators(Results *results, const CallLayout *call, TypeId type, Vector *out,
                                Error *err)
{
    uint32_t count = results->queue->count;
    Arena *scratch = results->queue->lane->scratch;
    *out = vector_create(type, count, scratch);
    for (uint32_t row = 0; row < count; row++) {
        Value result = {0};
        if (LIKELY(call->plan.function->finish(results->values[row] + call->offset, &result, err)))
            vector_set(out, row, &result, count, scratch);
        else if (!reject_result(results, row, err))
            return false;
    }
    return true;
}

/* The queue's rows are groups' stored values. */
static bool emit_groups(RowQueue *queue, Error *err)
{
    Aggregate *self = (Aggregate *)queue->owner;
    Arena *scratch = queue->lane->scratch;
    Results results = {queue, arena_copy(scratch, queue->rows, queue->count * sizeof(char *)),
                       .failed = arena_zeroed(scratch, queue->count)};
    for (uint32_t row = 0; row < queue->count; row++)
        queue->rows[row] += self->fixed_size;

    Vector *columns;
    Batch batch = results.keys = row_queue_decode(queue, self->plan->key_count, &columns);
    results.keys.column_count = self->plan->key_count;
    for (size_t i = 0; i < self->calls.count; i++) {
        const CallLayout *call = &self->calls.items[i];
        TypeId type = self->base.node->columns[call->output].type.id;
        Vector *out = &columns[call->output];
        if (call_has_accumulator(call) ? !finish_accumulators(&results, call, type, out, err)
                                       : !read_stored(&results, type, out, err))
            return false;
    }
    batch = batch_without(&batch, results.failed, scratch);
    return operator_emit(&self->base, queue->lane, &batch, err);
}

/* Removes and lists the groups whose windows end by `last_end`. */
static void close_windows(Aggregate *self, Lane *lane, size_t key_group, Slice last_end)
{
    Shard *shard = self->groups->shards[key_group];
    Entry *group = shard == NULL ? NULL : shard_seek(shard, (Slice){0});
    for (; group != NULL; group = shard_next(group)) {
        Slice window = {entry_key(group).data, last_end.length};
        if (slice_compare(window, last_end) > 0)
            return;
        shard_touch_entry(shard, group, lane->step_arena);
        if (self->has_folds)
            aggregate_refresh(self, lane, key_group, group, true);
        if (group->count != 0)
            list_push_in(lane->step_arena, &self->lanes[lane->index].closing,
                         ((Closing){window, group->value}));
        group->count = 0;
        aggregate_drop_values(self, lane, key_group, group);
    }
}

static void close_due_windows(Aggregate *self, Lane *lane, Share groups)
{
    int64_t watermark_us = self->base.watermark_us;
    if (watermark_us == self->base.watermark_before_us)
        return;
    Vector bound = {.type = TYPE_TIMESTAMP, .values = &watermark_us};
    Slice last_end = *keys_encode(&(KeyPart){&bound}, 1, 1, lane->step_arena);
    for (size_t group = groups.from; group < groups.to; group++)
        close_windows(self, lane, group, last_end);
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
