/* SQL's joins, kept up to date. Each change meets the other side's rows of its key, and then joins
 * its own side's. Where a row can be in the result alone, the join must know if it has a match:
 * with a condition each such row has a count of its matches as a note; without, it has one if the
 * other side's bag is not empty.
 * State: both sides' rows, but only counts of the right's if neither result nor condition has them.
 *
 *   step  left      right     out of a LEFT JOIN
 *   1     +(1, a)             +(1, a, NULL)
 *   2               +(1, x)   +(1, a, x)  -(1, a, NULL)
 *   3     -(1, a)             -(1, a, x)
 */
#include "base/hash.h"
#include "exec/join/pairing.h"

#define PREFETCH_DISTANCE ((size_t)6)

typedef struct OrdinaryJoin {
    Join join;
    Bags bags[2];
    bool gives_pairs;
    bool appends;          /* Both sides are append-only. */
    bool one_match_is_all; /* A left row's further matches will never matter. */
} OrdinaryJoin;

static bool ordinary_init(Operator *base, Error *err UNUSED)
{
    OrdinaryJoin *self = (OrdinaryJoin *)base;
    join_init(&self->join);
    const JoinPlan *plan = self->join.plan;
    const PlanNode *const *sides = self->join.sides;
    self->gives_pairs =
        plan->kind == JOIN_INNER || plan->kind == JOIN_LEFT || plan->kind == JOIN_FULL;
    self->appends = sides[0]->append_only && sides[1]->append_only;
    self->one_match_is_all = !self->gives_pairs && sides[1]->append_only;
    for (int side = 0; side < 2; side++) {
        BagForm form = sides[side]->append_only ? BAG_APPENDS : BAG_UPDATES;
        if (side == 1 && !self->gives_pairs && plan->condition == NULL)
            form = BAG_COUNTS;
        bool counts_matches = plan->condition != NULL && join_gives_alone(plan, side);
        bags_init(&self->bags[side], base, side, form, counts_matches);
    }
    return true;
}

static bool push_left(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    join_send((Join *)base, lane, 0, batch, NULL);
    return true;
}

static bool push_right(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    join_send((Join *)base, lane, 1, batch, NULL);
    return true;
}

/* Gives what the result holds of a row besides its pairs. */
static bool give_alone(Pairing *pairing, int side, Slice row, bool matched, int64_t weight,
                       Error *err)
{
    const Join *join = pairing->join;
    if (join->plan->kind == JOIN_MARK)
        return pairing_give(pairing, side, row.data, matched ? "\0\1" : "\0\0", weight, err);
    return matched != (join->plan->kind == JOIN_SEMI) ||
           pairing_give(pairing, side, row.data, join->null_row, weight, err);
}

/* Whether the side's kept rows are given alone, and taken back, as their matches come and go. */
static bool follows_matches(const JoinPlan *plan, int side)
{
    return join_gives_alone(plan, side) && (plan->emit == EMIT_CHANGES || plan->kind == JOIN_SEMI);
}

/* A kept row has gained its first match, or lost its last. */
static bool flip(Pairing *pairing, const KeptRow *kept, bool matched, Error *err)
{
    int side = !pairing->side;
    return give_alone(pairing, side, kept->row, !matched, -kept->weight, err) &&
           give_alone(pairing, side, kept->row, matched, kept->weight, err);
}

static bool hear_verdict(Pairing *pairing, const Candidate *candidate, bool matches, Error *err)
{
    const OrdinaryJoin *self = (OrdinaryJoin *)pairing->join;
    if (!matches)
        return true;
    const KeptRow *partner = &candidate->partner;
    candidate->arrival->matches += partner->weight;
    if (self->gives_pairs && !pairing_give_match(pairing, candidate, err))
        return false;
    if (self->bags[!pairing->side].note_count == 0)
        return true;

    shard_touch_entry(partner->shard, partner->entry, pairing->lane->step_arena);
    bool matched_before = partner->notes[0] != 0;
    partner->notes[0] += candidate->arrival->weight;
    return matched_before == (partner->notes[0] != 0) ||
           !follows_matches(self->join.plan, !pairing->side) ||
           flip(pairing, partner, !matched_before, err);
}

static bool probe(OrdinaryJoin *self, Pairing *pairing, Arrival *arrival, BagReader reader,
                  Error *err)
{
    bool from_left = pairing->side == 0;
    if (!self->gives_pairs && self->join.plan->condition == NULL) {
        arrival->matches = reader.total;
        return true;
    }
    if (!self->gives_pairs && from_left && arrival->weight < 0)
        return true; /* Its note has the answer. */

    while (!pairing->lane->satisfied && bags_next(&reader)) {
        if (self->one_match_is_all && from_left && arrival->matches != 0)
            break;
        if (self->one_match_is_all && !from_left && reader.kept.notes[0] != 0)
            continue;
        Candidate candidate = {arrival, reader.kept, arrival->weight * reader.kept.weight};
        if (!pairing_propose(pairing, &candidate, err))
            return false;
    }
    return true;
}

