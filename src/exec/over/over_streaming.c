/* Window functions over a stream in the order of its time, with frames that do not look ahead. A
 * row waits for the watermark, is given once, and costs the same however large its frame is.
 * State: the rows that wait; and for each partition its progress, and the rows that later frames
 * need. A partition with only RANGE frames goes when no later row could see any of it.
 *
 *   sum(v) OVER (ORDER BY t ROWS 1 PRECEDING)
 *   step  in                   watermark  out
 *   1     (3, 30)  (1, 10)     2          (1, 10, 10)
 *   2     (2, 20)  (1, 15)     4          (2, 20, 30)  (3, 30, 50), and (1, 15) is late
 */
#include "base/hash.h"
#include "exec/over/window.h"
#include "state/key.h"

#define RECENT_ROWS 16
#define NO_SPAN (-1)

typedef struct StreamingOver {
    Partitioned partitioned;
    Window window;
    int64_t span;           /* How far back any frame goes by the clock, or NO_SPAN. */
    StateTable *waiting;    /* Time + partition + sort key + row -> Seams. */
    StateTable *partitions; /* Partition -> Tally, and the calls' progress. */
    StateTable *history;    /* Partition + index -> KeptRow, and the columns that calls read. */
} StreamingOver;

typedef struct Tally {
    int64_t oldest, count; /* The rows that the history holds. */
    int64_t group_count, last_time;
} Tally;

typedef struct KeptRow {
    int64_t group;
    int64_t choices[];
} KeptRow;

typedef struct StreamPass {
    Pass pass;
    Outlet *out;
    Shard *history;
    Slice key; /* Of the history: the partition, and room for an index. */
    struct {
        int64_t number; /* The row's index, plus 1. */
        WindowRow row;
    } recent[RECENT_ROWS];
} StreamPass;

static size_t kept_size(const Window *window)
{
    return sizeof(KeptRow) + sizeof(int64_t) * (size_t)window->plan->call_count;
}

static void stream_pass_init(StreamPass *stream, Outlet *out, Slice partition)
{
    StreamingOver *self = (StreamingOver *)out->owner;
    const char room[KEY_NUMBER_SIZE] = {0};
    *stream = (StreamPass){{&self->window, out->lane->scratch},
                           out,
                           state_table_shard(self->history, out->group),
                           arena_join(out->lane->scratch, partition, (Slice){room, sizeof room})};
}

static uint64_t aim_key(StreamPass *stream, int64_t index)
{
    key_put_number((char *)stream->key.data + stream->key.length - KEY_NUMBER_SIZE, index);
    return hash_bytes(stream->key);
}

static Entry *touch_kept(StreamPass *stream, int64_t index, size_t size)
{
    return shard_touch(stream->history, aim_key(stream, index), stream->key, size,
                       stream->out->lane->step_arena);
}

static const WindowRow *fetch(Pass *pass, int64_t index)
{
    StreamPass *stream = (StreamPass *)pass;
    __typeof__(&stream->recent[0]) slot = &stream->recent[index % RECENT_ROWS];
    if (slot->number == index + 1)
        return &slot->row;
    const Entry *entry = key_map_find(&stream->history->map, aim_key(stream, index), stream->key);
    INVARIANT(entry != NULL);
    KeptRow *kept = (KeptRow *)entry->value;
    const char *cursor = entry->value + kept_size(pass->window);
    slot->number = index + 1;
    slot->row = window_row(pass->window, &cursor, pass->arena);
    slot->row.group = kept->group;
    slot->row.choices = kept->choices;
    return &slot->row;
}

static void annotate(Pass *pass, int64_t index, int call, int64_t choice)
{
    ((KeptRow *)touch_kept((StreamPass *)pass, index, 0)->value)->choices[call] = choice;
}

static void drop_history(StreamPass *stream, int64_t from, int64_t to)
{
    for (int64_t index = from; index < to; index++)
        touch_kept(stream, index, 0)->count = 0;
}

static void keep_row(StreamPass *stream, int64_t index, Slice columns)
{
    const WindowRow *row = &stream->pass.rows[index - stream->pass.first];
    size_t size = kept_size(stream->pass.window);
    char *value = arena_alloc(stream->pass.arena, size + columns.length);
    ((KeptRow *)value)->group = row->group;
    memcpy(((KeptRow *)value)->choices, row->choices, size - sizeof(KeptRow));
    memcpy(value + size, columns.data, columns.length);
    Entry *entry = touch_kept(stream, index, size + columns.length);
    shard_set_value(stream->history, entry, (Slice){value, size + columns.length});
    entry->count = 1;
}

