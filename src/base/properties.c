#include "base/properties.h"

#include "base/buffer.h"
#include "base/suggest.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

static const char *const boolean_choices[] = {"false", "true", NULL};

static Property *find(const Properties *properties, const char *name)
{
    for (size_t i = 0; i < properties->count; i++)
        if (strcmp(properties->items[i].name, name) == 0)
            return &properties->items[i];
    return NULL;
}

static int choice_index(const char *const *choices, const char *value)
{
    for (int i = 0; choices[i] != NULL; i++)
        if (strcasecmp(choices[i], value) == 0)
            return i;
    return -1;
}

const PropertySpec *property_spec_find(const PropertySpec *const *tables, const char *name)
{
    for (; *tables != NULL; tables++) {
        for (const PropertySpec *spec = *tables; spec->name != NULL; spec++) {
            Slice known = slice_of(spec->name);
            if (known.data[known.length - 1] == '.' ? slice_starts_with(slice_of(name), known)
                                                    : strcmp(name, spec->name) == 0)
                return spec;
        }
    }
    return NULL;
}

static bool refuse_name(const char *name, const PropertySpec *const *tables, Error *err)
{
    Suggestion suggestion = {.typed = name};
    for (; *tables != NULL; tables++)
        for (const PropertySpec *spec = *tables; spec->name != NULL; spec++) {
            suggestion_consider(&suggestion, spec->name);
            /* A last part alone, as "format" for "value.format", is as near as a name can be. */
            const char *dot = strrchr(spec->name, '.');
            if (dot != NULL && strcmp(dot + 1, name) == 0 &&
                (suggestion.nearest == NULL || suggestion.distance > 0))
                suggestion = (Suggestion){.typed = name, .nearest = spec->name};
        }
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown property \"%s\"", name);
    return suggestion_hint(&suggestion, err);
}

static bool refuse_value(const Property *property, Error *err)
{
    return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "invalid value \"%s\" for property \"%s\"", property->value, property->name);
}

static bool check_choice(const Property *property, const char *const *choices, Error *err)
{
    if (choice_index(choices, property->value) >= 0)
        return true;
    Buffer listed = {0};
    for (int i = 0; choices[i] != NULL; i++)
        buffer_printf(&listed, "%s%s", i > 0 ? ", " : "", choices[i]);
    refuse_value(property, err);
    error_hint(err, "use one of: %s", buffer_text(&listed));
    buffer_deinit(&listed);
    return false;
}

static bool check_integer(const Property *property, const PropertySpec *spec, Error *err)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(property->value, &end, 10);
    if (errno == 0 && end != property->value && *end == '\0' && number >= spec->min &&
        number <= spec->max)
        return true;
    refuse_value(property, err);
    return error_hint(err, "use a whole number from %" PRId64 " to %" PRId64, spec->min, spec->max);
}

static bool check_one(const Properties *properties, const Property *property,
                      const PropertySpec *const *tables, Error *err)
{
    const PropertySpec *spec = property_spec_find(tables, property->name);
    if (spec == NULL)
        return refuse_name(property->name, tables, err);
    if (find(properties, property->name) != property)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "property \"%s\" is given more than once", property->name);
    switch (spec->kind) {
    case PROPERTY_INTEGER:
        return check_integer(property, spec, err);
    case PROPERTY_BOOLEAN:
        return check_choice(property, boolean_choices, err);
    case PROPERTY_CHOICE:
        return check_choice(property, spec->choices, err);
    default:
        return true;
    }
}

bool properties_check(const Properties *properties, const PropertySpec *const *tables, Error *err)
{
    for (size_t i = 0; i < properties->count; i++)
        if (!check_one(properties, &properties->items[i], tables, err))
            return error_at(err, properties->items[i].position);
    return true;
}

const char *properties_text(const Properties *properties, const char *name, const char *fallback)
{
    const Property *property = find(properties, name);
    return property == NULL ? fallback : property->value;
}

int64_t properties_integer(const Properties *properties, const char *name, int64_t fallback)
{
    const Property *property = find(properties, name);
    return property == NULL ? fallback : strtoll(property->value, NULL, 10);
}

bool properties_boolean(const Properties *properties, const char *name, bool fallback)
{
    return properties_choice(properties, name, boolean_choices, fallback) == 1;
}

int properties_choice(const Properties *properties, const char *name, const char *const *choices,
                      int fallback)
{
    const Property *property = find(properties, name);
    return property == NULL ? fallback : choice_index(choices, property->value);
}

void properties_set(Properties *properties, Arena *arena, const char *name, const char *value)
{
    Property copy = {arena_strdup(arena, name), arena_strdup(arena, value), 0};
    Property *existing = find(properties, name);
    if (existing != NULL)
        *existing = copy;
    else
        list_push_in(arena, properties, copy);
}

void properties_merge(Properties *properties, Arena *arena, const Properties *overrides)
{
    for (size_t i = 0; i < overrides->count; i++)
        properties_set(properties, arena, overrides->items[i].name, overrides->items[i].value);
}
