/* Adds, changes and removes everything but queries. */
#include "base/buffer.h"
#include "base/clock.h"
#include "catalog/encoding.h"
#include "catalog/internal.h"
#include "types/type_name.h"

#include <inttypes.h>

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

bool catalog_add_descriptor_source(Catalog *catalog, DescriptorSourceEntry *source, Error *err)
{
    source->created_us = clock_wall_us();
    const char *messages =
        texts_to_json(source->messages, source->message_count, &catalog->scratch);
    return insert(catalog,
                  "INSERT INTO descriptor_sources (name, owner, file, bytes, messages, created_us) "
                  "VALUES (?, ?, ?, ?, ?, ?)",
                  BIND(AS_TEXT(source->name), AS_TEXT(source->owner), AS_TEXT(source->file),
                       AS_BLOB(source->bytes), AS_TEXT(messages), AS_INTEGER(source->created_us)),
                  &source->id, err);
}

/* Inserts the row if its id is 0, and otherwise updates it. */
static bool put_row(Catalog *catalog, const char *table, const char *fields, Bindings bindings,
                    int64_t *id, Error *err)
{
    Buffer marks = {0};
    for (size_t i = 1; i <= bindings.count; i++)
        buffer_printf(&marks, "%s?%zu", i > 1 ? ", " : "", i);
    const char *values = buffer_text(&marks);
    const char *sql =
        *id == 0 ? arena_printf(&catalog->scratch, "INSERT INTO %s (%s) VALUES (%s)", table, fields,
                                values)
                 : arena_printf(&catalog->scratch, "UPDATE %s SET (%s) = (%s) WHERE id = %" PRId64,
                                table, fields, values, *id);
    buffer_deinit(&marks);
    return *id == 0 ? insert(catalog, sql, bindings, id, err)
                    : database_run(catalog->database, sql, bindings, err);
}

/* Touching a row makes its entry anew, and so makes it point to the newest ones. */
static bool touch(Catalog *catalog, const char *table, const char *condition, Error *err)
{
    const char *sql =
        arena_printf(&catalog->scratch, "UPDATE %s SET name = name WHERE %s", table, condition);
    return database_run_script(catalog->database, sql, err);
}

/* The condition that `field` is the id of a row that meets `condition`. */
static const char *refers_to(Catalog *catalog, const char *field, const char *table,
                             const char *condition)
{
    return arena_printf(&catalog->scratch, "%s IN (SELECT id FROM %s WHERE %s)", field, table,
                        condition);
}

static const char *field_is(Catalog *catalog, const char *field, int64_t id)
{
    return arena_printf(&catalog->scratch, "%s = %" PRId64, field, id);
}

static bool touch_indexes(Catalog *catalog, int64_t relation_id, Error *err)
{
    return touch(catalog, "indexes", field_is(catalog, "relation_id", relation_id), err);
}

static bool touch_relations(Catalog *catalog, const char *condition, Error *err)
{
    return touch(catalog, "relations", condition, err) &&
           touch(catalog, "indexes", refers_to(catalog, "relation_id", "relations", condition),
                 err);
}

/* Those whose `field` is the id, and all that is on them. */
static bool touch_topics(Catalog *catalog, const char *field, int64_t id, Error *err)
{
    const char *topics = field_is(catalog, field, id);
    return touch(catalog, "topics", topics, err) &&
           touch_relations(catalog, refers_to(catalog, "topic_id", "topics", topics), err);
}

static bool touch_schemas(Catalog *catalog, const char *field, int64_t id, Error *err)
{
    const char *schemas = field_is(catalog, field, id);
    const char *within = refers_to(catalog, "schema_id", "schemas", schemas);
    return touch(catalog, "schemas", schemas, err) && touch(catalog, "functions", within, err) &&
           touch(catalog, "domains", within, err) && touch_relations(catalog, within, err);
}

static bool put_store(Catalog *catalog, const char *table, StoreEntry *store, Error *err)
{
    Arena *arena = &catalog->scratch;
    store->updated_us = clock_wall_us();
    if (store->id == 0)
        store->created_us = store->updated_us;
    return put_row(catalog, table, "name, type, owner, properties, secrets, created_us, updated_us",
                   BIND(AS_TEXT(store->name), AS_TEXT(store->type), AS_TEXT(store->owner),
                        AS_TEXT(properties_to_json(&store->properties, arena)),
                        AS_TEXT(properties_to_json(&store->secrets, arena)),
                        AS_INTEGER(store->created_us), AS_INTEGER(store->updated_us)),
                   &store->id, err);
}

