/* SESSION: adds to each row the bounds of its session, which is a run of a partition's rows that
 * are each less than the gap from the next.
 *
 * Updating, it keeps every row, and gives a row again whenever its bounds change. Final, it holds a
 * session's rows until the watermark reaches its end, and a row behind the watermark is late.
 * Apart from the rows that it gives, a change costs logarithmic time.
 *
 *   GAP 10
 *   step  in         out
 *   1     +(0) +(15) +(0, 0, 10)  +(15, 15, 25)
 *   2     +(8)       -(0, 0, 10)  -(15, 15, 25)  +(0, 0, 25)  +(8, 0, 25)  +(15, 0, 25)
 */
#include "exec/time/session.h"

#include "base/hash.h"
#include "exec/coding.h"
#include "exec/exchange.h"
#include "exec/row_queue.h"
#include "exec/timers.h"
#include "state/row.h"

typedef struct Sessions {
    Operator base;
    const SessionPlan *plan;

    StateTable *rows;     /* Partition, time, row -> the length of the partition's key. */
    StateTable *sessions; /* Partition, start -> end. */
    StateTable *timers;   /* Unless updating: each session's key, at its end. */
    Exchange exchange;    /* A parcel has its partition's key, and that of `rows` as its row. */
} Sessions;

typedef struct SessionQueue {
    RowQueue rows;
    int64_t starts_us[BATCH_ROWS], ends_us[BATCH_ROWS];
} SessionQueue;

static bool session_init(Operator *base, Error *err UNUSED)
{
    Sessions *self = (Sessions *)base;
    self->plan = base->node->session;

    self->rows = operator_add_table(base, "rows", true);
    self->sessions = operator_add_table(base, "sessions", true);
    if (self->plan->emit != EMIT_CHANGES)
        self->timers = operator_add_table(base, "timers", true);
    return true;
}

static void session_begin(Operator *base, Arena *step_arena)
{
    exchange_begin(&((Sessions *)base)->exchange, base, step_arena);
}

static bool session_push(Operator *base, Lane *lane, const Batch *input, Error *err)
{
    Sessions *self = (Sessions *)base;
    int time_column = self->plan->partition_count;
    int64_t watermark_us = self->plan->emit == EMIT_ON_WINDOW ? base->watermark_before_us : NO_TIME;
    Batch batch = *input;
    if (!operator_drop_late(base, lane, &batch, time_column, MAX(watermark_us, NO_TIME + 1) - 1,
                            err))
        return false;
    const Slice *partitions = keys_of_first_columns(&batch, time_column, lane->scratch);
    const Slice *rows = rows_encode(batch.columns, batch.column_count, batch.count, lane->scratch);
    const int64_t *times = batch.columns[time_column].values;
    for (uint32_t i = 0; i < batch.count; i++) {
        Slice key = arena_join(lane->step_arena,
                               session_key(partitions[i], times[i], lane->scratch), rows[i]);
        exchange_send(&self->exchange, lane,
                      (Parcel){hash_bytes(partitions[i]),
                               {key.data, partitions[i].length},
                               .row = key,
                               .weight = batch_weight(&batch, i)});
    }
    return true;
}

static Slice partition_of(const Entry *row)
{
    return (Slice){entry_key(row).data, *(const uint32_t *)row->value};
}

static bool emit_with_bounds(RowQueue *rows, Error *err)
{
    SessionQueue *queue = (SessionQueue *)rows;
    int own = rows->owner->node->column_count - 2;
    Vector *columns;
    Batch batch = row_queue_decode(rows, own, &columns);
    columns[own] = (Vector){TYPE_TIMESTAMP, .values = queue->starts_us};
    columns[own + 1] = (Vector){TYPE_TIMESTAMP, .values = queue->ends_us};
    return operator_emit(rows->owner, rows->lane, &batch, err);
}

