/* The KAFKA store: its class, and the life of stores and topics. Opening either touches no
 * network. */
#include "stores/classes.h"

#include "stores/kafka/client.h"
#include "stores/kafka/sink/sink.h"
#include "stores/kafka/source/source.h"

#define MAX_PARTITIONS 10000

static const PropertySpec topic_properties[] = {
    {"topic.partitions", PROPERTY_INTEGER, 1, MAX_PARTITIONS,
     .summary = "The number of partitions."},
    {"topic.replicas", PROPERTY_INTEGER, 1, INT16_MAX, .summary = "The number of copies."},
    {"kafka.partitions", PROPERTY_INTEGER, 1, MAX_PARTITIONS,
     .summary = "The same as topic.partitions."},
    {"kafka.replicas", PROPERTY_INTEGER, 1, INT16_MAX, .summary = "The same as topic.replicas."},
    {"kafka.topic.", PROPERTY_TEXT, .summary = "One of Kafka's topic settings."},
    {COMPRESSION_PROPERTY, PROPERTY_CHOICE, .choices = kafka_compressions,
     .summary = "How what is written to it is compressed."},
    {0},
};

static void free_store(KafkaStore *store)
{
    kafka_source_destroy(store->source);
    kafka_access_destroy(store->access);
    free(store->name);
    free(store);
}

static Store *open_store(const StoreEnvironment *environment, const StoreSpec *spec, Error *err)
{
    KafkaStore *store = NEW(KafkaStore);
    *store = (KafkaStore){{&kafka_store_class},
                          environment,
                          spec->id,
                          memory_strdup(spec->name),
                          kafka_access_create()};
    if (!kafka_set_properties(store, spec->properties, err)) {
        free_store(store);
        return NULL;
    }
    store->sink = kafka_sink_create(store);
    store->source = kafka_source_create(store);
    return &store->base;
}

static bool update_store(Store *store, const Properties *properties, Error *err)
{
    return kafka_set_properties((KafkaStore *)store, properties, err);
}

static bool uses_tls(const Properties *properties)
{
    KafkaSettings *settings = kafka_settings_read(properties, &(Error){0});
    bool answer = settings != NULL && settings->uses_tls;
    if (settings != NULL)
        kafka_settings_destroy(settings);
    return answer;
}

static void close_store(Store *base)
{
    KafkaStore *store = (KafkaStore *)base;
    kafka_sink_destroy(store->sink);
    free_store(store);
}

static Topic *open_topic(Store *store, const TopicSpec *spec, Error *err)
{
    if (!kafka_check_topic_name(spec->name, err))
        return NULL;
    KafkaTopic *topic = NEW(KafkaTopic);
    topic->base = (Topic){store, memory_strdup(spec->name)};
    kafka_sink_open_topic(topic, spec->properties);
    topic->reading = kafka_source_open_topic(((KafkaStore *)store)->source, spec->name);
    return &topic->base;
}

static void close_topic(Topic *base)
{
    KafkaTopic *topic = (KafkaTopic *)base;
    kafka_source_close_topic(topic->reading);
    free(topic->base.name);
    free(topic);
}

const StoreClass kafka_store_class = {
    .name = "KAFKA",
    .store_properties = kafka_store_properties,
    .topic_properties = topic_properties,
    .writing_properties = kafka_writing_properties,
    .keeps_tombstones = true,
    .is_remote = true,
    .remote = &kafka_remote_class,
    .entities = &kafka_entity_class,
    .open = open_store,
    .uses_tls = uses_tls,
    .update = update_store,
    .close = close_store,
    .open_topic = open_topic,
    .close_topic = close_topic,
    .extent = kafka_extent,
    .chunk = kafka_chunk,
    .read = kafka_read,
    .seek = kafka_seek,
    .append = kafka_sink_append,
};
