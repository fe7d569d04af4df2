/* Joins each row of a stream to the rows that a remote table has for its key, in the stream's
 * order. It never waits: a step that meets keys which are not in the cache asks for all of them at
 * once, and fails as pending. It is undone, and tried again over the same input. State: none that
 * is saved. The cache is trimmed only between steps that succeed, so it may exceed its bound by the
 * keys of one step.
 *
 *   left    table       out
 *           (a, x)
 *   (a, 1)              (a, 1, a, x)
 *   (b, 2)              (b, 2, NULL, NULL)    for a left join
 */
#include "base/cursor.h"
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/join/pairing.h"
#include "exec/join/row_cache.h"
#include "sql/relational/remote_table.h"
#include "state/key.h"
#include "state/row.h"
#include "types/text.h"

/* A step needs one, or a few if its input had to be cut anew. */
#define MOST_FETCHES_PER_STEP 64

typedef List(Slice) Slices;

/* The keys that one lane did not find, in its step arena. */
typedef struct Misses {
    KeyMap seen;
    Slices keys, texts; /* As key.h has them, and as RowFetch does. */
} Misses;

typedef struct LookupJoin {
    Join join;
    const PlanNode *scan;
    const int *key_columns; /* Of the scan. */
    RowCache cache;

    RowFetch *fetch; /* Under way, or failed; else NULL. */
    Slices asked;    /* Its keys, in its arena. */
    int64_t asked_us;
    int fetch_count;

    Misses *misses;     /* For each lane. */
    const Error *delay; /* Why no row can be joined in this step; else NULL. */
} LookupJoin;

static const Error pending = {SQLSTATE_PENDING, .message = "rows are being looked up"};

static bool lookup_init(Operator *base, Error *err UNUSED)
{
    LookupJoin *self = (LookupJoin *)base;
    join_init(&self->join);
    int *key_columns = ARENA_ARRAY(&base->flow->arena, int, self->join.plan->key_count);
    for (int i = 0; i < self->join.plan->key_count; i++)
        key_columns[i] = remote_side_source(base->node->right, i);
    self->key_columns = key_columns;

    Operator *scan = base->inputs[1];
    while (scan->inputs[0] != NULL)
        scan = scan->inputs[0];
    scan->ended = true; /* So the join ends with its left side, and has its watermark. */
    self->scan = scan->node;
    return true;
}

static void drop_fetch(LookupJoin *self)
{
    row_fetch_release(self->fetch);
    self->fetch = NULL;
}

static void lookup_deinit(Operator *base)
{
    drop_fetch((LookupJoin *)base);
    row_cache_deinit(&((LookupJoin *)base)->cache);
}

/* Gives the reason to go no further, if there is one. */
static const Error *take_answer(LookupJoin *self, Arena *step_arena)
{
    if (!self->fetch->done)
        return &pending;
    if (self->fetch->failure != NULL)
        return self->fetch->failure;
    Error err;
    bool ok = row_cache_add(&self->cache, self->asked.items, self->asked.count, self->fetch,
                            self->asked_us, &err);
    drop_fetch(self);
    return ok ? NULL : arena_copy(step_arena, &err, sizeof err);
}

static void lookup_begin(Operator *base, Arena *step_arena)
{
    LookupJoin *self = (LookupJoin *)base;
    Dataflow *flow = base->flow;
    const SourceOptions *options = &self->scan->scan.options;
    base->watermark_before_us = base->inputs[0]->watermark_before_us;
    if (!flow->step.is_retry) {
        drop_fetch(self);
        self->fetch_count = 0;
        row_cache_trim(&self->cache, flow->step.now_us, options->cache_ttl_us,
                       (size_t)options->cache_size);
    }
    self->delay = self->fetch == NULL ? NULL : take_answer(self, step_arena);
    self->misses = ARENA_ARRAY(step_arena, Misses, flow->step.lane_count);
    base->held_size = row_cache_size(&self->cache);
}

/* Whether the key is new to the map, which then has it. */
static bool is_first_sight(KeyMap *seen, Slice key)
{
    uint64_t hash = hash_bytes(key);
    return key_map_find(seen, hash, key) == NULL && key_map_add_new(seen, hash, key, 0) != NULL;
}