static Span shown_bounds(const SessionQueue *queue, Span session)
{
    return (Span){session.start_us,
                  queue->rows.owner->node->session->omits_ends ? 0 : session.end_us};
}

static bool give(SessionQueue *queue, const Entry *row, int64_t copies, Span session, Error *err)
{
    const char *columns = entry_key(row).data + partition_of(row).length + KEY_NUMBER_SIZE;
    Span bounds = shown_bounds(queue, session);
    for (int64_t left = llabs(copies); left > 0; left--) {
        queue->starts_us[queue->rows.count] = bounds.start_us;
        queue->ends_us[queue->rows.count] = bounds.end_us;
        if (!row_queue_add(&queue->rows, columns, copies < 0 ? -1 : 1, err))
            return false;
    }
    return true;
}

static bool is_before(Slice partition, const Entry *row, int64_t end_us)
{
    return session_partition_has(partition, row) && session_time_of(partition, row) < end_us;
}

/* Gives the rows that came or went, each with the one of these sessions that holds it. */
static bool give_changes(SessionQueue *queue, const Reshaping *reshaping, const Spans *sessions,
                         int sign, Error *err)
{
    for (size_t i = 0, at = 0; i < reshaping->change_count; i++) {
        const RowChange *change = &reshaping->changes[i];
        int64_t copies = change->count - change->count_before;
        if (copies * sign <= 0)
            continue;
        while (!is_before(reshaping->partition, change->row, sessions->items[at].end_us))
            at++;
        if (!give(queue, change->row, copies, sessions->items[at], err))
            return false;
    }
    return true;
}

/* Gives again, with their new bounds, the rows that both sessions hold. */
static bool move_rows(SessionQueue *queue, const Reshaping *reshaping, Span from, Span to,
                      Error *err)
{
    Span old = shown_bounds(queue, from), new = shown_bounds(queue, to);
    if (old.start_us == new.start_us && old.end_us == new.end_us)
        return true;
    Slice partition = reshaping->partition;
    Slice first =
        session_key(partition, MAX(from.start_us, to.start_us), queue->rows.lane->scratch);
    for (Entry *row = shard_seek(reshaping->rows, first);
         is_before(partition, row, MIN(from.end_us, to.end_us)); row = shard_next(row))
        if (!give(queue, row, -row->count, from, err) || !give(queue, row, row->count, to, err))
            return false;
    return true;
}

static bool give_updates(SessionQueue *queue, const Reshaping *reshaping, Error *err)
{
    const RowChange *changes = reshaping->changes;
    const Spans *before = &reshaping->before, *after = &reshaping->after;
    bool ok = give_changes(queue, reshaping, before, -1, err);
    /* Only the copies that stay move. */
    for (size_t i = 0; i < reshaping->change_count; i++)
        changes[i].row->count = MIN(changes[i].count, changes[i].count_before);
    for (size_t from = 0, to = 0; ok && from < before->count && to < after->count;) {
        ok = move_rows(queue, reshaping, before->items[from], after->items[to], err);
        if (before->items[from].end_us < after->items[to].end_us)
            from++;
        else
            to++;
    }
    for (size_t i = 0; i < reshaping->change_count; i++)
        changes[i].row->count = changes[i].count;
    return ok && give_changes(queue, reshaping, after, 1, err);
}

static void store_sessions(const Reshaping *reshaping, const Spans *spans, bool present,
                           Shard *timers, Lane *lane)
{
    for (size_t i = 0; i < spans->count; i++) {
        Span span = spans->items[i];
        Slice key = session_key(reshaping->partition, span.start_us, lane->scratch);
        Entry *session = shard_touch(reshaping->sessions, hash_bytes(key), key, sizeof span.end_us,
                                     lane->step_arena);
        session->count = present;
        *(int64_t *)session->value = span.end_us;
        if (timers != NULL)
            (present ? timer_set : timer_cancel)(timers, span.end_us, key, lane->step_arena);
    }
}

