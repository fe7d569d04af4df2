#include "runtime/delivery.h"

#include "base/log.h"
#include "runtime/graph.h"
#include "runtime/processors/processing.h"

/* A writer that has caught up and stayed quiet this long stops holding back a shared topic. */
#define WRITER_IDLE_US (10 * US_PER_SECOND)

typedef struct Delivery {
    Runtime *runtime;
    Query *query; /* NULL for a client's dead letters, which `owned` then holds. */
    Outbox *outbox;
    Buffer owned;
    OpenTopic *topic;
    AppendPart part;
    Append append;
    bool failed;
    Error error;
} Delivery;

static bool has_backlog(const Query *query)
{
    return query_state_is_active(query->state) && query->job != NULL && !query->job->finished &&
           job_lag(query->job) > 0;
}

/* A watermark alone costs a write, so it is passed on only to a topic that somebody reads. */
static void offer_watermark(Query *query, Outbox *outbox)
{
    Error ignored; /* Delivering reports it. */
    if (outbox->topic == NULL && outbox->is_local)
        outbox->topic = topics_acquire_id(query->runtime->topics, outbox->topic_id, &ignored);
    if (outbox->topic == NULL || outbox->topic->reader_count == 0 ||
        outbox->watermark_us <= MAX(outbox->offered_watermark_us,
                                    MAX(outbox->saved.watermark_us, outbox->unsaved.watermark_us)))
        return;
    outbox->unsaved.watermark_us = outbox->watermark_us;
    query_advance(query);
    query->output_progress = query->progress;
}

static bool holds_back_topic(const Query *writer, const Outbox *outbox)
{
    if (outbox == NULL || writer->job == NULL || writer->job->finished || !outbox->passes_watermark)
        return false;
    return !query_state_is_active(writer->state) || writer->phase != PHASE_IDLE ||
           job_lag(writer->job) > 0 || processing_has_rows(writer->job) ||
           writer->runtime->now_us - writer->last_step_us <= WRITER_IDLE_US;
}

/* A topic's watermark is the lowest of its writers'. */
static int64_t topic_watermark(const Runtime *runtime, Outbox *own)
{
    int64_t lowest_us = own->saved.watermark_us;
    own->offered_watermark_us = MAX(own->offered_watermark_us, lowest_us);
    for (size_t i = 0; lowest_us != NO_TIME && i < runtime->queries.count; i++) {
        const Query *writer = runtime->queries.items[i];
        const Outbox *outbox = outboxes_find_sink(&writer->outboxes, own->topic_id);
        if (holds_back_topic(writer, outbox))
            /* Not NO_TIME, which would let readers go by these rows' own times. */
            lowest_us = MIN(lowest_us, MAX(outbox->offered_watermark_us, NO_TIME + 1));
    }
    return lowest_us;
}

static void forget_saved(Outbox *outbox)
{
    outbox->saved.watermark_us = NO_TIME;
    outbox->saved.records.length = 0;
    buffer_append_take(&outbox->spare, &outbox->saved.records);
    buffer_deinit(&outbox->saved.records);
}

static void end_delivery(void *context)
{
    Delivery *delivery = context;
    Query *query = delivery->query;
    delivery->runtime->appends_under_way--;
    if (query != NULL) {
        if (--query->deliveries == 0)
            query->phase = PHASE_UNDELIVERED;
        if (delivery->failed) {
            query_fail(query, FAULT_OF_DELIVERY, &delivery->error);
        } else {
            forget_saved(delivery->outbox);
            delivery_tend(query);
        }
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
static void mark_append(Append *append, const Query *query, const Outbox *outbox)
{
    memcpy(append->writer, outbox->writer, WRITER_ID_SIZE);
    append->checkpoint = (uint64_t)query->committed_number;
    append->checkpoint_at_us = query->committed_at_us;
    append->previous_checkpoint = (uint64_t)outbox->previous_output;
    append->guarantee = outbox->guarantee;
}

static void send_delivery(Delivery *delivery, int64_t topic_id, Slice records, int64_t watermark_us)
{
    delivery->runtime->appends_under_way++;
    delivery->append = (Append){&delivery->part, 1, .watermark_us = watermark_us,
                                .done = note_appended, .context = delivery};
    if (delivery->query != NULL)
        mark_append(&delivery->append, delivery->query, delivery->outbox);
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

static void send_saved(Query *query, Outbox *outbox)
{
    Delivery *delivery = NEW(Delivery);
    *delivery = (Delivery){query->runtime, query_retain(query), outbox};
    query->phase = PHASE_DELIVERING;
    query->deliveries++;
    send_delivery(delivery, outbox->topic_id, buffer_slice(&outbox->saved.records),
                  topic_watermark(query->runtime, outbox));
}

static bool may_send(Query *query)
{
    return (query->faults & FAULT_OF_DELIVERY) == 0 ||
           (query->state != QUERY_ERRORED && !query->runtime->stopping &&
            runtime_is_due(query->runtime, query->retry_at_us));
}

void delivery_tend(Query *query)
{
    list_each (outbox, &query->outboxes) {
        offer_watermark(query, *outbox);
        if ((*outbox)->spare.data != NULL && !has_backlog(query))
            buffer_deinit(&(*outbox)->spare);
    }
    if (query->phase != PHASE_UNDELIVERED)
        return;
    bool is_delivered = true;
    list_each (outbox, &query->outboxes) {
        if (!(*outbox)->exists || consignment_is_empty(&(*outbox)->saved)) {
            forget_saved(*outbox);
            continue;
        }
        is_delivered = false;
        if (may_send(query))
            send_saved(query, *outbox);
    }
    if (!is_delivered)
        return;
    query->phase = PHASE_IDLE;
    query->delivered_progress = query->saved_progress;
    graph_note_delivery(query);
    runtime_wake_by(query->runtime, query->runtime->now_us);
    if ((query->faults & FAULT_OF_DELIVERY) != 0)
        query_recover(query, FAULT_OF_DELIVERY);
}

void delivery_send_dead_letters_take(Runtime *runtime, Buffer *letters)
{
    Delivery *delivery = NEW(Delivery);
    delivery->runtime = runtime;
    buffer_append_take(&delivery->owned, letters);
    send_delivery(delivery, runtime->dead_letters_id, buffer_slice(&delivery->owned), NO_WATERMARK);
}
