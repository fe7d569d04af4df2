#include "base/log.h"
#include "runtime/open_topic.h"

struct OpenStore {
    int64_t id;
    Store *store;
    size_t references; /* The registry's, and one for each open topic. */
};

typedef struct Listing {
    int64_t id;
    OpenTopic *open;
    Error *failure; /* Why `open` is NULL. */
} Listing;

typedef List(Listing) ListingList;

struct Topics {
    Runtime *runtime;
    StoreEnvironment environment;
    atomic_bool needs_sync;

    List(OpenStore *) stores; /* The catalog thread's. */
    pthread_mutex_t lock;
    ListingList listings; /* By id. The catalog thread changes it under the lock. */
};

static void note_append(void *context)
{
    runtime_poke(((Topics *)context)->runtime);
}

Topics *topics_create(Runtime *runtime)
{
    Topics *topics = NEW(Topics);
    topics->runtime = runtime;
    topics->environment = (StoreEnvironment){runtime->config.data_dir, runtime->config.files_dir,
                                             .on_append = {note_append, topics}};
    pthread_mutex_init(&topics->lock, NULL);
    return topics;
}

static size_t adjust(Topics *topics, size_t *references, int change)
{
    pthread_mutex_lock(&topics->lock);
    size_t left = *references += (size_t)change;
    pthread_mutex_unlock(&topics->lock);
    return left;
}

static void release_store(Topics *topics, OpenStore *open)
{
    if (adjust(topics, &open->references, -1) > 0)
        return;
    open->store->class->close(open->store);
    free(open);
}

void topics_release(OpenTopic *open)
{
    if (open == NULL || adjust(open->owner, &open->references, -1) > 0)
        return;
    open->topic->store->class->close_topic(open->topic);
    release_store(open->owner, open->store);
    open->owner->needs_sync = true;
    arena_deinit(&open->extent_arena);
    free(open->extent_failure);
    free(open->needed_from);
    free(open);
}

static void drop_listing(Listing listing)
{
    if (listing.open != NULL)
        listing.open->dropped = true;
    topics_release(listing.open);
    free(listing.failure);
}

void topics_destroy(Topics *topics)
{
    for (size_t i = 0; i < topics->listings.count; i++)
        drop_listing(topics->listings.items[i]);
    for (size_t i = 0; i < topics->stores.count; i++)
        release_store(topics, topics->stores.items[i]);
    list_deinit(&topics->listings);
    list_deinit(&topics->stores);
    free(topics);
}

static OpenStore *find_or_open_store(Topics *topics, const StoreEntry *entry, Error *err)
{
    for (size_t i = 0; i < topics->stores.count; i++)
        if (topics->stores.items[i]->id == entry->id)
            return topics->stores.items[i];
    const StoreClass *class = store_class_find(entry->type, err);
    StoreSpec spec = {entry->id, entry->name, &entry->properties};
    Store *store = class == NULL ? NULL : class->open(&topics->environment, &spec, err);
    if (store == NULL) {
        error_prefix(err, "could not open store \"%s\"", entry->name);
        return NULL;
    }
    OpenStore *open = NEW(OpenStore);
    *open = (OpenStore){entry->id, store, 1};
    list_push(&topics->stores, open);
    return open;
}

static Listing open_listing(Topics *topics, const TopicEntry *entry, bool failed_before)
{
    Error err;
    OpenStore *store = find_or_open_store(topics, entry->store, &err);
    TopicSpec spec = {entry->id, entry->name, &entry->properties, entry->created_us};
    Topic *topic =
        store == NULL ? NULL : store->store->class->open_topic(store->store, &spec, &err);
    if (topic == NULL) {
        if (!failed_before)
            log_error("could not open topic \"%s\": %s", entry->name, err.message);
        if (error_is_transient(&err))
            topics->needs_sync = true;
        return (Listing){entry->id, .failure = memcpy(NEW(Error), &err, sizeof err)};
    }
    adjust(topics, &store->references, 1);
    OpenTopic *open = NEW(OpenTopic);
    *open = (OpenTopic){entry->id, topic, topics->runtime, topics, store, .references = 1};
    return (Listing){entry->id, open};
}

static int compare_id(const void *id, const void *listing)
{
    int64_t left = *(const int64_t *)id;
    int64_t right = ((const Listing *)listing)->id;
    return (left > right) - (left < right);
}

static const Listing *find_listing(const ListingList *listings, int64_t id)
{
    return listings->count == 0
               ? NULL
               : bsearch(&id, listings->items, listings->count, sizeof(Listing), compare_id);
}

static void close_dropped_stores(Topics *topics, const CatalogSnapshot *snapshot)
{
    for (size_t i = topics->stores.count; i-- > 0;) {
        bool listed = false;
        for (size_t j = 0; j < snapshot->stores.count; j++)
            listed = listed || snapshot->stores.items[j]->id == topics->stores.items[i]->id;
        if (!listed) {
            release_store(topics, topics->stores.items[i]);
            list_remove(&topics->stores, i);
        }
    }
}

void topics_open_new(Topics *topics)
{
    ASSERT_THREAD(THREAD_CATALOG);
    const CatalogSnapshot *snapshot = catalog_snapshot(topics->runtime->catalog);
    for (size_t i = 0; i <= snapshot->topics.count; i++) {
        const TopicEntry *entry = i == 0 ? snapshot->dead_letters : snapshot->topics.items[i - 1];
        const Listing *known = find_listing(&topics->listings, entry->id);
        if (known != NULL && known->open != NULL)
            continue;
        Listing listing = open_listing(topics, entry, known != NULL);
        pthread_mutex_lock(&topics->lock);
        if (known != NULL) {
            free(known->failure);
            topics->listings.items[known - topics->listings.items] = listing;
        } else {
            list_push(&topics->listings, listing);
        }
        pthread_mutex_unlock(&topics->lock);
    }
    snapshot_release(snapshot);
}