bool catalog_put_store(Catalog *catalog, StoreEntry *store, Error *err)
{
    return put_store(catalog, "stores", store, err) &&
           touch_topics(catalog, "store_id", store->id, err);
}

bool catalog_put_registry(Catalog *catalog, RegistryEntry *registry, Error *err)
{
    return put_store(catalog, "schema_registries", registry, err);
}

bool catalog_put_topic(Catalog *catalog, TopicEntry *topic, Error *err)
{
    bool is_new = topic->id == 0;
    if (is_new)
        topic->created_us = clock_wall_us();
    return put_row(catalog, "topics", "store_id, name, owner, is_entity, properties, created_us",
                   BIND(AS_INTEGER(topic->store->id), AS_TEXT(topic->name), AS_TEXT(topic->owner),
                        AS_INTEGER(topic->is_entity),
                        AS_TEXT(properties_to_json(&topic->properties, &catalog->scratch)),
                        AS_INTEGER(topic->created_us)),
                   &topic->id, err) &&
           (is_new || touch_topics(catalog, "id", topic->id, err));
}

static bool put_relation(Catalog *catalog, Relation *relation, Error *err)
{
    Arena *arena = &catalog->scratch;
    int count = relation->column_count;
    const char *key = positions_to_json(relation->key_columns, relation->key_count, arena);
    return put_row(
        catalog, "relations",
        "schema_id, name, owner, kind, columns, hidden_count, defaults, column_descriptions, "
        "key_columns, append_only, keeps_order, topic_id, created_topic, properties, "
        "fixed_schemas, sql, database_name, schema_name, uses, description, created_us, updated_us",
        BIND(AS_INTEGER(relation->schema->id), AS_TEXT(relation->name), AS_TEXT(relation->owner),
             AS_TEXT(relation_kind_name(relation->kind)),
             AS_TEXT(columns_to_json(relation->columns, count, arena)),
             AS_INTEGER(relation->hidden_count),
             AS_TEXT(texts_to_json(relation->defaults, count, arena)),
             AS_TEXT(texts_to_json(relation->column_descriptions, count, arena)),
             AS_TEXT(relation->keyed ? key : NULL), AS_INTEGER(relation->append_only),
             AS_INTEGER(relation->keeps_order),
             relation->topic == NULL ? AS_TEXT(NULL) : AS_INTEGER(relation->topic->id),
             AS_INTEGER(relation->created_topic),
             AS_TEXT(properties_to_json(&relation->properties, arena)),
             AS_TEXT(properties_to_json(&relation->fixed_schemas, arena)), AS_TEXT(relation->sql),
             AS_TEXT(relation->made_in_database), AS_TEXT(relation->made_in_schema),
             AS_TEXT(dependencies_to_json(&relation->uses, arena)), AS_TEXT(relation->description),
             AS_INTEGER(relation->created_us), AS_INTEGER(relation->updated_us)),
        &relation->id, err);
}

bool catalog_add_relation(Catalog *catalog, Relation *relation, Error *err)
{
    relation->id = 0;
    relation->created_us = relation->updated_us = clock_wall_us();
    return put_relation(catalog, relation, err);
}

bool catalog_update_relation(Catalog *catalog, Relation *relation, Error *err)
{
    relation->updated_us = clock_wall_us();
    return put_relation(catalog, relation, err) && touch_indexes(catalog, relation->id, err);
}

bool catalog_add_index(Catalog *catalog, RelationIndex *index, Error *err)
{
    const char *columns = positions_to_json(index->columns, index->column_count, &catalog->scratch);
    return insert(catalog, "INSERT INTO indexes (relation_id, name, columns) VALUES (?, ?, ?)",
                  BIND(AS_INTEGER(index->relation->id), AS_TEXT(index->name), AS_TEXT(columns)),
                  &index->id, err);
}

bool catalog_add_domain(Catalog *catalog, DomainEntry *domain, Error *err)
{
    domain->created_us = clock_wall_us();
    return put_row(catalog, "domains", "schema_id, name, owner, type, created_us",
                   BIND(AS_INTEGER(domain->schema->id), AS_TEXT(domain->name),
                        AS_TEXT(domain->owner),
                        AS_TEXT(type_to_name(domain->type, &catalog->scratch)),
                        AS_INTEGER(domain->created_us)),
                   &domain->id, err);
}

