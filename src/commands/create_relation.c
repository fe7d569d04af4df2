/* CREATE of every kind of relation, with and without AS SELECT. */
#include "commands/create_relation.h"

#include "catalog/change.h"
#include "commands/format_definition.h"
#include "commands/groundwork.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/topic_rules.h"
#include "commands/with.h"
#include "runtime/topics.h"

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

static const char *name_topic_of(Task *task, const Relation *table, const StoreEntry *store)
{
    const char *stem = arena_printf(&task->arena, "table:%s.%s.%s", table->schema->database->name,
                                    table->schema->name, table->name);
    const char *name = stem;
    for (int number = 2; snapshot_topic(task->context.snapshot, store, name) != NULL; number++)
        name = arena_printf(&task->arena, "%s:%d", stem, number);
    return name;
}

/* How another store's topic is read and written is for the first relation on it to say. */
static bool take_over_entity(Task *task, const TopicEntry *entity, TopicEntry *topic, Error *err)
{
    topic->owner = entity->owner;
    topic->is_entity = entity->is_entity;
    descriptors_copy(&topic->properties, &entity->properties, &task->arena);
    return catalog_remove_topic(task->catalog, entity->id, err);
}

static bool attach_topic(Task *task, Definition *definition, Error *err)
{
    Relation *relation = &definition->relation;
    TopicEntry *topic = &definition->topic;
    if (relation->kind == RELATION_TABLE)
        topic->name = name_topic_of(task, relation, topic->store);
    topic->owner = relation->owner;
    const TopicEntry *known = snapshot_topic(task->context.snapshot, topic->store, topic->name);
    bool renews = known != NULL && !definition->class->owns_topics &&
                  topic_user(task->context.snapshot, known) == NULL;
    if (renews && !take_over_entity(task, known, topic, err))
        return false;
    relation->topic = renews ? NULL : known;
    if (relation->topic != NULL)
        return topic_check_not_of_table(task->context.snapshot, relation->topic, err) &&
               definition_check_topic(definition, relation->topic, err) &&
               topic_check_retention(relation, &relation->topic->properties, err);
    relation->topic = topic;
    relation->created_topic = true;
    default_partitions(definition, &task->arena);
    return topic_check_retention(relation, &topic->properties, err) &&
           topics_check_topic(task->runtime, topic->store, topic->name, &topic->properties, err) &&
           catalog_put_topic(task->catalog, topic, err);
}

static bool starts_query(const Definition *definition)
{
    return definition->plan != NULL && definition->plan->continuous &&
           definition->relation.kind != RELATION_VIEW;
}

bool relation_add(Task *task, Definition *definition, Error *err)
{
    Relation *relation = &definition->relation;
    with_report_ignored(task, &definition->ignored);
    relation->owner = task->analysis->user;
    if (!format_take_schemas(relation, groundwork_of(task).fixed_schemas, err))
        return false;
    QueryDraft draft = {definition->plan, relation, definition->query_properties, definition->uses};
    return (definition->class == NULL || attach_topic(task, definition, err)) &&
           catalog_add_relation(task->catalog, relation, err) &&
           (relation->kind != RELATION_TABLE || table_add_keeper(task, relation, err)) &&
           (!starts_query(definition) || task->context.assembly != NULL ||
            query_define(task, &draft, err));
}

/* One that was found to be so at its analysis is create_table.c's to fill. */
static bool refuse_snapshot(const Task *task, Error *err)
{
    if (task->context.assembly == NULL)
        return error_set(err, SQLSTATE_WRONG_STATE,
                         "a relation was dropped while the table was being created");
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "a write within an application must be a continuous query");
    return error_at(err, task->statement->position);
}

bool relation_create(Task *task, Error *err)
{
    const Statement *create = groundwork_of(task).statement;
    const CatalogSnapshot *snapshot = task->context.snapshot;
    const SchemaEntry *schema = resolve_schema_of(&task->context, &create->name, err);
    if (schema == NULL)
        return false;
    const Relation *old = snapshot_relation(snapshot, schema, create->name.name);
    if (old != NULL && create->or_replace)
        return relation_replace(task, old, err);
    if (!relation_check_name_free(snapshot, schema, create->name.name, err))
        return task_skip_if(task, create->if_not_exists, err);

    Definition definition;
    if (!definition_read(&task->context, create, task->analysis->store, &definition, err))
        return false;
    if (create->object == OBJECT_TABLE && definition.plan != NULL && !starts_query(&definition))
        return refuse_snapshot(task, err);
    return relation_add(task, &definition, err);
}

static Progress step_create_relation(Execution *execution, Output *out UNUSED, Error *err)
{
    return groundwork_then_change(execution, relation_create, err);
}

const Command create_relation_command = {.tag = "CREATE",
                                         .tag_names_object = true,
                                         .flags = COMMAND_WRITES,
                                         .step = step_create_relation};
