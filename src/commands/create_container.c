/* CREATE DATABASE and CREATE SCHEMA. */
#include "catalog/change.h"
#include "commands/task.h"

static bool create_database(Task *task, Error *err)
{
    DatabaseEntry database = {.name = task->statement->name.name, .owner = task->analysis->user};
    if (snapshot_database(task->context.snapshot, database.name) != NULL)
        return task_refuse_duplicate(task, SQLSTATE_DUPLICATE_DATABASE, "database", err);
    SchemaEntry schema = {
        .database = &database, .name = DEFAULT_SCHEMA_NAME, .owner = database.owner};
    return catalog_add_database(task->catalog, &database, err) &&
           catalog_add_schema(task->catalog, &schema, err);
}

static bool is_reserved(const char *schema)
{
    return strcmp(schema, SYSTEM_SCHEMA_NAME) == 0 || schema_is_postgres(schema) ||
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
        return task_refuse_duplicate(task, SQLSTATE_DUPLICATE_SCHEMA, "schema", err);
    return catalog_add_schema(task->catalog, &schema, err);
}

const Command create_database_command = {"CREATE DATABASE", .flags = COMMAND_WRITES,
                                         .change = create_database};
const Command create_schema_command = {"CREATE SCHEMA", .flags = COMMAND_WRITES,
                                       .change = create_schema};
