/* Event time in a source. Each partition's watermark trails its highest event time by the allowed
 * latency, or is what its writer said. The source's is the lowest among the partitions that are not
 * idle, and never goes back. */
#pragma once

#include "runtime/source.h"

/* What one chunk's rows say about time. Start from chunk_times_none(). */
typedef struct ChunkTimes {
    int64_t highest_us;
    int64_t suspects_us[2]; /* The two highest that lie implausibly far ahead. */
    int64_t carried_us;
    bool all_watermarked;
    bool differs_from_stamps; /* Some event time is not its record's timestamp. */
    Landmark last;
} ChunkTimes;

static inline ChunkTimes chunk_times_none(void)
{
    return (ChunkTimes){NO_TIME, {NO_TIME, NO_TIME}, NO_TIME};
}

/* Thread: worker. */
void chunk_times_add(ChunkTimes *times, const Source *source, int64_t wall_us,
                     const int64_t *event_times_us, uint32_t count);
/* Moves a partition past a chunk that has been read. */
void source_pass_chunk(Source *source, const Chunk *chunk, const ChunkTimes *times, int64_t now_us);
/* What the source's watermark can be now. Asks for a round for when time alone could move it. */
int64_t source_find_watermark(Source *source, Runtime *runtime);
