/* CREATE, ALTER and DROP of users and roles; DROP of API tokens too. */
#include "catalog/change.h"
#include "catalog/scram.h"
#include "commands/access/grants.h"
#include "commands/access/naming.h"

#define MAX_PASSWORD_LENGTH 1024
#define MD5_HASH_LENGTH 35

/* Clients such as psql send the verifier, so that the server never sees the password. */
static bool set_password(RoleEntry *draft, const char *password, Arena *arena, Error *err)
{
    if (strlen(password) > MAX_PASSWORD_LENGTH)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a password can have at most %d bytes",
                         MAX_PASSWORD_LENGTH);
    if (strlen(password) == MD5_HASH_LENGTH && strncmp(password, "md5", 3) == 0 &&
        password[3 + strspn(password + 3, "0123456789abcdef")] == '\0') {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "an MD5 password hash is not supported");
        return error_hint(err, "give the password itself, or a SCRAM-SHA-256 verifier");
    }
    draft->verifier = *password == '\0'                    ? NULL
                      : scram_is_verifier(password, arena) ? password
                                                           : scram_make_verifier(password, arena);
    return true;
}

static bool set_default_role(Task *task, RoleEntry *draft, const char *name, Error *err)
{
    draft->default_role = NULL;
    if (*name == '\0')
        return true;
    const RoleEntry *role = resolve_role(&task->context, &(Name){.name = name}, err);
    if (role == NULL)
        return false;
    draft->default_role = role->name;
    return login_check_role(task->context.snapshot, draft->id, role->name, err);
}

static bool apply_option(Task *task, RoleEntry *draft, const Property *option, Error *err)
{
    bool is_on = strcmp(option->value, "true") == 0;
    if (strcmp(option->name, "password") == 0)
        return set_password(draft, option->value, &task->arena, err);
    if (strcmp(option->name, "default_role") == 0)
        return set_default_role(task, draft, option->value, err);
    if (strcmp(option->name, "superuser") == 0)
        return membership_set(task, draft, &(Name){.name = SUPERUSER_ROLE_NAME}, is_on, err);
    if (strcmp(option->name, "login") == 0)
        draft->kind = is_on ? ROLE_USER : ROLE_GROUP;
    return true;
}

/* For an option of PostgreSQL's that is a privilege here. */
static bool apply_privilege(Task *task, const RoleEntry *role, const char *option,
                            Privilege privilege, Error *err)
{
    const Properties *options = &task->statement->properties;
    Right right = {privilege, ORGANIZATION};
    const GrantEntry *held = right_find(task->context.snapshot, &right, role->name);
    if (properties_boolean(options, option, false))
        return right_give(task, &right, role->name, false, err);
    return held == NULL || properties_boolean(options, option, true) ||
           grant_remove(task, held, true, err);
}

static bool put_with_options(Task *task, RoleEntry *draft, Error *err)
{
    list_each (option, &task->statement->properties)
        if (!apply_option(task, draft, option, err))
            return false;
    list_each (role, &task->statement->granted)
        if (!membership_set(task, draft, role, true, err))
            return false;
    return catalog_put_role(task->catalog, draft, err) &&
           apply_privilege(task, draft, "createdb", PRIVILEGE_CREATE_DATABASE, err) &&
           apply_privilege(task, draft, "createrole", PRIVILEGE_MANAGE_MEMBERS, err);
}

static bool create_role(Task *task, Error *err)
{
    const Statement *create = task->statement;
    RoleEntry draft = {0, create->name.name, task->analysis->user,
                       create->object == OBJECT_USER ? ROLE_USER : ROLE_GROUP};
    bool taken;
    if (!role_check_new_name(task->context.snapshot, draft.name, &taken, err))
        return task_skip_if(task, taken && create->if_not_exists, err);
    return put_with_options(task, &draft, err);
}

static bool check_not_built_in(const RoleEntry *role, const char *verb, Error *err)
{
    return role->kind != ROLE_BUILT_IN ||
           error_set(err, SQLSTATE_RESERVED_NAME, "cannot %s built-in role \"%s\"", verb,
                     role->name);
}

