#include "stores/kafka/sink/markers.h"

#include <jansson.h>

#define MARKER_VERSION 1
#define MARKER_PARTITION 0
#define MOST_REPLICAS 3
/* A marker is usually near the end, so the search goes back from there in growing strides. */
#define FIRST_STRIDE 64
#define STRIDE_GROWTH 16

struct MarkerReader {
    const SinkContext *context;
    const MarkerPlace *place;
    rd_kafka_t *client;
    rd_kafka_topic_t *topic;
    Marker last;
    int64_t searched_to;
};

static bool create_topic(KafkaStore *store, const char *name, int broker_count, Error *err)
{
    Arena arena = {0};
    Properties properties = {0};
    properties_set(&properties, &arena, "topic.partitions", "1");
    properties_set(&properties, &arena, "topic.replicas",
                   arena_printf(&arena, "%d", MAX(MIN(broker_count, MOST_REPLICAS), 1)));
    properties_set(&properties, &arena, "kafka.topic.cleanup.policy", "compact");
    /* The open segment is never compacted. This is the least that hosted clusters allow. */
    properties_set(&properties, &arena, "kafka.topic.segment.bytes", "52428800");
    bool ok = kafka_entity_class.create(&store->base, name, &properties, true, err);
    arena_deinit(&arena);
    return ok;
}

Outlet *markers_open_outlet(const SinkContext *context, Producer *producer,
                            const MarkerPlace *place, Error *err)
{
    Outlet *outlet = producer_open_outlet(
        producer, (OutletSpec){place->topic, "none", .may_be_missing = true}, err);
    if (outlet == NULL && error_is(err, SQLSTATE_UNDEFINED_TOPIC) &&
        create_topic(context->store, place->topic,
                     producer_find_outlet(producer, place->topic)->broker_count, err))
        outlet = producer_open_outlet(producer, (OutletSpec){place->topic}, err);
    if (outlet == NULL && error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE))
        error_hint(err, "exactly-once delivery needs a compacted topic to read and write; name one "
                        "in the store's 'marker.topic', or set 'delivery.guarantee' = "
                        "'at_least_once'");
    else if (outlet == NULL && producer_is_cut_off(producer))
        kafka_fail(context->store, RD_KAFKA_RESP_ERR__TIMED_OUT, "could not write to Kafka", err);
    return outlet;
}

bool marker_send(Outlet *outlet, const MarkerPlace *place, const Marker *marker, Buffer *text,
                 Error *err)
{
    text->length = 0;
    buffer_printf(text, "{\"version\":%d,\"run\":\"%s\",\"transaction\":\"%s\",\"claim\":%s}",
                  MARKER_VERSION, marker->run.text, marker->transaction.text,
                  marker->is_claim ? "true" : "false");
    Record record = {slice_of(place->key), buffer_slice(text), .timestamp_us = clock_wall_us()};
    return producer_send_record(outlet, MARKER_PARTITION, &record, err);
}

static bool parse_marker(const rd_kafka_message_t *message, Marker *out, Error *err)
{
    json_t *object = json_loadb(message->payload, message->len, 0, NULL);
    int version, is_claim;
    const char *run, *transaction;
    bool ok = json_unpack(object, "{si ss ss sb}", "version", &version, "run", &run, "transaction",
                          &transaction, "claim", &is_claim) == 0 &&
              version == MARKER_VERSION;
    *out = ok ? (Marker){sink_id_of(run), sink_id_of(transaction), is_claim, message->offset}
              : (Marker){0};
    json_decref(object);
    if (!sink_id_is_none(out->run) || message->payload == NULL)
        return true;
    error_set(err, SQLSTATE_DATA_CORRUPTED,
              "topic \"%s\" holds a marker that this version of the server cannot read",
              rd_kafka_topic_name(message->rkt));
    return error_hint(err, "name another topic in the store's 'marker.topic'");
}

static MarkerReader *create_reader(const SinkContext *context, const MarkerPlace *place,
                                   const char *isolation, Error *err)
{
    const char *fixed[] = {"isolation.level",
                           isolation,
                           "enable.partition.eof",
                           "true",
                           "enable.auto.commit",
                           "false",
                           "fetch.wait.max.ms",
                           "10",
                           "fetch.min.bytes",
                           "1",
                           "fetch.error.backoff.ms",
                           "50",
                           "auto.offset.reset",
                           "error",
                           NULL};
    rd_kafka_conf_t *conf = kafka_configure(context->store, RD_KAFKA_CONSUMER, NULL, fixed);
    rd_kafka_t *client = kafka_connect_take(context->store, RD_KAFKA_CONSUMER, conf, err);
    if (client == NULL)
        return NULL;
    MarkerReader *reader = NEW(MarkerReader);
    *reader =
        (MarkerReader){context, place, client, rd_kafka_topic_new(client, place->topic, NULL)};
    INVARIANT(reader->topic != NULL); /* Its name has been checked. */
    return reader;
}

