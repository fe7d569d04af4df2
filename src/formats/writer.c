#include "formats/writer.h"

#include "formats/convert.h"
#include "formats/debezium/debezium.h"
#include "formats/framing.h"
#include "formats/schema_frame.h"
#include "formats/table_rows.h"

typedef struct HalfWriter {
    Layout layout;
    const int *sources; /* For each of its columns, the batch's. */
    const void *encoder;
} HalfWriter;

struct RecordWriter {
    RecordLayout layout;
    HalfWriter value, key; /* The key has no encoder if none is written. */
    bool is_enveloped;
    Slice heading; /* Packed; see FILE_HEADER_NAME, and table_rows.h. */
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

static bool prepare_file_header(RecordWriter *writer, Arena *arena, Error *err)
{
    const Framing *framing = writer->value.layout.encoding.format->framing;
    if (!writer->layout.in_files || framing == NULL || framing->write_header == NULL)
        return true;
    Buffer header = {0}, headers = {0}, packed = {0};
    buffer_reserve(&header, 1);
    bool ok = framing->write_header(&writer->value.layout, &header, err);
    record_header_pack((RecordHeader){slice_of(FILE_HEADER_NAME), buffer_slice(&header)}, &headers);
    record_pack(&(Record){.headers = buffer_slice(&headers)}, &packed);
    writer->heading = arena_slice(arena, buffer_slice(&packed));
    buffer_deinit(&header);
    buffer_deinit(&headers);
    buffer_deinit(&packed);
    return ok;
}

const RecordWriter *record_writer_create(const RecordLayout *layout, Arena *arena, Error *err)
{
    RecordWriter *writer = ARENA_NEW(arena, RecordWriter);
    writer->layout = *layout;
    writer->value.layout = layout_of_value(layout, arena, &writer->value.sources);
    writer->key = (HalfWriter){layout_of_key(layout), layout->key.columns};
    if (layout->in_table)
        writer->heading = table_heading_pack(layout, arena);
    writer->is_enveloped = writer->value.layout.encoding.format->enveloped != NULL;
    if ((writer->is_enveloped && !envelope_layout(&writer->value.layout, arena, err)) ||
        !prepare(&writer->value, arena, err) || !prepare_file_header(writer, arena, err))
        return NULL;
    if (!layout->in_files && (layout->keyed || layout->key.columns != NULL) &&
        !prepare(&writer->key, arena, err)) {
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

static const Vector *pick_columns(const HalfWriter *writer, const Batch *batch, Arena *arena)
{
    const Layout *layout = &writer->layout;
    Vector *columns = ARENA_ARRAY(arena, Vector, layout->column_count);
    for (int i = 0; writer->encoder != NULL && i < layout->column_count; i++) {
        columns[i] = batch->columns[writer->sources[i]];
        if (layout->is_key)
            columns[i] = canonical(layout->columns[i].type, &columns[i], batch->count, arena);
    }
    return columns;
}

static Half half_begin(const HalfWriter *writer, const Vector *columns)
{
    Half half = {writer, columns};
    buffer_reserve(&half.bytes, 1); /* So that an empty payload is not taken for none. */
    schema_frame_write(&writer->layout.encoding, &half.bytes);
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
    size_t size = record->key.length + record->value.length + record->headers.length;
    return size <= MAX_RECORD_SIZE ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "a record of %zu bytes is over the limit of %zu MiB", size,
                     MAX_RECORD_SIZE / MIB);
}

static ALWAYS_INLINE bool write_row(const RecordWriter *writer, Half *key, Half *value,
                                    uint32_t row, int64_t weight, Record record, Buffer *out,
                                    Error *err)
{
    const RecordLayout *layout = &writer->layout;
    if ((writer->key.encoder != NULL && !write_key(layout, key, row, &record.key, err)) ||
        ((weight >= 0 || writer->is_enveloped) && !half_write(value, row, &record.value, err)) ||
        !check_size(&record, err))
        return false;
    int64_t copies = layout->keyed || weight < 0 ? weight != 0 : weight;
    while (copies-- > 0)
        record_pack(&record, out);
    if (writer->is_enveloped && weight < 0 && !layout->in_files) {
        record.value = (Slice){0}; /* A tombstone lets compaction drop the key. */
        record_pack(&record, out);
    }
    return true;
}

bool record_writer_encode(const RecordWriter *writer, const Batch *batch,
                          const int64_t *timestamps_us, Buffer *out, uint32_t *failed_row,
                          Error *err)
{
    return record_writer_encode_headed(writer, batch, timestamps_us, NULL, out, failed_row, err);
}

bool record_writer_encode_headed(const RecordWriter *writer, const Batch *batch,
                                 const int64_t *timestamps_us, const Slice *headers, Buffer *out,
                                 uint32_t *failed_row, Error *err)
{
    Arena arena = {0};
    uint32_t row = 0, count = batch->count;
    const Vector *values = writer->is_enveloped
                               ? envelope_columns(&writer->value.layout, &writer->layout.key, batch,
                                                  timestamps_us, &arena, &count, err)
                               : pick_columns(&writer->value, batch, &arena);
    Half key = half_begin(&writer->key, pick_columns(&writer->key, batch, &arena));
    Half value = half_begin(&writer->value, values);
    buffer_append_slice(out, writer->heading);
    while (row < count && write_row(writer, &key, &value, row, batch_weight(batch, row),
                                    (Record){.headers = headers == NULL ? (Slice){0} : headers[row],
                                             .timestamp_us = timestamps_us[row]},
                                    out, err))
        row++;
    *failed_row = row;
    buffer_deinit(&key.bytes);
    buffer_deinit(&value.bytes);
    arena_deinit(&arena);
    return row == batch->count;
}
