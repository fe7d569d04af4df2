#include "catalog/snapshot.h"

#include "base/hash.h"
#include "catalog/entry.h"

#define DEAD_LETTERS_TOPIC_ID 1

/* What an entry is looked up by. A table's own number stands for its entries' names. */
enum {
    BY_QUERY_ID = TABLE_COUNT,
    BY_CREATED_SINK,
    BY_GRANT, /* The first of one for each kind of object and privilege. */
};

typedef struct Key {
    int index;
    int64_t scope; /* The id of what the name is unique in, or 0. */
    const char *name;
} Key;

typedef struct Slot {
    Key key;
    const void *entry; /* NULL if the slot is free. */
} Slot;

typedef struct Snapshot {
    CatalogSnapshot public;
    atomic_size_t references;
    EntryList tables[TABLE_COUNT];
    Slot *slots; /* Open addressing; at most half full. */
    size_t slot_count;
    TopicEntry dead_letters;
} Snapshot;

static void entry_destroy(Entry *entry)
{
    arena_deinit(&entry->arena);
    free(entry);
}

CatalogSnapshot *snapshot_create(uint64_t version)
{
    Snapshot *self = NEW(Snapshot);
    self->public.version = version;
    self->references = 1;
    return &self->public;
}

const CatalogSnapshot *snapshot_retain(const CatalogSnapshot *snapshot)
{
    atomic_fetch_add_explicit(&((Snapshot *)snapshot)->references, 1, memory_order_relaxed);
    return snapshot;
}

void snapshot_release(const CatalogSnapshot *snapshot)
{
    Snapshot *self = (Snapshot *)snapshot;
    if (self == NULL || atomic_fetch_sub(&self->references, 1) > 1)
        return;
    for (EntryList *table = self->tables; table < self->tables + TABLE_COUNT; table++) {
        for (size_t i = 0; i < table->count; i++)
            if (atomic_fetch_sub(&table->items[i]->references, 1) == 1)
                entry_destroy(table->items[i]);
        list_deinit(table);
    }
    list_deinit(&self->public.databases);
    list_deinit(&self->public.schemas);
    list_deinit(&self->public.stores);
    list_deinit(&self->public.registries);
    list_deinit(&self->public.descriptor_sources);
    list_deinit(&self->public.topics);
    list_deinit(&self->public.relations);
    list_deinit(&self->public.indexes);
    list_deinit(&self->public.domains);
    list_deinit(&self->public.functions);
    list_deinit(&self->public.queries);
    list_deinit(&self->public.roles);
    list_deinit(&self->public.grants);
    free(self->slots);
    free(self);
}

void snapshot_add(CatalogSnapshot *snapshot, Table table, Entry *entry)
{
    atomic_fetch_add_explicit(&entry->references, 1, memory_order_relaxed);
    list_push(&((Snapshot *)snapshot)->tables[table], entry);
}

const EntryList *snapshot_entries(const CatalogSnapshot *snapshot, Table table)
{
    return &((const Snapshot *)snapshot)->tables[table];
}

static int compare_row_id(const void *row_id, const void *item)
{
    int64_t left = *(const int64_t *)row_id, right = (*(Entry *const *)item)->row_id;
    return (left > right) - (left < right);
}

Entry *snapshot_entry(const CatalogSnapshot *snapshot, Table table, int64_t row_id)
{
    const EntryList *entries = snapshot_entries(snapshot, table);
    if (entries->count == 0)
        return NULL;
    Entry *const *found =
        bsearch(&row_id, entries->items, entries->count, sizeof(Entry *), compare_row_id);
    return found == NULL ? NULL : *found;
}

/* The key's slot, or the free one that it would take. */
static Slot *find(const CatalogSnapshot *snapshot, Key key)
{
    const Snapshot *self = (const Snapshot *)snapshot;
    int64_t parts[] = {key.index, key.scope, (int64_t)hash_bytes(slice_of(key.name))};
    for (uint64_t at = hash_bytes((Slice){(const char *)parts, sizeof parts});; at++) {
        Slot *slot = &self->slots[at & (self->slot_count - 1)];
        if (slot->entry == NULL || (slot->key.index == key.index && slot->key.scope == key.scope &&
                                    strcmp(slot->key.name, key.name) == 0))
            return slot;
    }
}

/* A later entry takes the key over, so a query's name finds its latest version. */
static void index_as(CatalogSnapshot *snapshot, Key key, const Entry *entry)
{
    *find(snapshot, key) = (Slot){key, entry};
}

