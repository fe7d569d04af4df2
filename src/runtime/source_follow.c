/* Follows the partitions of a topic on this machine, where files can be renamed or replaced. */
#include "runtime/source.h"

#include <inttypes.h>

static bool refuse_partition(const Source *source, const SourcePartition *partition,
                             const char *sqlstate, const char *what, Error *err)
{
    error_set(err, sqlstate, "partition \"%s\" of topic \"%s\" %s; reading had reached %" PRId64,
              partition->name, source->topic->topic->name, what, partition->position);
    return error_hint(err, "put the data back and restart the query, or create the query anew");
}

static bool is_gone(const Partition *found)
{
    return found->start == found->end && found->end > 0;
}

static void swap_progress(SourcePartition *left, SourcePartition *right)
{
    SourcePartition was_left = *left;
    *left = *right;
    *right = was_left;
    right->name = left->name;
    left->name = was_left.name;
}

/* A file's incarnation goes with it when it is renamed, and so does how far it has been read. */
static void follow_rename(Source *source, SourcePartition *former)
{
    const Extent *extent = &source->topic->extent;
    for (int i = 0; former->incarnation != 0 && i < extent->count; i++) {
        SourcePartition *heir = &source->partitions.items[i];
        if (heir == former || is_gone(&extent->partitions[i]) ||
            (int64_t)extent->partitions[i].incarnation != former->incarnation)
            continue;
        swap_progress(heir, former);
        heir->is_vacant = false;
        former->is_vacant |= former->position == 0;
        former->end = former->position;
        former->incarnation = former->is_vacant ? 0 : former->incarnation;
        return;
    }
}

static void follow_renames(Source *source)
{
    for (size_t i = 0; i < source->partitions.count; i++) {
        SourcePartition *partition = &source->partitions.items[i];
        const Partition *found = &source->topic->extent.partitions[i];
        /* In a rotation, the place that it takes over is of a file that has moved on as well. */
        for (size_t turns = 0; turns < source->partitions.count; turns++) {
            int64_t incarnation = partition->incarnation;
            if (partition->is_vacant ||
                (!is_gone(found) && (int64_t)found->incarnation == incarnation))
                break;
            follow_rename(source, partition);
            if (partition->incarnation == incarnation)
                break;
        }
    }
    list_each (partition, &source->unseen)
        if (!partition->is_vacant)
            follow_rename(source, partition);
}

static bool follow_partition(Source *source, SourcePartition *partition, const Partition *found,
                             Error *err)
{
    if (partition->position >= partition->limit)
        return true;
    if (!source_is_local(source) && is_gone(found) &&
        (partition->is_vacant || partition->position >= found->end)) {
        partition->is_vacant = true;
        partition->end = partition->position;
        return true;
    }
    if (partition->is_vacant && partition->incarnation != (int64_t)found->incarnation) {
        free(partition->name);
        *partition = source_partition_create(found, INT64_MAX);
    }
    partition->is_vacant = false;
    /* Retention may move the earliest record before a new query has taken hold of it. */
    bool is_new = source->replayed == NULL;
    if (is_new && source->options.start == START_EARLIEST && partition->highest_us == NO_TIME &&
        source->topic->topic->store->class->trim != NULL)
        partition->position = MAX(partition->position, found->start);
    if (is_new && partition->position == 0) /* Nothing that was read is at stake. */
        partition->incarnation = (int64_t)found->incarnation;

    if (partition->incarnation != (int64_t)found->incarnation)
        return refuse_partition(source, partition, SQLSTATE_WRONG_STATE, "was replaced", err);
    int64_t needed = partition->limit != INT64_MAX ? partition->limit : partition->position;
    /* Generated records end where the clock is, and that may have been set back. */
    bool is_stored = source_is_local(source) || source->topic->topic->store->class->holds_files;
    if (is_stored && found->end + found->pending < needed)
        return refuse_partition(source, partition, SQLSTATE_WRONG_STATE, "was truncated", err);
    partition->end = found->end;
    partition->pending = found->pending;
    return true;
}

bool source_follow_partitions(Source *source, Error *err)
{
    const Extent *extent = &source->topic->extent;
    if (!source_is_local(source))
        follow_renames(source);
    for (int i = 0; i < extent->count; i++)
        if (!follow_partition(source, &source->partitions.items[i], &extent->partitions[i], err))
            return false;
    list_each (partition, &source->unseen)
        if (partition->position < source_partition_goal(partition))
            return refuse_partition(source, partition, SQLSTATE_UNDEFINED_FILE, "is missing", err);
    return true;
}
