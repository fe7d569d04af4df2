#include "stores/postgres/changes.h"

#include "base/hash.h"
#include "state/key_map.h"
#include "stores/postgres/sql_text.h"

#define STATEMENT_SIZE (4 * MIB)
#define FEWEST_ROWS_TO_COPY 500
#define LONGEST_COPY_PAUSE 1024

typedef List(Slice) Lines;

typedef struct Change {
    Slice key, row; /* The row's `data` is NULL for a delete. */
} Change;

typedef struct Applying {
    PgConnection *connection;
    const char *table, *quoted_table;
    PgTopic *topic;
    PgColumns columns; /* Read when they are first needed. */
    TableHeading heading;
    Slice packed_heading;

    Arena arena; /* Holds the changes that have been gathered. */
    List(Change) changes;
    size_t size;
} Applying;

/* The arrays' elements as rows, in columns of these names and of the table's types. */
static bool write_source(Applying *self, const ColumnNames *names, Buffer *sql, Error *err)
{
    Arena *arena = &self->connection->arena;
    if (self->columns.count == 0 &&
        !pg_columns_read(self->connection, self->table, arena, &self->columns, err))
        return false;
    list_each (name, names) {
        const PgColumn *column = pg_column_find(&self->columns, self->table, *name, err);
        if (column == NULL)
            return false;
        buffer_printf(sql, "%sgiven.%s::%s", name == names->items ? "SELECT " : ", ",
                      pg_quote(*name, arena), column->base_type);
    }
    buffer_printf(sql, " FROM %s AS given (%s)", pg_unnest(names->count, arena),
                  pg_quote_all(names, arena));
    return true;
}

static bool is_in_key(const TableHeading *heading, const char *name)
{
    list_each (part, &heading->key)
        if (strcmp(*part, name) == 0)
            return true;
    return false;
}

static bool write_insert(Applying *self, Buffer *sql, Error *err)
{
    const TableHeading *heading = &self->heading;
    Arena *arena = &self->connection->arena;
    buffer_printf(sql, "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE ", self->quoted_table,
                  pg_quote_all(&heading->columns, arena));
    if (!write_source(self, &heading->columns, sql, err))
        return false;
    if (!heading->keyed)
        return true;
    buffer_printf(sql, " ON CONFLICT (%s) DO ",
                  heading->key.count == 0 ? PG_ONE_ROW_KEY : pg_quote_all(&heading->key, arena));
    int count = 0;
    list_each (name, &heading->columns) {
        const char *quoted = pg_quote(*name, arena);
        if (!is_in_key(heading, *name))
            buffer_printf(sql, "%s%s = excluded.%s", count++ == 0 ? "UPDATE SET " : ", ", quoted,
                          quoted);
    }
    buffer_append_text(sql, count == 0 ? "NOTHING" : "");
    return true;
}

static bool write_delete(Applying *self, Buffer *sql, Error *err)
{
    const ColumnNames *key = &self->heading.key;
    buffer_printf(sql, "DELETE FROM %s", self->quoted_table);
    if (key->count == 0)
        return true;
    buffer_printf(sql, " WHERE (%s) IN (", pg_quote_all(key, &self->connection->arena));
    bool ok = write_source(self, key, sql, err);
    buffer_append_byte(sql, ')');
    return ok;
}

typedef bool (*WriteStatement)(Applying *self, Buffer *sql, Error *err);

/* Binds one array for each of the lines' fields. */
static bool run_over(Applying *self, WriteStatement write, const Lines *lines, size_t field_count,
                     Error *err)
{
    Buffer sql = {0};
    bool ok = write(self, &sql, err);
    Buffer *arrays = ARENA_ARRAY(&self->arena, Buffer, field_count);
    for (size_t i = 0; ok && i < field_count; i++)
        pg_array_begin(&arrays[i], lines->count);
    for (size_t row = 0; ok && row < lines->count; row++) {
        Slice line = lines->items[row];
        for (Buffer *array = arrays; array < arrays + field_count; array++) {
            size_t opened_at = pg_array_open_element(array);
            pg_array_close_element(array, opened_at, !table_row_next_field(&line, array));
        }
    }
    ok = ok && pg_query_arrays_take(self->connection, buffer_text(&sql), arrays, field_count, err);
    buffer_deinit(&sql);
    return ok;
}

static bool write_explain(Applying *self, Buffer *sql, Error *err)
{
    buffer_append_text(sql, "EXPLAIN ");
    return write_insert(self, sql, err);
}

static bool check_insert(Applying *self, Error *err)
{
    return run_over(self, write_explain, &(Lines){0}, self->heading.columns.count, err);
}

