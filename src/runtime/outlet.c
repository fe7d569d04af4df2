#include "runtime/outlet.h"

static bool open_outlet(Query *query, Outlet *outlet, const Relation *sink, Error *err)
{
    outlet->outbox = (Outbox *)outboxes_find_sink(&query->outboxes, sink->topic->id);
    if (outlet->outbox == NULL)
        return true;
    outlet->outbox->passes_watermark &= outlet->plan->passes_watermark;
    if (!topics_layout(NULL, sink, &outlet->plan->sink_key, &query->arena, &outlet->layout, err))
        return false;
    outlet->events = event_writer_for(outlet->plan, sink, &outlet->layout, outlet->outbox->is_local,
                                      query->name, &query->arena);
    list_each (input, &query->inputs)
        input->passes_ids |= outlet->events.keeps_ids;
    outlet->writer = record_writer_create(&outlet->layout, &query->arena, err);
    return outlet->writer != NULL;
}

bool outlets_create(Query *query, const Relation *sink, Error *err)
{
    int count = plan_output_count(query->plan);
    Outlet *outlets = ARENA_ARRAY(&query->arena, Outlet, count);
    query->outlets = outlets;
    list_each (outbox, &query->outboxes)
        (*outbox)->passes_watermark = (*outbox)->is_local;
    for (int i = 0; i < count; i++) {
        outlets[i].plan = plan_output(query->plan, i);
        if (!open_outlet(query, &outlets[i], outlets[i].plan->sink ?: sink, err))
            return false;
    }
    return true;
}

static const int64_t *weights_of_operations(const Vector *operations, uint32_t count, Arena *arena)
{
    int64_t *weights = ARENA_ARRAY(arena, int64_t, count);
    for (uint32_t row = 0; row < count; row++)
        weights[row] =
            slice_equals(((const Slice *)operations->values)[row], slice_of("delete")) ? -1 : 1;
    return weights;
}

static bool check_not_null(const RecordLayout *layout, const Batch *batch, uint32_t *failed_row,
                           Error *err)
{
    for (int i = 0; i < layout->column_count; i++) {
        const uint8_t *nulls = batch->columns[i].nulls;
        const uint8_t *found =
            layout->columns[i].not_null && nulls != NULL ? memchr(nulls, 1, batch->count) : NULL;
        if (found != NULL) {
            *failed_row = (uint32_t)(found - nulls);
            return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                             "null value in column \"%s\" violates not-null constraint",
                             layout->columns[i].name);
        }
    }
    return true;
}

bool outlets_encode(void *context, const Lane *lane, const Batch *input, Buffer *out,
                    uint32_t *failed_row, Error *err)
{
    const Query *query = context;
    const Outlet *outlet = &query->outlets[lane->output];
    if (outlet->outbox == NULL)
        return true;
    const Plan *plan = outlet->plan;
    Arena *scratch = lane->scratch;
    Batch batch = *input;
    if (plan->op_column >= 0)
        batch.weights =
            weights_of_operations(&batch.columns[plan->op_column], batch.count, scratch);

    const Vector *given = plan->stamp_column < 0 ? NULL : &batch.columns[plan->stamp_column];
    int64_t *stamps_us = arena_alloc(scratch, batch.count * sizeof *stamps_us);
    for (uint32_t row = 0; row < batch.count; row++)
        stamps_us[row] = given == NULL || vector_is_null(given, row)
                             ? query->job->step->now_us
                             : ((const int64_t *)given->values)[row];
    const Slice *headers = event_writer_headers(&outlet->events, &outlet->layout, &batch,
                                                query->job->step->now_us, scratch);
    return check_not_null(&outlet->layout, &batch, failed_row, err) &&
           record_writer_encode_headed(outlet->writer, &batch, stamps_us, headers, out, failed_row,
                                       err);
}

static void gather_take(Outbox *outbox, Buffer *output)
{
    Buffer *unsaved = &outbox->unsaved.records;
    if (unsaved->length == 0 && output->length > 0 && outbox->spare.data != NULL) {
        buffer_append_take(unsaved, &outbox->spare);
        buffer_append_slice(unsaved, buffer_slice(output));
        buffer_deinit(output);
    } else {
        buffer_append_take(unsaved, output);
    }
}

static int64_t highest_event_time(const InputList *inputs)
{
    int64_t highest_us = NO_TIME;
    for (size_t i = 0; i < inputs->count; i++) {
        const Source *source = inputs->items[i].source;
        for (size_t j = 0; source != NULL && j < source->partitions.count; j++)
            highest_us = MAX(highest_us, source->partitions.items[j].highest_us);
    }
    return highest_us;
}

static void note_watermark(const Query *query, Outbox *outbox)
{
    int64_t watermark_us = INT64_MAX;
    for (int i = 0; i < plan_output_count(query->plan); i++)
        if (query->outlets[i].outbox == outbox)
            watermark_us = MIN(watermark_us, query->job->outcome.watermarks_us[i]);
    /* The end of a bounded input is not the end of the topic, which others may write later. */
    if (watermark_us == INT64_MAX)
        watermark_us = MAX(outbox->watermark_us, highest_event_time(&query->inputs));
    outbox->watermark_us = watermark_us;
    if (outbox->unsaved.records.length > 0)
        outbox->unsaved.watermark_us = watermark_us;
}

void outlets_gather(Query *query)
{
    if (query->outlets == NULL)
        return;
    Buffer *outputs = query->job->yield.outputs;
    for (int i = 0; i < plan_output_count(query->plan); i++) {
        Outbox *outbox = query->outlets[i].outbox;
        if (outbox != NULL && outbox->is_local && outputs[i].length > 0)
            query->output_progress = query->progress;
        if (outbox != NULL)
            gather_take(outbox, &outputs[i]);
    }
    list_each (outbox, &query->outboxes)
        if ((*outbox)->passes_watermark)
            note_watermark(query, *outbox);
}
