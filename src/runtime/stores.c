#include "runtime/stores.h"

#include "base/log.h"
#include "catalog/secrets.h"
#include "runtime/engine.h"
#include "stores/kafka/sink/ledger.h"

/* What stands for a store or a registry of the catalog. */
typedef struct Incumbent {
    int64_t id;
    char *name;
    int64_t updated_us; /* Of the entry whose settings it has. */
    OpenStore *open;
    SchemaRegistry *registry;
    Error failure; /* Why both are NULL. */
} Incumbent;

typedef List(Incumbent) Incumbents;

struct Stores {
    Runtime *runtime;
    StoreEnvironment environment;
    atomic_bool stopping; /* Earlier than the runtime, which first waits for statements to end. */
    Mailbox *closer;      /* Closing a remote store waits for its requests under way. */
    pthread_mutex_t lock; /* The catalog thread changes the lists under it. */
    Incumbents stores;
    /* Dropped ones too, as layouts borrow from them. A name's newest comes last. */
    Incumbents registries;
};

static void poke(void *runtime)
{
    runtime_poke(runtime);
}

Stores *stores_create(Runtime *runtime)
{
    Stores *stores = NEW(Stores);
    stores->runtime = runtime;
    stores->environment = (StoreEnvironment){runtime->config.data_dir,
                                             runtime->config.files_dir,
                                             catalog_folder_id(runtime->catalog),
                                             {poke, runtime},
                                             &stores->stopping};
    stores->closer = mailbox_start("store closer", THREAD_OTHER);
    pthread_mutex_init(&stores->lock, NULL);
    return stores;
}

static void close_store(void *context)
{
    OpenStore *open = context;
    open->store->class->close(open->store);
    free(open);
}

void stores_release(OpenStore *open)
{
    if (open == NULL || --open->references > 0)
        return;
    if (open->store->class->is_remote)
        mailbox_post(open->closer, close_store, open);
    else
        close_store(open);
}

static void end_incumbent(const Incumbent *incumbent)
{
    stores_release(incumbent->open);
    schema_registry_destroy(incumbent->registry);
    free(incumbent->name);
}

void stores_hurry(Runtime *runtime)
{
    runtime->stores->stopping = true;
}

void stores_destroy(Stores *stores)
{
    stores->stopping = true;
    list_each (incumbent, &stores->stores)
        end_incumbent(incumbent);
    list_each (incumbent, &stores->registries)
        end_incumbent(incumbent);
    mailbox_destroy(stores->closer);
    list_deinit(&stores->stores);
    list_deinit(&stores->registries);
    pthread_mutex_destroy(&stores->lock);
    free(stores);
}

static Incumbent *find(const Incumbents *incumbents, int64_t id)
{
    list_each (incumbent, incumbents)
        if (incumbent->id == id)
            return incumbent;
    return NULL;
}

static OpenStore *find_open(Stores *stores, const StoreEntry *entry, bool retain, Error *err)
{
    pthread_mutex_lock(&stores->lock);
    const Incumbent *incumbent = find(&stores->stores, entry->id);
    OpenStore *open = incumbent == NULL ? NULL : incumbent->open;
    if (open != NULL)
        open->references += retain;
    else if (incumbent != NULL)
        *err = incumbent->failure;
    else
        error_set(err, SQLSTATE_UNDEFINED_STORE, "store \"%s\" does not exist", entry->name);
    pthread_mutex_unlock(&stores->lock);
    return open;
}

OpenStore *stores_acquire(Runtime *runtime, const StoreEntry *entry, Error *err)
{
    return find_open(runtime->stores, entry, true, err);
}

bool stores_check_open(Runtime *runtime, const StoreEntry *entry, Error *err)
{
    return find_open(runtime->stores, entry, false, err) != NULL;
}

const char *stores_files_dir(const Runtime *runtime)
{
    return runtime->config.files_dir;
}

SchemaRegistry *stores_registry(Runtime *runtime, const char *name, Error *err)
{
    Stores *stores = runtime->stores;
    pthread_mutex_lock(&stores->lock);
    const Incumbent *newest = NULL;
    list_each (incumbent, &stores->registries)
        if (strcmp(incumbent->name, name) == 0)
            newest = incumbent;
    SchemaRegistry *registry = newest == NULL ? NULL : newest->registry;
    if (newest == NULL)
        error_set(err, SQLSTATE_UNDEFINED_OBJECT, "schema registry \"%s\" does not exist", name);
    else if (registry == NULL)
        *err = newest->failure;
    pthread_mutex_unlock(&stores->lock);
    return registry;
}

