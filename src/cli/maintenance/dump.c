/* millrace dump. */
#include "commands/dump/dump.h"

#include "catalog/copy.h"
#include "cli/maintenance/maintenance.h"

#include <stdio.h>

static bool print_script(Catalog *catalog, Catalog *fresh, Error *err)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog), *start = catalog_snapshot(fresh);
    Buffer script = {0};
    bool ok = dump_catalog(snapshot, start, &script, err) &&
              ((fputs(buffer_text(&script), stdout) != EOF && fflush(stdout) == 0) ||
               error_set_errno(err, "could not write to standard output"));
    buffer_deinit(&script);
    snapshot_release(start);
    snapshot_release(snapshot);
    return ok;
}

static int run_dump(const CommandLine *line, Arena *arena)
{
    Error err;
    const char *folder = maintenance_read_line(line, NULL, arena, &err);
    if (folder == NULL)
        return flags_fail(&err, EXIT_USAGE);
    Catalog *catalog = NULL, *fresh = NULL;
    bool ok = maintenance_check_folder(folder, arena, &err) &&
              (catalog = catalog_open_copy(folder, &err)) != NULL &&
              (fresh = catalog_open_copy(NULL, &err)) != NULL && print_script(catalog, fresh, &err);
    if (catalog != NULL)
        catalog_close(catalog);
    if (fresh != NULL)
        catalog_close(fresh);
    return ok ? EXIT_SUCCESS : flags_fail(&err, EXIT_FAILURE);
}

const Subcommand dump_command = {
    .name = "dump",
    .usage = "[FLAG]...\nPrints the SQL that recreates a data folder's catalog on a new server.",
    .notes = "The server may be running. Records, state, passwords and secrets are left out.",
    .flags = maintenance_flags,
    .run = run_dump,
};