MarkerReader *marker_reader_create(const SinkContext *context, const MarkerPlace *place, Error *err)
{
    return create_reader(context, place, "read_uncommitted", err);
}

void marker_reader_destroy(MarkerReader *reader)
{
    if (reader == NULL)
        return;
    rd_kafka_topic_destroy(reader->topic);
    rd_kafka_destroy(reader->client);
    free(reader);
}

/* The topic was there a moment ago; if it is gone, the next try creates it. */
static bool fail_to_read(const MarkerReader *reader, rd_kafka_resp_err_t code, Error *err)
{
    char *what = memory_printf("could not read the markers in topic \"%s\"", reader->place->topic);
    kafka_fail(reader->context->store, code, what, err);
    if (error_is(err, SQLSTATE_UNDEFINED_TOPIC))
        error_set(err, SQLSTATE_CONNECTION_FAILURE, "%s: a broker does not know it", what);
    free(what);
    return false;
}

/* Moves *position past the message. At the end of what is readable, it has the next offset. */
static bool take_message(MarkerReader *reader, const rd_kafka_message_t *message, int64_t until,
                         int64_t *position, Error *err)
{
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        *position = MAX(*position, message->offset);
        return true;
    }
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return fail_to_read(reader, message->err, err);
    *position = message->offset + 1;
    return message->offset >= until ||
           !slice_equals((Slice){message->key, message->key_len}, slice_of(reader->place->key)) ||
           parse_marker(message, &reader->last, err);
}

/* Leaves the last marker of that range in `last`, if there is one. */
static bool scan(MarkerReader *reader, int64_t from, int64_t until, Error *err)
{
    if (rd_kafka_consume_start(reader->topic, MARKER_PARTITION, from) != 0)
        return fail_to_read(reader, rd_kafka_last_error(), err);
    Patience patience = patience_begin(reader->context, PATIENCE_TO_REACH_US);
    bool ok = true;
    while (ok && from < until) {
        int wait_ms = patience_slice_ms(&patience);
        rd_kafka_message_t *message = rd_kafka_consume(reader->topic, MARKER_PARTITION, wait_ms);
        if (message != NULL) {
            ok = take_message(reader, message, until, &from, err);
            rd_kafka_message_destroy(message);
            patience_renew(&patience);
        } else if (wait_ms == 0) {
            ok = fail_to_read(reader, RD_KAFKA_RESP_ERR__TIMED_OUT, err);
        }
    }
    rd_kafka_consume_stop(reader->topic, MARKER_PARTITION);
    return ok;
}

/* Not rd_kafka_query_watermark_offsets(): before 2.3, it ignores its time-out if the broker goes.
 */
static rd_kafka_resp_err_t ask_bound(const MarkerReader *reader, int64_t which, int wait_ms,
                                     int64_t *out)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, reader->place->topic, MARKER_PARTITION)->offset = which;
    rd_kafka_resp_err_t code =
        rd_kafka_offsets_for_times(reader->client, list, wait_ms) ?: list->elems->err;
    *out = list->elems->offset;
    rd_kafka_topic_partition_list_destroy(list);
    return code ?: *out < 0 ? RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE : RD_KAFKA_RESP_ERR_NO_ERROR;
}

static bool find_bound(const MarkerReader *reader, int64_t which, int64_t *out, Error *err)
{
    Patience patience = patience_begin(reader->context, PATIENCE_TO_REACH_US);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    for (int wait_ms; (wait_ms = patience_slice_ms(&patience)) > 0;) {
        code = ask_bound(reader, which, wait_ms, out);
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
            return true;
        clock_sleep_us(ASK_AGAIN_US);
    }
    return fail_to_read(reader, code, err);
}

bool marker_read_last(MarkerReader *reader, Marker *out, Error *err)
{
    int64_t start, end;
    if (!find_bound(reader, RD_KAFKA_OFFSET_BEGINNING, &start, err) ||
        !find_bound(reader, RD_KAFKA_OFFSET_END, &end, err))
        return false;
    start = MAX(start, reader->searched_to);
    Marker earlier = reader->last;
    reader->last = (Marker){0};
    for (int64_t until = end, stride = FIRST_STRIDE;
         until > start && sink_id_is_none(reader->last.run); stride *= STRIDE_GROWTH) {
        int64_t from = MAX(start, until - stride);
        if (!scan(reader, from, until, err))
            return false;
        until = from;
    }
    if (sink_id_is_none(reader->last.run))
        reader->last = earlier;
    reader->searched_to = end;
    *out = reader->last;
    return true;
}

bool marker_was_committed(const SinkContext *context, const MarkerPlace *place,
                          const Marker *marker, bool *out, Error *err)
{
    MarkerReader *reader = create_reader(context, place, "read_committed", err);
    bool ok = reader != NULL && scan(reader, marker->offset, marker->offset + 1, err);
    if (ok)
        *out = !sink_id_is_none(reader->last.run);
    marker_reader_destroy(reader);
    return ok;
}
