#include "runtime/scan.h"

#include "runtime/dead_letters.h"
#include "types/datetime.h"

/* A chunk and its columns stay in a core's second-level cache. */
#define CHUNK_SIZE (256 * KIB)
/* Less input than this is done sooner than another worker could be woken. */
#define SMALLEST_SHARED_INPUT (64 * KIB)

bool scan_prepare(Scan *scan, Arena *arena, Error *err)
{
    const Job *leader = scan->jobs.items[0];
    const RuntimeConfig *config = &leader->runtime->config;
    size_t size = SIZE_MAX;
    bool splittable = true;
    scan->wanted = ARENA_ARRAY(arena, bool, leader->layout.column_count);
    for (size_t i = 0; i < scan->jobs.count; i++) {
        const Job *job = scan->jobs.items[i];
        size = MIN(size, job->step_size);
        splittable = splittable && job->splittable;
        for (int column = 0; column < leader->layout.column_count; column++)
            scan->wanted[column] |= job->wanted[column];
    }

    size_t chunk_size =
        MIN(CHUNK_SIZE * config->batch_rows / BATCH_ROWS, size / (size_t)config->workers);
    if (!source_cut(leader->setup.source, size, chunk_size, splittable, arena, &scan->chunks, err))
        return false;
    size_t taken = 0;
    for (size_t i = 0; i < scan->chunks.count; i++)
        taken += scan->chunks.items[i].size;
    bool small = taken < SMALLEST_SHARED_INPUT && size >= SMALLEST_SHARED_INPUT;
    scan->lane_count = job_lane_count(leader, !small);

    scan->times = ARENA_ARRAY(arena, ChunkTimes, scan->jobs.count * scan->chunks.count);
    for (size_t i = 0; i < scan->jobs.count * scan->chunks.count; i++)
        scan->times[i] = chunk_times_none();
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

static Vector record_times(const Batch *batch, Arena *arena)
{
    const Record *records = ((const RecordOrigin *)batch->origin)->records;
    Vector times = vector_create(TYPE_TIMESTAMP, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++)
        ((int64_t *)times.values)[row] =
            records[batch->origin_rows == NULL ? row : batch->origin_rows[row]].timestamp_us;
    return times;
}

/* Gives each row's event time. A row that has none is rejected, and marked in *dropped. */
static bool event_times(Job *job, Lane *lane, const Batch *batch, const Vector *stamps, Vector *out,
                        uint8_t **dropped, Error *err)
{
    int index = job->scan->scan.time_column;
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
                  "field \"%s\": the event time is %s", job->layout.columns[index].name,
                  absent ? "missing or NULL" : "out of range for epoch milliseconds");
        if (!dead_letters_reject(job, lane, batch, row, REJECT_UNDECODABLE, err))
            return false;
        *dropped = *dropped != NULL ? *dropped : arena_zeroed(lane->scratch, batch->count);
        (*dropped)[row] = 1;
    }
    return true;
}

static void note_times(const Job *job, const Batch *timed, ChunkTimes *times)
{
    const Vector *stamps = &timed->columns[timed->column_count - 2];
    const Vector *events = &timed->columns[timed->column_count - 1];
    const int64_t *events_us = events->values;
    times->differs_from_stamps =
        times->differs_from_stamps ||
        memcmp(stamps->values, events_us, timed->count * sizeof(int64_t)) != 0;
    if (timed->weights == NULL || job->scan->scan.time_column < 0) {
        chunk_times_add(times, job->setup.source, job->step->now_us, events_us, timed->count);
        return;
    }
    for (uint32_t row = 0; row < timed->count; row++)
        if (timed->weights[row] > 0) /* A tombstone's stamp may be of another clock. */
            chunk_times_add(times, job->setup.source, job->step->now_us, &events_us[row], 1);
}

static bool feed(Job *job, Lane *lane, const Decoded *decoded, const RecordOrigin *origin,
                 ChunkTimes *times, Error *err)
{
    Batch batch = decoded->batch;
    batch.origin = origin;
    Counters *counters = &job->lanes[lane->index].counters;
    counters->records_in += batch.count + (int64_t)decoded->bad.count + decoded->skipped_tombstones;
    counters->skipped_tombstones += decoded->skipped_tombstones;

    /* The scan's columns, then the two times. */
    int count = job->scan->column_count;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, count + 2);
    Vector *stamps = &columns[count];
    Vector *events = &columns[count + 1];
    uint8_t *dropped = NULL;
    *stamps = record_times(&batch, lane->scratch);
    if (!reject_undecodable(job, lane, decoded, origin, err) ||
        !event_times(job, lane, &batch, stamps, events, &dropped, err))
        return false;
    for (int i = 0; i < count; i++) {
        int index = job->scan->scan.columns[i];
        columns[i] = index >= 0                 ? batch.columns[index]
                     : index == SCAN_EVENT_TIME ? *events
                                                : *stamps;
    }
    batch.columns = columns;
    batch.column_count = count + 2;
    batch = batch_without(&batch, dropped, lane->scratch);
    note_times(job, &batch, times);
    batch.column_count = count;
    return dataflow_push(job->flow, lane, &batch, err);
}

