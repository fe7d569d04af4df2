/* sys.databases, schemas, relations, relation_columns and indexes. */
#include "catalog/encoding.h"
#include "commands/relations.h"
#include "commands/tables.h"
#include "sql/keys.h"
#include "types/type_name.h"

static const Column database_columns[] = {
    {"name", {TYPE_VARCHAR}},
    {"is_default", {TYPE_BOOLEAN}},
    {"owner", {TYPE_VARCHAR}},
    {"created_at", {TYPE_TIMESTAMPTZ}},
};

static bool is_current_database(const Filling *filling, const DatabaseEntry *database)
{
    return strcmp(database->name, filling->task->context.database) == 0;
}

static bool fill_databases(Filling *filling, Error *err UNUSED)
{
    for (size_t i = 0; i < filling->snapshot->databases.count; i++) {
        const DatabaseEntry *database = filling->snapshot->databases.items[i];
        if (!filling_shows(filling, SECURABLE_DATABASE, database))
            continue;
        put_text(filling, database->name);
        put_boolean(filling, is_current_database(filling, database));
        put_text(filling, database->owner);
        put_integer(filling, database->created_us);
    }
    return true;
}

static const Column schema_columns[] = {
    {"name", {TYPE_VARCHAR}},  {"database_name", {TYPE_VARCHAR}},  {"is_default", {TYPE_BOOLEAN}},
    {"owner", {TYPE_VARCHAR}}, {"created_at", {TYPE_TIMESTAMPTZ}},
};

static bool is_in_scope(const Scope *scope, const SchemaEntry *schema)
{
    return (scope->database == NULL || scope->database == schema->database) &&
           (scope->schema == NULL || scope->schema == schema);
}

static bool fill_schemas(Filling *filling, Error *err UNUSED)
{
    for (size_t i = 0; i < filling->snapshot->schemas.count; i++) {
        const SchemaEntry *schema = filling->snapshot->schemas.items[i];
        if (!is_in_scope(&filling->scope, schema) ||
            !filling_shows(filling, SECURABLE_SCHEMA, schema))
            continue;
        put_text(filling, schema->name);
        put_text(filling, schema->database->name);
        put_boolean(filling, is_current_database(filling, schema->database) &&
                                 strcmp(schema->name, filling->task->context.schema) == 0);
        put_text(filling, schema->owner);
        put_integer(filling, schema->created_us);
    }
    return true;
}

static const Column relation_columns[] = {
    {"id", {TYPE_BIGINT}},
    {"name", {TYPE_VARCHAR}},
    {"schema_name", {TYPE_VARCHAR}},
    {"database_name", {TYPE_VARCHAR}},
    {"fqn", {TYPE_VARCHAR}},
    {"relation_type", {TYPE_VARCHAR}},
    {"store_name", {TYPE_VARCHAR}},
    {"topic", {TYPE_VARCHAR}},
    {"primary_key", {TYPE_VARCHAR}},
    {"partition_keys", {TYPE_VARCHAR}},
    {"state", {TYPE_VARCHAR}},
    {"properties", {TYPE_VARCHAR}},
    {"sql", {TYPE_VARCHAR}},
    {"owner", {TYPE_VARCHAR}},
    {"created_at", {TYPE_TIMESTAMPTZ}},
    {"updated_at", {TYPE_TIMESTAMPTZ}},
    {"description", {TYPE_VARCHAR}},
};

static void put_column_names(Filling *filling, const Relation *relation, const int *columns,
                             int count)
{
    Buffer names = {0};
    for (int i = 0; i < count; i++)
        join_text(&names, relation->columns[columns[i]].name);
    put_joined(filling, &names);
}

static void set_if_given(Properties *properties, Arena *arena, const char *name, const char *value)
{
    if (value != NULL)
        properties_set(properties, arena, name, value);
}

static void put_partition_keys(Filling *filling, const Relation *relation)
{
    RecordKey key;
    bool has_key = (relation->kind == RELATION_STREAM || relation->kind == RELATION_CHANGELOG) &&
                   keys_resolve(relation, NULL, filling->arena, &key, &(Error){0}) &&
                   key.columns != NULL;
    put_column_names(filling, relation, has_key ? key.columns : NULL,
                     has_key ? key.field_count : 0);
}

static void put_relation(Filling *filling, const Relation *relation)
{
    const SchemaEntry *schema = relation->schema;
    Properties shown = {0};
    properties_merge(&shown, filling->arena, &relation->properties);
    set_if_given(&shown, filling->arena, "description", relation->description);
    put_integer(filling, relation->id);
    put_text(filling, relation->name);
    put_text(filling, schema->name);
    put_text(filling, schema->database->name);
    put_text(filling, arena_printf(filling->arena, "%s.%s.%s", schema->database->name, schema->name,
                                   relation->name));
    put_text(filling, relation_kind_name(relation->kind));
    put_text(filling, relation->topic == NULL ? NULL : relation->topic->store->name);
    put_text(filling, relation->topic == NULL ? NULL : relation->topic->name);
    put_column_names(filling, relation, relation->key_columns,
                     relation->key_count - relation->hidden_count);
    put_partition_keys(filling, relation);
    put_text(filling, "created");
    put_properties(filling, &shown);
    put_text(filling, relation->sql);
    put_text(filling, relation->owner);
    put_integer(filling, relation->created_us);
    put_integer(filling, relation->updated_us);
    put_text(filling, relation->description);
}

