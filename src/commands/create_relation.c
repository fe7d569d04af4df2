/* CREATE STREAM, CHANGELOG and MATERIALIZED VIEW, with and without AS SELECT. */
#include "catalog/change.h"
#include "commands/definition.h"
#include "commands/queries.h"
#include "commands/with.h"
#include "runtime/topics.h"

static bool check_same_topic(const TopicEntry *existing, const Properties *stated, Error *err)
{
    for (size_t i = 0; i < stated->count; i++) {
        const Property *property = &stated->items[i];
        const char *value = properties_text(&existing->properties, property->name, NULL);
        if (value != NULL && strcmp(value, property->value) == 0)
            continue;
        if (value == NULL)
            error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "topic \"%s\" already exists, without property \"%s\"", existing->name,
                      property->name);
        else
            error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "topic \"%s\" already exists, with '%s' = %s", existing->name, property->name,
                      value);
        return error_hint(err, "leave the property out to share the topic, or name another with "
                               "'topic' = '...'");
    }
    return true;
}

/* Retention would silently remove the rows of keys that have not changed for a while. */
static bool check_retention(const Relation *relation, const TopicEntry *topic, Error *err)
{
    if (relation->kind != RELATION_CHANGELOG ||
        (properties_integer(&topic->properties, "topic.retention.ms", -1) < 0 &&
         properties_integer(&topic->properties, "topic.retention.bytes", -1) < 0))
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "changelog \"%s\" cannot use a topic with retention", relation->name);
    return error_detail(err, "a changelog keeps the latest row of every key, however old");
}

static void default_partitions(Definition *definition, Arena *arena)
{
    Properties *properties = &definition->topic.properties;
    if (!definition->class->owns_topics ||
        properties_text(properties, PARTITIONS_PROPERTY, NULL) != NULL)
        return;
    const TopicEntry *source = definition->source == NULL ? NULL : definition->source->topic;
    properties_set(properties, arena, PARTITIONS_PROPERTY,
                   source == NULL ? "1"
                                  : properties_text(&source->properties, PARTITIONS_PROPERTY, "1"));
}

static bool attach_topic(Task *task, Definition *definition, Error *err)
{
    Relation *relation = &definition->relation;
    TopicEntry *topic = &definition->topic;
    relation->topic = snapshot_topic(task->context.snapshot, topic->store, topic->name);
    if (relation->topic != NULL)
        return check_same_topic(relation->topic, &topic->properties, err) &&
               check_retention(relation, relation->topic, err);
    relation->topic = topic;
    relation->created_topic = true;
    default_partitions(definition, &task->arena);
    return check_retention(relation, topic, err) &&
           topics_check_topic(task->runtime, topic->store, topic->name, &topic->properties, err) &&
           catalog_add_topic(task->catalog, topic, err);
}

static bool create_relation(Task *task, Error *err)
{
    const Statement *create = task->statement;
    const SchemaEntry *schema = resolve_schema_of(&task->context, &create->name, err);
    if (schema == NULL)
        return false;
    if (snapshot_relation(task->context.snapshot, schema, create->name.name) != NULL) {
        error_set(err, SQLSTATE_DUPLICATE_TABLE, "relation \"%s\" already exists",
                  create->name.name);
        return task_skip_if(task, create->if_not_exists, err);
    }

    Definition definition;
    Relation *relation = &definition.relation;
    if (!definition_read(&task->context, create, task->analysis->store, &definition, err))
        return false;
    with_report_ignored(task, &definition.ignored);
    relation->owner = task->analysis->user;
    return (definition.class == NULL || attach_topic(task, &definition, err)) &&
           catalog_add_relation(task->catalog, relation, err) &&
           (definition.plan == NULL ||
            query_define(task, definition.plan, relation, &definition.query_properties, err));
}

const Command create_relation_command = {
    .tag = "CREATE", .tag_names_object = true, .flags = COMMAND_WRITES, .change = create_relation};
