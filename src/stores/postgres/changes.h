/* Applies records (formats/table_rows.h) to a table, a few megabytes to a statement.
 *
 * Of rows with a key, only each key's last counts: one statement deletes, and one upserts. COPY is
 * much faster than INSERT, but fails on a key that is there. So it is tried first when there are
 * many rows, and the less often the more it has failed. */
#pragma once

#include "formats/table_rows.h"
#include "stores/postgres/columns.h"
#include "stores/postgres/postgres.h"

/* What the unique index is on, in a table whose key has no columns. */
#define PG_ONE_ROW_KEY "(true)"

/* In a transaction. */
MUST_CHECK bool pg_changes_apply(PgConnection *connection, PgTopic *topic, Slice records,
                                 Error *err);
/* Whether the login may write such rows, and the table has a unique index for their key. */
MUST_CHECK bool pg_changes_check(PgConnection *connection, const char *table,
                                 const TableHeading *heading, Error *err);
