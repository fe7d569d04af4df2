#include "server/rows.h"

#include "server/wire.h"
#include "types/binary.h"
#include "types/text.h"

#define MAX_ROW_SIZE GIB /* PostgreSQL's bound, so the most that clients expect. */

typedef struct RowFormat {
    const TimeZone *zone;
    char message_type; /* A row of a binary COPY is laid out as a DataRow is. */
    bool *binary;
    CopyFormat copy;
} RowFormat;

static bool end_row(Buffer *out, size_t message, Error *err)
{
    if (UNLIKELY(out->length - message > MAX_ROW_SIZE))
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "cannot send a row of more than 1 GB");
    wire_end(out, message);
    return true;
}

static inline void put_value(const Vector *column, uint32_t row, bool binary, const TimeZone *zone,
                             Buffer *out)
{
    if (vector_is_null(column, row)) {
        wire_put_u32(out, WIRE_NULL_LENGTH);
        return;
    }
    if (column->type == TYPE_VARCHAR) { /* The same in both forms. */
        Slice text = ((const Slice *)column->values)[row];
        wire_put_u32(out, (uint32_t)text.length);
        buffer_append_slice(out, text);
        return;
    }
    Value value = vector_get(column, row);
    buffer_extend(out, sizeof(uint32_t));
    size_t start = out->length;
    if (binary)
        value_to_binary(column->type, &value, out);
    else
        value_to_text(column->type, &value, zone, out);
    wire_store_u32(out->data + start - sizeof(uint32_t), (uint32_t)(out->length - start));
}

static bool encode_data_rows(const void *context, const Batch *batch, Buffer *out, Error *err)
{
    const RowFormat *format = context;
    for (uint32_t row = 0; row < batch->count; row++) {
        size_t message = wire_begin(out, format->message_type);
        wire_put_u16(out, (uint16_t)batch->column_count);
        for (int i = 0; i < batch->column_count; i++)
            put_value(&batch->columns[i], row, format->binary[i], format->zone, out);
        if (!end_row(out, message, err))
            return false;
    }
    return true;
}

static bool encode_copy_data(const void *context, const Batch *batch, Buffer *out, Error *err)
{
    const RowFormat *format = context;
    for (uint32_t row = 0; row < batch->count; row++) {
        size_t message = wire_begin(out, 'd');
        copy_write_row(&format->copy, batch, row, format->zone, out);
        if (!end_row(out, message, err))
            return false;
    }
    return true;
}

RowEncoder rows_encoder(const Description *description, const bool *binary, const TimeZone *zone,
                        Arena *arena)
{
    RowFormat *format = ARENA_NEW(arena, RowFormat);
    format->zone = zone;
    bool copies = description->delivery == DELIVERY_COPY_OUT;
    if (copies && !description->copy.binary) {
        format->copy = description->copy;
        format->copy.null_text = arena_strdup(arena, description->copy.null_text);
        return (RowEncoder){encode_copy_data, format};
    }
    format->binary = ARENA_ARRAY(arena, bool, description->column_count);
    format->message_type = copies ? 'd' : 'D';
    for (int i = 0; i < description->column_count; i++)
        format->binary[i] = copies || (binary != NULL && binary[i]);
    return (RowEncoder){encode_data_rows, format};
}

size_t rows_measure(Slice rows, uint64_t count)
{
    size_t size = 0;
    for (; count > 0; count--)
        size += 1 + wire_load_u32(rows.data + size + 1);
    return size;
}

void rows_add_binary_header(Buffer *rows)
{
    Buffer joined = {0};
    Slice first = {rows->data, rows_measure(buffer_slice(rows), 1)};
    size_t message = wire_begin(&joined, 'd');
    buffer_append_slice(&joined, COPY_BINARY_HEADER);
    buffer_append(&joined, first.data + WIRE_HEADER_SIZE, first.length - WIRE_HEADER_SIZE);
    wire_end(&joined, message);
    buffer_append(&joined, first.data + first.length, rows->length - first.length);
    buffer_deinit(rows);
    *rows = joined;
}

void rows_put_binary_trailer(Buffer *out, bool with_header)
{
    size_t message = wire_begin(out, 'd');
    if (with_header)
        buffer_append_slice(out, COPY_BINARY_HEADER);
    wire_put_u16(out, UINT16_MAX);
    wire_end(out, message);
}
