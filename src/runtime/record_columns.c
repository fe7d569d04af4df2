#include "runtime/record_columns.h"

#include "runtime/events.h"
#include "runtime/input.h"
#include "sql/event_properties.h"
#include "types/nested.h"
#include "types/text.h"

static bool record_metadata(const Batch *batch, TypeId type, Arena *arena, Vector *out, Error *err)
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
        fields[METADATA_OFFSET].i64 = record_behind(batch, row)->offset;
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
        ((int64_t *)times.values)[row] = record_behind(batch, row)->timestamp_us;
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

/* Of headers with one name the last counts. One whose name is not text is left out. */
static bool record_headers(const Batch *batch, TypeId type, Arena *arena, Vector *out, Error *err)
{
    Values parts = {0};
    *out = vector_create(type, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++) {
        Value value;
        if (!map_headers(record_behind(batch, row), type, &parts, arena, &value, err))
            return false;
        vector_set(out, row, &value, batch->count, arena);
    }
    return true;
}

/* Where the store does not say when it took a record, that is when the record is read. */
static Vector ingest_times(const Batch *batch, int64_t now_us, Arena *arena)
{
    const RecordOrigin *origin = batch->origin;
    const Receipts *receipts = &origin->receipts;
    Vector times = record_times(batch, arena);
    size_t taken = 0;
    for (uint32_t row = 0; !origin->stamped_by_store && row < batch->count; row++) {
        while (taken < receipts->count &&
               receipts->items[taken].offset <= record_behind(batch, row)->offset)
            taken++;
        ((int64_t *)times.values)[row] = taken > 0 ? receipts->items[taken - 1].at_us : now_us;
    }
    return times;
}

static Vector event_types(const Batch *batch, Arena *arena)
{
    const Relation *relation = ((const RecordOrigin *)batch->origin)->input->scan->scan.relation;
    Vector type =
        vector_constant(TYPE_VARCHAR, &(Value){.bytes = slice_of(event_type_of(relation))}, arena);
    return vector_flatten(&type, batch->count, arena);
}

bool record_column(const Batch *batch, int extra, TypeId type, int64_t now_us, Arena *arena,
                   Vector *out, Error *err)
{
    switch (extra) {
    case SCAN_RECORD_METADATA:
        return record_metadata(batch, type, arena, out, err);
    case SCAN_RECORD_HEADERS:
        return record_headers(batch, type, arena, out, err);
    case SCAN_EVENT_ID:
        *out = events_ids(batch, arena);
        return true;
    case SCAN_EVENT_TYPE:
        *out = event_types(batch, arena);
        return true;
    case SCAN_INGEST_TIME:
        *out = ingest_times(batch, now_us, arena);
        return true;
    case SCAN_CHANGE_CHAIN:
        *out = events_chains(batch, arena);
        return true;
    case SCAN_TRACE_BASIS:
        *out = events_trace_bases(batch, arena);
        return true;
    default:
        UNREACHABLE();
    }
}

bool record_headers_are_read(const Input *input)
{
    for (int i = 0; i < input->scan->column_count; i++) {
        int column = input->scan->scan.columns[i];
        if (column == SCAN_RECORD_HEADERS || column == SCAN_EVENT_ID ||
            column == SCAN_CHANGE_CHAIN || column == SCAN_TRACE_BASIS)
            return true;
    }
    /* A header may name a record's schema. */
    return input->passes_ids || input->layout.value_encoding.registry != NULL ||
           input->layout.key_encoding.registry != NULL;
}
