/* Finds the server that the shell is to talk to, and logs in. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <libpq-fe.h>

/* `target` is a URI, a libpq connection string or a database's name. At most one of it and
 * `data_dir` is not NULL. Asks the terminal for a password if one is needed. */
MUST_CHECK PGconn *dial_server(const char *target, const char *data_dir, Arena *arena, Error *err);
