/* Joins of append-only sides in which a row can match only for a time: by event time (an interval
 * join), or by the wall clock (an inner join with a TTL).
 *
 * A side's rows lie in a bag for each key and period. A period is as long as the span of times that
 * one row can match, so a row looks into two bags at most, and a timer drops each bag whole. A row
 * of an outer side also has a timer of its own until it finds a match.
 * Where the other side's rows come a window at a time, all keys share a period's bag (journal.h).
 * State: the rows of the periods that the other side can still reach.
 *
 *   left    right   watermark  out of a LEFT JOIN within 2
 *   (a, 1)  (a, 3)  0          (a, 1, a, 3)
 *   (b, 2)          4
 *                   5          (b, 2, NULL, NULL)
 */
#include "base/hash.h"
#include "exec/join/journal.h"
#include "exec/timers.h"
#include "state/key.h"

/* A journal is read whole by each window that reaches it. */
#define MAX_JOURNAL_PASSES 8

enum {
    NOTE_TIME,
    NOTE_TICKET, /* Outer sides only: tells equal rows' timers apart. 0 once it has a match. */
};

typedef struct Side {
    Bags bags;
    bool is_journal;
    /* A row of the other side at time t matches this side's from t + lower to t + upper. */
    int64_t lower_us, upper_us;
    int64_t period_us;     /* 0 if its rows are kept for ever. */
    StateTable *expiries;  /* Timers: a period's last instant, and the bag's key. */
    StateTable *unmatched; /* Timers: a row's time, its ticket and the row. */
} Side;

typedef struct IntervalJoin {
    Join join;
    Side sides[2];
} IntervalJoin;

/* Either end of time stays where it is. */
static int64_t shift(int64_t time_us, int64_t by_us)
{
    int64_t sum;
    if (time_us == NO_TIME || time_us == INT64_MAX)
        return time_us;
    return !__builtin_add_overflow(time_us, by_us, &sum) ? sum : by_us < 0 ? NO_TIME : INT64_MAX;
}

static int64_t negate(int64_t span_us)
{
    return -MAX(span_us, -INT64_MAX);
}

/* The node gives rows at most once in this much event time; 0 if that is not known. */
static int64_t quiet_time(const PlanNode *node)
{
    while (node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER)
        node = node->input;
    return node->kind == PLAN_AGGREGATE ? node->aggregate.quiet_us : 0;
}

static bool by_wall_clock(const IntervalJoin *self)
{
    return self->join.plan->timing == JOIN_ORDINARY;
}

static void init_side(IntervalJoin *self, int index, int64_t lower_us, int64_t upper_us,
                      int64_t period_us)
{
    Operator *base = &self->join.base;
    Side *side = &self->sides[index];
    bool outer = join_gives_alone(self->join.plan, index);
    *side = (Side){.lower_us = lower_us, .upper_us = upper_us, .period_us = period_us};
    side->is_journal = !outer && !by_wall_clock(self) &&
                       period_us / (MAX_JOURNAL_PASSES / 2) < quiet_time(self->join.sides[!index]);
    bags_init(&side->bags, base, index, BAG_APPENDS, side->is_journal ? 0 : outer ? 2 : 1);
    side->expiries = operator_add_table(base, index == 0 ? "left expiry" : "right expiry", true);
    if (outer)
        side->unmatched =
            operator_add_table(base, index == 0 ? "left unmatched" : "right unmatched", true);
}

static bool interval_init(Operator *base, Error *err UNUSED)
{
    IntervalJoin *self = (IntervalJoin *)base;
    join_init(&self->join);
    const JoinPlan *plan = self->join.plan;
    int64_t period_us = MAX(shift(plan->upper_us, negate(plan->lower_us)), 1);
    init_side(self, 0, negate(plan->upper_us), negate(plan->lower_us), period_us);
    init_side(self, 1, plan->lower_us, plan->upper_us, period_us);
    return true;
}

