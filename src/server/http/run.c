#include "server/http/run.h"

#include "base/clock.h"
#include "base/log.h"
#include "server/http/logins.h"
#include "server/login.h"
#include "server/timer.h"
#include "types/text.h"

static void on_wake(void *context)
{
    const Run *run = context;
    request_wake(run->request);
}

static void on_alarm(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    on_wake(context);
}

static void on_wake_after(void *context, int64_t delay_us)
{
    const Run *run = context;
    timer_set(run->alarm, delay_us);
}

static void on_notice(void *context, bool warning, const Error *notice)
{
    Run *run = context;
    if (run->setup.hooks->notice != NULL)
        run->setup.hooks->notice(run, warning, notice);
    request_wake(run->request);
}

static void on_setting_changed(void *context UNUSED, const char *name UNUSED,
                               const char *value UNUSED)
{
}

static bool on_deallocate(void *context UNUSED, const char *name)
{
    return name == NULL;
}

static void cancel(const Run *run, const char *sqlstate, const char *message)
{
    Error err;
    error_set(&err, sqlstate, "%s", message);
    request_cancel(run->request, &err);
}

static void on_interrupt(void *context, bool terminate)
{
    if (terminate)
        cancel(context, SQLSTATE_SHUTDOWN, "terminating request due to administrator command");
    else
        cancel(context, SQLSTATE_CANCELED, "canceling statement due to user request");
}

static void on_deadline(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    cancel(context, SQLSTATE_CANCELED, "canceling statement due to statement timeout");
}

static void close_statement(Run *run)
{
    evtimer_del(run->deadline);
    execution_destroy(run->execution);
    prepared_release(run->prepared);
    run->execution = NULL;
    run->prepared = NULL;
}

static void destroy(void *context)
{
    Run *run = context;
    close_statement(run);
    script_release(run->script);
    if (run->session != NULL)
        session_destroy(run->session);
    event_free(run->alarm);
    event_free(run->deadline);
}

static bool end(Run *run, const Error *err)
{
    close_statement(run);
    if (err != NULL && run->session != NULL) {
        log_debug("session %u failed: %s", run->session_id, err->message);
        session_note_error(run->session);
    }
    run->setup.hooks->end(run, err);
    return true;
}

static void complete(Run *run, const char *tag)
{
    if (run->setup.hooks->complete != NULL)
        run->setup.hooks->complete(run, tag);
}

/* From here on there is no cancelling: the client must learn how its writes ended. */
static bool commit(Request *request)
{
    Run *run = request->state;
    Error err;
    if (session_transaction_status(run->session) != TRANSACTION_IDLE) {
        error_set(&err, SQLSTATE_ACTIVE_TRANSACTION,
                  "the transaction was left open, and has been rolled back");
        error_hint(&err, "send BEGIN and COMMIT in the same request");
        return end(run, &err);
    }
    Progress progress = session_sync(run->session, &err);
    if (progress == PROGRESS_WAITING)
        return false;
    if (progress == PROGRESS_DONE && run->last_tag != NULL)
        complete(run, run->last_tag);
    return end(run, progress == PROGRESS_DONE ? NULL : &err);
}

static bool open_statement(Run *run, Error *err)
{
    run->row_count = 0;
    run->prepared = prepared_create(run->session, run->script, ++run->index, NULL, 0,
                                    !run->setup.has_parameters, err);
    if (run->prepared == NULL)
        return false;
    Arena arena = {0};
    RowEncoder encoder = {0};
    const Value *parameters = NULL;
    if (run->setup.hooks->begin != NULL &&
        !run->setup.hooks->begin(run, &arena, &encoder, &parameters, err)) {
        arena_deinit(&arena);
        return false;
    }
    run->execution = execution_start_take(run->prepared, &arena, parameters, encoder);
    int64_t timeout_us = session_statement_timeout_us(run->session);
    if (timeout_us > 0)
        timer_set(run->deadline, timeout_us);
    return true;
}

static void finish_statement(Run *run)
{
    Request *request = run->request;
    const char *tag = execution_tag(run->execution, run->row_count);
    if (run->index + 1 < script_statement_count(run->script)) {
        complete(run, tag);
    } else {
        run->last_tag = arena_strdup(&request->arena, tag);
        request->task = commit;
    }
    close_statement(run);
}

static Progress pull(Run *run, Error *err)
{
    Buffer rows = {0};
    uint64_t count = 0;
    Progress progress = execution_next(run->execution, &rows, &count, err);
    if (progress == PROGRESS_ROWS) {
        run->row_count += count;
        run->setup.hooks->rows(run, &rows);
    }
    buffer_deinit(&rows);
    if (progress == PROGRESS_NEEDS_INPUT && !run->setup.hooks->feed(run, err))
        return PROGRESS_FAILED;
    return progress;
}

static bool step(Request *request)
{
    Run *run = request->state;
    Error err;
    if (clock_steady_us() >= request->login->expires_us)
        logins_end(request->http, request->login);
    if (run->execution == NULL && request->cancel != NULL)
        return end(run, request->cancel);
    if (run->execution == NULL)
        return open_statement(run, &err) || end(run, &err);
    if (request->cancel != NULL && !run->is_canceled) {
        run->is_canceled = true;
        execution_cancel(run->execution);
    }
    Progress progress = pull(run, &err);
    if (progress == PROGRESS_FAILED)
        return end(run,
                   run->is_canceled && error_is(&err, SQLSTATE_CANCELED) ? request->cancel : &err);
    if (progress == PROGRESS_DONE)
        finish_statement(run);
    return progress != PROGRESS_WAITING;
}

static bool open_session(Run *run, Error *err)
{
    Request *request = run->request;
    Clients *clients = request->http->clients;
    Properties settings = {0};
    properties_set(&settings, &request->arena, "application_name", "http");
    properties_merge(&settings, &request->arena, &run->setup.settings);
    SessionHooks hooks = {
        .wake = on_wake,
        .notice = on_notice,
        .setting_changed = on_setting_changed,
        .context = run,
        .wake_after = on_wake_after,
        .deallocate = on_deallocate,
        .interrupt = on_interrupt,
    };
    const char *database = run->setup.database ?: request_parameter(request, "database");
    if (database != NULL && !text_check_encoding(slice_of(database), err))
        return false;
    run->session = session_create(&clients->services, request->login->name,
                                  database ?: DEFAULT_DATABASE_NAME, &settings, hooks, err);
    if (run->session != NULL)
        run->session_id = login_announce(clients, run->session, &request->channel->peer);
    return run->session != NULL;
}

bool run_start(Request *request, RunSetup setup)
{
    struct event_base *events = request->http->clients->events;
    Run *run = ARENA_NEW(&request->arena, Run);
    *run = (Run){request, setup, .index = -1, .alarm = evtimer_new(events, on_alarm, run),
                 .deadline = evtimer_new(events, on_deadline, run)};
    request_defer(request, destroy, run);
    Error err;
    if (!open_session(run, &err) || (run->script = script_parse(setup.sql, &err)) == NULL)
        return end(run, &err);
    request->state = run;
    request->task = script_statement_count(run->script) == 0 ? commit : step;
    return true;
}
