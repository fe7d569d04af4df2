/* What the parts of the KAFKA store share. A store has a few clients, which all its topics and
 * queries share, and makes them when it first needs them. */
#pragma once

#include "stores/store.h"

#include <librdkafka/rdkafka.h>

typedef struct KafkaSettings KafkaSettings;
typedef struct KafkaAdmin KafkaAdmin;
typedef struct KafkaSource KafkaSource;
typedef struct KafkaSink KafkaSink;

typedef struct KafkaStore {
    Store base;
    const StoreEnvironment *environment;
    int64_t id;
    char *name;
    KafkaSettings *settings;
    KafkaAdmin *admin;
    KafkaSource *source;
    KafkaSink *sink;
} KafkaStore;

typedef struct KafkaTopic {
    Topic base;
    struct SourceTopic *reading;
    struct SinkTopic *writing;
} KafkaTopic;

/* client.c. Thread: any. */

/* A configuration with the store's addresses, security and passed-through settings, then `fixed`:
 * names and values in turn, ending with NULL. `defaults`, in the same form, yield to the user's. */
rd_kafka_conf_t *kafka_configure(KafkaStore *store, rd_kafka_type_t type,
                                 const char *const *defaults, const char *const *fixed);
/* Takes the configuration. Its log and its errors go to the store. */
MUST_CHECK rd_kafka_t *kafka_connect_take(KafkaStore *store, rd_kafka_type_t type,
                                          rd_kafka_conf_t *conf, Error *err);
/* Changes with each UPDATE STORE. A client made under an earlier one is to be made anew. */
uint64_t kafka_settings_version(KafkaStore *store);
/* Sets "<what>: <cause>" with the SQLSTATE that the code calls for, transient if trying again may
 * help. For a time-out the cause is the last connection fault, such as a refused login. */
bool kafka_fail(KafkaStore *store, rd_kafka_resp_err_t code, const char *what, Error *err);
