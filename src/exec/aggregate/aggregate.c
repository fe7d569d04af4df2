/* GROUP BY, DISTINCT and final windows. Lanes sum their rows (partial.c), the owners of the key
 * groups merge the sums (merge.c), and the groups that are due are given (results.c). Final windows
 * that need only accumulators have operators of their own: panes.c and sessions.c. So do those
 * that overlap and have DISTINCT calls besides: sliding.c.
 *
 * State: one entry for each group that has rows; for a call that is DISTINCT, the group's set
 * (sets.c); and for one that lists its values, or picks one and must retract, an entry for each
 * value in the group (values.c). A final window's state goes when the watermark closes it, and a
 * row that comes after that is late.
 *
 *   SELECT k, max(v) ... GROUP BY k
 *   step  in                  out
 *   1     +(a, 1)  +(a, 5)    +(a, 5)
 *   2     -(a, 5)  +(b, 2)    -(a, 5)  +(a, 1)  +(b, 2)
 *   3     -(b, 2)             -(b, 2)
 */
#include "exec/aggregate/aggregate.h"

static bool aggregate_init(Operator *base, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    const AggregatePlan *plan = &base->node->aggregate;
    self->groups = operator_add_table(base, "groups", plan->emit == EMIT_ON_WINDOW);
    if (plan->ttl_us > 0) {
        self->deadlines = operator_add_table(base, "deadlines", false);
        self->timers = operator_add_table(base, "timers", true);
    }
    return aggregate_lay_out(self, err);
}

bool aggregate_push(Operator *base, Lane *lane, const Batch *input, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    Batch batch = *input;

    if (self->plan->emit == EMIT_ON_WINDOW &&
        !operator_drop_late(base, lane, &batch, self->plan->window_end, aggregate_closed_time(self),
                            err))
        return false;
    aggregate_sum(self, lane, &batch);
    return true;
}

/* Groups sort by the ends of their windows. */
static void close_windows(Aggregate *self, Lane *lane, size_t key_group)
{
    Shard *shard = state_table_find(self->groups, key_group);
    Entry *group = shard == NULL ? NULL : shard_seek(shard, (Slice){0});
    for (; group != NULL; group = shard_next(group)) {
        int64_t end_us = window_key_part(entry_key(group), 0);
        if (end_us > self->base.watermark_us)
            return;
        shard_touch_entry(shard, group, lane->step_arena);
        if (self->has_folds)
            values_refresh(self, lane, key_group, group, true);
        if (group->count != 0)
            aggregate_close(self, lane, end_us, group->value);
        group->count = 0;
        aggregate_drop_values(self, lane, key_group, group);
    }
}

static bool aggregate_absorb(Operator *base, Lane *lane, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, aggregate_emit_groups);
    Emit emit = self->plan->emit;
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        aggregate_merge_group(self, lane, group);
        if (!row_queue_add_due(&queue, self->groups, group, emit, err))
            return false;
        if (emit == EMIT_ON_WINDOW && base->watermark_us != base->watermark_before_us)
            close_windows(self, lane, group);
    }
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
    .arrange = aggregate_arrange_closed,
    .release = aggregate_release_closed,
};

const OperatorClass *aggregate_class_for(const PlanNode *node)
{
    if (node->aggregate.emit != EMIT_ON_WINDOW)
        return &aggregate_class;
    if (node->aggregate.slicing == SLICING_SESSIONS)
        return &session_aggregate_class;
    if (aggregate_is_mergeable(node))
        return &panes_class;
    return node->aggregate.slicing == SLICING_PANES ? &sliding_class : &final_window_class;
}
