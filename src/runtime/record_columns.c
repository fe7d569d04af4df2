#include "runtime/record_columns.h"

#include "runtime/dead_letters.h"
#include "runtime/input.h"
#include "types/nested.h"
#include "types/text.h"

static const Record *record_at(const Batch *batch, uint32_t row)
{
    const Record *records = ((const RecordOrigin *)batch->origin)->records;
    return &records[batch->origin_rows == NULL ? row : batch->origin_rows[row]];
}

bool record_metadata(const Batch *batch, TypeId type, Arena *arena, Vector *out, Error *err)
{
    const RecordOrigin *origin = batch->origin;
    Value fields[METADATA_FIELD_COUNT] = {
        [METADATA_TOPIC] = {.bytes = slice_of(origin->input->source->topic->topic->name)},
        [METADATA_PARTITION] = {.i64 = origin->partition},
        [METADATA_TIMESTAMP_TYPE] = {.bytes = slice_of(origin->stamped_by_store ? "LogAppendTime"
                                                                                : "CreateTime")},
    };
    *out = vector_create(type, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++) {
        Value value;
        fields[METADATA_OFFSET].i64 = record_at(batch, row)->offset;
        if (!nested_build(type, fields, METADATA_FIELD_COUNT, arena, &value, err))
            return false;
        vector_set(out, row, &value, batch->count, arena);
    }
    return true;
}

Vector record_times(const Batch *batch, Arena *arena)
{
    Vector times = vector_create(TYPE_TIMESTAMP, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++)
        ((int64_t *)times.values)[row] = record_at(batch, row)->timestamp_us;
    return times;
}

static bool map_headers(const Record *record, TypeId type, Values *parts, Arena *arena, Value *out,
                        Error *err)
{
    parts->count = 0;
    RecordHeader header;
    for (Cursor cursor = {record->headers}; record_header_unpack(&cursor, &header);) {
        Value value = {.is_null = header.value.data == NULL, .bytes = header.value};
        if (text_check_encoding(header.name, err) &&
            !(nested_add(parts, (Value){.bytes = header.name}, arena, err) &&
              nested_add(parts, value, arena, err)))
            return false;
    }
    return nested_build(type, parts->items, parts->count, arena, out, err);
}

bool record_headers(const Batch *batch, TypeId type, Arena *arena, Vector *out, Error *err)
{
    Values parts = {0};
    *out = vector_create(type, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++) {
        Value value;
        if (!map_headers(record_at(batch, row), type, &parts, arena, &value, err))
            return false;
        vector_set(out, row, &value, batch->count, arena);
    }
    return true;
}
