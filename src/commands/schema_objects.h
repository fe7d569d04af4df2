/* Schema registries and descriptor sources, as statements name them. Thread: any. */
#pragma once

#include "catalog/snapshot.h"

#define REGISTRY_PROPERTY "schema_registry.name"
#define KEY_DESCRIPTOR_PROPERTY "key.descriptor.name"
#define VALUE_DESCRIPTOR_PROPERTY "value.descriptor.name"

MUST_CHECK const RegistryEntry *resolve_registry(const CatalogSnapshot *snapshot, const char *name,
                                                 Error *err);
/* The one that a relation's properties name, else its store's; NULL if there is none. */
const char *registry_name_for(const Properties *properties, const StoreEntry *store);

MUST_CHECK const DescriptorSourceEntry *resolve_descriptor_source(const CatalogSnapshot *snapshot,
                                                                  const char *name, Error *err);

typedef struct Descriptor {
    const DescriptorSourceEntry *source;
    const char *message; /* Its full name. */
} Descriptor;

/* Finds "source.package.Message". Leading parts may be left out, as may the package alone, while
 * only one message fits. */
MUST_CHECK bool resolve_descriptor(const CatalogSnapshot *snapshot, const char *name,
                                   Descriptor *out, Error *err);
/* Checks the descriptors that the properties name, and writes their names out in full. */
MUST_CHECK bool descriptors_complete(const CatalogSnapshot *snapshot, Properties *properties,
                                     Arena *arena, Error *err);
void descriptors_copy(Properties *to, const Properties *from, Arena *arena);
/* Gives a relation its entity's descriptors, for the halves that are Protobuf and name none. */
void descriptors_inherit(Properties *relation, const Properties *entity, Arena *arena);
/* For properties so completed. */
bool descriptors_come_from(const Properties *properties, const DescriptorSourceEntry *source);
