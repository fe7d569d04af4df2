#include "formats/reader.h"

#include "formats/debezium/debezium.h"
#include "formats/printing.h"
#include "types/text.h"

struct RecordReader {
    const RecordLayout *layout;
    Arena arena;
    const int *sources; /* For each of the value's columns, the layout's. */
    HalfReader values, keys;
    RecordPrinter *printer; /* In place of those, if the layout is printed. */
    ChangeReader *changes;  /* In place of `values`, for a format that is enveloped. */
};

/* One call's work. Until the end, row n is record n. */
typedef struct Reading {
    RecordReader *reader;
    RecordRun run;
    const bool *wanted;
    Arena *arena;
    RowBuilder values;
    Vector *columns;  /* The layout's, and then the whole key. */
    uint8_t *deletes; /* NULL if no row does. */
    uint32_t skipped;
    Changes changes; /* Zeroed unless the format is enveloped. */
} Reading;

RecordReader *record_reader_create(const RecordLayout *layout)
{
    RecordReader *reader = NEW(RecordReader);
    reader->layout = layout;
    reader->printer = layout->printed ? record_printer_create(layout) : NULL;
    reader->values.layout = layout_of_value(layout, &reader->arena, &reader->sources);
    reader->keys.layout = layout_of_key(layout);
    if (reader->values.layout.encoding.format->enveloped != NULL)
        reader->changes = change_reader_create(layout);
    return reader;
}

void record_reader_destroy(RecordReader *reader)
{
    if (reader == NULL)
        return;
    record_printer_destroy(reader->printer);
    half_reader_deinit(&reader->values);
    half_reader_deinit(&reader->keys);
    change_reader_destroy(reader->changes);
    arena_deinit(&reader->arena);
    free(reader);
}

uint32_t record_reader_capacity(const RecordLayout *layout)
{
    const Format *format = layout->value_encoding.format;
    return format != NULL && format->enveloped != NULL ? BATCH_ROWS / 2 : BATCH_ROWS;
}

static bool is_delete(const Reading *reading, uint32_t row)
{
    return reading->deletes != NULL && reading->deletes[row];
}

static void note_delete(Reading *reading, uint32_t row)
{
    RowBuilder *values = &reading->values;
    if (reading->deletes == NULL)
        reading->deletes = arena_zeroed(reading->arena, values->count);
    reading->deletes[row] = 1;
    for (int i = 0; i < values->column_count; i++)
        if (values->wanted[i])
            vector_set_null(&values->vectors[i], row, values->count, reading->arena);
}

static void skip(Reading *reading, uint32_t row)
{
    reading->skipped += !reading->values.rejected[row];
    reading->values.rejected[row] = 1;
}

static bool is_change(const Reading *reading, uint32_t row, ChangeKind kind)
{
    return reading->changes.kinds != NULL && reading->changes.kinds[row] == kind;
}

static void take_old_key(const Reading *reading, uint32_t record, Vector *columns, uint32_t row,
                         uint32_t count)
{
    const RecordKey *key = &reading->reader->layout->key;
    for (int i = 0; i < key->field_count; i++) {
        Value value = vector_get(&reading->changes.old_keys[i], record);
        vector_set(&columns[key->columns[i]], row, &value, count, reading->arena);
    }
}

static bool read_changes(Reading *reading, Error *err)
{
    RowBuilder *rows = &reading->values;
    if (!change_reader_decode(reading->reader->changes, reading->run, rows, &reading->changes, err))
        return false;
    for (uint32_t row = 0; row < rows->count; row++) {
        ChangeKind kind = reading->changes.kinds[row];
        if (kind == CHANGE_NONE && !rows->rejected[row])
            skip(reading, row);
        if (kind >= CHANGE_DELETE)
            note_delete(reading, row);
        if (kind == CHANGE_DELETE)
            take_old_key(reading, row, rows->vectors, row, rows->count);
    }
    return true;
}

