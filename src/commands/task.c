#include "commands/task.h"

#include "catalog/change.h"
#include "commands/session_state.h"

static Task *task_create(Execution *execution, TaskWork work)
{
    Task *task = NEW(Task);
    task->catalog = execution->session->services->catalog;
    task->runtime = execution->session->services->runtime;
    task->analysis = execution->analysis;
    task->statement = execution->statement;
    task->execution = execution;
    task->work = work;
    execution->task = task;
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

static bool change_catalog(Task *task, Error *err)
{
    if (task->canceled)
        return error_set(err, SQLSTATE_CANCELED, "canceling statement due to user request");
    task->context.allows_parameters = false; /* What is stored must plan again without them. */
    task->context.declared_count = 0;
    if (!catalog_begin(task->catalog, err) || !task->work(task, err) ||
        !catalog_commit(task->catalog, err)) {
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
    task->ok = (task->changes_catalog ? change_catalog : task->work)(task, &task->error);
}

static void hand_back(void *context)
{
    Task *task = context;
    Execution *execution = task->execution;
    Session *session = execution->session;
    task->finished = true;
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

static void post(Task *task)
{
    task->execution->references++;
    session_begin_work(task->execution->session);
    mailbox_post(catalog_mailbox(task->catalog), perform_and_hand_back, task);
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
        Task *task = task_create(execution, work);
        task->input = input;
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
        Task *task = task_create(execution, work);
        task->changes_catalog = true;
        execution->irrevocable = true;
        post(task);
    }
    return poll(execution->task, err);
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