static int by_bytes(const void *left, const void *right)
{
    return slice_compare(parcel_whole(left), parcel_whole(right));
}

/* Appends the rows to the pass, and gives the part of each that calls read. A row's peers always
 * come in the same step. */
static const Slice *read_rows(Pass *pass, const Bundle *bundle, Tally *tally)
{
    const Parcel *parcels = bundle->parcels.items;
    size_t count = bundle->parcels.count;
    bool all_peers = pass->window->plan->ordering.pace == PACE_ON_ARRIVAL;
    Slice *columns = ARENA_ARRAY(pass->arena, Slice, count);
    pass->rows = ARENA_ARRAY(pass->arena, WindowRow, count);
    pass->first = tally->count;
    int64_t first_peer = 0;
    for (size_t i = 0; i < count; i++, tally->count++) {
        if (i == 0 || !(all_peers ||
                        slice_equals(parcel_order(&parcels[i]), parcel_order(&parcels[i - 1])))) {
            first_peer = tally->count;
            tally->group_count++;
        }
        const char *cursor = parcels[i].row.data;
        pass->rows[i] = window_row(pass->window, &cursor, pass->arena);
        pass->rows[i].group = tally->group_count - 1;
        pass->rows[i].first_peer = first_peer;
        columns[i] = (Slice){parcels[i].row.data, (size_t)(cursor - parcels[i].row.data)};
    }
    pass->count = tally->count;
    return columns;
}

static bool give_rows(Outlet *out, Pass *pass, const Bundle *bundle, Tally *tally)
{
    const Ordering *ordering = out->owner->ordering;
    for (size_t i = 0; i < bundle->parcels.count; i++) {
        const Parcel *parcel = &bundle->parcels.items[i];
        tally->last_time = pass->rows[i].values[ordering->clock.column].i64;
        int64_t time = ordering->pace == PACE_ON_ARRIVAL ? key_get_number(parcel_order(parcel).data)
                                                         : tally->last_time;
        Slice results;
        if (pass_compute(pass, pass->first + (int64_t)i, out->lane->step_arena, &results, out->err)
                ? !outlet_give(out, (Outgoing){parcel->row.data, results.data, time}, 1)
                : !outlet_reject(out, parcel->row.data))
            return false;
    }
    return true;
}

static int64_t last_seen_from(const StreamingOver *self, const Tally *tally)
{
    int64_t time;
    return __builtin_add_overflow(tally->last_time, self->span, &time) ? INT64_MAX : time;
}

static bool advance(Outlet *out, Shard *partitions, const Bundle *bundle)
{
    const StreamingOver *self = (StreamingOver *)out->owner;
    StreamPass stream;
    stream_pass_init(&stream, out, bundle->partition);
    Pass *pass = &stream.pass;
    pass->fetch = fetch;
    pass->annotate = annotate;
    Entry *entry = shard_touch(partitions, bundle->hash, bundle->partition, sizeof(Tally),
                               out->lane->step_arena);
    Cursor saved = {entry->count == 0 ? (Slice){0} : entry_value(entry)};
    Tally tally;
    cursor_read(&saved, &tally, sizeof tally);

    qsort(bundle->parcels.items, bundle->parcels.count, sizeof(Parcel), by_bytes);
    const Slice *columns = read_rows(pass, bundle, &tally);
    pass_start(pass, saved.rest);
    if (!give_rows(out, pass, bundle, &tally))
        return false;

    Slice progress = pass_save(pass, pass->arena);
    int64_t oldest = pass_oldest_needed(pass);
    drop_history(&stream, tally.oldest, MIN(oldest, pass->first));
    for (int64_t index = MAX(oldest, pass->first); index < pass->count; index++)
        keep_row(&stream, index, columns[index - pass->first]);
    tally.oldest = oldest;
    if (entry->count == 0 && self->span != NO_SPAN)
        partitioned_set_timer(out, last_seen_from(self, &tally), bundle->partition);
    entry->count = 1;
    shard_set_value(partitions, entry,
                    arena_join(pass->arena, (Slice){(char *)&tally, sizeof tally}, progress));
    partitioned_renew(out, bundle->hash, bundle->partition);
    return true;
}

static Entry *touch_partition(Outlet *out, Slice partition)
{
    Shard *shard = state_table_shard(((StreamingOver *)out->owner)->partitions, out->group);
    return shard_touch(shard, hash_bytes(partition), partition, sizeof(Tally),
                       out->lane->step_arena);
}