static bool read_values(Reading *reading, Error *err)
{
    RecordReader *reader = reading->reader;
    const Layout *layout = &reader->values.layout;
    uint32_t count = reading->run.count;
    bool *wanted = ARENA_ARRAY(reading->arena, bool, layout->column_count);
    for (int i = 0; i < layout->column_count; i++)
        wanted[i] = reading->wanted[reader->sources[i]];
    for (int i = 0; reader->changes != NULL && i < reader->layout->key.field_count; i++)
        wanted[reader->layout->key.columns[i]] = true;
    reading->values =
        builder_create(layout->columns, layout->column_count, wanted, count, reading->arena);
    if (reader->changes != NULL)
        return read_changes(reading, err);
    Slice payloads[BATCH_ROWS];
    for (uint32_t row = 0; row < count; row++) {
        payloads[row] = reading->run.records[row].value;
        if (UNLIKELY(payloads[row].data == NULL))
            (reader->layout->keyed ? note_delete : skip)(reading, row);
    }
    return half_reader_decode(&reader->values, reading->run, payloads, &reading->values, err);
}

/* The values' columns in their places, with room for those that only keys hold. */
static Vector *widen(const Reading *reading)
{
    const RecordLayout *layout = reading->reader->layout;
    int width = layout->column_count, next = 0;
    Vector *columns = ARENA_ARRAY(reading->arena, Vector, width + 1);
    for (int i = 0; i <= width; i++) {
        TypeId type = i < width ? layout->columns[i].type.id : layout->key.type.id;
        if (i < width && !record_key_excludes(&layout->key, i))
            columns[i] = reading->values.vectors[next++];
        else if (reading->wanted[i])
            columns[i] = vector_create(type, reading->run.count, reading->arena);
        else
            columns[i].type = type;
    }
    return columns;
}

static bool takes_key(const Reading *reading, uint32_t row)
{
    return is_delete(reading, row) && !is_change(reading, row, CHANGE_DELETE);
}

static void reject_key(Reading *reading, uint32_t row, const char *field, const char *sqlstate,
                       const char *cause)
{
    const char *part = is_change(reading, row, CHANGE_KEYLESS_DELETE)
                           ? "a delete lacks the primary key in \"before\", and its record's key"
                       : takes_key(reading, row) ? "key of a tombstone"
                                                 : "key";
    /* Debezium's tombstone repeats a delete, so its key need not be the changelog's. */
    if (is_change(reading, row, CHANGE_TOMBSTONE))
        skip(reading, row);
    else if (field == NULL)
        builder_reject_as(&reading->values, row, NULL, sqlstate, "%s: %s", part, cause);
    else
        builder_reject_as(&reading->values, row, NULL, sqlstate, "%s: field \"%s\": %s", part,
                          field, cause);
}

/* Gives a row what it takes from its key. `fields` is NULL if the record has none. */
static void fill_row(Reading *reading, uint32_t row, const Value *fields)
{
    const RecordLayout *layout = reading->reader->layout;
    const RecordKey *key = &layout->key;
    uint32_t count = reading->run.count;
    Error err;
    for (int i = 0; key->columns != NULL && i < key->field_count; i++) {
        int index = key->columns[i];
        if (!reading->wanted[index] ||
            !(takes_key(reading, row) || record_key_excludes(key, index)))
            continue;
        const Column *column = &layout->columns[index];
        Value value = fields != NULL ? fields[i] : (Value){.is_null = true};
        if (value.is_null && column->not_null)
            reject_key(reading, row, column->name, SQLSTATE_NOT_NULL_VIOLATION,
                       "it is missing or null, but its column is NOT NULL");
        else if (!value_fit(column->type, &value, &err))
            reject_key(reading, row, column->name, err.sqlstate, err.message);
        vector_set(&reading->columns[index], row, &value, count, reading->arena);
    }
    if (!reading->wanted[layout->column_count])
        return;
    Value whole = {.is_null = true};
    if (fields != NULL && key->format == KEY_PRIMITIVE)
        whole = fields[0];
    else if (fields != NULL && !nested_build(key->type.id, fields, (size_t)key->field_count,
                                             reading->arena, &whole, &err))
        reject_key(reading, row, NULL, err.sqlstate, err.message);
    vector_set(&reading->columns[layout->column_count], row, &whole, count, reading->arena);
}

