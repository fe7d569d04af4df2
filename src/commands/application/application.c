/* BEGIN APPLICATION ... END APPLICATION: one change to the catalog makes its relations and its
 * query.
 *
 * A member that needs another server is read under those before it, which only the change can show,
 * and the change must not wait. So it is rolled back, an errand lays that member's groundwork under
 * the catalog that it had come to, and it is tried again. */
#include "sql/application/application.h"

#include "catalog/change.h"
#include "commands/application/composite.h"
#include "commands/application/members.h"
#include "commands/relations.h"
#include "commands/with.h"

/* The task or errand that is under way has it to itself. */
typedef struct Launch {
    const void **groundworks; /* For each member; NULL until its errand has run. */
    bool needs_errand;

    /* Where the last try had come to. */
    size_t member;
    Analysis analysis; /* For its default store. */
    PlanContext context;

    List(Task *) spent; /* Their arenas hold those. */
    List(const CatalogSnapshot *) previews;
} Launch;

static bool see_changes(Task *task, Launch *launch, Error *err)
{
    const CatalogSnapshot *preview = catalog_preview(task->catalog, err);
    if (preview == NULL)
        return false;
    list_push(&launch->previews, preview);
    task->context.snapshot = preview;
    task->context.actor = actor_create(preview, task->analysis->user, NULL, &task->arena);
    return true;
}

static bool use_store(Task *task, Launch *launch, Error *err)
{
    const Name *name = &task->statement->name;
    launch->analysis.store = name->name;
    return resolve_store(task->context.snapshot, name->name, err) != NULL ||
           error_at(err, name->position);
}

static bool apply_members(Task *task, Launch *launch, const Statement *application, Error *err)
{
    bool is_replacement = composite_namesake(task->context.snapshot, application) != NULL;
    for (launch->member = 0; launch->member < application->members.count; launch->member++) {
        const Statement *member = task->statement = application->members.items[launch->member];
        task->input = launch->groundworks[launch->member];
        bool uses_store = member->kind == STATEMENT_USE && member->object == OBJECT_STORE;
        if (!member_apply(task, is_replacement, err) ||
            !(uses_store ? use_store(task, launch, err) : see_changes(task, launch, err)))
            return false;
    }
    return true;
}

static void forget_previews(Launch *launch)
{
    list_each (preview, &launch->previews)
        snapshot_release(*preview);
    list_deinit(&launch->previews);
}

static bool try_launch(Task *task, Error *err)
{
    Launch *launch = task->execution->state;
    const Statement *application = task->statement;
    const Analysis *analysis = task->analysis;
    const PlanContext outer = task->context;
    if (!composite_check_name(task, err))
        return false;
    forget_previews(launch);
    launch->analysis = (Analysis){.statement = application,
                                  .login_id = analysis->login_id,
                                  .user = analysis->user,
                                  .store = analysis->store};
    task->analysis = &launch->analysis;
    task->context = application_context(&outer);
    bool ok = apply_members(task, launch, application, err);
    launch->needs_errand = !ok && error_is(err, SQLSTATE_PENDING);
    launch->context = task->context;

    task->statement = application;
    task->analysis = analysis;
    task->context = outer;
    task->context.snapshot = launch->context.snapshot;
    task->context.actor = launch->context.actor;
    ok = ok && composite_define(task, plan_application, no_properties, err);
    task->context = outer;
    return ok;
}

static bool run_errand(Task *errand, Error *err)
{
    Launch *launch = errand->execution->state;
    const PlanContext own = errand->context;
    errand->statement = errand->statement->members.items[launch->member];
    errand->analysis = &launch->analysis;
    errand->context = launch->context;
    errand->context.arena = &errand->arena;
    bool ok = member_lay_groundwork(errand, err);
    errand->context = own;
    return ok;
}

static Progress step_application(Execution *execution, Output *out UNUSED, Error *err)
{
    Launch *launch = execution->state;
    if (launch == NULL) {
        launch = execution->state = ARENA_NEW(&execution->arena, Launch);
        launch->groundworks =
            ARENA_ARRAY(&execution->arena, const void *, execution->statement->members.count);
    }
    if (execution->errand != NULL) {
        Progress progress = task_run_errand(execution, run_errand, NULL, err);
        if (progress != PROGRESS_DONE)
            return progress;
        launch->groundworks[launch->member] = execution->errand->output;
        launch->needs_errand = false;
        list_push(&launch->spent, execution->errand);
        execution->errand = NULL;
    }
    Progress progress = task_change_catalog(execution, try_launch, err);
    if (progress != PROGRESS_FAILED || !launch->needs_errand)
        return progress;
    list_push(&launch->spent, execution->task);
    execution->task = NULL;
    execution->irrevocable = false;
    return task_run_errand(execution, run_errand, NULL, err);
}

static void release_launch(void *state)
{
    Launch *launch = state;
    list_each (task, &launch->spent)
        task_destroy(*task);
    list_deinit(&launch->spent);
    forget_previews(launch);
}

const Command application_command = {.tag = "CREATE APPLICATION",
                                     .flags = COMMAND_WRITES,
                                     .step = step_application,
                                     .release = release_launch};
