/* The BLACKHOLE store: takes any write and keeps nothing. */
#include "stores/classes.h"

static Store *open_store(const StoreEnvironment *environment UNUSED, const StoreSpec *spec UNUSED,
                         Error *err UNUSED)
{
    Store *store = NEW(Store);
    store->class = &blackhole_store_class;
    return store;
}

static void close_store(Store *store)
{
    free(store);
}

static Topic *open_topic(Store *store, const TopicSpec *spec, Error *err UNUSED)
{
    Topic *topic = NEW(Topic);
    *topic = (Topic){store, memory_strdup(spec->name)};
    return topic;
}

static void close_topic(Topic *topic)
{
    free(topic->name);
    free(topic);
}

static void discard(Store *store UNUSED, Append *append)
{
    append->done(append, NULL);
}

const StoreClass blackhole_store_class = {
    .name = "BLACKHOLE",
    .store_properties = no_store_properties,
    .topic_properties = no_store_properties,
    .keeps_tombstones = true,
    .discards = true,
    .open = open_store,
    .close = close_store,
    .open_topic = open_topic,
    .close_topic = close_topic,
    .append = discard,
};
