/* An aggregate of whole, final sessions, whose calls need only accumulators. It keeps no rows.
 *
 * Time is cut into slices as long as the gap, so a partition's rows in one slice are all in one
 * session, and are summed as an ordinary group. When the watermark is a gap past a group's last
 * row, the group is merged into that of the next slice, or is given if that does not follow on.
 * State: a group and a timer for each partition and slice that the watermark has yet to pass.
 *
 *   count(*) with a gap of 10
 *   in       watermark  groups: first row, last row, count    out
 *   1 8 12   12         (1, 8, 2)  (12, 12, 1)
 *   25       20         (1, 12, 3)  (25, 25, 1)
 *            22         (25, 25, 1)                           (1, 12, 3)
 */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "exec/timers.h"

/* The first two calls. */
enum {
    FIRST_TIME,
    LAST_TIME,
};

static bool sessions_init(Operator *base, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    int time = base->node->aggregate.window_end - 1;
    self->groups = operator_add_table(base, "groups", false);
    self->timers = operator_add_table(base, "timers", true);
    self->unrouted_size = WINDOW_KEY_PART_SIZE;
    return aggregate_add_extreme(self, "min", time, time, err) &&
           aggregate_add_extreme(self, "max", time, time + 1, err) && aggregate_lay_out(self, err);
}

static int64_t time_of(const Aggregate *self, const Entry *group, int which)
{
    const CallLayout *call = &self->calls.items[which];
    Value time;
    call->plan.function->finish(group->value + call->offset, &time, NULL);
    return time.i64;
}

static int64_t end_of(const Aggregate *self, const Entry *group)
{
    return time_of(self, group, LAST_TIME) + self->plan->slice_us;
}

/* The last key becomes the start of each row's slice. */
static bool sessions_push(Operator *base, Lane *lane, const Batch *input, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    int column = self->plan->window_end;
    Batch batch = *input;
    if (!operator_drop_late(base, lane, &batch, column,
                            MAX(base->watermark_before_us, NO_TIME + 1) - 1, err))
        return false;
    Vector *columns =
        arena_copy(lane->scratch, batch.columns, (size_t)batch.column_count * sizeof(Vector));
    const int64_t *times = columns[column].values, gap_us = self->plan->slice_us;
    columns[column] = vector_create(TYPE_TIMESTAMP, batch.count, lane->scratch);
    int64_t start_us = 0;
    for (uint32_t row = 0; row < batch.count; row++) {
        if (times[row] < start_us || times[row] >= start_us + gap_us)
            start_us = times[row] - (times[row] % gap_us + gap_us) % gap_us;
        ((int64_t *)columns[column].values)[row] = start_us;
    }
    batch.columns = columns;
    aggregate_sum(self, lane, &batch);
    return true;
}

/* A timer stays where it is as its group grows, and is set again if it fires early. */
static void time_new_groups(Aggregate *self, Lane *lane, size_t key_group)
{
    Shard *timers = state_table_shard(self->timers, (int)key_group);
    list_each (touch, &state_table_find(self->groups, key_group)->touched)
        if (touch->count_before == 0)
            timer_set(timers, end_of(self, touch->entry), entry_key(touch->entry),
                      lane->step_arena);
}

static Entry *find_group(const Shard *groups, Slice key)
{
    return key_map_find(&groups->map, hash_bytes(key), key);
}

static Entry *group_after(const Aggregate *self, const Shard *groups, Slice key, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    char *next = arena_copy(scratch, key.data, key.length);
    key_put_number(next + WINDOW_KEY_PART_SIZE - KEY_NUMBER_SIZE,
                   window_key_part(key, 0) + self->plan->slice_us);
    Entry *group = find_group(groups, (Slice){next, key.length});
    arena_rewind(scratch, mark);
    return group;
}

/* A group ends before any timer of the next slice is due, so a session is merged oldest first. */
static void close_groups(Aggregate *self, Lane *lane, size_t key_group)
{
    Shard *groups = state_table_find(self->groups, key_group);
    DueTimers due = {state_table_find(self->timers, key_group), self->base.watermark_us};
    while (timers_take(&due, lane->step_arena)) {
        Entry *group = find_group(groups, due.key);
        int64_t end_us = end_of(self, group);
        if (end_us > due.up_to_us) {
            timer_set(due.timers, end_us, due.key, lane->step_arena);
            continue;
        }
        Entry *next = group_after(self, groups, due.key, lane->scratch);
        if (next != NULL && time_of(self, next, FIRST_TIME) < end_us) {
            shard_touch_entry(groups, next, lane->step_arena);
            aggregate_merge_plain(self, next->value, group->value);
        } else {
            aggregate_close(self, lane, end_us, group->value);
        }
        shard_touch_entry(groups, group, lane->step_arena);
        group->count = 0;
    }
}

static bool sessions_absorb(Operator *base, Lane *lane, Error *err UNUSED)
{
    Aggregate *self = (Aggregate *)base;
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        if (exchange_has_arrivals(&self->exchange, group)) {
            aggregate_merge_group(self, lane, group);
            time_new_groups(self, lane, group);
        }
        close_groups(self, lane, group);
    }
    return true;
}

const OperatorClass session_aggregate_class = {
    .size = sizeof(Aggregate),
    .init = sessions_init,
    .begin = aggregate_begin,
    .push = sessions_push,
    .absorb = sessions_absorb,
    .arrange = aggregate_arrange_closed,
    .release = aggregate_release_closed,
};
