#include "runtime/scan.h"

#include "exec/meter.h"
#include "runtime/dead_letters.h"
#include "runtime/gather.h"
#include "runtime/record_columns.h"
#include "types/datetime.h"

/* A chunk and its columns stay in a core's second-level cache. */
#define CHUNK_SIZE (256 * KIB)
/* Less input than this is done sooner than another worker could be woken. */
#define SMALLEST_SHARED_INPUT (64 * KIB)
/* Neither of two level sources has to wait where the other could go on. */
static bool is_as_ready(const Source *source, const Source *other)
{
    for (size_t i = 0; i < source->partitions.count; i++) {
        const SourcePartition *left = &source->partitions.items[i];
        if (left->position < source_partition_goal(left) &&
            (left->ready > left->position) != (other->partitions.items[i].ready > left->position))
            return false;
    }
    return true;
}

bool scan_admits(const Scan *scan, const Job *job, const Input *input)
{
    Subscriber leader = scan->subscribers.items[0];
    const Source *source = input->source;
    if (leader.input->relation_id != input->relation_id ||
        !source_is_level_with(leader.input->source, source))
        return false;
    if (source_is_remote(source) && input->until == NULL &&
        !is_as_ready(source, leader.input->source))
        return false;
    if (input->until != NULL || leader.input->until != NULL)
        return input->until != NULL && leader.input->until != NULL &&
               memcmp(input->until, leader.input->until,
                      source->partitions.count * sizeof(int64_t)) == 0;
    return source_lag(source) <= SHARED_WHATEVER_THE_PACE || jobs_keep_pace(leader.job, job);
}

/* A step can only be slower than it should, as when its thread loses the core. So the cost may fall
 * at once, but takes several steps to rise. */
static void note_pace(Job *job, const Cut *cut)
{
    ReadingPace *pace = &job->pace;
    if (pace->last_size > 0) {
        double cost = (double)(job->yield.busy_us + pace->spared_us + 1) / (double)pace->last_size;
        double most =
            pace->steps < STEPS_TO_KNOW_PACE ? pace->us_per_byte : 1.5 * pace->us_per_byte;
        pace->us_per_byte = pace->steps++ == 0 ? cost : MIN(cost, most);
    }
    pace->last_size = cut->size;
    if (source_lag(cut->source) <= SHARED_WHATEVER_THE_PACE)
        *pace = (ReadingPace){0};
}

static bool fill_cut(const Scan *scan, Cut *cut, size_t size, bool splittable, Error *err)
{
    if (scan->subscribers.items[0].input->until != NULL)
        return cut_fill(cut, SIZE_MAX, err);
    if (scan->waits) {
        cut->open_commit = (uint64_t)cut->source->open_commit;
        return true;
    }
    if (scan->ahead != NULL)
        cut->goals = source_positions(scan->ahead, cut->arena);
    if (!cut_fill_transactions(cut, size, splittable, err))
        return false;
    /* Those that it has caught up with may stand inside a transaction. */
    if (scan->ahead != NULL && memcmp(cut->positions, source_positions(scan->ahead, cut->arena),
                                      cut->source->partitions.count * sizeof(int64_t)) == 0)
        cut->open_commit = (uint64_t)scan->ahead->open_commit;
    return true;
}

bool scan_prepare(Scan *scan, Arena *arena, Error *err)
{
    Subscriber leader = scan->subscribers.items[0];
    const RuntimeConfig *config = &leader.job->runtime->config;
    size_t size = SIZE_MAX;
    bool splittable = true;
    scan->wanted = ARENA_ARRAY(arena, bool, leader.input->layout.column_count + 1);
    for (size_t i = 0; i < scan->subscribers.count; i++) {
        const Subscriber *subscriber = &scan->subscribers.items[i];
        size = MIN(size, subscriber->job->step_size);
        splittable = splittable && subscriber->job->splittable;
        for (int column = 0; column <= leader.input->layout.column_count; column++)
            scan->wanted[column] |= subscriber->input->wanted[column];
    }

    const Source *source = leader.input->source;
    const int64_t *until = leader.input->until;
    size_t chunk_size =
        MIN(CHUNK_SIZE * config->batch_rows / BATCH_ROWS, size / (size_t)config->workers);
    Cut cut =
        cut_begin(source, until != NULL ? until : source_goals(source, arena), chunk_size, arena);
    list_each (subscriber, &scan->subscribers)
        cut_share(&cut, subscriber->input->source);
    if (!fill_cut(scan, &cut, size, splittable, err))
        return false;
    scan->chunks = cut.chunks;
    /* Steps smaller than that are those of costly rows, or of a job that has had no backlog yet. */
    bool small = cut.size < (size >= SMALLEST_SHARED_INPUT ? SMALLEST_SHARED_INPUT : size / 8);
    scan->lane_count = job_lane_count(leader.job, !small);

    for (size_t i = 0; i < scan->subscribers.count; i++) {
        ChunkTimes *times = ARENA_ARRAY(arena, ChunkTimes, scan->chunks.count);
        scan->subscribers.items[i].times = times;
        note_pace(scan->subscribers.items[i].job, &cut);
        if (until == NULL)
            scan->subscribers.items[i].input->source->open_commit = (int64_t)cut.open_commit;
        for (size_t j = 0; j < scan->chunks.count; j++)
            times[j] = chunk_times_none();
    }
    return true;
}

