/* The cache, and the thread that fills it, which lives only while there is something to fetch.
 *
 * Schemas are kept for good, up to a limit. Ids that the registry does not know are remembered too,
 * and asked for at a limited rate, so a topic full of garbage cannot flood it. They are forgotten
 * all at once, and only after a pause in new ones: a reader tries the same records again until it
 * has an answer for each, and would never get there if the first expired before the last came. */
#include "base/clock.h"
#include "formats/registry/rest.h"

#include <search.h>

#define MAX_CACHE_SIZE (256 * MIB)
#define MAX_FETCHES 64
#define MAX_UNKNOWN_IDS (1 << 20)
#define UNKNOWN_IDS_PAUSE_US (5 * US_PER_SECOND)
#define UNKNOWN_ID_INTERVAL_US (5 * US_PER_MS)
#define FAILURE_LIFE_US US_PER_SECOND

typedef struct Cached {
    SchemaId id; /* First, as the trees compare by it. */
    RegisteredSchema schema;
} Cached;

/* A fetch that failed stays for a while, to tell those who ask again. */
typedef struct Fetch {
    SchemaId id;
    int64_t failed_us; /* 0 while it is waiting or under way. */
    Error failure;
} Fetch;

struct SchemaRegistry {
    Callback on_news;
    const atomic_bool *stop;
    atomic_size_t preferred_uri;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_t thread;
    bool has_thread, is_fetching; /* A thread that has stopped fetching has yet to be joined. */
    Arena properties_arena, cache_arena;
    Properties properties;
    void *cached, *unknown; /* Trees of Cached and of SchemaId. */
    size_t unknown_count;
    int64_t last_unknown_us;
    List(Fetch) fetches;
};

/* A conversation under the settings of the moment. */
typedef struct Call {
    Arena arena;
    RegistrySettings settings;
    Conversation *conversation;
} Call;

static void call_init(Call *call, SchemaRegistry *registry)
{
    *call = (Call){0};
    Error err;
    pthread_mutex_lock(&registry->lock);
    bool valid = registry_settings_read(&registry->properties, &call->arena, &call->settings, &err);
    pthread_mutex_unlock(&registry->lock);
    INVARIANT(valid);
    call->conversation =
        conversation_create(&call->settings, registry->stop, &registry->preferred_uri);
}

static void call_deinit(Call *call)
{
    conversation_destroy(call->conversation);
    arena_deinit(&call->arena);
}

static int compare_ids(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(SchemaId));
}

/* The functions from here to `request` need the lock. */

static const RegisteredSchema *find_cached(SchemaRegistry *registry, const SchemaId *id)
{
    Cached *const *found = (Cached *const *)tfind(id, &registry->cached, compare_ids);
    return found == NULL ? NULL : &(*found)->schema;
}

static const RegisteredSchema *keep(SchemaRegistry *registry, const SchemaId *id,
                                    const RegisteredSchema *schema, Error *err)
{
    const RegisteredSchema *known = find_cached(registry, id);
    if (known != NULL)
        return known;
    Arena *arena = &registry->cache_arena;
    if (arena->size > MAX_CACHE_SIZE) {
        error_set(err, SQLSTATE_OUT_OF_MEMORY,
                  "the schemas of one registry take more than %zu MB; a restart frees them",
                  MAX_CACHE_SIZE / MIB);
        return NULL;
    }
    Cached *cached = ARENA_NEW(arena, Cached);
    *cached = (Cached){*id, {schema->id, schema->language, arena_slice(arena, schema->text)}};
    list_each (reference, &schema->references)
        list_push_in(arena, &cached->schema.references, arena_slice(arena, *reference));
    INVARIANT(tsearch(cached, &registry->cached, compare_ids) != NULL);
    return &cached->schema;
}

static void forget_unknown(SchemaRegistry *registry)
{
    tdestroy(registry->unknown, free);
    registry->unknown = NULL;
    registry->unknown_count = 0;
}

static void note_unknown(SchemaRegistry *registry, const SchemaId *id)
{
    if (registry->unknown_count == MAX_UNKNOWN_IDS)
        forget_unknown(registry);
    SchemaId *copy = memcpy(NEW(SchemaId), id, sizeof *id);
    INVARIANT(tsearch(copy, &registry->unknown, compare_ids) != NULL);
    registry->unknown_count++;
    registry->last_unknown_us = clock_steady_us();
}

