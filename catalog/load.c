#include "catalog/load.h"

#include "catalog/encoding.h"
#include "types/type_name.h"

#include <inttypes.h>
#include <stdio.h>

/* Reads a row's fields from left to right. */
typedef struct Fields {
    sqlite3_stmt *row;
    int next;
    Arena *arena;
    const CatalogSnapshot *snapshot; /* Complete in the earlier tables. */
} Fields;

static int64_t next_integer(Fields *fields)
{
    return sqlite3_column_int64(fields->row, fields->next++);
}

/* Valid until the next row. NULL reads as "". */
static const char *next_borrowed(Fields *fields)
{
    const char *text = (const char *)sqlite3_column_text(fields->row, fields->next++);
    return text == NULL ? "" : text;
}

static const char *next_text(Fields *fields)
{
    return arena_strdup(fields->arena,
                        (const char *)sqlite3_column_text(fields->row, fields->next++));
}

static Slice next_blob(Fields *fields)
{
    const char *data = sqlite3_column_blob(fields->row, fields->next);
    size_t length = (size_t)sqlite3_column_bytes(fields->row, fields->next++);
    return arena_slice(fields->arena, (Slice){data, length});
}

static const void *next_reference(Fields *fields, Table table)
{
    return snapshot_entry(fields->snapshot, table, next_integer(fields));
}

static bool next_properties(Fields *fields, Properties *out)
{
    return properties_from_json(next_borrowed(fields), fields->arena, out);
}

static bool next_uses(Fields *fields, Dependencies *out)
{
    return dependencies_from_json(next_borrowed(fields), fields->arena, out);
}

static bool read_database(Fields *fields, Entry *entry)
{
    DatabaseEntry *database = &entry->database;
    database->id = entry->row_id;
    database->name = next_text(fields);
    database->owner = next_text(fields);
    database->created_us = next_integer(fields);
    return true;
}

static bool read_schema(Fields *fields, Entry *entry)
{
    SchemaEntry *schema = &entry->schema;
    schema->id = entry->row_id;
    schema->database = next_reference(fields, TABLE_DATABASES);
    schema->name = next_text(fields);
    schema->owner = next_text(fields);
    schema->created_us = next_integer(fields);
    return schema->database != NULL;
}

static bool read_store(Fields *fields, Entry *entry)
{
    StoreEntry *store = &entry->store;
    store->id = entry->row_id;
    store->name = next_text(fields);
    store->type = next_text(fields);
    store->owner = next_text(fields);
    store->created_us = next_integer(fields);
    store->updated_us = next_integer(fields);
    return next_properties(fields, &store->properties) && next_properties(fields, &store->secrets);
}

static bool read_descriptor_source(Fields *fields, Entry *entry)
{
    DescriptorSourceEntry *source = &entry->descriptor_source;
    source->id = entry->row_id;
    source->name = next_text(fields);
    source->owner = next_text(fields);
    source->file = next_text(fields);
    source->bytes = next_blob(fields);
    source->created_us = next_integer(fields);
    source->message_count = (int)next_integer(fields);
    return texts_from_json(next_borrowed(fields), source->message_count, fields->arena,
                           &source->messages);
}

static bool read_topic(Fields *fields, Entry *entry)
{
    TopicEntry *topic = &entry->topic;
    topic->id = entry->row_id;
    topic->store = next_reference(fields, TABLE_STORES);
    topic->name = next_text(fields);
    topic->owner = next_text(fields);
    topic->is_entity = next_integer(fields);
    topic->created_us = next_integer(fields);
    return topic->store != NULL && next_properties(fields, &topic->properties);
}

static bool next_key(Fields *fields, Relation *relation)
{
    const char *text = next_borrowed(fields);
    relation->keyed = *text != '\0';
    return !relation->keyed || positions_from_json(text, relation->column_count, fields->arena,
                                                   &relation->key_columns, &relation->key_count);
}

