/* What the two parts of the session operator share. See session.c. */
#pragma once

#include "exec/time/time.h"
#include "state/key.h"

/* The time from a session's first row to its last row's plus the gap. The end is not in it. */
typedef struct Span {
    int64_t start_us, end_us;
} Span;

typedef List(Span) Spans;

/* The entry of a row that the step touched. */
typedef struct RowChange {
    Entry *row;
    int64_t count_before, count;
} RowChange;

/* What a step does to one partition. */
typedef struct Reshaping {
    Slice partition; /* Its key. */
    int64_t gap_us;
    Shard *rows, *sessions;
    const RowChange *changes; /* In order. */
    size_t change_count;
    Spans before, after; /* The sessions that the changes reach, in order. */
} Reshaping;

/* session_shape.c: sets `before` and `after`, with `rows` changed and `sessions` not yet. */
void session_reshape(Reshaping *reshaping, Arena *arena);

static inline Slice session_key(Slice partition, int64_t time_us, Arena *arena)
{
    char time[KEY_NUMBER_SIZE];
    key_put_number(time, time_us);
    return arena_join(arena, partition, (Slice){time, sizeof time});
}

/* Whether an entry of either table, which may be NULL, belongs to the partition. */
static inline bool session_partition_has(Slice partition, const Entry *entry)
{
    return entry != NULL && slice_starts_with(entry_key(entry), partition);
}

/* A row's time, or a session's start. */
static inline int64_t session_time_of(Slice partition, const Entry *entry)
{
    return key_get_number(entry_key(entry).data + partition.length);
}
