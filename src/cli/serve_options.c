#include "cli/serve_options.h"

#include "base/stint.h"
#include "cli/data_folder.h"
#include "cli/machine.h"

#include <bsd/stdlib.h>
#include <ctype.h>

#define MAX_WORKERS 256
#define MAX_PORT 65535
#define MIN_MEMORY_LIMIT MIB

const Flag serve_flags[] = {
    {"data-dir", 0, "DIR", "where the data is kept (default " DEFAULT_DATA_DIR ")"},
    {"listen", 0, "ADDR", "address to listen on (default 127.0.0.1)"},
    {"port", 0, "N", "Postgres protocol port; 0 picks a free one (default " DEFAULT_PORT ")"},
    {"http-port", 0, "N",
     "console and API port; auto picks, 0 is off (default " DEFAULT_HTTP_PORT ")"},
    {"http-hosts", 0, "NAMES", "more host names that HTTP answers to, with commas"},
    {"socket-dir", 0, "DIR", "also listen on a Unix socket in this folder (default: none)"},
    {"workers", 0, "N", "threads that run queries (default: the cores available)"},
    {"memory-limit", 0, "SIZE", "for all queries, such as 4GB (default: 60% of memory)"},
    {"files-dir", 0, "DIR", "the folder that FILE stores may use (default: none)"},
    {"queries-dir", 0, "DIR", "a folder of .sql files to apply and watch (default: none)"},
    {"queries-role", 0, "ROLE", "the role that those files run as (default " ADMIN_USER ")"},
    {"processors-dir", 0, "DIR", "the folder of programs that processors run (default: none)"},
    {"tls-cert", 0, "FILE", "PEM certificate chain (default: a self-signed one)"},
    {"tls-key", 0, "FILE", "PEM private key of that certificate"},
    {"max-connections", 0, "N", "most clients at once (default 4096)"},
    {"login-timeout", 0, "SECONDS", "time that a client has to log in (default 60)"},
    {"log-level", 0, "LEVEL", "debug, info (default), warning or error"},
    {"log-format", 0, "FORMAT", "text (default) or json"},
    {"stall-limit", 0, "MS", "longest that a statement may keep others waiting (default 5000)"},
    {"batch-rows", 0, "N", "most rows in a batch, for tests (default 1024)"},
    {"config", 0, "FILE", "read these flags from name = value lines"},
    {0},
};

static bool refuse_value(const char *name, const char *value, Error *err)
{
    return error_set(err, SQLSTATE_CONFIG_ERROR, "invalid value \"%s\" for --%s", value, name);
}

/* *out keeps its default if the flag is absent. */
static bool read_integer(const Properties *given, const char *name, int min, int max, int *out,
                         Error *err)
{
    const char *text = properties_text(given, name, NULL);
    const char *fault = NULL;
    if (text != NULL)
        *out = (int)strtonum(text, min, max, &fault);
    if (fault == NULL)
        return true;
    refuse_value(name, text, err);
    return error_hint(err, "use a whole number from %d to %d", min, max);
}

static bool read_http_port(Properties *given, Arena *arena, ServerConfig *server, Error *err)
{
    const char *text = properties_text(given, "http-port", NULL);
    server->http_port_is_given = text != NULL;
    server->serves_http = true;
    if (text == NULL)
        properties_set(given, arena, "http-port", DEFAULT_HTTP_PORT);
    else if (strcmp(text, "auto") == 0)
        return true;
    if (!read_integer(given, "http-port", 0, MAX_PORT, &server->http_port, err))
        return error_hint(err, "use a port up to %d, auto for a free one, or 0 for none", MAX_PORT);
    server->serves_http = server->http_port != 0;
    return true;
}