static bool forget(Outlet *out, Slice partition)
{
    Entry *entry = touch_partition(out, partition);
    if (entry->count == 0)
        return true;
    StreamPass stream;
    stream_pass_init(&stream, out, partition);
    drop_history(&stream, ((Tally *)entry->value)->oldest, ((Tally *)entry->value)->count);
    entry->count = 0;
    return true;
}

static void forget_unseen(Outlet *out)
{
    for (DueTimers due = partitioned_due_timers(out); timers_take(&due, out->lane->step_arena);) {
        const Entry *entry = touch_partition(out, due.key);
        int64_t time = last_seen_from((StreamingOver *)out->owner, (Tally *)entry->value);
        if (entry->count != 0 && time > due.up_to_us)
            partitioned_set_timer(out, time, due.key);
        else
            forget(out, due.key);
    }
}

static void take_waiting(Outlet *out, Shard *waiting, int64_t passed, Bundles *ripe)
{
    for (Entry *entry = shard_seek(waiting, (Slice){0});
         entry != NULL && key_get_number(entry_key(entry).data) <= passed;
         entry = shard_next(entry)) {
        Slice key = entry_key(entry);
        Parcel parcel = seams_split(*(Seams *)entry->value, (Slice){key.data + KEY_NUMBER_SIZE,
                                                                    key.length - KEY_NUMBER_SIZE});
        parcel.hash = hash_bytes(parcel.key);
        shard_touch_entry(waiting, entry, out->lane->step_arena);
        for (; entry->count > 0; entry->count--)
            bundles_add(ripe, &parcel);
    }
}

static void hold(Outlet *out, const Parcel *parcel, int64_t time)
{
    Shard *waiting = state_table_shard(((StreamingOver *)out->owner)->waiting, out->group);
    char number[KEY_NUMBER_SIZE];
    key_put_number(number, time);
    Slice key =
        arena_join(out->lane->scratch, (Slice){number, sizeof number}, parcel_whole(parcel));
    Entry *entry = shard_touch(waiting, hash_bytes(key), key, sizeof(Seams), out->lane->step_arena);
    *(Seams *)entry->value = parcel_seams(parcel);
    entry->count++;
}

static bool streaming_absorb(Outlet *out)
{
    StreamingOver *self = (StreamingOver *)out->owner;
    Arena *scratch = out->lane->scratch;
    int64_t passed = partitioned_passed_time(out->owner);
    bool waits = out->owner->ordering->pace == PACE_ON_TIME;
    Bundles ripe = {.map.arena = scratch};
    if (state_table_find(self->waiting, out->group) != NULL)
        take_waiting(out, state_table_find(self->waiting, out->group), passed, &ripe);
    Arrivals arrivals = {&self->partitioned.exchange, (size_t)out->group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &ripe.map)) != NULL;) {
        int64_t time = waits ? partitioned_row_time(out, parcel->row.data) : passed;
        if (time > passed)
            hold(out, parcel, time);
        else
            bundles_add(&ripe, parcel);
    }

    if (!partitioned_expire(out, forget))
        return false;
    for (size_t i = 0; i < ripe.list.count; i++) {
        ArenaMark mark = arena_mark(scratch);
        if (!advance(out, state_table_shard(self->partitions, out->group), ripe.list.items[i]))
            return false;
        arena_rewind(scratch, mark);
    }
    forget_unseen(out);
    return true;
}

static int64_t span_of(const Window *window)
{
    int64_t span = 0;
    for (int i = 0; i < window->plan->call_count; i++) {
        const WindowCall *call = &window->calls[i];
        if (call->plan->unit != FRAME_RANGE || call->plan->bounds[FRAME_START].kind == BOUND_NONE)
            return NO_SPAN;
        Int128 offset = call->offsets[FRAME_START];
        if (call->plan->columns[OPERAND_START] >=
            0) /* No month or day is twice its usual length. */
            offset *= 2;
        span = (int64_t)MAX(span, MIN(offset / call->scale, INT64_MAX));
    }
    return span;
}

static bool streaming_init(Operator *base, Error *err)
{
    StreamingOver *self = (StreamingOver *)base;
    partitioned_init(&self->partitioned, &base->node->over->ordering, streaming_absorb);
    self->waiting = operator_add_table(base, "waiting", true);
    self->partitions = operator_add_table(base, "partitions", false);
    self->history = operator_add_table(base, "history", false);
    if (!window_init(&self->window, base, err))
        return false;
    self->span = span_of(&self->window);
    return true;
}

const OperatorClass streaming_over_class = {
    .size = sizeof(StreamingOver),
    .init = streaming_init,
    .begin = partitioned_begin,
    .push = partitioned_push,
    PARTITIONED_STAGES,
};
