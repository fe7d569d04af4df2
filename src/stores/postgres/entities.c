/* What statements ask of the database: its schemas, their tables and views, and new tables. Each
 * call has a connection of its own, so none waits behind a query's writes. */
#include "stores/postgres/changes.h"
#include "stores/postgres/markers.h"
#include "stores/postgres/sql_text.h"
#include "types/type_name.h"

#define PATIENCE_US (10 * US_PER_SECOND)

static bool begin_visit(Store *store, PgConnection *connection, Error *err)
{
    *connection = (PgConnection){(PgStore *)store, PATIENCE_US};
    return pg_open(connection, err);
}

static bool end_visit(PgConnection *connection, bool ok)
{
    pg_close(connection);
    return ok;
}

static bool check(Store *store, Error *err)
{
    PgConnection connection;
    return end_visit(&connection, begin_visit(store, &connection, err));
}

static bool find_schema(PgConnection *connection, const char *name, Error *err)
{
    return pg_query(connection, "SELECT FROM pg_namespace WHERE nspname = $1", PG_PARAMETERS(name),
                    err) &&
           (PQntuples(connection->result) > 0 ||
            error_set(err, SQLSTATE_UNDEFINED_TOPIC, "schema \"%s\" does not exist in store \"%s\"",
                      name, connection->store->name));
}

static bool query_children(PgConnection *connection, const char *parent, Error *err)
{
    if (parent == NULL)
        return pg_run(connection,
                      "SELECT nspname FROM pg_namespace WHERE has_schema_privilege(oid, 'USAGE')"
                      " AND nspname !~ '^pg_|^information_schema$' ORDER BY 1",
                      err);
    return find_schema(connection, parent, err) &&
           pg_query(connection,
                    "SELECT nspname || '.' || relname"
                    " FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace"
                    " WHERE nspname = $1 AND relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 1",
                    PG_PARAMETERS(parent), err);
}

static bool list(Store *store, const char *parent, Arena *arena, EntityList *out, Error *err)
{
    PgConnection connection;
    bool ok = begin_visit(store, &connection, err) && query_children(&connection, parent, err);
    for (int row = 0; ok && row < PQntuples(connection.result); row++) {
        Entity entity = {arena_strdup(arena, PQgetvalue(connection.result, row, 0)),
                         parent != NULL};
        list_push_in(arena, out, entity);
    }
    return end_visit(&connection, ok);
}

static bool describe_table(Store *store, const char *name, Arena *arena, TableShape *out,
                           Error *err)
{
    PgConnection connection;
    PgColumns found;
    if (!end_visit(&connection, begin_visit(store, &connection, err) &&
                                    pg_columns_read(&connection, name, arena, &found, err)))
        return false;
    Column *columns = ARENA_ARRAY(arena, Column, found.count);
    int *key = ARENA_ARRAY(arena, int, found.count);
    *out = (TableShape){columns, (int)found.count, .key_columns = key};
    for (int i = 0; i < out->column_count; i++) {
        int place = found.items[i].key_place;
        columns[i] = found.items[i].column;
        if (place > 0 && place <= out->column_count) {
            key[place - 1] = i;
            out->key_count++;
        }
    }
    out->keyed = out->key_count > 0;
    return true;
}

static TableHeading heading_of(const TableShape *shape, Arena *arena)
{
    TableHeading heading = {.keyed = shape->keyed};
    for (int i = 0; i < shape->column_count; i++)
        list_push_in(arena, &heading.columns, shape->columns[i].name);
    for (int i = 0; i < shape->key_count; i++)
        list_push_in(arena, &heading.key, shape->columns[shape->key_columns[i]].name);
    return heading;
}