bool catalog_put_function(Catalog *catalog, FunctionEntry *function, Error *err)
{
    Arena *arena = &catalog->scratch;
    if (function->id == 0)
        function->created_us = clock_wall_us();
    const char *result = function->is_processor
                             ? columns_to_json(function->columns, function->column_count, arena)
                             : type_to_name(function->result, arena);
    return put_row(
        catalog, "functions",
        "schema_id, name, owner, parameters, result, sql, database_name, schema_name, uses, "
        "description, created_us, is_processor, properties",
        BIND(AS_INTEGER(function->schema->id), AS_TEXT(function->name), AS_TEXT(function->owner),
             AS_TEXT(columns_to_json(function->parameters, function->parameter_count, arena)),
             AS_TEXT(result), AS_TEXT(function->sql), AS_TEXT(function->made_in_database),
             AS_TEXT(function->made_in_schema),
             AS_TEXT(dependencies_to_json(&function->uses, arena)), AS_TEXT(function->description),
             AS_INTEGER(function->created_us), AS_INTEGER(function->is_processor),
             AS_TEXT(properties_to_json(&function->properties, arena))),
        &function->id, err);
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

bool catalog_remove_registry(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "schema_registries", id, err);
}

bool catalog_remove_descriptor_source(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "descriptor_sources", id, err);
}

bool catalog_remove_topic(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "topics", id, err);
}

bool catalog_remove_relation(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "relations", id, err);
}

bool catalog_remove_domain(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "domains", id, err);
}

bool catalog_remove_index(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "indexes", id, err);
}

bool catalog_remove_function(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "functions", id, err);
}

bool catalog_remove_role(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "roles", id, err);
}

bool catalog_remove_grant(Catalog *catalog, int64_t id, Error *err)
{
    return remove_row(catalog, "grants", id, err);
}

bool catalog_put_role(Catalog *catalog, RoleEntry *role, Error *err)
{
    if (role->id == 0)
        role->created_us = clock_wall_us();
    const char *member_of =
        texts_to_json(role->member_of.items, (int)role->member_of.count, &catalog->scratch);
    return put_row(
        catalog, "roles", "name, owner, kind, verifier, default_role, member_of, created_us",
        BIND(AS_TEXT(role->name), AS_TEXT(role->owner), AS_TEXT(role_kind_name(role->kind)),
             AS_TEXT(role->verifier), AS_TEXT(role->default_role), AS_TEXT(member_of),
             AS_INTEGER(role->created_us)),
        &role->id, err);
}

bool catalog_put_grant(Catalog *catalog, const GrantEntry *grant, Error *err)
{
    return database_run(
        catalog->database,
        "INSERT INTO grants (kind, object_id, privilege, grantee, grantor, grantable) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET grantor = ?5, grantable = ?6",
        BIND(AS_TEXT(securable_kind_name(grant->kind)), AS_INTEGER(grant->object_id),
             AS_TEXT(privilege_name(grant->privilege)), AS_TEXT(grant->grantee),
             AS_TEXT(grant->grantor), AS_INTEGER(grant->grantable)),
        err);
}

bool catalog_clear_grant_option(Catalog *catalog, int64_t id, Error *err)
{
    return database_run(catalog->database, "UPDATE grants SET grantable = 0 WHERE id = ?",
                        BIND(AS_INTEGER(id)), err);
}

/* Makes the entries that point to the object point to its new one. */
static bool touch_dependents(Catalog *catalog, Securable object, Error *err)
{
    switch (object.kind) {
    case SECURABLE_DATABASE:
        return touch_schemas(catalog, "database_id", object.id, err);
    case SECURABLE_SCHEMA:
        return touch_schemas(catalog, "id", object.id, err);
    case SECURABLE_STORE:
        return touch_topics(catalog, "store_id", object.id, err);
    case SECURABLE_TOPIC:
        return touch_topics(catalog, "id", object.id, err);
    case SECURABLE_RELATION:
        return touch_indexes(catalog, object.id, err);
    default:
        return true;
    }
}

bool catalog_set_owner(Catalog *catalog, Securable object, const char *owner, Error *err)
{
    const char *sql = arena_printf(&catalog->scratch, "UPDATE %s SET owner = ? WHERE rowid = ?",
                                   table_name(securable_table(object.kind)));
    return database_run(catalog->database, sql, BIND(AS_TEXT(owner), AS_INTEGER(object.id)), err) &&
           touch_dependents(catalog, object, err);
}
