#include "commands/task.h"

#include "catalog/change.h"
#include "commands/access/authorize.h"
#include "commands/session_state.h"
#include "runtime/forgetting.h"

#define MAX_ERRANDS_RUNNING 32
#define MAX_ERRANDS_WAITING 1024

static Task *task_create(Execution *execution, TaskWork work)
{
    Task *task = NEW(Task);
    task->catalog = execution->session->services->catalog;
    task->runtime = execution->session->services->runtime;
    task->analysis = execution->analysis;
    task->statement = execution->statement;
    task->execution = execution;
    task->work = work;
    task->input = execution->errand == NULL ? NULL : execution->errand->output;
    return task;
}

void task_destroy(Task *task)
{
    if (task == NULL)
        return;
    snapshot_release(task->context.snapshot);
    list_deinit(&task->notices);
    arena_deinit(&task->arena);
    free(task);
}

void task_set_aside(Execution *execution)
{
    INVARIANT(execution->earlier_task == NULL);
    execution->earlier_task = execution->task;
    execution->task = NULL;
}

void task_cancel(Task *task)
{
    if (task != NULL)
        task->canceled = true;
}

bool task_check_wanted(const Task *task, Error *err)
{
    return !task->canceled ||
           error_set(err, SQLSTATE_CANCELED, "canceling statement due to user request");
}

static bool takes_access(const Task *task)
{
    return task->execution->command->flags & COMMAND_TAKES_ACCESS;
}

static bool work_with_rider(Task *task, Error *err)
{
    const Rider *rider = task->execution->rider;
    if (rider == NULL)
        return task->work(task, err);
    return rider->before(task, err) && task->work(task, err) && rider->after(task, err);
}

static bool change_catalog(Task *task, Error *err)
{
    if (!task_check_wanted(task, err))
        return false;
    task->context.allows_parameters = false; /* What is stored must plan again without them. */
    task->context.declared_count = 0;
    if (!catalog_begin(task->catalog, err) || !work_with_rider(task, err) ||
        (takes_access(task) && !access_settle(task, err)) ||
        !forgetting_remove_entries(task->runtime, err) || !catalog_commit(task->catalog, err)) {
        catalog_rollback(task->catalog);
        return false;
    }
    runtime_sync(task->runtime);
    catalog_publish(task->catalog);
    return true;
}

static void perform(Task *task)
{
    task->context = task->analysis->context;
    plan_context_bind(&task->context, catalog_snapshot(task->catalog), &task->arena);
    task->context.actor =
        actor_create(task->context.snapshot, task->analysis->user, NULL, &task->arena);
    task->ok = authorize(task->analysis, &task->context, &task->error) &&
               (task->changes_catalog ? change_catalog : task->work)(task, &task->error);
}

static void hand_back(void *context)
{
    Task *task = context;
    Execution *execution = task->execution;
    Session *session = execution->session;
    task->finished = true;
    if (task->ok && takes_access(task))
        access_announce(session->services);
    session_wake(session);
    execution_release(execution);
    session_end_work(session);
}

static void perform_and_hand_back(void *context)
{
    Task *task = context;
    perform(task);
    mailbox_post(task->execution->session->services->loop, hand_back, task);
}

static void hand_over(Task *task)
{
    task->execution->references++;
    session_begin_work(task->execution->session);
}

static void post(Task *task)
{
    hand_over(task);
    mailbox_post(catalog_mailbox(task->catalog), perform_and_hand_back, task);
}

static void start_errands(Services *services);

static void end_errand(void *context)
{
    Task *errand = context;
    Services *services = errand->execution->session->services;
    pthread_join(errand->thread, NULL);
    services->errands_running--;
    start_errands(services);
    hand_back(errand);
}

static void run_errand(void *context)
{
    Task *errand = context;
    if (task_check_wanted(errand, &errand->error))
        perform(errand);
    mailbox_post(errand->execution->session->services->loop, end_errand, errand);
}

static void start_errands(Services *services)
{
    while (services->errands_waiting.count > 0 && services->errands_running < MAX_ERRANDS_RUNNING) {
        Task *errand = services->errands_waiting.items[0];
        list_remove(&services->errands_waiting, 0);
        services->errands_running++;
        errand->thread = thread_start("errand", THREAD_OTHER, run_errand, errand);
    }
    if (services->errands_waiting.count == 0)
        list_deinit(&services->errands_waiting);
}

static Progress poll(Task *task, Error *err)
{
    if (!task->finished)
        return PROGRESS_WAITING;
    if (!task->ok) {
        *err = task->error;
        return PROGRESS_FAILED;
    }
    for (size_t i = 0; i < task->notices.count; i++)
        session_notify(task->execution->session, SEVERITY_NOTICE, &task->notices.items[i]);
    list_deinit(&task->notices);
    return PROGRESS_DONE;
}

Progress task_run(Execution *execution, TaskWork work, const void *input, bool on_catalog_thread,
                  Error *err)
{
    if (execution->task == NULL) {
        Task *task = execution->task = task_create(execution, work);
        task->input = input ?: task->input;
        if (on_catalog_thread) {
            post(task);
        } else {
            perform(task);
            task->finished = true;
        }
    }
    return poll(execution->task, err);
}

Progress task_change_catalog(Execution *execution, TaskWork work, Error *err)
{
    if (execution->task == NULL) {
        Task *task = execution->task = task_create(execution, work);
        task->changes_catalog = true;
        execution->irrevocable = true;
        post(task);
    }
    return poll(execution->task, err);
}

Progress task_run_errand(Execution *execution, TaskWork work, const void *input, Error *err)
{
    Services *services = execution->session->services;
    if (execution->errand == NULL) {
        if (services->errands_waiting.count == MAX_ERRANDS_WAITING)
            return progress_of(error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                                         "too many statements are waiting for other servers"));
        Task *errand = execution->errand = task_create(execution, work);
        errand->input = input;
        hand_over(errand);
        list_push(&services->errands_waiting, errand);
        start_errands(services);
    }
    return poll(execution->errand, err);
}

Error *task_notice(Task *task)
{
    list_push(&task->notices, (Error){0});
    return &task->notices.items[task->notices.count - 1];
}

bool task_skip_if(Task *task, bool skip, const Error *err)
{
    if (skip)
        error_format(task_notice(task), err->sqlstate, "%s, skipping", err->message);
    return skip;
}

bool task_refuse_duplicate(Task *task, const char *sqlstate, const char *noun, Error *err)
{
    error_set(err, sqlstate, "%s \"%s\" already exists", noun, task->statement->name.name);
    return task_skip_if(task, task->statement->if_not_exists, err);
}
