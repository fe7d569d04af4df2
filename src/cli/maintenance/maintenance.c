#include "cli/maintenance/maintenance.h"

#include "catalog/copy.h"
#include "cli/data_folder.h"
#include "cli/maintenance/folder_format.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

const Flag maintenance_flags[] = {
    {"data-dir", 0, "DIR", "the data folder (default " DEFAULT_DATA_DIR ")"},
    {0},
};

const char *maintenance_read_line(const CommandLine *line, const char *operand, Arena *arena,
                                  Error *err)
{
    size_t wanted = operand != NULL;
    Properties flags = {0};
    properties_merge(&flags, arena, &line->flags);
    const char *folder = properties_text(&flags, "data-dir", DEFAULT_DATA_DIR);
    if (line->operands.count > wanted)
        error_set(err, SQLSTATE_CONFIG_ERROR, "unexpected argument \"%s\"",
                  line->operands.items[wanted]);
    else if (line->operands.count < wanted)
        error_set(err, SQLSTATE_CONFIG_ERROR, "no %s was given", operand);
    else if (*folder == '\0')
        error_set(err, SQLSTATE_CONFIG_ERROR, "invalid value \"\" for --data-dir");
    else
        return folder;
    return NULL;
}

bool maintenance_check_folder(const char *folder, Arena *arena, Error *err)
{
    FileInfo info;
    const char *path = arena_printf(arena, "%s/" CATALOG_FILE, folder);
    if (!folder_format_check(folder, arena, err) || !file_info_at(path, &info, err))
        return false;
    if (info.size > 0)
        return true;
    error_set(err, SQLSTATE_UNDEFINED_FILE, "\"%s\" is not a data folder: \"%s\" is %s", folder,
              path, info.exists ? "empty" : "missing");
    return error_hint(err, "give the server's --data-dir");
}

bool maintenance_check_owner(const char *folder, Error *err)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return error_set_errno(err, "could not examine \"%s\"", folder);
    if (geteuid() != 0 || status.st_uid == 0)
        return true;
    const struct passwd *owner = getpwuid(status.st_uid);
    error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
              "cannot write as root to data folder \"%s\", which belongs to another user", folder);
    return error_hint(err, "run this as that user, as with: runuser -u %s -- millrace ...",
                      owner != NULL ? owner->pw_name : "USER");
}

bool maintenance_hold(const char *folder, Arena *arena, File **lock, Error *err)
{
    *lock = file_open(arena_printf(arena, "%s/" LOCK_FILE, folder), FILE_READ, err);
    if (*lock == NULL)
        return error_is(err, SQLSTATE_UNDEFINED_FILE);
    if (file_lock(*lock, err))
        return true;
    file_close(*lock);
    *lock = NULL;
    if (!error_is(err, SQLSTATE_OBJECT_IN_USE))
        return false;
    error_set(err, SQLSTATE_OBJECT_IN_USE, "data folder \"%s\" is in use", folder);
    return error_hint(err, "stop its server first");
}
