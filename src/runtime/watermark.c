#include "runtime/watermark.h"

#define PLAUSIBLE_LEAD_US US_PER_DAY
#define WALL_CLOCK_TICK_US (100 * US_PER_MS)

/* Keeps the two highest. */
static void add_suspect(int64_t *suspects_us, int64_t time_us)
{
    suspects_us[1] = MAX(suspects_us[1], MIN(suspects_us[0], time_us));
    suspects_us[0] = MAX(suspects_us[0], time_us);
}

void chunk_times_add(ChunkTimes *times, const Source *source, int64_t wall_us,
                     const int64_t *event_times_us, uint32_t count)
{
    int64_t plausible_us = MAX(wall_us, source->watermark_us) + PLAUSIBLE_LEAD_US;
    int64_t highest_us = times->highest_us;
    for (uint32_t row = 0; row < count; row++) {
        if (UNLIKELY(event_times_us[row] > plausible_us))
            add_suspect(times->suspects_us, event_times_us[row]);
        else
            highest_us = MAX(highest_us, event_times_us[row]);
    }
    times->highest_us = highest_us;
}

void source_pass_chunk(Source *source, const Chunk *chunk, const ChunkTimes *times, int64_t now_us)
{
    SourcePartition *partition = &source->partitions.items[chunk->partition];
    partition->position = chunk->to;
    if (times->last.digest != 0)
        partition->last_read = times->last;
    partition->quiet_since_us = now_us;
    partition->passed_at_us = 0;

    /* It takes two records far in the future to move time there, and only to the earlier. */
    int64_t suspects_us[] = {times->suspects_us[0], times->suspects_us[1]};
    add_suspect(suspects_us, partition->suspect_us);
    partition->suspect_us = suspects_us[0];
    int64_t highest_us = MAX(times->highest_us, suspects_us[1]);

    if (times->differs_from_stamps)
        source->trust = TRUST_NOBODY;
    else if (source->trust == TRUST_UNKNOWN && highest_us != NO_TIME)
        source->trust = TRUST_WRITERS;
    if (!times->all_watermarked || source->trust == TRUST_NOBODY)
        partition->own_us = MAX(partition->own_us, highest_us);
    partition->carried_us = MAX(partition->carried_us, times->carried_us);

    bool moved = partition->highest_us != NO_TIME && highest_us > partition->highest_us;
    partition->pace_us = moved ? highest_us - partition->highest_us : 0;
    partition->highest_us = MAX(partition->highest_us, highest_us);
}

static bool is_read_to_end(const SourcePartition *partition)
{
    return partition->position >= source_partition_goal(partition);
}

static int64_t partition_watermark(const Source *source, const SourcePartition *partition)
{
    int64_t own_us = partition->own_us == NO_TIME
                         ? NO_TIME
                         : partition->own_us - source->options.allowed_latency_us;
    if (source->trust != TRUST_WRITERS)
        return own_us;
    int64_t latest_us = is_read_to_end(partition) ? source->topic->extent.watermark_us : NO_TIME;
    return MAX(own_us, MAX(partition->carried_us, latest_us));
}

/* A partition is idle once it has stayed quiet for the timeout after the others moved past it. */
static bool holds_back(const Source *source, SourcePartition *partition, int64_t leader_us,
                       Runtime *runtime)
{
    if (!is_read_to_end(partition) || partition_watermark(source, partition) >= leader_us) {
        partition->passed_at_us = 0;
        return true;
    }
    if (partition->passed_at_us == 0)
        partition->passed_at_us = runtime->now_us;
    return !runtime_is_due(runtime, partition->passed_at_us + source->options.idle_timeout_us);
}

static int64_t follow_wall_clock(const Source *source, Runtime *runtime)
{
    for (size_t i = 0; i < source->partitions.count; i++) {
        const SourcePartition *partition = &source->partitions.items[i];
        if (!is_read_to_end(partition) ||
            !runtime_is_due(runtime, partition->quiet_since_us + source->options.idle_timeout_us))
            return NO_TIME;
    }
    runtime_wake_by(runtime, runtime->now_us + WALL_CLOCK_TICK_US);
    int64_t wall_us = clock_wall_us();
    return wall_us - wall_us % WALL_CLOCK_TICK_US - source->options.allowed_latency_us;
}

int64_t source_find_watermark(Source *source, Runtime *runtime)
{
    if (!source_is_current(source) || source->open_commit != 0)
        return source->watermark_us;
    int64_t leader_us = NO_TIME;
    for (size_t i = 0; i < source->partitions.count; i++)
        leader_us = MAX(leader_us, partition_watermark(source, &source->partitions.items[i]));

    int64_t lowest_us = leader_us;
    for (size_t i = 0; i < source->partitions.count; i++) {
        SourcePartition *partition = &source->partitions.items[i];
        if (partition->position < partition->limit &&
            holds_back(source, partition, leader_us, runtime))
            lowest_us = MIN(lowest_us, partition_watermark(source, partition));
    }
    if (source->options.idle_advance)
        lowest_us = MAX(lowest_us, follow_wall_clock(source, runtime));
    if (source->replayed != NULL &&
        (source_lag(source) == 0 || lowest_us > source->replayed->watermark_us))
        lowest_us = source->replayed->watermark_us;
    return MAX(source->watermark_us, lowest_us);
}
