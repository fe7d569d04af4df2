#include "commands/entities/remote_table.h"

#include "runtime/stores.h"
#include "sql/relational/remote_table.h"

#define DATABASE_PROPERTY "postgresql.db.name"
#define SCHEMA_PROPERTY "postgresql.schema.name"
#define TABLE_PROPERTY "postgresql.table.name"

const PropertySpec remote_table_properties[] = {
    {"store", PROPERTY_TEXT, .summary = "The store that holds the table."},
    {DATABASE_PROPERTY, PROPERTY_TEXT, .summary = "The store's database, as a check."},
    {SCHEMA_PROPERTY, PROPERTY_TEXT, .summary = "The table's schema there."},
    {TABLE_PROPERTY, PROPERTY_TEXT, .summary = "The table's name there."},
    {0},
};

bool remote_table_place(const Statement *create, Arena *arena, Definition *definition, Error *err)
{
    const char *store = definition->topic.store->name;
    bool holds_tables = definition->class->tables != NULL;
    if (statement_creates_remote_table(create) && !holds_tables) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "a table in store \"%s\" is not supported", store);
        return error_hint(err,
                          "tables live in store \"%s\" or in PostgreSQL; elsewhere, use a stream "
                          "or changelog",
                          LOCAL_STORE_NAME);
    }
    if (!holds_tables)
        return true;
    if (create->object != OBJECT_TABLE) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "a %s in store \"%s\" of type %s is not supported",
                  object_kind_name(create->object), store, definition->class->name);
        return error_hint(err, "use CREATE TABLE to write or look up rows; to follow a table's "
                               "changes, read Debezium's records from Kafka");
    }
    const char *schema = properties_text(&create->properties, SCHEMA_PROPERTY, "public");
    definition->topic.name =
        arena_printf(arena, "%s.%s", schema,
                     properties_text(&create->properties, TABLE_PROPERTY, create->name.name));
    return strchr(schema, '.') == NULL ||
           error_set(err, SQLSTATE_NOT_SUPPORTED,
                     "a schema with a dot in its name is not supported");
}

void remote_table_complete(Definition *definition, Arena *arena)
{
    Relation *table = &definition->relation;
    Column *columns = arena_copy(arena, table->columns, sizeof(Column) * table->column_count);
    for (int i = 0; definition->plan != NULL && i < table->column_count; i++)
        columns[i].not_null = false;
    /* So a NULL key is one bad row, rather than a write that the database refuses whole. */
    for (int i = 0; i < table->key_count; i++)
        columns[table->key_columns[i]].not_null = true;
    table->columns = columns;
    table->kind = RELATION_REMOTE_TABLE;
}

bool remote_table_check_stays(const Definition *definition, const Relation *old, Error *err)
{
    return old->kind != RELATION_REMOTE_TABLE ||
           (definition->topic.store->id == old->topic->store->id &&
            strcmp(definition->topic.name, old->topic->name) == 0) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "cannot move table \"%s\" from \"%s\" in store \"%s\"", old->name,
                     old->topic->name, old->topic->store->name);
}

bool remote_table_take_columns(Task *errand, const Definition *definition, const Statement **create,
                               Error *err)
{
    Arena *arena = &errand->arena;
    TableShape shape;
    OpenStore *open = stores_acquire(errand->runtime, definition->topic.store, err);
    bool ok = open != NULL && definition->class->tables->describe(
                                  open->store, definition->topic.name, arena, &shape, err);
    stores_release(open);
    if (!ok)
        return error_is(err, SQLSTATE_UNDEFINED_TOPIC) &&
               error_hint(err, "list its columns to create it");
    Statement *copy = arena_copy(arena, *create, sizeof *copy);
    *create = copy;
    for (const Column *column = shape.columns; column < shape.columns + shape.column_count;
         column++)
        list_push_in(arena, &copy->columns, ((ColumnDefinition){*column}));
    for (int i = 0; i < shape.key_count; i++)
        list_push_in(arena, &copy->key, ((Name){.name = shape.columns[shape.key_columns[i]].name}));
    return true;
}

bool remote_table_ensure(Task *errand, const Definition *definition, Error *err)
{
    const Relation *table = &definition->relation;
    const TopicEntry *topic = &definition->topic;
    TableRequest request = {
        topic->name,
        properties_text(&table->properties, DATABASE_PROPERTY, NULL),
        {table->columns, table->column_count, table->keyed, table->key_columns, table->key_count},
        .is_for_query = definition->plan != NULL && definition->plan->continuous,
    };
    bool created;
    OpenStore *open = stores_acquire(errand->runtime, topic->store, err);
    bool ok = open != NULL && task_check_wanted(errand, err) &&
              definition->class->tables->ensure(open->store, &request, &created, err);
    stores_release(open);
    if (ok && (created || definition->plan != NULL))
        error_format(task_notice(errand), SQLSTATE_SUCCESS,
                     created ? "created table \"%s\" in store \"%s\""
                             : "table \"%s\" already exists in store \"%s\", and keeps its rows",
                     topic->name, topic->store->name);
    return ok;
}
