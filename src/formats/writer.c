#include "formats/writer.h"

#include "formats/convert.h"
#include "formats/schema_frame.h"

typedef struct HalfWriter {
    Layout layout;
    const int *sources; /* For each of its columns, the batch's. */
    const void *encoder;
} HalfWriter;

struct RecordWriter {
    RecordLayout layout;
    HalfWriter value, key; /* The key has no encoder if none is written. */
};

/* One call's work on one half. */
typedef struct Half {
    const HalfWriter *writer;
    const Vector *columns;
    Buffer bytes;
    size_t frame_length;
} Half;

static bool prepare(HalfWriter *half, Arena *arena, Error *err)
{
    half->encoder = half->layout.encoding.format->create_encoder(&half->layout, arena, err);
    return half->encoder != NULL;
}

const RecordWriter *record_writer_create(const RecordLayout *layout, Arena *arena, Error *err)
{
    RecordWriter *writer = ARENA_NEW(arena, RecordWriter);
    writer->layout = *layout;
    writer->value.layout = layout_of_value(layout, arena, &writer->value.sources);
    writer->key = (HalfWriter){layout_of_key(layout), layout->key.columns};
    if (!prepare(&writer->value, arena, err))
        return NULL;
    if ((layout->keyed || layout->key.columns != NULL) && !prepare(&writer->key, arena, err)) {
        error_prefix(err, "key");
        return NULL;
    }
    return writer;
}

static Vector canonical(Type type, const Vector *given, uint32_t count, Arena *arena)
{
    Physical physical = type_physical(type.id);
    if (physical <= PHYSICAL_I64 || (physical == PHYSICAL_BYTES && !type_is_nested(type.id)))
        return *given;
    Vector vector = vector_create(type.id, count, arena);
    for (uint32_t row = 0; row < count; row++) {
        Value value = value_canonical(type, vector_get(given, row), arena);
        vector_set(&vector, row, &value, count, arena);
    }
    return vector;
}

static Half half_begin(const HalfWriter *writer, const Batch *batch, Arena *arena)
{
    const Layout *layout = &writer->layout;
    Vector *columns = ARENA_ARRAY(arena, Vector, layout->column_count);
    for (int i = 0; writer->encoder != NULL && i < layout->column_count; i++) {
        columns[i] = batch->columns[writer->sources[i]];
        if (layout->is_key)
            columns[i] = canonical(layout->columns[i].type, &columns[i], batch->count, arena);
    }
    Half half = {writer, columns};
    buffer_reserve(&half.bytes, 1); /* So that an empty payload is not taken for none. */
    schema_frame_write(&layout->encoding, &half.bytes);
    half.frame_length = half.bytes.length;
    return half;
}

static ALWAYS_INLINE bool half_write(Half *half, uint32_t row, Slice *out, Error *err)
{
    const HalfWriter *writer = half->writer;
    half->bytes.length = half->frame_length;
    if (!writer->layout.encoding.format->encode(writer->encoder, half->columns, row, &half->bytes,
                                                err))
        return false;
    *out = buffer_slice(&half->bytes);
    return true;
}

static bool write_key(const RecordLayout *layout, Half *key, uint32_t row, Slice *out, Error *err)
{
    if (layout->key.format != KEY_PRIMITIVE || !vector_is_null(&key->columns[0], row))
        return half_write(key, row, out, err) || error_prefix(err, "key");
    if (!layout->keyed)
        return true;
    error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
              "null value in column \"%s\" cannot be a changelog's primitive key",
              layout->columns[layout->key.columns[0]].name);
    return error_hint(err, "use 'key.format' = 'json', or COALESCE");
}

static bool check_size(const Record *record, Error *err)
{
    size_t size = record->key.length + record->value.length;
    return size <= MAX_RECORD_SIZE ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "a record of %zu bytes is over the limit of %zu MiB", size,
                     MAX_RECORD_SIZE / MIB);
}

bool record_writer_encode(const RecordWriter *writer, const Batch *batch,
                          const int64_t *timestamps_us, Buffer *out, uint32_t *failed_row,
                          Error *err)
{
    const RecordLayout *layout = &writer->layout;
    Arena arena = {0};
    Half key = half_begin(&writer->key, batch, &arena);
    Half value = half_begin(&writer->value, batch, &arena);
    uint32_t row = 0;
    for (; row < batch->count; row++) {
        Record record = {.timestamp_us = timestamps_us[row]};
        int64_t weight = batch_weight(batch, row);
        if ((writer->key.encoder != NULL && !write_key(layout, &key, row, &record.key, err)) ||
            (weight >= 0 && !half_write(&value, row, &record.value, err)) ||
            !check_size(&record, err)) {
            *failed_row = row;
            break;
        }
        int64_t copies = layout->keyed || weight < 0 ? weight != 0 : weight;
        while (copies-- > 0)
            record_pack(&record, out);
    }
    buffer_deinit(&key.bytes);
    buffer_deinit(&value.bytes);
    arena_deinit(&arena);
    return row == batch->count;
}