/* The bytes in "", "B", "K", "kB", "KiB" and so on; 0 for anything else. */
static double unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (*unit == '\0' || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (prefix == NULL ||
        (*unit != '\0' && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return 0;
    return (double)(KIB << (10 * (prefix - prefixes)));
}

static bool read_memory_limit(const Properties *given, size_t *out, Error *err)
{
    const char *text = properties_text(given, "memory-limit", NULL);
    if (text == NULL) {
        *out = machine_memory() / 10 * 6;
        return true;
    }
    char *unit;
    double bytes = strtod(text, &unit);
    bytes *= unit_size(unit + strspn(unit, " "));
    if (bytes >= MIN_MEMORY_LIMIT && bytes < (double)INT64_MAX) {
        *out = (size_t)bytes;
        return true;
    }
    refuse_value("memory-limit", text, err);
    return error_hint(err, "use a size of at least 1MB, such as 512MB or 4GB");
}

static bool read_log(const Properties *given, LogConfig *out, Error *err)
{
    const char *level = properties_text(given, "log-level", "info");
    const char *format = properties_text(given, "log-format", "text");
    for (*out = (LogConfig){0}; strcasecmp(log_level_names[out->lowest_level], level) != 0;)
        if (log_level_names[++out->lowest_level] == NULL)
            return refuse_value("log-level", level, err) ||
                   error_hint(err, "use debug, info, warning or error");
    while (strcasecmp(log_format_names[out->format], format) != 0)
        if (log_format_names[++out->format] == NULL)
            return refuse_value("log-format", format, err) || error_hint(err, "use text or json");
    return true;
}

static bool read_tls(const Properties *given, Arena *arena, ServeOptions *out, Error *err)
{
    const char *certificate = properties_text(given, "tls-cert", NULL);
    const char *key = properties_text(given, "tls-key", NULL);
    const char *folder = out->runtime.data_dir;
    out->is_self_signed = certificate == NULL;
    out->server.tls_certificate =
        certificate ?: arena_printf(arena, "%s/" CERTIFICATE_FILE, folder);
    out->server.tls_key = key ?: arena_printf(arena, "%s/" KEY_FILE, folder);
    return (certificate == NULL) == (key == NULL) ||
           error_set(err, SQLSTATE_CONFIG_ERROR, "--tls-cert and --tls-key go together");
}

static bool gather(const CommandLine *line, Arena *arena, Properties *given, Error *err)
{
    if (line->operands.count > 0)
        return error_set(err, SQLSTATE_CONFIG_ERROR, "unexpected argument \"%s\"",
                         line->operands.items[0]);
    Properties flags = {0};
    properties_merge(&flags, arena, &line->flags);
    const char *path = properties_text(&flags, "config", NULL);
    if (path != NULL && !flags_load(serve_flags, path, arena, given, err))
        return false;
    if (properties_text(given, "config", NULL) != NULL)
        return error_set(err, SQLSTATE_CONFIG_ERROR, "%s: a config file cannot name another", path);
    properties_merge(given, arena, &flags);

    for (size_t i = 0; i < given->count; i++) {
        const Property *flag = &given->items[i];
        if (flag->value[0] == '\0')
            return refuse_value(flag->name, flag->value, err);
    }
    return true;
}

/* `path` is NULL if the flag is absent. */
static bool check_folder(const char *name, const char *path, Error *err)
{
    FileInfo info;
    if (path == NULL)
        return true;
    if (!file_info_at(path, &info, err))
        return false;
    return info.is_folder ||
           error_set(err, SQLSTATE_CONFIG_ERROR, "--%s \"%s\" is not a folder", name, path);
}

static bool check_paths(const ServeOptions *options, Error *err)
{
    return check_folder("files-dir", options->runtime.files_dir, err) &&
           check_folder("processors-dir", options->runtime.processors_dir, err) &&
           check_folder("queries-dir", options->server.queries_dir, err);
}

bool serve_options_read(const CommandLine *line, Arena *arena, ServeOptions *out, Error *err)
{
    Properties given = {0};
    properties_set(&given, arena, "port", DEFAULT_PORT);
    if (!gather(line, arena, &given, err))
        return false;
    *out = (ServeOptions){
        .runtime.data_dir = properties_text(&given, "data-dir", DEFAULT_DATA_DIR),
        .runtime.files_dir = properties_text(&given, "files-dir", NULL),
        .runtime.processors_dir = properties_text(&given, "processors-dir", NULL),
        .runtime.workers = MIN(machine_cores(), MAX_WORKERS),
        .server.queries_dir = properties_text(&given, "queries-dir", NULL),
        .server.queries_role = properties_text(&given, "queries-role", ADMIN_USER),
        .server.listen = properties_text(&given, "listen", "127.0.0.1"),
        .server.socket_dir = properties_text(&given, "socket-dir", NULL),
        .server.http_hosts = properties_text(&given, "http-hosts", NULL),
        .stall_limit_ms = DEFAULT_STALL_LIMIT_MS,
        .server.max_connections = 4096,
        .server.login_timeout_seconds = 60,
    };
    ServerConfig *server = &out->server;
    int batch_rows = 0;
    bool ok = read_integer(&given, "port", 0, MAX_PORT, &server->port, err) &&
              read_http_port(&given, arena, server, err) &&
              read_integer(&given, "max-connections", 1, 1000000, &server->max_connections, err) &&
              read_integer(&given, "login-timeout", 1, 3600, &server->login_timeout_seconds, err) &&
              read_integer(&given, "stall-limit", 1, INT32_MAX, &out->stall_limit_ms, err) &&
              read_integer(&given, "workers", 1, MAX_WORKERS, &out->runtime.workers, err) &&
              read_integer(&given, "batch-rows", 1, BATCH_ROWS, &batch_rows, err) &&
              read_memory_limit(&given, &out->runtime.memory_limit, err) &&
              read_log(&given, &out->log, err) && read_tls(&given, arena, out, err) &&
              check_paths(out, err);
    out->runtime.batch_rows = (uint32_t)batch_rows;
    return ok;
}
