/* Lets rows enter and leave by the wall clock: within their bounds, or for a time after they
 * arrive. A step first moves the clock, and then takes in its rows, so the retraction of a row that
 * has left finds nothing to retract.
 *
 * State: each row that has yet to enter or to leave.
 *
 *   WHERE t > now() - 10
 *   now  in           out
 *   20   +(5)  +(15)  +(15)
 *   25                -(15)
 *   26   -(15)
 */
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/exchange.h"
#include "exec/row_queue.h"
#include "exec/time/time.h"
#include "state/key.h"
#include "state/row.h"

typedef struct Expire {
    Operator base;
    const ExpirePlan *plan;
    /* Timers whose key is the row, and whose count is that of its copies. */
    StateTable *entering, *leaving;
    /* Where a retraction must find the deadline: the row, then each time at which copies leave. */
    StateTable *deadlines;
    StateTable *clock;
    int64_t now_us; /* It never goes back, or a row could leave twice. */
    Exchange exchange;
} Expire;

/* One lane's work on one key group. */
typedef struct Pass {
    Expire *self;
    int group;
    RowQueue *queue;
    Arena *step_arena;
} Pass;

static bool expire_init(Operator *base, Error *err UNUSED)
{
    Expire *self = (Expire *)base;
    self->plan = base->node->expire;
    self->clock = operator_add_table(base, "clock", false);
    self->entering = operator_add_table(base, "entering", true);
    self->leaving = operator_add_table(base, "leaving", true);
    if (self->plan->kind == EXPIRE_AFTER_ARRIVAL && !base->node->input->append_only)
        self->deadlines = operator_add_table(base, "deadlines", true);
    return true;
}

static void expire_begin(Operator *base, Arena *step_arena)
{
    Expire *self = (Expire *)base;
    self->now_us = MAX(base->flow->step.now_us, state_table_number(self->clock, NO_TIME));
    state_table_set_number(self->clock, self->now_us, step_arena);
    exchange_begin(&self->exchange, base, step_arena);
}

static bool expire_push(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    static const PlanNode by_whole_row = {0};
    exchange_send_rows(&((Expire *)base)->exchange, lane, batch, &by_whole_row);
    return true;
}

static Entry *touch_timed(const Pass *pass, StateTable *table, int64_t time_us, Slice row)
{
    Arena *scratch = pass->queue->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    char digits[KEY_NUMBER_SIZE];
    key_put_number(digits, time_us);
    Slice time = {digits, sizeof digits};
    Slice key = table == pass->self->deadlines ? arena_join(scratch, row, time)
                                               : arena_join(scratch, time, row);
    Entry *entry = shard_touch(state_table_shard(table, pass->group), hash_bytes(key), key, 0,
                               pass->step_arena);
    arena_rewind(scratch, mark);
    return entry;
}

static bool give(const Pass *pass, Slice row, int64_t copies, int64_t leaves_us, Error *err)
{
    Expire *self = pass->self;
    if (leaves_us != INT64_MAX)
        touch_timed(pass, self->leaving, leaves_us, row)->count += copies;
    if (self->deadlines != NULL)
        touch_timed(pass, self->deadlines, leaves_us, row)->count += copies;
    return row_queue_add_copies(pass->queue, row.data, copies, err);
}

static bool place_by_bounds(const Pass *pass, Slice row, int64_t copies, Error *err)
{
    Expire *self = pass->self;
    Arena *scratch = pass->queue->lane->scratch;
    int64_t enters_us = INT64_MIN, leaves_us = INT64_MAX;
    const char *cursor = row.data;
    for (int i = 0; i < self->plan->bound_count; i++) {
        Value time = row_take_value(&cursor, TYPE_TIMESTAMP, scratch);
        ExpireBound bound = self->plan->bounds[i];
        if (time.is_null)
            leaves_us = INT64_MIN;
        else if (bound.enters)
            enters_us = MAX(enters_us, time.i64 + bound.offset_us);
        else
            leaves_us = MIN(leaves_us, time.i64 + bound.offset_us);
    }

    if (leaves_us <= MAX(enters_us, self->now_us))
        return true;
    if (enters_us <= self->now_us)
        return give(pass, row, copies, leaves_us, err);
    touch_timed(pass, self->entering, enters_us, row)->count += copies;
    return true;
}

