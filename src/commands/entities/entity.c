#include "commands/entities/entity.h"

#include "base/clock.h"
#include "commands/relations.h"
#include "commands/topic_rules.h"

bool entity_resolve(const Task *task, NamedEntity *out, Error *err)
{
    const Statement *statement = task->statement;
    const CatalogSnapshot *snapshot = task->context.snapshot;
    const StoreEntry *store =
        resolve_store(snapshot, statement->store ?: task->analysis->store, err);
    if (store == NULL || !topic_check_name(statement->name.name, err))
        return false;
    *out = (NamedEntity){statement->name.name, store, store_class_of(store),
                         snapshot_topic(snapshot, store, statement->name.name)};
    return true;
}

bool entity_refuse_missing(const NamedEntity *entity, Error *err)
{
    return error_set(err, SQLSTATE_UNDEFINED_TOPIC, "entity \"%s\" does not exist in store \"%s\"",
                     entity->name, entity->store->name);
}

TopicEntry entity_topic(const NamedEntity *entity)
{
    return entity->topic != NULL
               ? *entity->topic
               : (TopicEntry){0, entity->store, entity->name, .created_us = clock_wall_us()};
}

const Relation *entity_user(const CatalogSnapshot *snapshot, const NamedEntity *entity)
{
    bool has_folders = entity->class->entities != NULL;
    list_each (relation, &snapshot->relations) {
        const TopicEntry *topic = (*relation)->topic;
        if (topic == NULL || topic->store != entity->store ||
            !slice_starts_with(slice_of(entity->name), slice_of(topic->name)))
            continue;
        char next = entity->name[strlen(topic->name)];
        if (next == '\0' || (has_folders && next == '/'))
            return *relation;
    }
    return NULL;
}

bool entity_needs_errand(const Analysis *analysis)
{
    const StoreEntry *store =
        snapshot_store(analysis->context.snapshot, analysis->statement->store ?: analysis->store);
    return store != NULL && store_class_of(store)->entities != NULL;
}

Progress entity_ask_store(Execution *execution, TaskWork errand, Error *err)
{
    return entity_needs_errand(execution->analysis) ? task_run_errand(execution, errand, NULL, err)
                                                    : PROGRESS_DONE;
}

static bool check_in_store(Task *errand, Error *err)
{
    NamedEntity entity;
    if (!entity_resolve(errand, &entity, err))
        return false;
    const EntityClass *entities = entity.class->entities;
    OpenStore *open = stores_acquire(errand->runtime, entity.store, err);
    bool ok = open != NULL &&
              (entities == NULL ||
               entities->describe(open->store, entity.name, &errand->arena, &(Entity){0}, err));
    stores_release(open);
    return ok;
}

typedef struct Opening {
    NamedEntity *entity;
    OpenTopic **open;
} Opening;

static bool open_topic(Task *task, Error *err)
{
    const Opening *opening = task->input;
    NamedEntity *entity = opening->entity;
    if (!entity_resolve(task, entity, err))
        return false;
    if (entity->topic == NULL && entity->class->entities == NULL)
        return entity_refuse_missing(entity, err);
    /* Another store's topic must stay open when the last relation on it is dropped. */
    *opening->open = entity->class->entities == NULL
                         ? topics_acquire(task->runtime, entity->topic, err)
                         : topics_open_unlisted(task->runtime, entity_topic(entity), err);
    return *opening->open != NULL;
}

Progress entity_open(Execution *execution, NamedEntity *entity, OpenTopic **open, Error *err)
{
    Progress progress = entity_ask_store(execution, check_in_store, err);
    if (progress != PROGRESS_DONE)
        return progress;
    const Opening *opening =
        execution->task != NULL
            ? NULL
            : arena_copy(&execution->arena, &(Opening){entity, open}, sizeof(Opening));
    return task_run(execution, open_topic, opening, true, err);
}
