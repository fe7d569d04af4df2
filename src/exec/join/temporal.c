/* Joins each row of a stream to the version of a changelog's row that held at its time, or to the
 * current one. A row waits until the changelog is read to its end or past the row's time, and for
 * the rows of its key that came before it.
 * State: each key's newest version; older ones until the watermark passes their successors; the
 * rows that wait. A versioned key that is deleted keeps its times, by which a row is known as late.
 *
 *   left    right       out
 *           (a, 1, x)
 *           (a, 5, y)
 *   (a, 4)              (a, 4, a, 1, x)
 *   (a, 5)              (a, 5, a, 5, y)
 */
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/join/pairing.h"
#include "exec/timers.h"
#include "state/key.h"
#include "state/row.h"

#define PREFETCH_DISTANCE 8

/* Precedes the newest version of a versioned key. A tombstone is a version of no bytes. */
typedef struct History {
    int64_t first_us;     /* Of the earliest version that there ever was. */
    int64_t kept_from_us; /* The versions before this time are gone. */
    int64_t newest_us;
} History;

/* Of a key whose rows wait; its entry counts them. */
typedef struct Line {
    int64_t due_us; /* The latest of their times. */
    int64_t next_ticket;
} Line;

/* Follows the key and ticket in a waiting row's timer, after the row itself. */
typedef struct Trailer {
    int64_t time_us;
    uint64_t key_length;
} Trailer;

typedef struct TemporalJoin {
    Join join;
    bool versioned;
    StateTable *newest;
    StateTable *older;      /* Key + time -> version. */
    StateTable *successors; /* Timers: a version's time, and its key. */
    StateTable *lines;
    StateTable *waiting;   /* Timers: when a row is due; its key, ticket, bytes and Trailer. */
    StateTable *overtaken; /* The same timers, at the row's own time if that is earlier. */
    int64_t *earliest_us;  /* For each lane, of the left rows of this step. */
} TemporalJoin;

static bool temporal_init(Operator *base, Error *err UNUSED)
{
    TemporalJoin *self = (TemporalJoin *)base;
    join_init(&self->join);
    self->versioned = self->join.plan->time_columns[1] >= 0;
    self->newest = operator_add_table(base, "newest", false);
    self->older = operator_add_table(base, "older", true);
    self->successors = operator_add_table(base, "successors", true);
    self->lines = operator_add_table(base, "lines", false);
    self->waiting = operator_add_table(base, "waiting", true);
    self->overtaken = operator_add_table(base, "overtaken", true);
    return true;
}

static void temporal_begin(Operator *base, Arena *step_arena)
{
    TemporalJoin *self = (TemporalJoin *)base;
    join_begin(base, step_arena);
    self->earliest_us = ARENA_ARRAY(step_arena, int64_t, base->flow->step.lane_count);
    for (int lane = 0; lane < base->flow->step.lane_count; lane++)
        self->earliest_us[lane] = INT64_MAX;
}

static bool push_side(TemporalJoin *self, Lane *lane, int side, const Batch *input, Error *err)
{
    Batch batch = *input;
    int column = self->join.plan->time_columns[side];
    if (column >= 0 && !operator_drop_late(&self->join.base, lane, &batch, column, NO_TIME, err))
        return false;
    Vector end_of_time = vector_constant(TYPE_TIMESTAMP, &(Value){.i64 = INT64_MAX}, lane->scratch);
    const int64_t *times = column >= 0
                               ? batch.columns[column].values
                               : vector_flatten(&end_of_time, batch.count, lane->scratch).values;
    int64_t earliest_us = self->earliest_us[lane->index];
    for (uint32_t row = 0; side == 0 && row < batch.count; row++)
        earliest_us = MIN(earliest_us, times[row]);
    self->earliest_us[lane->index] = earliest_us;
    join_send(&self->join, lane, side, &batch, times);
    return true;
}

static bool push_left(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return push_side((TemporalJoin *)base, lane, 0, batch, err);
}