static bool reject_undecodable(Job *job, Lane *lane, const Decoded *decoded,
                               const RecordOrigin *origin, Error *err)
{
    for (size_t i = 0; i < decoded->bad.count; i++) {
        const BadRecord *bad = &decoded->bad.items[i];
        error_set(err, bad->sqlstate, "%s", bad->cause);
        if (bad->field != NULL)
            error_prefix(err, "field \"%s\"", bad->field);
        if (!dead_letters_reject(job, lane, &(Batch){.origin = origin}, bad->index,
                                 REJECT_UNDECODABLE, err))
            return false;
    }
    return true;
}

/* Gives each row's event time. A row that has none is rejected, and marked in *dropped. */
static bool event_times(Job *job, Lane *lane, const Batch *batch, const Vector *stamps, Vector *out,
                        uint8_t **dropped, Error *err)
{
    const Input *input = ((const RecordOrigin *)batch->origin)->input;
    int index = input->scan->scan.time_column;
    *out = index < 0 ? *stamps : batch->columns[index];
    bool in_ms = out->type == TYPE_BIGINT;
    out->type = TYPE_TIMESTAMP;
    if (!in_ms && out->nulls == NULL)
        return true;

    const Vector given = *out;
    *out = vector_create(TYPE_TIMESTAMP, batch->count, lane->scratch);
    int64_t *times = out->values;
    for (uint32_t row = 0; row < batch->count; row++) {
        bool absent = vector_is_null(&given, row);
        if (LIKELY(!absent &&
                   !__builtin_mul_overflow(((const int64_t *)given.values)[row],
                                           in_ms ? US_PER_MS : 1, &times[row]) &&
                   timestamp_in_range(times[row])))
            continue;
        times[row] = ((const int64_t *)stamps->values)[row];
        if (batch_weight(batch, row) < 0) /* A tombstone has only its key. */
            continue;
        error_set(err, absent ? SQLSTATE_NULL_NOT_ALLOWED : SQLSTATE_DATETIME_OVERFLOW,
                  "field \"%s\": the event time is %s", input->layout.columns[index].name,
                  absent ? "missing or NULL" : "out of range for epoch milliseconds");
        if (!dead_letters_reject(job, lane, batch, row, REJECT_UNDECODABLE, err))
            return false;
        *dropped = *dropped != NULL ? *dropped : arena_zeroed(lane->scratch, batch->count);
        (*dropped)[row] = 1;
    }
    return true;
}

/* Decoded records, and what their readers need work out only once. */
typedef struct Rows {
    Decoded decoded;
    Vector stamps;
    int64_t highest_stamp_us;
} Rows;

static void note_times(const Job *job, const Rows *rows, const Batch *timed, ChunkTimes *times)
{
    const Vector *stamps = &timed->columns[timed->column_count - 2];
    const Vector *events = &timed->columns[timed->column_count - 1];
    const int64_t *events_us = events->values;
    const Input *input = ((const RecordOrigin *)timed->origin)->input;
    if (events_us == rows->stamps.values && rows->highest_stamp_us <= job->step->now_us) {
        times->highest_us = MAX(times->highest_us, rows->highest_stamp_us);
        return;
    }
    times->differs_from_stamps =
        times->differs_from_stamps ||
        memcmp(stamps->values, events_us, timed->count * sizeof(int64_t)) != 0;
    if (timed->weights == NULL || input->scan->scan.time_column < 0) {
        chunk_times_add(times, input->source, job->step->now_us, events_us, timed->count);
        return;
    }
    for (uint32_t row = 0; row < timed->count; row++)
        if (timed->weights[row] > 0) /* A tombstone's stamp may be of another clock. */
            chunk_times_add(times, input->source, job->step->now_us, &events_us[row], 1);
}