static bool describe(Store *store, const char *name, Arena *arena, Entity *out, Error *err)
{
    *out = (Entity){name, strchr(name, '.') != NULL};
    PgConnection connection;
    TableShape shape;
    if (!out->is_leaf)
        return end_visit(&connection, begin_visit(store, &connection, err) &&
                                          find_schema(&connection, name, err));
    if (!describe_table(store, name, arena, &shape, err))
        return false;
    for (int i = 0; i < shape.column_count; i++)
        properties_set(&out->settings, arena,
                       arena_printf(arena, "column.%s", shape.columns[i].name),
                       type_to_name(shape.columns[i].type, arena));
    TableHeading heading = heading_of(&shape, arena);
    if (shape.keyed)
        properties_set(&out->settings, arena, "primary.key", pg_quote_all(&heading.key, arena));
    return true;
}

static bool drop(Store *store, const char *name, Error *err)
{
    PgConnection connection;
    Arena *arena = &connection.arena;
    return end_visit(&connection,
                     begin_visit(store, &connection, err) &&
                         pg_columns_read(&connection, name, arena, &(PgColumns){0}, err) &&
                         pg_run(&connection,
                                arena_printf(arena, "DROP TABLE %s", pg_quote_table(name, arena)),
                                err));
}

static bool create_table(PgConnection *connection, const char *name, const TableShape *shape,
                         const TableHeading *heading, Error *err)
{
    Arena *arena = &connection->arena;
    const char *table = pg_quote_table(name, arena);
    Buffer sql = {0};
    buffer_printf(&sql, "CREATE TABLE %s (", table);
    for (int i = 0; i < shape->column_count; i++) {
        const Column *column = &shape->columns[i];
        buffer_printf(&sql, "%s%s %s%s", i == 0 ? "" : ", ", pg_quote(column->name, arena),
                      pg_type_name(column->type, arena), column->not_null ? " NOT NULL" : "");
    }
    if (shape->key_count > 0)
        buffer_printf(&sql, ", PRIMARY KEY (%s)", pg_quote_all(&heading->key, arena));
    buffer_append_byte(&sql, ')');
    if (shape->keyed && shape->key_count == 0)
        buffer_printf(&sql, "; CREATE UNIQUE INDEX ON %s (" PG_ONE_ROW_KEY ")", table);
    bool ok = pg_run(connection, buffer_text(&sql), err);
    buffer_deinit(&sql);
    return ok || error_prefix(err, "could not create table \"%s\" in store \"%s\"", name,
                              connection->store->name);
}

static bool check_table(PgConnection *connection, const TableRequest *request,
                        const PgColumns *columns, const TableHeading *heading, Error *err)
{
    list_each (name, &heading->columns)
        if (pg_column_find(columns, request->name, *name, err) == NULL)
            return false;
    return !request->is_for_query || pg_changes_check(connection, request->name, heading, err) ||
           error_prefix(err, "table \"%s\" in store \"%s\" cannot take the query's rows",
                        request->name, connection->store->name);
}

static bool check_database(const PgConnection *connection, const char *database, Error *err)
{
    return database == NULL || strcmp(database, PQdb(connection->conn)) == 0 ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "store \"%s\" is of database \"%s\", not \"%s\"", connection->store->name,
                     PQdb(connection->conn), database);
}

static bool settle_table(PgConnection *connection, const TableRequest *request, bool *created,
                         Error *err)
{
    TableHeading heading = heading_of(&request->shape, &connection->arena);
    list_each (name, &heading.columns)
        if (!pg_check_name(slice_of(*name), err))
            return false;
    PgColumns columns;
    *created = !pg_columns_read(connection, request->name, &connection->arena, &columns, err);
    if (*created && !error_is(err, SQLSTATE_UNDEFINED_TOPIC))
        return false;
    return (*created ? create_table(connection, request->name, &request->shape, &heading, err)
                     : check_table(connection, request, &columns, &heading, err)) &&
           (!request->is_for_query || pg_markers_ensure(connection, request->name, err));
}

static bool ensure_table(Store *store, const TableRequest *request, bool *created, Error *err)
{
    PgConnection connection;
    return end_visit(&connection, begin_visit(store, &connection, err) &&
                                      check_database(&connection, request->database, err) &&
                                      settle_table(&connection, request, created, err));
}

const EntityClass pg_entity_class = {
    .check = check, .list = list, .describe = describe, .drop = drop};

const TableClass pg_table_class = {describe_table, ensure_table, pg_fetch};
