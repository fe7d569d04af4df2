/* CREATE API_TOKEN. Its answer is the only place where the secret ever shows. */
#include "catalog/change.h"
#include "catalog/scram.h"
#include "commands/access/naming.h"
#include "commands/task.h"
#include "commands/with.h"

#define MAX_TOKENS_PER_USER 100

static const PropertySpec token_properties[] = {
    {TOKEN_ROLE_PROPERTY, PROPERTY_TEXT, .summary = "The role that the token acts as."},
    {0},
};

static const Column token_columns[] = {
    {"Name", {TYPE_VARCHAR}}, {"Role", {TYPE_VARCHAR}}, {"Token", {TYPE_VARCHAR}}};

static bool analyse_create_token(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    analysis_gives_rows(analysis, token_columns, LENGTH_OF(token_columns));
    return properties_check(&analysis->statement->properties, PROPERTY_TABLES(token_properties),
                            err);
}

static bool check_room(const CatalogSnapshot *snapshot, const char *user, Error *err)
{
    int count = 0;
    list_each (role, &snapshot->roles)
        count += (*role)->kind == ROLE_TOKEN && strcmp((*role)->owner, user) == 0;
    return count < MAX_TOKENS_PER_USER ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a user can have at most %d API tokens",
                     MAX_TOKENS_PER_USER);
}

static bool create_token(Task *task, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    const char *name = task->statement->name.name;
    const char *user = snapshot_role_by_id(snapshot, task->analysis->login_id)->name;
    const RoleEntry *role = resolve_token_role(&task->context, task->statement, err);
    bool taken;
    if (role == NULL || !role_check_new_name(snapshot, name, &taken, err) ||
        !check_room(snapshot, user, err))
        return false;
    const char *secret = scram_generate_password(&task->arena);
    Value row[] = {text_value(name), text_value(role->name), text_value(secret)};
    task->output = arena_copy(&task->arena, row, sizeof row);
    const char *pattern =
        scram_token_pattern(secret, catalog_folder_secret(task->catalog), &task->arena);
    const char *verifier = scram_verifier_like(pattern, secret, &task->arena);
    RoleEntry token = {0, name, user, ROLE_TOKEN, verifier, role->name};
    return catalog_put_role(task->catalog, &token, err);
}

static Progress step_create_token(Execution *execution, Output *out, Error *err)
{
    Progress progress = task_change_catalog(execution, create_token, err);
    return progress == PROGRESS_DONE
               ? execution_answer(execution, execution->task->output, 1, out, err)
               : progress;
}

const Command create_token_command = {"CREATE API_TOKEN", .flags = COMMAND_WRITES,
                                      .analyse = analyse_create_token, .step = step_create_token};
