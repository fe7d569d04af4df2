#include "formats/reader.h"

#include "formats/json.h"
#include "formats/primitive.h"
#include "types/nested.h"
#include "types/text.h"

struct RecordReader {
    const Format *format;
    const RecordLayout *layout;
    Decoder *values;
    RecordLayout key_layout; /* A JSON key is decoded as a value that holds the key's fields. */
    Decoder *keys;           /* Made when first needed. */
};

/* One call's work on keys. A row is one of those that the values gave. */
typedef struct KeyReading {
    RecordReader *reader;
    const Record *records;
    const bool *wanted;
    Arena *arena;
    Decoded *out;
    uint32_t count;
    Vector *columns; /* The layout's, and then the whole key. */
    uint8_t *dropped;
} KeyReading;

RecordReader *record_reader_create(const Format *format, const RecordLayout *layout)
{
    RecordReader *reader = NEW(RecordReader);
    *reader = (RecordReader){format, layout, format->create_decoder(layout),
                             .key_layout = {layout->key.fields, layout->key.field_count}};
    return reader;
}

void record_reader_destroy(RecordReader *reader)
{
    if (reader == NULL)
        return;
    reader->format->destroy_decoder(reader->values);
    json_decoder_destroy(reader->keys);
    free(reader);
}

static bool is_tombstone(const KeyReading *reading, uint32_t row)
{
    return batch_weight(&reading->out->batch, row) < 0;
}

static void reject(KeyReading *reading, uint32_t row, const char *field, const char *sqlstate,
                   const char *cause)
{
    Arena *arena = reading->arena;
    const char *part = is_tombstone(reading, row) ? "key of a tombstone" : "key";
    BadRecord bad = {reading->out->batch.origin_rows[row], NULL, arena_strdup(arena, sqlstate),
                     field == NULL
                         ? arena_printf(arena, "%s: %s", part, cause)
                         : arena_printf(arena, "%s: field \"%s\": %s", part, field, cause)};
    list_push_in(arena, &reading->out->bad, bad);
    reading->dropped[row] = 1;
}

/* Gives a row what it takes from its key. `fields` is NULL if the record has none. */
static void fill_row(KeyReading *reading, uint32_t row, const Value *fields)
{
    const RecordLayout *layout = reading->reader->layout;
    const RecordKey *key = &layout->key;
    Error err;
    for (int i = 0; key->columns != NULL && i < key->field_count; i++) {
        int index = key->columns[i];
        if (!reading->wanted[index] ||
            !(is_tombstone(reading, row) || record_key_excludes(key, index)))
            continue;
        const Column *column = &layout->columns[index];
        Value value = fields != NULL ? fields[i] : (Value){.is_null = true};
        if (value.is_null && column->not_null) {
            reject(reading, row, column->name, SQLSTATE_NOT_NULL_VIOLATION,
                   "it is missing or null, but its column is NOT NULL");
            return;
        }
        if (!value.is_null && !value_fit(column->type, &value, &err)) {
            reject(reading, row, column->name, err.sqlstate, err.message);
            return;
        }
        vector_set(&reading->columns[index], row, &value, reading->count, reading->arena);
    }
    if (!reading->wanted[layout->column_count])
        return;
    Value whole = {.is_null = true};
    if (fields != NULL && key->format == KEY_PRIMITIVE)
        whole = fields[0];
    else if (fields != NULL && !nested_build(key->type.id, fields, (size_t)key->field_count,
                                             reading->arena, &whole, &err))
        reject(reading, row, NULL, err.sqlstate, err.message);
    vector_set(&reading->columns[layout->column_count], row, &whole, reading->count,
               reading->arena);
}

/* These two get, for each row, a record whose value is the key to read, or is absent. */
static void read_primitive_keys(KeyReading *reading, const Record *keys)
{
    Type type = reading->reader->layout->key.fields[0].type;
    for (uint32_t row = 0; row < reading->count; row++) {
        Value value;
        Error err;
        if (keys[row].value.data == NULL)
            continue;
        if (primitive_read(type, keys[row].value, &value, &err))
            fill_row(reading, row, &value);
        else
            reject(reading, row, NULL, err.sqlstate, err.message);
    }
}

