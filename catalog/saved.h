/* What has been applied from the folder of saved queries. No plan depends on it, so it is not in
 * snapshots; and it holds no SQL, which may have secrets. Thread: catalog. */
#pragma once

#include "catalog/catalog.h"

typedef struct SavedRecord {
    const char *identity; /* Of what the statement defines, whichever file it is in. */
    const char *file, *kind, *name;
    const char *digest; /* Of the statement. */
    SecurableKind
        securable; /* With the id, what it made; for an index or comment, what that is on. */
    int64_t object_id;
    const char *query_id; /* May be NULL. */
    bool unstarted;       /* No earlier version of that query has run. */
    bool closed;          /* The file's last statement had its semicolon. */
    bool removed;         /* It has left the folder, and its query was stopped for that. */
    int64_t applied_us;
} SavedRecord;

typedef List(SavedRecord) SavedRecords;

/* Appends all, in the byte order of their identities. Needs no change to be open. */
MUST_CHECK bool catalog_saved_records(Catalog *catalog, Arena *arena, SavedRecords *out,
                                      Error *err);
/* In place of any with that identity. */
MUST_CHECK bool catalog_put_saved(Catalog *catalog, const SavedRecord *record, Error *err);
MUST_CHECK bool catalog_remove_saved(Catalog *catalog, const char *identity, Error *err);