static bool alter_role(Task *task, Error *err)
{
    const RoleEntry *role = resolve_altered_role(task->analysis, &task->context, err);
    if (role == NULL || !check_not_built_in(role, "alter", err))
        return false;
    RoleEntry draft = *role;
    return put_with_options(task, &draft, err);
}

static bool check_droppable(const Task *task, const RoleEntry *role, Error *err)
{
    if (role->id == task->analysis->login_id || strcmp(role->name, task->analysis->user) == 0)
        return error_set(err, SQLSTATE_OBJECT_IN_USE, "cannot drop \"%s\", which this session uses",
                         role->name);
    return check_not_built_in(role, "drop", err);
}

static bool is_terminated(const CatalogSnapshot *snapshot, int64_t number)
{
    list_each (query, &snapshot->queries)
        if ((*query)->number == number)
            return (*query)->state == QUERY_TERMINATED;
    UNREACHABLE();
}

/* Nothing may be left under its name, for a later role of that name to find. */
static bool release_owned(Task *task, const RoleEntry *role, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    Securables owned = securables_owned_by(snapshot, role->name, &task->arena);
    list_each (object, &owned) {
        if (object->kind == SECURABLE_ROLE)
            continue;
        if (object->kind != SECURABLE_QUERY || !is_terminated(snapshot, object->id)) {
            error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                      "cannot drop role \"%s\" because it owns %s \"%s\"", role->name,
                      securable_kind_name(object->kind), object->name);
            return error_hint(err, "drop what it owns, or use REASSIGN OWNED BY ... TO ...");
        }
        if (!catalog_set_owner(task->catalog, *object, SUPERUSER_ROLE_NAME, err))
            return false;
    }
    list_each (grant, &snapshot->grants)
        if (strcmp((*grant)->grantee, role->name) == 0 && !grant_remove(task, *grant, true, err))
            return false;
    return true;
}

static bool forget_dropped(Task *task, const RoleEntry *role, const RoleNames *dropped, Error *err)
{
    bool loses_owner = role_names_hold(dropped, role->owner);
    bool loses_default = role->default_role != NULL && role_names_hold(dropped, role->default_role);
    if (role_names_hold(dropped, role->name) ||
        (role->kind == ROLE_TOKEN && (loses_owner || loses_default)))
        return catalog_remove_role(task->catalog, role->id, err);
    RoleEntry next = *role;
    next.owner = loses_owner ? SUPERUSER_ROLE_NAME : role->owner;
    next.default_role = loses_default ? NULL : role->default_role;
    next.member_of = (RoleNames){0};
    list_each (name, &role->member_of)
        if (!role_names_hold(dropped, *name))
            list_push_in(&task->arena, &next.member_of, *name);
    bool changes = loses_owner || loses_default || next.member_of.count < role->member_of.count;
    return !changes || catalog_put_role(task->catalog, &next, err);
}

static bool drop_roles(Task *task, Error *err)
{
    const Statement *drop = task->statement;
    RoleNames dropped = {0};
    list_each (name, &drop->names) {
        const RoleEntry *role = (drop->object == OBJECT_API_TOKEN ? resolve_token : resolve_role)(
            &task->context, name, err);
        if (role == NULL ? !task_skip_if(task, drop->if_exists, err)
                         : !check_droppable(task, role, err) || !release_owned(task, role, err))
            return false;
        if (role != NULL)
            list_push_in(&task->arena, &dropped, role->name);
    }
    list_each (role, &task->context.snapshot->roles)
        if (!forget_dropped(task, *role, &dropped, err))
            return false;
    return true;
}

#define TAKES .flags = (COMMAND_WRITES | COMMAND_TAKES_ACCESS)

const Command create_role_command = {"CREATE ROLE", .flags = COMMAND_WRITES, .change = create_role};
const Command alter_role_command = {"ALTER ROLE", TAKES, .change = alter_role};
const Command drop_role_command = {"DROP ROLE", TAKES, .change = drop_roles};
const Command drop_token_command = {"DROP API_TOKEN", TAKES, .change = drop_roles};
