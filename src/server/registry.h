/* Owned objects by name, in a balanced tree. An object's first member is its `char *name`. Start
 * from `(Registry){.destroy = ...}`. One thread at a time. */
#pragma once

#include "base/common.h"

typedef struct Registry {
    void (*destroy)(void *object);
    void *root;
    size_t count;
} Registry;

/* Returns NULL if there is none. */
void *registry_find(const Registry *registry, const char *name);
/* Its name is not in use. */
void registry_add_take(Registry *registry, void *object);
/* Destroys the object. Returns whether there was one. */
bool registry_remove(Registry *registry, const char *name);
void registry_clear(Registry *registry);
