#include "runtime/dead_letters.h"

#include "runtime/job.h"
#include "types/text.h"

#include <inttypes.h>

/* With every byte escaped, a letter still fits in a record. */
#define LONGEST_KEPT_RECORD MIB

enum {
    LETTER_QUERY_ID,
    LETTER_REASON,
    LETTER_ERROR,
    LETTER_TOPIC,
    LETTER_PARTITION,
    LETTER_OFFSET,
    LETTER_RECORD,
    LETTER_AT,
};

const Column dead_letter_columns[DEAD_LETTER_COLUMN_COUNT] = {
    [LETTER_QUERY_ID] = {"query_id", {TYPE_VARCHAR}},
    [LETTER_REASON] = {"reason", {TYPE_VARCHAR}},
    [LETTER_ERROR] = {"error", {TYPE_VARCHAR}},
    [LETTER_TOPIC] = {"topic", {TYPE_VARCHAR}},
    [LETTER_PARTITION] = {"partition", {TYPE_INTEGER}},
    [LETTER_OFFSET] = {"offset", {TYPE_BIGINT}},
    [LETTER_RECORD] = {"record", {TYPE_VARCHAR}},
    [LETTER_AT] = {"at", {TYPE_TIMESTAMP}},
};

static const char *const reason_names[] = {
    [REJECT_UNDECODABLE] = "deserialization",
    [REJECT_UNEVALUABLE] = "evaluation",
    [REJECT_LATE] = "late",
};

static const Record *record_of(const Batch *batch, uint32_t row)
{
    const RecordOrigin *origin = batch->origin;
    return origin == NULL
               ? NULL
               : &origin->records[batch->origin_rows == NULL ? row : batch->origin_rows[row]];
}

/* Bytes that are not text are shown as \xNN. */
static Value text_value(Slice bytes, Arena *arena)
{
    Error ignored;
    bytes.length = MIN(bytes.length, LONGEST_KEPT_RECORD);
    if (bytes.data == NULL || text_check_encoding(bytes, &ignored))
        return (Value){.bytes = bytes, .is_null = bytes.data == NULL};

    Buffer shown = {0};
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        buffer_printf(&shown, byte == 0 || byte >= 0x80 ? "\\x%02x" : "%c", byte);
    }
    Value value = {.bytes = {arena_text(arena, buffer_slice(&shown)), shown.length}};
    buffer_deinit(&shown);
    return value;
}

/* For a row that no longer matches one record. */
static Slice describe_row(const Batch *batch, uint32_t row, Arena *arena)
{
    if (batch->column_count == 1 && batch->columns->type == TYPE_JSON &&
        !vector_is_null(batch->columns, row))
        return vector_get(batch->columns, row).bytes;
    Buffer text = {0};
    buffer_append_byte(&text, '(');
    for (int i = 0; i < batch->column_count; i++) {
        Value value = vector_get(&batch->columns[i], row);
        buffer_append_text(&text, i > 0 ? ", " : "");
        if (value.is_null)
            buffer_append_text(&text, "NULL");
        else
            value_to_text(batch->columns[i].type, &value, NULL, &text);
    }
    buffer_append_byte(&text, ')');
    Slice described = {arena_text(arena, buffer_slice(&text)), text.length};
    buffer_deinit(&text);
    return described;
}

