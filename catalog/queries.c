/* Adds and changes queries, and keeps their events. */
#include "base/clock.h"
#include "catalog/encoding.h"
#include "catalog/internal.h"

#include <uuid.h>

static bool trim_events(Catalog *catalog, const char *id, bool remarks, Error *err)
{
    return database_run(catalog->database,
                        "DELETE FROM query_events WHERE id IN (SELECT id FROM query_events"
                        "    WHERE query_id = ? AND is_remark = ? ORDER BY id DESC"
                        "    LIMIT -1 OFFSET ?)",
                        BIND(AS_TEXT(id), AS_INTEGER(remarks), AS_INTEGER(MAX_EVENTS_PER_QUERY)),
                        err);
}

/* The event takes its time from the query's row, so it comes after the update. */
static bool add_event(Catalog *catalog, const char *id, const char *from_state, QueryState to,
                      const char *message, Error *err)
{
    return database_run(catalog->database,
                        "INSERT INTO query_events (query_id, at_us, from_state, to_state, message)"
                        "SELECT id, updated_us, ?, ?, ? FROM queries WHERE id = ?",
                        BIND(AS_TEXT(from_state), AS_TEXT(query_state_name(to)), AS_TEXT(message),
                             AS_TEXT(id)),
                        err) &&
           trim_events(catalog, id, false, err);
}

bool catalog_add_query(Catalog *catalog, QueryEntry *query, Error *err)
{
    uuid_t id;
    uuid_generate_random(id);
    uuid_unparse_lower(id, query->id);
    query->created_us = query->updated_us = clock_wall_us();
    query->state = QUERY_NEW;
    query->intended_state = QUERY_RUNNING;

    Arena *arena = &catalog->scratch;
    return database_run(
               catalog->database,
               "INSERT INTO queries (id, name, version, owner, sql, database_name, schema_name,"
               "    time_zone, properties, source_ids, sink_id, created_sink, bounds, created_us,"
               "    updated_us, uses, internal, first_id, tags, description, more_sink_ids)"
               "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               BIND(AS_TEXT(query->id), AS_TEXT(query->name), AS_INTEGER(query->version),
                    AS_TEXT(query->owner), AS_TEXT(query->sql), AS_TEXT(query->database),
                    AS_TEXT(query->schema), AS_TEXT(query->time_zone),
                    AS_TEXT(properties_to_json(&query->properties, arena)),
                    AS_TEXT(integers_to_json(query->source_ids, query->source_count, arena)),
                    AS_INTEGER(query->sink_id), AS_INTEGER(query->created_sink),
                    AS_TEXT(query->bounds), AS_INTEGER(query->created_us),
                    AS_INTEGER(query->updated_us),
                    AS_TEXT(dependencies_to_json(&query->uses, arena)), AS_INTEGER(query->internal),
                    AS_TEXT(query->first_id), AS_TEXT(properties_to_json(&query->tags, arena)),
                    AS_TEXT(query->description),
                    AS_TEXT(integers_to_json(query->more_sink_ids, query->more_sink_count, arena))),
               err) &&
           add_event(catalog, query->id, NULL, QUERY_NEW, "created", err);
}

bool catalog_control_query(Catalog *catalog, const char *id, QueryState from, QueryTrigger trigger,
                           const char *message, Error *err)
{
    QueryState to;
    INVARIANT(query_state_next(from, trigger, &to));
    return database_run(catalog->database,
                        "UPDATE queries SET state = ?1, intended_state = ?1, error = NULL,"
                        "    run = run + 1, restarts = restarts + ?2, updated_us = ?3 "
                        "WHERE id = ?4",
                        BIND(AS_TEXT(query_state_name(to)), AS_INTEGER(trigger == TRIGGER_RESTART),
                             AS_INTEGER(clock_wall_us()), AS_TEXT(id)),
                        err) &&
           add_event(catalog, id, query_state_name(from), to, message, err);
}

bool catalog_mark_replaced(Catalog *catalog, const char *id, Error *err)
{
    return database_run(catalog->database, "UPDATE queries SET replaced = 1 WHERE id = ?",
                        BIND(AS_TEXT(id)), err);
}

typedef struct IdReader {
    Arena *arena;
    QueryIds *ids;
} IdReader;

static bool read_id(void *context, sqlite3_stmt *row, Error *err UNUSED)
{
    IdReader *reader = context;
    const char *id = arena_strdup(reader->arena, (const char *)sqlite3_column_text(row, 0));
    list_push_in(reader->arena, reader->ids, id);
    return true;
}

