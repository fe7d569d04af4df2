/* Finds in the catalog what a saved definition is about. Thread: any. */
#pragma once

#include "catalog/access.h"
#include "commands/saved/definitions.h"

typedef struct Located {
    bool exists;
    bool is_ours; /* It is what the record says was made, not another of that name. */
    Securable object;
    const QueryEntry *query; /* May be NULL. */
    const char *sql;         /* The statement that made it, if that is kept. */
} Located;

/* `record` may be NULL. */
Located saved_locate(const SavedDefinition *definition, const SavedRecord *record,
                     const CatalogSnapshot *snapshot, Arena *arena);
/* Whether all that the statement is about is its query. */
bool saved_is_bare_query(const Statement *statement);
/* The record of a definition that is in force as this object. */
SavedRecord saved_record_of(const SavedDefinition *definition, const Located *located);
/* Whether what it records has been dropped, or was only a query and has been terminated. */
bool saved_record_is_void(const SavedRecord *record, const CatalogSnapshot *snapshot);
/* The query with this id, or what has replaced it. NULL for NULL, or if there is none. */
const QueryEntry *saved_latest_version(const CatalogSnapshot *snapshot, const char *id);
