#include "base/log.h"
#include "formats/table_rows.h"
#include "runtime/open_topic.h"
#include "runtime/stores.h"

#define FIRST_UNLISTED_ID (INT64_C(1) << 62)

typedef struct Listing {
    int64_t id;
    OpenTopic *open;
    Error *failure; /* Why `open` is NULL. */
} Listing;

typedef List(Listing) ListingList;

struct Topics {
    Runtime *runtime;
    atomic_bool needs_sync;

    pthread_mutex_t lock;
    ListingList listings; /* By id. The catalog thread changes it under the lock. */
    ListingList unlisted; /* Likewise, but these hold no reference, and go with the last. */
    int64_t unlisted_count;
};

Topics *topics_create(Runtime *runtime)
{
    Topics *topics = NEW(Topics);
    topics->runtime = runtime;
    pthread_mutex_init(&topics->lock, NULL);
    return topics;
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

static bool release_is_last(OpenTopic *open)
{
    Topics *topics = open->owner;
    pthread_mutex_lock(&topics->lock);
    bool is_last = --open->references == 0;
    const Listing *unlisted = is_last ? find_listing(&topics->unlisted, open->id) : NULL;
    if (unlisted != NULL)
        list_remove(&topics->unlisted, (size_t)(unlisted - topics->unlisted.items));
    pthread_mutex_unlock(&topics->lock);
    return is_last;
}

void topics_release(OpenTopic *open)
{
    if (open == NULL || !release_is_last(open))
        return;
    open->topic->store->class->close_topic(open->topic);
    stores_release(open->store);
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
    list_deinit(&topics->listings);
    list_deinit(&topics->unlisted);
    free(topics);
}

static OpenTopic *open_entry(Topics *topics, const TopicEntry *entry, Error *err)
{
    OpenStore *store = stores_acquire(topics->runtime, entry->store, err);
    TopicSpec spec = {entry->id, entry->name, &entry->properties, entry->created_us};
    Topic *topic = store == NULL ? NULL : store->store->class->open_topic(store->store, &spec, err);
    if (topic == NULL) {
        stores_release(store);
        return NULL;
    }
    OpenTopic *open = NEW(OpenTopic);
    *open = (OpenTopic){entry->id, topic, topics->runtime, topics, store, .references = 1};
    return open;
}

static Listing open_listing(Topics *topics, const TopicEntry *entry, bool failed_before)
{
    Error err;
    OpenTopic *open = open_entry(topics, entry, &err);
    if (open != NULL)
        return (Listing){entry->id, open};
    if (!failed_before)
        log_error("could not open topic \"%s\": %s", entry->name, err.message);
    if (error_is_transient(&err))
        topics->needs_sync = true;
    return (Listing){entry->id, .failure = memcpy(NEW(Error), &err, sizeof err)};
}

OpenTopic *topics_open_unlisted(Runtime *runtime, TopicEntry entry, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    Topics *topics = runtime->topics;
    entry.id = FIRST_UNLISTED_ID + topics->unlisted_count++;
    OpenTopic *open = open_entry(topics, &entry, err);
    pthread_mutex_lock(&topics->lock);
    if (open != NULL)
        list_push(&topics->unlisted, ((Listing){entry.id, open}));
    pthread_mutex_unlock(&topics->lock);
    return open;
}

static void pass_on_properties(Topic *topic, const TopicEntry *entry)
{
    if (topic->store->class->update_topic != NULL)
        topic->store->class->update_topic(topic, &entry->properties);
}

/* Equal values of these can be written in several ways, and so a tombstone may not look like the
 * key that it deletes. */
static bool has_one_spelling(TypeId type)
{
    return type_is_integer(type) || type == TYPE_VARCHAR || type == TYPE_VARBINARY ||
           type == TYPE_UUID || type == TYPE_BOOLEAN || type == TYPE_DATE ||
           type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ;
}

/* A changelog with an event time keeps its versions, for temporal joins. Others may write to a
 * changelog's topic under keys of their own, so its tombstones stay. */
static Compaction compaction_for(const Relation *relation)
{
    if (relation->topic->is_entity || !relation->created_topic || !relation->keyed ||
        (relation->kind == RELATION_CHANGELOG &&
         properties_text(&relation->properties, "timestamp", NULL) != NULL))
        return COMPACT_NOTHING;
    bool drops_deletes = relation->kind == RELATION_TABLE;
    for (int i = 0; drops_deletes && i < relation->key_count; i++)
        drops_deletes = has_one_spelling(relation->columns[relation->key_columns[i]].type.id);
    return drops_deletes ? COMPACT_DELETES : COMPACT_VERSIONS;
}

/* Only a topic with one relation, as another would read its history differently. */
static void choose_compactions(Topics *topics, const CatalogSnapshot *snapshot)
{
    const Listing *listings = topics->listings.items;
    struct {
        int relations;
        Compaction compaction;
    } *chosen = memory_zeroed(topics->listings.count, sizeof *chosen);
    list_each (relation, &snapshot->relations) {
        if ((*relation)->topic == NULL)
            continue;
        size_t at = (size_t)(find_listing(&topics->listings, (*relation)->topic->id) - listings);
        chosen[at].compaction =
            chosen[at].relations++ == 0 ? compaction_for(*relation) : COMPACT_NOTHING;
    }
    for (size_t i = 0; i < topics->listings.count; i++)
        if (listings[i].open != NULL)
            listings[i].open->topic->compaction = chosen[i].compaction;
    free(chosen);
}

void topics_open_new(Topics *topics)
{
    ASSERT_THREAD(THREAD_CATALOG);
    const CatalogSnapshot *snapshot = catalog_snapshot(topics->runtime->catalog);
    stores_follow(topics->runtime->stores, snapshot);
    for (size_t i = 0; i <= snapshot->topics.count; i++) {
        const TopicEntry *entry = i == 0 ? snapshot->dead_letters : snapshot->topics.items[i - 1];
        const Listing *known = find_listing(&topics->listings, entry->id);
        if (known != NULL && known->open != NULL) {
            pass_on_properties(known->open->topic, entry);
            continue;
        }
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
    choose_compactions(topics, snapshot);
    snapshot_release(snapshot);
}

static void drop_unlisted(Topics *topics, const CatalogSnapshot *snapshot)
{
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
}

void topics_prune(Topics *topics)
{
    ASSERT_THREAD(THREAD_CATALOG);
    const CatalogSnapshot *snapshot = catalog_snapshot(topics->runtime->catalog);
    drop_unlisted(topics, snapshot);
    stores_close_dropped(topics->runtime->stores, snapshot);
    int64_t *ids = NEW_ARRAY(int64_t, topics->listings.count);
    for (size_t i = 0; i < topics->listings.count; i++)
        ids[i] = topics->listings.items[i].id;
    Error err;
    OpenStore *local = stores_acquire(topics->runtime, snapshot->dead_letters->store, &err);
    if (local != NULL &&
        !local->store->class->prune(local->store, ids, topics->listings.count, &err))
        log_warning("could not delete a dropped topic: %s", err.message);
    stores_release(local);
    snapshot_release(snapshot);
    free(ids);
}

OpenTopic *topics_acquire_id(Topics *topics, int64_t id, Error *err)
{
    pthread_mutex_lock(&topics->lock);
    const Listing *listing =
        find_listing(id < FIRST_UNLISTED_ID ? &topics->listings : &topics->unlisted, id);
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

bool topics_fetch(Runtime *runtime, const Relation *table, RowFetch *fetch, Error *err)
{
    OpenTopic *open = topics_acquire(runtime, table->topic, err);
    if (open == NULL)
        return false;
    open->topic->store->class->tables->fetch(open->topic, fetch);
    topics_release(open);
    return true;
}

Topic *topics_topic(const OpenTopic *open)
{
    return open->topic;
}

int64_t topics_id(const OpenTopic *open)
{
    return open->id;
}

bool topics_check_topic(Runtime *runtime, const StoreEntry *entry, const char *name,
                        const Properties *properties, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    OpenStore *open = stores_acquire(runtime, entry, err);
    if (open == NULL)
        return false;
    const StoreClass *class = open->store->class;
    TopicSpec spec = {.name = name, .properties = properties, .created_us = clock_wall_us()};
    /* Opening an owned one would create it. */
    Topic *topic = class->owns_topics ? NULL : class->open_topic(open->store, &spec, err);
    if (topic != NULL)
        class->close_topic(topic);
    stores_release(open);
    return class->owns_topics || topic != NULL;
}

static bool load_encoding(SchemaRegistry *registry, const Relation *relation, const char *format,
                          const char *half, Arena *arena, Encoding *out, Error *err)
{
    *out = (Encoding){format_find(format, err), relation->properties, registry};
    return out->format != NULL &&
           encoding_load(out, properties_text(&relation->fixed_schemas, half, NULL), arena, err);
}

bool topics_layout(Runtime *runtime, const Relation *relation, const RecordKey *key, Arena *arena,
                   RecordLayout *out, Error *err)
{
    if (relation->layout != NULL) {
        *out = *relation->layout;
        return true;
    }
    const Properties *options = &relation->properties;
    const StoreClass *class =
        relation->topic == NULL ? NULL : store_class_find(relation->topic->store->type, err);
    *out = (RecordLayout){
        .columns = relation->columns,
        .column_count = relation->column_count,
        .key = *key,
        .keyed = relation->kind == RELATION_CHANGELOG || relation->kind == RELATION_TABLE,
        .in_files = class != NULL && class->holds_files,
    };
    if (relation->kind == RELATION_REMOTE_TABLE) {
        out->keyed = relation->keyed;
        out->in_table = true;
        out->value_encoding = out->key_encoding = (Encoding){&table_rows_format};
        return true;
    }
    const char *name = properties_text(&relation->fixed_schemas, "schema_registry.name", NULL);
    SchemaRegistry *registry = NULL;
    if (runtime != NULL && name != NULL && (registry = stores_registry(runtime, name, err)) == NULL)
        return false;
    const char *value_format = properties_text(options, "value.format", "json");
    const char *key_format = properties_text(options, "key.format", key_format_names[key->format]);
    return load_encoding(registry, relation, value_format, "value", arena, &out->value_encoding,
                         err) &&
           load_encoding(registry, relation, key_format, "key", arena, &out->key_encoding, err);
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