static bool ttl_init(Operator *base, Error *err UNUSED)
{
    IntervalJoin *self = (IntervalJoin *)base;
    join_init(&self->join);
    for (int side = 0; side < 2; side++) {
        int64_t ttl_us = self->join.plan->ttl_us[side];
        if (ttl_us == 0)
            init_side(self, side, -INT64_MAX, INT64_MAX, 0);
        else
            init_side(self, side, 1 - ttl_us, 0, ttl_us);
    }
    return true;
}

static bool push_side(Operator *base, Lane *lane, int side, const Batch *input, Error *err)
{
    IntervalJoin *self = (IntervalJoin *)base;
    Batch batch = *input;
    if (by_wall_clock(self)) {
        Value now = {.i64 = base->flow->step.now_us};
        Vector constant = vector_constant(TYPE_TIMESTAMP, &now, lane->scratch);
        join_send(&self->join, lane, side, &batch,
                  vector_flatten(&constant, batch.count, lane->scratch).values);
        return true;
    }
    int column = self->join.plan->time_columns[side];
    int64_t closed_us = shift(base->inputs[side]->watermark_before_us, -1);
    if (!operator_drop_late(base, lane, &batch, column, closed_us, err))
        return false;
    join_send(&self->join, lane, side, &batch, batch.columns[column].values);
    return true;
}

static bool push_left(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return push_side(base, lane, 0, batch, err);
}

static bool push_right(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return push_side(base, lane, 1, batch, err);
}

/* Periods are named by their last instants. */
static int64_t period_of(const Side *side, int64_t time_us)
{
    if (side->period_us == 0)
        return INT64_MAX;
    int64_t into_us = time_us % side->period_us;
    return shift(time_us, into_us < 0 ? -into_us - 1 : side->period_us - into_us - 1);
}

static BagName bag_for(const Arrival *arrival, int64_t period, Arena *scratch)
{
    Slice key = arena_join(scratch, arrival->name.key, (Slice){(char *)&period, sizeof period});
    return (BagName){arrival->name.group, hash_bytes(key), key};
}

static Slice unmatched_key(int64_t ticket, Slice row, Arena *scratch)
{
    return arena_join(scratch, (Slice){(char *)&ticket, sizeof ticket}, row);
}

static bool hear_verdict(Pairing *pairing, const Candidate *candidate, bool matches, Error *err)
{
    if (!matches)
        return true;
    const Side *other = &((IntervalJoin *)pairing->join)->sides[!pairing->side];
    const KeptRow *partner = &candidate->partner;
    Lane *lane = pairing->lane;
    candidate->arrival->matches++;
    if (other->unmatched != NULL && partner->notes[NOTE_TICKET] != 0) {
        timer_cancel(state_table_find(other->unmatched, candidate->arrival->name.group),
                     partner->notes[NOTE_TIME],
                     unmatched_key(partner->notes[NOTE_TICKET], partner->row, lane->scratch),
                     lane->step_arena);
        shard_touch_entry(partner->shard, partner->entry, lane->step_arena);
        partner->notes[NOTE_TICKET] = 0;
    }
    return pairing_give_match(pairing, candidate, err);
}

/* The periods that hold the times from `lower_us` to `upper_us` after an arrival's. There are two
 * at most, and they may be the same. */
static void find_periods(const Side *side, const Arrival *arrival, int64_t lower_us,
                         int64_t upper_us, int64_t periods[2])
{
    periods[0] = period_of(side, MAX(shift(arrival->time_us, lower_us), NO_TIME + 1));
    periods[1] = periods[0] >= shift(arrival->time_us, upper_us)
                     ? periods[0]
                     : shift(periods[0], side->period_us);
}

static bool probe(const Side *other, Pairing *pairing, Arrival *arrival, Error *err)
{
    int64_t from_us = shift(arrival->time_us, other->lower_us);
    int64_t to_us = shift(arrival->time_us, other->upper_us), periods[2];
    find_periods(other, arrival, other->lower_us, other->upper_us, periods);
    for (int i = 0; i <= (periods[1] != periods[0]); i++) {
        BagName name = bag_for(arrival, periods[i], pairing->lane->scratch);
        for (BagReader reader = bags_read(&other->bags, pairing->lane, name); bags_next(&reader);) {
            int64_t time_us = reader.kept.notes[NOTE_TIME];
            if (time_us >= from_us && time_us <= to_us &&
                !pairing_propose(pairing, &(Candidate){arrival, reader.kept, 1}, err))
                return false;
        }
    }
    return true;
}

