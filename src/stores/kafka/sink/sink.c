#include "stores/kafka/sink/sink.h"

#include "stores/kafka/sink/courier.h"
#include "stores/kafka/sink/ledger.h"

const char *const kafka_compressions[] = {"none", "gzip", "snappy", "lz4", "zstd", NULL};

const PropertySpec kafka_writing_properties[] = {
    {GUARANTEE_PROPERTY, PROPERTY_CHOICE, .choices = guarantee_names,
     .summary = "Whether records are written in transactions."},
    {"kafka.producer.", PROPERTY_IGNORED,
     .summary = "All writers share the store's producer, so set this on the store."},
    {0},
};

struct KafkaSink {
    SinkContext context;
    pthread_mutex_t lock;
    Courier *transactional, *plain; /* Each is started when it is first needed. */
};

KafkaSink *kafka_sink_create(KafkaStore *store)
{
    KafkaSink *sink = NEW(KafkaSink);
    sink->context.store = store;
    pthread_mutex_init(&sink->lock, NULL);
    if (store->id != 0 && ledger_exists(store->environment->data_dir, store->id))
        sink->transactional = courier_start(&sink->context, true, true);
    return sink;
}

void kafka_sink_destroy(KafkaSink *sink)
{
    sink->context.is_closing = true;
    courier_stop(sink->transactional);
    courier_stop(sink->plain);
    pthread_mutex_destroy(&sink->lock);
    free(sink);
}

void kafka_sink_open_topic(KafkaTopic *topic, const Properties *properties)
{
    int choice = properties_choice(properties, COMPRESSION_PROPERTY, kafka_compressions, -1);
    topic->compression = choice < 0 ? NULL : kafka_compressions[choice];
}

static Guarantee guarantee_for(KafkaStore *store, const Append *append)
{
    if (append->guarantee != GUARANTEE_UNSTATED)
        return append->guarantee;
    Property property = {GUARANTEE_PROPERTY, kafka_setting(store, GUARANTEE_PROPERTY)};
    Guarantee guarantee =
        guarantee_of(&(Properties){&property, property.value != NULL}, GUARANTEE_EXACTLY_ONCE);
    free((char *)property.value);
    return guarantee;
}

void kafka_sink_append(Store *base, Append *append)
{
    KafkaStore *store = (KafkaStore *)base;
    KafkaSink *sink = store->sink;
    INVARIANT(store->id != 0);
    bool is_transactional = guarantee_for(store, append) == GUARANTEE_EXACTLY_ONCE;
    Courier **courier = is_transactional ? &sink->transactional : &sink->plain;
    pthread_mutex_lock(&sink->lock);
    if (*courier == NULL)
        *courier = courier_start(&sink->context, is_transactional, false);
    pthread_mutex_unlock(&sink->lock);
    courier_submit(*courier, append);
}
