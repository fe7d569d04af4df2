#include "runtime/delivery.h"

#include "base/log.h"

/* A writer that has caught up and stayed quiet this long stops holding back a shared topic. */
#define WRITER_IDLE_US (10 * US_PER_SECOND)

typedef struct Delivery {
    Runtime *runtime;
    Query *query; /* NULL for a client's dead letters, which `owned` then holds. */
    Destination destination;
    Buffer owned;
    OpenTopic *topic;
    AppendPart part;
    Append append;
    bool failed;
    Error error;
} Delivery;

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

bool delivery_encode(void *context, const Batch *input, Arena *scratch, Buffer *out,
                     uint32_t *failed_row, Error *err)
{
    const Query *query = context;
    const Plan *plan = query->plan;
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
    return check_not_null(&query->sink_layout, &batch, failed_row, err) &&
           record_writer_encode(query->sink_writer, &batch, stamps_us, out, failed_row, err);
}

void delivery_gather_take(Query *query, Buffer *output)
{
    Buffer *unsaved = &query->unsaved.records[TO_SINK];
    if (unsaved->length == 0 && output->length > 0 && query->spare_output.data != NULL) {
        buffer_append_take(unsaved, &query->spare_output);
        buffer_append_slice(unsaved, buffer_slice(output));
        buffer_deinit(output);
    } else {
        buffer_append_take(unsaved, output);
    }
}

