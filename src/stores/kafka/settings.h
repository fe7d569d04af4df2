/* A KAFKA store's properties, checked and put into librdkafka's terms. Thread: any. */
#pragma once

#include "base/properties.h"

#include <librdkafka/rdkafka.h>

/* Immutable once read. */
typedef struct KafkaSettings {
    Arena arena;
    Properties given;
    Properties connection; /* Addresses and security, by librdkafka's names. */
    Properties files;      /* Likewise, where the value names a file in the files folder. */
    Properties tuning[2];  /* Passed through, by rd_kafka_type_t. */
    bool uses_tls, uses_scram;
} KafkaSettings;

/* settings.c */

extern const PropertySpec kafka_store_properties[];

MUST_CHECK KafkaSettings *kafka_settings_read(const Properties *properties, Error *err);
void kafka_settings_destroy(KafkaSettings *settings);

/* addresses.c */

/* Checks a list of host:port, and writes it as librdkafka takes it. */
MUST_CHECK const char *kafka_addresses_read(const char *uris, Arena *arena, bool *all_loopback,
                                            Error *err);

/* tuning.c */

/* Takes 'kafka.NAME', 'kafka.consumer.NAME' or 'kafka.producer.NAME' into `tuning`, which is by
 * rd_kafka_type_t, if NAME may be passed through and the value suits it. */
MUST_CHECK bool kafka_tuning_read(const Property *property, Arena *arena, Properties tuning[2],
                                  Error *err);
