#include "commands/session_state.h"

static bool configure(Session *session, const char *user, const char *database,
                      const Properties *settings, Error *err)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(session->services->catalog);
    bool exists = snapshot_database(snapshot, database) != NULL;
    snapshot_release(snapshot);
    if (!exists) {
        error_set(err, SQLSTATE_UNDEFINED_DATABASE, "database \"%s\" does not exist", database);
        return error_hint(err, "a new server has one database, \"%s\"", DEFAULT_DATABASE_NAME);
    }
    return settings_init(&session->settings, user, database, settings, &session->hooks, err);
}

Session *session_create(Services *services, const char *user, const char *database,
                        const Properties *settings, SessionHooks hooks, Error *err)
{
    Session *session = NEW(Session);
    session->references = 1;
    session->services = services;
    session->hooks = hooks;
    if (configure(session, user, database, settings, err))
        return session;
    session_release(session);
    return NULL;
}

void session_destroy(Session *session)
{
    session->hooks = (SessionHooks){0};
    cursors_close_all(session);
    statements_forget_all(session);
    session_release(session);
}

void session_release(Session *session)
{
    if (--session->references > 0)
        return;
    transaction_deinit(&session->transaction);
    settings_deinit(&session->settings);
    list_deinit(&session->cursors);
    list_deinit(&session->statements);
    free(session);
}

const TimeZone *session_time_zone(const Session *session)
{
    return session->settings.zone;
}

int64_t session_statement_timeout_us(const Session *session)
{
    return session->settings.statement_timeout_us;
}

void session_notify(Session *session, Severity severity, const Error *notice)
{
    bool warning = severity == SEVERITY_WARNING;
    if (session->hooks.notice != NULL &&
        !settings_is(&session->settings, SETTING_CLIENT_MIN_MESSAGES, "error") &&
        (warning || !settings_is(&session->settings, SETTING_CLIENT_MIN_MESSAGES, "warning")))
        session->hooks.notice(session->hooks.context, warning, notice);
}

void session_wake(Session *session)
{
    if (session->hooks.wake != NULL)
        session->hooks.wake(session->hooks.context);
}

static void wake_and_end_work(void *context)
{
    session_wake(context);
    session_end_work(context);
}

void session_wake_soon(Session *session)
{
    session_begin_work(session);
    mailbox_post(session->services->loop, wake_and_end_work, session);
}

void session_begin_work(Session *session)
{
    session->references++;
    session->services->work_under_way++;
}

void session_end_work(Session *session)
{
    session->services->work_under_way--;
    session_release(session);
}
