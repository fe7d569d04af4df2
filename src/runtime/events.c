#include "runtime/events.h"

#include "base/hash.h"
#include "runtime/change_chain.h"
#include "runtime/input.h"
#include "runtime/record_columns.h"
#include "sql/event_properties.h"
#include "types/text.h"

#define ID_HEADER "millrace.id" /* As text, where others may read it. */
#define CHAIN_HEADER "millrace.trace"

static uint64_t add_text(uint64_t seed, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* Names the partition. Another store's topic is the same whenever a relation is put on it, while a
 * local one of the same name is new. Ids are stored, so this must never change. */
static uint64_t seed_of(const RecordOrigin *origin)
{
    const Source *source = origin->input->source;
    const TopicEntry *topic = origin->input->scan->scan.relation->topic;
    const SourcePartition *partition = &source->partitions.items[origin->partition];
    uint64_t seed =
        (uint64_t)(source_is_local(source) ? topic->created_us : partition->incarnation);
    return add_text(add_text(add_text(seed, topic->store->name), topic->name), partition->name);
}

static bool find_given_id(const Record *record, Arena *arena, char *out)
{
    if (record_id_unpack(record->headers, out))
        return true;
    Slice text = record_header_find(record, slice_of(ID_HEADER));
    Value value;
    Error ignored; /* Anyone may have written the header. */
    if (text.data == NULL || !text_check_encoding(text, &ignored) ||
        !value_from_text((Type){TYPE_UUID}, text, NULL, arena, &value, &ignored))
        return false;
    memcpy(out, value.bytes.data, RECORD_ID_SIZE);
    return record_id_is_valid(out);
}

/* A UUID for each row, one after the other. */
static char *find_ids(const Batch *batch, Arena *arena)
{
    char *ids = arena_alloc(arena, (size_t)batch->count * RECORD_ID_SIZE), *out = ids;
    uint64_t seed = seed_of(batch->origin);
    for (uint32_t row = 0; row < batch->count; row++, out += RECORD_ID_SIZE) {
        const Record *record = record_behind(batch, row);
        if (record->headers.length > 0 && find_given_id(record, arena, out))
            continue;
        XXH128_hash_t hash = XXH3_128bits_withSeed(&record->offset, sizeof record->offset, seed);
        /* RFC 9562's version 8, and its variant. */
        uint64_t halves[] = {(hash.low64 & ~(UINT64_C(0xf0) << 48)) | UINT64_C(0x80) << 48,
                             (hash.high64 & ~UINT64_C(0xc0)) | 0x80};
        memcpy(out, halves, RECORD_ID_SIZE);
    }
    return ids;
}

Vector events_ids(const Batch *batch, Arena *arena)
{
    Vector ids = vector_create(TYPE_UUID, batch->count, arena);
    const char *bytes = find_ids(batch, arena);
    for (size_t row = 0; row < batch->count; row++)
        ((Slice *)ids.values)[row] = (Slice){bytes + row * RECORD_ID_SIZE, RECORD_ID_SIZE};
    return ids;
}

static Slice chain_behind(const Batch *batch, uint32_t row)
{
    return change_chain_read(record_header_find(record_behind(batch, row), slice_of(CHAIN_HEADER)));
}

Vector events_chains(const Batch *batch, Arena *arena)
{
    Vector chains = vector_create(TYPE_JSON, batch->count, arena);
    for (uint32_t row = 0; row < batch->count; row++)
        ((Slice *)chains.values)[row] = chain_behind(batch, row);
    return chains;
}

Vector events_trace_bases(const Batch *batch, Arena *arena)
{
    const Input *input = ((const RecordOrigin *)batch->origin)->input;
    Vector bases = vector_create(TYPE_VARBINARY, batch->count, arena);
    Buffer basis = {0};
    for (uint32_t row = 0; row < batch->count; row++) {
        basis.length = 0;
        change_chain_pack_basis(chain_behind(batch, row),
                                (ChainRow){&input->layout, batch->columns, row}, input->wanted,
                                &basis);
        ((Slice *)bases.values)[row] = arena_slice(arena, buffer_slice(&basis));
    }
    buffer_deinit(&basis);
    return bases;
}

static bool is_row_for_row(const Plan *plan, Arena *arena)
{
    PlanNodes nodes = plan_nodes(plan, arena);
    list_each (node, &nodes) {
        PlanKind kind = (*node)->kind;
        if (kind != PLAN_SCAN_TOPIC && kind != PLAN_FILTER && kind != PLAN_PROJECT &&
            kind != PLAN_UNION && kind != PLAN_OUTPUT)
            return false;
    }
    return true;
}

EventWriter event_writer_for(const Plan *plan, const Relation *sink, const RecordLayout *layout,
                             bool is_local, const char *query_name, Arena *arena)
{
    if (layout->in_files || sink->kind == RELATION_TABLE)
        return (EventWriter){0};
    bool keeps_ids =
        properties_boolean(&sink->properties, KEEP_IDS_PROPERTY, is_local || plan->traces);
    return (EventWriter){arena_strdup(arena, query_name), keeps_ids && is_row_for_row(plan, arena),
                         plan->traces, is_local};
}

static Slice *local_id_headers(const Batch *batch, Arena *arena)
{
    const char *ids = find_ids(batch, arena);
    char *bytes = arena_alloc(arena, (size_t)batch->count * RECORD_ID_SIZE);
    Slice *headers = arena_alloc(arena, batch->count * sizeof *headers);
    for (size_t row = 0; row < batch->count; row++) {
        record_id_pack(ids + row * RECORD_ID_SIZE, bytes + row * RECORD_ID_SIZE);
        headers[row] = (Slice){bytes + row * RECORD_ID_SIZE, RECORD_ID_SIZE};
    }
    return headers;
}

/* Adds to *packed a header whose value is in `text`, and empties that. */
static void add_header(Slice *packed, const char *name, Buffer *text, Arena *arena)
{
    Buffer header = {0};
    record_header_pack((RecordHeader){slice_of(name), buffer_slice(text)}, &header);
    *packed = arena_join(arena, *packed, buffer_slice(&header));
    buffer_deinit(&header);
    text->length = 0;
}

const Slice *event_writer_headers(const EventWriter *writer, const RecordLayout *layout,
                                  const Batch *batch, int64_t now_us, Arena *arena)
{
    bool has_ids = writer->keeps_ids && batch->origin != NULL;
    if (!has_ids && !writer->traces)
        return NULL;
    Slice *headers = has_ids && writer->is_local ? local_id_headers(batch, arena)
                                                 : ARENA_ARRAY(arena, Slice, batch->count);
    Buffer text = {0};
    if (has_ids && !writer->is_local) {
        Vector ids = events_ids(batch, arena);
        for (uint32_t row = 0; row < batch->count; row++) {
            Value id = vector_get(&ids, row);
            value_to_text(TYPE_UUID, &id, NULL, &text);
            add_header(&headers[row], ID_HEADER, &text, arena);
        }
    }
    for (uint32_t row = 0; writer->traces && row < batch->count; row++) {
        if (batch_weight(batch, row) < 0)
            continue;
        Value basis = vector_get(&batch->columns[batch->column_count - 1], row);
        change_chain_extend(basis.is_null ? (Slice){0} : basis.bytes,
                            (ChainRow){layout, batch->columns, row},
                            (ChainStep){writer->query_name, now_us}, &text);
        add_header(&headers[row], CHAIN_HEADER, &text, arena);
    }
    buffer_deinit(&text);
    return headers;
}
