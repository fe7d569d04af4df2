/* Look-ups: all the keys of a fetch are joined with the table in one statement. */
#include "state/row.h"
#include "stores/postgres/postgres.h"
#include "stores/postgres/sql_text.h"
#include "types/text.h"

/* Beyond one for each key. */
#define MAX_EXTRA_ROWS 1000000

typedef struct Request {
    RowFetch *fetch;
    const char *table;
} Request;

/* Integers of all widths compare, and a cast would keep an index from being used. */
static const char *read_column(const Column *column, Arena *arena)
{
    const char *name = pg_quote(column->name, arena);
    return type_is_integer(column->type.id)
               ? arena_printf(arena, "found.%s", name)
               : arena_printf(arena, "found.%s::%s", name,
                              pg_type_name((Type){column->type.id}, arena));
}

static void write_query(const Request *request, size_t limit, Arena *arena, Buffer *sql)
{
    const RowFetch *fetch = request->fetch;
    buffer_append_text(sql, "SELECT wanted.place");
    for (int i = 0; i < fetch->column_count; i++)
        buffer_printf(sql, ", %s", read_column(&fetch->columns[i], arena));
    buffer_printf(sql, " FROM %s WITH ORDINALITY AS wanted (",
                  pg_unnest((size_t)fetch->key_count, arena));
    for (int i = 0; i < fetch->key_count; i++)
        buffer_printf(sql, "key%d, ", i);
    buffer_printf(sql, "place) JOIN %s AS found", pg_quote_table(request->table, arena));
    for (int i = 0; i < fetch->key_count; i++) {
        const Column *column = &fetch->columns[fetch->key_columns[i]];
        buffer_printf(sql, " %s %s = wanted.key%d::%s", i == 0 ? "ON" : "AND",
                      read_column(column, arena), i,
                      pg_type_name((Type){row_fetch_key_type(column->type.id)}, arena));
    }
    buffer_printf(sql, " ORDER BY 1 LIMIT %zu", limit);
}

static bool ask(PgConnection *connection, const Request *request, Error *err)
{
    const RowFetch *fetch = request->fetch;
    size_t width = (size_t)fetch->key_count, count = fetch->keys.count / width;
    Buffer sql = {0}, *arrays = ARENA_ARRAY(&connection->arena, Buffer, width);
    for (size_t i = 0; i < width; i++)
        pg_array_begin(&arrays[i], count);
    for (size_t i = 0; i < fetch->keys.count; i++)
        pg_array_add(&arrays[i % width], fetch->keys.items[i]);
    write_query(request, count + MAX_EXTRA_ROWS + 1, &connection->arena, &sql);
    bool ok = pg_query_arrays_take(connection, buffer_text(&sql), arrays, width, err);
    buffer_deinit(&sql);
    if (!ok || (size_t)PQntuples(connection->result) <= count + MAX_EXTRA_ROWS)
        return ok;
    error_set(err, SQLSTATE_LIMIT_EXCEEDED, "the keys of one step have over %d rows",
              MAX_EXTRA_ROWS);
    return error_hint(err, "join on columns that pick out few rows, such as the primary key");
}

static bool parse_column(const PGresult *result, int first_row, uint32_t count, int field,
                         const Column *column, Arena *arena, Vector *out, Error *err)
{
    *out = vector_create(column->type.id, count, arena);
    for (uint32_t i = 0; i < count; i++) {
        int row = first_row + (int)i;
        Slice text = {PQgetvalue(result, row, field), (size_t)PQgetlength(result, row, field)};
        Value value = {.is_null = true};
        if (!PQgetisnull(result, row, field) &&
            !(value_check_size(text.length, err) && text_check_encoding(text, err) &&
              value_from_text(column->type, text, NULL, arena, &value, err)))
            return error_prefix(err, "column \"%s\"", column->name);
        vector_set(out, i, &value, count, arena);
    }
    return true;
}

static bool take_rows(PgConnection *connection, RowFetch *fetch, int first_row, Error *err)
{
    const PGresult *result = connection->result;
    Arena *scratch = &connection->arena;
    uint32_t count = (uint32_t)MIN(PQntuples(result) - first_row, BATCH_ROWS);
    arena_reset(scratch);
    Vector *columns = ARENA_ARRAY(scratch, Vector, fetch->column_count);
    for (int i = 0; i < fetch->column_count; i++)
        if (!parse_column(result, first_row, count, i + 1, &fetch->columns[i], scratch, &columns[i],
                          err))
            return false;
    const Slice *rows = rows_encode(columns, fetch->column_count, count, &fetch->arena);
    for (uint32_t i = 0; i < count; i++) {
        size_t place = strtoull(PQgetvalue(result, first_row + (int)i, 0), NULL, 10);
        list_push_in(&fetch->arena, &fetch->rows, ((FetchedRow){place - 1, rows[i]}));
    }
    return true;
}

static void answer(PgConnection *connection, void *context)
{
    const Request *request = context;
    RowFetch *fetch = request->fetch;
    Error err;
    bool ok = pg_open(connection, &err) && ask(connection, request, &err);
    for (int row = 0; ok && row < PQntuples(connection->result); row += BATCH_ROWS)
        ok = take_rows(connection, fetch, row, &err);
    if (!ok) {
        pg_mark_if_transient(&err);
        error_prefix(&err, "could not look up rows in table \"%s\"", request->table);
        fetch->failure = arena_copy(&fetch->arena, &err, sizeof err);
    }
    fetch->done = true;
    row_fetch_release(fetch);
}

void pg_fetch(Topic *topic, RowFetch *fetch)
{
    PgStore *store = (PgStore *)topic->store;
    Request *request = ARENA_NEW(&fetch->arena, Request);
    *request = (Request){fetch, arena_strdup(&fetch->arena, topic->name)};
    fetch->references++;
    pg_post(store, store->readers, answer, request);
}