static bool copy_rows(Applying *self, const Lines *rows, Error *err)
{
    const char *sql = arena_printf(&self->arena, "COPY %s (%s) FROM STDIN", self->quoted_table,
                                   pg_quote_all(&self->heading.columns, &self->arena));
    return pg_copy(self->connection, sql, rows->items, rows->count, err);
}

/* Whatever made COPY fail is left for the INSERT to meet, unless it took the connection. */
static bool try_copy(Applying *self, const Lines *rows, bool *copied, Error *err)
{
    PgTopic *topic = self->topic;
    *copied = false;
    if (rows->count < FEWEST_ROWS_TO_COPY || (topic->copy_pause > 0 && topic->copy_pause-- > 0))
        return true;
    /* Without a unique index on the key, COPY would add second rows in silence. */
    if ((self->heading.keyed && !check_insert(self, err)) ||
        !pg_run(self->connection, "SAVEPOINT copy", err))
        return false;
    *copied = copy_rows(self, rows, err);
    topic->copy_pause = topic->last_copy_pause =
        *copied ? 0 : MIN(4 * topic->last_copy_pause + 4, LONGEST_COPY_PAUSE);
    return self->connection->conn != NULL &&
           pg_run(self->connection, *copied ? "RELEASE copy" : "ROLLBACK TO copy; RELEASE copy",
                  err);
}

/* Keeps the order of the changes that count. */
static void divide_changes(Applying *self, Lines *deleted, Lines *rows)
{
    KeyMap seen = {.arena = &self->arena};
    bool *is_outdated = ARENA_ARRAY(&self->arena, bool, self->changes.count);
    for (size_t i = self->changes.count; self->heading.keyed && i-- > 0;) {
        Slice key = self->changes.items[i].key;
        uint64_t hash = hash_bytes(key);
        is_outdated[i] = key_map_find(&seen, hash, key) != NULL;
        if (!is_outdated[i])
            key_map_add_new(&seen, hash, key, 0);
    }
    for (size_t i = 0; i < self->changes.count; i++) {
        const Change *change = &self->changes.items[i];
        if (!is_outdated[i] && change->row.data == NULL)
            list_push_in(&self->arena, deleted, change->key);
        else if (!is_outdated[i])
            list_push_in(&self->arena, rows, change->row);
    }
}

static bool apply_gathered(Applying *self, Error *err)
{
    const TableHeading *heading = &self->heading;
    Lines deleted = {0}, rows = {0};
    bool copied;
    divide_changes(self, &deleted, &rows);
    bool ok =
        (deleted.count == 0 || run_over(self, write_delete, &deleted, heading->key.count, err)) &&
        try_copy(self, &rows, &copied, err) &&
        (rows.count == 0 || copied ||
         run_over(self, write_insert, &rows, heading->columns.count, err));
    memset(&self->changes, 0, sizeof self->changes);
    self->size = 0;
    arena_reset(&self->arena);
    return ok;
}

static bool take_record(Applying *self, const Record *record, Error *err)
{
    if (record_is_table_heading(record)) {
        if (slice_equals(record->headers, self->packed_heading))
            return true;
        self->packed_heading = record->headers;
        return apply_gathered(self, err) &&
               table_heading_read(record, &self->connection->arena, &self->heading, err);
    }
    if (self->heading.columns.count == 0) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "a table takes rows, not bare records");
        return error_hint(err, "insert into a relation that is on it");
    }
    if (record->value.data == NULL && !self->heading.keyed) /* As a stream skips a tombstone. */
        return true;
    list_push_in(&self->arena, &self->changes, ((Change){record->key, record->value}));
    self->size += sizeof(Change) + record->key.length + record->value.length;
    return self->size < STATEMENT_SIZE || apply_gathered(self, err);
}

bool pg_changes_apply(PgConnection *connection, PgTopic *topic, Slice records, Error *err)
{
    const char *table = topic->base.name;
    Applying self = {connection, table, pg_quote_table(table, &connection->arena), topic};
    Cursor cursor = {records};
    bool ok = true;
    for (Record record; ok && record_unpack(&cursor, &record);)
        ok = take_record(&self, &record, err);
    INVARIANT(!cursor.overrun);
    ok = ok && apply_gathered(&self, err);
    arena_deinit(&self.arena);
    return ok;
}

bool pg_changes_check(PgConnection *connection, const char *table, const TableHeading *heading,
                      Error *err)
{
    Applying self = {connection, table, pg_quote_table(table, &connection->arena),
                     .heading = *heading};
    bool ok = check_insert(&self, err);
    arena_deinit(&self.arena);
    return ok;
}
