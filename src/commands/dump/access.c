/* Roles, grants and owners. The script's own user makes everything, and gives it away last, when
 * each new owner has the privileges that its queries need. */
#include "commands/dump/script.h"

/* Who runs the script. It keeps its own rights, whatever has become of its namesake. */
#define RUNNER "admin"

static void add_memberships(Script *script, const RoleEntry *role, const RoleEntry *fresh)
{
    const char *name = script_name(script, role->name);
    list_each (group, &role->member_of)
        if (fresh == NULL || !role_names_hold(&fresh->member_of, *group))
            script_add(script, "GRANT ROLE %s TO %s", script_name(script, *group), name);
    if (role->default_role != NULL)
        script_add(script, "ALTER USER %s SET DEFAULT ROLE %s", name,
                   script_name(script, role->default_role));
}

static void add_role(Script *script, const RoleEntry *role)
{
    const char *name = script_name(script, role->name);
    if (role->kind == ROLE_TOKEN) {
        script_remark(script,
                      arena_printf(script->arena, "As %s: CREATE API_TOKEN %s WITH (%s);",
                                   role->owner, name,
                                   script_property(script, "token.role_name", role->default_role)));
        return;
    }
    script_add(script, "CREATE %s %s", role->kind == ROLE_USER ? "USER" : "ROLE", name);
}

void dump_roles(Script *script)
{
    list_each (role, &script->snapshot->roles)
        if (snapshot_role(script->fresh, (*role)->name) == NULL)
            add_role(script, *role);
    list_each (role, &script->snapshot->roles)
        if ((*role)->kind != ROLE_TOKEN)
            add_memberships(script, *role, snapshot_role(script->fresh, (*role)->name));
}

/* The grant in `other` of the same privilege, on the object of the same name. */
static const GrantEntry *counterpart(const CatalogSnapshot *other, const GrantEntry *grant,
                                     Securable object, Securable *namesake)
{
    const DatabaseEntry *database = snapshot_database(
        other, object.kind == SECURABLE_SCHEMA ? object.database->name : object.name);
    const void *entry = NULL;
    if (object.kind == SECURABLE_DATABASE)
        entry = database;
    else if (object.kind == SECURABLE_SCHEMA && database != NULL)
        entry = snapshot_schema(other, database, object.name);
    else if (object.kind == SECURABLE_STORE)
        entry = snapshot_store(other, object.name);
    *namesake = (Securable){.kind = SECURABLE_KIND_COUNT};
    if (entry == NULL && object.kind != SECURABLE_ORGANIZATION)
        return NULL;
    *namesake = securable_of(object.kind, entry);
    return snapshot_grant(other, object.kind, namesake->id, grant->privilege, grant->grantee);
}

static Securable object_of(const CatalogSnapshot *snapshot, const GrantEntry *grant)
{
    Securable object;
    INVARIANT(securable_find(snapshot, grant->kind, grant->object_id, &object));
    return object;
}

static void revoke_defaults(Script *script)
{
    list_each (grant, &script->fresh->grants) {
        Securable object;
        if (counterpart(script->snapshot, *grant, object_of(script->fresh, *grant), &object) ==
                NULL &&
            object.kind != SECURABLE_KIND_COUNT)
            script_add(script, "REVOKE %s ON %s FROM %s", privilege_name((*grant)->privilege),
                       script_object(script, object), script_name(script, (*grant)->grantee));
    }
}

static void add_grant(Script *script, const GrantEntry *grant)
{
    Securable object = object_of(script->snapshot, grant);
    if (!grant->grantable && counterpart(script->fresh, grant, object, &(Securable){0}) != NULL)
        return;
    if (grant->grantor != NULL)
        script_add(script, "SET ROLE %s", script_name(script, grant->grantor));
    script_add(script, "GRANT %s ON %s TO %s%s", privilege_name(grant->privilege),
               script_object(script, object), script_name(script, grant->grantee),
               grant->grantable ? " WITH GRANT OPTION" : "");
    if (grant->grantor != NULL)
        script_add(script, "RESET ROLE");
}

/* How many grant options it rests on. */
static size_t depth_of(const CatalogSnapshot *snapshot, const GrantEntry *grant)
{
    size_t depth = 0;
    while (grant->grantor != NULL && ++depth < snapshot->roles.count) {
        grant = snapshot_grant(snapshot, grant->kind, grant->object_id, grant->privilege,
                               grant->grantor);
        if (grant == NULL)
            break;
    }
    return depth;
}

static void add_grants(Script *script)
{
    const CatalogSnapshot *snapshot = script->snapshot;
    for (size_t depth = 0, left = snapshot->grants.count; left > 0; depth++) {
        list_each (grant, &snapshot->grants) {
            if (depth_of(snapshot, *grant) == depth) {
                add_grant(script, *grant);
                left--;
            }
        }
    }
}

static void give(Script *script, Possession possession)
{
    if (possession.is_needed || strcmp(possession.owner, RUNNER) != 0)
        script_add(script, "ALTER %s OWNER TO %s", possession.object,
                   script_name(script, possession.owner));
}

static void give_entry(Script *script, SecurableKind kind, const void *entry)
{
    Securable object = securable_of(kind, entry);
    give(script, (Possession){script_object(script, object), object.owner});
}

void dump_privileges(Script *script)
{
    const CatalogSnapshot *snapshot = script->snapshot;
    list_each (database, &snapshot->databases)
        give_entry(script, SECURABLE_DATABASE, *database);
    list_each (schema, &snapshot->schemas)
        give_entry(script, SECURABLE_SCHEMA, *schema);
    list_each (store, &snapshot->stores)
        give_entry(script, SECURABLE_STORE, *store);
    list_each (registry, &snapshot->registries)
        give_entry(script, SECURABLE_REGISTRY, *registry);
    list_each (source, &snapshot->descriptor_sources)
        give_entry(script, SECURABLE_DESCRIPTOR_SOURCE, *source);
    list_each (domain, &snapshot->domains)
        give_entry(script, SECURABLE_DOMAIN, *domain);
    add_grants(script);
    list_each (possession, &script->possessions)
        give(script, *possession);
    revoke_defaults(script);
}
