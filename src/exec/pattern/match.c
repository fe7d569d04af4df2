/* MATCH_RECOGNIZE. Rows wait until the watermark has passed them, and then go through their
 * partition's matcher in order; rows that ORDER BY leaves tied keep their order of arrival. A match
 * has its last row's time, so the operator's watermark waits for those that it is holding back.
 *
 * State: the rows that wait, and an entry for each partition that has open matches or rows that
 * PREV may need. With WITHIN, the watermark ends both.
 *
 *   PATTERN (a b+) DEFINE a AS v = 0, b AS v > 0, giving count(b.*)
 *   step  in (time, v)     watermark  out        its watermark
 *   1     (2, 5)  (1, 0)   3                     2
 *   2     (3, 7)  (4, 0)   5          (3, 2)     5
 */
#include "base/hash.h"
#include "exec/coding.h"
#include "exec/exchange.h"
#include "exec/pattern/matcher.h"
#include "exec/row_queue.h"
#include "exec/timers.h"
#include "state/key.h"
#include "state/row.h"

/* A partition's garbage is dropped once it is this much more than what lives. */
#define GARBAGE_SIZE (256 * KIB)

/* A row on its way to the matcher. It travels and waits as this header and then its three parts. */
typedef struct Event {
    int64_t time_us;
    uint32_t key_length, order_length;
    char bytes[]; /* The partition's key, the key of the rest of ORDER BY, and the row. */
} Event;

typedef struct Due {
    uint64_t hash;
    const Event *event;
    size_t arrival;
} Due;

typedef List(Due) DueList;

typedef struct Match {
    Operator base;
    const MatchPlan *plan;
    StateTable *waiting;           /* Events, by time and number of arrival. */
    StateTable *arrivals;          /* Each key group's last such number. */
    StateTable *partitions;        /* As partition.h stores them. */
    StateTable *deadlines, *holds; /* Timers: each partition's two times from matcher.h. */

    Exchange exchange;
    FoundList *found_by_lane;
    FoundList found;
} Match;

/* One lane's work on one key group after the other. */
typedef struct Worker {
    Match *match;
    Matcher matcher;
    Lane *lane;
    int group;
    int64_t watermark_us;
    Buffer saved;
} Worker;

static Slice event_key(const Event *event)
{
    return (Slice){event->bytes, event->key_length};
}

static Slice event_order(const Event *event)
{
    return (Slice){event->bytes + event->key_length, event->order_length};
}

static const char *event_row(const Event *event)
{
    return event->bytes + event->key_length + event->order_length;
}

static bool match_init(Operator *base, Error *err UNUSED)
{
    Match *self = (Match *)base;
    self->plan = base->node->match;
    self->waiting = operator_add_table(base, "waiting", true);
    self->arrivals = operator_add_table(base, "arrivals", false);
    self->partitions = operator_add_table(base, "partitions", false);
    self->deadlines = operator_add_table(base, "deadlines", true);
    self->holds = operator_add_table(base, "holds", true);
    return true;
}

static void match_begin(Operator *base, Arena *step_arena)
{
    Match *self = (Match *)base;
    exchange_begin(&self->exchange, base, step_arena);
    self->found_by_lane = ARENA_ARRAY(step_arena, FoundList, base->flow->step.lane_count);
}

/* A snapshot has no late rows, and matches them all at its end. */
static int64_t input_watermark(const Operator *base, int64_t watermark_us)
{
    return base->flow->setup.plan->continuous || watermark_us == INT64_MAX ? watermark_us : NO_TIME;
}

static void send_events(Match *self, Lane *lane, const Batch *batch)
{
    const MatchPlan *plan = self->plan;
    Arena *scratch = lane->scratch;
    int time = plan->partition_count;
    const Slice *keys = keys_of_first_columns(batch, time, scratch);
    const Slice *orders = keys_in_order(batch, plan->order + 1, plan->order_count - 1, scratch);
    const Slice *rows = rows_encode(batch->columns, batch->column_count, batch->count, scratch);
    const int64_t *times = batch->columns[time].values;
    for (uint32_t i = 0; i < batch->count; i++) {
        size_t size = sizeof(Event) + keys[i].length + orders[i].length + rows[i].length;
        Event *event = arena_alloc(lane->step_arena, size);
        *event = (Event){times[i], (uint32_t)keys[i].length, (uint32_t)orders[i].length};
        char *at = mempcpy(event->bytes, keys[i].data, keys[i].length);
        memcpy(mempcpy(at, orders[i].data, orders[i].length), rows[i].data, rows[i].length);
        exchange_send(
            &self->exchange, lane,
            (Parcel){hash_bytes(keys[i]), event_key(event), .row = {(char *)event, size}});
    }
}

static bool match_push(Operator *base, Lane *lane, const Batch *batch, Error *err)
{
    Match *self = (Match *)base;
    int64_t before_us = input_watermark(base, base->inputs[0]->watermark_before_us);
    Batch timely = *batch;
    if (!operator_drop_late(base, lane, &timely, self->plan->partition_count,
                            before_us == NO_TIME ? NO_TIME : before_us - 1, err))
        return false;
    send_events(self, lane, &timely);
    return true;
}