static void note_miss(LookupJoin *self, Lane *lane, const Batch *batch, uint32_t row, Slice key,
                      Buffer *text)
{
    Misses *misses = &self->misses[lane->index];
    Arena *arena = misses->seen.arena = lane->step_arena;
    if (!is_first_sight(&misses->seen, key))
        return;
    list_push_in(arena, &misses->keys, arena_slice(arena, key));
    for (int i = 0; i < self->join.plan->key_count; i++) {
        Value value = vector_get(&batch->columns[i], row);
        text->length = 0;
        value_to_text(row_fetch_key_type(self->scan->columns[self->key_columns[i]].type.id), &value,
                      NULL, text);
        list_push_in(arena, &misses->texts, arena_slice(arena, buffer_slice(text)));
    }
}

/* For each row, its key's rows as the cache has them. */
static Cursor *find_rows(LookupJoin *self, Lane *lane, const Batch *batch)
{
    int key_count = self->join.plan->key_count;
    const uint8_t *null_keys = join_find_null_keys(self->join.plan, batch, lane->scratch);
    const Slice *keys = keys_of_first_columns(batch, key_count, lane->scratch);
    Cursor *found = ARENA_ARRAY(lane->scratch, Cursor, batch->count);
    Buffer text = {0};
    for (uint32_t row = 0; row < batch->count; row++) {
        if (null_keys != NULL && null_keys[row])
            continue;
        const Entry *entry = key_map_find(&self->cache.map, hash_bytes(keys[row]), keys[row]);
        if (entry != NULL)
            found[row].rest = entry_value(entry);
        else
            note_miss(self, lane, batch, row, keys[row], &text);
    }
    buffer_deinit(&text);
    return found;
}

/* Turns rows of the scan into those of a node above it. Their weights are only carried along. */
static bool compute_side(LookupJoin *self, Lane *lane, const PlanNode *node, Batch *rows,
                         Error *err)
{
    if (node == self->scan)
        return true;
    if (!compute_side(self, lane, node->input, rows, err))
        return false;
    if (rows->count == 0)
        return true;

    Operator *base = &self->join.base;
    uint8_t *dropped;
    if (node->kind == PLAN_FILTER) {
        if (!operator_test(base, lane, node->predicate, rows, &dropped, err))
            return false;
    } else {
        Vector *results = ARENA_ARRAY(lane->scratch, Vector, node->column_count);
        if (!operator_evaluate(base, lane, node->projections, node->column_count, rows, results,
                               &dropped, err))
            return false;
        rows->columns = results;
        rows->column_count = node->column_count;
    }
    *rows = batch_without(rows, dropped, lane->scratch);
    return true;
}

/* One batch of left rows on its way through. */
typedef struct Meeting {
    LookupJoin *self;
    Pairing *pairing;
    Arrival *arrivals;
    uint32_t closed; /* So many arrivals have met all their partners. */
    /* Rows of the scan, each with the place of its arrival. */
    uint32_t count;
    const char *partners[BATCH_ROWS];
    int64_t places[BATCH_ROWS];
} Meeting;

/* An arrival's last candidate has no partner. */
static bool hear_verdict(Pairing *pairing, const Candidate *candidate, bool matches, Error *err)
{
    Arrival *arrival = candidate->arrival;
    arrival->matches += matches;
    if (matches)
        return pairing_give_match(pairing, candidate, err);
    return candidate->partner.row.data != NULL || arrival->matches > 0 ||
           pairing_give(pairing, 0, arrival->row.data, pairing->join->null_row, arrival->weight,
                        err);
}

static bool close_arrivals(Meeting *meeting, uint32_t until, Error *err)
{
    for (; meeting->self->join.plan->kind == JOIN_LEFT && meeting->closed < until;
         meeting->closed++)
        if (!pairing_propose(meeting->pairing, &(Candidate){&meeting->arrivals[meeting->closed]},
                             err))
            return false;
    return true;
}

static bool meet_partners(Meeting *meeting, Error *err)
{
    LookupJoin *self = meeting->self;
    Lane *lane = meeting->pairing->lane;
    ArenaMark mark = arena_mark(lane->scratch);
    Batch side = batch_decode(self->scan, self->scan->column_count, meeting->partners,
                              meeting->count, lane->scratch);
    side.weights = meeting->places;
    bool ok = compute_side(self, lane, self->join.sides[1], &side, err);
    const Slice *rows = ok && side.count > 0 ? rows_encode(side.columns, side.column_count,
                                                           side.count, lane->scratch)
                                             : NULL;
    for (uint32_t i = 0; ok && i < side.count; i++) {
        Arrival *arrival = &meeting->arrivals[side.weights[i]];
        ok = close_arrivals(meeting, (uint32_t)side.weights[i], err) &&
             pairing_propose(meeting->pairing, &(Candidate){arrival, {rows[i]}, arrival->weight},
                             err);
    }
    ok = ok && pairing_flush(meeting->pairing, err);
    meeting->count = 0;
    arena_rewind(lane->scratch, mark);
    return ok;
}

