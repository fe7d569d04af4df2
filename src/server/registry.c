#include "server/registry.h"

#include <search.h>
#include <string.h>

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void *registry_find(const Registry *registry, const char *name)
{
    void *const *node = tfind(&name, &registry->root, by_name);
    return node == NULL ? NULL : *node;
}

void registry_add_take(Registry *registry, void *object)
{
    void *const *node = tsearch(object, &registry->root, by_name);
    INVARIANT(node != NULL && *node == object);
    registry->count++;
}

bool registry_remove(Registry *registry, const char *name)
{
    void *object = registry_find(registry, name);
    if (object == NULL)
        return false;
    tdelete(object, &registry->root, by_name);
    registry->count--;
    registry->destroy(object);
    return true;
}

void registry_clear(Registry *registry)
{
    tdestroy(registry->root, registry->destroy);
    *registry = (Registry){.destroy = registry->destroy};
}
