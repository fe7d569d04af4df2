/* The snapshot's entries, seen as things that have owners. */
#include "catalog/access.h"
#include "catalog/entry.h"

Table securable_table(SecurableKind kind)
{
    static const Table tables[SECURABLE_KIND_COUNT] = {
        [SECURABLE_DATABASE] = TABLE_DATABASES,
        [SECURABLE_SCHEMA] = TABLE_SCHEMAS,
        [SECURABLE_STORE] = TABLE_STORES,
        [SECURABLE_REGISTRY] = TABLE_REGISTRIES,
        [SECURABLE_DESCRIPTOR_SOURCE] = TABLE_DESCRIPTOR_SOURCES,
        [SECURABLE_RELATION] = TABLE_RELATIONS,
        [SECURABLE_FUNCTION] = TABLE_FUNCTIONS,
        [SECURABLE_DOMAIN] = TABLE_DOMAINS,
        [SECURABLE_TOPIC] = TABLE_TOPICS,
        [SECURABLE_QUERY] = TABLE_QUERIES,
        [SECURABLE_ROLE] = TABLE_ROLES,
    };
    INVARIANT(kind != SECURABLE_ORGANIZATION);
    return tables[kind];
}

#define FIELDS_OF(Type) \
    kind, ((const Type *)entry)->id, ((const Type *)entry)->name, ((const Type *)entry)->owner

static Securable in_schema(Securable object, const SchemaEntry *schema)
{
    object.schema = schema;
    object.database = schema->database;
    return object;
}

Securable securable_of(SecurableKind kind, const void *entry)
{
    switch (kind) {
    case SECURABLE_DATABASE:
        return (Securable){FIELDS_OF(DatabaseEntry)};
    case SECURABLE_SCHEMA:
        return (Securable){FIELDS_OF(SchemaEntry), ((const SchemaEntry *)entry)->database};
    case SECURABLE_STORE:
    case SECURABLE_REGISTRY:
        return (Securable){FIELDS_OF(StoreEntry)};
    case SECURABLE_DESCRIPTOR_SOURCE:
        return (Securable){FIELDS_OF(DescriptorSourceEntry)};
    case SECURABLE_RELATION:
        return in_schema((Securable){FIELDS_OF(Relation)}, ((const Relation *)entry)->schema);
    case SECURABLE_FUNCTION:
        return in_schema((Securable){FIELDS_OF(FunctionEntry)},
                         ((const FunctionEntry *)entry)->schema);
    case SECURABLE_DOMAIN:
        return in_schema((Securable){FIELDS_OF(DomainEntry)}, ((const DomainEntry *)entry)->schema);
    case SECURABLE_TOPIC:
        return (Securable){FIELDS_OF(TopicEntry)};
    case SECURABLE_ROLE:
        return (Securable){FIELDS_OF(RoleEntry)};
    case SECURABLE_QUERY: {
        const QueryEntry *query = entry;
        return (Securable){kind, query->number, query->name, query->owner};
    }
    default:
        return (Securable){kind, 0, "organization", SUPERUSER_ROLE_NAME};
    }
}

bool securable_find(const CatalogSnapshot *snapshot, SecurableKind kind, int64_t id, Securable *out)
{
    const Entry *entry = NULL;
    if (kind != SECURABLE_ORGANIZATION &&
        (entry = snapshot_entry(snapshot, securable_table(kind), id)) == NULL)
        return false;
    *out = securable_of(kind, entry);
    return true;
}

Securables securables_owned_by(const CatalogSnapshot *snapshot, const char *role, Arena *arena)
{
    Securables owned = {0};
    for (SecurableKind kind = SECURABLE_ORGANIZATION + 1; kind < SECURABLE_KIND_COUNT; kind++) {
        list_each (entry, snapshot_entries(snapshot, securable_table(kind))) {
            Securable object = securable_of(kind, *entry);
            if (strcmp(object.owner, role) == 0)
                list_push_in(arena, &owned, object);
        }
    }
    return owned;
}
