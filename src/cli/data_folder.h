/* The files that `serve` keeps in the data folder, and through which `sql` finds it. */
#pragma once

#include "base/file.h"
#include "catalog/catalog.h"
#include "server/server.h"

#define ADMIN_USER "admin"
#define ADMIN_PASSWORD_VARIABLE "MILLRACE_ADMIN_PASSWORD"

/* Creates the folder if need be. It is ours until the file is closed. */
MUST_CHECK File *data_folder_lock(const char *folder, Arena *arena, Error *err);
/* Adds the admin user, if the catalog has no users. */
MUST_CHECK bool data_folder_ensure_admin(const char *folder, Catalog *catalog, Arena *arena,
                                         Error *err);
/* *out is the generated password, or NULL if none was saved. */
MUST_CHECK bool data_folder_password(const char *folder, Arena *arena, const char **out,
                                     Error *err);

/* Records where the server listens; with NULL, that it does not. */
MUST_CHECK bool data_folder_publish(const char *folder, const Server *server, Arena *arena,
                                    Error *err);
/* Sets "host" and "port". */
MUST_CHECK bool data_folder_address(const char *folder, Arena *arena, Properties *out, Error *err);
