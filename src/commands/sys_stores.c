/* sys.stores, schema_registries, descriptor_sources and descriptors. */
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/tables.h"
#include "runtime/stores.h"

/* clang-format off */
#define SERVICE_COLUMNS                                                             \
    {"name", {TYPE_VARCHAR}}, {"type", {TYPE_VARCHAR}}, {"status", {TYPE_VARCHAR}}, \
    {"status_message", {TYPE_VARCHAR}}, {"uris", {TYPE_VARCHAR}},                   \
    {"properties", {TYPE_VARCHAR}}, {"owner", {TYPE_VARCHAR}},                      \
    {"created_at", {TYPE_TIMESTAMPTZ}}, {"updated_at", {TYPE_TIMESTAMPTZ}}
/* clang-format on */

static const Column registry_columns[] = {SERVICE_COLUMNS};

static const Column store_columns[] = {
    SERVICE_COLUMNS,
    {"is_default", {TYPE_BOOLEAN}},
    {"metadata", {TYPE_VARCHAR}},
    {"path", {TYPE_VARCHAR}},
    {"tls_enabled", {TYPE_BOOLEAN}},
    {"verify_hostname", {TYPE_BOOLEAN}},
    {"schema_registry", {TYPE_VARCHAR}},
};

/* `failure` says why it could not be opened, or is NULL. */
static void put_service(Filling *filling, const StoreEntry *entry, const Error *failure)
{
    put_text(filling, entry->name);
    put_text(filling, entry->type);
    put_text(filling, failure == NULL ? "ready" : "errored");
    put_text(filling, failure == NULL ? NULL : arena_strdup(filling->arena, failure->message));
    put_text(filling, properties_text(&entry->properties, "uris", NULL));
    put_properties(filling, &entry->properties);
    put_text(filling, entry->owner);
    put_integer(filling, entry->created_us);
    put_integer(filling, entry->updated_us);
}

static void put_security(Filling *filling, const StoreEntry *store)
{
    const StoreClass *class = store_class_of(store);
    if (class->uses_tls == NULL) {
        put_null(filling);
        put_null(filling);
        return;
    }
    bool uses_tls = class->uses_tls(&store->properties);
    put_boolean(filling, uses_tls);
    put_boolean(filling, uses_tls && properties_boolean(&store->properties,
                                                        "tls.verify_server_hostname", true));
}

static bool fill_stores(Filling *filling, Error *err UNUSED)
{
    list_each (listed, &filling->snapshot->stores) {
        const StoreEntry *store = *listed;
        if ((filling->scope.store != NULL && filling->scope.store != store) ||
            !filling_shows(filling, SECURABLE_STORE, store))
            continue;
        Properties metadata = {0};
        properties_set(&metadata, filling->arena, "name", store->name);
        properties_set(&metadata, filling->arena, "type", store->type);
        Error failure;
        bool is_open = stores_check_open(filling->task->runtime, store, &failure);
        put_service(filling, store, is_open ? NULL : &failure);
        put_boolean(filling, strcmp(store->name, filling->task->analysis->store) == 0);
        put_properties(filling, &metadata);
        put_text(filling, properties_text(&store->properties, "path", NULL));
        put_security(filling, store);
        put_text(filling, properties_text(&store->properties, REGISTRY_PROPERTY, NULL));
    }
    return true;
}

static bool fill_registries(Filling *filling, Error *err UNUSED)
{
    list_each (registry, &filling->snapshot->registries) {
        if ((filling->scope.registry != NULL && filling->scope.registry != *registry) ||
            !filling_shows(filling, SECURABLE_REGISTRY, *registry))
            continue;
        Error failure;
        bool is_open = stores_registry(filling->task->runtime, (*registry)->name, &failure) != NULL;
        put_service(filling, *registry, is_open ? NULL : &failure);
    }
    return true;
}

static const Column descriptor_source_columns[] = {
    {"name", {TYPE_VARCHAR}},  {"file", {TYPE_VARCHAR}},           {"messages", {TYPE_INTEGER}},
    {"owner", {TYPE_VARCHAR}}, {"created_at", {TYPE_TIMESTAMPTZ}},
};

static bool fill_descriptor_sources(Filling *filling, Error *err UNUSED)
{
    list_each (source, &filling->snapshot->descriptor_sources) {
        if (!filling_shows(filling, SECURABLE_DESCRIPTOR_SOURCE, *source))
            continue;
        put_text(filling, (*source)->name);
        put_text(filling, (*source)->file);
        put_integer(filling, (*source)->message_count);
        put_text(filling, (*source)->owner);
        put_integer(filling, (*source)->created_us);
    }
    return true;
}

static const Column descriptor_columns[] = {{"name", {TYPE_VARCHAR}},
                                            {"source_name", {TYPE_VARCHAR}}};

static bool fill_descriptors(Filling *filling, Error *err UNUSED)
{
    list_each (source, &filling->snapshot->descriptor_sources) {
        if (!filling_shows(filling, SECURABLE_DESCRIPTOR_SOURCE, *source))
            continue;
        for (int i = 0; i < (*source)->message_count; i++) {
            put_text(filling, (*source)->messages[i]);
            put_text(filling, (*source)->name);
        }
    }
    return true;
}

const SystemTable stores_table = {SYSTEM_RELATION("stores", store_columns), fill_stores};
const SystemTable registries_table = {SYSTEM_RELATION("schema_registries", registry_columns),
                                      fill_registries};
const SystemTable descriptor_sources_table = {
    SYSTEM_RELATION("descriptor_sources", descriptor_source_columns), fill_descriptor_sources};
const SystemTable descriptors_table = {SYSTEM_RELATION("descriptors", descriptor_columns),
                                       fill_descriptors};