static bool flip_all(OrdinaryJoin *self, Pairing *pairing, BagName name, bool matched, Error *err)
{
    BagReader reader = bags_read(&self->bags[!pairing->side], pairing->lane, name);
    while (bags_next(&reader))
        if (!flip(pairing, &reader.kept, matched, err))
            return false;
    return true;
}

/* `is_last` says that no row of the other side will follow. */
static bool keep(OrdinaryJoin *self, Pairing *pairing, Arrival *arrival, bool is_last, Error *err)
{
    const JoinPlan *plan = self->join.plan;
    int side = pairing->side;
    bool decided = is_last || !arrival_can_match(arrival) ||
                   (self->appends && self->one_match_is_all && side == 0 && arrival->matches != 0);
    if (!decided) {
        int64_t total = bags_change(&self->bags[side], pairing->lane, arrival->name, arrival->row,
                                    arrival->weight, &arrival->matches);
        if (plan->condition == NULL && (total == 0 || total == arrival->weight) &&
            follows_matches(plan, !side) &&
            !flip_all(self, pairing, arrival->name, total != 0, err))
            return false;
    }
    return !(decided ? join_gives_alone(plan, side) : follows_matches(plan, side)) ||
           give_alone(pairing, side, arrival->row, arrival->matches != 0, arrival->weight, err);
}

static void prefetch(const Bags *bags, ArrivalList arrivals, size_t at)
{
    if (at + 2 * PREFETCH_DISTANCE < arrivals.count) {
        bags_prefetch_slot(bags, arrivals.items[at + 2 * PREFETCH_DISTANCE].name);
        bags_prefetch_head(bags, arrivals.items[at + PREFETCH_DISTANCE].name);
        __builtin_prefetch(arrivals.items[at + PREFETCH_DISTANCE].row.data);
    }
}

static bool probe_all(OrdinaryJoin *self, Pairing *pairing, ArrivalList arrivals, int sign,
                      Error *err)
{
    const Bags *other = &self->bags[!pairing->side];
    for (size_t at = 0; at < arrivals.count; at += arrivals.items[at].run_length) {
        Arrival *run = &arrivals.items[at];
        prefetch(other, arrivals, at);
        if (!arrival_can_match(run) || (run->run_length == 1 && run->weight * sign <= 0))
            continue;
        BagReader reader = bags_read(other, pairing->lane, run->name);
        for (size_t i = 0; reader.total > 0 && i < run->run_length; i++)
            if (run[i].weight * sign > 0 && !probe(self, pairing, &run[i], reader, err))
                return false;
    }
    return true;
}

static void append_all(Bags *bags, Lane *lane, ArrivalList arrivals)
{
    Slice rows[BATCH_ROWS];
    for (size_t at = 0; at < arrivals.count; at += arrivals.items[at].run_length) {
        const Arrival *run = &arrivals.items[at];
        prefetch(bags, arrivals, at);
        for (size_t i = 0; i < run->run_length; i++)
            rows[i] = run[i].row;
        bags_append(bags, lane, run->name, rows, run->run_length);
    }
}

typedef struct Pass {
    int side;
    int sign;     /* It takes the arrivals whose weights have this. */
    bool is_last; /* No row of the other side will follow. */
} Pass;

static bool run_pass(OrdinaryJoin *self, Pairing *pairing, const ArrivalList sides[2], Pass pass,
                     Error *err)
{
    ArrivalList arrivals = sides[pass.side];
    pairing->side = pass.side;
    if (!probe_all(self, pairing, arrivals, pass.sign, err) || !pairing_decide(pairing, err))
        return false;
    if (self->join.plan->kind == JOIN_INNER && self->bags[pass.side].form == BAG_APPENDS) {
        if (pass.sign > 0 && !pass.is_last)
            append_all(&self->bags[pass.side], pairing->lane, arrivals);
        return pairing_flush(pairing, err);
    }
    for (size_t i = 0; i < arrivals.count && !pairing->lane->satisfied; i++) {
        Arrival *arrival = &arrivals.items[i];
        prefetch(&self->bags[pass.side], arrivals, i);
        if (arrival->weight * pass.sign > 0 && !keep(self, pairing, arrival, pass.is_last, err))
            return false;
    }
    return pairing_flush(pairing, err);
}

