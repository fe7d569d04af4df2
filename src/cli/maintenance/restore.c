/* millrace restore. */
#include "cli/maintenance/archive.h"
#include "cli/maintenance/folder_format.h"
#include "cli/maintenance/maintenance.h"

#include <signal.h>

typedef struct Restore {
    const char *folder;
    Arena *arena;
    File *file; /* The one being filled, or NULL. */
    int64_t size;
} Restore;

static const char *path_of(const Restore *restore, const char *name)
{
    return arena_printf(restore->arena, "%s/%s", restore->folder, name);
}

static bool end_file(Restore *restore, Error *err)
{
    File *file = restore->file;
    bool ok = file == NULL || (file_sync(file, err) && file_sync_parent(file_path(file), err));
    file_close(file);
    restore->file = NULL;
    restore->size = 0;
    return ok;
}

static bool take_record(void *context, ArchiveKind kind, Slice bytes, Error *err)
{
    Restore *restore = context;
    if (kind == ARCHIVE_BYTES) {
        if (restore->file == NULL)
            return error_set(err, SQLSTATE_DATA_CORRUPTED, "the backup holds bytes of no file");
        restore->size += (int64_t)bytes.length;
        return file_write(restore->file, restore->size - (int64_t)bytes.length, bytes, err);
    }
    if (!end_file(restore, err))
        return false;
    if (kind == ARCHIVE_END)
        return true;
    const char *name = arena_text(restore->arena, bytes);
    if (strstr(arena_printf(restore->arena, "/%s/", name), "/../") != NULL)
        return error_set(err, SQLSTATE_DATA_CORRUPTED,
                         "the backup names a file outside the data folder");
    if (kind == ARCHIVE_FOLDER)
        return folder_create(path_of(restore, name), 0, err);
    restore->file = file_open(path_of(restore, name), FILE_CREATE, err);
    return restore->file != NULL;
}

/* All but what the root of an empty file system has. */
static bool list_contents(const Restore *restore, NameList *out, Error *err)
{
    if (!folder_list(restore->folder, restore->arena, out, err))
        return false;
    for (size_t i = out->count; i-- > 0;)
        if (strcmp(out->items[i], "lost+found") == 0)
            list_remove(out, i);
    return true;
}

static bool check_empty(const Restore *restore, Error *err)
{
    NameList names = {0};
    if (!list_contents(restore, &names, err))
        return false;
    if (names.count == 0)
        return true;
    error_set(err, SQLSTATE_DUPLICATE_OBJECT, "folder \"%s\" is not empty", restore->folder);
    return error_hint(err, "give a new --data-dir, or move what is there away");
}

/* The mark goes last, so that what cannot be removed is not taken for a data folder. */
static void undo(Restore *restore)
{
    NameList names = {0};
    Error ignored;
    file_close(restore->file);
    bool ok = list_contents(restore, &names, &ignored);
    list_each (name, &names)
        if (strcmp(*name, RESTORING_FILE) != 0)
            ok = ok && file_remove(path_of(restore, *name), &ignored);
    bool is_empty UNUSED = ok && file_remove(path_of(restore, RESTORING_FILE), &ignored);
}

static bool unpack(const char *folder, Archive *archive, Arena *arena, Error *err)
{
    Restore restore = {folder, arena};
    if (!folder_create(folder, 0, err) || !maintenance_check_owner(folder, err) ||
        !check_empty(&restore, err))
        return false;
    const char *mark = path_of(&restore, RESTORING_FILE);
    if (file_replace(mark, slice_of(""), err) &&
        archive_read(archive, take_record, &restore, err) && file_remove(mark, err) &&
        file_sync_parent(mark, err))
        return true;
    undo(&restore);
    return false;
}

static bool check_restored(const char *folder, Arena *arena, Error *err)
{
    return check_folder(folder, arena, err) ||
           error_prefix(err, "the backup was unpacked, but fails its check");
}

static int run_restore(const CommandLine *line, Arena *arena)
{
    Error err;
    const char *folder = maintenance_read_line(line, "backup file", arena, &err);
    if (folder == NULL)
        return flags_fail(&err, EXIT_USAGE);
    signal(SIGXFSZ, SIG_IGN);
    Archive archive;
    bool ok = archive_open(&archive, line->operands.items[0], arena, &err) &&
              unpack(folder, &archive, arena, &err) && check_restored(folder, arena, &err);
    archive_close(&archive);
    if (ok)
        printf("Restored. Start it with: millrace serve --data-dir %s\n", folder);
    return ok ? EXIT_SUCCESS : flags_fail(&err, EXIT_FAILURE);
}

const Subcommand restore_command = {
    .name = "restore",
    .usage = "[FLAG]... FILE\nMakes a data folder from a backup, and checks it.",
    .notes = "The folder must be new or empty. With - as the file, it reads standard input.",
    .flags = maintenance_flags,
    .run = run_restore,
};