static Key grant_key(SecurableKind kind, int64_t object_id, Privilege privilege,
                     const char *grantee)
{
    return (Key){BY_GRANT + (int)kind * PRIVILEGE_COUNT + (int)privilege, object_id, grantee};
}

/* Puts the entry in its public list, and returns its main key. */
static Key publish(CatalogSnapshot *snapshot, Table table, const Entry *entry)
{
    switch (table) {
    case TABLE_DATABASES:
        list_push(&snapshot->databases, &entry->database);
        return (Key){table, 0, entry->database.name};
    case TABLE_SCHEMAS:
        list_push(&snapshot->schemas, &entry->schema);
        return (Key){table, entry->schema.database->id, entry->schema.name};
    case TABLE_STORES:
        list_push(&snapshot->stores, &entry->store);
        return (Key){table, 0, entry->store.name};
    case TABLE_REGISTRIES:
        list_push(&snapshot->registries, &entry->store);
        return (Key){table, 0, entry->store.name};
    case TABLE_DESCRIPTOR_SOURCES:
        list_push(&snapshot->descriptor_sources, &entry->descriptor_source);
        return (Key){table, 0, entry->descriptor_source.name};
    case TABLE_TOPICS:
        list_push(&snapshot->topics, &entry->topic);
        return (Key){table, entry->topic.store->id, entry->topic.name};
    case TABLE_RELATIONS:
        list_push(&snapshot->relations, &entry->relation);
        return (Key){table, entry->relation.schema->id, entry->relation.name};
    case TABLE_INDEXES:
        list_push(&snapshot->indexes, &entry->index);
        return (Key){table, entry->index.relation->schema->id, entry->index.name};
    case TABLE_DOMAINS:
        list_push(&snapshot->domains, &entry->domain);
        return (Key){table, entry->domain.schema->id, entry->domain.name};
    case TABLE_FUNCTIONS:
        list_push(&snapshot->functions, &entry->function);
        return (Key){table, entry->function.schema->id, entry->function.name};
    case TABLE_QUERIES:
        list_push(&snapshot->queries, &entry->query);
        if (!entry->query.internal)
            index_as(snapshot, (Key){table, 0, entry->query.name}, entry);
        if (entry->query.created_sink)
            index_as(snapshot, (Key){BY_CREATED_SINK, entry->query.sink_id, ""}, entry);
        return (Key){BY_QUERY_ID, 0, entry->query.id};
    case TABLE_ROLES:
        list_push(&snapshot->roles, &entry->role);
        return (Key){table, 0, entry->role.name};
    default:
        list_push(&snapshot->grants, &entry->grant);
        return grant_key(entry->grant.kind, entry->grant.object_id, entry->grant.privilege,
                         entry->grant.grantee);
    }
}

bool snapshot_seal(CatalogSnapshot *snapshot)
{
    Snapshot *self = (Snapshot *)snapshot;
    size_t key_count = 2 * self->tables[TABLE_QUERIES].count;
    for (Table table = 0; table < TABLE_COUNT; table++)
        key_count += self->tables[table].count;
    for (self->slot_count = 16; self->slot_count < 2 * key_count;)
        self->slot_count *= 2;
    self->slots = NEW_ARRAY(Slot, self->slot_count);

    for (Table table = 0; table < TABLE_COUNT; table++) {
        for (size_t i = 0; i < self->tables[table].count; i++) {
            const Entry *entry = self->tables[table].items[i];
            index_as(snapshot, publish(snapshot, table, entry), entry);
        }
    }
    const StoreEntry *local = snapshot_store(snapshot, LOCAL_STORE_NAME);
    if (local == NULL)
        return false;
    self->dead_letters = (TopicEntry){.id = DEAD_LETTERS_TOPIC_ID,
                                      .store = local,
                                      .name = "sys.dead_letters",
                                      .created_us = local->created_us};
    snapshot->dead_letters = &self->dead_letters;
    return true;
}

const DatabaseEntry *snapshot_database(const CatalogSnapshot *snapshot, const char *name)
{
    return find(snapshot, (Key){TABLE_DATABASES, 0, name})->entry;
}

const SchemaEntry *snapshot_schema(const CatalogSnapshot *snapshot, const DatabaseEntry *database,
                                   const char *name)
{
    return find(snapshot, (Key){TABLE_SCHEMAS, database->id, name})->entry;
}

const StoreEntry *snapshot_store(const CatalogSnapshot *snapshot, const char *name)
{
    return find(snapshot, (Key){TABLE_STORES, 0, name})->entry;
}