static void forget_failures(SchemaRegistry *registry, int64_t before_us)
{
    for (size_t i = registry->fetches.count; i-- > 0;) {
        int64_t failed_us = registry->fetches.items[i].failed_us;
        if (failed_us != 0 && failed_us < before_us)
            list_remove(&registry->fetches, i);
    }
}

static Fetch *first_waiting(SchemaRegistry *registry)
{
    list_each (fetch, &registry->fetches)
        if (fetch->failed_us == 0)
            return fetch;
    return NULL;
}

/* Ends the first waiting fetch. If the registry is away, the others need not try. */
static void settle(SchemaRegistry *registry, const Error *failure)
{
    Fetch *fetch = first_waiting(registry);
    if (failure == NULL || error_is(failure, SQLSTATE_UNDEFINED_OBJECT)) {
        if (failure != NULL)
            note_unknown(registry, &fetch->id);
        size_t index = (size_t)(fetch - registry->fetches.items);
        list_remove(&registry->fetches, index);
        return;
    }
    do {
        fetch->failed_us = clock_steady_us();
        fetch->failure = *failure;
        /* Whatever the cause, no record is to blame, so the query must wait for its cure. */
        strcpy(fetch->failure.sqlstate, SQLSTATE_CONNECTION_FAILURE);
    } while (error_is(failure, SQLSTATE_CONNECTION_FAILURE) &&
             (fetch = first_waiting(registry)) != NULL);
}

static void serve_fetches(void *context);

static void start_fetching(SchemaRegistry *registry)
{
    if (registry->is_fetching)
        return;
    if (registry->has_thread)
        pthread_join(registry->thread, NULL);
    registry->thread = thread_start("schemas", THREAD_OTHER, serve_fetches, registry);
    registry->has_thread = registry->is_fetching = true;
}

/* Says why a schema is not at hand, and sends for it if that can help. */
static void request(SchemaRegistry *registry, const SchemaId *id, Error *err)
{
    int64_t now_us = clock_steady_us();
    if (now_us - registry->last_unknown_us > UNKNOWN_IDS_PAUSE_US)
        forget_unknown(registry);
    if ((!id->is_guid && id->number <= 0) || tfind(id, &registry->unknown, compare_ids) != NULL) {
        schema_id_unknown(id, err);
        return;
    }
    forget_failures(registry, now_us - FAILURE_LIFE_US);
    const Fetch *own = NULL;
    list_each (fetch, &registry->fetches)
        if (compare_ids(&fetch->id, id) == 0)
            own = fetch;
    if (own == NULL && registry->fetches.count < MAX_FETCHES) {
        list_push(&registry->fetches, (Fetch){.id = *id});
        start_fetching(registry);
    } else if (own == NULL && first_waiting(registry) == NULL) {
        own = &registry->fetches.items[0]; /* Full of failures, so no news would come. */
    }
    if (own != NULL && own->failed_us != 0)
        *err = own->failure;
    else
        error_set(err, SQLSTATE_PENDING, "a schema is being fetched from the schema registry");
}

static const RegisteredSchema *find(SchemaRegistry *registry, const SchemaId *id, Error *err)
{
    pthread_mutex_lock(&registry->lock);
    const RegisteredSchema *schema = find_cached(registry, id);
    if (schema == NULL)
        request(registry, id, err);
    pthread_mutex_unlock(&registry->lock);
    return schema;
}

const RegisteredSchema *schema_registry_by_id(SchemaRegistry *registry, int32_t id, Error *err)
{
    return find(registry, &(SchemaId){.number = id}, err);
}

const RegisteredSchema *schema_registry_by_guid(SchemaRegistry *registry, const uint8_t guid[16],
                                                Error *err)
{
    SchemaId id = {.is_guid = true};
    memcpy(id.guid, guid, sizeof id.guid);
    return find(registry, &id, err);
}

