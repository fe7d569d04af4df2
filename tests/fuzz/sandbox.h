/* A database in this process, with tables "sample" and "users", stream "clicks", view "pages", and
 * stream "hole", which discards what is written.
 *
 * An input may analyse any statement, but runs only those that read, change its own session, or
 * copy into "hole". So it reaches no other store, file or program, and leaves nothing behind. */
#pragma once

#include "commands/session.h"
#include "tests/fuzz/target.h"

#define FUZZ_USER "admin"

/* Borrows `services` until it stops, which it does at exit if not before. */
void sandbox_start(Services *services);
void sandbox_stop(void);
/* For statements that come from no input. All of them run, and must succeed. */
void sandbox_run_own(const char *sql);
/* Runs a script's statements in a session of their own, and says whether none failed. */
bool sandbox_run(const char *database, Slice sql);
/* Creates a database, with what the statements define in the local store without a query. */
void sandbox_define(const char *database, const Parts *statements);

/* When to give up on a statement, which may be one that never ends. */
typedef struct Patience {
    int64_t until_us;
    int64_t until_cpu_us;
} Patience;

Patience patience_begin(void);
bool patience_lasts(Patience patience);
/* Serves what other threads hand back, waiting a moment for it. */
void sandbox_wait(void);
/* Waits until no work is left. */
void sandbox_settle(void);