static bool push_right(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    return push_side((TemporalJoin *)base, lane, 1, batch, err);
}

static Slice with_number(Slice key, int64_t number, Arena *arena)
{
    char bytes[KEY_NUMBER_SIZE];
    key_put_number(bytes, number);
    return arena_join(arena, key, (Slice){bytes, sizeof bytes});
}

static Entry *find(const StateTable *table, BagName name)
{
    const Shard *shard = state_table_find(table, name.group);
    Entry *entry = shard == NULL ? NULL : key_map_find(&shard->map, name.hash, name.key);
    return entry != NULL && entry->count != 0 ? entry : NULL;
}

static void put(StateTable *table, Lane *lane, BagName name, Slice value, int64_t count)
{
    Shard *shard = state_table_shard(table, name.group);
    Entry *entry = shard_touch(shard, name.hash, name.key, value.length, lane->step_arena);
    entry->count = count;
    shard_set_value(shard, entry, value);
}

static Slice newest_version(const Entry *entry)
{
    return (Slice){entry->value + sizeof(History), entry->value_length - sizeof(History)};
}

static void put_older(TemporalJoin *self, Lane *lane, BagName name, int64_t time_us, Slice version)
{
    Slice key = with_number(name.key, time_us, lane->scratch);
    put(self->older, lane, (BagName){name.group, hash_bytes(key), key}, version, 1);
}

/* Of two versions with the same time, the one that came later holds. */
static void add_version(TemporalJoin *self, Lane *lane, const Arrival *arrival)
{
    int64_t time_us = arrival->time_us;
    const Entry *entry = find(self->newest, arrival->name);
    History history =
        entry == NULL ? (History){time_us, NO_TIME, time_us} : *(History *)entry->value;
    Slice newest = time_us < history.newest_us ? newest_version(entry) : arrival->row;
    if (time_us != history.newest_us && time_us >= history.kept_from_us) {
        put_older(self, lane, arrival->name, MIN(time_us, history.newest_us),
                  time_us < history.newest_us ? arrival->row : newest_version(entry));
        timer_set(state_table_shard(self->successors, arrival->name.group),
                  MAX(time_us, history.first_us), arrival->name.key, lane->step_arena);
    }
    history.first_us = MIN(history.first_us, time_us);
    history.newest_us = MAX(history.newest_us, time_us);
    put(self->newest, lane, arrival->name,
        arena_join(lane->scratch, (Slice){(char *)&history, sizeof history}, newest), 1);
}

static void apply_versions(TemporalJoin *self, Lane *lane)
{
    ArrivalList arrivals = join_arrivals(&self->join, lane, 1);
    ArenaMark mark = arena_mark(lane->scratch);
    for (Arrival *arrival = arrivals.items; arrival < arrivals.items + arrivals.count; arrival++) {
        if (self->versioned)
            add_version(self, lane, arrival);
        else
            put(self->newest, lane, arrival->name, arrival->row, arrival->row.data != NULL);
        arena_rewind(lane->scratch, mark);
    }
}

/* The last of the older versions, of any key, that sorts before this key and time. */
static Entry *older_before(Shard *older, Slice key, int64_t time_us, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Entry *after = shard_seek(older, with_number(key, time_us, scratch));
    arena_rewind(scratch, mark);
    return shard_previous(older, after);
}

static void drop_old_versions(TemporalJoin *self, Lane *lane, int group)
{
    Shard *older = state_table_find(self->older, group);
    DueTimers due = {state_table_find(self->successors, group), self->join.base.watermark_us};
    while (timers_take(&due, lane->step_arena)) {
        for (Entry *version = older_before(older, due.key, due.time_us, lane->scratch);
             version != NULL && version->count != 0 &&
             slice_starts_with(entry_key(version), due.key);
             version = shard_previous(older, version)) {
            shard_touch_entry(older, version, lane->step_arena);
            version->count = 0;
        }
        Entry *entry = find(self->newest, (BagName){group, hash_bytes(due.key), due.key});
        shard_touch_entry(state_table_find(self->newest, group), entry, lane->step_arena);
        ((History *)entry->value)->kept_from_us = due.time_us;
    }
}

