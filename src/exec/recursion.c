/* WITH RECURSIVE, in a snapshot. Each round is a step, so it shares the workers and can be
 * cancelled like any other.
 *
 * The working table retracts the last round's rows and inserts this round's. The term keeps its
 * result up to date, as it would in a view, and so after the step that result is the next round.
 * Whatever else the term reads is read once, and the first round waits for it.
 *
 *   SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 2
 *   step   working   term    gives
 *   1                        1
 *   2      +1        +2      2
 *   3      -1 +2     -2      (ends)
 *
 * State: the rows of two rounds; for UNION, also the key of every row. */
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/row_queue.h"
#include "state/key.h"
#include "state/row.h"

#define MAX_ROUNDS 1000000

/* Rows with their counts, in the order in which they came. An entry's key is the row; for UNION,
 * its value is the row's key. */
typedef struct Bag {
    Arena arena;
    KeyMap map;
    List(Entry *) entries;
} Bag;

typedef struct Arrival {
    Slice row, key;
    int64_t weight;
} Arrival;

typedef List(Arrival) Arrivals;

enum {
    SEED,
    TERM
};

typedef struct Recursion {
    Operator base;
    Operators awaited;    /* The seed, and what the term reads besides the working table. */
    Arrivals *arrived[2]; /* From the seed and from the term, for each lane. */
    Bag results[2];       /* Of the same two, as they stand. */
    Bag last, current;    /* Rounds. */
    Bag next;             /* The round that this step makes, until the step is kept. */
    Bag seen;             /* For UNION: an entry for each key. */
    int rounds;
    bool has_summed; /* This step's arrivals are in `results`. */
    bool advances;   /* This step has made `next`. */
    bool advanced;   /* The last step that was kept has made `current`. */
    bool finished;
} Recursion;

typedef struct Working {
    Operator base;
    const Recursion *owner;
} Working;

static Entry *bag_add(Bag *bag, Arrival arrival)
{
    bag->map.arena = &bag->arena;
    uint64_t hash = hash_bytes(arrival.row);
    Entry *entry = key_map_find(&bag->map, hash, arrival.row);
    if (entry == NULL) {
        entry = key_map_add_new(&bag->map, hash, arrival.row, arrival.key.length);
        if (arrival.key.length > 0)
            memcpy(entry->value, arrival.key.data, arrival.key.length);
        list_push_in(&bag->arena, &bag->entries, entry);
    }
    entry->count += arrival.weight;
    return entry;
}

static void bag_replace(Bag *bag, Bag next)
{
    arena_deinit(&bag->arena);
    *bag = next;
}

/* The rows that it holds. With `seen`, one for each key that is new there. */
static Bag bag_copy(const Bag *bag, Bag *seen)
{
    Bag copy = {0};
    for (size_t i = 0; i < bag->entries.count; i++) {
        const Entry *entry = bag->entries.items[i];
        Arrival arrival = {entry_key(entry), entry_value(entry), seen != NULL ? 1 : entry->count};
        if (entry->count > 0 &&
            (seen == NULL || bag_add(seen, (Arrival){arrival.key, .weight = 1})->count == 1))
            bag_add(&copy, arrival);
    }
    return copy;
}

static bool bag_give(const Bag *bag, int sign, Operator *giver, Lane *lane, Error *err)
{
    Share share = lane_share(giver->flow, lane->index, bag->entries.count);
    RowQueue queue;
    row_queue_init(&queue, giver, lane, row_queue_emit_plain);
    for (size_t i = share.from; i < share.to; i++) {
        const Entry *entry = bag->entries.items[i];
        if (!row_queue_add_copies(&queue, entry_key(entry).data, sign * entry->count, err))
            return false;
    }
    return row_queue_flush(&queue, err);
}

static bool contains(const Operators *operators, const Operator *sought)
{
    for (size_t i = 0; i < operators->count; i++)
        if (operators->items[i] == sought)
            return true;
    return false;
}

/* Finds the working table, and the operators that feed its readers without being among them. */
static bool recursion_init(Operator *base, Error *err)
{
    Recursion *self = (Recursion *)base;
    Dataflow *flow = base->flow;
    Operators looping = {0};
    for (size_t i = 0; i < flow->operators.count; i++) {
        Operator *other = flow->operators.items[i];
        PlanKind kind = other->node->kind;
        if (kind == PLAN_WORKING && other->node->recursion.number == base->node->recursion.number)
            ((Working *)other)->owner = self;
        else if (other != base && !contains(&looping, other->inputs[0]) &&
                 !contains(&looping, other->inputs[1]))
            continue;
        if (kind == PLAN_RECURSION && other != base)
            return error_set(err, SQLSTATE_NOT_SUPPORTED,
                             "a recursive query that depends on the rows of the recursive query "
                             "around it is not supported");
        for (int side = 0; side < 2; side++)
            if (other->inputs[side] != NULL && !contains(&looping, other->inputs[side]))
                list_push_in(&flow->arena, &self->awaited, other->inputs[side]);
        list_push_in(&flow->arena, &looping, other);
    }
    return true;
}

