/* Final windows that overlap and have DISTINCT calls, over rows that are never retracted.
 *
 * A row is summed once, into its group in its pane (see panes.c). Each group also has a running
 * set, which counts the panes of the next window that have each value. A pane's values enter that
 * as its first window closes, and leave after its last. So a value costs the same however many
 * windows it is in.
 * State: the groups of the panes that have an open window, and each group's running set.
 *
 *   count(DISTINCT v) in windows of 4 that hop by 2
 *   in (time, v)           watermark  out       then the running set
 *   (0, a) (1, b) (2, a)   2          (2: 2)    a: 1, b: 1
 *   (3, c)                 4          (4: 3)    a: 1, c: 1
 */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "exec/coding.h"

/* The parts that begin the key of a pane's group. */
enum {
    FIRST_END,
    LAST_END,
};

typedef struct Sliding {
    Aggregate aggregate;
    /* Laid out as the groups are, but for zeros in place of a pane. Each counts its panes. */
    StateTable *running;
} Sliding;

/* One lane at work on one key group. */
typedef struct Slide {
    Aggregate *owner;
    Lane *lane;
    size_t key_group;
    Shard *panes, *running;
} Slide;

typedef struct Membership {
    Entry *pane, *running;
} Membership;

static bool sliding_init(Operator *base, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    self->groups = operator_add_table(base, "groups of panes", true);
    ((Sliding *)base)->running = operator_add_table(base, "running groups", true);
    self->unrouted_size = 2 * WINDOW_KEY_PART_SIZE;
    if (!aggregate_lay_out(self, err))
        return false;
    list_each (call, &self->calls)
        INVARIANT(call->mode <= CALL_DISTINCT);
    return true;
}

/* The last two keys become the ends of each row's last window and of its first that is open. So a
 * row never joins a pane whose values are in the running set already. */
static bool sliding_push(Operator *base, Lane *lane, const Batch *input, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    int column = self->plan->window_end;
    int64_t closed_us = aggregate_closed_time(self);
    Batch batch = *input;
    if (!operator_drop_late(base, lane, &batch, column, closed_us, err))
        return false;

    const int64_t *counts = batch.columns[column - 1].values;
    const int64_t *last_ends = batch.columns[column].values;
    int64_t *first_ends = arena_alloc(lane->scratch, batch.count * sizeof *first_ends);
    for (uint32_t row = 0; row < batch.count; row++)
        first_ends[row] = aggregate_next_end(
            self, last_ends[row] - (counts[row] - 1) * self->plan->slice_us, closed_us);

    Vector *columns =
        arena_copy(lane->scratch, batch.columns, (size_t)batch.column_count * sizeof(Vector));
    columns[column - 1].values = columns[column].values;
    columns[column].values = first_ends;
    batch.columns = columns;
    aggregate_sum(self, lane, &batch);
    return true;
}

static int64_t end_of(const Entry *pane, size_t which)
{
    return window_key_part(entry_key(pane), which);
}

static Entry *touch_running(const Slide *slide, const Entry *pane)
{
    const Aggregate *self = slide->owner;
    Arena *scratch = slide->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    Slice key = arena_slice(scratch, entry_key(pane));
    memset((char *)key.data, 0, self->unrouted_size);
    Entry *running = shard_touch(slide->running, hash_bytes(key), key, pane->value_length,
                                 slide->lane->step_arena);
    arena_rewind(scratch, mark);

    GroupHeader *header = (GroupHeader *)running->value;
    if (header->key_row_length == 0) {
        *header = *(const GroupHeader *)pane->value;
        memcpy(running->value + self->fixed_size, pane->value + self->fixed_size,
               header->key_row_length);
    }
    return running;
}

/* With a weight of 1 the pane enters, and with -1 it leaves. */
static void pour(const Slide *slide, Membership member, int weight)
{
    list_each (call, &slide->owner->calls)
        if (call->sharers.count > 0)
            sets_pour(slide->owner, slide->lane, call, slide->key_group, member.pane,
                      member.running, weight);
    member.running->count += weight;
}

/* Not all plain calls can retract, so theirs are merged afresh for each window. */
static void give_groups(const Slide *slide, int64_t end_us)
{
    Aggregate *self = slide->owner;
    Lane *lane = slide->lane;
    Slice end = row_of_value(TYPE_TIMESTAMP, &(Value){.i64 = end_us}, lane->scratch);
    for (Entry *group = shard_seek(slide->running, (Slice){0});
         (group = entry_kept_from(group)) != NULL; group = shard_next(group)) {
        char *value = arena_copy(lane->step_arena, group->value, group->value_length);
        memcpy(value + group->value_length - end.length, end.data, end.length);
        aggregate_close(self, lane, end_us, value);
        list_each (call, &self->calls)
            if (call->mode == CALL_PLAIN)
                memset(group->value + call->offset, 0, call->plan.function->state_size);
    }
}

static void close_window(Aggregate *self, Lane *lane, size_t key_group, Entry *first,
                         int64_t end_us)
{
    Slide slide = {self, lane, key_group, state_table_find(self->groups, key_group),
                   state_table_shard(((Sliding *)self)->running, (int)key_group)};
    List(Membership) leaving = {0};
    for (Entry *pane = first; pane != NULL && end_of(pane, FIRST_END) <= end_us;
         pane = entry_kept_from(shard_next(pane))) {
        Membership member = {pane, touch_running(&slide, pane)};
        aggregate_merge_plain(self, member.running->value, pane->value);
        if (end_of(pane, FIRST_END) == end_us)
            pour(&slide, member, 1);
        if (end_of(pane, LAST_END) == end_us)
            list_push_in(lane->scratch, &leaving, member);
    }
    give_groups(&slide, end_us);

    list_each (member, &leaving) {
        pour(&slide, *member, -1);
        aggregate_drop_values(self, lane, key_group, member->pane);
        shard_touch_entry(slide.panes, member->pane, lane->step_arena);
        member->pane->count = 0;
    }
}

static int64_t first_end_of(const Entry *pane)
{
    return end_of(pane, FIRST_END);
}

static bool sliding_absorb(Operator *base, Lane *lane, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        aggregate_merge_group(self, lane, group);
        if (!panes_close_windows(self, lane, group, first_end_of, close_window, err))
            return false;
    }
    return true;
}

const OperatorClass sliding_class = {
    .size = sizeof(Sliding),
    .init = sliding_init,
    .begin = aggregate_begin,
    .push = sliding_push,
    .absorb = sliding_absorb,
    .arrange = aggregate_arrange_closed,
    .release = aggregate_release_closed,
    .watermark = panes_watermark,
};
