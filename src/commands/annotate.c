/* COMMENT ON, ALTER RELATION and ALTER QUERY ADD TAG: words for people, which no plan reads. */
#include "base/secrecy.h"
#include "catalog/change.h"
#include "catalog/encoding.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/sql_functions.h"
#include "commands/with.h"
#include "sql/process/resolve.h"

static const PropertySpec alterable_properties[] = {
    {"description", PROPERTY_TEXT, .summary = "What the relation holds."},
    {0},
};

static bool describe_column(Task *task, Relation *relation, const char *text, Error *err)
{
    const int *column;
    int count;
    if (!resolve_columns(relation, &task->statement->column_names, &task->arena, &column, &count,
                         err))
        return false;
    const char **texts = ARENA_ARRAY(&task->arena, const char *, relation->column_count);
    for (int i = 0; relation->column_descriptions != NULL && i < relation->column_count; i++)
        texts[i] = relation->column_descriptions[i];
    texts[*column] = text;
    relation->column_descriptions = texts;
    return true;
}

static bool describe_relation(Task *task, const char *text, Error *err)
{
    const Statement *statement = task->statement;
    const Relation *found = resolve_relation(&task->context, &statement->name, err);
    if (found == NULL)
        return false;
    if (found->schema == NULL)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "cannot change system relation \"%s\"", found->name);
    Relation relation = *found;
    if (statement->object != OBJECT_COLUMN)
        relation.description = text;
    return (statement->object == OBJECT_COLUMN
                ? describe_column(task, &relation, text, err)
                : relation_check_kind(found, statement->object, err)) &&
           catalog_update_relation(task->catalog, &relation, err);
}

static bool describe_function(Task *task, const char *text, Error *err)
{
    const Statement *statement = task->statement;
    const FunctionEntry *found =
        statement->object == OBJECT_PROCESSOR
            ? resolve_processor(&task->context, &statement->name, err)
            : resolve_function(&task->context, &statement->name, statement, err);
    if (found == NULL)
        return false;
    FunctionEntry function = *found;
    function.description = text;
    return catalog_put_function(task->catalog, &function, err);
}

static bool describe_query(Task *task, const char *text, Error *err)
{
    const QueryEntry *found = resolve_query(task->context.snapshot, task->statement, err);
    if (found == NULL)
        return false;
    QueryEntry query = *found;
    query.description = text;
    const char *message = arena_printf(&task->arena, "COMMENT by %s", task->analysis->user);
    return catalog_alter_query(task->catalog, &query, message, err);
}

static const char *null_if_empty(const char *text)
{
    return text != NULL && *text == '\0' ? NULL : text;
}

static bool comment(Task *task, Error *err)
{
    const char *text = null_if_empty(task->statement->comment);
    switch (task->statement->object) {
    case OBJECT_FUNCTION:
    case OBJECT_PROCESSOR:
        return describe_function(task, text, err);
    case OBJECT_QUERY:
        return describe_query(task, text, err);
    default:
        return describe_relation(task, text, err);
    }
}

static bool alter_relation(Task *task, Error *err)
{
    const Properties *changes = &task->statement->properties;
    for (size_t i = 0; i < changes->count; i++) {
        if (property_spec_find(PROPERTY_TABLES(alterable_properties), changes->items[i].name))
            continue;
        error_set(err, SQLSTATE_NOT_SUPPORTED, "altering a relation's \"%s\" is not supported",
                  changes->items[i].name);
        error_hint(err, "only its description can be set");
        return error_at(err, changes->items[i].position);
    }
    return properties_check(changes, PROPERTY_TABLES(alterable_properties), err) &&
           describe_relation(task, null_if_empty(properties_text(changes, "description", "")), err);
}

static bool tag_query(Task *task, Error *err)
{
    Properties added = properties_masked(&task->statement->properties, &task->arena);
    const QueryEntry *found = resolve_query(task->context.snapshot, task->statement, err);
    if (found == NULL)
        return false;
    QueryEntry query = *found;
    query.tags = (Properties){0};
    properties_merge(&query.tags, &task->arena, &found->tags);
    properties_merge(&query.tags, &task->arena, &added);
    const char *message = arena_printf(&task->arena, "ADD TAG by %s: %s", task->analysis->user,
                                       properties_to_json(&added, &task->arena));
    return catalog_alter_query(task->catalog, &query, message, err);
}

const Command comment_command = {"COMMENT", .flags = COMMAND_WRITES, .change = comment};
const Command tag_query_command = {"ALTER QUERY", .flags = COMMAND_WRITES, .change = tag_query};
const Command alter_relation_command = {
    .tag = "ALTER", .tag_names_object = true, .flags = COMMAND_WRITES, .change = alter_relation};
