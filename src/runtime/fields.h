/* Copies a struct's int64_t members to and from a JSON object, by a table that names them once. */
#pragma once

#include "base/common.h"

#include <jansson.h>

/* A table of these ends with a zeroed row. */
typedef struct Field {
    const char *name;
    size_t offset;
} Field;

static inline void fields_save(const Field *fields, const void *from, json_t *object)
{
    for (; fields->name != NULL; fields++) {
        const int64_t *member = (const int64_t *)((const char *)from + fields->offset);
        json_object_set_new(object, fields->name, json_integer(*member));
    }
}

static inline void fields_load(const Field *fields, const json_t *object, void *into)
{
    for (; fields->name != NULL; fields++)
        *(int64_t *)((char *)into + fields->offset) =
            json_integer_value(json_object_get(object, fields->name));
}
