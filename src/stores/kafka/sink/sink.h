/* The writing half of the KAFKA store. transactor.h says how it writes exactly once. Thread: any.
 */
#pragma once

#include "stores/kafka/kafka.h"

#define MARKER_TOPIC_PROPERTY "marker.topic"
#define TAKEOVER_PROPERTY "takeover"
#define COMPRESSION_PROPERTY "kafka.producer.compression.type"

extern const char *const kafka_compressions[];
extern const PropertySpec kafka_writing_properties[];

/* If this data folder has written to the store before, it begins to take the store over. */
KafkaSink *kafka_sink_create(KafkaStore *store);
void kafka_sink_destroy(KafkaSink *sink);
void kafka_sink_open_topic(KafkaTopic *topic, const Properties *properties);
void kafka_sink_append(Store *store, Append *append);
