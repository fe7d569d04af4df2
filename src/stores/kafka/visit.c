#include "stores/kafka/visit.h"

#include "base/clock.h"

#define REACH_TIMEOUT_US (5 * US_PER_SECOND)
/* A host may have more addresses than the one that failed. */
#define GRACE_US (500 * US_PER_MS)
#define WORK_TIMEOUT_MS 10000
#define FIRST_PROBE_MS 25
#define STOP_CHECK_MS 100

static bool check_not_stopping(const Visit *visit, Error *err)
{
    const atomic_bool *stopping = visit->store->environment->stopping;
    return stopping == NULL || !*stopping ||
           error_set(err, SQLSTATE_CONNECTION_FAILURE, "%s: the server is stopping", visit->what);
}

static int remaining_ms(const Visit *visit)
{
    return (int)MAX((visit->deadline_us - clock_steady_us()) / US_PER_MS, 1);
}

static bool has_run_out_of_brokers(Visit *visit)
{
    bool has_run_out = false;
    rd_kafka_queue_t *queue = rd_kafka_queue_get_main(visit->client);
    for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(queue, 0)) != NULL;) {
        has_run_out |= rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
        rd_kafka_event_destroy(event);
    }
    rd_kafka_queue_destroy(queue);
    return has_run_out;
}

/* A request sits out its whole time-out when the connection is refused. So the first ones are
 * short, to fail soon, and the later ones long enough for a distant broker. */
static bool reach(Visit *visit, Error *err)
{
    visit->deadline_us = clock_steady_us() + REACH_TIMEOUT_US;
    for (int probe_ms = FIRST_PROBE_MS; clock_steady_us() < visit->deadline_us; probe_ms *= 2) {
        if (!check_not_stopping(visit, err))
            return false;
        int64_t next_us = MIN(clock_steady_us() + probe_ms * US_PER_MS, visit->deadline_us);
        if (rd_kafka_metadata(visit->client, false, NULL, &visit->metadata,
                              MIN(probe_ms, remaining_ms(visit))) == RD_KAFKA_RESP_ERR_NO_ERROR)
            return true;
        clock_sleep_us(MAX(next_us - clock_steady_us(), 0));
        if (has_run_out_of_brokers(visit))
            visit->deadline_us = MIN(visit->deadline_us, clock_steady_us() + GRACE_US);
    }
    return kafka_fail(visit->store, RD_KAFKA_RESP_ERR__TRANSPORT, visit->what, err);
}

bool visit_begin(Visit *visit, Store *store, const char *action, const char *topic, Error *err)
{
    *visit = (Visit){(KafkaStore *)store};
    const char *name = visit->store->name;
    visit->what = topic == NULL
                      ? arena_printf(&visit->arena, "could not connect to store \"%s\"", name)
                      : arena_printf(&visit->arena, "could not %s topic \"%s\" in store \"%s\"",
                                     action, topic, name);
    if (topic != NULL && !kafka_check_topic_name(topic, err))
        return false;
    static const char *const fixed[] = {"allow.auto.create.topics", "true", NULL};
    rd_kafka_conf_t *conf = kafka_configure(visit->store, RD_KAFKA_PRODUCER, NULL, fixed);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR);
    visit->client = kafka_connect_take(visit->store, RD_KAFKA_PRODUCER, conf, err);
    if (visit->client == NULL || !reach(visit, err))
        return false;
    visit->deadline_us = clock_steady_us() + WORK_TIMEOUT_MS * US_PER_MS;
    visit->replies = rd_kafka_queue_new(visit->client);
    visit->options = rd_kafka_AdminOptions_new(visit->client, RD_KAFKA_ADMIN_OP_ANY);
    char unused[64];
    rd_kafka_AdminOptions_set_request_timeout(visit->options, WORK_TIMEOUT_MS, unused,
                                              sizeof unused);
    return true;
}

static void forget_metadata(Visit *visit)
{
    if (visit->metadata != NULL)
        rd_kafka_metadata_destroy(visit->metadata);
    visit->metadata = NULL;
}

void visit_end(Visit *visit)
{
    forget_metadata(visit);
    rd_kafka_event_destroy(visit->reply);
    if (visit->options != NULL) {
        rd_kafka_AdminOptions_destroy(visit->options);
        rd_kafka_queue_destroy(visit->replies);
    }
    if (visit->client != NULL)
        rd_kafka_destroy(visit->client);
    arena_deinit(&visit->arena);
}

bool visit_check(Visit *visit, rd_kafka_resp_err_t code, const char *cause, Error *err)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return true;
    kafka_fail(visit->store, code, visit->what, err);
    if (cause != NULL && *cause != '\0' && !error_is_transient(err) && err->detail[0] == '\0')
        snprintf(err->message, sizeof err->message, "%s: %s", visit->what, cause);
    return false;
}

bool visit_look_at(Visit *visit, rd_kafka_topic_t *topic, Error *err)
{
    if (!check_not_stopping(visit, err))
        return false;
    forget_metadata(visit);
    rd_kafka_resp_err_t code = rd_kafka_metadata(visit->client, topic == NULL, topic,
                                                 &visit->metadata, remaining_ms(visit));
    return visit_check(visit, code, NULL, err);
}

bool visit_look(Visit *visit, Error *err)
{
    return visit_look_at(visit, NULL, err);
}

const rd_kafka_metadata_topic_t *visit_topic(const Visit *visit, const char *name)
{
    for (int i = 0; i < visit->metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &visit->metadata->topics[i];
        if (strcmp(topic->topic, name) == 0 && topic->partition_cnt > 0)
            return topic;
    }
    return NULL;
}

/* A request would wait in vain for a controller that is none of the brokers. */
bool visit_may_request(Visit *visit, Error *err)
{
    int32_t controller = rd_kafka_controllerid(visit->client, 0);
    bool is_listed = controller < 0; /* One is being chosen. */
    for (int i = 0; i < visit->metadata->broker_cnt; i++)
        is_listed |= visit->metadata->brokers[i].id == controller;
    return is_listed || visit_check(visit, RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE, NULL, err);
}

bool visit_await(Visit *visit, Error *err)
{
    rd_kafka_event_destroy(visit->reply);
    /* The request's own time-out bounds this. */
    while ((visit->reply = rd_kafka_queue_poll(visit->replies, STOP_CHECK_MS)) == NULL)
        if (!check_not_stopping(visit, err))
            return false;
    return visit_check(visit, rd_kafka_event_error(visit->reply), NULL, err);
}