/* A saved definition names any version of its query, and learns from the last that it has ended. */
bool catalog_old_queries(Catalog *catalog, int kept, QueryIds *out, Error *err)
{
    return database_select(
        catalog->database,
        "SELECT id FROM queries WHERE state = 'TERMINATED'"
        "    AND (replaced OR NOT created_sink OR sink_id NOT IN (SELECT id FROM relations))"
        "    AND ifnull(first_id, id) NOT IN (SELECT ifnull(first_id, id)"
        "        FROM saved_definitions JOIN queries ON id = query_id) "
        "ORDER BY updated_us DESC, number DESC LIMIT -1 OFFSET ?",
        BIND(AS_INTEGER(kept)), read_id, &(IdReader){&catalog->scratch, out}, err);
}

bool catalog_remove_query(Catalog *catalog, const char *id, Error *err)
{
    sqlite3 *database = catalog->database;
    return database_run(database, "DELETE FROM query_events WHERE query_id = ?", BIND(AS_TEXT(id)),
                        err) &&
           database_run(database, "DELETE FROM queries WHERE id = ?", BIND(AS_TEXT(id)), err);
}

bool catalog_alter_query(Catalog *catalog, const QueryEntry *query, const char *message, Error *err)
{
    Arena *arena = &catalog->scratch;
    return database_run(catalog->database,
                        "UPDATE queries SET properties = ?, tags = ?, description = ?,"
                        "    updated_us = ? WHERE id = ?",
                        BIND(AS_TEXT(properties_to_json(&query->properties, arena)),
                             AS_TEXT(properties_to_json(&query->tags, arena)),
                             AS_TEXT(query->description), AS_INTEGER(clock_wall_us()),
                             AS_TEXT(query->id)),
                        err) &&
           add_event(catalog, query->id, query_state_name(query->state), query->state, message,
                     err);
}

bool catalog_report_query(Catalog *catalog, const char *id, int64_t run, QueryState state,
                          const char *error, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    const QueryEntry *query = snapshot_query_by_id(catalog->current, id);
    if (query == NULL || query->run != run)
        return true;
    bool recovered =
        query->state == QUERY_RESTARTING && (state == QUERY_RUNNING || state == QUERY_COMPLETED);
    bool ok = catalog_begin(catalog, err) &&
              database_run(catalog->database,
                           "UPDATE queries SET state = ?, error = ?, restarts = restarts + ?,"
                           "    updated_us = ? WHERE id = ?",
                           BIND(AS_TEXT(query_state_name(state)), AS_TEXT(error),
                                AS_INTEGER(recovered), AS_INTEGER(clock_wall_us()), AS_TEXT(id)),
                           err) &&
              add_event(catalog, id, query_state_name(query->state), state, error, err);
    return catalog_end_quietly(catalog, ok, err);
}

bool catalog_remark_on_query(Catalog *catalog, const char *id, const char *message, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    bool ok = catalog_begin(catalog, err) &&
              database_run(catalog->database,
                           "INSERT INTO query_events (query_id, at_us, from_state, to_state,"
                           "    is_remark, message)"
                           "SELECT id, ?, state, state, 1, ? FROM queries WHERE id = ?",
                           BIND(AS_INTEGER(clock_wall_us()), AS_TEXT(message), AS_TEXT(id)), err) &&
              trim_events(catalog, id, true, err);
    return catalog_end_quietly(catalog, ok, err);
}

typedef struct EventReader {
    Arena *arena;
    QueryEvents *events;
} EventReader;

static bool read_event(void *context, sqlite3_stmt *row, Error *err UNUSED)
{
    EventReader *reader = context;
    QueryEvent event = {
        .at_us = sqlite3_column_int64(row, 0),
        .from_state = arena_strdup(reader->arena, (const char *)sqlite3_column_text(row, 1)),
        .to_state = arena_strdup(reader->arena, (const char *)sqlite3_column_text(row, 2)),
        .message = arena_strdup(reader->arena, (const char *)sqlite3_column_text(row, 3)),
    };
    list_push_in(reader->arena, reader->events, event);
    return true;
}

bool catalog_query_events(Catalog *catalog, const char *id, Arena *arena, QueryEvents *out,
                          Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    return database_select(catalog->database,
                           "SELECT at_us, from_state, to_state, message FROM query_events "
                           "WHERE query_id = ? ORDER BY id",
                           BIND(AS_TEXT(id)), read_event, &(EventReader){arena, out}, err);
}
