#pragma once

/* Takes from the process's environment all that libpq would use to log in. Users choose where a
 * store connects, so none of it may be used on their behalf, and no parameter overrides all of it.
 * Call it before there are other threads. */
void postgres_forget_environment(void);