static bool hear_verdict(Pairing *pairing, const Candidate *candidate, bool matches, Error *err)
{
    if (matches)
        return pairing_give_match(pairing, candidate, err);
    return pairing->join->plan->kind == JOIN_INNER ||
           pairing_give_padded(pairing, 0, candidate->arrival->row.data, err);
}

static bool reject_as_late(TemporalJoin *self, Lane *lane, const char *row, Error *err)
{
    const PlanNode *left = self->join.sides[0];
    ArenaMark mark = arena_mark(lane->scratch);
    Batch batch = batch_decode(left, left->column_count, &row, 1, lane->scratch);
    bool ok = operator_drop_late(&self->join.base, lane, &batch, self->join.plan->time_columns[0],
                                 INT64_MAX, err);
    arena_rewind(lane->scratch, mark);
    return ok;
}

static const Entry *newest_for(const TemporalJoin *self, const Arrival *arrival)
{
    return arrival_can_match(arrival) ? find(self->newest, arrival->name) : NULL;
}

static bool meet_version(TemporalJoin *self, Pairing *pairing, Arrival *arrival, const Entry *entry,
                         Error *err)
{
    Slice version = {0};
    if (entry != NULL && !self->versioned) {
        version = entry_value(entry);
    } else if (entry != NULL && arrival->time_us >= ((History *)entry->value)->first_us) {
        const History *history = (History *)entry->value;
        if (arrival->time_us < history->kept_from_us)
            return reject_as_late(self, pairing->lane, arrival->row.data, err);
        version = arrival->time_us >= history->newest_us
                      ? newest_version(entry)
                      : entry_value(older_before(state_table_find(self->older, arrival->name.group),
                                                 arrival->name.key, arrival->time_us + 1,
                                                 pairing->lane->scratch));
    }
    KeptRow partner = {version.length == 0 ? (Slice){0} : version};
    return pairing_propose(pairing, &(Candidate){arrival, partner, 1}, err);
}

/* Left rows up to this time need not wait for the changelog. */
static int64_t known_until(const Operator *base)
{
    const Operator *right = base->inputs[1];
    if (right->caught_up || right->ended)
        return INT64_MAX;
    /* Without versions its watermark is of another clock, and says nothing of what is current. */
    return base->node->join.time_columns[1] < 0 ? NO_TIME
                                                : MAX(right->watermark_us, NO_TIME + 1) - 1;
}

static void hold(TemporalJoin *self, Lane *lane, const Arrival *arrival)
{
    BagName name = arrival->name;
    Entry *entry = shard_touch(state_table_shard(self->lines, name.group), name.hash, name.key,
                               sizeof(Line), lane->step_arena);
    Line *line = (Line *)entry->value;
    line->due_us = entry->count++ == 0 ? arrival->time_us : MAX(line->due_us, arrival->time_us);

    ArenaMark mark = arena_mark(lane->scratch);
    Trailer trailer = {arrival->time_us, name.key.length};
    Slice place = with_number(name.key, line->next_ticket++, lane->scratch);
    Slice rest = arena_join(lane->scratch, arrival->row, (Slice){(char *)&trailer, sizeof trailer});
    timer_set(state_table_shard(self->waiting, name.group), line->due_us,
              arena_join(lane->scratch, place, rest), lane->step_arena);
    if (arrival->time_us < line->due_us)
        timer_set(state_table_shard(self->overtaken, name.group), arrival->time_us, place,
                  lane->step_arena);
    arena_rewind(lane->scratch, mark);
}

