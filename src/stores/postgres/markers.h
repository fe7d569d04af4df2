/* Exactly once. A table in the schema of the one being written holds, for each query and table, the
 * last checkpoint whose rows are there. It changes in the same transaction as they do, and its row
 * lock makes a second try wait for a first whose outcome is still open. */
#pragma once

#include "stores/postgres/connection.h"

/* Creates the table of markers that goes with a table, if it is missing. Not in a transaction. */
MUST_CHECK bool pg_markers_ensure(PgConnection *connection, const char *table, Error *err);
/* In a transaction: moves the writer's marker to the append's checkpoint, unless it is there
 * already. Fails if it stands anywhere but there or at the checkpoint before. */
MUST_CHECK bool pg_marker_advance(PgConnection *connection, const char *table, const Append *append,
                                  bool *was_there, Error *err);
