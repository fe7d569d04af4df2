#include "stores/kafka/sink/producer.h"

#include "base/hash.h"
#include "stores/partitioner.h"

/* A topic that has just been created takes a moment to reach every broker. */
#define PATIENCE_FOR_TOPIC_US US_PER_SECOND
#define FLUSH_MS 2
#define POLL_MS 10
#define FEW_RECORDS 1000
#define MOST_LINGER_MS 10000
#define PREFETCH_DISTANCE ((size_t)1024)
#define MOST_PURGES 50
#define ABORT_MS 1000

struct Producer {
    const SinkContext *context;
    rd_kafka_t *client;
    uint64_t settings_version;
    long batch_records;   /* The most in one batch. */
    long partitions_used; /* Since the last flush; perhaps more. */
    bool is_transactional, is_cut_off, has_stalled;
    List(Outlet *) outlets;
    size_t acknowledged;
    rd_kafka_resp_err_t refusal; /* The first, and its topic. */
    const Outlet *refused;
};

/* One failure makes librdkafka give up on the rest of a transaction. */
static bool is_knock_on(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
           code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__FATAL;
}

static void note_refusal(Outlet *outlet, rd_kafka_resp_err_t code)
{
    Producer *producer = outlet->producer;
    outlet->was_refused = outlet->was_refused || !is_knock_on(code);
    if (producer->refused == NULL || is_knock_on(producer->refusal)) {
        producer->refusal = code;
        producer->refused = outlet;
    }
}

static void note_report(rd_kafka_t *client UNUSED, const rd_kafka_message_t *message,
                        void *store UNUSED)
{
    Outlet *outlet = message->_private;
    if (UNLIKELY(message->err != RD_KAFKA_RESP_ERR_NO_ERROR)) {
        note_refusal(outlet, message->err);
        return;
    }
    outlet->unacknowledged--;
    outlet->producer->acknowledged++;
}

static long setting_of(const rd_kafka_conf_t *conf, const char *name)
{
    char text[32];
    size_t size = sizeof text;
    return rd_kafka_conf_get(conf, name, text, &size) == RD_KAFKA_CONF_OK ? strtol(text, NULL, 10)
                                                                          : 0;
}

/* A flush ends all lingering, so more of it delays nothing. But librdkafka's thread spins for as
 * long as a record that has lingered enough waits for the broker. */
static void linger_long(rd_kafka_conf_t *conf)
{
    long timeout_ms = setting_of(conf, "transaction.timeout.ms");
    timeout_ms = MIN(timeout_ms, setting_of(conf, "message.timeout.ms") ?: timeout_ms);
    char text[32];
    snprintf(text, sizeof text, "%ld", MIN(timeout_ms / 2, MOST_LINGER_MS));
    INVARIANT(rd_kafka_conf_set(conf, "linger.ms", text, NULL, 0) == RD_KAFKA_CONF_OK);
}

Producer *producer_create(const SinkContext *context, const char *transactional_id, Error *err)
{
    /* The size of one record is left for the topic to judge; batches fit Kafka's default. */
    static const char *const defaults[] = {
        "compression.type", "lz4", "message.max.bytes", "17000000", "batch.size", "1000000", NULL};
    const char *fixed[] = {"enable.idempotence", "true",
                           transactional_id == NULL ? NULL : "transactional.id", transactional_id,
                           NULL};
    uint64_t version = kafka_settings_version(context->store);
    rd_kafka_conf_t *conf = kafka_configure(context->store, RD_KAFKA_PRODUCER, defaults, fixed);
    linger_long(conf);
    rd_kafka_conf_set_dr_msg_cb(conf, note_report);
    long batch_records = setting_of(conf, "batch.num.messages");
    rd_kafka_t *client = kafka_connect_take(context->store, RD_KAFKA_PRODUCER, conf, err);
    if (client == NULL)
        return NULL;
    Producer *producer = NEW(Producer);
    *producer = (Producer){context, client, version, batch_records,
                           .is_transactional = transactional_id != NULL};
    return producer;
}

static void outlet_destroy(Outlet *outlet)
{
    rd_kafka_topic_destroy(outlet->handle);
    free(outlet->name);
    free(outlet);
}

/* An answer that fails a transaction while librdkafka shuts down makes it free memory twice, so no
 * request may be left to answer. */
