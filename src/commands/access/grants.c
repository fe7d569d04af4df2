/* GRANT and REVOKE of privileges. */
#include "commands/access/grants.h"

#include "catalog/change.h"
#include "commands/access/naming.h"

#define MAX_GRANTS_AT_ONCE 100000

/* PostgreSQL and DeltaStream each have their word for two of them. */
static const char *usual_name(const char *name, SecurableKind kind)
{
    if (kind == SECURABLE_DATABASE && strcmp(name, "connect") == 0)
        return "usage";
    return kind == SECURABLE_FUNCTION && strcmp(name, "usage") == 0 ? "execute" : name;
}

static bool add_rights(const Name *name, Securable object, Arena *arena, Rights *out, Error *err)
{
    bool all = strcmp(name->name, "all") == 0;
    Privilege named = PRIVILEGE_COUNT;
    if (!all && !privilege_from_name(usual_name(name->name, object.kind), &named)) {
        error_set(err, SQLSTATE_SYNTAX_ERROR, "unrecognized privilege type \"%s\"", name->name);
        return error_at(err, name->position);
    }
    size_t before = out->count;
    for (Privilege privilege = 0; privilege < PRIVILEGE_COUNT; privilege++)
        if ((all || privilege == named) && privilege_applies(privilege, object.kind))
            list_push_in(arena, out, ((Right){privilege, object}));
    if (out->count > before)
        return true;
    error_set(err, SQLSTATE_INVALID_GRANT, "invalid privilege type %s for %s \"%s\"",
              arena_upper(arena, name->name), securable_kind_name(object.kind), object.name);
    return error_at(err, name->position);
}

bool rights_read(const PlanContext *context, const Statement *statement, Rights *out, Error *err)
{
    *out = (Rights){0};
    Securables objects;
    if (!resolve_securables(context, statement, LOCAL_STORE_NAME, &objects, err))
        return false;
    if ((double)objects.count * (double)statement->granted.count *
            (double)MAX(statement->roles.count, 1) >
        MAX_GRANTS_AT_ONCE)
        return error_set(
            err, SQLSTATE_LIMIT_EXCEEDED,
            "a statement can name at most %d combinations of privilege, object and role",
            MAX_GRANTS_AT_ONCE);
    list_each (object, &objects)
        list_each (name, &statement->granted)
            if (!add_rights(name, *object, context->arena, out, err))
                return false;
    return true;
}

const GrantEntry *right_find(const CatalogSnapshot *snapshot, const Right *right,
                             const char *grantee)
{
    return snapshot_grant(snapshot, right->object.kind, right->object.id, right->privilege,
                          grantee);
}

bool speaks_for_owner(const Actor *actor, Securable object)
{
    return actor_is(actor, object.owner) ||
           actor_holds(actor, PRIVILEGE_MANAGE_GRANTS, ORGANIZATION);
}

bool right_give(Task *task, const Right *right, const char *grantee, bool grantable, Error *err)
{
    if (grantable && strcmp(grantee, PUBLIC_ROLE_NAME) == 0)
        return error_set(err, SQLSTATE_INVALID_GRANT, "a grant option cannot be given to PUBLIC");
    const Actor *actor = task->context.actor;
    const GrantEntry *old = right_find(task->context.snapshot, right, grantee);
    GrantEntry grant = {0,       right->object.kind,    right->object.id, right->privilege,
                        grantee, .grantable = grantable};
    if (speaks_for_owner(actor, right->object))
        grant.grantable |= old != NULL && old->grantable;
    else if (old != NULL && (old->grantable || !grantable))
        return true;
    else
        grant.grantor = actor_grant_option(actor, right->privilege, right->object)->grantee;
    return catalog_put_grant(task->catalog, &grant, err);
}

static bool rests_on(const GrantEntry *grant, const GrantEntry *base)
{
    return grant->grantor != NULL && grant->kind == base->kind &&
           grant->object_id == base->object_id && grant->privilege == base->privilege &&
           strcmp(grant->grantor, base->grantee) == 0;
}

static bool remove_passed_on(Task *task, const GrantEntry *base, bool cascade, Error *err)
{
    List(const GrantEntry *) reached = {0};
    list_push_in(&task->arena, &reached, base);
    for (size_t at = 0; at < reached.count; at++)
        list_each (grant, &task->context.snapshot->grants)
            if (*grant != base && rests_on(*grant, reached.items[at]))
                list_push_in(&task->arena, &reached, *grant);
    if (reached.count > 1 && !cascade) {
        error_set(err, SQLSTATE_DEPENDENT_OBJECTS, "role \"%s\" has passed %s on to \"%s\"",
                  base->grantee, privilege_name(base->privilege), reached.items[1]->grantee);
        return error_hint(err, "use REVOKE ... CASCADE to revoke that too");
    }
    for (size_t i = 1; i < reached.count; i++)
        if (!catalog_remove_grant(task->catalog, reached.items[i]->id, err))
            return false;
    return true;
}

bool grant_remove(Task *task, const GrantEntry *grant, bool cascade, Error *err)
{
    return (!grant->grantable || remove_passed_on(task, grant, cascade, err)) &&
           catalog_remove_grant(task->catalog, grant->id, err);
}

static bool take_back(Task *task, const Right *right, const char *grantee, Error *err)
{
    const Statement *revoke = task->statement;
    const GrantEntry *old = right_find(task->context.snapshot, right, grantee);
    if (old == NULL)
        return true;
    if (!revoke->grant_option)
        return grant_remove(task, old, revoke->cascade, err);
    /* Not as a new row: an earlier cascade in this statement may have removed it. */
    return remove_passed_on(task, old, revoke->cascade, err) &&
           catalog_clear_grant_option(task->catalog, old->id, err);
}

static bool change_grants(Task *task, Error *err)
{
    const Statement *statement = task->statement;
    Rights rights;
    if (!rights_read(&task->context, statement, &rights, err))
        return false;
    list_each (name, &statement->roles) {
        const RoleEntry *grantee = resolve_role(&task->context, name, err);
        if (grantee == NULL)
            return false;
        list_each (right, &rights)
            if (!(statement->kind == STATEMENT_GRANT
                      ? right_give(task, right, grantee->name, statement->grant_option, err)
                      : take_back(task, right, grantee->name, err)))
                return false;
    }
    return true;
}

const Command grant_command = {"GRANT", .flags = COMMAND_WRITES, .change = change_grants};
const Command revoke_command = {"REVOKE", .flags = COMMAND_WRITES | COMMAND_TAKES_ACCESS,
                                .change = change_grants};