bool stores_try(Runtime *runtime, const StoreClass *class, const char *name,
                const Properties *properties, Error *err)
{
    Store *store =
        class->open(&runtime->stores->environment, &(StoreSpec){0, name, properties}, err);
    if (store == NULL)
        return false;
    const EntityClass *entities = class->entities;
    bool ok = entities == NULL || entities->check == NULL || entities->check(store, err);
    class->close(store);
    return ok;
}

bool stores_try_registry(Runtime *runtime, const Properties *properties, Error *err)
{
    SchemaRegistry *registry =
        schema_registry_create(properties, (Callback){0}, &runtime->stores->stopping, err);
    bool ok = registry != NULL && schema_registry_check(registry, err);
    schema_registry_destroy(registry);
    return ok;
}

/* Opens what is not open, or gives it the entry's settings. */
typedef bool (*Apply)(Stores *stores, const StoreEntry *entry, const Properties *properties,
                      Incumbent *incumbent, Error *err);

static bool apply_to_store(Stores *stores, const StoreEntry *entry, const Properties *properties,
                           Incumbent *incumbent, Error *err)
{
    const StoreClass *class = store_class_find(entry->type, err);
    if (class == NULL)
        return false;
    if (incumbent->open != NULL && class->update != NULL)
        return class->update(incumbent->open->store, properties, err);
    if (incumbent->open != NULL && class->owns_topics)
        return true;
    /* Open topics stay with the old one; UPDATE STORE changes nothing that they depend on. */
    Store *store =
        class->open(&stores->environment, &(StoreSpec){entry->id, entry->name, properties}, err);
    if (store == NULL)
        return false;
    incumbent->open = NEW(OpenStore);
    *incumbent->open = (OpenStore){store, 1, stores->closer};
    return true;
}

static bool apply_to_registry(Stores *stores, const StoreEntry *entry UNUSED,
                              const Properties *properties, Incumbent *incumbent, Error *err)
{
    if (incumbent->registry != NULL)
        return schema_registry_update(incumbent->registry, properties, err);
    incumbent->registry =
        schema_registry_create(properties, stores->environment.on_append, &stores->stopping, err);
    return incumbent->registry != NULL;
}

static void follow(Stores *stores, Incumbents *incumbents, const StoreEntry *entry, Apply apply,
                   const char *noun)
{
    Incumbent *known = find(incumbents, entry->id);
    bool is_current = known != NULL && known->updated_us == entry->updated_us;
    if (is_current && (known->open != NULL || known->registry != NULL))
        return;
    Incumbent next = known != NULL ? *known : (Incumbent){entry->id, memory_strdup(entry->name)};
    OpenStore *previous = next.open;
    next.updated_us = entry->updated_us;
    Arena arena = {0};
    Properties properties;
    if (!secrets_unseal(stores->runtime->catalog, entry, &arena, &properties, &next.failure) ||
        !apply(stores, entry, &properties, &next, &next.failure)) {
        error_prefix(&next.failure, "could not open %s \"%s\"", noun, entry->name);
        if (!is_current)
            log_error("%s", next.failure.message);
    }
    arena_deinit(&arena);
    pthread_mutex_lock(&stores->lock);
    if (known != NULL)
        *known = next;
    else
        list_push(incumbents, next);
    pthread_mutex_unlock(&stores->lock);
    if (previous != next.open)
        stores_release(previous);
}

void stores_follow(Stores *stores, const CatalogSnapshot *snapshot)
{
    ASSERT_THREAD(THREAD_CATALOG);
    list_each (entry, &snapshot->registries)
        follow(stores, &stores->registries, *entry, apply_to_registry, "schema registry");
    list_each (entry, &snapshot->stores)
        follow(stores, &stores->stores, *entry, apply_to_store, "store");
}

/* By what is in the folder, so also after a crash, or a last write of a store that was closing. */
static void delete_dropped_ledgers(const Stores *stores, const CatalogSnapshot *snapshot)
{
    int64_t *ids = NEW_ARRAY(int64_t, snapshot->stores.count);
    for (size_t i = 0; i < snapshot->stores.count; i++)
        ids[i] = snapshot->stores.items[i]->id;
    Error err;
    if (!ledger_prune(stores->environment.data_dir, ids, snapshot->stores.count, &err))
        log_warning("could not delete the ledger of a dropped store: %s", err.message);
    free(ids);
}

void stores_close_dropped(Stores *stores, const CatalogSnapshot *snapshot)
{
    delete_dropped_ledgers(stores, snapshot);
    for (size_t i = stores->stores.count; i-- > 0;) {
        Incumbent incumbent = stores->stores.items[i];
        if (snapshot_store(snapshot, incumbent.name) != NULL)
            continue;
        pthread_mutex_lock(&stores->lock);
        list_remove(&stores->stores, i);
        pthread_mutex_unlock(&stores->lock);
        end_incumbent(&incumbent);
    }
}