static void give_up_records(Producer *producer)
{
    if (producer->is_transactional && producer->refused != NULL)
        rd_kafka_error_destroy(rd_kafka_abort_transaction(producer->client, ABORT_MS));
    for (int tries = 0; tries < MOST_PURGES && rd_kafka_outq_len(producer->client) > 0; tries++) {
        rd_kafka_purge(producer->client, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_flush(producer->client, POLL_MS);
    }
}

void producer_destroy(Producer *producer)
{
    if (producer == NULL)
        return;
    give_up_records(producer);
    for (size_t i = 0; i < producer->outlets.count; i++)
        outlet_destroy(producer->outlets.items[i]);
    rd_kafka_destroy(producer->client);
    list_deinit(&producer->outlets);
    free(producer);
}

rd_kafka_t *producer_client(const Producer *producer)
{
    return producer->client;
}

bool producer_is_outdated(const Producer *producer)
{
    return producer->settings_version != kafka_settings_version(producer->context->store);
}

bool producer_is_cut_off(const Producer *producer)
{
    return producer->is_cut_off;
}

bool producer_has_stalled(const Producer *producer)
{
    return producer->has_stalled;
}

void producer_tend(Producer *producer)
{
    rd_kafka_poll(producer->client, 0);
}

/* Kafka refuses a transaction's topics together, so the one at fault is among those not written. */
static void hint_at_rights(const Producer *producer, Error *err)
{
    Buffer names = {0};
    list_each (outlet, &producer->outlets)
        if ((*outlet)->unacknowledged > 0)
            buffer_printf(&names, "%s\"%s\"", names.length == 0 ? "" : ", ", (*outlet)->name);
    if (names.length > 0)
        error_hint(err, "the store's user needs the right to write %s", buffer_text(&names));
    buffer_deinit(&names);
}

/* Being fenced passes, unless the markers then tell of another server. */
static bool fail(const Producer *producer, rd_kafka_resp_err_t code, const char *what, Error *err)
{
    if (code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED)
        return error_set(err, SQLSTATE_CONNECTION_FAILURE,
                         "%s: Kafka ended the transaction, as it took too long or another began",
                         what);
    kafka_fail(producer->context->store, code, what, err);
    if (error_is(err, SQLSTATE_LIMIT_EXCEEDED))
        error_hint(err, "raise the topic's 'kafka.topic.max.message.bytes' with UPDATE ENTITY; if "
                        "no single record is that large, lower the store's 'kafka.batch.size'");
    else if (code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP)
        error_hint(err, "a record bears its event time; raise the topic's "
                        "'kafka.topic.message.timestamp.after.max.ms' with UPDATE ENTITY");
    else if (code == RD_KAFKA_RESP_ERR_INVALID_RECORD)
        error_hint(err, "a compacted topic takes only records that have a key");
    else if (error_is(err, SQLSTATE_UNDEFINED_TOPIC))
        error_hint(err, "CREATE ENTITY makes it again");
    else if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        hint_at_rights(producer, err);
    else if (code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
        error_hint(err, "allow transactional ids that begin with \"millrace-\", or set "
                        "'delivery.guarantee' = 'at_least_once'");
    return false;
}

static bool fail_topic(const Outlet *outlet, rd_kafka_resp_err_t code, Error *err)
{
    char *what = memory_printf("could not write to topic \"%s\"", outlet->name);
    fail(outlet->producer, code, what, err);
    free(what);
    return false;
}

bool producer_check_take(Producer *producer, rd_kafka_error_t *outcome, const char *what,
                         Error *err)
{
    if (outcome == NULL)
        return true;
    rd_kafka_resp_err_t code = rd_kafka_error_code(outcome);
    producer->has_stalled = code == RD_KAFKA_RESP_ERR__TIMED_OUT;
    fail(producer, code, what, err);
    if (err->detail[0] == '\0')
        error_detail(err, "%s", rd_kafka_error_string(outcome));
    rd_kafka_error_destroy(outcome);
    return false;
}

static bool fail_for_refusal(Producer *producer, Error *err)
{
    rd_kafka_poll(producer->client, 0);
    if (!is_knock_on(producer->refusal) || !producer->is_transactional)
        return fail_topic(producer->refused, producer->refusal, err);
    rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(producer->client, NULL, 0);
    if (fatal != RD_KAFKA_RESP_ERR_NO_ERROR)
        return fail(producer, fatal, "could not write to Kafka", err);
    /* A transaction is open, so this cannot succeed; but it says why that one is doomed. */
    rd_kafka_error_t *cause = rd_kafka_begin_transaction(producer->client);
    INVARIANT(cause != NULL);
    return producer_check_take(producer, cause, "could not write to Kafka", err);
}

Outlet *producer_find_outlet(const Producer *producer, const char *name)
{
    for (size_t i = 0; i < producer->outlets.count; i++)
        if (strcmp(producer->outlets.items[i]->name, name) == 0)
            return producer->outlets.items[i];
    return NULL;
}

static Outlet *add_outlet(Producer *producer, const char *name, const char *compression, Error *err)
{
    rd_kafka_topic_conf_t *conf = NULL;
    if (compression != NULL) {
        conf = rd_kafka_default_topic_conf_dup(producer->client);
        char cause[256];
        if (rd_kafka_topic_conf_set(conf, "compression.type", compression, cause, sizeof cause) !=
            RD_KAFKA_CONF_OK) {
            rd_kafka_topic_conf_destroy(conf);
            error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot write topic \"%s\": %s", name, cause);
            return NULL;
        }
    }
    rd_kafka_topic_t *handle = rd_kafka_topic_new(producer->client, name, conf);
    if (handle == NULL) {
        fail(producer, rd_kafka_last_error(), "could not open a topic", err);
        return NULL;
    }
    Outlet *outlet = NEW(Outlet);
    *outlet = (Outlet){memory_strdup(name), producer, handle};
    list_push(&producer->outlets, outlet);
    return outlet;
}

/* Records for a partition that has no leader would only hold up their whole transaction. */
static rd_kafka_resp_err_t take_description(Outlet *outlet, const rd_kafka_metadata_t *metadata)
{
    if (metadata->topic_cnt != 1)
        return RD_KAFKA_RESP_ERR__BAD_MSG;
    const rd_kafka_metadata_topic_t *topic = metadata->topics;
    if (topic->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return topic->err;
    bool is_led = topic->partition_cnt > 0;
    for (int i = 0; i < topic->partition_cnt; i++)
        is_led = is_led && topic->partitions[i].leader >= 0;
    if (!is_led)
        return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    outlet->partition_count = topic->partition_cnt;
    outlet->checked_us = clock_steady_us();
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t describe(Outlet *outlet)
{
    Producer *producer = outlet->producer;
    Patience patience = patience_begin(producer->context, PATIENCE_TO_REACH_US);
    for (int wait_ms; (wait_ms = patience_slice_ms(&patience)) > 0;) {
        const rd_kafka_metadata_t *metadata;
        if (rd_kafka_metadata(producer->client, false, outlet->handle, &metadata, wait_ms) ==
            RD_KAFKA_RESP_ERR_NO_ERROR) {
            outlet->broker_count = metadata->broker_cnt;
            rd_kafka_resp_err_t code = take_description(outlet, metadata);
            rd_kafka_metadata_destroy(metadata);
            return code;
        }
        clock_sleep_us(ASK_AGAIN_US);
    }
    producer->is_cut_off = true;
    return RD_KAFKA_RESP_ERR__TIMED_OUT;
}

Outlet *producer_open_outlet(Producer *producer, OutletSpec spec, Error *err)
{
    Outlet *outlet = producer_find_outlet(producer, spec.name)
                         ?: add_outlet(producer, spec.name, spec.compression, err);
    if (outlet == NULL || outlet->checked_us > MAX(spec.since_us, 0))
        return outlet;
    outlet->checked_us = 0;
    Patience patience = patience_begin(producer->context, PATIENCE_FOR_TOPIC_US);
    rd_kafka_resp_err_t code = describe(outlet);
    while ((code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
            (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !spec.may_be_missing)) &&
           patience_slice_ms(&patience) > 0) {
        clock_sleep_us(ASK_AGAIN_US);
        code = describe(outlet);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return outlet;
    fail_topic(outlet, code, err);
    return NULL;
}

/* Takes in reports until at most `most` records are on their way.
 *
 * Flushing sends the batches that are not full, but while full ones are queued it only makes
 * librdkafka's thread spin. So with many records it is done briefly, when nothing else moves. */
static bool drain(Producer *producer, int most, Error *err)
{
    Patience patience = patience_begin(producer->context, PATIENCE_TO_PROGRESS_US);
    while (producer->refused == NULL && rd_kafka_outq_len(producer->client) > most) {
        if (patience_slice_ms(&patience) == 0) {
            producer->has_stalled = true;
            return fail(producer, RD_KAFKA_RESP_ERR__TIMED_OUT, "could not write to Kafka", err);
        }
        size_t acknowledged = producer->acknowledged;
        int queued = rd_kafka_outq_len(producer->client);
        if (queued > FEW_RECORDS)
            rd_kafka_poll(producer->client, POLL_MS);
        bool has_full_batch =
            queued > producer->partitions_used * producer->batch_records + FEW_RECORDS;
        if (producer->acknowledged == acknowledged && !has_full_batch)
            rd_kafka_flush(producer->client, FLUSH_MS);
        if (producer->acknowledged != acknowledged)
            patience_renew(&patience);
    }
    return producer->refused == NULL || fail_for_refusal(producer, err);
}

bool producer_flush(Producer *producer, Error *err)
{
    bool ok = drain(producer, 0, err);
    producer->partitions_used = 0;
    return ok;
}

static rd_kafka_headers_t *headers_of(Slice packed)
{
    if (LIKELY(packed.length == 0))
        return NULL;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(4);
    RecordHeader header;
    for (Cursor cursor = {packed}; record_header_unpack(&cursor, &header);)
        rd_kafka_header_add(headers, header.name.data, (ssize_t)header.name.length,
                            header.value.data, (ssize_t)header.value.length);
    return headers;
}

static rd_kafka_resp_err_t enqueue(Outlet *outlet, int partition, const Record *record)
{
    /* Kafka has no time before 1970, and librdkafka takes 0 to mean now. */
    int64_t timestamp_ms = MAX(record->timestamp_us / US_PER_MS, 1);
    rd_kafka_headers_t *headers = headers_of(record->headers);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        outlet->producer->client, RD_KAFKA_V_RKT(outlet->handle), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_KEY(record->key.data, record->key.length),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.length),
        RD_KAFKA_V_TIMESTAMP(timestamp_ms), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(outlet),
        RD_KAFKA_V_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && headers != NULL)
        rd_kafka_headers_destroy(headers);
    return code;
}

bool producer_send_record(Outlet *outlet, int partition, const Record *record, Error *err)
{
    Producer *producer = outlet->producer;
    outlet->unacknowledged++;
    rd_kafka_resp_err_t code;
    while ((code = enqueue(outlet, partition, record)) == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        int queued = rd_kafka_outq_len(producer->client);
        if (queued == 0) { /* The record is larger than the whole queue may be. */
            code = RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
            break;
        }
        if (!drain(producer, queued / 2, err))
            return false;
    }
    if (LIKELY(code == RD_KAFKA_RESP_ERR_NO_ERROR))
        return true;
    note_refusal(outlet, code);
    return fail_for_refusal(producer, err);
}

static bool send_part(Outlet *outlet, Slice records, const char *writer, Error *err)
{
    int count = outlet->partition_count;
    /* Only a partition has an order, so a writer's records without a key all go to one. */
    int home = *writer == '\0' ? 0 : (int)(hash_bytes(slice_of(writer)) % (uint64_t)count);
    Record record;
    bool has_keys = false;
    outlet->producer->partitions_used++;
    for (Cursor cursor = {records}; record_unpack(&cursor, &record);) {
        __builtin_prefetch(cursor.rest.data + MIN(cursor.rest.length, PREFETCH_DISTANCE));
        if (UNLIKELY(record.key.data != NULL && !has_keys)) {
            has_keys = true;
            outlet->producer->partitions_used += count;
        }
        int partition = record.key.data == NULL ? home : partition_of_key(record.key, count);
        if (!producer_send_record(outlet, partition, &record, err))
            return false;
    }
    return true;
}

bool producer_send(Producer *producer, const Append *append, Error *err)
{
    for (int i = 0; i < append->part_count; i++) {
        const AppendPart *part = &append->parts[i];
        if (!send_part(producer_find_outlet(producer, part->topic->name), part->records,
                       append->writer, err))
            return false;
    }
    return true;
}
