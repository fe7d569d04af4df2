/* The topic of a new stream or changelog, in a store whose topics exist apart from the catalog. */
#include "commands/entities/remote_table.h"
#include "commands/groundwork.h"
#include "commands/relations.h"
#include "runtime/stores.h"

#define SETTING_PREFIX "kafka.topic."
#define CLEANUP_PROPERTY SETTING_PREFIX "cleanup.policy"

static bool describe(Task *errand, const TopicEntry *topic, Entity *out, Error *err)
{
    OpenStore *open = stores_acquire(errand->runtime, topic->store, err);
    bool ok = open != NULL && open->store->class->entities->describe(open->store, topic->name,
                                                                     &errand->arena, out, err);
    stores_release(open);
    return ok;
}

static bool inherit_partitions(Task *errand, const Relation *source, Properties *properties,
                               Error *err)
{
    if (source == NULL || source->topic == NULL ||
        properties_text(properties, PARTITIONS_PROPERTY, NULL) != NULL ||
        properties_text(properties, "kafka.partitions", NULL) != NULL)
        return true;
    Entity entity = {
        .partitions = (int)properties_integer(&source->topic->properties, PARTITIONS_PROPERTY, 0)};
    if (store_is_remote(source->topic->store) && !describe(errand, source->topic, &entity, err))
        return false;
    if (entity.partitions > 0)
        properties_set(properties, &errand->arena, PARTITIONS_PROPERTY,
                       arena_printf(&errand->arena, "%d", entity.partitions));
    return true;
}

/* Retention would silently remove the rows of keys that have not changed for a while. */
static bool add_defaults(Task *errand, const Definition *definition, Properties *properties,
                         Error *err)
{
    if (definition->relation.kind == RELATION_CHANGELOG &&
        properties_text(properties, CLEANUP_PROPERTY, NULL) == NULL)
        properties_set(properties, &errand->arena, CLEANUP_PROPERTY, "compact");
    return inherit_partitions(errand, definition->source, properties, err);
}

static void report_unapplied(Task *errand, const TopicEntry *topic, const Entity *found)
{
    list_each (stated, &topic->properties) {
        if (strncmp(stated->name, SETTING_PREFIX, strlen(SETTING_PREFIX)) != 0 ||
            strcmp(properties_text(&found->settings, stated->name, ""), stated->value) == 0)
            continue;
        Error *notice = task_notice(errand);
        error_format(notice, SQLSTATE_SUCCESS,
                     "property \"%s\" is ignored, as topic \"%s\" already exists", stated->name,
                     topic->name);
        (void)error_hint(notice, "UPDATE ENTITY changes a topic's settings");
    }
}

bool remote_topic_ensure(Task *errand, const Definition *definition, Error *err)
{
    const TopicEntry *topic = &definition->topic;
    if (definition->class == NULL || !definition->class->is_remote)
        return true;
    if (definition->class->tables != NULL)
        return remote_table_ensure(errand, definition, err);
    Properties properties = {0};
    properties_merge(&properties, &errand->arena, &topic->properties);
    Entity found = {0};
    bool exists = describe(errand, topic, &found, err);
    if (exists && properties.count == 0)
        return true;
    if (!exists && (!error_is(err, SQLSTATE_UNDEFINED_TOPIC) ||
                    !add_defaults(errand, definition, &properties, err)))
        return false;
    OpenStore *open = stores_acquire(errand->runtime, topic->store, err);
    bool ok = open != NULL && task_check_wanted(errand, err) &&
              definition->class->entities->create(open->store, topic->name, &properties, true, err);
    stores_release(open);
    if (ok && exists)
        report_unapplied(errand, topic, &found);
    else if (ok)
        error_format(task_notice(errand), SQLSTATE_SUCCESS, "created topic \"%s\" in store \"%s\"",
                     topic->name, topic->store->name);
    return ok;
}