static void drop_unlisted(Topics *topics)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(topics->runtime->catalog);
    for (size_t i = topics->listings.count; i-- > 0;) {
        Listing listing = topics->listings.items[i];
        if (listing.id == snapshot->dead_letters->id ||
            snapshot_topic_by_id(snapshot, listing.id) != NULL)
            continue;
        pthread_mutex_lock(&topics->lock);
        list_remove(&topics->listings, i);
        pthread_mutex_unlock(&topics->lock);
        drop_listing(listing);
    }
    close_dropped_stores(topics, snapshot);
    snapshot_release(snapshot);
}

void topics_prune(Topics *topics)
{
    ASSERT_THREAD(THREAD_CATALOG);
    drop_unlisted(topics);
    int64_t *ids = NEW_ARRAY(int64_t, topics->listings.count);
    for (size_t i = 0; i < topics->listings.count; i++)
        ids[i] = topics->listings.items[i].id;
    for (size_t i = 0; i < topics->stores.count; i++) {
        Store *store = topics->stores.items[i]->store;
        Error err;
        if (store->class->owns_topics &&
            !store->class->prune(store, ids, topics->listings.count, &err))
            log_warning("could not delete a dropped topic: %s", err.message);
    }
    free(ids);
}

OpenTopic *topics_acquire_id(Topics *topics, int64_t id, Error *err)
{
    pthread_mutex_lock(&topics->lock);
    const Listing *listing = find_listing(&topics->listings, id);
    OpenTopic *open = listing == NULL ? NULL : listing->open;
    if (open != NULL)
        open->references++;
    else if (listing != NULL)
        *err = *listing->failure;
    else
        topics_refuse_dropped(err);
    pthread_mutex_unlock(&topics->lock);
    return open;
}

OpenTopic *topics_acquire(Runtime *runtime, const TopicEntry *entry, Error *err)
{
    return topics_acquire_id(runtime->topics, entry->id, err);
}

Topic *topics_topic(const OpenTopic *open)
{
    return open->topic;
}

bool topics_check_store(Runtime *runtime, const StoreClass *class, const Properties *properties,
                        Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    Store *store = class->open(&runtime->topics->environment, &(StoreSpec){0, "", properties}, err);
    if (store != NULL)
        class->close(store);
    return store != NULL;
}

bool topics_check_topic(Runtime *runtime, const StoreEntry *entry, const char *name,
                        const Properties *properties, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    OpenStore *open = find_or_open_store(runtime->topics, entry, err);
    if (open == NULL || open->store->class->owns_topics) /* Opening one would create it. */
        return open != NULL;
    const StoreClass *class = open->store->class;
    TopicSpec spec = {.name = name, .properties = properties, .created_us = clock_wall_us()};
    Topic *topic = class->open_topic(open->store, &spec, err);
    if (topic != NULL)
        class->close_topic(topic);
    return topic != NULL;
}

const Format *topics_layout(const Relation *relation, RecordLayout *out, Error *err)
{
    const char *times = properties_text(&relation->properties, "timestamp.format", "sql");
    *out = (RecordLayout){
        .columns = relation->columns,
        .column_count = relation->column_count,
        .keyed = relation->kind == RELATION_CHANGELOG || relation->kind == RELATION_TABLE,
        .iso8601 = strcasecmp(times, "iso8601") == 0,
    };
    return format_find(properties_text(&relation->properties, "value.format", "json"), err);
}

void open_topic_hold(OpenTopic *open, int partition, int64_t position)
{
    if (open->topic->store->class->trim == NULL)
        return;
    if (open->extent_number == 0) /* Only to learn how many partitions it has. */
        open_topic_fetch_extent(open);
    if (open->needed_from == NULL) {
        open->needed_from = NEW_ARRAY(int64_t, open->extent.count);
        for (int i = 0; i < open->extent.count; i++)
            open->needed_from[i] = INT64_MAX;
    }
    for (int i = 0; i < open->extent.count; i++)
        if (partition < 0 || i == partition)
            open->needed_from[i] = MIN(open->needed_from[i], position);
}

static void sync_and_prune(void *context)
{
    topics_open_new(context);
    topics_prune(context);
}

void topics_tend(Topics *topics)
{
    List(OpenTopic *) trimmed = {0};
    pthread_mutex_lock(&topics->lock);
    for (size_t i = 0; i < topics->listings.count; i++) {
        OpenTopic *open = topics->listings.items[i].open;
        if (open != NULL && open->topic->store->class->trim != NULL) {
            open->references++;
            list_push(&trimmed, open);
        }
    }
    pthread_mutex_unlock(&topics->lock);

    for (size_t i = 0; i < trimmed.count; i++) {
        OpenTopic *open = trimmed.items[i];
        open->topic->store->class->trim(open->topic, open->needed_from, clock_wall_us());
        free(open->needed_from);
        open->needed_from = NULL;
        topics_release(open);
    }
    list_deinit(&trimmed);
    if (atomic_exchange(&topics->needs_sync, false))
        mailbox_post(catalog_mailbox(topics->runtime->catalog), sync_and_prune, topics);
}
