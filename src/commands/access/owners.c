/* ALTER ... OWNER TO, GRANT OWNERSHIP and REASSIGN OWNED. */
#include "catalog/change.h"
#include "commands/access/grants.h"
#include "commands/access/naming.h"

static const RoleEntry *resolve_owner(const Task *task, Error *err)
{
    const RoleEntry *role = resolve_role(&task->context, &task->statement->roles.items[0], err);
    if (role == NULL || strcmp(role->name, PUBLIC_ROLE_NAME) != 0)
        return role;
    error_set(err, SQLSTATE_INVALID_GRANT, "role \"%s\" cannot own anything", role->name);
    return NULL;
}

/* The topic and the queries that came with it go along, unless they have gone to others. */
static bool give_parts(Task *task, const Relation *relation, const char *owner, Error *err)
{
    const TopicEntry *topic = relation->topic;
    if (relation->created_topic && strcmp(topic->owner, relation->owner) == 0 &&
        !catalog_set_owner(task->catalog, securable_of(SECURABLE_TOPIC, topic), owner, err))
        return false;
    list_each (query, &task->context.snapshot->queries)
        if ((*query)->created_sink && (*query)->sink_id == relation->id &&
            strcmp((*query)->owner, relation->owner) == 0 &&
            !catalog_set_owner(task->catalog, securable_of(SECURABLE_QUERY, *query), owner, err))
            return false;
    return true;
}

static bool give(Task *task, Securable object, const char *owner, Error *err)
{
    if (object.kind == SECURABLE_ORGANIZATION)
        return error_set(err, SQLSTATE_INVALID_GRANT, "the organization always belongs to \"%s\"",
                         object.owner);
    return catalog_set_owner(task->catalog, object, owner, err) &&
           (object.kind != SECURABLE_RELATION ||
            give_parts(task, snapshot_relation_by_id(task->context.snapshot, object.id), owner,
                       err));
}

static bool set_owner(Task *task, Error *err)
{
    const RoleEntry *owner = resolve_owner(task, err);
    Securables objects;
    if (owner == NULL ||
        !resolve_securables(&task->context, task->statement, task->analysis->store, &objects, err))
        return false;
    list_each (object, &objects)
        if (!give(task, *object, owner->name, err))
            return false;
    return true;
}

/* A token stays with the user who made it. */
static bool can_change_hands(const CatalogSnapshot *snapshot, Securable object)
{
    if (object.kind != SECURABLE_ROLE)
        return true;
    RoleKind kind = snapshot_role_by_id(snapshot, object.id)->kind;
    return kind != ROLE_TOKEN && kind != ROLE_BUILT_IN;
}

static bool reassign(Task *task, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    const RoleEntry *owner = resolve_owner(task, err);
    if (owner == NULL)
        return false;
    list_each (name, &task->statement->names) {
        const RoleEntry *old = resolve_role(&task->context, name, err);
        if (old == NULL)
            return false;
        Securables owned = securables_owned_by(snapshot, old->name, &task->arena);
        list_each (object, &owned)
            if (can_change_hands(snapshot, *object) &&
                !catalog_set_owner(task->catalog, *object, owner->name, err))
                return false;
    }
    return true;
}

#define TRANSFERS .flags = (COMMAND_WRITES | COMMAND_TAKES_ACCESS)

const Command alter_owner_command = {"ALTER", .tag_names_object = true, TRANSFERS,
                                     .change = set_owner};
const Command grant_ownership_command = {"GRANT", TRANSFERS, .change = set_owner};
const Command reassign_owned_command = {"REASSIGN OWNED", TRANSFERS, .change = reassign};
