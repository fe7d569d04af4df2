#include "commands/dump/dump.h"

#include "base/secrecy.h"
#include "commands/dump/script.h"
#include "types/type_name.h"

static void dump_containers(Script *script)
{
    const CatalogSnapshot *snapshot = script->snapshot;
    list_each (item, &snapshot->databases) {
        const DatabaseEntry *database = *item;
        const char *name = script_name(script, database->name);
        if (snapshot_database(script->fresh, database->name) == NULL)
            script_add(script, "CREATE DATABASE %s", name);
        list_each (schema, &snapshot->schemas)
            if ((*schema)->database == database &&
                strcmp((*schema)->name, DEFAULT_SCHEMA_NAME) != 0)
                script_add(script, "CREATE %s",
                           script_object(script, securable_of(SECURABLE_SCHEMA, *schema)));
        if (snapshot_schema(snapshot, database, DEFAULT_SCHEMA_NAME) == NULL)
            script_add(script, "DROP SCHEMA %s." DEFAULT_SCHEMA_NAME, name);
    }
    list_each (domain, &snapshot->domains)
        script_add(script, "CREATE %s AS %s",
                   script_object(script, securable_of(SECURABLE_DOMAIN, *domain)),
                   type_to_name((*domain)->type, script->arena));
}

static void add_store(Script *script, SecurableKind kind, const StoreEntry *store)
{
    Properties properties = {0};
    properties_set(&properties, script->arena, "type", store->type);
    properties_merge(&properties, script->arena, &store->properties);
    if (store->secrets.count > 0)
        script_remark(script, "Put the secret in place of each " SECRET_MASK ".");
    script_add(script, "CREATE %s WITH %s", script_object(script, securable_of(kind, store)),
               script_properties(script, &properties));
}

static bool has_maker(const CatalogSnapshot *snapshot, const TopicEntry *topic)
{
    list_each (relation, &snapshot->relations)
        if ((*relation)->topic == topic && (*relation)->created_topic)
            return true;
    return false;
}

static void add_entity(Script *script, const TopicEntry *topic)
{
    bool is_local = topic->store == script->snapshot->dead_letters->store;
    if (is_local ? has_maker(script->snapshot, topic) : !topic->is_entity)
        return;
    const char *entity = script_entity(script, topic);
    Properties properties = {0}; /* Another store has the settings of its own topics. */
    list_each (property, &topic->properties)
        if (is_local || strstr(property->name, ".descriptor.") != NULL)
            list_push_in(script->arena, &properties, *property);
    const char *list = script_properties(script, &properties);
    if (is_local) {
        script_add(script, "CREATE ENTITY %s WITH %s", entity, list);
    } else {
        script_add(script, "CREATE ENTITY IF NOT EXISTS %s", entity);
        if (properties.count > 0)
            script_add(script, "UPDATE ENTITY %s WITH %s", entity, list);
    }
    if (is_local || properties.count > 0)
        script_note_possession(script, arena_printf(script->arena, "ENTITY %s", entity),
                               topic->owner, false);
}

static void dump_stores(Script *script)
{
    const CatalogSnapshot *snapshot = script->snapshot;
    list_each (registry, &snapshot->registries)
        add_store(script, SECURABLE_REGISTRY, *registry);
    list_each (source, &snapshot->descriptor_sources)
        script_add(script, "CREATE DESCRIPTOR_SOURCE %s WITH (%s)",
                   script_name(script, (*source)->name),
                   script_property(script, "file", (*source)->file));
    list_each (store, &snapshot->stores)
        if (snapshot_store(script->fresh, (*store)->name) == NULL)
            add_store(script, SECURABLE_STORE, *store);
    list_each (topic, &snapshot->topics)
        add_entity(script, *topic);
}

bool dump_catalog(const CatalogSnapshot *snapshot, const CatalogSnapshot *fresh, Buffer *out,
                  Error *err)
{
    Arena arena = {0};
    Script script = {snapshot,
                     fresh,
                     out,
                     &arena,
                     .database = DEFAULT_DATABASE_NAME,
                     .schema = DEFAULT_SCHEMA_NAME,
                     .store = LOCAL_STORE_NAME};
    script_remark(&script, "A Millrace catalog. Run it as user admin on a new server.");
    script_use_time_zone(&script, "UTC");
    script.heading = "Users and roles, without their passwords";
    dump_roles(&script);
    script.heading = "Databases, schemas and domains";
    dump_containers(&script);
    script.heading = "Stores and entities";
    dump_stores(&script);
    script.heading = "Functions, relations and queries";
    bool ok = dump_definitions(&script, err);
    script.heading = "Privileges and owners";
    dump_privileges(&script);
    arena_deinit(&arena);
    return ok;
}