/* Reads every row's key, or only the tombstones'. */
static bool read_keys(Reading *reading, bool of_all, Error *err)
{
    HalfReader *half = &reading->reader->keys;
    uint32_t count = reading->run.count;
    int width = half->layout.column_count;
    Slice payloads[BATCH_ROWS];
    for (uint32_t row = 0; row < count; row++) {
        bool needed = !reading->values.rejected[row] && (of_all || takes_key(reading, row));
        payloads[row] = needed ? reading->run.records[row].key : (Slice){0};
        if (needed && payloads[row].data == NULL && takes_key(reading, row))
            reject_key(reading, row, NULL, SQLSTATE_INVALID_TEXT, "there is none");
        else if (needed && payloads[row].data == NULL)
            fill_row(reading, row, NULL);
    }
    RowBuilder keys = builder_for_all(half->layout.columns, width, count, reading->arena);
    if (!half_reader_decode(half, (RecordRun){reading->run.records, count}, payloads, &keys, err))
        return false;
    list_each (bad, &keys.bad)
        reject_key(reading, bad->index, bad->field, bad->sqlstate, bad->cause);
    Value *fields = ARENA_ARRAY(reading->arena, Value, width);
    for (uint32_t row = 0; row < count; row++) {
        if (payloads[row].data == NULL || keys.rejected[row])
            continue;
        for (int i = 0; i < width; i++)
            fields[i] = vector_get(&keys.vectors[i], row);
        fill_row(reading, row, fields);
    }
    return true;
}

/* Puts a delete of the old key before each row whose key changed. */
static Batch add_moves(const Reading *reading, const Batch *batch)
{
    Arena *arena = reading->arena;
    uint16_t *rows = ARENA_ARRAY(arena, uint16_t, 2 * batch->count);
    int64_t *weights = ARENA_ARRAY(arena, int64_t, 2 * batch->count);
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        if (is_change(reading, batch->origin_rows[row], CHANGE_MOVE)) {
            rows[count] = (uint16_t)row;
            weights[count++] = -1;
        }
        rows[count] = (uint16_t)row;
        weights[count++] = batch_weight(batch, row);
    }
    if (count == batch->count)
        return *batch;
    Batch moved = batch_gather(batch, rows, count, arena);
    Vector *columns = (Vector *)moved.columns;
    moved.weights = weights;
    for (uint32_t row = 0; row + 1 < count; row++) {
        if (rows[row] != rows[row + 1])
            continue;
        for (int i = 0; i < reading->reader->layout->column_count; i++)
            if (columns[i].values != NULL)
                vector_set_null(&columns[i], row, count, arena);
        take_old_key(reading, moved.origin_rows[row], columns, row, count);
    }
    return moved;
}

/* Closes the gaps that dropped records left, and weighs the rows. */
static Decoded finish(Reading *reading)
{
    int width = reading->reader->layout->column_count;
    RowBuilder *rows = &reading->values;
    rows->vectors = reading->columns;
    rows->column_count = width + reading->wanted[width];
    Batch batch = builder_finish(rows);
    if (reading->deletes != NULL) {
        int64_t *weights = ARENA_ARRAY(reading->arena, int64_t, batch.count);
        for (uint32_t row = 0; row < batch.count; row++)
            weights[row] = reading->deletes[batch.origin_rows[row]] ? -1 : 1;
        batch.weights = weights;
    }
    if (reading->changes.kinds != NULL)
        batch = add_moves(reading, &batch);
    return (Decoded){batch, rows->bad, reading->skipped};
}

bool record_reader_decode(RecordReader *reader, RecordRun run, const bool *wanted, Arena *arena,
                          Decoded *out, Error *err)
{
    const RecordLayout *layout = reader->layout;
    INVARIANT(run.count <= record_reader_capacity(layout));
    if (reader->printer != NULL) {
        *out = (Decoded){0};
        return record_printer_decode(reader->printer, run, arena, &out->batch, err);
    }
    Reading reading = {reader, run, wanted, arena};
    if (!read_values(&reading, err))
        return false;
    reading.columns = widen(&reading);
    bool needs_all_keys = wanted[layout->column_count];
    for (int i = 0; i < layout->column_count; i++)
        needs_all_keys |= wanted[i] && record_key_excludes(&layout->key, i);
    if ((needs_all_keys || reading.deletes != NULL) && !read_keys(&reading, needs_all_keys, err))
        return false;
    *out = finish(&reading);
    return true;
}