static void read_json_keys(KeyReading *reading, const Record *keys)
{
    RecordReader *reader = reading->reader;
    size_t count = (size_t)reader->key_layout.column_count;
    if (reader->keys == NULL)
        reader->keys = json_decoder_create(&reader->key_layout);
    bool *all = memset(ARENA_ARRAY(reading->arena, bool, count), true, count);
    Decoded decoded;
    json_decode(reader->keys, keys, reading->count, all, reading->arena, &decoded);
    for (size_t i = 0; i < decoded.bad.count; i++) {
        const BadRecord *bad = &decoded.bad.items[i];
        reject(reading, bad->index, bad->field, bad->sqlstate, bad->cause);
    }
    Value *fields = ARENA_ARRAY(reading->arena, Value, count);
    for (uint32_t row = 0; row < decoded.batch.count; row++) {
        for (size_t i = 0; i < count; i++)
            fields[i] = vector_get(&decoded.batch.columns[i], row);
        fill_row(reading, decoded.batch.origin_rows[row], fields);
    }
}

/* Reads every row's key, or only the tombstones'. */
static void read_keys(KeyReading *reading, bool of_all)
{
    Record *keys = ARENA_ARRAY(reading->arena, Record, reading->count);
    for (uint32_t row = 0; row < reading->count; row++) {
        if (!of_all && !is_tombstone(reading, row))
            continue;
        keys[row].value = reading->records[reading->out->batch.origin_rows[row]].key;
        if (keys[row].value.data == NULL && is_tombstone(reading, row))
            reject(reading, row, NULL, SQLSTATE_INVALID_TEXT, "there is none");
        else if (keys[row].value.data == NULL)
            fill_row(reading, row, NULL);
    }
    if (reading->reader->layout->key.format == KEY_PRIMITIVE)
        read_primitive_keys(reading, keys);
    else
        read_json_keys(reading, keys);
}

/* The values' columns, with room for those that only keys hold. */
static Vector *widen(const KeyReading *reading)
{
    const RecordLayout *layout = reading->reader->layout;
    int width = layout->column_count;
    Vector *columns = ARENA_ARRAY(reading->arena, Vector, width + 1);
    for (int i = 0; i < width; i++)
        columns[i] = reading->wanted[i] && record_key_excludes(&layout->key, i)
                         ? vector_create(layout->columns[i].type.id, reading->count, reading->arena)
                         : reading->out->batch.columns[i];
    if (reading->wanted[width])
        columns[width] = vector_create(layout->key.type.id, reading->count, reading->arena);
    return columns;
}

void record_reader_decode(RecordReader *reader, const Record *records, uint32_t count,
                          const bool *wanted, Arena *arena, Decoded *out)
{
    const RecordLayout *layout = reader->layout;
    int width = layout->column_count;
    bool needs_all_keys = wanted[width];
    bool *in_value = arena_copy(arena, wanted, sizeof *wanted * (size_t)width);
    for (int i = 0; layout->key.excluded != NULL && i < width; i++) {
        needs_all_keys |= wanted[i] && layout->key.excluded[i];
        in_value[i] &= !layout->key.excluded[i];
    }
    reader->format->decode(reader->values, records, count, in_value, arena, out);
    if (!needs_all_keys && out->batch.weights == NULL)
        return;

    KeyReading reading = {reader, records, wanted, arena, out, out->batch.count};
    reading.columns = widen(&reading);
    reading.dropped = arena_zeroed(arena, reading.count);
    size_t bad_values = out->bad.count;
    read_keys(&reading, needs_all_keys);
    out->batch.columns = reading.columns;
    out->batch.column_count = width + wanted[width];
    if (out->bad.count > bad_values) {
        out->batch = batch_without(&out->batch, reading.dropped, arena);
        decoded_sort_bad(out);
    }
}
