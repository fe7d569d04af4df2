/* Makes snapshots from SQLite's rows. This is the only way into a snapshot, so a restart always
 * finds what was shown before it. Private to the catalog. */
#pragma once

#include "catalog/database.h"
#include "catalog/entry.h"

typedef List(int64_t) RowIds;

typedef struct ChangedRows {
    RowIds tables[TABLE_COUNT];
} ChangedRows;

/* As SQLite knows it. */
const char *table_name(Table table);
/* Keeps *changed up to date with every row that is inserted, updated or deleted. */
void load_watch(sqlite3 *database, ChangedRows *changed);
/* Reads the changed rows, and takes the others from `previous`. Without one, reads all. */
MUST_CHECK const CatalogSnapshot *load_snapshot(sqlite3 *database, const CatalogSnapshot *previous,
                                                ChangedRows *changed, uint64_t version, Error *err);
