/* The files that `serve` keeps in the data folder, and through which `sql` finds it. */
#pragma once

#include "base/file.h"
#include "catalog/catalog.h"
#include "server/server.h"

#define DEFAULT_DATA_DIR "./millrace-data"
#define LOCK_FILE "lock"
#define ADDRESS_FILE "address"
#define URL_FILE "http-address"
#define BACKUP_ADDRESS_FILE "backup-address"
#define CERTIFICATE_FILE "server.crt"
#define KEY_FILE "server.key"

#define ADMIN_USER "admin"
#define ADMIN_PASSWORD_VARIABLE "MILLRACE_ADMIN_PASSWORD"

/* Creates the folder if need be. It is ours until the file is closed. */
MUST_CHECK File *data_folder_lock(const char *folder, Arena *arena, Error *err);
/* The lock file has the server's process id from its start until a clean stop. */
MUST_CHECK bool data_folder_mark_running(File *lock, bool is_running, Error *err);
bool data_folder_stopped_cleanly(File *lock);

/* Makes the admin user a superuser with a new password. Returns where that is to be found. */
MUST_CHECK const char *data_folder_set_admin(const char *folder, Catalog *catalog, Arena *arena,
                                             Error *err);
/* The same, if the catalog has no users. */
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
