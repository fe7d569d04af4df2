#include "commands/session_state.h"

const char *session_role(const Session *session)
{
    const char *role = settings_get(&session->settings, SETTING_ROLE);
    return strcmp(role, NO_ROLE) == 0 ? session->own_role : role;
}

/* A default role that has since been revoked must not lock its user out. */
static void identify(Session *session, const CatalogSnapshot *snapshot, const RoleEntry *login)
{
    bool is_token = login->kind == ROLE_TOKEN;
    session->login_id = login->id;
    session->own_role = memory_strdup(is_token ? login->default_role : login->name);
    if (!is_token && login->default_role != NULL &&
        login_check_role(snapshot, login->id, login->default_role, &(Error){0}))
        settings_preset(&session->settings, SETTING_ROLE, login->default_role);
    Arena arena = {0};
    if (!actor_create(snapshot, session->own_role, NULL, &arena)->is_superuser)
        settings_preset(&session->settings, SETTING_IS_SUPERUSER, "off");
    arena_deinit(&arena);
}

static bool admit(const Session *session, const CatalogSnapshot *snapshot, const char *name,
                  Error *err)
{
    const DatabaseEntry *database = snapshot_database(snapshot, name);
    if (database == NULL) {
        error_set(err, SQLSTATE_UNDEFINED_DATABASE, "database \"%s\" does not exist", name);
        return error_hint(err, "a new server has one database, \"%s\"", DEFAULT_DATABASE_NAME);
    }
    Arena arena = {0};
    const char *role = session_role(session);
    bool ok = login_check_role(snapshot, session->login_id, role, err) &&
              actor_require(actor_create(snapshot, role, NULL, &arena), PRIVILEGE_USAGE,
                            securable_of(SECURABLE_DATABASE, database), err);
    arena_deinit(&arena);
    return ok;
}

static bool configure(Session *session, const char *user, const char *database,
                      const Properties *settings, Error *err)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(session->services->catalog);
    const RoleEntry *login = snapshot_role(snapshot, user);
    if (login != NULL)
        identify(session, snapshot, login);
    bool ok =
        login == NULL
            ? error_set(err, SQLSTATE_INVALID_AUTHORIZATION, "role \"%s\" does not exist", user)
            : settings_init(&session->settings, user, database, settings, &session->hooks, err) &&
                  admit(session, snapshot, database, err);
    snapshot_release(snapshot);
    return ok;
}

Session *session_create(Services *services, const char *user, const char *database,
                        const Properties *settings, SessionHooks hooks, Error *err)
{
    Session *session = NEW(Session);
    session->references = 1;
    session->services = services;
    session->hooks = hooks;
    if (!configure(session, user, database, settings, err)) {
        session_release(session);
        return NULL;
    }
    activity_enter(session);
    return session;
}

void session_destroy(Session *session)
{
    activity_leave(session);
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
    free(session->own_role);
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
