/* sys.roles, api_tokens and grants. */
#include "commands/tables.h"

#include "catalog/encoding.h"

static const Column role_columns[] = {
    {"name", {TYPE_VARCHAR}},           {"kind", {TYPE_VARCHAR}},
    {"member_of", {TYPE_VARCHAR}},      {"default_role", {TYPE_VARCHAR}},
    {"is_current", {TYPE_BOOLEAN}},     {"owner", {TYPE_VARCHAR}},
    {"created_at", {TYPE_TIMESTAMPTZ}},
};

static bool is_listed(const Filling *filling, const RoleEntry *role)
{
    ObjectKind wanted = filling->scope.object;
    return role->kind != ROLE_TOKEN && filling_shows(filling, SECURABLE_ROLE, role) &&
           (wanted == OBJECT_RELATION || (wanted == OBJECT_USER) == (role->kind == ROLE_USER));
}

static bool fill_roles(Filling *filling, Error *err UNUSED)
{
    list_each (listed, &filling->snapshot->roles) {
        const RoleEntry *role = *listed;
        if (!is_listed(filling, role))
            continue;
        Buffer member_of = {0};
        list_each (name, &role->member_of)
            join_text(&member_of, *name);
        put_text(filling, role->name);
        put_text(filling, role_kind_name(role->kind));
        put_joined(filling, &member_of);
        put_text(filling, role->default_role);
        put_boolean(filling, strcmp(role->name, filling->task->analysis->user) == 0);
        put_text(filling, role->owner);
        put_integer(filling, role->created_us);
    }
    return true;
}

static const Column token_columns[] = {
    {"name", {TYPE_VARCHAR}},
    {"role_name", {TYPE_VARCHAR}},
    {"owner", {TYPE_VARCHAR}},
    {"created_at", {TYPE_TIMESTAMPTZ}},
};

static bool fill_tokens(Filling *filling, Error *err UNUSED)
{
    const RoleEntry *login =
        snapshot_role_by_id(filling->snapshot, filling->task->analysis->login_id);
    list_each (listed, &filling->snapshot->roles) {
        const RoleEntry *token = *listed;
        if (token->kind != ROLE_TOKEN || (strcmp(token->owner, login->name) != 0 &&
                                          !filling_shows(filling, SECURABLE_ROLE, token)))
            continue;
        put_text(filling, token->name);
        put_text(filling, token->default_role);
        put_text(filling, token->owner);
        put_integer(filling, token->created_us);
    }
    return true;
}

static const Column grant_columns[] = {
    {"grantee", {TYPE_VARCHAR}},      {"object_type", {TYPE_VARCHAR}},
    {"object_name", {TYPE_VARCHAR}},  {"privilege", {TYPE_VARCHAR}},
    {"grant_option", {TYPE_BOOLEAN}}, {"granted_by", {TYPE_VARCHAR}},
};

static const char *full_name(Securable object, Arena *arena)
{
    const char *name = object.name;
    if (object.schema != NULL)
        name = arena_printf(arena, "%s.%s", object.schema->name, name);
    return object.database == NULL ? name
                                   : arena_printf(arena, "%s.%s", object.database->name, name);
}

static void put_grant(Filling *filling, const GrantEntry *grant, Securable object)
{
    const RoleEntry *grantee = snapshot_role(filling->snapshot, grant->grantee);
    bool shown = filling->scope.role != NULL
                     ? filling->scope.role == grantee
                     : filling_shows(filling, SECURABLE_ROLE, grantee) ||
                           actor_is(filling->task->context.actor, grant->grantor ?: object.owner);
    if (!shown)
        return;
    put_text(filling, grant->grantee);
    put_text(filling, securable_kind_name(object.kind));
    put_text(filling, full_name(object, filling->arena));
    put_text(filling, privilege_name(grant->privilege));
    put_boolean(filling, grant->grantable);
    put_text(filling, grant->grantor ?: object.owner);
}

/* Membership shows as USAGE on the role. */
static bool fill_grants(Filling *filling, Error *err UNUSED)
{
    const CatalogSnapshot *snapshot = filling->snapshot;
    list_each (member, &snapshot->roles)
        list_each (name, &(*member)->member_of)
            put_grant(filling,
                      &(GrantEntry){.privilege = PRIVILEGE_USAGE, .grantee = (*member)->name},
                      securable_of(SECURABLE_ROLE, snapshot_role(snapshot, *name)));
    list_each (grant, &snapshot->grants) {
        Securable object;
        if (securable_find(snapshot, (*grant)->kind, (*grant)->object_id, &object))
            put_grant(filling, *grant, object);
    }
    return true;
}

const SystemTable roles_table = {SYSTEM_RELATION("roles", role_columns), fill_roles};
const SystemTable tokens_table = {SYSTEM_RELATION("api_tokens", token_columns), fill_tokens};
const SystemTable grants_table = {SYSTEM_RELATION("grants", grant_columns), fill_grants};