static bool fill_relations(Filling *filling, Error *err UNUSED)
{
    const Scope *scope = &filling->scope;
    for (size_t i = 0; i < filling->snapshot->relations.count; i++) {
        const Relation *relation = filling->snapshot->relations.items[i];
        bool listed =
            relation_is(relation, scope->object) ||
            (scope->object == OBJECT_VIEW && relation->kind == RELATION_MATERIALIZED_VIEW);
        if (is_in_scope(scope, relation->schema) && listed &&
            filling_shows(filling, SECURABLE_RELATION, relation))
            put_relation(filling, relation);
    }
    return true;
}

static const Column column_columns[] = {
    {"relation_id", {TYPE_BIGINT}},  {"relation_name", {TYPE_VARCHAR}},
    {"schema_name", {TYPE_VARCHAR}}, {"database_name", {TYPE_VARCHAR}},
    {"position", {TYPE_INTEGER}},    {"name", {TYPE_VARCHAR}},
    {"type", {TYPE_VARCHAR}},        {"nullable", {TYPE_BOOLEAN}},
    {"properties", {TYPE_VARCHAR}},  {"default_value", {TYPE_VARCHAR}},
    {"description", {TYPE_VARCHAR}},
};

static void put_columns(Filling *filling, const Relation *relation)
{
    const SchemaEntry *schema = relation->schema;
    const char *time = properties_text(&relation->properties, "timestamp", "");
    bool *in_key = ARENA_ARRAY(filling->arena, bool, relation->column_count);
    for (int i = 0; i < relation->key_count; i++)
        in_key[relation->key_columns[i]] = true;
    for (int i = 0; i < relation->column_count - relation->hidden_count; i++) {
        const char *default_value = relation->defaults == NULL ? NULL : relation->defaults[i];
        const char *description =
            relation->column_descriptions == NULL ? NULL : relation->column_descriptions[i];
        const Column *column = &relation->columns[i];
        Properties roles = {0};
        if (in_key[i])
            properties_set(&roles, filling->arena, "primary_key", "true");
        if (column->is_key)
            properties_set(&roles, filling->arena, "key", "true");
        const DomainEntry *domain = snapshot_domain_by_id(filling->snapshot, column->domain_id);
        set_if_given(&roles, filling->arena, "domain", domain == NULL ? NULL : domain->name);
        if (strcmp(column->name, time) == 0)
            properties_set(&roles, filling->arena, "timestamp", "true");
        set_if_given(&roles, filling->arena, "default", default_value);
        set_if_given(&roles, filling->arena, "description", description);
        put_integer(filling, relation->id);
        put_text(filling, relation->name);
        put_text(filling, relation_schema_name(relation));
        put_text(filling, schema == NULL ? NULL : schema->database->name);
        put_integer(filling, i + 1);
        put_text(filling, column->name);
        put_text(filling, type_to_name(column->type, filling->arena));
        put_boolean(filling, !column->not_null);
        put_properties(filling, &roles);
        put_text(filling, default_value);
        put_text(filling, description);
    }
}

static bool fill_columns(Filling *filling, Error *err UNUSED)
{
    if (filling->scope.relation != NULL) {
        put_columns(filling, filling->scope.relation);
        return true;
    }
    list_each (relation, &filling->snapshot->relations)
        if (filling_shows(filling, SECURABLE_RELATION, *relation))
            put_columns(filling, *relation);
    return true;
}

static const Column index_columns[] = {
    {"name", {TYPE_VARCHAR}},          {"schema_name", {TYPE_VARCHAR}},
    {"database_name", {TYPE_VARCHAR}}, {"relation_id", {TYPE_BIGINT}},
    {"relation_name", {TYPE_VARCHAR}}, {"columns", {TYPE_VARCHAR}},
};

static bool fill_indexes(Filling *filling, Error *err UNUSED)
{
    for (size_t i = 0; i < filling->snapshot->indexes.count; i++) {
        const RelationIndex *index = filling->snapshot->indexes.items[i];
        const Relation *relation = index->relation;
        if (!is_in_scope(&filling->scope, relation->schema) ||
            !filling_shows(filling, SECURABLE_RELATION, relation))
            continue;
        put_text(filling, index->name);
        put_text(filling, relation->schema->name);
        put_text(filling, relation->schema->database->name);
        put_integer(filling, relation->id);
        put_text(filling, relation->name);
        put_column_names(filling, relation, index->columns, index->column_count);
    }
    return true;
}

const SystemTable indexes_table = {SYSTEM_RELATION("indexes", index_columns), fill_indexes};
const SystemTable databases_table = {SYSTEM_RELATION("databases", database_columns),
                                     fill_databases};
const SystemTable schemas_table = {SYSTEM_RELATION("schemas", schema_columns), fill_schemas};
const SystemTable relations_table = {SYSTEM_RELATION("relations", relation_columns),
                                     fill_relations};
const SystemTable relation_columns_table = {SYSTEM_RELATION("relation_columns", column_columns),
                                            fill_columns};
