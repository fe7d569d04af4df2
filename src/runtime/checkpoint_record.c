#include "runtime/checkpoint_record.h"

#include "runtime/fields.h"
#include "runtime/graph.h"

static const Field fact_fields[] = {
    {"number", offsetof(CheckpointFacts, number)},
    {"at", offsetof(CheckpointFacts, at_us)},
    {"finished", offsetof(CheckpointFacts, finished)},
    {"definition", offsetof(CheckpointFacts, definition)},
    {"version", offsetof(CheckpointFacts, version)},
    {"must_restart", offsetof(CheckpointFacts, must_restart)},
    {"shape", offsetof(CheckpointFacts, shape)},
    {"rebuilding", offsetof(CheckpointFacts, rebuilding)},
    {"owes_output", offsetof(CheckpointFacts, owes_output)},
    {"result_version", offsetof(CheckpointFacts, result_version)},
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

static const Field outbox_fields[] = {
    {"topic", offsetof(Outbox, topic_id)},
    {"watermark", offsetof(Outbox, watermark_us)},
    {"last_output", offsetof(Outbox, last_output)},
    {"previous_output", offsetof(Outbox, previous_output)},
    {0},
};

static json_t *outboxes_to_json(const Outboxes *outboxes)
{
    json_t *all = json_array();
    list_each (outbox, outboxes) {
        json_t *one = json_object();
        fields_save(outbox_fields, *outbox, one);
        json_array_append_new(all, one);
    }
    return all;
}

static void outboxes_from_json(const json_t *all, Outboxes *outboxes)
{
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *one = json_array_get(all, i);
        fields_load(outbox_fields, one,
                    outboxes_for(outboxes, json_integer_value(json_object_get(one, "topic"))));
    }
}

char *checkpoint_record_make(Query *query)
{
    CheckpointFacts *facts = &query->facts;
    facts->number++;
    facts->at_us = clock_wall_us();
    outboxes_save(&query->outboxes, facts->number);
    graph_note_commit(query);
    query_note_job_facts(query);
    if (query->result != NULL)
        facts->result_version = query->result->version;

    json_t *record = json_object();
    fields_save(fact_fields, facts, record);
    json_object_set_new(record, "inputs", inputs_save(&query->inputs));
    json_object_set_new(record, "outboxes", outboxes_to_json(&query->outboxes));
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
    buffer_append_u64(commit, query->outboxes.count);
    list_each (outbox, &query->outboxes) {
        buffer_append_u64(commit, (uint64_t)(*outbox)->topic_id);
        buffer_append_u64(commit, (uint64_t)(*outbox)->saved.watermark_us);
        buffer_append_sized(commit, buffer_slice(&(*outbox)->saved.records));
    }
}

/* The stores take for granted that what they are sent is. */
static bool are_whole_records(Slice packed)
{
    Cursor cursor = {packed};
    for (Record record; record_unpack(&cursor, &record);)
        continue;
    return !cursor.overrun;
}

/* Only checks them if `outboxes` is NULL. */
static void read_consignments(Cursor *cursor, Outboxes *outboxes)
{
    for (uint64_t left = cursor_u64(cursor); left > 0 && !cursor->overrun; left--) {
        int64_t topic_id = (int64_t)cursor_u64(cursor);
        int64_t watermark_us = (int64_t)cursor_u64(cursor);
        Slice records = cursor_sized(cursor);
        if (outboxes == NULL) {
            cursor->overrun |= !are_whole_records(records);
            continue;
        }
        Consignment *saved = &outboxes_for(outboxes, topic_id)->saved;
        saved->watermark_us = watermark_us;
        buffer_append_slice(&saved->records, records);
    }
}

bool recovery_add_commit(void *context, Slice commit, Error *err)
{
    Recovery *recovery = context;
    if (recovery->index == NULL)
        recovery->index = json_object();
    for (Cursor cursor = {commit}; cursor.rest.length > 0;) {
        const char *start = cursor.rest.data;
        Slice id = cursor_sized(&cursor);
        cursor_sized(&cursor);
        read_consignments(&cursor, NULL);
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

/* The text of the query's last record, which is empty if it has none. `part` is left after it. */
static Slice find_record(const Recovery *recovery, const char *first_id, Cursor *part)
{
    const json_t *place = json_object_get(recovery->index, first_id);
    if (place == NULL)
        return slice_of("");
    *part = (Cursor){buffer_slice(&recovery->parts.items[json_integer_value(place)])};
    cursor_sized(part);
    return cursor_sized(part);
}

StateFiles recovery_state_files(const Recovery *recovery, const char *first_id)
{
    Slice text = find_record(recovery, first_id, &(Cursor){0});
    json_t *record = json_loadb(text.data, text.length, 0, NULL);
    CheckpointFacts facts = {0};
    fields_load(fact_fields, record, &facts);
    json_decref(record);
    return facts.files;
}

void recovery_apply(const Recovery *recovery, Query *query)
{
    Cursor part = {0};
    Slice text = find_record(recovery, query->first_id, &part);
    if (text.length == 0)
        return;
    query->committed_record = memory_printf("%.*s", SLICE_PRINTF(text));
    json_t *record = json_loads(query->committed_record, 0, NULL);
    fields_load(fact_fields, record, &query->facts);
    query->inputs = inputs_load(json_object_get(record, "inputs"));
    outboxes_from_json(json_object_get(record, "outboxes"), &query->outboxes);
    const json_t *tables = json_object_get(record, "tables");
    for (size_t i = 0; i < json_array_size(tables); i++)
        list_push(&query->facts.table_ids, (uint64_t)json_integer_value(json_array_get(tables, i)));
    json_decref(record);

    query->committed_number = query->facts.number;
    query->committed_at_us = query->facts.at_us;
    query->counters_at_tick = query->facts.counters;
    read_consignments(&part, &query->outboxes);
    /* Until the markers say otherwise, that output counts as a step still to be delivered. */
    query->phase = PHASE_UNDELIVERED;
    query->progress = query->saved_progress = 1;
}

void recovery_deinit(Recovery *recovery)
{
    for (size_t i = 0; i < recovery->parts.count; i++)
        buffer_deinit(&recovery->parts.items[i]);
    list_deinit(&recovery->parts);
    json_decref(recovery->index);
}