static bool probe_journal(const Side *other, Pairing *pairing, ArrivalList arrivals, Error *err)
{
    Filing filing = {{.arena = pairing->lane->scratch}};
    for (Arrival *arrival = arrivals.items; arrival < arrivals.items + arrivals.count; arrival++) {
        int64_t periods[2];
        find_periods(other, arrival, other->lower_us, other->upper_us, periods);
        for (int i = 0; arrival_can_match(arrival) && i <= (periods[1] != periods[0]); i++)
            journal_file(&filing, i, periods[i], arrival);
    }
    list_each (file, &filing.files)
        if (!journal_probe(&other->bags, pairing, *file, other->lower_us, other->upper_us, err))
            return false;
    return true;
}

/* The arrivals are those of one key group. */
static bool probe_all(const Side *other, Pairing *pairing, ArrivalList arrivals, Error *err)
{
    const Shard *heads = state_table_find(other->bags.heads, arrivals.items->name.group);
    if (heads == NULL || heads->map.count == 0)
        return true;
    Arena *scratch = pairing->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    bool ok = !other->is_journal || probe_journal(other, pairing, arrivals, err);
    for (size_t i = 0; ok && !other->is_journal && i < arrivals.count; i++) {
        ok = !arrival_can_match(&arrivals.items[i]) ||
             probe(other, pairing, &arrivals.items[i], err);
        arena_rewind(scratch, mark);
    }
    arena_rewind(scratch, mark);
    return ok;
}

static void expire_at(const Side *side, Lane *lane, BagName name, int64_t period)
{
    if (side->period_us != 0)
        timer_set(state_table_shard(side->expiries, name.group), period, name.key,
                  lane->step_arena);
}

static void keep(Side *side, Lane *lane, const Arrival *arrival, int64_t period)
{
    ArenaMark mark = arena_mark(lane->scratch);
    BagName name = bag_for(arrival, period, lane->scratch);
    int64_t notes[] = {[NOTE_TIME] = arrival->time_us, [NOTE_TICKET] = 0};
    if (side->unmatched != NULL && arrival->matches == 0) {
        notes[NOTE_TICKET] = bags_read(&side->bags, lane, name).total + 1;
        timer_set(state_table_shard(side->unmatched, name.group), arrival->time_us,
                  unmatched_key(notes[NOTE_TICKET], arrival->row, lane->scratch), lane->step_arena);
    }
    if (bags_change(&side->bags, lane, name, arrival->row, 1, notes) == 1)
        expire_at(side, lane, name, period);
    arena_rewind(lane->scratch, mark);
}

/* The arrivals are those of one key group. No partner is to come for those before `reach_us`. */
static bool keep_all(Side *side, Pairing *pairing, ArrivalList arrivals, int64_t reach_us,
                     Error *err)
{
    Lane *lane = pairing->lane;
    ArenaMark mark = arena_mark(lane->scratch);
    Filing filing = {{.arena = lane->scratch}};
    for (Arrival *arrival = arrivals.items; arrival < arrivals.items + arrivals.count; arrival++) {
        if (!arrival_can_match(arrival) || arrival->time_us < reach_us) {
            if (side->unmatched != NULL && arrival->matches == 0 &&
                !pairing_give_padded(pairing, pairing->side, arrival->row.data, err))
                return false;
        } else if (side->is_journal) {
            journal_file(&filing, 0, period_of(side, arrival->time_us), arrival);
        } else {
            keep(side, lane, arrival, period_of(side, arrival->time_us));
        }
    }
    list_each (file, &filing.files)
        if (journal_append(&side->bags, lane, *file))
            expire_at(side, lane, (*file)->name, (*file)->period);
    arena_rewind(lane->scratch, mark);
    return true;
}

