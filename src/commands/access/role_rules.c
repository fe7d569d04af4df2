/* The rules for statements on roles and privileges. Only a superuser can make a superuser, or lay
 * hands on one. */
#include "commands/access/grants.h"
#include "commands/access/naming.h"
#include "commands/access/rules.h"

static const RoleEntry *find_role(const Check *check, const Name *name)
{
    return resolve_role(check->context, name, &(Error){0});
}

static bool states(const Check *check, const char *option)
{
    return properties_text(&check->statement->properties, option, NULL) != NULL;
}

static bool manages_grants(const Check *check)
{
    return actor_holds(check->actor, PRIVILEGE_MANAGE_GRANTS, ORGANIZATION);
}

static bool need_superuser(const Check *check, Error *err)
{
    return check->actor->is_superuser ||
           error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                     "permission denied: only a member of \"%s\" can manage its members",
                     SUPERUSER_ROLE_NAME);
}

static bool check_not_above(const Check *check, const RoleEntry *role, Error *err)
{
    const PlanContext *context = check->context;
    return !actor_create(context->snapshot, role->name, NULL, context->arena)->is_superuser ||
           need_superuser(check, err);
}

static bool need_role_owner(const Check *check, const RoleEntry *role, Error *err)
{
    return actor_require(check->actor, PRIVILEGE_OWNERSHIP, securable_of(SECURABLE_ROLE, role),
                         err);
}

static bool may_manage(const Check *check, const RoleEntry *role, Error *err)
{
    return actor_require(check->actor, PRIVILEGE_MANAGE_MEMBERS, ORGANIZATION, err) &&
           (role == NULL ||
            (check_not_above(check, role, err) && need_role_owner(check, role, err)));
}

static bool may_hand_out(const Check *check, const Names *roles, Error *err)
{
    list_each (name, roles) {
        const RoleEntry *role = find_role(check, name);
        if (role != NULL && !(check_not_above(check, role, err) &&
                              (manages_grants(check) || need_role_owner(check, role, err))))
            return false;
    }
    return true;
}

static bool need_membership(const Check *check, const RoleEntry *role, Error *err)
{
    return role == NULL || actor_is(check->actor, role->name) ||
           error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                     "permission denied: \"%s\" is not a member of role \"%s\"", check->actor->name,
                     role->name);
}

bool may_set(const Check *check, Error *err)
{
    const char *role = properties_text(&check->statement->properties, "role", NULL);
    return role == NULL || strcmp(role, NO_ROLE) == 0 ||
           (resolve_role(check->context, &(Name){.name = role}, err) != NULL &&
            login_check_role(check->context->snapshot, check->analysis->login_id, role, err));
}

static bool may_give_options(const Check *check, Error *err)
{
    const Properties *options = &check->statement->properties;
    bool grants = properties_boolean(options, "createdb", false) ||
                  properties_boolean(options, "createrole", false);
    bool revokes = check->statement->kind == STATEMENT_ALTER_ROLE &&
                   (states(check, "createdb") || states(check, "createrole"));
    return (!properties_boolean(options, "superuser", false) || need_superuser(check, err)) &&
           (!(grants || revokes) ||
            actor_require(check->actor, PRIVILEGE_MANAGE_GRANTS, ORGANIZATION, err)) &&
           may_hand_out(check, &check->statement->granted, err);
}

bool may_create_role(const Check *check, Error *err)
{
    return may_manage(check, NULL, err) && may_give_options(check, err);
}

/* NULL if a token has logged in, which must not be able to outlive itself. */
static const RoleEntry *logged_in_user(const Check *check)
{
    const RoleEntry *login =
        snapshot_role_by_id(check->context->snapshot, check->analysis->login_id);
    return login->kind == ROLE_TOKEN ? NULL : login;
}

bool may_alter_role(const Check *check, Error *err)
{
    const Statement *alter = check->statement;
    const RoleEntry *role = resolve_altered_role(check->analysis, check->context, &(Error){0});
    size_t personal = (size_t)states(check, "password") + (size_t)states(check, "default_role");
    if (role != NULL && role == logged_in_user(check) && alter->properties.count == personal &&
        alter->granted.count == 0)
        return true;
    return may_manage(check, role, err) && may_give_options(check, err);
}

bool may_drop_role(const Check *check, Error *err)
{
    list_each (name, &check->statement->names) {
        if (check->statement->object != OBJECT_API_TOKEN) {
            if (!may_manage(check, find_role(check, name), err))
                return false;
            continue;
        }
        const RoleEntry *token = resolve_token(check->context, name, &(Error){0});
        const RoleEntry *user = logged_in_user(check);
        if (token != NULL && (user == NULL || strcmp(user->name, token->owner) != 0) &&
            !may_manage(check, snapshot_role(check->context->snapshot, token->owner), err))
            return false;
    }
    return true;
}

bool may_create_token(const Check *check, Error *err)
{
    if (logged_in_user(check) == NULL)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied: an API token cannot create another");
    return need_membership(check, resolve_token_role(check->context, check->statement, &(Error){0}),
                           err);
}

static bool refuse_passing_on(const Check *check, const Right *right, Error *err)
{
    error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
              "permission denied to grant or revoke %s on %s \"%s\"",
              privilege_name(right->privilege), securable_kind_name(right->object.kind),
              right->object.name);
    return error_detail(err,
                        "role \"%s\" is not its owner, and has no grant option that covers this",
                        check->actor->name);
}

bool may_grant(const Check *check, Error *err)
{
    Rights rights;
    if (!rights_read(check->context, check->statement, &rights, err))
        return false;
    list_each (right, &rights)
        if (!speaks_for_owner(check->actor, right->object) &&
            actor_grant_option(check->actor, right->privilege, right->object) == NULL)
            return refuse_passing_on(check, right, err);
    return true;
}

static bool may_take_back(const Check *check, const Right *right, const RoleEntry *grantee)
{
    const GrantEntry *grant =
        grantee == NULL ? NULL : right_find(check->context->snapshot, right, grantee->name);
    return grant == NULL || speaks_for_owner(check->actor, right->object) ||
           (grant->grantor != NULL && actor_is(check->actor, grant->grantor));
}

bool may_revoke(const Check *check, Error *err)
{
    Rights rights;
    if (!may_grant(check, err) || !rights_read(check->context, check->statement, &rights, err))
        return false;
    list_each (right, &rights)
        list_each (name, &check->statement->roles)
            if (!may_take_back(check, right, find_role(check, name)))
                return refuse_passing_on(check, right, err);
    return true;
}

bool may_grant_role(const Check *check, Error *err)
{
    return may_hand_out(check, &check->statement->granted, err);
}

/* A view reads, and a query runs, as its owner; so giving one away is acting as the receiver. */
static bool may_act_for(const Check *check, const Name *name, Error *err)
{
    const RoleEntry *role = find_role(check, name);
    return role != NULL && manages_grants(check) ? check_not_above(check, role, err)
                                                 : need_membership(check, role, err);
}

bool may_set_owner(const Check *check, Error *err)
{
    Securables objects;
    if (!resolve_securables(check->context, check->statement, check->analysis->store, &objects,
                            err))
        return false;
    list_each (object, &objects)
        if (!manages_grants(check) &&
            !actor_require(check->actor, PRIVILEGE_OWNERSHIP, *object, err))
            return false;
    return may_act_for(check, &check->statement->roles.items[0], err);
}

bool may_reassign(const Check *check, Error *err)
{
    list_each (name, &check->statement->names)
        if (!may_act_for(check, name, err))
            return false;
    return may_act_for(check, &check->statement->roles.items[0], err);
}