static bool feed(Job *job, Lane *lane, const Rows *rows, const RecordOrigin *origin,
                 ChunkTimes *times, Error *err)
{
    const Decoded *decoded = &rows->decoded;
    Batch batch = decoded->batch;
    batch.origin = origin;
    Counters *counters = &job->lanes[lane->index].counters;
    counters->records_in += batch.count + (int64_t)decoded->bad.count + decoded->skipped_tombstones;
    counters->skipped_tombstones += decoded->skipped_tombstones;

    /* The scan's columns, then the two times. */
    int count = origin->input->scan->column_count;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, count + 2);
    Vector *stamps = &columns[count];
    Vector *events = &columns[count + 1];
    uint8_t *dropped = NULL;
    *stamps = rows->stamps;
    if (!reject_undecodable(job, lane, decoded, origin, err) ||
        !event_times(job, lane, &batch, stamps, events, &dropped, err))
        return false;
    for (int i = 0; i < count; i++) {
        int index = origin->input->scan->scan.columns[i];
        if (index >= 0)
            columns[i] = batch.columns[index];
        else if (index == SCAN_RECORD_KEY)
            columns[i] = batch.columns[origin->input->layout.column_count];
        else if (index == SCAN_EVENT_TIME || index == SCAN_RECORD_TIME)
            columns[i] = index == SCAN_EVENT_TIME ? *events : *stamps;
        else if (!record_column(&batch, index, origin->input->scan->columns[i].type.id,
                                job->step->now_us, lane->scratch, &columns[i], err))
            return false;
    }
    batch.columns = columns;
    batch.column_count = count + 2;
    batch = batch_without(&batch, dropped, lane->scratch);
    note_times(job, rows, &batch, times);
    batch.column_count = count;
    return dataflow_push(job->flow, (size_t)(origin->input - job->inputs), lane, &batch, err);
}

typedef struct Slab {
    size_t chunk;
    RecordRun run;
    const ChunkRecords *read;
} Slab;

static bool decode(Input *input, int lane, Slab slab, const bool *wanted, Arena *arena, Rows *out,
                   Error *err)
{
    if (input->readers[lane] == NULL)
        input->readers[lane] = record_reader_create(&input->layout);
    if (!record_reader_decode(input->readers[lane], slab.run, wanted, arena, &out->decoded, err))
        return false;
    Batch batch = out->decoded.batch;
    batch.origin = &(RecordOrigin){.records = slab.run.records};
    out->stamps = record_times(&batch, arena);
    int64_t highest_us = NO_TIME;
    for (uint32_t row = 0; row < batch.count; row++)
        highest_us = MAX(highest_us, ((const int64_t *)out->stamps.values)[row]);
    out->highest_stamp_us = highest_us;
    return true;
}

static bool wants_rows(const Subscriber *subscriber, Lane *lane)
{
    return !lane->satisfied && job_lane_is_live(subscriber->job, lane);
}

static void run_slab(const Scan *scan, Lane *lanes, Slab slab)
{
    Arena *scratch = lanes[0].scratch;
    int lane = lanes[0].index;
    const Subscriber *subscribers = scan->subscribers.items;
    Rows shared;
    Error shared_err;
    bool decoded =
        decode(subscribers[0].input, lane, slab, scan->wanted, scratch, &shared, &shared_err);
    for (size_t i = 0; i < scan->subscribers.count; i++) {
        Job *job = subscribers[i].job;
        Input *input = subscribers[i].input;
        if (!wants_rows(&subscribers[i], &lanes[i]))
            continue;
        if (!decoded) {
            job_fail_lane(job, &lanes[i], &shared_err);
            continue;
        }
        ArenaMark mark = arena_mark(scratch);
        int64_t started_us = clock_steady_us();
        /* A fault in a column that only others read must not touch this job. */
        Rows own = shared;
        bool alone = shared.decoded.bad.count > 0 && scan->subscribers.count > 1;
        RecordOrigin origin = {input, scan->chunks.items[slab.chunk].partition, slab.run.records,
                               slab.read->stamped_by_store, slab.read->receipts};
        Error err;
        if ((alone && !decode(input, lane, slab, input->wanted, scratch, &own, &err)) ||
            !feed(job, &lanes[i], &own, &origin, &subscribers[i].times[slab.chunk], &err))
            job_fail_lane(job, &lanes[i], &err);
        job->lanes[lane].busy_us += clock_steady_us() - started_us;
        arena_rewind(scratch, mark);
    }
}

