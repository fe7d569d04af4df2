#include "base/log.h"
#include "base/stint.h"
#include "cli/command.h"
#include "cli/data_folder.h"
#include "cli/machine.h"
#include "cli/maintenance/backup_socket.h"
#include "cli/maintenance/folder_format.h"
#include "cli/serve_options.h"
#include "config.h"
#include "server/tls.h"
#include "stores/postgres/environment.h"

#include <signal.h>

static bool run(const ServeOptions *options, Server *server, Catalog *catalog, Arena *arena,
                Error *err)
{
    const char *folder = options->runtime.data_dir;
    Runtime *runtime = runtime_start(&options->runtime, catalog, err);
    if (runtime == NULL)
        return false;
    BackupSocket *backups = backup_socket_open(folder, catalog, err);
    bool ok = backups != NULL && data_folder_publish(folder, server, arena, err);
    if (ok) {
        if (server_http_url(server) != NULL)
            log_info("the console and the HTTP API are at %s", server_http_url(server));
        machine_release_library_pages();
        log_info("listening on %s", server_endpoint(server)->text);
        log_info("connect with: millrace sql --data-dir %s", folder);
        server_run(server, catalog, runtime);
        ok = data_folder_publish(folder, NULL, arena, err);
    }
    backup_socket_close(backups);
    runtime_stop(runtime);
    return ok;
}

static bool serve(const ServeOptions *options, Arena *arena, Error *err)
{
    const char *folder = options->runtime.data_dir;
    Server *server = NULL;
    Catalog *catalog = NULL;
    const ServerConfig *config = &options->server;
    File *lock =
        folder_format_check(folder, arena, err) ? data_folder_lock(folder, arena, err) : NULL;
    if (lock == NULL)
        return false;
    log_info("starting Millrace " PACKAGE_VERSION " with %d workers and %zu MB for queries",
             options->runtime.workers, options->runtime.memory_limit / MIB);

    bool ok = data_folder_publish(folder, NULL, arena, err) &&
              (!options->is_self_signed ||
               tls_ensure_self_signed(config->tls_certificate, config->tls_key, err)) &&
              (server = server_create(config, err)) != NULL &&
              folder_format_record(folder, arena, err) &&
              data_folder_mark_running(lock, true, err) &&
              (catalog = catalog_open(folder, err)) != NULL &&
              data_folder_ensure_admin(folder, catalog, arena, err) &&
              run(options, server, catalog, arena, err);
    if (catalog != NULL)
        catalog_close(catalog);
    if (server != NULL)
        server_destroy(server);
    ok = ok && data_folder_mark_running(lock, false, err);
    file_close(lock);
    if (ok)
        log_info("stopped");
    return ok;
}

static int run_serve(const CommandLine *line, Arena *arena)
{
    Error err;
    ServeOptions options;
    if (!serve_options_read(line, arena, &options, &err))
        return flags_fail(&err, EXIT_USAGE);

    /* A closed socket and a file at its size limit are errors to report, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    postgres_forget_environment();
    budget_set_limit(options.runtime.memory_limit);
    stint_set_stall_limit(options.stall_limit_ms);
    thread_adopt(THREAD_LOOP);
    log_configure(options.log);
    if (serve(&options, arena, &err))
        return EXIT_SUCCESS;
    if (options.log.format == LOG_FORMAT_TEXT)
        return flags_fail(&err, EXIT_FAILURE);
    log_error("%s%s%s", err.message, err.hint[0] != '\0' ? "; " : "", err.hint);
    return EXIT_FAILURE;
}

const Subcommand serve_command = {
    .name = "serve",
    .usage = "[FLAG]...\nRuns the server.",
    .notes = "At the first start, user " ADMIN_USER " gets the password in " ADMIN_PASSWORD_VARIABLE
             ",\nor else a generated one that is saved in the data folder.",
    .flags = serve_flags,
    .run = run_serve,
};
