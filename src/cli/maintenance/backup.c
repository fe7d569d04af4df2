/* millrace backup. */
#include "cli/maintenance/backup_socket.h"
#include "cli/maintenance/capture.h"
#include "cli/maintenance/maintenance.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static bool pass_on(void *archive, ArchiveKind kind, Slice bytes, Error *err)
{
    return archive_write(archive, kind, bytes, err);
}

static bool fetch_from_server(const char *folder, Archive *out, Error *err)
{
    Archive sent = {backup_socket_request(folder, err), "what the server sent"};
    if (sent.stream == NULL)
        return false;
    bool ok = archive_read(&sent, pass_on, out, err);
    if (!ok && feof(sent.stream))
        error_hint(err, "the server has stopped, or its log says why it gave up");
    archive_close(&sent);
    return ok;
}

static void allow_many_files(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static bool back_up(const char *folder, FILE *stream, Arena *arena, Error *err)
{
    Archive archive = {stream, "the backup", .packs = true};
    File *lock;
    allow_many_files();
    bool ok =
        maintenance_hold(folder, arena, &lock, err)
            ? capture_folder(folder, NULL, &archive, err)
            : error_is(err, SQLSTATE_OBJECT_IN_USE) && fetch_from_server(folder, &archive, err);
    file_close(lock);
    archive_deinit(&archive);
    return ok;
}

static bool check_destination(const char *folder, const char *path, Arena *arena, Error *err)
{
    FileInfo info;
    if (!file_info_at(path, &info, err))
        return false;
    if (info.exists) {
        error_set(err, SQLSTATE_DUPLICATE_OBJECT, "\"%s\" exists", path);
        return error_hint(err, "name a new file: a backup replaces nothing");
    }
    const char *slash = strrchr(path, '/');
    char *real_folder = realpath(folder, NULL);
    char *real_parent =
        realpath(slash == NULL ? "." : arena_text(arena, (Slice){path, slash + 1 - path}), NULL);
    bool is_inside = real_folder != NULL && real_parent != NULL &&
                     slice_starts_with(slice_of(arena_printf(arena, "%s/", real_parent)),
                                       slice_of(arena_printf(arena, "%s/", real_folder)));
    free(real_folder);
    free(real_parent);
    return !is_inside ||
           error_set(err, SQLSTATE_CONFIG_ERROR, "cannot put a backup inside its data folder");
}

/* The file is private, and has its name only once it is whole and durable. */
static bool back_up_to_file(const char *folder, const char *path, Arena *arena, Error *err)
{
    if (!check_destination(folder, path, arena, err))
        return false;
    char *draft = arena_printf(arena, "%s.partial-XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (stream == NULL)
        return error_set_errno(err, "could not create file \"%s\"", path);
    bool ok = back_up(folder, stream, arena, err) &&
              (fsync(descriptor) == 0 || error_set_errno(err, "could not sync \"%s\"", draft)) &&
              file_rename(draft, path, err) && file_sync_parent(path, err);
    fclose(stream);
    if (!ok)
        unlink(draft);
    return ok;
}

static int run_backup(const CommandLine *line, Arena *arena)
{
    Error err;
    const char *folder = maintenance_read_line(line, "file for the backup", arena, &err);
    if (folder == NULL)
        return flags_fail(&err, EXIT_USAGE);
    const char *path = line->operands.items[0];
    bool is_piped = strcmp(path, "-") == 0;
    if (is_piped && isatty(STDOUT_FILENO)) {
        error_set(&err, SQLSTATE_CONFIG_ERROR, "cannot write a backup to a terminal");
        return flags_fail(&err, EXIT_USAGE);
    }
    signal(SIGXFSZ, SIG_IGN);
    bool ok = maintenance_check_folder(folder, arena, &err) &&
              (is_piped ? back_up(folder, stdout, arena, &err)
                        : back_up_to_file(folder, path, arena, &err));
    return ok ? EXIT_SUCCESS : flags_fail(&err, EXIT_FAILURE);
}

const Subcommand backup_command = {
    .name = "backup",
    .usage = "[FLAG]... FILE\nCopies a data folder, as it is at one instant, into a new file.",
    .notes = "The server may be running. With - as the file, it writes to standard output.\n"
             "A backup holds all the data, and the secrets with their key.",
    .flags = maintenance_flags,
    .run = run_backup,
};