/* Returns whether any job wants more. */
static bool run_chunk(const Scan *scan, Lane *lanes, size_t index)
{
    const Subscriber *subscribers = scan->subscribers.items;
    Topic *topic = subscribers[0].input->source->topic->topic;
    Arena *scratch = lanes[0].scratch;
    uint32_t batch_rows = MIN(subscribers[0].job->runtime->config.batch_rows,
                              record_reader_capacity(&subscribers[0].input->layout));
    ChunkRecords read;
    Error err;
    bool ok = topic->store->class->read(topic, &scan->chunks.items[index], scratch, &read, &err);
    for (size_t at = 0; ok && at < read.count; at += batch_rows) {
        ArenaMark mark = arena_mark(scratch);
        uint32_t count = (uint32_t)MIN(read.count - at, batch_rows);
        run_slab(scan, lanes, (Slab){index, {&read.records[at], count, read.file_header}, &read});
        arena_rewind(scratch, mark);
    }

    bool wanted = false;
    for (size_t i = 0; i < scan->subscribers.count; i++) {
        if (!wants_rows(&subscribers[i], &lanes[i]))
            continue;
        if (!ok) {
            job_fail_lane(subscribers[i].job, &lanes[i], &err);
            continue;
        }
        subscribers[i].times[index].carried_us = read.watermark_us;
        subscribers[i].times[index].all_watermarked = read.all_watermarked;
        subscribers[i].times[index].last = read.last;
        wanted = true;
    }
    return wanted;
}

static int64_t total_busy_us(const Scan *scan, int lane)
{
    int64_t busy_us = 0;
    for (size_t i = 0; i < scan->subscribers.count; i++)
        busy_us += scan->subscribers.items[i].job->lanes[lane].busy_us;
    return busy_us;
}

void scan_run(const Scan *scan, int lane, Worker *worker)
{
    size_t count = scan->subscribers.count;
    Lane *lanes = ARENA_ARRAY(&worker->scratch, Lane, count);
    Yield *before = ARENA_ARRAY(&worker->scratch, Yield, count);
    for (size_t i = 0; i < count; i++) {
        lanes[i] = (Lane){lane, &worker->scratch, &worker->step_arena};
        before[i] = scan->subscribers.items[i].job->lanes[lane];
    }

    int64_t shared_us = total_busy_us(scan, lane) - clock_steady_us();
    Share share = share_of(scan->chunks.count, lane, scan->lane_count);
    ArenaMark mark = arena_mark(&worker->scratch);
    for (size_t chunk = share.from; chunk < share.to && run_chunk(scan, lanes, chunk); chunk++)
        arena_rewind(&worker->scratch, mark);

    /* What the jobs did not spend by themselves went into reading and decoding, which they share.
     */
    shared_us = MAX(shared_us + clock_steady_us() - total_busy_us(scan, lane), 0);
    for (size_t i = 0; i < count; i++) {
        Job *job = scan->subscribers.items[i].job;
        Yield *yield = &job->lanes[lane];
        yield->busy_us += shared_us / (int64_t)count;
        if (lane == scan->lane_count - 1) /* The last lane always has a chunk. */
            job->pace.spared_us = shared_us - shared_us / (int64_t)count;
        meter_note_scan(job->flow, (size_t)(scan->subscribers.items[i].input - job->inputs), lane,
                        yield->counters.records_in - before[i].counters.records_in,
                        yield->busy_us - before[i].busy_us);
    }
}

void scan_pass(const Scan *scan)
{
    for (size_t i = 0; i < scan->subscribers.count; i++) {
        const Subscriber *subscriber = &scan->subscribers.items[i];
        for (size_t j = 0; j < scan->chunks.count; j++)
            source_pass_chunk(subscriber->input->source, &scan->chunks.items[j],
                              &subscriber->times[j], subscriber->job->runtime->now_us);
    }
}
