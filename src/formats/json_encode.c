/* Writes rows as compact JSON objects, each on one line. */
#include "formats/json.h"
#include "formats/primitive.h"
#include "types/json_value.h"
#include "types/number.h"

#define NAME_STRIDE 32

typedef struct Encoder {
    const RecordLayout *layout;
    const Batch *batch;
    JsonStyle style, key_style;
    Buffer names;        /* `,"name":` for each column and each key field, then padding. */
    size_t *name_starts; /* One more than there are names. */
} Encoder;

/* The commonest types are written here, and save a call. */
static ALWAYS_INLINE void write_value(const Vector *vector, uint32_t row, const JsonStyle *style,
                                      Buffer *out)
{
    if (type_is_integer(vector->type) && !vector_is_null(vector, row)) {
        char *room = buffer_reserve(out, NUMBER_TEXT_SIZE);
        out->length += integer_print(room, ((const int64_t *)vector->values)[row]) - room;
    } else if (vector->type == TYPE_VARCHAR && !vector_is_null(vector, row)) {
        json_write_string(((const Slice *)vector->values)[row], out);
    } else {
        Value value = vector_get(vector, row);
        value_to_json(vector->type, &value, style, out);
    }
}

static ALWAYS_INLINE void write_name(const Encoder *encoder, int column, Buffer *out)
{
    const char *name = encoder->names.data + encoder->name_starts[column];
    size_t length = encoder->name_starts[column + 1] - encoder->name_starts[column];
    char *room = buffer_reserve(out, length + NAME_STRIDE);
    for (size_t done = 0; done < length; done += NAME_STRIDE)
        memcpy(room + done, name + done, NAME_STRIDE);
    out->length += length;
}

/* The first name's comma becomes the opening brace. */
static Slice close_object(Buffer *out)
{
    if (out->length == 0)
        buffer_append_byte(out, ',');
    out->data[0] = '{';
    buffer_append_byte(out, '}');
    return buffer_slice(out);
}

static Slice write_row(const Encoder *encoder, uint32_t row, Buffer *out)
{
    out->length = 0;
    for (int i = 0; i < encoder->layout->column_count; i++) {
        if (record_key_excludes(&encoder->layout->key, i))
            continue;
        write_name(encoder, i, out);
        write_value(&encoder->batch->columns[i], row, &encoder->style, out);
    }
    return close_object(out);
}

static Slice write_key(const Encoder *encoder, uint32_t row, Buffer *out)
{
    const RecordKey *key = &encoder->layout->key;
    const Vector *columns = encoder->batch->columns;
    if (key->format == KEY_PRIMITIVE) {
        Value value = vector_get(&columns[key->columns[0]], row);
        return value.is_null ? (Slice){0} : primitive_write(key->type.id, &value, out);
    }
    out->length = 0;
    for (int i = 0; i < key->field_count; i++) {
        write_name(encoder, encoder->layout->column_count + i, out);
        write_value(&columns[key->columns[i]], row, &encoder->key_style, out);
    }
    return close_object(out);
}

static void prepare_names(Encoder *encoder)
{
    const RecordLayout *layout = encoder->layout;
    int width = layout->column_count, count = width + layout->key.field_count;
    encoder->name_starts = NEW_ARRAY(size_t, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        const Column *named = i < width ? &layout->columns[i] : &layout->key.fields[i - width];
        buffer_append_byte(&encoder->names, ',');
        json_write_string(slice_of(named->name), &encoder->names);
        buffer_append_byte(&encoder->names, ':');
        encoder->name_starts[i + 1] = encoder->names.length;
    }
    memset(buffer_extend(&encoder->names, NAME_STRIDE), 0, NAME_STRIDE);
}

static bool check_record(const RecordLayout *layout, const Record *record, Error *err)
{
    size_t size = record->key.length + record->value.length;
    if (size > MAX_RECORD_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "a record of %zu bytes is over the limit of %zu MiB", size,
                         MAX_RECORD_SIZE / MIB);
    if (!layout->keyed || record->key.data != NULL)
        return true;
    error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
              "null value in column \"%s\" cannot be a changelog's primitive key",
              layout->columns[layout->key.columns[0]].name);
    return error_hint(err, "use 'key.format' = 'json', or COALESCE");
}

bool json_encode(const RecordLayout *layout, const Batch *batch, const int64_t *timestamps_us,
                 Buffer *out, uint32_t *failed_row, Error *err)
{
    Encoder encoder = {layout, batch, {.in_record = true, .iso8601 = layout->iso8601}};
    /* Stores partition and compact by a key's bytes. */
    encoder.key_style = encoder.style;
    encoder.key_style.canonical = true;
    prepare_names(&encoder);
    Buffer key = {0}, value = {0};
    uint32_t row = 0;
    for (; row < batch->count; row++) {
        Record record = {.timestamp_us = timestamps_us[row]};
        if (layout->keyed || layout->key.columns != NULL)
            record.key = write_key(&encoder, row, &key);
        int64_t weight = batch_weight(batch, row);
        if (weight >= 0)
            record.value = write_row(&encoder, row, &value);
        if (!check_record(layout, &record, err)) {
            *failed_row = row;
            break;
        }
        int64_t copies = layout->keyed || weight < 0 ? weight != 0 : weight;
        while (copies-- > 0)
            record_pack(&record, out);
    }
    buffer_deinit(&key);
    buffer_deinit(&value);
    buffer_deinit(&encoder.names);
    free(encoder.name_starts);
    return row == batch->count;
}
