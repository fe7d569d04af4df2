/* How `millrace backup` reaches a running server: a Unix socket with no file, and a random key.
 * Both are named in a private file of the data folder, so only whoever can read that gets a backup.
 * The server answers the key with an archive, for one client at a time, on a thread of its own. */
#pragma once

#include "catalog/catalog.h"

#include <stdio.h>

typedef struct BackupSocket BackupSocket;

/* Borrows both. Thread: loop, before it serves. */
MUST_CHECK BackupSocket *backup_socket_open(const char *folder, Catalog *catalog, Error *err);
/* Breaks off a backup that is under way. Accepts NULL. Thread: loop, after it has served. */
void backup_socket_close(BackupSocket *self);

/* The stream on which the folder's server sends its archive. Thread: any. */
MUST_CHECK FILE *backup_socket_request(const char *folder, Error *err);