static bool has_backlog(const Query *query)
{
    return query_state_is_active(query->state) && query->job != NULL && !query->job->finished &&
           job_lag(query->job) > 0;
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

void delivery_note_watermark(Query *query)
{
    if (!query->plan->passes_watermark || !query->sink_is_local)
        return;
    int64_t watermark_us = query->job->watermark_us;
    /* The end of a bounded input is not the end of the topic, which others may write later. */
    if (watermark_us == INT64_MAX)
        watermark_us = MAX(query->facts.output_watermark_us, highest_event_time(&query->inputs));
    query->facts.output_watermark_us = watermark_us;
    if (query->unsaved.records[TO_SINK].length > 0)
        query->unsaved.watermark_us = watermark_us;
}

/* A watermark alone costs a write, so it is passed on only to a topic that somebody reads. */
static void offer_watermark(Query *query)
{
    int64_t watermark_us = query->facts.output_watermark_us;
    if (query->sink == NULL || query->sink->reader_count == 0 ||
        watermark_us <= MAX(query->offered_watermark_us,
                            MAX(query->saved.watermark_us, query->unsaved.watermark_us)))
        return;
    query->unsaved.watermark_us = watermark_us;
    query_advance(query);
    query->output_progress = query->progress;
}

static bool holds_back_topic(const Query *writer)
{
    if (writer->job == NULL || writer->job->finished || !writer->plan->passes_watermark)
        return false;
    return !query_state_is_active(writer->state) || writer->phase != PHASE_IDLE ||
           job_lag(writer->job) > 0 ||
           writer->runtime->now_us - writer->last_step_us <= WRITER_IDLE_US;
}

/* A topic's watermark is the lowest of its writers'. */
static int64_t topic_watermark(Query *query)
{
    int64_t lowest_us = query->saved.watermark_us;
    query->offered_watermark_us = MAX(query->offered_watermark_us, lowest_us);
    for (size_t i = 0; lowest_us != NO_TIME && i < query->runtime->queries.count; i++) {
        const Query *writer = query->runtime->queries.items[i];
        if (writer->sink_topic_id == query->sink_topic_id && holds_back_topic(writer))
            /* Not NO_TIME, which would let readers go by these rows' own times. */
            lowest_us = MIN(lowest_us, MAX(writer->offered_watermark_us, NO_TIME + 1));
    }
    return lowest_us;
}

static void forget_output(Query *query, Destination destination)
{
    Buffer *records = &query->saved.records[destination];
    if (destination == TO_SINK) {
        query->saved.watermark_us = NO_TIME;
        records->length = 0;
        buffer_append_take(&query->spare_output, records);
    }
    buffer_deinit(records);
}

static void end_delivery(void *context)
{
    Delivery *delivery = context;
    Query *query = delivery->query;
    delivery->runtime->appends_under_way--;
    if (query != NULL) {
        query->phase = PHASE_UNDELIVERED;
        if (delivery->failed)
            query_fail(query, FAULT_OF_DELIVERY, &delivery->error);
        else
            forget_output(query, delivery->destination);
        if (!delivery->failed)
            delivery_tend(query);
    } else if (delivery->failed) {
        log_warning("could not write dead letters: %s", delivery->error.message);
    }
    query_release(query);
    topics_release(delivery->topic);
    buffer_deinit(&delivery->owned);
    free(delivery);
}

static void note_appended(Append *append, const Error *err)
{
    Delivery *delivery = append->context;
    delivery->failed = err != NULL;
    if (err != NULL)
        delivery->error = *err;
    mailbox_post(delivery->runtime->mailbox, end_delivery, delivery);
}

/* No checkpoint is made while output is undelivered, so the facts are those of the last one. */
static void mark_append(Append *append, const Query *query)
{
    memcpy(append->writer, query->first_id, WRITER_ID_SIZE);
    append->checkpoint = (uint64_t)query->committed_number;
    append->checkpoint_at_us = query->committed_at_us;
    append->previous_checkpoint = (uint64_t)query->facts.previous_output;
    append->guarantee = query->guarantee;
}

static void send_delivery(Delivery *delivery, int64_t topic_id, Slice records, int64_t watermark_us)
{
    delivery->runtime->appends_under_way++;
    delivery->append = (Append){&delivery->part, 1, .watermark_us = watermark_us,
                                .done = note_appended, .context = delivery};
    if (delivery->query != NULL)
        mark_append(&delivery->append, delivery->query);
    Error err;
    delivery->topic = topics_acquire_id(delivery->runtime->topics, topic_id, &err);
    if (delivery->topic == NULL) {
        note_appended(&delivery->append, &err);
        return;
    }
    Topic *topic = delivery->topic->topic;
    delivery->part = (AppendPart){topic, records};
    topic->store->class->append(topic->store, &delivery->append);
}

static void send_saved(Query *query, Destination destination)
{
    Runtime *runtime = query->runtime;
    Delivery *delivery = NEW(Delivery);
    *delivery = (Delivery){runtime, query_retain(query), destination};
    query->phase = PHASE_DELIVERING;
    Slice records = buffer_slice(&query->saved.records[destination]);
    if (destination == TO_SINK)
        send_delivery(delivery, query->sink_topic_id, records, topic_watermark(query));
    else
        send_delivery(delivery, runtime->dead_letters_id, records, NO_WATERMARK);
}

void delivery_tend(Query *query)
{
    Error ignored; /* Delivering reports it. */
    if (query->sink == NULL && query->sink_is_local)
        query->sink = topics_acquire_id(query->runtime->topics, query->sink_topic_id, &ignored);
    offer_watermark(query);
    if (query->spare_output.data != NULL && !has_backlog(query))
        buffer_deinit(&query->spare_output);
    if (query->phase != PHASE_UNDELIVERED)
        return;
    if (query->sink_topic_id == 0)
        forget_output(query, TO_SINK);

    bool has_output =
        query->saved.records[TO_SINK].length > 0 || query->saved.watermark_us != NO_TIME;
    if (!has_output && query->saved.records[TO_DEAD_LETTERS].length == 0) {
        query->phase = PHASE_IDLE;
        query->delivered_progress = query->saved_progress;
        runtime_wake_by(query->runtime, query->runtime->now_us);
        if ((query->faults & FAULT_OF_DELIVERY) != 0)
            query_recover(query, FAULT_OF_DELIVERY);
    } else if ((query->faults & FAULT_OF_DELIVERY) == 0 ||
               (query->state != QUERY_ERRORED && !query->runtime->stopping &&
                runtime_is_due(query->runtime, query->retry_at_us))) {
        send_saved(query, has_output ? TO_SINK : TO_DEAD_LETTERS);
    }
}

void delivery_send_dead_letters_take(Runtime *runtime, Buffer *letters)
{
    Delivery *delivery = NEW(Delivery);
    delivery->runtime = runtime;
    buffer_append_take(&delivery->owned, letters);
    send_delivery(delivery, runtime->dead_letters_id, buffer_slice(&delivery->owned), NO_WATERMARK);
}
