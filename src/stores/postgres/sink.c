/* Each append is one transaction, with its marker if it is a query's. */
#include "stores/postgres/changes.h"
#include "stores/postgres/markers.h"

static bool is_marked(const Append *append)
{
    return append->writer[0] != '\0';
}

static bool write_part(PgConnection *connection, const Append *append, const AppendPart *part,
                       Error *err)
{
    PgTopic *topic = (PgTopic *)part->topic;
    bool was_written = false;
    if (part->records.length == 0 ||
        ((!is_marked(append) ||
          pg_marker_advance(connection, topic->base.name, append, &was_written, err)) &&
         (was_written || pg_changes_apply(connection, topic, part->records, err))))
        return true;
    return error_prefix(err, "could not write to table \"%s\" in store \"%s\"", topic->base.name,
                        connection->store->name);
}

static bool commit(PgConnection *connection, const Append *append, Error *err)
{
    if (pg_run(connection, "COMMIT", err))
        return true;
    if (is_marked(append) || PQstatus(connection->conn) == CONNECTION_OK)
        return error_prefix(err, "could not commit in store \"%s\"", connection->store->name);
    return error_set(err, SQLSTATE_OUTCOME_UNKNOWN,
                     "the write to store \"%s\" may or may not have been committed: %s",
                     connection->store->name, err->message);
}

static bool write_append(PgConnection *connection, const Append *append, Error *err)
{
    const AppendPart *end = append->parts + append->part_count;
    bool ok = pg_open(connection, err);
    for (const AppendPart *part = append->parts; ok && part < end; part++)
        ok = !is_marked(append) || pg_markers_ensure(connection, part->topic->name, err);
    ok = ok && pg_run(connection, "BEGIN", err);
    for (const AppendPart *part = append->parts; ok && part < end; part++)
        ok = write_part(connection, append, part, err);
    return ok && commit(connection, append, err);
}

static void deliver(PgConnection *connection, void *context)
{
    Append *append = context;
    Error err;
    bool ok = write_append(connection, append, &err);
    if (!ok && is_marked(append))
        pg_mark_if_transient(&err);
    append->done(append, ok ? NULL : &err);
}

void pg_append(Store *base, Append *append)
{
    PgStore *store = (PgStore *)base;
    pg_post(store, store->writers, deliver, append);
}