static bool release_due(TemporalJoin *self, Pairing *pairing, int group, Error *err)
{
    Lane *lane = pairing->lane;
    DueTimers due = {state_table_find(self->waiting, group), known_until(&self->join.base)};
    while (timers_take(&due, lane->step_arena)) {
        Trailer trailer;
        memcpy(&trailer, due.key.data + due.key.length - sizeof trailer, sizeof trailer);
        Slice key = {due.key.data, trailer.key_length};
        Slice place = {key.data, key.length + KEY_NUMBER_SIZE};
        Arrival *arrival = ARENA_NEW(lane->scratch, Arrival);
        *arrival = (Arrival){
            {group, hash_bytes(key), key},
            {place.data + place.length, due.key.length - place.length - sizeof trailer},
            .time_us = trailer.time_us,
        };
        if (arrival->time_us < due.time_us)
            timer_cancel(state_table_find(self->overtaken, group), arrival->time_us, place,
                         lane->step_arena);
        shard_touch(state_table_find(self->lines, group), arrival->name.hash, key, 0,
                    lane->step_arena)
            ->count--;
        if (!meet_version(self, pairing, arrival, newest_for(self, arrival), err))
            return false;
    }
    return true;
}

/* Of rows with one key. */
static bool apply_run(TemporalJoin *self, Pairing *pairing, Arrival *run, Error *err)
{
    int64_t known_us = known_until(&self->join.base);
    const Entry *newest = newest_for(self, run);
    bool can_wait = arrival_can_match(run);
    bool waits = can_wait && find(self->lines, run->name) != NULL;
    for (Arrival *arrival = run; arrival < run + run->run_length; arrival++) {
        waits = waits || (can_wait && arrival->time_us > known_us);
        if (waits)
            hold(self, pairing->lane, arrival);
        else if (!meet_version(self, pairing, arrival, newest, err))
            return false;
    }
    return true;
}

static bool apply_rows(TemporalJoin *self, Pairing *pairing, Error *err)
{
    ArrivalList arrivals = join_arrivals(&self->join, pairing->lane, 0);
    for (size_t i = 0; i < arrivals.count; i += arrivals.items[i].run_length) {
        const BagName *ahead = &arrivals.items[MIN(i + PREFETCH_DISTANCE, arrivals.count - 1)].name;
        const Shard *newest = state_table_find(self->newest, ahead->group);
        if (newest != NULL)
            key_map_prefetch(&newest->map, ahead->hash);
        if (!apply_run(self, pairing, &arrivals.items[i], err))
            return false;
    }
    return pairing_flush(pairing, err);
}

static bool temporal_absorb(Operator *base, Lane *lane, Error *err)
{
    TemporalJoin *self = (TemporalJoin *)base;
    ArenaMark mark = arena_mark(lane->scratch);
    Pairing *pairing = pairing_create(&self->join, lane, hear_verdict);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    apply_versions(self, lane);
    bool ok = true;
    for (size_t group = groups.from; ok && group < groups.to; group++)
        ok = release_due(self, pairing, (int)group, err);
    ok = ok && apply_rows(self, pairing, err);
    for (size_t group = groups.from; ok && group < groups.to; group++)
        drop_old_versions(self, lane, (int)group);
    arena_rewind(lane->scratch, mark);
    return ok;
}

static int64_t temporal_watermark(const Operator *base)
{
    const TemporalJoin *self = (const TemporalJoin *)base;
    int64_t watermark_us = base->inputs[0]->watermark_us;
    if (known_until(base) == INT64_MAX)
        return watermark_us;
    watermark_us = MIN(watermark_us, known_until(base) + 1);
    for (int lane = 0; lane < base->flow->step.lane_count; lane++)
        watermark_us = MIN(watermark_us, self->earliest_us[lane]);
    for (int group = 0; group < KEY_GROUP_COUNT; group++) {
        int64_t overtaken_us = timers_earliest(state_table_find(self->overtaken, group));
        watermark_us = MIN(watermark_us, overtaken_us);
    }
    return watermark_us;
}

const OperatorClass temporal_join_class = {
    sizeof(TemporalJoin),           temporal_init,
    .begin = temporal_begin,        .push = push_left,
    .push_right = push_right,       .absorb = temporal_absorb,
    .watermark = temporal_watermark};