static bool join_batch(LookupJoin *self, Lane *lane, const Batch *batch, Cursor *found, Error *err)
{
    const Slice *rows =
        rows_encode(batch->columns, batch->column_count, batch->count, lane->scratch);
    Meeting *meeting = ARENA_NEW(lane->scratch, Meeting);
    meeting->self = self;
    meeting->pairing = pairing_create(&self->join, lane, hear_verdict);
    meeting->arrivals = ARENA_ARRAY(lane->scratch, Arrival, batch->count);
    for (uint32_t row = 0; row < batch->count; row++) {
        meeting->arrivals[row] = (Arrival){.row = rows[row], .weight = batch_weight(batch, row)};
        while (found[row].rest.length > 0) {
            meeting->partners[meeting->count] = cursor_sized(&found[row]).data;
            meeting->places[meeting->count++] = row;
            if (meeting->count == BATCH_ROWS && !meet_partners(meeting, err))
                return false;
        }
    }
    return (meeting->count == 0 || meet_partners(meeting, err)) &&
           close_arrivals(meeting, batch->count, err) && pairing_flush(meeting->pairing, err);
}

static bool lookup_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    LookupJoin *self = (LookupJoin *)base;
    if (self->delay != NULL) {
        *err = *self->delay;
        return false;
    }
    Cursor *found = find_rows(self, lane, batch);
    return self->misses[lane->index].keys.count > 0 || join_batch(self, lane, batch, found, err);
}

static RowFetch *create_fetch(const LookupJoin *self)
{
    const ScanPlan *scan = &self->scan->scan;
    RowFetch *fetch = NEW(RowFetch);
    Arena *arena = &fetch->arena;
    Column *columns = ARENA_ARRAY(arena, Column, self->scan->column_count);
    for (int i = 0; i < self->scan->column_count; i++) {
        const Column *column = &scan->relation->columns[scan->columns[i]];
        columns[i] = (Column){arena_strdup(arena, column->name), column->type};
    }
    fetch->references = 1;
    fetch->columns = columns;
    fetch->column_count = self->scan->column_count;
    fetch->key_count = self->join.plan->key_count;
    fetch->key_columns =
        arena_copy(arena, self->key_columns, (size_t)fetch->key_count * sizeof(int));
    return fetch;
}

static void gather_misses(LookupJoin *self, Arena *step_arena)
{
    KeyMap seen = {.arena = step_arena};
    size_t width = (size_t)self->join.plan->key_count;
    for (int lane = 0; lane < self->join.base.flow->step.lane_count; lane++) {
        const Misses *misses = &self->misses[lane];
        for (size_t i = 0; i < misses->keys.count; i++) {
            if (!is_first_sight(&seen, misses->keys.items[i]))
                continue;
            if (self->fetch == NULL) {
                self->fetch = create_fetch(self);
                self->asked = (Slices){0};
            }
            Arena *arena = &self->fetch->arena;
            list_push_in(arena, &self->asked, arena_slice(arena, misses->keys.items[i]));
            for (size_t part = i * width; part < (i + 1) * width; part++)
                list_push_in(arena, &self->fetch->keys,
                             arena_slice(arena, misses->texts.items[part]));
        }
    }
}

static bool lookup_absorb(Operator *base, Lane *lane, Error *err)
{
    LookupJoin *self = (LookupJoin *)base;
    if (lane->index > 0 || self->delay != NULL) /* Then the step has brought no rows. */
        return true;
    gather_misses(self, lane->step_arena);
    if (self->fetch == NULL)
        return true;
    const DataflowHost *host = &base->flow->setup.host;
    const Relation *table = self->scan->scan.relation;
    self->asked_us = base->flow->step.now_us;
    if (++self->fetch_count > MOST_FETCHES_PER_STEP) {
        error_set(err, SQLSTATE_NOT_SUPPORTED,
                  "cannot look up keys in table \"%s\" that differ each time they are computed",
                  table->name);
        return error_hint(err, "write them to a stream first, and join that");
    }
    if (host->fetch(host->context, table, self->fetch, err))
        *err = pending;
    return false;
}

const OperatorClass lookup_join_class = {sizeof(LookupJoin),  lookup_init,
                                         lookup_deinit,       .begin = lookup_begin,
                                         .push = lookup_push, .absorb = lookup_absorb};
