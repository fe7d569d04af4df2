#include "commands/schema_objects.h"

#include <strings.h>

static const char *const descriptor_properties[] = {KEY_DESCRIPTOR_PROPERTY,
                                                    VALUE_DESCRIPTOR_PROPERTY};

/* It suggests no name, as that might be of something that the role may not see. */
static bool refuse_missing(const char *noun, const char *name, const char *listing, Error *err)
{
    error_set(err, SQLSTATE_UNDEFINED_OBJECT, "%s \"%s\" does not exist", noun, name);
    return error_hint(err, "LIST %s shows those that you may see", listing);
}

const RegistryEntry *resolve_registry(const CatalogSnapshot *snapshot, const char *name, Error *err)
{
    const RegistryEntry *found = snapshot_registry(snapshot, name);
    if (found != NULL)
        return found;
    refuse_missing("schema registry", name, "SCHEMA_REGISTRIES", err);
    return NULL;
}

const char *registry_name_for(const Properties *properties, const StoreEntry *store)
{
    return properties_text(properties, REGISTRY_PROPERTY,
                           properties_text(&store->properties, REGISTRY_PROPERTY, NULL));
}

const DescriptorSourceEntry *resolve_descriptor_source(const CatalogSnapshot *snapshot,
                                                       const char *name, Error *err)
{
    const DescriptorSourceEntry *found = snapshot_descriptor_source(snapshot, name);
    if (found != NULL)
        return found;
    refuse_missing("descriptor source", name, "DESCRIPTOR_SOURCES", err);
    return NULL;
}

/* What follows the source's name and a dot, or NULL. */
static const char *after_source(const char *name, const DescriptorSourceEntry *source)
{
    size_t length = strlen(source->name);
    return strncmp(name, source->name, length) == 0 && name[length] == '.' ? name + length + 1
                                                                           : NULL;
}

static bool ends_in_parts(const char *full_name, const char *tail)
{
    size_t length = strlen(full_name), tail_length = strlen(tail);
    return length >= tail_length && strcmp(full_name + length - tail_length, tail) == 0 &&
           (length == tail_length || full_name[length - tail_length - 1] == '.');
}

bool resolve_descriptor(const CatalogSnapshot *snapshot, const char *name, Descriptor *out,
                        Error *err)
{
    size_t fitting = 0;
    list_each (listed, &snapshot->descriptor_sources) {
        const DescriptorSourceEntry *source = *listed;
        const char *within = after_source(name, source);
        for (int i = 0; i < source->message_count; i++) {
            const char *message = source->messages[i];
            if (!ends_in_parts(message, name) &&
                (within == NULL || !ends_in_parts(message, within)))
                continue;
            *out = (Descriptor){source, message};
            if (within != NULL && strcmp(message, within) == 0)
                return true;
            fitting++;
        }
    }
    if (fitting == 0)
        return refuse_missing("descriptor", name, "DESCRIPTORS", err);
    if (fitting == 1)
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "descriptor name \"%s\" is ambiguous", name);
    return error_hint(err, "write it in full, such as '%s.%s'", out->source->name, out->message);
}

bool descriptors_complete(const CatalogSnapshot *snapshot, Properties *properties, Arena *arena,
                          Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(descriptor_properties); i++) {
        const char *name = properties_text(properties, descriptor_properties[i], NULL);
        Descriptor found;
        if (name == NULL)
            continue;
        if (!resolve_descriptor(snapshot, name, &found, err))
            return false;
        properties_set(properties, arena, descriptor_properties[i],
                       arena_printf(arena, "%s.%s", found.source->name, found.message));
    }
    return true;
}

void descriptors_copy(Properties *to, const Properties *from, Arena *arena)
{
    for (size_t i = 0; i < LENGTH_OF(descriptor_properties); i++) {
        const char *message = properties_text(from, descriptor_properties[i], NULL);
        if (message != NULL)
            properties_set(to, arena, descriptor_properties[i], message);
    }
}

void descriptors_inherit(Properties *relation, const Properties *entity, Arena *arena)
{
    static const char *const formats[] = {"key.format", "value.format"};
    for (size_t i = 0; i < LENGTH_OF(descriptor_properties); i++) {
        const char *name = descriptor_properties[i];
        const char *message = properties_text(relation, name, properties_text(entity, name, NULL));
        if (message != NULL &&
            strcasecmp(properties_text(relation, formats[i], ""), "protobuf") == 0)
            properties_set(relation, arena, name, message);
    }
}

bool descriptors_come_from(const Properties *properties, const DescriptorSourceEntry *source)
{
    for (size_t i = 0; i < LENGTH_OF(descriptor_properties); i++)
        if (after_source(properties_text(properties, descriptor_properties[i], ""), source) != NULL)
            return true;
    return false;
}
