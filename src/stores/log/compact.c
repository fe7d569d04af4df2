/* Compaction: replaces a partition's oldest segments with one that has each key's last record.
 *
 * It begins once they have doubled since the last time, so each byte is rewritten a few times at
 * most. The draft is written in the background, and put in place by a later trim at which no reader
 * is still among those offsets: one that went on from there would miss what had been dropped. */
#include "stores/log/rewrite.h"

#include "base/log.h"

typedef struct Removal {
    LogPartition *partition;
    int64_t before;
    File *replaced; /* Held open so that the compactor waits for its blocks to go. */
} Removal;

void log_drop_rewrite(LogPartition *partition)
{
    Rewrite *rewrite = partition->rewrite;
    if (rewrite == NULL)
        return;
    char *path = log_segment_path(partition, rewrite->number, "draft");
    Error err;
    if (!file_remove(path, &err))
        log_warning("%s", err.message);
    free(path);
    list_deinit(&rewrite->draft.segments);
    list_deinit(&rewrite->draft.index);
    list_deinit(&rewrite->draft.unpublished);
    free(rewrite);
    partition->rewrite = NULL;
}

static void begin_if_due(LogPartition *partition, int64_t needed_from)
{
    LogStore *store = log_store_of(partition);
    Rewrite rewrite = {partition, partition->topic->base.compaction, .start = partition->start};
    pthread_mutex_lock(&store->lock);
    const Segment *segments = partition->segments.items;
    int64_t settled_size =
        MAX(partition->surveyed_bytes, segments->compacted_commit ? segments->size : 0);
    for (const Segment *at = segments; at < log_tail(partition) && at->end <= needed_from; at++) {
        rewrite.segment_count++;
        rewrite.size += at->size;
        rewrite.end = at->end;
        rewrite.number = at->number;
    }
    pthread_mutex_unlock(&store->lock);
    if (rewrite.end <= rewrite.start || rewrite.size < 2 * settled_size)
        return;
    partition->rewrite = memcpy(NEW(Rewrite), &rewrite, sizeof rewrite);
    mailbox_post(store->compactor, rewrite_run, partition->rewrite);
}

static void adopt_draft(LogPartition *partition, const Rewrite *rewrite)
{
    const LogPartition *draft = &rewrite->draft;
    __typeof__(partition->index) index = {0};
    list_each (entry, &draft->index)
        list_push(&index, *entry);
    for (size_t i = log_entries_before(partition, rewrite->end); i < partition->index.count; i++)
        list_push(&index, partition->index.items[i]);
    list_deinit(&partition->index);
    partition->index = index;
    for (size_t i = 1; i < rewrite->segment_count; i++)
        list_remove(&partition->segments, 0);
    partition->segments.items[0] = *log_tail(draft);
    partition->bytes += draft->bytes - rewrite->size;
}

static bool publish_draft(LogPartition *partition, const char *path, Error *err)
{
    LogStore *store = log_store_of(partition);
    char *draft_path = log_segment_path(partition, partition->rewrite->number, "draft");
    pthread_mutex_lock(&store->publishing);
    bool ok = file_rename(draft_path, path, err);
    if (ok) {
        pthread_mutex_lock(&store->lock);
        adopt_draft(partition, partition->rewrite);
        pthread_mutex_unlock(&store->lock);
        store->publications++;
    }
    pthread_mutex_unlock(&store->publishing);
    free(draft_path);
    return ok;
}

static void remove_replaced(void *context)
{
    Removal *removal = context;
    Error err;
    file_close(removal->replaced);
    if (!log_remove_before(removal->partition, removal->before, &err))
        log_warning("%s", err.message);
    free(removal);
}

/* Runs on the writer. The rename is the one commit point: recovery removes what is left before it.
 */
static void install(void *context)
{
    LogPartition *partition = context;
    int64_t number = partition->rewrite->number;
    char *path = log_segment_path(partition, number, "log");
    char *index_path = log_segment_path(partition, number, "index");
    Error err;
    Removal *removal = NEW(Removal);
    removal->partition = partition;
    removal->replaced = file_open(path, FILE_READ, &err);
    if (file_remove(index_path, &err) && file_sync_parent(path, &err) &&
        publish_draft(partition, path, &err) && file_sync_parent(path, &err)) {
        log_save_index(partition, &partition->segments.items[0]);
        removal->before = number;
    } else {
        log_warning("could not compact topic \"%s\": %s", partition->topic->base.name, err.message);
    }
    mailbox_post(log_store_of(partition)->compactor, remove_replaced, removal);
    free(path);
    free(index_path);
}

void log_compact(LogPartition *partition, int64_t needed_from)
{
    Rewrite *rewrite = partition->rewrite;
    Compaction compaction = partition->topic->base.compaction;
    if (rewrite == NULL && compaction != COMPACT_NOTHING)
        begin_if_due(partition, needed_from);
    if (rewrite == NULL || !rewrite->is_over)
        return;
    bool is_wanted =
        !rewrite->failed && rewrite->draft.segments.count > 0 && rewrite->compaction == compaction;
    if (is_wanted && needed_from < rewrite->end)
        return;
    if (is_wanted)
        mailbox_call(log_store_of(partition)->writer, install, partition);
    /* After a failure, as on a full disk, it is tried again once there is a little more. */
    partition->surveyed_bytes = is_wanted         ? 0
                                : rewrite->failed ? rewrite->size / 2 + 1
                                                  : rewrite->size;
    log_drop_rewrite(partition);
}
