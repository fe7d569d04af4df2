/* A short stay at the cluster, for one statement. It has a client of its own, so it sees the
 * cluster as it is now, learns exactly why it cannot get in, and leaves no threads behind. Every
 * call gives up within seconds, and sooner if the server is stopping. Thread: any but loop, catalog
 * and worker. */
#pragma once

#include "stores/kafka/kafka.h"

typedef struct Visit {
    KafkaStore *store;
    const char *what; /* Begins every error. */
    Arena arena;
    rd_kafka_t *client;
    rd_kafka_queue_t *replies;
    rd_kafka_AdminOptions_t *options;
    rd_kafka_event_t *reply;
    const rd_kafka_metadata_t *metadata;
    int64_t deadline_us;
} Visit;

/* Connects and logs in, in order to `action` (such as "create") the topic; both may be NULL. Call
 * visit_end() even if this fails. */
MUST_CHECK bool visit_begin(Visit *visit, Store *store, const char *action, const char *topic,
                            Error *err);
void visit_end(Visit *visit);

/* Fetches `metadata` anew, for all topics: a broker may create one that is asked for by name. */
MUST_CHECK bool visit_look(Visit *visit, Error *err);
/* The same for one topic, which the broker so may create. */
MUST_CHECK bool visit_look_at(Visit *visit, rd_kafka_topic_t *topic, Error *err);
/* In `metadata`; NULL if it is not there. */
const rd_kafka_metadata_topic_t *visit_topic(const Visit *visit, const char *name);
/* Before an admin request: SQLSTATE_NOT_SUPPORTED if the cluster takes none. */
MUST_CHECK bool visit_may_request(Visit *visit, Error *err);
/* Waits for `reply` to the request that was sent with `options` and `replies`. A call that the
 * broker does not have is SQLSTATE_NOT_SUPPORTED. */
MUST_CHECK bool visit_await(Visit *visit, Error *err);
/* Fails unless the code is 0. `cause` is the broker's own text, or NULL. */
MUST_CHECK bool visit_check(Visit *visit, rd_kafka_resp_err_t code, const char *cause, Error *err);
