/* millrace check. */
#include "catalog/copy.h"
#include "catalog/secrets.h"
#include "cli/data_folder.h"
#include "cli/maintenance/archive.h"
#include "cli/maintenance/maintenance.h"
#include "runtime/inspect.h"
#include "server/tls.h"

static void inspect_secrets(Inspection *inspection, Catalog *catalog, const StoreEntry *entry)
{
    Error err;
    if (secrets_unseal(catalog, entry, inspection->arena, &(Properties){0}, &err))
        return;
    error_prefix(&err, "the secrets of \"%s\"", entry->name);
    inspection_fault(inspection, &err);
}

static void inspect_certificate(Inspection *inspection)
{
    Arena *arena = inspection->arena;
    const char *certificate = arena_printf(arena, "%s/" CERTIFICATE_FILE, inspection->data_dir);
    const char *key = arena_printf(arena, "%s/" KEY_FILE, inspection->data_dir);
    if (!inspection_finds(inspection, certificate, false))
        return;
    Error err;
    SSL_CTX *context = tls_context_create(certificate, key, &err);
    if (context == NULL)
        inspection_fault(inspection, &err);
    SSL_CTX_free(context);
}

static void inspect(Inspection *inspection)
{
    inspect_certificate(inspection);
    Error err;
    Catalog *catalog = catalog_open_copy(inspection->data_dir, &err);
    if (catalog == NULL) {
        error_prefix(&err, "could not verify any topic or query");
        inspection_fault(inspection, &err);
        return;
    }
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog);
    list_each (store, &snapshot->stores)
        inspect_secrets(inspection, catalog, *store);
    list_each (registry, &snapshot->registries)
        inspect_secrets(inspection, catalog, *registry);
    runtime_inspect(inspection, snapshot);
    snapshot_release(snapshot);
    catalog_close(catalog);
}

bool check_folder(const char *folder, Arena *arena, Error *err)
{
    File *lock;
    if (!maintenance_check_folder(folder, arena, err))
        return false;
    if (!maintenance_hold(folder, arena, &lock, err))
        return error_is(err, SQLSTATE_OBJECT_IN_USE) &&
               error_hint(err, "stop its server, or restore a backup of it, which checks the copy");
    Inspection inspection = {folder, lock != NULL && data_folder_stopped_cleanly(lock), arena};
    inspect(&inspection);
    file_close(lock);
    list_each (leftover, &inspection.leftovers)
        printf("note: %s, which the next start drops\n", *leftover);
    list_each (fault, &inspection.faults)
        printf("fault: %s\n", *fault);
    fflush(stdout);
    size_t count = inspection.faults.count;
    return count == 0 || error_set(err, SQLSTATE_DATA_CORRUPTED, "data folder \"%s\" has %zu %s",
                                   folder, count, count == 1 ? "fault" : "faults");
}

static bool check_backup(const char *path, Arena *arena, Error *err)
{
    Archive archive;
    bool ok = archive_open(&archive, path, arena, err) && archive_read(&archive, NULL, NULL, err);
    archive_close(&archive);
    return ok;
}

static int run_check(const CommandLine *line, Arena *arena)
{
    Error err;
    bool has_operand = line->operands.count > 0 && line->flags.count == 0;
    const char *path = maintenance_read_line(line, has_operand ? "path" : NULL, arena, &err);
    if (path == NULL)
        return flags_fail(&err, EXIT_USAGE);
    FileInfo info = {.is_folder = true};
    if (has_operand && !file_info_at(path = line->operands.items[0], &info, &err))
        return flags_fail(&err, EXIT_FAILURE);
    if (!(info.is_folder ? check_folder : check_backup)(path, arena, &err))
        return flags_fail(&err, EXIT_FAILURE);
    printf("No fault found in %s \"%s\".\n", info.is_folder ? "data folder" : "backup", path);
    return EXIT_SUCCESS;
}

const Subcommand check_command = {
    .name = "check",
    .usage = "[--data-dir DIR | FILE]\nVerifies a data folder's files, or a backup's checksums.",
    .notes = "The folder's server must be stopped. It changes nothing, names each damaged or\n"
             "missing file, and exits with status 1 if there is one.",
    .flags = maintenance_flags,
    .run = run_check,
};
