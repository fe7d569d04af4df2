#include "stores/postgres/markers.h"

#include "stores/postgres/postgres.h"
#include "stores/postgres/sql_text.h"

#include <inttypes.h>

/* Quoted. */
static const char *markers_of(PgConnection *connection, const char *table)
{
    PgStore *store = connection->store;
    Slice schema = pg_schema_of(table);
    pthread_mutex_lock(&store->lock);
    const char *name = arena_printf(&connection->arena, "%.*s.%s", (int)schema.length, schema.data,
                                    store->settings.marker_table);
    pthread_mutex_unlock(&store->lock);
    return pg_quote_table(name, &connection->arena);
}

bool pg_markers_ensure(PgConnection *connection, const char *table, Error *err)
{
    const char *markers = markers_of(connection, table);
    /* IF NOT EXISTS alone would need the right to create, and fails if two race. */
    if (!pg_query(connection, "SELECT to_regclass($1)", PG_PARAMETERS(markers), err))
        return false;
    if (!PQgetisnull(connection->result, 0, 0))
        return true;
    const char *sql = arena_printf(&connection->arena,
                                   "SELECT pg_advisory_xact_lock(hashtext('millrace markers'));"
                                   "CREATE TABLE IF NOT EXISTS %s (query_id text, table_name text,"
                                   " checkpoint bigint NOT NULL, made_at_us bigint NOT NULL,"
                                   " PRIMARY KEY (query_id, table_name))",
                                   markers);
    return pg_run(connection, sql, err) ||
           error_prefix(err, "could not create the table of markers %s", markers);
}

static bool judge_marker(PgConnection *connection, const char *markers, const char *table,
                         const Append *append, Error *err)
{
    const char *sql = arena_printf(
        &connection->arena,
        "SELECT checkpoint, made_at_us FROM %s WHERE query_id = $1 AND table_name = $2", markers);
    if (!pg_query(connection, sql, PG_PARAMETERS(append->writer, table), err))
        return false;
    if (PQntuples(connection->result) != 1)
        return error_set(err, SQLSTATE_WRONG_STATE, "the query's marker in %s cannot be read",
                         markers);
    uint64_t checkpoint = strtoull(PQgetvalue(connection->result, 0, 0), NULL, 10);
    int64_t made_at_us = strtoll(PQgetvalue(connection->result, 0, 1), NULL, 10);
    if (checkpoint == append->checkpoint && made_at_us == append->checkpoint_at_us)
        return true;
    error_set(err, SQLSTATE_WRONG_STATE,
              checkpoint < append->previous_checkpoint
                  ? "PostgreSQL has lost rows that it committed for this query"
                  : "another copy of this data folder has written there for this query");
    return error_hint(err,
                      "to go on all the same, run DELETE FROM %s WHERE query_id = '%s' in "
                      "PostgreSQL, and then RESTART QUERY",
                      markers, append->writer);
}

bool pg_marker_advance(PgConnection *connection, const char *table, const Append *append,
                       bool *was_there, Error *err)
{
    Arena *arena = &connection->arena;
    const char *markers = markers_of(connection, table);
    const char *sql = arena_printf(
        arena,
        "INSERT INTO %s AS marker (query_id, table_name, checkpoint, made_at_us)"
        " VALUES ($1, $2, $3, $4) ON CONFLICT (query_id, table_name) DO UPDATE"
        " SET checkpoint = $3, made_at_us = $4 WHERE marker.checkpoint = $5 RETURNING true",
        markers);
    if (!pg_query(connection, sql,
                  PG_PARAMETERS(append->writer, table,
                                arena_printf(arena, "%" PRIu64, append->checkpoint),
                                arena_printf(arena, "%" PRId64, append->checkpoint_at_us),
                                arena_printf(arena, "%" PRIu64, append->previous_checkpoint)),
                  err))
        return false;
    *was_there = PQntuples(connection->result) == 0;
    return !*was_there || judge_marker(connection, markers, table, append, err);
}
