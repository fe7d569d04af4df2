/* Follows the partitions of a topic on this machine, where files can be renamed or replaced. */
#include "runtime/source.h"

#include <inttypes.h>

static bool refuse_partition(const Source *source, const SourcePartition *partition,
                             const char *sqlstate, const char *what, Error *err)
{
    error_set(err, sqlstate, "partition \"%s\" of topic \"%s\" %s; reading had reached %" PRId64,
              partition->name, source->topic->topic->name, what, partition->position);
    return error_hint(err, "put the data back and restart the query, or create the query anew%s",
                      source->topic->topic->store->class->holds_files
                          ? "; to follow a log, rotate it by renaming within the topic's folder"
                          : "");
}

static bool is_gone(const Partition *found)
{
    return found->start == found->end && found->end > 0;
}

/* An incarnation is not enough: a file that is written anew may keep its inode and first record. */
static bool still_holds(const Source *source, int index, const SourcePartition *partition)
{
    Topic *topic = source->topic->topic;
    const StoreClass *class = topic->store->class;
    return class->still_holds == NULL ||
           class->still_holds(topic, index, partition->last_read, partition->position);
}

/* Whether the file at this index is the one that the partition has been reading. */
static bool is_continued_by(const Source *source, const SourcePartition *partition, int index)
{
    const Partition *found = &source->topic->extent.partitions[index];
    return !is_gone(found) && (int64_t)found->incarnation == partition->incarnation &&
           found->end + found->pending >= partition->position &&
           still_holds(source, index, partition);
}

static void vacate(SourcePartition *partition)
{
    partition->is_vacant = true;
    partition->end = partition->position;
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
static bool follow_rename(Source *source, SourcePartition *former)
{
    for (int i = 0; former->incarnation != 0 && i < source->topic->extent.count; i++) {
        SourcePartition *heir = &source->partitions.items[i];
        if (heir == former || !is_continued_by(source, former, i))
            continue;
        swap_progress(heir, former);
        if (former->is_vacant ||
            (former->position == 0 && former->incarnation == heir->incarnation)) {
            vacate(former); /* No other file had the new name. */
            former->incarnation = 0;
        }
        return true;
    }
    return false;
}

/* In a rotation, the name that a file takes is of one that has moved on as well, or of the oldest,
 * which counts as deleted. `index` is the partition's in the extent, or -1. */
static void follow_rotation(Source *source, SourcePartition *partition, int index)
{
    size_t turns = 0;
    while (!partition->is_vacant && turns <= source->partitions.count &&
           follow_rename(source, partition)) {
        if (index >= 0 && is_continued_by(source, partition, index))
            return;
        turns++;
    }
    if (turns > 0 && partition->position >= partition->end) {
        vacate(partition);
        partition->incarnation = 0;
    }
}

static void follow_renames(Source *source)
{
    for (int i = 0; i < source->topic->extent.count; i++) {
        const Partition *found = &source->topic->extent.partitions[i];
        if (is_gone(found) ||
            (int64_t)found->incarnation != source->partitions.items[i].incarnation)
            follow_rotation(source, &source->partitions.items[i], i);
    }
    list_each (partition, &source->unseen)
        follow_rotation(source, partition, -1);
}

static bool follow_partition(Source *source, int index, Error *err)
{
    SourcePartition *partition = &source->partitions.items[index];
    const Partition *found = &source->topic->extent.partitions[index];
    if (partition->position >= partition->limit)
        return true;
    if (!source_is_local(source) && is_gone(found) &&
        (partition->is_vacant || partition->position >= MAX(found->end, partition->end))) {
        vacate(partition);
        return true;
    }
    if (partition->is_vacant &&
        (partition->incarnation == 0 || !is_continued_by(source, partition, index))) {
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

    if (partition->incarnation != (int64_t)found->incarnation ||
        (found->end > partition->position && !still_holds(source, index, partition)))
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
        if (!follow_partition(source, i, err))
            return false;
    list_each (partition, &source->unseen)
        if (partition->position < source_partition_goal(partition))
            return refuse_partition(source, partition, SQLSTATE_UNDEFINED_FILE, "is missing", err);
    return true;
}
