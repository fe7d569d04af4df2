#include "stores/postgres/columns.h"

#include "base/suggest.h"
#include "stores/postgres/postgres.h"
#include "stores/postgres/sql_text.h"

static const char columns_query[] =
    "WITH RECURSIVE typed AS ("
    "  SELECT attrelid, attnum, attname, attnotnull, atttypid AS type, atttypmod AS modifier"
    "  FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped"
    "  UNION ALL"
    "  SELECT attrelid, attnum, attname, attnotnull, typbasetype, typtypmod"
    "  FROM typed JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd')"
    "SELECT attname, type, modifier, attnotnull, format_type(type, -1),"
    "  (SELECT array_position(conkey, attnum) FROM pg_constraint"
    "   WHERE conrelid = attrelid AND contype = 'p')"
    "FROM typed WHERE (SELECT typtype FROM pg_type WHERE oid = type) <> 'd' ORDER BY attnum";

static long long number_at(const PGresult *result, int row, int column)
{
    return strtoll(PQgetvalue(result, row, column), NULL, 10);
}

bool pg_columns_read(PgConnection *connection, const char *table, Arena *arena, PgColumns *out,
                     Error *err)
{
    *out = (PgColumns){0};
    if (!pg_check_table_name(table, err) ||
        !pg_query(connection, columns_query, PG_PARAMETERS(pg_quote_table(table, arena)), err))
        return false;
    const PGresult *result = connection->result;
    for (int row = 0; row < PQntuples(result); row++) {
        Type type =
            pg_type_of((uint32_t)number_at(result, row, 1), (int32_t)number_at(result, row, 2));
        PgColumn column = {
            {arena_strdup(arena, PQgetvalue(result, row, 0)), type,
             *PQgetvalue(result, row, 3) == 't'},
            arena_strdup(arena, PQgetvalue(result, row, 4)),
            (int)number_at(result, row, 5),
        };
        list_push_in(arena, out, column);
    }
    return out->count > 0 ||
           error_set(err, SQLSTATE_UNDEFINED_TOPIC, "table \"%s\" does not exist in store \"%s\"",
                     table, connection->store->name);
}

const PgColumn *pg_column_find(const PgColumns *columns, const char *table, const char *name,
                               Error *err)
{
    Suggestion suggestion = {.typed = name};
    list_each (column, columns) {
        if (strcmp(column->column.name, name) == 0)
            return column;
        suggestion_consider(&suggestion, column->column.name);
    }
    error_set(err, SQLSTATE_UNDEFINED_COLUMN, "table \"%s\" in PostgreSQL has no column \"%s\"",
              table, name);
    suggestion_hint(&suggestion, err);
    return NULL;
}
