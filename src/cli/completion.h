/* What Tab may put in place of the word before the cursor: keywords from the help's table, and
 * names from the server's catalog, asked for at each key press on the session's own connection. */
#pragma once

#include "cli/input.h"

#include <libpq-fe.h>

/* `before` is the statement or backslash command up to the cursor, and `after` the rest. */
void completion_find(PGconn *connection, Slice before, Slice after, Arena *arena, Completions *out);
