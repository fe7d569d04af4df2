/* Adds and removes everything but queries. */
#include "base/clock.h"
#include "catalog/encoding.h"
#include "catalog/internal.h"

static bool insert(Catalog *catalog, const char *sql, Bindings bindings, int64_t *id, Error *err)
{
    if (!database_run(catalog->database, sql, bindings, err))
        return false;
    *id = sqlite3_last_insert_rowid(catalog->database);
    return true;
}

bool catalog_add_database(Catalog *catalog, DatabaseEntry *database, Error *err)
{
    database->created_us = clock_wall_us();
    return insert(
        catalog, "INSERT INTO databases (name, owner, created_us) VALUES (?, ?, ?)",
        BIND(AS_TEXT(database->name), AS_TEXT(database->owner), AS_INTEGER(database->created_us)),
        &database->id, err);
}

bool catalog_add_schema(Catalog *catalog, SchemaEntry *schema, Error *err)
{
    schema->created_us = clock_wall_us();
    return insert(catalog,
                  "INSERT INTO schemas (database_id, name, owner, created_us) VALUES (?, ?, ?, ?)",
                  BIND(AS_INTEGER(schema->database->id), AS_TEXT(schema->name),
                       AS_TEXT(schema->owner), AS_INTEGER(schema->created_us)),
                  &schema->id, err);
}

bool catalog_add_store(Catalog *catalog, StoreEntry *store, Error *err)
{
    store->created_us = clock_wall_us();
    const char *properties = properties_to_json(&store->properties, &catalog->scratch);
    return insert(
        catalog,
        "INSERT INTO stores (name, type, owner, properties, created_us) VALUES (?, ?, ?, ?, ?)",
        BIND(AS_TEXT(store->name), AS_TEXT(store->type), AS_TEXT(store->owner), AS_TEXT(properties),
             AS_INTEGER(store->created_us)),
        &store->id, err);
}

bool catalog_add_topic(Catalog *catalog, TopicEntry *topic, Error *err)
{
    topic->created_us = clock_wall_us();
    const char *properties = properties_to_json(&topic->properties, &catalog->scratch);
    return insert(catalog,
                  "INSERT INTO topics (store_id, name, properties, created_us) VALUES (?, ?, ?, ?)",
                  BIND(AS_INTEGER(topic->store->id), AS_TEXT(topic->name), AS_TEXT(properties),
                       AS_INTEGER(topic->created_us)),
                  &topic->id, err);
}

static const char *key_to_json(const Relation *relation, Arena *arena)
{
    if (!relation->keyed)
        return NULL;
    int64_t *columns = ARENA_ARRAY(arena, int64_t, relation->key_count);
    for (int i = 0; i < relation->key_count; i++)
        columns[i] = relation->key_columns[i];
    return integers_to_json(columns, relation->key_count, arena);
}

bool catalog_add_relation(Catalog *catalog, Relation *relation, Error *err)
{
    Arena *arena = &catalog->scratch;
    relation->created_us = clock_wall_us();
    return insert(
        catalog,
        "INSERT INTO relations (schema_id, name, owner, kind, columns, key_columns, append_only,"
        "    keeps_order, topic_id, created_topic, properties, sql, created_us)"
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        BIND(AS_INTEGER(relation->schema->id), AS_TEXT(relation->name), AS_TEXT(relation->owner),
             AS_TEXT(relation_kind_name(relation->kind)),
             AS_TEXT(columns_to_json(relation->columns, relation->column_count, arena)),
             AS_TEXT(key_to_json(relation, arena)), AS_INTEGER(relation->append_only),
             AS_INTEGER(relation->keeps_order),
             relation->topic == NULL ? AS_TEXT(NULL) : AS_INTEGER(relation->topic->id),
             AS_INTEGER(relation->created_topic),
             AS_TEXT(properties_to_json(&relation->properties, arena)), AS_TEXT(relation->sql),
             AS_INTEGER(relation->created_us)),
        &relation->id, err);
}

static bool remove_row(Catalog *catalog, const char *table, int64_t id, Error *err)
{
    const char *sql = arena_printf(&catalog->scratch, "DELETE FROM %s WHERE id = ?", table);
    return database_run(catalog->database, sql, BIND(AS_INTEGER(id)), err);
}

bool catalog_remove_database(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "databases", id, err);
}

bool catalog_remove_schema(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "schemas", id, err);
}

bool catalog_remove_store(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "stores", id, err);
}

bool catalog_remove_topic(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "topics", id, err);
}

bool catalog_remove_relation(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "relations", id, err);
}

bool catalog_set_user(Catalog *catalog, const char *name, const char *verifier, Error *err)
{
    bool ok = catalog_begin(catalog, err) &&
              database_run(catalog->database,
                           "INSERT INTO users (name, verifier) VALUES (?1, ?2)"
                           "ON CONFLICT (name) DO UPDATE SET verifier = ?2",
                           BIND(AS_TEXT(name), AS_TEXT(verifier)), err);
    return catalog_end_quietly(catalog, ok, err);
}
