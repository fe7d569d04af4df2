/* CREATE DATABASE, SCHEMA and STORE. */
#include "catalog/change.h"
#include "commands/with.h"
#include "runtime/stores.h"

static const PropertySpec type_properties[] = {
    {"type", PROPERTY_TEXT, .summary = "The kind of store."},
    {"access_region", PROPERTY_IGNORED, .summary = "Applies only to DeltaStream's cloud."},
    {0},
};

static bool refuse_or_skip(Task *task, const char *sqlstate, const char *noun, Error *err)
{
    error_set(err, sqlstate, "%s \"%s\" already exists", noun, task->statement->name.name);
    return task_skip_if(task, task->statement->if_not_exists, err);
}

static bool create_database(Task *task, Error *err)
{
    DatabaseEntry database = {.name = task->statement->name.name, .owner = task->analysis->user};
    if (snapshot_database(task->context.snapshot, database.name) != NULL)
        return refuse_or_skip(task, SQLSTATE_DUPLICATE_DATABASE, "database", err);
    SchemaEntry schema = {
        .database = &database, .name = DEFAULT_SCHEMA_NAME, .owner = database.owner};
    return catalog_add_database(task->catalog, &database, err) &&
           catalog_add_schema(task->catalog, &schema, err);
}

static bool is_reserved(const char *schema)
{
    return strcmp(schema, SYSTEM_SCHEMA_NAME) == 0 || strcmp(schema, "information_schema") == 0 ||
           slice_starts_with(slice_of(schema), slice_of("pg_"));
}

static bool create_schema(Task *task, Error *err)
{
    const Name *name = &task->statement->name;
    Name database = {.name = name->database ?: task->context.database, .position = name->position};
    SchemaEntry schema = {.database = resolve_database(&task->context, &database, err),
                          .name = name->name,
                          .owner = task->analysis->user};
    if (schema.database == NULL)
        return false;
    if (is_reserved(schema.name)) {
        error_set(err, SQLSTATE_RESERVED_NAME, "schema name \"%s\" is reserved", schema.name);
        return error_at(err, name->position);
    }
    if (snapshot_schema(task->context.snapshot, schema.database, schema.name) != NULL)
        return refuse_or_skip(task, SQLSTATE_DUPLICATE_SCHEMA, "schema", err);
    return catalog_add_schema(task->catalog, &schema, err);
}

static const StoreClass *read_class(const Properties *properties, Error *err)
{
    const char *type = properties_text(properties, "type", NULL);
    if (type == NULL) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "a store needs property \"type\"");
        error_hint(err, "for example, WITH ('type' = FILE)");
        return NULL;
    }
    const StoreClass *class = store_class_find(type, err);
    if (class == NULL || !class->owns_topics)
        return class;
    error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot create a store of type %s", class->name);
    error_hint(err, "use store \"%s\", which every server has", LOCAL_STORE_NAME);
    return NULL;
}

static bool create_store(Task *task, Error *err)
{
    const Statement *create = task->statement;
    StoreEntry store = {.name = create->name.name, .owner = task->analysis->user};
    if (snapshot_store(task->context.snapshot, store.name) != NULL)
        return refuse_or_skip(task, SQLSTATE_DUPLICATE_OBJECT, "store", err);
    const StoreClass *class = read_class(&create->properties, err);
    Properties kept = {0}, ignored = {0};
    if (class == NULL ||
        !with_accept(&create->properties, PROPERTY_TABLES(type_properties, class->store_properties),
                     &task->arena, &kept, &ignored, err))
        return false;
    with_report_ignored(task, &ignored);
    store.type = class->name;
    for (size_t i = 0; i < kept.count; i++)
        if (strcmp(kept.items[i].name, "type") != 0)
            list_push_in(&task->arena, &store.properties, kept.items[i]);
    return stores_try(task->runtime, class, store.name, &store.properties, err) &&
           catalog_put_store(task->catalog, &store, err);
}

const Command create_database_command = {"CREATE DATABASE", .flags = COMMAND_WRITES,
                                         .change = create_database};
const Command create_schema_command = {"CREATE SCHEMA", .flags = COMMAND_WRITES,
                                       .change = create_schema};
const Command create_store_command = {"CREATE STORE", .flags = COMMAND_WRITES,
                                      .change = create_store};