/* Waiting. */

static void add_due(DueList *due, uint64_t hash, const void *event, Arena *arena)
{
    list_push_in(arena, due, ((Due){hash, event, due->count}));
}

static void take_waiting(const Worker *worker, DueList *due)
{
    Shard *shard = state_table_find(worker->match->waiting, worker->group);
    Entry *entry = shard == NULL ? NULL : shard_seek(shard, (Slice){0});
    for (; entry != NULL; entry = shard_next(entry)) {
        if (key_get_number(entry_key(entry).data) >= worker->watermark_us)
            return;
        shard_touch_entry(shard, entry, worker->lane->step_arena);
        entry->count = 0;
        const Event *event = (const void *)entry->value;
        add_due(due, hash_bytes(event_key(event)), event, worker->lane->scratch);
    }
}

static void keep_waiting(const Worker *worker, Slice event, int64_t time_us)
{
    Arena *step_arena = worker->lane->step_arena;
    Slice no_key = {"", 0};
    Entry *counter = shard_touch(state_table_shard(worker->match->arrivals, worker->group),
                                 hash_bytes(no_key), no_key, 0, step_arena);
    char bytes[2 * KEY_NUMBER_SIZE];
    key_put_number(key_put_number(bytes, time_us), ++counter->count);
    Slice key = {bytes, sizeof bytes};
    Entry *entry = shard_touch(state_table_shard(worker->match->waiting, worker->group),
                               hash_bytes(key), key, event.length, step_arena);
    entry->count = 1;
    memcpy(entry->value, event.data, event.length);
}

static int compare_partitions(const Due *a, const Due *b)
{
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return slice_compare(event_key(a->event), event_key(b->event));
}

static int compare_due(const void *left, const void *right)
{
    const Due *a = left, *b = right;
    int order = compare_partitions(a, b);
    if (order == 0)
        order = (a->event->time_us > b->event->time_us) - (a->event->time_us < b->event->time_us);
    if (order == 0)
        order = slice_compare(event_order(a->event), event_order(b->event));
    return order != 0 ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* The rows that the watermark has passed, partition by partition and in order. */
static DueList gather_due(const Worker *worker)
{
    DueList due = {0};
    take_waiting(worker, &due);
    Arrivals arrivals = {&worker->match->exchange, (size_t)worker->group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &(KeyMap){0})) != NULL;) {
        const Event *event = (const void *)parcel->row.data;
        if (event->time_us < worker->watermark_us)
            add_due(&due, parcel->hash, event, worker->lane->scratch);
        else
            keep_waiting(worker, parcel->row, event->time_us);
    }
    if (due.count > 1)
        qsort(due.items, due.count, sizeof(Due), compare_due);
    return due;
}

/* Matching. */

static void move_timer(const Worker *worker, StateTable *timers, Slice key, int64_t from_us,
                       int64_t to_us)
{
    Arena *step_arena = worker->lane->step_arena;
    if (from_us != to_us && from_us != INT64_MAX)
        timer_cancel(state_table_shard(timers, worker->group), from_us, key, step_arena);
    if (from_us != to_us && to_us != INT64_MAX)
        timer_set(state_table_shard(timers, worker->group), to_us, key, step_arena);
}

static Slice save_partition(Worker *worker)
{
    worker->saved.length = 0;
    match_partition_save(worker->match->base.node, &worker->matcher.partition, &worker->saved,
                         worker->lane->scratch);
    return buffer_slice(&worker->saved);
}

/* The partition is all that has been allocated since the mark. */
static bool take_rows(Worker *worker, const Due *rows, size_t count, ArenaMark mark, Error *err)
{
    const Operator *base = &worker->match->base;
    const DataflowHost *host = &base->flow->setup.host;
    Arena *scratch = worker->lane->scratch;
    size_t live_size = scratch->size;
    for (size_t i = 0; i < count; i++) {
        const Event *event = rows[i].event;
        if (!matcher_take_row(&worker->matcher, event_row(event), event->time_us, err))
            return false;
        if (scratch->size < 2 * live_size + GARBAGE_SIZE)
            continue;
        Slice saved = save_partition(worker);
        arena_rewind(scratch, mark);
        worker->matcher.partition =
            match_partition_load(base->node, arena_slice(scratch, saved), scratch);
        live_size = scratch->size;
        if (!host->may_go_on(host->context, worker->lane, err))
            return false;
    }
    return true;
}