static void recursion_deinit(Operator *base)
{
    Recursion *self = (Recursion *)base;
    Bag *bags[] = {&self->results[SEED], &self->results[TERM], &self->last,
                   &self->current,       &self->next,          &self->seen};
    for (size_t i = 0; i < LENGTH_OF(bags); i++)
        bag_replace(bags[i], (Bag){0});
}

static void recursion_begin(Operator *base, Arena *step_arena)
{
    Recursion *self = (Recursion *)base;
    for (int side = SEED; side <= TERM; side++)
        self->arrived[side] = ARENA_ARRAY(step_arena, Arrivals, base->flow->step.lane_count);
}

static void take(Operator *base, int side, Lane *lane, const Batch *batch)
{
    Arena *arena = lane->step_arena;
    const Slice *rows = rows_encode(batch->columns, batch->column_count, batch->count, arena);
    const Slice *keys = base->node->recursion.distinct
                            ? keys_of_first_columns(batch, batch->column_count, arena)
                            : ARENA_ARRAY(lane->scratch, Slice, batch->count);
    Arrivals *arrivals = &((Recursion *)base)->arrived[side][lane->index];
    for (uint32_t row = 0; row < batch->count; row++)
        list_push_in(arena, arrivals, ((Arrival){rows[row], keys[row], batch_weight(batch, row)}));
}

static bool recursion_push_seed(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    take(base, SEED, lane, batch);
    return true;
}

static bool recursion_push_term(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    take(base, TERM, lane, batch);
    return true;
}

static bool can_advance(const Recursion *self)
{
    for (size_t i = 0; i < self->awaited.count; i++)
        if (!self->awaited.items[i]->ended)
            return false;
    return !self->finished;
}

static void add_arrivals(Recursion *self, int sign)
{
    for (int side = SEED; side <= TERM; side++)
        for (int lane = 0; lane < self->base.flow->step.lane_count; lane++)
            list_each (arrival, &self->arrived[side][lane])
                bag_add(&self->results[side],
                        (Arrival){arrival->row, arrival->key, sign * arrival->weight});
}

static Bag *source_of_next(Recursion *self)
{
    return &self->results[self->rounds == 0 ? SEED : TERM];
}

static void measure(Recursion *self)
{
    self->base.held_size = self->results[SEED].arena.size + self->results[TERM].arena.size +
                           self->last.arena.size + self->current.arena.size +
                           self->next.arena.size + self->seen.arena.size;
}

static void recursion_arrange(Operator *base, Arena *step_arena UNUSED)
{
    Recursion *self = (Recursion *)base;
    add_arrivals(self, 1);
    self->has_summed = true;
    self->advances = can_advance(self);
    if (self->advances)
        self->next =
            bag_copy(source_of_next(self), base->node->recursion.distinct ? &self->seen : NULL);
    measure(self);

    bool ends =
        self->finished || (self->advances && self->rounds > 0 && self->next.entries.count == 0);
    base->flow->has_more |= self->advances && !ends;
    base->ended = base->caught_up = ends;
    base->watermark_us = ends ? INT64_MAX : NO_TIME;
}

static bool recursion_release(Operator *base, Lane *lane, Error *err)
{
    const Recursion *self = (Recursion *)base;
    if (self->rounds >= MAX_ROUNDS && !base->ended) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a recursive query has not ended after %d rounds",
                  MAX_ROUNDS);
        return error_hint(err, "check its WHERE; over a graph with cycles, use UNION without ALL");
    }
    return bag_give(&self->next, 1, base, lane, err);
}

static void keep_round(Recursion *self)
{
    Bag *source = source_of_next(self);
    bag_replace(source, self->rounds++ == 0 ? (Bag){0} : bag_copy(source, NULL));
    bag_replace(&self->last, self->current);
    self->current = self->next;
    self->next = (Bag){0};
    self->finished = self->base.ended;
    if (self->finished)
        recursion_deinit(&self->base);
}

static void undo_round(Recursion *self)
{
    for (size_t i = 0; self->base.node->recursion.distinct && i < self->next.entries.count; i++)
        bag_add(&self->seen, (Arrival){entry_value(self->next.entries.items[i])})->count = 0;
    bag_replace(&self->next, (Bag){0});
}

static void recursion_settle(Operator *base, bool keep)
{
    Recursion *self = (Recursion *)base;
    if (self->advances)
        (keep ? keep_round : undo_round)(self);
    if (keep)
        self->advanced = self->advances;
    else if (self->has_summed)
        add_arrivals(self, -1);
    self->has_summed = self->advances = false;
    measure(self);
}

/* It runs before its owner, so it gives what the step before has made. */
static bool working_release(Operator *base, Lane *lane, Error *err)
{
    const Recursion *owner = ((Working *)base)->owner;
    return !owner->advanced || (bag_give(&owner->last, -1, base, lane, err) &&
                                bag_give(&owner->current, 1, base, lane, err));
}

const OperatorClass working_class = {sizeof(Working), .release = working_release};
const OperatorClass recursion_class = {
    .size = sizeof(Recursion),
    .init = recursion_init,
    .deinit = recursion_deinit,
    .begin = recursion_begin,
    .push = recursion_push_seed,
    .push_right = recursion_push_term,
    .arrange = recursion_arrange,
    .release = recursion_release,
    .settle = recursion_settle,
};