static Decoded decode(Job *job, int lane, const RecordOrigin *origin, uint32_t count,
                      const bool *wanted, Arena *arena)
{
    if (job->decoders[lane] == NULL)
        job->decoders[lane] = job->format->create_decoder(&job->layout);
    Decoded decoded = {0};
    job->format->decode(job->decoders[lane], origin->records, count, wanted, arena, &decoded);
    return decoded;
}

static void run_batch(const Scan *scan, Lane *lanes, size_t chunk, const RecordOrigin *origin,
                      uint32_t count)
{
    Arena *scratch = lanes[0].scratch;
    int index = lanes[0].index;
    Decoded shared = decode(scan->jobs.items[0], index, origin, count, scan->wanted, scratch);
    for (size_t i = 0; i < scan->jobs.count; i++) {
        Job *job = scan->jobs.items[i];
        if (lanes[i].satisfied || !job_lane_is_live(job, &lanes[i]))
            continue;
        ArenaMark mark = arena_mark(scratch);
        /* A fault in a column that only others read must not touch this job. */
        Decoded own = shared.bad.count > 0 && scan->jobs.count > 1
                          ? decode(job, index, origin, count, job->wanted, scratch)
                          : shared;
        Error err;
        if (!feed(job, &lanes[i], &own, origin, &scan->times[i * scan->chunks.count + chunk], &err))
            job_fail_lane(job, &lanes[i], &err);
        arena_rewind(scratch, mark);
    }
}

/* Returns whether any job wants more. */
static bool run_chunk(const Scan *scan, Lane *lanes, size_t index)
{
    const Job *leader = scan->jobs.items[0];
    const Chunk *chunk = &scan->chunks.items[index];
    Topic *topic = leader->setup.source->topic->topic;
    Arena *scratch = lanes[0].scratch;
    uint32_t batch_rows = leader->runtime->config.batch_rows;
    ChunkRecords read;
    Error err;
    bool ok = topic->store->class->read(topic, chunk, scratch, &read, &err);
    for (size_t at = 0; ok && at < read.count; at += batch_rows) {
        ArenaMark mark = arena_mark(scratch);
        run_batch(scan, lanes, index, &(RecordOrigin){chunk->partition, &read.records[at]},
                  (uint32_t)MIN(read.count - at, batch_rows));
        arena_rewind(scratch, mark);
    }

    bool wanted = false;
    for (size_t i = 0; i < scan->jobs.count; i++) {
        if (lanes[i].satisfied || !job_lane_is_live(scan->jobs.items[i], &lanes[i]))
            continue;
        if (!ok) {
            job_fail_lane(scan->jobs.items[i], &lanes[i], &err);
            continue;
        }
        ChunkTimes *times = &scan->times[i * scan->chunks.count + index];
        times->carried_us = read.watermark_us;
        times->all_watermarked = read.all_watermarked;
        wanted = true;
    }
    return wanted;
}

void scan_run(const Scan *scan, int lane, Worker *worker)
{
    Lane *lanes = ARENA_ARRAY(&worker->scratch, Lane, scan->jobs.count);
    for (size_t i = 0; i < scan->jobs.count; i++)
        lanes[i] = (Lane){lane, &worker->scratch, &worker->step_arena};

    Share share = share_of(scan->chunks.count, lane, scan->lane_count);
    ArenaMark mark = arena_mark(&worker->scratch);
    for (size_t chunk = share.from; chunk < share.to && run_chunk(scan, lanes, chunk); chunk++)
        arena_rewind(&worker->scratch, mark);
}

void scan_pass(const Scan *scan, size_t job_index)
{
    const Job *job = scan->jobs.items[job_index];
    for (size_t i = 0; i < scan->chunks.count; i++)
        source_pass_chunk(job->setup.source, &scan->chunks.items[i],
                          &scan->times[job_index * scan->chunks.count + i], job->runtime->now_us);
}