/* Brings a partition up to the watermark. */
static bool run_partition(Worker *worker, Slice key, const Due *rows, size_t count, Error *err)
{
    Match *self = worker->match;
    Matcher *matcher = &worker->matcher;
    Arena *scratch = worker->lane->scratch;
    ArenaMark mark = arena_mark(scratch);
    uint64_t hash = hash_bytes(key);
    Shard *shard = state_table_shard(self->partitions, worker->group);
    Entry *entry = key_map_find(&shard->map, hash, key);
    Slice stored = entry == NULL || entry->count == 0 ? (Slice){0} : entry_value(entry);
    matcher->partition = match_partition_load(self->base.node, stored, scratch);
    int64_t deadline_us = matcher_deadline(matcher), held_us = matcher_held_since(matcher);

    if (!take_rows(worker, rows, count, mark, err) ||
        !matcher_reach(matcher, worker->watermark_us, err))
        return false;

    move_timer(worker, self->deadlines, key, deadline_us, matcher_deadline(matcher));
    move_timer(worker, self->holds, key, held_us, matcher_held_since(matcher));
    Slice saved = save_partition(worker);
    if (saved.length > 0 || stored.length > 0) {
        entry = shard_touch(shard, hash, key, saved.length, worker->lane->step_arena);
        entry->count = saved.length > 0;
        if (saved.length > 0)
            shard_set_value(shard, entry, saved);
    }
    arena_rewind(scratch, mark);
    return true;
}

static bool run_quiet_partitions(Worker *worker, Error *err)
{
    Match *self = worker->match;
    DueTimers due = {state_table_find(self->deadlines, worker->group), worker->watermark_us - 1};
    while (timers_take(&due, worker->lane->step_arena))
        if (!run_partition(worker, due.key, NULL, 0, err))
            return false;

    const Shard *shard = state_table_find(self->partitions, worker->group);
    bool ends = shard != NULL && worker->watermark_us == INT64_MAX;
    for (size_t i = 0; ends && i < shard->map.capacity; i++) {
        const Entry *entry = shard->map.slots[i].entry;
        if (entry != NULL && !run_partition(worker, entry_key(entry), NULL, 0, err))
            return false;
    }
    return true;
}

static bool run_group(Worker *worker, Error *err)
{
    DueList due = gather_due(worker);
    for (size_t from = 0, to = 0; from < due.count; from = to) {
        const Due *first = &due.items[from];
        while (to < due.count && compare_partitions(first, &due.items[to]) == 0)
            to++;
        if (!run_partition(worker, event_key(first->event), first, to - from, err))
            return false;
    }
    return worker->watermark_us == NO_TIME || run_quiet_partitions(worker, err);
}

static bool match_absorb(Operator *base, Lane *lane, Error *err)
{
    Match *self = (Match *)base;
    Worker worker = {self, matcher_create(base, lane, &self->found_by_lane[lane->index]), lane,
                     .watermark_us = input_watermark(base, base->inputs[0]->watermark_us)};
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    bool ok = true;
    for (worker.group = (int)groups.from; ok && worker.group < (int)groups.to; worker.group++) {
        ArenaMark mark = arena_mark(lane->scratch);
        ok = run_group(&worker, err);
        arena_rewind(lane->scratch, mark);
    }
    buffer_deinit(&worker.saved);
    return ok;
}

/* Output. */

/* Which matches are held back is known only after `absorb`, so match_arrange() moves it on. */
static int64_t match_watermark(const Operator *base)
{
    return base->watermark_before_us;
}

static void raise_watermark(Match *self, Arena *step_arena)
{
    Operator *base = &self->base;
    int64_t watermark_us = input_watermark(base, base->inputs[0]->watermark_us);
    for (int group = 0; group < KEY_GROUP_COUNT; group++) {
        int64_t held_us = timers_earliest(state_table_find(self->holds, group));
        watermark_us = MIN(watermark_us, held_us);
    }
    operator_raise_watermark(base, watermark_us, step_arena);
}

static int compare_found(const void *left, const void *right)
{
    const Found *a = left, *b = right;
    if (a->time_us != b->time_us)
        return a->time_us < b->time_us ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static void match_arrange(Operator *base, Arena *step_arena)
{
    Match *self = (Match *)base;
    self->found = (FoundList){0};
    for (int lane = 0; lane < base->flow->step.lane_count; lane++) {
        for (size_t i = 0; i < self->found_by_lane[lane].count; i++) {
            Found found = self->found_by_lane[lane].items[i];
            found.place = self->found.count;
            list_push_in(step_arena, &self->found, found);
        }
    }
    if (self->found.count > 1)
        qsort(self->found.items, self->found.count, sizeof(Found), compare_found);
    raise_watermark(self, step_arena);
}

static bool match_release(Operator *base, Lane *lane, Error *err)
{
    const Match *self = (Match *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, row_queue_emit_plain);
    Share share = lane_share(base->flow, lane->index, self->found.count);
    for (size_t i = share.from; i < share.to && !lane->satisfied; i++)
        if (!row_queue_add(&queue, self->found.items[i].row, 1, err))
            return false;
    return row_queue_flush(&queue, err);
}

const OperatorClass *match_class_for(const PlanNode *node UNUSED)
{
    static const OperatorClass match_class = {
        .size = sizeof(Match),
        .init = match_init,
        .begin = match_begin,
        .push = match_push,
        .absorb = match_absorb,
        .arrange = match_arrange,
        .release = match_release,
        .watermark = match_watermark,
    };
    return &match_class;
}