/* Gives a change for each entry that it touches, in order. */
static const RowChange *store_arrivals(Sessions *self, Lane *lane, Shard *rows, size_t group)
{
    Arrivals arrivals = {&self->exchange, group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &(KeyMap){0})) != NULL;) {
        Entry *row = shard_touch(rows, hash_bytes(parcel->row), parcel->row, sizeof(uint32_t),
                                 lane->step_arena);
        *(uint32_t *)row->value = (uint32_t)parcel->key.length;
        row->count += parcel->weight;
    }
    RowChange *changes = ARENA_ARRAY(lane->step_arena, RowChange, rows->touched.count);
    for (size_t i = 0; i < rows->touched.count; i++) {
        Touch touch = rows->touched.items[i];
        changes[i] = (RowChange){touch.entry, touch.count_before, touch.entry->count};
    }
    qsort(changes, rows->touched.count, sizeof *changes, entries_by_key);
    return changes;
}

static bool apply_arrivals(Sessions *self, SessionQueue *queue, size_t group, Error *err)
{
    Lane *lane = queue->rows.lane;
    Shard *rows = state_table_shard(self->rows, (int)group);
    Shard *timers = self->timers == NULL ? NULL : state_table_shard(self->timers, (int)group);
    const RowChange *next = store_arrivals(self, lane, rows, group),
                    *end = next + rows->touched.count;
    bool ok = true;
    while (ok && next < end) {
        Reshaping reshaping = {partition_of(next->row), self->plan->gap_us, rows,
                               state_table_shard(self->sessions, (int)group), next};
        for (; next < end && session_partition_has(reshaping.partition, next->row); next++)
            reshaping.change_count++;
        ArenaMark mark = arena_mark(lane->scratch);
        session_reshape(&reshaping, lane->scratch);
        store_sessions(&reshaping, &reshaping.before, false, timers, lane);
        store_sessions(&reshaping, &reshaping.after, true, timers, lane);
        ok = timers != NULL || give_updates(queue, &reshaping, err);
        arena_rewind(lane->scratch, mark);
    }
    return ok;
}

static bool close_sessions(Sessions *self, SessionQueue *queue, size_t group, Error *err)
{
    Arena *step_arena = queue->rows.lane->step_arena;
    Shard *rows = state_table_find(self->rows, group);
    DueTimers due = {state_table_find(self->timers, group), self->base.watermark_us};
    while (timers_take(&due, step_arena)) {
        Slice partition = {due.key.data, due.key.length - KEY_NUMBER_SIZE};
        Entry *session = shard_touch(state_table_find(self->sessions, group), hash_bytes(due.key),
                                     due.key, 0, step_arena);
        session->count = 0;
        Span span = {session_time_of(partition, session), due.time_us};
        for (Entry *row = shard_seek(rows, due.key); is_before(partition, row, span.end_us);
             row = shard_next(row)) {
            if (!give(queue, row, row->count, span, err))
                return false;
            shard_touch_entry(rows, row, step_arena);
            row->count = 0;
        }
    }
    return true;
}

static bool session_absorb(Operator *base, Lane *lane, Error *err)
{
    Sessions *self = (Sessions *)base;
    SessionQueue queue;
    row_queue_init(&queue.rows, base, lane, emit_with_bounds);
    Emit emit = self->plan->emit;
    bool closes = emit == EMIT_ON_WINDOW || (emit == EMIT_AT_END && base->ended);
    Share groups = lane_share(base->flow, lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to; group++) {
        if (exchange_has_arrivals(&self->exchange, group) &&
            !apply_arrivals(self, &queue, group, err))
            return false;
        if (closes && !close_sessions(self, &queue, group, err))
            return false;
    }
    return row_queue_flush(&queue.rows, err);
}

const OperatorClass session_class = {sizeof(Sessions), session_init, .begin = session_begin,
                                     .push = session_push, .absorb = session_absorb};
