/* The FILE store: topics that are files or folders of files, under the server's files folder. */
#include "stores/classes.h"

#include "base/clock.h"
#include "stores/files/files.h"

#include <search.h>

static const PropertySpec store_properties[] = {
    {"path", PROPERTY_TEXT, .summary = "The folder, under --files-dir, that holds the topics."},
    {0},
};

static void close_store(Store *base)
{
    FileStore *store = (FileStore *)base;
    if (store->writer != NULL)
        mailbox_destroy(store->writer);
    free(store->root);
    free(store->folder);
    free(store);
}

static Store *open_store(const StoreEnvironment *environment, const StoreSpec *spec, Error *err)
{
    if (environment->files_dir == NULL) {
        error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                  "cannot use a FILE store, since the server has no files folder");
        error_hint(err, "start the server with --files-dir");
        return NULL;
    }
    FileStore *store = NEW(FileStore);
    *store = (FileStore){{&file_store_class}, environment, realpath(environment->files_dir, NULL)};
    if (store->root == NULL)
        error_set_errno(err, "could not find files folder \"%s\"", environment->files_dir);
    else
        store->folder =
            files_join(store, store->root, properties_text(spec->properties, "path", ""), err);
    if (store->folder == NULL) {
        close_store(&store->base);
        return NULL;
    }
    store->writer = mailbox_start("file writer", THREAD_OTHER);
    return &store->base;
}

static Topic *open_topic(Store *base, const TopicSpec *spec, Error *err)
{
    FileStore *store = (FileStore *)base;
    const Properties *properties = spec->properties ?: &(Properties){0};
    const Format *format = format_find(properties_text(properties, FRAMING_PROPERTY, "json"), err);
    char *path = format == NULL ? NULL : files_join(store, store->folder, spec->name, err);
    if (path == NULL)
        return NULL;
    FileTopic *topic = NEW(FileTopic);
    *topic = (FileTopic){{base, memory_strdup(spec->name)}, path, format->framing};
    properties_merge(&topic->options, &topic->arena, properties);
    pthread_mutex_init(&topic->lock, NULL);
    return &topic->base;
}

static void destroy_partition(void *item)
{
    FilePartition *partition = item;
    buffer_deinit(&partition->header);
    free(partition->path);
    free(partition->real_path);
    free(partition);
}

static void close_topic(Topic *base)
{
    FileTopic *topic = (FileTopic *)base;
    tdestroy(topic->by_name, destroy_partition);
    list_deinit(&topic->partitions);
    pthread_mutex_destroy(&topic->lock);
    arena_deinit(&topic->arena);
    free(topic->path);
    free(base->name);
    free(topic);
}

const StoreClass file_store_class = {
    .name = "FILE",
    .store_properties = store_properties,
    .topic_properties = no_store_properties,
    .holds_files = true,
    .entities = &file_entity_class,
    .poll_interval_us = 100 * US_PER_MS,
    .open = open_store,
    .close = close_store,
    .open_topic = open_topic,
    .close_topic = close_topic,
    .extent = files_extent,
    .chunk = files_chunk,
    .read = files_read,
    .still_holds = files_still_holds,
    .seek = files_seek,
    .locate = files_locate,
    .append = files_append,
};