static bool next_columns(Fields *fields, Relation *relation)
{
    Arena *arena = fields->arena;
    int *count = &relation->column_count;
    return columns_from_json(next_borrowed(fields), arena, &relation->columns, count) &&
           texts_from_json(next_borrowed(fields), *count, arena, &relation->defaults) &&
           texts_from_json(next_borrowed(fields), *count, arena, &relation->column_descriptions);
}

static bool read_relation(Fields *fields, Entry *entry)
{
    Relation *relation = &entry->relation;
    relation->id = entry->row_id;
    relation->schema = next_reference(fields, TABLE_SCHEMAS);
    relation->name = next_text(fields);
    relation->owner = next_text(fields);
    relation->append_only = next_integer(fields);
    relation->keeps_order = next_integer(fields);
    relation->topic = next_reference(fields, TABLE_TOPICS);
    relation->created_topic = next_integer(fields);
    relation->sql = next_text(fields);
    relation->hidden_count = (int)next_integer(fields);
    relation->description = next_text(fields);
    relation->made_in_database = next_text(fields);
    relation->made_in_schema = next_text(fields);
    relation->created_us = next_integer(fields);
    relation->updated_us = next_integer(fields);
    return relation->schema != NULL &&
           relation_kind_from_name(next_borrowed(fields), &relation->kind) &&
           next_columns(fields, relation) && next_key(fields, relation) &&
           next_properties(fields, &relation->properties) && next_uses(fields, &relation->uses) &&
           next_properties(fields, &relation->fixed_schemas) &&
           (relation->topic == NULL) ==
               (relation->kind == RELATION_MATERIALIZED_VIEW || relation->kind == RELATION_VIEW);
}

static bool read_index(Fields *fields, Entry *entry)
{
    RelationIndex *index = &entry->index;
    index->id = entry->row_id;
    index->relation = next_reference(fields, TABLE_RELATIONS);
    index->name = next_text(fields);
    return index->relation != NULL &&
           positions_from_json(next_borrowed(fields), index->relation->column_count, fields->arena,
                               &index->columns, &index->column_count);
}

static bool read_domain(Fields *fields, Entry *entry)
{
    DomainEntry *domain = &entry->domain;
    domain->id = entry->row_id;
    domain->schema = next_reference(fields, TABLE_SCHEMAS);
    domain->name = next_text(fields);
    domain->owner = next_text(fields);
    domain->created_us = next_integer(fields);
    return domain->schema != NULL && type_parse(next_borrowed(fields), &domain->type, &(Error){0});
}

static bool read_function(Fields *fields, Entry *entry)
{
    FunctionEntry *function = &entry->function;
    function->id = entry->row_id;
    function->schema = next_reference(fields, TABLE_SCHEMAS);
    function->name = next_text(fields);
    function->owner = next_text(fields);
    function->sql = next_text(fields);
    function->made_in_database = next_text(fields);
    function->made_in_schema = next_text(fields);
    function->description = next_text(fields);
    function->created_us = next_integer(fields);
    function->is_processor = next_integer(fields);
    if (function->schema == NULL || !next_uses(fields, &function->uses) ||
        !next_properties(fields, &function->properties) ||
        !columns_from_json(next_borrowed(fields), fields->arena, &function->parameters,
                           &function->parameter_count))
        return false;
    const char *result = next_borrowed(fields);
    Error ignored;
    return function->is_processor ? columns_from_json(result, fields->arena, &function->columns,
                                                      &function->column_count)
                                  : type_parse(result, &function->result, &ignored);
}

