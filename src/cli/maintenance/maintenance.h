/* The commands that look after a data folder, and what they share. They need no password, only
 * access to the folder. */
#pragma once

#include "cli/command.h"

extern const Subcommand backup_command, restore_command, check_command, dump_command,
    reset_password_command;

extern const Flag maintenance_flags[];

/* Gives --data-dir. Checks that there is one operand if `operand` names one, and else none. */
MUST_CHECK const char *maintenance_read_line(const CommandLine *line, const char *operand,
                                             Arena *arena, Error *err);
/* That it is a data folder, in formats that this release knows. */
MUST_CHECK bool maintenance_check_folder(const char *folder, Arena *arena, Error *err);
/* Before writing there: the server could not read what another user had made. */
MUST_CHECK bool maintenance_check_owner(const char *folder, Error *err);
/* Keeps a server from starting until *lock, which may be NULL, is closed. Writes nothing.
 * SQLSTATE_OBJECT_IN_USE if one runs. */
MUST_CHECK bool maintenance_hold(const char *folder, Arena *arena, File **lock, Error *err);

/* Verifies a folder that no server uses, prints what is wrong, and fails if anything is. */
MUST_CHECK bool check_folder(const char *folder, Arena *arena, Error *err);
