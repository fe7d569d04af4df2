/* Saved queries: keeps the catalog in line with a folder of .sql files.
 *
 * A thread of its own looks at the folder, and once that has stopped changing, compares each
 * definition with the catalog's record of what was applied. What differs is run on the loop as any
 * client's statement is. The record is written, and a new query is stopped, in that statement's own
 * change to the catalog, so no crash can come between them. Thread: loop. */
#pragma once

#include "commands/session.h"

/* Statements run as `role`. Both texts are borrowed. It counts as work under way until it has been
 * stopped, and has ended. */
void saved_queries_start(Services *services, const char *folder, const char *role);
/* Both are without effect if it was never started. */
void saved_queries_stop(Services *services);
void saved_queries_destroy(Services *services);
