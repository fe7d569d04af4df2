#include "cli/maintenance/folder_format.h"

#include "catalog/copy.h"
#include "cli/flags.h"
#include "state/frame.h"
#include "stores/log/inspect.h"

#include <bsd/stdlib.h>
#include <limits.h>

static int checkpoint_format_version(void)
{
    return CHECKPOINT_FORMAT_VERSION;
}

/* A release with a new kind of file adds a row, and older ones refuse the name. */
static const Flag kinds[] = {{"catalog"}, {"log"}, {"checkpoints"}, {0}};
static int (*const version_of[])(void) = {catalog_format_version, log_format_version,
                                          checkpoint_format_version};

static bool check_finished(const char *folder, Arena *arena, Error *err)
{
    FileInfo info;
    if (!file_info_at(arena_printf(arena, "%s/" RESTORING_FILE, folder), &info, err))
        return false;
    if (!info.exists)
        return true;
    error_set(err, SQLSTATE_WRONG_STATE, "data folder \"%s\" holds a restore that did not finish",
              folder);
    return error_hint(err, "empty it, and restore the backup again");
}

static bool check_versions(const char *path, Arena *arena, Error *err)
{
    Properties found = {0};
    if (!flags_load(kinds, path, arena, &found, err))
        return error_is(err, SQLSTATE_UNDEFINED_FILE);
    for (size_t i = 0; i < LENGTH_OF(version_of); i++) {
        const char *text = properties_text(&found, kinds[i].name, "1"), *fault;
        strtonum(text, 1, version_of[i](), &fault);
        if (fault != NULL)
            return error_set(err, SQLSTATE_CONFIG_ERROR,
                             "\"%s\" gives the %s format as %s, and this release knows up to %d",
                             path, kinds[i].name, text, version_of[i]());
    }
    return true;
}

bool folder_format_check(const char *folder, Arena *arena, Error *err)
{
    if (check_versions(arena_printf(arena, "%s/" FORMAT_FILE, folder), arena, err))
        return check_finished(folder, arena, err);
    if (!error_is(err, SQLSTATE_CONFIG_ERROR))
        return false;
    error_prefix(err, "the data folder is from a newer release");
    return error_hint(err, "use the release that last wrote it, or a newer one");
}

bool folder_format_record(const char *folder, Arena *arena, Error *err)
{
    const char *path = arena_printf(arena, "%s/" FORMAT_FILE, folder), *text = "";
    for (size_t i = 0; i < LENGTH_OF(version_of); i++)
        text = arena_printf(arena, "%s%s = %d\n", text, kinds[i].name, version_of[i]());
    Buffer present = {0};
    bool is_same = file_load(path, &present, err) && strcmp(buffer_text(&present), text) == 0;
    buffer_deinit(&present);
    return is_same || file_replace(path, slice_of(text), err);
}
