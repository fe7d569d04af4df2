/* Runs all queries. The catalog says what should run; the runtime follows it. */
#pragma once

#include "catalog/catalog.h"
#include "sql/plan.h"

#include <stdatomic.h>

typedef struct Runtime Runtime;

typedef struct RuntimeConfig {
    const char *data_dir;
    const char *files_dir, *processors_dir; /* Each may be NULL. */
    int workers;
    size_t memory_limit; /* For the state of all queries together. */
    uint32_t batch_rows; /* 0 for the default. Tests lower it; results do not depend on it. */
} RuntimeConfig;

/* Recovers the stores and checkpoints, and resumes the queries. Thread: loop, before it serves. */
MUST_CHECK Runtime *runtime_start(const RuntimeConfig *config, Catalog *catalog, Error *err);
/* Commits every query, then frees everything. All readings have been closed, and all writes have
 * ended. Thread: loop, after it has served. */
void runtime_stop(Runtime *runtime);

/* Brings topics and queries in line with the catalog, and returns when they are. Call it after
 * each change. Thread: catalog. */
void runtime_sync(Runtime *runtime);
/* Waits, for a few seconds at most, until remote stores know what the next call needs of them. That
 * call tells of their failures. Thread: any but loop, catalog and worker. */
MUST_CHECK bool runtime_await_bounds(Runtime *runtime, const Plan *plan,
                                     const atomic_bool *cancelled, Error *err);
/* Fixes where a new query starts and ends in its sources, for QueryEntry.bounds. One that replaces
 * another, which may be NULL, starts where that did. Thread: catalog.
 */
MUST_CHECK const char *runtime_fix_bounds(Runtime *runtime, const Plan *plan,
                                          const QueryEntry *replaced, Arena *arena, Error *err);

/* The same, from where a terminated query left off in the same topics. Thread: catalog. */
MUST_CHECK const char *runtime_resume_bounds(Runtime *runtime, const Plan *plan,
                                             const QueryEntry *terminated, Arena *arena,
                                             Error *err);
/* Fails if retention has removed any record from the query's start on. Thread: catalog. */
MUST_CHECK bool runtime_check_replayable(Runtime *runtime, const QueryEntry *query, Arena *arena,
                                         Error *err);

/* Thread: any. */
size_t runtime_memory_limit(const Runtime *runtime);

typedef struct SourcePosition {
    int64_t relation_id;
    const char *partition;
    int64_t position, committed, end;
    int64_t pending; /* Bytes of a file's last record, which may be unfinished. */
} SourcePosition;

typedef struct QueryStatus {
    QueryState state; /* Ahead of the catalog's by a moment. */
    const char *error;
    int64_t checkpoint, checkpoint_us; /* Its number, and wall time; 0 before the first. */
    int64_t checkpoint_time_us;        /* How long it took; 0 if it was before this start. */
    int64_t records_in, records_out, late, bad, skipped_tombstones;
    double records_in_per_second, records_out_per_second;
    int64_t lag;          /* In positions: records, or for files bytes. */
    int64_t watermark_us; /* INT64_MIN before the first, INT64_MAX after the end. */
    int64_t state_bytes;
    List(SourcePosition) positions;
} QueryStatus;

/* The status after the last step, copied into the arena. For a query that the runtime no longer
 * holds, the entry's state and error, and zeros. Never waits for a step. Thread: any. */
void runtime_query_status(Runtime *runtime, const QueryEntry *query, Arena *arena,
                          QueryStatus *out);