static bool write_letter(Job *job, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                         Error *err)
{
    Arena *arena = lane->scratch;
    const Record *record = record_of(batch, row);
    const Source *source =
        record == NULL ? NULL : ((const RecordOrigin *)batch->origin)->input->source;
    const char *query_id = job->setup.query_id;
    int partition = record == NULL ? 0 : ((const RecordOrigin *)batch->origin)->partition;
    if (record != NULL && source->topic->topic->store->class->locate != NULL)
        error_prefix(err, "file \"%s\"", source->partitions.items[partition].name);

    Slice bytes = record == NULL               ? describe_row(batch, row, arena)
                  : record->value.data != NULL ? record->value
                                               : record->key;
    const Value values[DEAD_LETTER_COLUMN_COUNT] = {
        [LETTER_QUERY_ID] = text_value(query_id == NULL ? (Slice){0} : slice_of(query_id), arena),
        [LETTER_REASON] = text_value(slice_of(reason_names[reason]), arena),
        [LETTER_ERROR] = text_value(slice_of(err->message), arena),
        [LETTER_TOPIC] =
            text_value(source == NULL ? (Slice){0} : slice_of(source->topic->topic->name), arena),
        [LETTER_PARTITION] = {.i64 = partition, .is_null = record == NULL},
        [LETTER_OFFSET] = {.i64 = record == NULL ? 0 : record->offset, .is_null = record == NULL},
        [LETTER_RECORD] = text_value(bytes, arena),
        [LETTER_AT] = {.i64 = job->step->now_us},
    };
    Vector columns[DEAD_LETTER_COLUMN_COUNT];
    for (int i = 0; i < DEAD_LETTER_COLUMN_COUNT; i++) {
        columns[i] = vector_create(dead_letter_columns[i].type.id, 1, arena);
        vector_set(&columns[i], 0, &values[i], 1, arena);
    }
    const RecordWriter *writer = record_writer_create(
        &(RecordLayout){dead_letter_columns, DEAD_LETTER_COLUMN_COUNT}, arena, err);
    uint32_t failed_row;
    return writer != NULL &&
           record_writer_encode(writer, &(Batch){1, DEAD_LETTER_COLUMN_COUNT, columns},
                                &job->step->now_us, &job->lanes[lane->index].dead_letters,
                                &failed_row, err);
}

static bool fail_at_record(const Job *job, Lane *lane, const Batch *batch, uint32_t row, Error *err)
{
    const Record *record = record_of(batch, row);
    if (record != NULL) {
        const RecordOrigin *origin = batch->origin;
        Topic *topic = origin->input->source->topic->topic;
        int partition = origin->partition;
        const char *place =
            topic->store->class->locate == NULL
                ? NULL
                : topic->store->class->locate(topic, partition, record->offset, lane->scratch);
        error_prefix(err, "bad record in topic \"%s\", partition %d, offset %" PRId64 "%s",
                     topic->name, partition, record->offset,
                     place == NULL ? "" : arena_printf(lane->scratch, " (%s)", place));
    }
    if (job->setup.query_id == NULL && record != NULL)
        error_hint(err, "to go past it, read the relation WITH "
                        "('source.deserialization.error.handling' = 'IGNORE_AND_LOG')");
    return false;
}

/* A row that is made of several follows the first input that was told to go on. */
static ErrorHandling policy_for(const Job *job, const Batch *batch)
{
    if (batch->origin != NULL)
        return ((const RecordOrigin *)batch->origin)->input->on_error;
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].on_error != ON_ERROR_TERMINATE)
            return job->inputs[i].on_error;
    return ON_ERROR_TERMINATE;
}

bool dead_letters_reject(Job *job, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                         Error *err)
{
    bool late = reason == REJECT_LATE;
    ErrorHandling policy = policy_for(job, batch);
    if (!late && policy == ON_ERROR_TERMINATE)
        return fail_at_record(job, lane, batch, row, err);
    if (batch->origin == NULL && batch_weight(batch, row) < 0 && !late)
        return true; /* It retracts a row that was itself dropped, and counted then. */

    Counters *counters = &job->lanes[lane->index].counters;
    ++*(late ? &counters->late : &counters->bad);
    if (!late && policy == ON_ERROR_IGNORE)
        return true;
    ArenaMark mark = arena_mark(lane->scratch);
    bool ok = write_letter(job, lane, batch, row, reason, err);
    arena_rewind(lane->scratch, mark);
    return ok;
}
