/* Retention: drops a partition's oldest segments, whole, and rolls its tail so that it can. */
#include "stores/log/log.h"

#include "base/log.h"

/* Data outlives its retention time by at most this fraction of it. */
#define ROLLS_PER_RETENTION 4

typedef struct Trim {
    LogPartition *partition;
    int64_t needed_from, now_us;
    bool failed;
    File *removed; /* Held open so that the caller, not the writer, waits for its blocks to go. */
} Trim;

static bool oldest_is_due(const Trim *trim)
{
    const LogPartition *partition = trim->partition;
    const LogTopic *topic = partition->topic;
    const Segment *oldest = &partition->segments.items[0];
    if (partition->segments.count == 1 || oldest->end > trim->needed_from)
        return false;
    /* Each is read once, as UPDATE ENTITY may change it. */
    int64_t retention_us = topic->retention_us, retention_bytes = topic->retention_bytes;
    return (retention_us >= 0 && trim->now_us - oldest->last_append_us >= retention_us) ||
           (retention_bytes >= 0 && partition->bytes - oldest->size >= retention_bytes);
}

static bool roll_is_due(const Trim *trim)
{
    const LogTopic *topic = trim->partition->topic;
    const Segment *tail = log_tail(trim->partition);
    if (tail->first_append_us == 0)
        return false;
    return tail->size >= topic->segment_bytes ||
           (topic->retention_us >= 0 &&
            trim->now_us - tail->first_append_us >= topic->retention_us / ROLLS_PER_RETENTION);
}

static void forget_oldest(LogPartition *partition)
{
    size_t dropped = log_entries_before(partition, partition->start);
    partition->index.count -= dropped;
    if (dropped > 0)
        memmove(partition->index.items, partition->index.items + dropped,
                partition->index.count * sizeof(IndexEntry));
    partition->bytes -= partition->segments.items[0].size;
    list_remove(&partition->segments, 0);
}

static void publish_start(LogPartition *partition, int64_t start)
{
    LogStore *store = log_store_of(partition);
    pthread_mutex_lock(&store->publishing);
    pthread_mutex_lock(&store->lock);
    partition->start = start;
    pthread_mutex_unlock(&store->lock);
    store->publications++;
    pthread_mutex_unlock(&store->publishing);
}

static bool remove_oldest(Trim *trim, Error *err)
{
    LogPartition *partition = trim->partition;
    LogStore *store = log_store_of(partition);
    const Segment *oldest = &partition->segments.items[0];
    publish_start(partition, oldest->end); /* First, so a reader who misses the file knows why. */

    char *path = log_segment_path(partition, oldest->number, "log");
    trim->removed = file_open(path, FILE_READ, err);
    free(path);
    bool ok = log_remove_before(partition, oldest->number + 1, err);
    if (ok) {
        pthread_mutex_lock(&store->lock);
        forget_oldest(partition);
        pthread_mutex_unlock(&store->lock);
    }
    return ok;
}

/* Runs on the writer. Removal comes before rolling, which a full disk would refuse. */
static void take_step(void *context)
{
    Trim *trim = context;
    Error err;
    if (oldest_is_due(trim))
        trim->failed = !remove_oldest(trim, &err);
    else if (roll_is_due(trim))
        trim->failed = !decisions_prepare(log_store_of(trim->partition)->decisions, &err) ||
                       !log_roll(trim->partition, &err);
    if (trim->failed)
        log_warning("could not trim topic \"%s\": %s", trim->partition->topic->base.name,
                    err.message);
}

static bool step_is_due(LogStore *store, const Trim *trim)
{
    pthread_mutex_lock(&store->lock);
    bool due = oldest_is_due(trim) || roll_is_due(trim);
    pthread_mutex_unlock(&store->lock);
    return due;
}

void log_trim(Topic *base, const int64_t *needed_from, int64_t now_us)
{
    LogTopic *topic = (LogTopic *)base;
    LogStore *store = (LogStore *)base->store;
    for (int i = 0; i < topic->partition_count; i++) {
        Trim trim = {&topic->partitions[i], needed_from ? needed_from[i] : INT64_MAX, now_us};
        pthread_mutex_lock(&store->lock);
        /* Enough to roll once and remove all, yet finite while appends keep coming. */
        size_t steps = trim.partition->segments.count + 1;
        pthread_mutex_unlock(&store->lock);
        while (steps-- > 0 && !trim.failed && step_is_due(store, &trim)) {
            trim.removed = NULL;
            mailbox_call(store->writer, take_step, &trim);
            file_close(trim.removed);
        }
        log_compact(trim.partition, trim.needed_from);
    }
}
