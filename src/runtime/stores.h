/* The open stores, and the one client of each schema registry, as the catalog lists them. */
#pragma once

#include "catalog/snapshot.h"
#include "formats/schema_source.h"
#include "stores/store.h"

#include <stdatomic.h>

typedef struct Runtime Runtime;
typedef struct Stores Stores;

/* A counted handle, which stays usable after its store is dropped. */
typedef struct OpenStore {
    Store *store;
    atomic_size_t references;
    Mailbox *closer;
} OpenStore;

/* Fails if the store has been dropped, or could not be opened. Thread: any. */
MUST_CHECK OpenStore *stores_acquire(Runtime *runtime, const StoreEntry *entry, Error *err);
/* Accepts NULL. Thread: any, except inside an append's `done`. */
void stores_release(OpenStore *open);
/* Fails as stores_acquire() would. Thread: any. */
MUST_CHECK bool stores_check_open(Runtime *runtime, const StoreEntry *entry, Error *err);
/* NULL if the operator named none. Thread: any. */
const char *stores_files_dir(const Runtime *runtime);
/* A registry stays usable until the runtime stops, even if it is dropped. Thread: any. */
MUST_CHECK SchemaRegistry *stores_registry(Runtime *runtime, const char *name, Error *err);

/* Tries settings that are about to be stored, logs in if the store is remote, and leaves nothing
 * behind. Thread: any but loop, catalog and worker. */
MUST_CHECK bool stores_try(Runtime *runtime, const StoreClass *class, const char *name,
                           const Properties *properties, Error *err);
MUST_CHECK bool stores_try_registry(Runtime *runtime, const Properties *properties, Error *err);
/* Cuts short all waits for other servers from now on, as this one is stopping. Thread: any. */
void stores_hurry(Runtime *runtime);

/* The rest is the runtime's own. */

Stores *stores_create(Runtime *runtime);
/* Every handle has been released. Thread: catalog. */
void stores_destroy(Stores *stores);
/* Opens what is new or could not be opened before, and passes on new settings. Thread: catalog. */
void stores_follow(Stores *stores, const CatalogSnapshot *snapshot);
/* Thread: catalog. */
void stores_close_dropped(Stores *stores, const CatalogSnapshot *snapshot);
