#include "cli/dial.h"

#include "cli/data_folder.h"
#include "cli/serve_options.h"

#include <bsd/readpassphrase.h>

#define MAX_PASSWORD_SIZE 1024

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value != NULL && *value != '\0';
}

static bool lacks(const Properties *parameters, const char *keyword, const char *variable)
{
    return properties_text(parameters, keyword, NULL) == NULL && !is_set(variable);
}

static bool read_target(const char *target, Arena *arena, Properties *out, Error *err)
{
    if (strchr(target, '=') == NULL && strstr(target, "://") == NULL) {
        properties_set(out, arena, "dbname", target);
        return true;
    }
    PQconninfoOption *options = PQconninfoParse(target, NULL);
    if (options == NULL) { /* libpq's message would repeat the text, password and all. */
        error_set(err, SQLSTATE_CONFIG_ERROR, "invalid connection URI or string");
        return error_hint(err, "write postgresql://USER@HOST:PORT/DATABASE");
    }
    for (const PQconninfoOption *option = options; option->keyword != NULL; option++)
        if (option->val != NULL)
            properties_set(out, arena, option->keyword, option->val);
    PQconninfoFree(options);
    return true;
}

/* *password is the one that is saved there, or NULL. */
static bool read_data_folder(const char *folder, Arena *arena, Properties *out,
                             const char **password, Error *err)
{
    if (!data_folder_address(folder, arena, out, err) ||
        !data_folder_password(folder, arena, password, err))
        return false;
    properties_set(out, arena, "hostaddr", properties_text(out, "host", ""));
    properties_set(out, arena, "user", ADMIN_USER);
    return true;
}

static void add_defaults(Properties *parameters, bool from_folder, Arena *arena)
{
    properties_set(parameters, arena, "client_encoding", "UTF8");
    properties_set(parameters, arena, "fallback_application_name", "millrace");
    if (!lacks(parameters, "service", "PGSERVICE"))
        return;
    bool no_host =
        lacks(parameters, "host", "PGHOST") && lacks(parameters, "hostaddr", "PGHOSTADDR");
    if (no_host)
        properties_set(parameters, arena, "host", "localhost");
    if (lacks(parameters, "port", "PGPORT"))
        properties_set(parameters, arena, "port", DEFAULT_PORT);
    if (lacks(parameters, "user", "PGUSER"))
        properties_set(parameters, arena, "user", ADMIN_USER);
    if (lacks(parameters, "dbname", "PGDATABASE"))
        properties_set(parameters, arena, "dbname", DEFAULT_DATABASE_NAME);
    /* The local server's password is never offered to a host that was named. */
    if ((from_folder || no_host) && lacks(parameters, "password", "PGPASSWORD") &&
        is_set(ADMIN_PASSWORD_VARIABLE))
        properties_set(parameters, arena, "password", getenv(ADMIN_PASSWORD_VARIABLE));
}

static PGconn *attempt(const Properties *parameters, Arena *arena)
{
    const char **keywords = ARENA_ARRAY(arena, const char *, parameters->count + 1);
    const char **values = ARENA_ARRAY(arena, const char *, parameters->count + 1);
    for (size_t i = 0; i < parameters->count; i++) {
        keywords[i] = parameters->items[i].name;
        values[i] = parameters->items[i].value;
    }
    return PQconnectdbParams(keywords, values, false);
}

/* NULL if the server refuses that password: ALTER USER does not change the saved one. */
static PGconn *attempt_with_saved(const Properties *others, const char *password, Arena *arena)
{
    Properties parameters = {0};
    properties_merge(&parameters, arena, others);
    properties_set(&parameters, arena, "password", password);
    PGconn *connection = attempt(&parameters, arena);
    /* libpq does not give the SQLSTATE of a failed login. */
    if (strstr(PQerrorMessage(connection), "password authentication failed") == NULL)
        return connection;
    PQfinish(connection);
    return NULL;
}

static bool ask_password(const char *user, Arena *arena, Properties *parameters)
{
    char *password = arena_alloc(arena, MAX_PASSWORD_SIZE);
    if (readpassphrase(arena_printf(arena, "Password for user %s: ", user), password,
                       MAX_PASSWORD_SIZE, RPP_REQUIRE_TTY) == NULL)
        return false;
    properties_set(parameters, arena, "password", password);
    return true;
}

PGconn *dial_server(const char *target, const char *data_dir, Arena *arena, Error *err)
{
    Properties parameters = {0};
    const char *saved = NULL;
    if ((target != NULL && !read_target(target, arena, &parameters, err)) ||
        (data_dir != NULL && !read_data_folder(data_dir, arena, &parameters, &saved, err)))
        return NULL;
    add_defaults(&parameters, data_dir != NULL, arena);

    PGconn *connection = saved == NULL ? NULL : attempt_with_saved(&parameters, saved, arena);
    connection = connection ?: attempt(&parameters, arena);
    if (PQstatus(connection) != CONNECTION_OK && PQconnectionNeedsPassword(connection) &&
        ask_password(PQuser(connection), arena, &parameters)) {
        PQfinish(connection);
        connection = attempt(&parameters, arena);
    }
    if (PQstatus(connection) == CONNECTION_OK)
        return connection;
    const char *message = PQerrorMessage(connection);
    error_set(err, SQLSTATE_CONNECTION_FAILURE, "%.*s", (int)strcspn(message, "\n"), message);
    if (PQconnectionNeedsPassword(connection))
        error_hint(err,
                   saved != NULL
                       ? "the password has changed since the folder saved it; set PGPASSWORD"
                       : "set PGPASSWORD, or give the server's --data-dir if it saved a password");
    PQfinish(connection);
    return NULL;
}
