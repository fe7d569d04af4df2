/* What PostgreSQL says of a table's or a view's columns. */
#pragma once

#include "stores/postgres/connection.h"

typedef struct PgColumn {
    Column column; /* With the type that reads it. */
    /* What text is cast to on its way in. A cast to a domain or a length would cut it short in
     * silence, so this has neither, and the assignment checks them. */
    const char *base_type;
    int key_place; /* In the primary key, from 1; else 0. */
} PgColumn;

typedef List(PgColumn) PgColumns;

/* A missing table is SQLSTATE_UNDEFINED_TOPIC. */
MUST_CHECK bool pg_columns_read(PgConnection *connection, const char *table, Arena *arena,
                                PgColumns *out, Error *err);
MUST_CHECK const PgColumn *pg_column_find(const PgColumns *columns, const char *table,
                                          const char *name, Error *err);