static bool read_query(Fields *fields, Entry *entry)
{
    QueryEntry *query = &entry->query;
    (void)snprintf(query->id, sizeof query->id, "%s", next_borrowed(fields));
    query->number = entry->row_id;
    query->name = next_text(fields);
    query->version = (int)next_integer(fields);
    query->owner = next_text(fields);
    query->sql = next_text(fields);
    query->database = next_text(fields);
    query->schema = next_text(fields);
    query->time_zone = next_text(fields);
    query->sink_id = next_integer(fields);
    query->created_sink = next_integer(fields);
    query->internal = next_integer(fields);
    query->first_id = next_text(fields);
    query->replaced = next_integer(fields);
    query->description = next_text(fields);
    query->bounds = next_text(fields);
    query->error = next_text(fields);
    query->run = next_integer(fields);
    query->restarts = next_integer(fields);
    query->created_us = next_integer(fields);
    query->updated_us = next_integer(fields);
    return query_state_from_name(next_borrowed(fields), &query->state) &&
           query_state_from_name(next_borrowed(fields), &query->intended_state) &&
           integers_from_json(next_borrowed(fields), fields->arena, &query->source_ids,
                              &query->source_count) &&
           integers_from_json(next_borrowed(fields), fields->arena, &query->more_sink_ids,
                              &query->more_sink_count) &&
           next_properties(fields, &query->properties) && next_properties(fields, &query->tags) &&
           next_uses(fields, &query->uses);
}

static bool read_role(Fields *fields, Entry *entry)
{
    RoleEntry *role = &entry->role;
    role->id = entry->row_id;
    role->name = next_text(fields);
    role->owner = next_text(fields);
    role->verifier = next_text(fields);
    role->default_role = next_text(fields);
    role->created_us = next_integer(fields);
    int count = (int)next_integer(fields);
    const char *const *names;
    if (!texts_from_json(next_borrowed(fields), count, fields->arena, &names))
        return false;
    for (int i = 0; i < count; i++)
        list_push_in(fields->arena, &role->member_of, names[i]);
    return role_kind_from_name(next_borrowed(fields), &role->kind);
}

static bool read_grant(Fields *fields, Entry *entry)
{
    GrantEntry *grant = &entry->grant;
    grant->id = entry->row_id;
    grant->object_id = next_integer(fields);
    grant->grantee = next_text(fields);
    grant->grantor = next_text(fields);
    grant->grantable = next_integer(fields);
    return securable_kind_from_name(next_borrowed(fields), &grant->kind) &&
           privilege_from_name(next_borrowed(fields), &grant->privilege);
}

#define STORE_FIELDS "name, type, owner, created_us, updated_us, properties, secrets"

static const struct {
    const char *name, *fields;
    bool (*read)(Fields *fields, Entry *entry);
} tables[TABLE_COUNT] = {
    [TABLE_DATABASES] = {"databases", "name, owner, created_us", read_database},
    [TABLE_SCHEMAS] = {"schemas", "database_id, name, owner, created_us", read_schema},
    [TABLE_STORES] = {"stores", STORE_FIELDS, read_store},
    [TABLE_REGISTRIES] = {"schema_registries", STORE_FIELDS, read_store},
    [TABLE_DESCRIPTOR_SOURCES] =
        {"descriptor_sources",
         "name, owner, file, bytes, created_us, json_array_length(messages), messages",
         read_descriptor_source},
    [TABLE_TOPICS] = {"topics", "store_id, name, owner, is_entity, created_us, properties",
                      read_topic},
    [TABLE_RELATIONS] = {"relations",
                         "schema_id, name, owner, append_only, keeps_order, topic_id, "
                         "created_topic, sql, hidden_count, description, database_name, "
                         "schema_name, created_us, updated_us, kind, columns, defaults, "
                         "column_descriptions, key_columns, properties, uses, fixed_schemas",
                         read_relation},
    [TABLE_INDEXES] = {"indexes", "relation_id, name, columns", read_index},
    [TABLE_DOMAINS] = {"domains", "schema_id, name, owner, created_us, type", read_domain},
    [TABLE_FUNCTIONS] = {"functions",
                         "schema_id, name, owner, sql, database_name, schema_name, description, "
                         "created_us, is_processor, uses, properties, parameters, result",
                         read_function},
    [TABLE_QUERIES] = {"queries",
                       "id, name, version, owner, sql, database_name, schema_name, time_zone, "
                       "sink_id, created_sink, internal, first_id, replaced, description, bounds, "
                       "error, run, restarts, created_us, updated_us, state, intended_state, "
                       "source_ids, more_sink_ids, properties, tags, uses",
                       read_query},
    [TABLE_ROLES] = {"roles",
                     "name, owner, verifier, default_role, created_us, "
                     "json_array_length(member_of), member_of, kind",
                     read_role},
    [TABLE_GRANTS] = {"grants", "object_id, grantee, grantor, grantable, kind, privilege",
                      read_grant},
};

