/* millrace reset-password. */
#include "cli/data_folder.h"
#include "cli/maintenance/folder_format.h"
#include "cli/maintenance/maintenance.h"

#include <stdio.h>

static bool reset(const char *folder, Arena *arena, Error *err)
{
    File *lock = NULL;
    Catalog *catalog = NULL;
    const char *place = NULL;
    if (maintenance_check_folder(folder, arena, err) && maintenance_check_owner(folder, err) &&
        maintenance_hold(folder, arena, &lock, err) && folder_format_record(folder, arena, err) &&
        (catalog = catalog_open(folder, err)) != NULL)
        place = data_folder_set_admin(folder, catalog, arena, err);
    if (catalog != NULL)
        catalog_close(catalog);
    file_close(lock);
    if (place != NULL)
        printf("User " ADMIN_USER " is a superuser, with the password in %s.\n", place);
    return place != NULL;
}

static int run_reset_password(const CommandLine *line, Arena *arena)
{
    Error err;
    const char *folder = maintenance_read_line(line, NULL, arena, &err);
    if (folder == NULL)
        return flags_fail(&err, EXIT_USAGE);
    return reset(folder, arena, &err) ? EXIT_SUCCESS : flags_fail(&err, EXIT_FAILURE);
}

const Subcommand reset_password_command = {
    .name = "reset-password",
    .usage = "[FLAG]...\nGives user " ADMIN_USER " a new password, and makes it a superuser again.",
    .notes = "The server must be stopped. The password is that in " ADMIN_PASSWORD_VARIABLE
             ",\nor else a generated one that is saved in the data folder.",
    .flags = maintenance_flags,
    .run = run_reset_password,
};
