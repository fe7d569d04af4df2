/* CREATE, UPDATE and DROP ENTITY. A store that keeps its own topics is changed first, and then the
 * catalog. */
#include "catalog/change.h"
#include "commands/definition.h"
#include "commands/entities/entity.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/topic_rules.h"
#include "commands/with.h"

static const PropertySpec descriptor_properties[] = {
    {KEY_DESCRIPTOR_PROPERTY, PROPERTY_TEXT, .summary = "The Protobuf message of the keys."},
    {VALUE_DESCRIPTOR_PROPERTY, PROPERTY_TEXT, .summary = "The Protobuf message of the values."},
    {"key.descriptor", PROPERTY_TEXT, .summary = "The same as " KEY_DESCRIPTOR_PROPERTY "."},
    {"value.descriptor", PROPERTY_TEXT, .summary = "The same as " VALUE_DESCRIPTOR_PROPERTY "."},
    {0},
};

typedef struct Request {
    NamedEntity entity;
    Properties settings; /* The stated ones that are the store's. */
    Properties kept;     /* All that the catalog is to have. */
    Properties ignored;
} Request;

static void keep(Request *request, const char *name, const char *value, Arena *arena)
{
    properties_set(&request->kept, arena, name, value);
    for (size_t i = request->kept.count; i-- > 0;)
        if (*request->kept.items[i].value == '\0')
            list_remove(&request->kept, i);
}

static bool read_request(Task *task, Request *out, Error *err)
{
    Arena *arena = &task->arena;
    Properties given = {0};
    *out = (Request){0};
    const NamedEntity *entity = &out->entity;
    if (!entity_resolve(task, &out->entity, err) ||
        !with_accept(&task->statement->properties,
                     PROPERTY_TABLES(descriptor_properties, entity->class->topic_properties,
                                     foreign_properties),
                     arena, &given, &out->ignored, err))
        return false;
    if (entity->topic != NULL)
        properties_merge(&out->kept, arena, &entity->topic->properties);
    list_each (property, &given) {
        if (property_spec_find(PROPERTY_TABLES(descriptor_properties), property->name) != NULL) {
            bool of_key = *property->name == 'k';
            keep(out, of_key ? KEY_DESCRIPTOR_PROPERTY : VALUE_DESCRIPTOR_PROPERTY, property->value,
                 arena);
            continue;
        }
        list_push_in(arena, &out->settings, *property);
        if (entity->class->entities == NULL)
            keep(out, property->name, property->value, arena);
    }
    return descriptors_complete(task->context.snapshot, &out->kept, arena, err);
}

static bool refuse_action(const NamedEntity *entity, const char *action, Error *err)
{
    return error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot %s an entity in store \"%s\" of type %s",
                     action, entity->store->name, entity->class->name);
}

static bool check_unused(const Task *task, const NamedEntity *entity, Error *err)
{
    const Relation *user = entity_user(task->context.snapshot, entity);
    if (user == NULL)
        return true;
    error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
              "cannot drop entity \"%s\" because %s \"%s\" is on it", entity->name,
              relation_noun(user), user->name);
    return error_hint(err, "drop the relation first");
}

static bool apply_in_store(Task *errand, const Request *request, Store *store, Error *err)
{
    const NamedEntity *entity = &request->entity;
    const EntityClass *entities = entity->class->entities;
    const Properties *settings = &request->settings;
    switch (errand->statement->kind) {
    case STATEMENT_CREATE_ENTITY:
        return entities->create == NULL
                   ? refuse_action(entity, "create", err)
                   : entities->create(store, entity->name, settings, false, err);
    case STATEMENT_UPDATE_ENTITY:
        if (settings->count == 0)
            return entities->describe(store, entity->name, &errand->arena, &(Entity){0}, err);
        return entities->update == NULL ? refuse_action(entity, "change the settings of", err)
                                        : entities->update(store, entity->name, settings, err);
    default:
        return entities->drop == NULL
                   ? refuse_action(entity, "drop", err)
                   : check_unused(errand, entity, err) && entities->drop(store, entity->name, err);
    }
}

static bool may_skip(const Statement *statement, const Error *err)
{
    return (statement->if_not_exists && error_is(err, SQLSTATE_DUPLICATE_OBJECT)) ||
           (statement->if_exists && error_is(err, SQLSTATE_UNDEFINED_TOPIC));
}

