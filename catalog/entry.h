/* How snapshots are built. Private to the catalog.
 *
 * An entry is one row of the catalog, decoded. Snapshots share the entries that did not change, so
 * the next snapshot costs the changed rows plus a pointer for each of the others. */
#pragma once

#include "catalog/snapshot.h"

#include <stdatomic.h>

/* An entry points only to entries of earlier tables. When one of those is updated, the rows of all
 * that point to it are touched too. */
typedef enum Table {
    TABLE_DATABASES,
    TABLE_SCHEMAS,
    TABLE_STORES,
    TABLE_REGISTRIES,
    TABLE_DESCRIPTOR_SOURCES,
    TABLE_TOPICS,
    TABLE_RELATIONS,
    TABLE_INDEXES,
    TABLE_DOMAINS,
    TABLE_FUNCTIONS,
    TABLE_QUERIES,
    TABLE_ROLES,
    TABLE_GRANTS,
    TABLE_COUNT,
} Table;

/* Not for the organization. */
Table securable_table(SecurableKind kind);

typedef struct Entry {
    union { /* First, so that a pointer to any of these is one to the entry. */
        DatabaseEntry database;
        SchemaEntry schema;
        StoreEntry store; /* Or a registry. */
        DescriptorSourceEntry descriptor_source;
        TopicEntry topic;
        Relation relation;
        RelationIndex index;
        DomainEntry domain;
        FunctionEntry function;
        QueryEntry query;
        RoleEntry role;
        GrantEntry grant;
    };
    int64_t row_id;
    atomic_size_t references;
    Arena arena;
} Entry;

CatalogSnapshot *snapshot_create(uint64_t version);
/* Retains the entry, which is on the heap; the last snapshot that has it frees it. Each table's
 * come in order of row id. */
void snapshot_add(CatalogSnapshot *snapshot, Table table, Entry *entry);
/* Ends the adding, and makes lookups by name work. False if there is no local store. */
MUST_CHECK bool snapshot_seal(CatalogSnapshot *snapshot);

typedef List(Entry *) EntryList;

const EntryList *snapshot_entries(const CatalogSnapshot *snapshot, Table table);
Entry *snapshot_entry(const CatalogSnapshot *snapshot, Table table, int64_t row_id);
