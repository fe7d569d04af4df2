/* GRANT and REVOKE of roles. */
#include "catalog/change.h"
#include "commands/access/grants.h"
#include "commands/access/naming.h"

static bool check_can_join(Task *task, const RoleEntry *member, const RoleEntry *role, Error *err)
{
    if (strcmp(role->name, PUBLIC_ROLE_NAME) == 0 || strcmp(member->name, PUBLIC_ROLE_NAME) == 0)
        return error_set(err, SQLSTATE_INVALID_GRANT,
                         "role \"%s\" stands for everyone, and its memberships cannot change",
                         PUBLIC_ROLE_NAME);
    const Actor *above = actor_create(task->context.snapshot, role->name, NULL, &task->arena);
    return !role_names_hold(&above->roles, member->name) ||
           error_set(err, SQLSTATE_INVALID_GRANT, "role \"%s\" is a member of role \"%s\"",
                     role->name, member->name);
}

bool membership_set(Task *task, RoleEntry *draft, const Name *role, bool is_member, Error *err)
{
    const RoleEntry *entry = resolve_role(&task->context, role, err);
    if (entry == NULL || (is_member && !check_can_join(task, draft, entry, err)))
        return false;
    RoleNames next = {0};
    list_each (name, &draft->member_of)
        if (strcmp(*name, entry->name) != 0)
            list_push_in(&task->arena, &next, *name);
    if (is_member)
        list_push_in(&task->arena, &next, entry->name);
    draft->member_of = next;
    return true;
}

static bool change_memberships(Task *task, Error *err)
{
    const Statement *statement = task->statement;
    list_each (name, &statement->roles) {
        const RoleEntry *member = resolve_role(&task->context, name, err);
        if (member == NULL)
            return false;
        RoleEntry draft = *member;
        list_each (role, &statement->granted)
            if (!membership_set(task, &draft, role, statement->kind == STATEMENT_GRANT_ROLE, err))
                return false;
        if (!catalog_put_role(task->catalog, &draft, err))
            return false;
    }
    return true;
}

const Command grant_role_command = {"GRANT ROLE", .flags = COMMAND_WRITES,
                                    .change = change_memberships};
const Command revoke_role_command = {"REVOKE ROLE", .flags = COMMAND_WRITES | COMMAND_TAKES_ACCESS,
                                     .change = change_memberships};
