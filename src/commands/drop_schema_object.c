/* DROP SCHEMA_REGISTRY and DROP DESCRIPTOR_SOURCE. Neither takes what uses it along. */
#include "catalog/change.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/task.h"

typedef struct Dropped {
    const RegistryEntry *registry; /* One of these two. */
    const DescriptorSourceEntry *source;
} Dropped;

static bool check_unused(Dropped dropped, const Properties *properties, const char *noun,
                         const char *name, Error *err)
{
    bool is_registry = dropped.registry != NULL;
    if (is_registry ? strcmp(properties_text(properties, REGISTRY_PROPERTY, ""),
                             dropped.registry->name) != 0
                    : !descriptors_come_from(properties, dropped.source))
        return true;
    error_set(err, SQLSTATE_DEPENDENT_OBJECTS, "cannot drop %s \"%s\" because %s \"%s\" uses it",
              is_registry ? "schema registry" : "descriptor source",
              is_registry ? dropped.registry->name : dropped.source->name, noun, name);
    return error_hint(err, "drop that first; or for a store or entity, UPDATE the property to ''");
}

static bool drop_unused(Task *task, Dropped dropped, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    list_each (relation, &snapshot->relations)
        if (!check_unused(dropped, &(*relation)->properties, relation_noun(*relation),
                          (*relation)->name, err))
            return false;
    list_each (topic, &snapshot->topics)
        if (!check_unused(dropped, &(*topic)->properties, "entity", (*topic)->name, err))
            return false;
    list_each (store, &snapshot->stores)
        if (!check_unused(dropped, &(*store)->properties, "store", (*store)->name, err))
            return false;
    return dropped.registry != NULL
               ? catalog_remove_registry(task->catalog, dropped.registry->id, err)
               : catalog_remove_descriptor_source(task->catalog, dropped.source->id, err);
}

static bool drop_schema_objects(Task *task, Error *err)
{
    const Statement *drop = task->statement;
    list_each (name, &drop->names) {
        Dropped dropped = {0};
        if (drop->object == OBJECT_SCHEMA_REGISTRY)
            dropped.registry = resolve_registry(task->context.snapshot, name->name, err);
        else
            dropped.source = resolve_descriptor_source(task->context.snapshot, name->name, err);
        bool exists = dropped.registry != NULL || dropped.source != NULL;
        if (exists ? !drop_unused(task, dropped, err) : !task_skip_if(task, drop->if_exists, err))
            return error_at(err, name->position);
    }
    return true;
}

const Command drop_schema_object_command = {.tag = "DROP",
                                            .tag_names_object = true,
                                            .flags = COMMAND_WRITES,
                                            .change = drop_schema_objects};