/* Retracts the oldest copies, as far as there are any. */
static bool retract_oldest(const Pass *pass, Slice row, int64_t copies, Error *err)
{
    Shard *deadlines = state_table_shard(pass->self->deadlines, pass->group);
    for (Entry *entry = shard_seek(deadlines, row);
         copies > 0 && entry != NULL && slice_starts_with(entry_key(entry), row);
         entry = shard_next(entry)) {
        int64_t taken = MIN(copies, entry->count);
        copies -= taken;
        if (!give(pass, row, -taken, key_get_number(entry_key(entry).data + row.length), err))
            return false;
    }
    return true;
}

static bool place(const Pass *pass, Slice row, int64_t copies, Error *err)
{
    const Expire *self = pass->self;
    if (self->plan->kind == EXPIRE_BY_BOUNDS)
        return place_by_bounds(pass, row, copies, err);
    return copies > 0 ? give(pass, row, copies, self->now_us + self->plan->period_us, err)
                      : retract_oldest(pass, row, -copies, err);
}

static bool fire_timers(const Pass *pass, StateTable *table, Error *err)
{
    Shard *timers = state_table_find(table, pass->group);
    Entry *timer = timers == NULL ? NULL : shard_seek(timers, (Slice){0});
    for (; timer != NULL; timer = shard_next(timer)) {
        Slice key = entry_key(timer);
        Slice row = {key.data + KEY_NUMBER_SIZE, key.length - KEY_NUMBER_SIZE};
        int64_t due_us = key_get_number(key.data), copies = timer->count;
        if (due_us > pass->self->now_us)
            break;
        if (table == pass->self->leaving) {
            if (!give(pass, row, -copies, due_us, err))
                return false;
            continue;
        }
        shard_touch_entry(timers, timer, pass->step_arena);
        timer->count = 0;
        if (!place_by_bounds(pass, row, copies, err))
            return false;
    }
    return true;
}

/* A retraction may precede its insert, and would then find no deadline: so they are summed first.
 */
static bool place_sums(const Pass *pass, Arrivals *arrivals, Error *err)
{
    KeyMap sums = {.arena = pass->step_arena};
    for (const Parcel *parcel; (parcel = arrivals_next(arrivals, &sums)) != NULL;) {
        Entry *sum = key_map_find(&sums, parcel->hash, parcel->row);
        if (sum == NULL)
            sum = key_map_add_new(&sums, parcel->hash, parcel->row, 0);
        sum->count += parcel->weight;
    }
    for (size_t i = 0; i < sums.capacity; i++) {
        const Entry *sum = sums.slots[i].entry;
        if (sum != NULL && !place(pass, entry_key(sum), sum->count, err))
            return false;
    }
    return true;
}

static bool place_arrivals(const Pass *pass, Error *err)
{
    Arrivals arrivals = {&pass->self->exchange, (size_t)pass->group};
    if (pass->self->deadlines != NULL)
        return place_sums(pass, &arrivals, err);
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &(KeyMap){0})) != NULL;)
        if (!place(pass, parcel->row, parcel->weight, err))
            return false;
    return true;
}

static bool expire_absorb(Operator *base, Lane *lane, Error *err)
{
    Expire *self = (Expire *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, row_queue_emit_plain);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        Pass pass = {self, (int)group, &queue, lane->step_arena};
        if (!fire_timers(&pass, self->leaving, err) || !fire_timers(&pass, self->entering, err) ||
            !place_arrivals(&pass, err))
            return false;
        time_wake_for(base, state_table_find(self->entering, group));
        time_wake_for(base, state_table_find(self->leaving, group));
    }
    return row_queue_flush(&queue, err);
}

const OperatorClass expire_class = {sizeof(Expire), expire_init, .begin = expire_begin,
                                    .push = expire_push, .absorb = expire_absorb};
