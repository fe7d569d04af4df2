/* The LOCAL store: a log per topic, in <data folder>/log/<topic id>/. */
#include "stores/classes.h"

#include "base/clock.h"
#include "stores/log/log.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_SEGMENT_BYTES ((int64_t)(32 * MIB))
#define MIN_SEGMENT_BYTES ((int64_t)KIB)

static const PropertySpec topic_properties[] = {
    {"topic.partitions", PROPERTY_INTEGER, 1, 1024, .summary = "The number of partitions."},
    {"topic.retention.ms", PROPERTY_INTEGER, -1, INT64_MAX / US_PER_MS,
     .summary = "How long records are kept after they are written; -1 is for ever."},
    {"topic.retention.bytes", PROPERTY_INTEGER, -1, INT64_MAX,
     .summary = "How much each partition keeps; -1 is everything."},
    {"topic.segment.bytes", PROPERTY_INTEGER, MIN_SEGMENT_BYTES, GIB,
     .summary = "The size at which a partition begins a new file."},
    {"topic.replicas", PROPERTY_IGNORED, .summary = "The local store keeps one copy."},
    {"kafka.", PROPERTY_IGNORED, .summary = "Applies only to Kafka."},
    {0},
};

static Store *open_store(const StoreEnvironment *environment, const StoreSpec *spec UNUSED,
                         Error *err)
{
    char *folder = memory_printf(LOG_FOLDER, environment->data_dir);
    Decisions *decisions = folder_create(folder, 0, err) ? decisions_open(folder, err) : NULL;
    if (decisions == NULL) {
        if (error_is(err, SQLSTATE_OBJECT_IN_USE))
            error_hint(err, "a data folder has only one LOCAL store");
        free(folder);
        return NULL;
    }
    LogStore *store = NEW(LogStore);
    *store = (LogStore){{&local_store_class}, environment, folder, decisions};
    pthread_mutex_init(&store->lock, NULL);
    pthread_mutex_init(&store->publishing, NULL);
    store->writer = mailbox_start("log writer", THREAD_OTHER);
    store->compactor = mailbox_start("log compactor", THREAD_OTHER);
    return &store->base;
}

static void close_store(Store *base)
{
    LogStore *store = (LogStore *)base;
    mailbox_destroy(store->compactor);
    mailbox_destroy(store->writer);
    decisions_close(store->decisions);
    pthread_mutex_destroy(&store->lock);
    list_deinit(&store->open_ids);
    list_deinit(&store->open_tails);
    free(store->folder);
    free(store);
}

static void set_retention(Topic *base, const Properties *properties)
{
    LogTopic *topic = (LogTopic *)base;
    topic->retention_us = properties_integer(properties, "topic.retention.ms", -1) * US_PER_MS;
    topic->retention_bytes = properties_integer(properties, "topic.retention.bytes", -1);
    /* Only whole segments go, so a small limit needs small segments. */
    int64_t fitting = topic->retention_bytes < 0 ? INT64_MAX : topic->retention_bytes / 4;
    topic->segment_bytes =
        properties_integer(properties, "topic.segment.bytes",
                           MIN(MAX(fitting, (int64_t)FRAME_SIZE), DEFAULT_SEGMENT_BYTES));
}

LogTopic *log_create_topic(LogStore *store, const TopicSpec *spec)
{
    const Properties *properties = spec->properties;
    LogTopic *topic = NEW(LogTopic);
    topic->base = (Topic){&store->base, memory_strdup(spec->name)};
    topic->id = spec->id;
    topic->folder = memory_printf("%s/%" PRId64, store->folder, spec->id);
    set_retention(&topic->base, properties);
    topic->partition_count = (int)properties_integer(properties, "topic.partitions", 1);
    topic->partitions = NEW_ARRAY(LogPartition, (size_t)topic->partition_count);
    for (int i = 0; i < topic->partition_count; i++) {
        LogPartition *partition = &topic->partitions[i];
        partition->topic = topic;
        partition->watermark_us = NO_WATERMARK;
        snprintf(partition->name, sizeof partition->name, "%d", i);
    }
    return topic;
}

