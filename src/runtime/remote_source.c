#include "runtime/remote_source.h"

#include "base/log.h"

#include <inttypes.h>

/* An announcement may be lost, and Kafka forgets old ones. */
#define ANNOUNCEMENT_LIFE_US US_PER_MINUTE

/* `err` says what has been lost. Unless that is to be ignored, this fails. */
static bool start_over(Source *source, SourcePartition *partition, int64_t start, Error *err)
{
    error_prefix(err, "partition \"%s\" of topic \"%s\"", partition->name,
                 source->topic->topic->name);
    if (!source->options.ignores_loss || source->options.bounded)
        return error_hint(err,
                          source->options.bounded
                              ? "run the query again"
                              : "create the query anew; or, to go on from the partition's first "
                                "record, ALTER QUERY to set 'source.data.loss.handling' = "
                                "'IGNORE' and restart it");
    log_warning("%s; reading goes on from offset %" PRId64, err->message, start);
    partition->position = partition->ready = partition->saving = partition->committed = start;
    partition->last_read = (Landmark){0};
    return true;
}

static bool follow_partition(Source *source, SourcePartition *partition, const Partition *found,
                             Error *err)
{
    if (partition->position >= partition->limit)
        return true;
    partition->end = found->end;
    int64_t needed = partition->limit != INT64_MAX ? partition->limit : partition->position;
    if (found->end < needed)
        error_format(err, SQLSTATE_WRONG_STATE,
                     "it ends at offset %" PRId64 ", but had reached %" PRId64
                     ": it was truncated, or the topic was deleted and created again",
                     found->end, needed);
    else if (partition->position < found->start)
        error_format(err, SQLSTATE_WRONG_STATE,
                     "offsets %" PRId64 " to %" PRId64
                     " were removed, by retention or on request, before they were read",
                     partition->position, found->start - 1);
    else
        return true;
    return start_over(source, partition, found->start, err);
}

bool remote_source_follow(Source *source, Error *err)
{
    const Extent *extent = &source->topic->extent;
    for (int i = 0; i < extent->count; i++)
        if (!follow_partition(source, &source->partitions.items[i], &extent->partitions[i], err))
            return false;
    list_each (partition, &source->unseen)
        if (!follow_partition(source, partition, &(Partition){0}, err))
            return false;
    return true;
}

static bool take_grant(Source *source, size_t index, const Place *place, Error *err)
{
    SourcePartition *partition = &source->partitions.items[index];
    partition->ready = place->ready;
    if (!place->is_replaced || partition->position >= partition->limit)
        return true;
    error_format(err, SQLSTATE_WRONG_STATE,
                 "the record at offset %" PRId64 " is not the one that was read there: "
                 "the topic was deleted and created again, or its log was rewritten",
                 partition->last_read.offset);
    runtime_wake_by(source->topic->runtime, 0); /* To lease from where it starts over. */
    return start_over(source, partition, source->topic->extent.partitions[index].start, err);
}

bool remote_source_lease(Source *source, bool with_headers, Error *err)
{
    if (!source_is_remote(source))
        return true;
    size_t count = source->partitions.count;
    Place *places =
        ARENA_ARRAY(&pool_own_worker(source->topic->runtime->pool)->step_arena, Place, count);
    for (size_t i = 0; i < count; i++) {
        SourcePartition *partition = &source->partitions.items[i];
        places[i] = (Place){partition->position, partition->limit, partition->last_read};
        partition->ready = partition->position;
    }
    if (!source_is_current(source))
        return true;
    const RemoteClass *remote = open_topic_remote(source->topic);
    bool ok =
        remote->lease(source->topic->topic, &source->lease, places, (int)count, with_headers, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = take_grant(source, i, &places[i], err);
    return ok;
}

void remote_source_release(Source *source)
{
    if (source->lease != NULL)
        open_topic_remote(source->topic)->release(source->lease);
    source->lease = NULL;
}

void remote_source_announce(Source *source, const char *query_name, const char *query_id)
{
    if (!source_is_remote(source) || !source_is_current(source))
        return;
    size_t count = source->partitions.count;
    int64_t *positions = NEW_ARRAY(int64_t, count);
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += positions[i] = source->partitions.items[i].committed;
    int64_t now_us = source->topic->runtime->now_us;
    if (sum != source->announced_sum || source->announced_us == 0 ||
        now_us - source->announced_us > ANNOUNCEMENT_LIFE_US) {
        char *reader = memory_printf("millrace-%s-%.8s", query_name, query_id);
        open_topic_remote(source->topic)
            ->announce(source->topic->topic, reader, positions, (int)count);
        free(reader);
        source->announced_sum = sum;
        source->announced_us = now_us;
    }
    free(positions);
}
