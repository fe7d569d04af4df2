/* What the parts of the KAFKA store share. A store has a few clients, which all its topics and
 * queries share, and makes them when it first needs them. */
#pragma once

#include "stores/store.h"

#include <librdkafka/rdkafka.h>

typedef struct KafkaAccess KafkaAccess;
typedef struct KafkaSource KafkaSource;
typedef struct KafkaSink KafkaSink;

typedef struct KafkaStore {
    Store base;
    const StoreEnvironment *environment;
    int64_t id;
    char *name;
    KafkaAccess *access;
    KafkaSource *source;
    KafkaSink *sink;
} KafkaStore;

typedef struct KafkaTopic {
    Topic base;
    struct SourceTopic *reading;
    const char *compression; /* NULL for the store's. */
} KafkaTopic;

/* client.c and faults.c. Thread: any. */

/* A configuration with `defaults`, then the store's passed-through settings, then `fixed`. Both are
 * NULL, or valid names and values in turn, ending with NULL. Names that this librdkafka does not
 * have yet are left out. */
rd_kafka_conf_t *kafka_configure(KafkaStore *store, rd_kafka_type_t type,
                                 const char *const *defaults, const char *const *fixed);
/* Takes the configuration, and adds the addresses and security. The client's log goes to the store,
 * which is its opaque. The caller serves its main queue, where errors would pile up. */
MUST_CHECK rd_kafka_t *kafka_connect_take(KafkaStore *store, rd_kafka_type_t type,
                                          rd_kafka_conf_t *conf, Error *err);
/* Changes with each UPDATE STORE. A client made under an earlier one is to be made anew. */
uint64_t kafka_settings_version(KafkaStore *store);
/* One of the store's properties as it is now, which the caller frees; NULL if it is not set. */
char *kafka_setting(KafkaStore *store, const char *name);
/* Sets "<what>: <cause>" with the SQLSTATE that the code calls for, transient if trying again may
 * help. For a time-out the cause is the last connection fault, such as a refused login. */
bool kafka_fail(KafkaStore *store, rd_kafka_resp_err_t code, const char *what, Error *err);

/* admin.c */

extern const EntityClass kafka_entity_class;

/* Thread: any. */
MUST_CHECK bool kafka_check_topic_name(const char *name, Error *err);