const char *table_name(Table table)
{
    return tables[table].name;
}

typedef struct Loader {
    sqlite3 *database;
    CatalogSnapshot *snapshot;
    Table table;
} Loader;

static bool add_row(void *context, sqlite3_stmt *row, Error *err)
{
    Loader *loader = context;
    Entry *entry = NEW(Entry);
    entry->row_id = sqlite3_column_int64(row, 0);
    Fields fields = {row, 1, &entry->arena, loader->snapshot};
    snapshot_add(loader->snapshot, loader->table, entry);
    return tables[loader->table].read(&fields, entry) ||
           error_set(err, SQLSTATE_DATA_CORRUPTED,
                     "row %" PRId64 " of catalog table \"%s\" is damaged", entry->row_id,
                     tables[loader->table].name);
}

static bool load_rows(Loader *loader, int64_t first, int64_t last, Error *err)
{
    char *sql = memory_printf("SELECT rowid, %s FROM %s WHERE rowid BETWEEN ? AND ? ORDER BY rowid",
                              tables[loader->table].fields, tables[loader->table].name);
    bool ok = database_select(loader->database, sql, BIND(AS_INTEGER(first), AS_INTEGER(last)),
                              add_row, loader, err);
    free(sql);
    return ok;
}

static int compare_ids(const void *left_id, const void *right_id)
{
    int64_t left = *(const int64_t *)left_id, right = *(const int64_t *)right_id;
    return (left > right) - (left < right);
}

/* A changed row that is no longer there has been deleted. */
static bool merge_rows(Loader *loader, const EntryList *old, RowIds *changed, Error *err)
{
    if (changed->count > 0)
        qsort(changed->items, changed->count, sizeof(int64_t), compare_ids);
    size_t at = 0;
    for (size_t i = 0; i < changed->count; i++) {
        int64_t id = changed->items[i];
        if (i > 0 && id == changed->items[i - 1])
            continue;
        for (; at < old->count && old->items[at]->row_id <= id; at++)
            if (old->items[at]->row_id < id)
                snapshot_add(loader->snapshot, loader->table, old->items[at]);
        if (!load_rows(loader, id, id, err))
            return false;
    }
    for (; at < old->count; at++)
        snapshot_add(loader->snapshot, loader->table, old->items[at]);
    return true;
}

const CatalogSnapshot *load_snapshot(sqlite3 *database, const CatalogSnapshot *previous,
                                     ChangedRows *changed, uint64_t version, Error *err)
{
    Loader loader = {database, snapshot_create(version)};
    bool ok = true;
    for (; ok && loader.table < TABLE_COUNT; loader.table++)
        ok = previous == NULL ? load_rows(&loader, 0, INT64_MAX, err)
                              : merge_rows(&loader, snapshot_entries(previous, loader.table),
                                           &changed->tables[loader.table], err);
    if (ok && !snapshot_seal(loader.snapshot))
        ok = error_set(err, SQLSTATE_DATA_CORRUPTED, "the catalog lacks the local store");
    if (ok)
        return loader.snapshot;
    snapshot_release(loader.snapshot);
    return NULL;
}

static void note_change(void *context, int operation UNUSED, const char *schema UNUSED,
                        const char *name, sqlite3_int64 row_id)
{
    ChangedRows *changed = context;
    for (Table table = 0; table < TABLE_COUNT; table++)
        if (strcmp(tables[table].name, name) == 0)
            list_push(&changed->tables[table], row_id);
}

void load_watch(sqlite3 *database, ChangedRows *changed)
{
    sqlite3_update_hook(database, note_change, changed);
}