static const RegisteredSchema *fetch_and_keep(SchemaRegistry *registry, Call *call,
                                              const SchemaId *id, Error *err)
{
    pthread_mutex_lock(&registry->lock);
    const RegisteredSchema *kept = find_cached(registry, id);
    pthread_mutex_unlock(&registry->lock);
    RegisteredSchema fetched;
    if (kept != NULL || !rest_fetch(call->conversation, id, &call->arena, &fetched, err))
        return kept;
    pthread_mutex_lock(&registry->lock);
    kept = keep(registry, id, &fetched, err);
    pthread_mutex_unlock(&registry->lock);
    return kept;
}

static bool next_fetch(SchemaRegistry *registry, SchemaId *id)
{
    pthread_mutex_lock(&registry->lock);
    const Fetch *fetch = *registry->stop ? NULL : first_waiting(registry);
    registry->is_fetching = fetch != NULL;
    if (fetch != NULL)
        *id = fetch->id;
    pthread_mutex_unlock(&registry->lock);
    return fetch != NULL;
}

static void serve_fetches(void *context)
{
    SchemaRegistry *registry = context;
    SchemaId id;
    while (next_fetch(registry, &id)) {
        Call call;
        Error err;
        call_init(&call, registry);
        bool found = fetch_and_keep(registry, &call, &id, &err) != NULL;
        call_deinit(&call);
        pthread_mutex_lock(&registry->lock);
        settle(registry, found ? NULL : &err);
        pthread_mutex_unlock(&registry->lock);
        callback_run(registry->on_news);
        if (!found)
            clock_sleep_us(UNKNOWN_ID_INTERVAL_US);
    }
}

SchemaRegistry *schema_registry_create(const Properties *properties, Callback on_news,
                                       const atomic_bool *stop, Error *err)
{
    SchemaRegistry *registry = NEW(SchemaRegistry);
    registry->on_news = on_news;
    registry->stop = stop;
    pthread_mutex_init(&registry->lock, NULL);
    if (schema_registry_update(registry, properties, err))
        return registry;
    schema_registry_destroy(registry);
    return NULL;
}

bool schema_registry_update(SchemaRegistry *registry, const Properties *properties, Error *err)
{
    Arena scratch = {0};
    RegistrySettings settings;
    bool valid = registry_settings_read(properties, &scratch, &settings, err);
    arena_deinit(&scratch);
    if (!valid)
        return false;
    pthread_mutex_lock(&registry->lock);
    arena_reset(&registry->properties_arena);
    registry->properties = (Properties){0};
    properties_merge(&registry->properties, &registry->properties_arena, properties);
    forget_unknown(registry);
    forget_failures(registry, INT64_MAX);
    pthread_mutex_unlock(&registry->lock);
    return true;
}

void schema_registry_destroy(SchemaRegistry *registry)
{
    if (registry == NULL)
        return;
    if (registry->has_thread)
        pthread_join(registry->thread, NULL);
    while (registry->cached != NULL)
        tdelete(*(Cached **)registry->cached, &registry->cached, compare_ids);
    forget_unknown(registry);
    list_deinit(&registry->fetches);
    arena_deinit(&registry->properties_arena);
    arena_deinit(&registry->cache_arena);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}

bool schema_registry_check(SchemaRegistry *registry, Error *err)
{
    Call call;
    call_init(&call, registry);
    bool answered = rest_check(call.conversation, err);
    call_deinit(&call);
    return answered;
}

bool schema_registry_latest(SchemaRegistry *registry, const char *subject,
                            const RegisteredSchema **out, Error *err)
{
    Call call;
    SchemaId id = {0};
    *out = NULL;
    call_init(&call, registry);
    bool answered = rest_latest_id(call.conversation, subject, &call.arena, &id.number, err);
    if (answered && id.number != 0) {
        *out = fetch_and_keep(registry, &call, &id, err);
        answered = *out != NULL;
    }
    call_deinit(&call);
    return answered;
}

const RegisteredSchema *schema_registry_register(SchemaRegistry *registry, const char *subject,
                                                 SchemaLanguage language, Slice text, Error *err)
{
    Call call;
    SchemaId id = {0};
    const RegisteredSchema *schema = NULL;
    call_init(&call, registry);
    if (rest_register(call.conversation, subject, language, text, &call.arena, &id.number, err))
        schema = fetch_and_keep(registry, &call, &id, err);
    call_deinit(&call);
    return schema;
}