void log_destroy_topic(void *context)
{
    LogTopic *topic = context;
    for (int i = 0; i < topic->partition_count; i++) {
        log_drop_rewrite(&topic->partitions[i]);
        log_close_tail(&topic->partitions[i]);
        list_deinit(&topic->partitions[i].segments);
        list_deinit(&topic->partitions[i].index);
    }
    list_deinit(&topic->markers);
    list_deinit(&topic->staged_markers);
    free(topic->partitions);
    free(topic->folder);
    free(topic->base.name);
    free(topic);
}

/* The index of the id, or `count`. */
static size_t find_id(const int64_t *ids, size_t count, int64_t id)
{
    size_t at = 0;
    while (at < count && ids[at] != id)
        at++;
    return at;
}

static bool is_open(LogStore *store, int64_t id)
{
    pthread_mutex_lock(&store->lock);
    bool open = find_id(store->open_ids.items, store->open_ids.count, id) < store->open_ids.count;
    pthread_mutex_unlock(&store->lock);
    return open;
}

static Topic *open_topic(Store *base, const TopicSpec *spec, Error *err)
{
    LogStore *store = (LogStore *)base;
    if (is_open(store, spec->id)) {
        error_set(err, SQLSTATE_OBJECT_IN_USE, "topic \"%s\" is already open", spec->name);
        return NULL;
    }
    LogTopic *topic = log_create_topic(store, spec);
    if (!log_recover(topic, err)) {
        log_destroy_topic(topic);
        return NULL;
    }
    pthread_mutex_lock(&store->lock);
    list_push(&store->open_ids, spec->id);
    pthread_mutex_unlock(&store->lock);
    return &topic->base;
}

/* After the compactor has let go of it. The writer owns its descriptors. */
static void pass_to_writer(void *topic)
{
    mailbox_post(((LogStore *)((Topic *)topic)->store)->writer, log_destroy_topic, topic);
}

static void close_topic(Topic *topic)
{
    LogStore *store = (LogStore *)topic->store;
    pthread_mutex_lock(&store->lock);
    size_t at = find_id(store->open_ids.items, store->open_ids.count, ((LogTopic *)topic)->id);
    list_remove(&store->open_ids, at);
    pthread_mutex_unlock(&store->lock);
    ((LogTopic *)topic)->closing = true;
    mailbox_post(store->compactor, pass_to_writer, topic);
}

static int compare_ids(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left;
    int64_t second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

static bool prune(Store *base, const int64_t *kept_ids, size_t count, Error *err)
{
    LogStore *store = (LogStore *)base;
    Arena arena = {0};
    int64_t *kept = arena_copy(&arena, kept_ids, count * sizeof *kept);
    qsort(kept, count, sizeof *kept, compare_ids);
    NameList names = {0};
    bool ok = folder_list(store->folder, &arena, &names, err);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *rest;
        int64_t id = strtoll(names.items[i], &rest, 10);
        if (*rest == '\0' && bsearch(&id, kept, count, sizeof id, compare_ids) == NULL &&
            !is_open(store, id))
            ok = file_remove(arena_printf(&arena, "%s/%s", store->folder, names.items[i]), err);
    }
    arena_deinit(&arena);
    return ok;
}

static uint64_t log_freeze(Store *base)
{
    LogStore *store = (LogStore *)base;
    pthread_mutex_lock(&store->publishing);
    return store->publications;
}

static void log_thaw(Store *base)
{
    pthread_mutex_unlock(&((LogStore *)base)->publishing);
}

const StoreClass local_store_class = {
    .name = "LOCAL",
    .store_properties = no_store_properties,
    .topic_properties = topic_properties,
    .owns_topics = true,
    .keeps_tombstones = true,
    .open = open_store,
    .close = close_store,
    .open_topic = open_topic,
    .update_topic = set_retention,
    .close_topic = close_topic,
    .prune = prune,
    .extent = log_extent,
    .chunk = log_chunk,
    .commit_at = log_commit_at,
    .pass_commit = log_pass_commit,
    .freeze = log_freeze,
    .thaw = log_thaw,
    .read = log_read,
    .seek = log_seek,
    .append = log_append,
    .trim = log_trim,
};