/* Gives the first of equal rows the sum of their weights, and the others 0. */
static void sum_equal_rows(Arrival *from, const Arrival *to, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    KeyMap firsts = {.arena = scratch};
    for (Arrival *arrival = from; arrival < to; arrival++) {
        uint64_t hash = hash_bytes(arrival->row);
        Entry *first = key_map_find(&firsts, hash, arrival->row);
        if (first == NULL) {
            key_map_add_new(&firsts, hash, arrival->row, 0)->count = arrival - from;
        } else {
            from[first->count].weight += arrival->weight;
            arrival->weight = 0;
        }
    }
    arena_rewind(scratch, mark);
}

/* Afterwards each retraction is of a row that was kept before the step. */
static void net_arrivals(ArrivalList arrivals, Arena *scratch)
{
    const Arrival *end = arrivals.items + arrivals.count;
    for (Arrival *from = arrivals.items, *to = from; from < end; from = to) {
        bool retracts = false;
        for (; to < end && to->name.group == from->name.group; to++)
            retracts = retracts || to->weight < 0;
        if (retracts)
            sum_equal_rows(from, to, scratch);
    }
}

/* In this order no row that comes meets one that goes, and no left row loses its last match only to
 * gain another. So what follows never sees, and cannot fail on, a pair that never was. */
static bool apply_changes(OrdinaryJoin *self, Pairing *pairing, ArrivalList sides[2], Error *err)
{
    static const Pass passes[] = {{0, -1}, {1, 1}, {1, -1}, {0, 1}};
    for (int side = 0; side < 2; side++)
        net_arrivals(sides[side], pairing->lane->scratch);
    for (size_t i = 0; i < LENGTH_OF(passes); i++)
        if (!run_pass(self, pairing, sides, passes[i], err))
            return false;
    return true;
}

/* A snapshot need not keep the side that goes second, once the first has ended. */
static bool apply_inserts(OrdinaryJoin *self, Pairing *pairing, ArrivalList sides[2], Error *err)
{
    const Operator *base = &self->join.base;
    JoinKind kind = self->join.plan->kind;
    bool whole[2];
    for (int side = 0; side < 2; side++)
        whole[side] = !base->flow->setup.plan->continuous && base->inputs[side]->ended;
    bool left_first =
        kind == JOIN_INNER && whole[0] && (!whole[1] || sides[0].count < sides[1].count);
    int first = left_first ? 0 : 1;
    return run_pass(self, pairing, sides, (Pass){first, 1}, err) &&
           run_pass(self, pairing, sides, (Pass){!first, 1, whole[first] && kind != JOIN_FULL},
                    err);
}

/* For EMIT_AT_END. */
static bool give_waiting(OrdinaryJoin *self, Pairing *pairing, int side, int group, Error *err)
{
    const Bags *bags = &self->bags[side];
    const Shard *shard = state_table_find(bags->heads, group);
    for (size_t i = 0; shard != NULL && i < shard->map.capacity && !pairing->lane->satisfied; i++) {
        const Slot *slot = &shard->map.slots[i];
        if (slot->entry == NULL)
            continue;
        BagName name = {group, slot->hash, entry_key(slot->entry)};
        bool key_matched = bags_read(&self->bags[!side], pairing->lane, name).total != 0;
        for (BagReader reader = bags_read(bags, pairing->lane, name); bags_next(&reader);) {
            bool matched = bags->note_count == 0 ? key_matched : reader.kept.notes[0] != 0;
            if (!give_alone(pairing, side, reader.kept.row, matched, reader.kept.weight, err))
                return false;
        }
    }
    return true;
}

static bool finish(OrdinaryJoin *self, Pairing *pairing, Error *err)
{
    const JoinPlan *plan = self->join.plan;
    Share groups = lane_share(self->join.base.flow, pairing->lane->index, KEY_GROUP_COUNT);
    for (int side = 0; side < 2; side++) {
        bool waited = join_gives_alone(plan, side) && !follows_matches(plan, side);
        for (size_t group = groups.from; waited && group < groups.to; group++)
            if (!give_waiting(self, pairing, side, (int)group, err))
                return false;
    }
    return pairing_flush(pairing, err);
}

static bool ordinary_absorb(Operator *base, Lane *lane, Error *err)
{
    OrdinaryJoin *self = (OrdinaryJoin *)base;
    ArenaMark mark = arena_mark(lane->scratch);
    Pairing *pairing = pairing_create(&self->join, lane, hear_verdict);
    ArrivalList sides[] = {join_arrivals(&self->join, lane, 0),
                           join_arrivals(&self->join, lane, 1)};
    bool ok = (self->appends ? apply_inserts : apply_changes)(self, pairing, sides, err) &&
              (!operator_input_ends(base) || finish(self, pairing, err));
    arena_rewind(lane->scratch, mark);
    return ok;
}

const OperatorClass ordinary_join_class = {sizeof(OrdinaryJoin),     ordinary_init,
                                           .begin = join_begin,      .push = push_left,
                                           .push_right = push_right, .absorb = ordinary_absorb};
