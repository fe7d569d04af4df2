/* The catalog's own state. Private to the catalog. */
#pragma once

#include "catalog/change.h"
#include "catalog/load.h"

struct Catalog {
    Mailbox *mailbox;
    pthread_mutex_t lock; /* Guards these two, which only the catalog thread sets. */
    const CatalogSnapshot *current, *published;

    char *key_path, *folder_id, *folder_secret; /* Fixed once it is open. */

    sqlite3 *database;
    ChangedRows changed; /* In the open change. */
    Arena scratch;       /* For the open change. */
};

/* Ends a change that no plan depends on, keeping the snapshot's version: commits it if `ok`, else
 * rolls it back. Thread: catalog. */
MUST_CHECK bool catalog_end_quietly(Catalog *catalog, bool ok, Error *err);