/* Its output is the store, unless the statement is skipped. */
static bool change_store(Task *errand, Error *err)
{
    Request request;
    if (!read_request(errand, &request, err))
        return false;
    const NamedEntity *entity = &request.entity;
    if (entity->class->entities == NULL)
        return true;
    OpenStore *open = stores_acquire(errand->runtime, entity->store, err);
    bool ok = open != NULL && task_check_wanted(errand, err) &&
              apply_in_store(errand, &request, open->store, err);
    stores_release(open);
    errand->output = ok ? entity->store : NULL;
    /* What the catalog has of a topic that someone else deleted must not stay for ever. */
    if (!ok && errand->statement->kind == STATEMENT_DROP_ENTITY && entity->topic != NULL &&
        error_is(err, SQLSTATE_UNDEFINED_TOPIC)) {
        errand->output = entity->store;
        return task_skip_if(errand, true, err);
    }
    return ok || task_skip_if(errand, may_skip(errand->statement, err), err);
}

static bool check_owned_update(const Task *task, const Request *request, Error *err)
{
    const NamedEntity *entity = &request->entity;
    if (properties_integer(&request->kept, PARTITIONS_PROPERTY, 1) !=
        properties_integer(&entity->topic->properties, PARTITIONS_PROPERTY, 1))
        return refuse_action(entity, "change the partitions of", err);
    list_each (relation, &task->context.snapshot->relations)
        if ((*relation)->topic == entity->topic &&
            !topic_check_retention(*relation, &request->kept, err))
            return false;
    return true;
}

static bool put_entity(Task *task, Request *request, Error *err)
{
    const NamedEntity *entity = &request->entity;
    TopicEntry topic = {0, entity->store, entity->name, task->analysis->user};
    if (entity->topic != NULL)
        topic = *entity->topic;
    if (entity->topic == NULL && entity->class->owns_topics &&
        properties_text(&request->kept, PARTITIONS_PROPERTY, NULL) == NULL)
        keep(request, PARTITIONS_PROPERTY, "1", &task->arena);
    /* An UPDATE leaves a local topic to go with the relation that made it. */
    topic.is_entity |= entity->topic == NULL || !entity->class->owns_topics;
    topic.properties = request->kept;
    with_report_ignored(task, &request->ignored);
    return catalog_put_topic(task->catalog, &topic, err);
}

/* For a store whose topics the catalog alone knows. */
static bool check_existence(const Task *task, const Request *request, Error *err)
{
    const NamedEntity *entity = &request->entity;
    StatementKind kind = task->statement->kind;
    if (kind == STATEMENT_CREATE_ENTITY)
        return entity->topic == NULL || error_set(err, SQLSTATE_DUPLICATE_OBJECT,
                                                  "entity \"%s\" already exists in store \"%s\"",
                                                  entity->name, entity->store->name);
    if (entity->topic == NULL)
        return entity_refuse_missing(entity, err);
    return kind == STATEMENT_UPDATE_ENTITY ? check_owned_update(task, request, err)
                                           : check_unused(task, entity, err);
}

static bool change_catalog(Task *task, Error *err)
{
    Request request;
    if (!read_request(task, &request, err))
        return false;
    const NamedEntity *entity = &request.entity;
    const StoreEntry *asked = task->input;
    if (entity->class->entities == NULL && !check_existence(task, &request, err))
        return task_skip_if(task, may_skip(task->statement, err), err);
    if (entity->class->entities != NULL && (asked == NULL || asked->id != entity->store->id))
        return error_set(err, SQLSTATE_OBJECT_IN_USE,
                         "store \"%s\" was replaced by another statement", entity->store->name);
    if (task->statement->kind != STATEMENT_DROP_ENTITY)
        return put_entity(task, &request, err);
    return entity->topic == NULL || topic_user(task->context.snapshot, entity->topic) != NULL ||
           catalog_remove_topic(task->catalog, entity->topic->id, err);
}

static Progress step_define(Execution *execution, Output *out UNUSED, Error *err)
{
    Progress progress = entity_ask_store(execution, change_store, err);
    if (progress != PROGRESS_DONE ||
        (execution->errand != NULL && execution->errand->output == NULL))
        return progress;
    return task_change_catalog(execution, change_catalog, err);
}

#define DEFINES .flags = COMMAND_WRITES, .step = step_define

const Command create_entity_command = {"CREATE ENTITY", DEFINES};
const Command update_entity_command = {"ALTER ENTITY", DEFINES};
const Command drop_entity_command = {"DROP ENTITY", DEFINES};
