#include "runtime/checkpoint_record.h"

#include "runtime/fields.h"

static const Field fact_fields[] = {
    {"number", offsetof(CheckpointFacts, number)},
    {"at", offsetof(CheckpointFacts, at_us)},
    {"finished", offsetof(CheckpointFacts, finished)},
    {"definition", offsetof(CheckpointFacts, definition)},
    {"version", offsetof(CheckpointFacts, version)},
    {"must_restart", offsetof(CheckpointFacts, must_restart)},
    {"shape", offsetof(CheckpointFacts, shape)},
    {"rebuilding", offsetof(CheckpointFacts, rebuilding)},
    {"result_version", offsetof(CheckpointFacts, result_version)},
    {"output_watermark", offsetof(CheckpointFacts, output_watermark_us)},
    {"last_output", offsetof(CheckpointFacts, last_output)},
    {"previous_output", offsetof(CheckpointFacts, previous_output)},
    {"generation", offsetof(CheckpointFacts, files.generation)},
    {"length", offsetof(CheckpointFacts, files.length)},
    {"older_length", offsetof(CheckpointFacts, files.older_length)},
    {"compacted_groups", offsetof(CheckpointFacts, files.compacted_groups)},
    {"records_in", offsetof(CheckpointFacts, counters.records_in)},
    {"records_out", offsetof(CheckpointFacts, counters.records_out)},
    {"late", offsetof(CheckpointFacts, counters.late)},
    {"bad", offsetof(CheckpointFacts, counters.bad)},
    {"skipped_tombstones", offsetof(CheckpointFacts, counters.skipped_tombstones)},
    {0},
};

typedef struct Part {
    Slice id, record;
    int64_t watermark_us;
    Slice output[DESTINATION_COUNT];
} Part;

char *checkpoint_record_make(Query *query)
{
    CheckpointFacts *facts = &query->facts;
    facts->number++;
    facts->at_us = clock_wall_us();
    facts->previous_output = facts->last_output;
    if (query->unsaved.records[TO_SINK].length > 0)
        facts->last_output = facts->number;
    query_note_job_facts(query);
    if (query->result != NULL)
        facts->result_version = query->result->version;

    json_t *record = json_object();
    fields_save(fact_fields, facts, record);
    json_object_set_new(record, "inputs", inputs_save(&query->inputs));
    json_t *tables = json_array();
    for (size_t i = 0; i < facts->table_ids.count; i++)
        json_array_append_new(tables, json_integer((json_int_t)facts->table_ids.items[i]));
    json_object_set_new(record, "tables", tables);
    char *text = json_dumps(record, JSON_COMPACT);
    json_decref(record);
    return text;
}

void checkpoint_record_append(const Query *query, const char *record, Buffer *commit)
{
    buffer_append_sized(commit, slice_of(query->first_id));
    buffer_append_sized(commit, slice_of(record));
    buffer_append_u64(commit, (uint64_t)query->saved.watermark_us);
    for (int i = 0; i < DESTINATION_COUNT; i++)
        buffer_append_sized(commit, buffer_slice(&query->saved.records[i]));
}

static Part read_part(Cursor *cursor)
{
    Part part;
    part.id = cursor_sized(cursor);
    part.record = cursor_sized(cursor);
    part.watermark_us = (int64_t)cursor_u64(cursor);
    for (int i = 0; i < DESTINATION_COUNT; i++)
        part.output[i] = cursor_sized(cursor);
    return part;
}

bool recovery_add_commit(void *context, Slice commit, Error *err)
{
    Recovery *recovery = context;
    if (recovery->index == NULL)
        recovery->index = json_object();
    for (Cursor cursor = {commit}; cursor.rest.length > 0;) {
        const char *start = cursor.rest.data;
        Slice id = read_part(&cursor).id;
        if (cursor.overrun)
            return error_set(err, SQLSTATE_DATA_CORRUPTED,
                             "the commit log holds a malformed commit");
        if (json_object_getn(recovery->index, id.data, id.length) == NULL) {
            json_object_setn_new_nocheck(recovery->index, id.data, id.length,
                                         json_integer((json_int_t)recovery->parts.count));
            list_push(&recovery->parts, (Buffer){0});
        }
        const json_t *place = json_object_getn(recovery->index, id.data, id.length);
        Buffer *part = &recovery->parts.items[json_integer_value(place)];
        part->length = 0;
        buffer_append(part, start, (size_t)(cursor.rest.data - start));
    }
    return true;
}

void recovery_apply(const Recovery *recovery, Query *query)
{
    const json_t *place = json_object_get(recovery->index, query->first_id);
    if (place == NULL)
        return;
    Part part =
        read_part(&(Cursor){buffer_slice(&recovery->parts.items[json_integer_value(place)])});
    query->committed_record = memory_printf("%.*s", SLICE_PRINTF(part.record));
    json_t *record = json_loads(query->committed_record, 0, NULL);
    fields_load(fact_fields, record, &query->facts);
    query->inputs = inputs_load(json_object_get(record, "inputs"));
    const json_t *tables = json_object_get(record, "tables");
    for (size_t i = 0; i < json_array_size(tables); i++)
        list_push(&query->facts.table_ids, (uint64_t)json_integer_value(json_array_get(tables, i)));
    json_decref(record);

    query->committed_number = query->facts.number;
    query->committed_at_us = query->facts.at_us;
    query->counters_at_tick = query->facts.counters;
    query->saved.watermark_us = part.watermark_us;
    for (int i = 0; i < DESTINATION_COUNT; i++)
        buffer_append_slice(&query->saved.records[i], part.output[i]);
    /* Until the markers say otherwise, that output counts as a step still to be delivered. */
    query->phase = PHASE_UNDELIVERED;
    query->progress = query->saved_progress = query->output_progress = 1;
}

void recovery_deinit(Recovery *recovery)
{
    for (size_t i = 0; i < recovery->parts.count; i++)
        buffer_deinit(&recovery->parts.items[i]);
    list_deinit(&recovery->parts);
    json_decref(recovery->index);
}