/* Takes the first key group's arrivals off the list. */
static ArrivalList take_group(ArrivalList *arrivals)
{
    ArrivalList group = {arrivals->items};
    while (group.count < arrivals->count &&
           group.items[group.count].name.group == group.items->name.group)
        group.count += group.items[group.count].run_length;
    *arrivals = (ArrivalList){arrivals->items + group.count, arrivals->count - group.count};
    return group;
}

static bool apply_side(IntervalJoin *self, Pairing *pairing, int side, int64_t reach_us, Error *err)
{
    pairing->side = side;
    for (ArrivalList rest = join_arrivals(&self->join, pairing->lane, side); rest.count > 0;) {
        ArrivalList group = take_group(&rest);
        if (!probe_all(&self->sides[!side], pairing, group, err) || !pairing_decide(pairing, err) ||
            !keep_all(&self->sides[side], pairing, group, reach_us, err))
            return false;
    }
    return pairing_flush(pairing, err);
}

/* The earliest time of this side's that a later row of the other can match. */
static int64_t reach_of(const IntervalJoin *self, int side)
{
    const Operator *base = &self->join.base;
    return shift(by_wall_clock(self) ? base->flow->step.now_us : base->inputs[!side]->watermark_us,
                 self->sides[side].lower_us);
}

static bool expire(IntervalJoin *self, Pairing *pairing, int index, int group, Error *err)
{
    Side *side = &self->sides[index];
    Lane *lane = pairing->lane;
    int64_t passed_us = shift(reach_of(self, index), -1);
    DueTimers rows = {side->unmatched == NULL ? NULL : state_table_find(side->unmatched, group),
                      passed_us};
    while (timers_take(&rows, lane->step_arena))
        if (!pairing_give_padded(pairing, index, rows.key.data + sizeof(int64_t), err))
            return false;

    DueTimers bags = {state_table_find(side->expiries, group), passed_us};
    while (timers_take(&bags, lane->step_arena))
        bags_drop(&side->bags, lane, (BagName){group, hash_bytes(bags.key), bags.key});
    if (by_wall_clock(self))
        operator_wake_at(&self->join.base, shift(timers_earliest(bags.timers), side->period_us));
    return true;
}

static bool interval_absorb(Operator *base, Lane *lane, Error *err)
{
    IntervalJoin *self = (IntervalJoin *)base;
    ArenaMark mark = arena_mark(lane->scratch);
    Pairing *pairing = pairing_create(&self->join, lane, hear_verdict);
    /* With the right first, a left row that is matched at once needs no timer, and one that has met
     * all of its partners is not kept. */
    bool ok = apply_side(self, pairing, 1, NO_TIME, err) &&
              apply_side(self, pairing, 0, reach_of(self, 0), err);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (int side = 0; side < 2; side++)
        for (size_t group = groups.from; ok && group < groups.to; group++)
            ok = expire(self, pairing, side, (int)group, err);
    ok = ok && pairing_flush(pairing, err);
    arena_rewind(lane->scratch, mark);
    return ok;
}

/* It holds for both sides' times, since either may be the result's. */
static int64_t interval_watermark(const Operator *base)
{
    const IntervalJoin *self = (const IntervalJoin *)base;
    int64_t inputs_us = MIN(base->inputs[0]->watermark_us, base->inputs[1]->watermark_us);
    int64_t kept_us = MIN(reach_of(self, 0), reach_of(self, 1));
    return MIN(inputs_us, kept_us);
}

const OperatorClass interval_join_class = {sizeof(IntervalJoin),
                                           interval_init,
                                           .begin = join_begin,
                                           .push = push_left,
                                           .push_right = push_right,
                                           .absorb = interval_absorb,
                                           .watermark = interval_watermark};
const OperatorClass ttl_join_class = {sizeof(IntervalJoin),     ttl_init,
                                      .begin = join_begin,      .push = push_left,
                                      .push_right = push_right, .absorb = interval_absorb};
