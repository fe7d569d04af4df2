#include "catalog/access.h"

static void add_role(Actor *actor, const char *name)
{
    if (!role_names_hold(&actor->roles, name))
        list_push_in(actor->arena, &actor->roles, name);
}

static void note_demand(const Actor *actor, Privilege privilege, Securable object)
{
    if (actor->demands != NULL)
        list_push_in(actor->arena, actor->demands,
                     ((Demand){actor->name, privilege, object.kind, object.id}));
}

Actor *actor_create(const CatalogSnapshot *snapshot, const char *role, Demands *demands,
                    Arena *arena)
{
    Actor *actor = ARENA_NEW(arena, Actor);
    *actor = (Actor){snapshot, role, .demands = demands, .arena = arena};
    if (snapshot_role(snapshot, role) == NULL)
        return actor;
    add_role(actor, role);
    add_role(actor, PUBLIC_ROLE_NAME);
    for (size_t i = 0; i < actor->roles.count; i++) {
        const RoleEntry *entry = snapshot_role(snapshot, actor->roles.items[i]);
        list_each (inherited, &entry->member_of)
            add_role(actor, *inherited);
    }
    actor->is_superuser = role_names_hold(&actor->roles, SUPERUSER_ROLE_NAME);
    if (actor->is_superuser) /* This stands for all that it will be allowed. */
        note_demand(actor, PRIVILEGE_OWNERSHIP, ORGANIZATION);
    return actor;
}

bool actor_is(const Actor *actor, const char *role)
{
    return actor->is_superuser || role_names_hold(&actor->roles, role);
}

static const GrantEntry *find_grant(const Actor *actor, Privilege privilege, Securable object,
                                    bool grantable)
{
    list_each (role, &actor->roles) {
        const GrantEntry *grant =
            snapshot_grant(actor->snapshot, object.kind, object.id, privilege, *role);
        if (grant != NULL && (grant->grantable || !grantable))
            return grant;
    }
    return NULL;
}

bool actor_holds(const Actor *actor, Privilege privilege, Securable object)
{
    return actor_is(actor, object.owner) || find_grant(actor, privilege, object, false) != NULL;
}

const GrantEntry *actor_grant_option(const Actor *actor, Privilege privilege, Securable object)
{
    return find_grant(actor, privilege, object, true);
}

bool actor_sees(const Actor *actor, Securable object)
{
    if (actor_is(actor, object.owner))
        return true;
    if (object.kind == SECURABLE_ROLE)
        return actor_is(actor, object.name) ||
               actor_holds(actor, PRIVILEGE_MANAGE_MEMBERS, ORGANIZATION) ||
               actor_holds(actor, PRIVILEGE_MANAGE_GRANTS, ORGANIZATION);
    for (Privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++)
        if (privilege_applies(privilege, object.kind) && actor_holds(actor, privilege, object))
            return true;
    return false;
}

static bool refuse(Securable object, Error *err)
{
    if (object.kind == SECURABLE_ORGANIZATION)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied for the organization");
    return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for %s \"%s\"",
                     securable_kind_name(object.kind), object.name);
}

static bool require_alone(const Actor *actor, Privilege privilege, Securable object, Error *err)
{
    if (actor_holds(actor, privilege, object)) {
        note_demand(actor, privilege, object);
        return true;
    }
    refuse(object, err);
    if (privilege == PRIVILEGE_OWNERSHIP)
        return error_detail(err, "role \"%s\" is not its owner, which is \"%s\"", actor->name,
                            object.owner);
    return error_detail(err, "role \"%s\" lacks privilege %s", actor->name,
                        privilege_name(privilege));
}

bool actor_require(const Actor *actor, Privilege privilege, Securable object, Error *err)
{
    if (actor->is_superuser)
        return true;
    return (object.database == NULL ||
            require_alone(actor, PRIVILEGE_USAGE, securable_of(SECURABLE_DATABASE, object.database),
                          err)) &&
           (object.schema == NULL ||
            require_alone(actor, PRIVILEGE_USAGE, securable_of(SECURABLE_SCHEMA, object.schema),
                          err)) &&
           require_alone(actor, privilege, object, err);
}

bool actor_require_sight(const Actor *actor, Securable object, Error *err)
{
    if (actor_sees(actor, object))
        return true;
    refuse(object, err);
    return error_detail(err, "role \"%s\" has no privilege on it", actor->name);
}

bool demands_check(const Demands *demands, const CatalogSnapshot *snapshot, Error *err)
{
    Arena arena = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < demands->count; i++) {
        const Demand *demand = &demands->items[i];
        Securable object;
        ok = securable_find(snapshot, demand->kind, demand->id, &object)
                 ? require_alone(actor_create(snapshot, demand->role, NULL, &arena),
                                 demand->privilege, object, err)
                 : error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                             "permission denied for a %s that has been dropped",
                             securable_kind_name(demand->kind));
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    return ok;
}

static bool require_member(const CatalogSnapshot *snapshot, const char *member, const char *role,
                           Error *err)
{
    if (strcmp(member, role) == 0)
        return true;
    Arena arena = {0};
    const RoleEntry *entry = snapshot_role(snapshot, role);
    bool ok = entry != NULL && entry->kind != ROLE_TOKEN &&
              actor_is(actor_create(snapshot, member, NULL, &arena), role);
    arena_deinit(&arena);
    return ok ||
           error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                     "permission denied: \"%s\" is not a member of role \"%s\"", member, role);
}

bool login_check_role(const CatalogSnapshot *snapshot, int64_t login_id, const char *role,
                      Error *err)
{
    const RoleEntry *login = snapshot_role_by_id(snapshot, login_id);
    if (login == NULL)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied: this session's user or token has been dropped");
    if (login->kind != ROLE_TOKEN)
        return require_member(snapshot, login->name, role, err);
    if (snapshot_role(snapshot, login->owner)->kind != ROLE_USER)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied: the token's owner may no longer log in");
    return require_member(snapshot, login->owner, login->default_role, err) &&
           require_member(snapshot, login->default_role, role, err);
}