const RegistryEntry *snapshot_registry(const CatalogSnapshot *snapshot, const char *name)
{
    return find(snapshot, (Key){TABLE_REGISTRIES, 0, name})->entry;
}

const DescriptorSourceEntry *snapshot_descriptor_source(const CatalogSnapshot *snapshot,
                                                        const char *name)
{
    return find(snapshot, (Key){TABLE_DESCRIPTOR_SOURCES, 0, name})->entry;
}

const TopicEntry *snapshot_topic(const CatalogSnapshot *snapshot, const StoreEntry *store,
                                 const char *name)
{
    return find(snapshot, (Key){TABLE_TOPICS, store->id, name})->entry;
}

const TopicEntry *snapshot_topic_by_id(const CatalogSnapshot *snapshot, int64_t id)
{
    return (const TopicEntry *)snapshot_entry(snapshot, TABLE_TOPICS, id);
}

const Relation *snapshot_relation(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                  const char *name)
{
    return find(snapshot, (Key){TABLE_RELATIONS, schema->id, name})->entry;
}

const Relation *snapshot_relation_by_id(const CatalogSnapshot *snapshot, int64_t id)
{
    return (const Relation *)snapshot_entry(snapshot, TABLE_RELATIONS, id);
}

const RelationIndex *snapshot_index(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                    const char *name)
{
    return find(snapshot, (Key){TABLE_INDEXES, schema->id, name})->entry;
}

const FunctionEntry *snapshot_processor(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                        const char *name)
{
    const FunctionEntry *found = find(snapshot, (Key){TABLE_FUNCTIONS, schema->id, name})->entry;
    return found != NULL && found->is_processor ? found : NULL;
}

const DomainEntry *snapshot_domain(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                   const char *name)
{
    return find(snapshot, (Key){TABLE_DOMAINS, schema->id, name})->entry;
}

const DomainEntry *snapshot_domain_by_id(const CatalogSnapshot *snapshot, int64_t id)
{
    return (const DomainEntry *)snapshot_entry(snapshot, TABLE_DOMAINS, id);
}

FunctionEntries snapshot_functions(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                   const char *name, Arena *arena)
{
    FunctionEntries found = {0};
    const FunctionEntry *last = find(snapshot, (Key){TABLE_FUNCTIONS, schema->id, name})->entry;
    if (last == NULL || last->is_processor)
        return found;
    for (size_t i = 0; i < snapshot->functions.count; i++) {
        const FunctionEntry *function = snapshot->functions.items[i];
        if (function->schema->id == schema->id && strcmp(function->name, name) == 0)
            list_push_in(arena, &found, function);
    }
    return found;
}

const FunctionEntry *snapshot_function_by_id(const CatalogSnapshot *snapshot, int64_t id)
{
    return (const FunctionEntry *)snapshot_entry(snapshot, TABLE_FUNCTIONS, id);
}

const QueryEntry *snapshot_query_by_id(const CatalogSnapshot *snapshot, const char *id)
{
    return find(snapshot, (Key){BY_QUERY_ID, 0, id})->entry;
}

const QueryEntry *snapshot_query_by_name(const CatalogSnapshot *snapshot, const char *name,
                                         int version)
{
    if (version == 0)
        return find(snapshot, (Key){TABLE_QUERIES, 0, name})->entry;
    for (size_t i = 0; i < snapshot->queries.count; i++) {
        const QueryEntry *query = snapshot->queries.items[i];
        if (!query->internal && query->version == version && strcmp(query->name, name) == 0)
            return query;
    }
    return NULL;
}

const QueryEntry *snapshot_query_of(const CatalogSnapshot *snapshot, const Relation *relation)
{
    return find(snapshot, (Key){BY_CREATED_SINK, relation->id, ""})->entry;
}

const RoleEntry *snapshot_role(const CatalogSnapshot *snapshot, const char *name)
{
    return find(snapshot, (Key){TABLE_ROLES, 0, name})->entry;
}

const RoleEntry *snapshot_role_by_id(const CatalogSnapshot *snapshot, int64_t id)
{
    return (const RoleEntry *)snapshot_entry(snapshot, TABLE_ROLES, id);
}

const GrantEntry *snapshot_grant(const CatalogSnapshot *snapshot, SecurableKind kind,
                                 int64_t object_id, Privilege privilege, const char *grantee)
{
    return find(snapshot, grant_key(kind, object_id, privilege, grantee))->entry;
}
