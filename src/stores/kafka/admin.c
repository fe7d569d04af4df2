/* Lists, describes, creates, changes and drops topics. A change returns once the broker shows it,
 * so that the next statement sees it. */
#include "stores/kafka/visit.h"

#include "base/clock.h"
#include "base/log.h"

#define MAX_NAME_LENGTH 249
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define SETTING_PREFIX "kafka.topic."
#define BROKER_DEFAULT (-1)
#define RETRY_US (10 * US_PER_MS)
#define SETTINGS_DELAY_US US_PER_SECOND

typedef struct Shape {
    int partitions, replicas; /* Or BROKER_DEFAULT. */
    Properties settings;      /* By Kafka's names. */
} Shape;

bool kafka_check_topic_name(const char *name, Error *err)
{
    size_t length = strspn(name, NAME_CHARACTERS);
    if (name[length] == '\0' && length >= 1 && length <= MAX_NAME_LENGTH &&
        strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "\"%s\" cannot name a Kafka topic", name);
    return error_hint(err, "use up to %d ASCII letters, digits, dots, dashes and underscores",
                      MAX_NAME_LENGTH);
}

static bool read_count(const Properties *properties, const char *name, const char *synonym,
                       int *out, Error *err)
{
    *out = (int)properties_integer(properties, name,
                                   properties_integer(properties, synonym, BROKER_DEFAULT));
    return properties_integer(properties, synonym, *out) == *out ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "properties \"%s\" and \"%s\" differ",
                     name, synonym);
}

static bool read_shape(const Properties *properties, Arena *arena, Shape *out, Error *err)
{
    *out = (Shape){0};
    list_each (property, properties)
        if (slice_starts_with(slice_of(property->name), slice_of(SETTING_PREFIX)))
            properties_set(&out->settings, arena, property->name + strlen(SETTING_PREFIX),
                           property->value);
    return read_count(properties, "topic.partitions", "kafka.partitions", &out->partitions, err) &&
           read_count(properties, "topic.replicas", "kafka.replicas", &out->replicas, err);
}

/* Valid until the next look. */
static const rd_kafka_metadata_topic_t *find(Visit *visit, const char *name, Error *err)
{
    if (!visit_look(visit, err))
        return NULL;
    const rd_kafka_metadata_topic_t *topic = visit_topic(visit, name);
    if (topic == NULL)
        error_set(err, SQLSTATE_UNDEFINED_TOPIC, "topic \"%s\" does not exist in store \"%s\"",
                  name, visit->store->name);
    return topic;
}

/* Until the topic has at least so many partitions; or, for 0, until it is gone. */
static bool await_partitions(Visit *visit, const char *name, int count, Error *err)
{
    while (visit_look(visit, err)) {
        const rd_kafka_metadata_topic_t *topic = visit_topic(visit, name);
        if (topic == NULL ? count == 0 : count > 0 && topic->partition_cnt >= count)
            return true;
        if (clock_steady_us() >= visit->deadline_us)
            return error_set(err, SQLSTATE_CONNECTION_FAILURE,
                             "%s: the broker took the change, but does not show it", visit->what);
        clock_sleep_us(RETRY_US);
    }
    return false;
}

/* For a request about one topic: creating it, adding partitions or deleting it. */
static bool await_result(Visit *visit,
                         const rd_kafka_topic_result_t **(*results_of)(const rd_kafka_event_t *,
                                                                       size_t *),
                         Error *err)
{
    if (!visit_await(visit, err))
        return false;
    size_t count;
    const rd_kafka_topic_result_t **results = results_of(visit->reply, &count);
    return count == 0 || visit_check(visit, rd_kafka_topic_result_error(results[0]),
                                     rd_kafka_topic_result_error_string(results[0]), err);
}

/* Likewise for its settings. */
static const rd_kafka_ConfigResource_t *
await_resource(Visit *visit,
               const rd_kafka_ConfigResource_t **(*results_of)(const rd_kafka_event_t *, size_t *),
               Error *err)
{
    if (!visit_await(visit, err))
        return NULL;
    size_t count;
    const rd_kafka_ConfigResource_t **results = results_of(visit->reply, &count);
    bool ok = count == 0 ? visit_check(visit, RD_KAFKA_RESP_ERR__BAD_MSG, NULL, err)
                         : visit_check(visit, rd_kafka_ConfigResource_error(results[0]),
                                       rd_kafka_ConfigResource_error_string(results[0]), err);
    return ok ? results[0] : NULL;
}

/* Those set on the topic itself, as opposed to the broker's defaults. */
static bool fetch_settings(Visit *visit, const char *name, Properties *out, Error *err)
{
    if (!visit_may_request(visit, err))
        return false;
    rd_kafka_ConfigResource_t *request = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name);
    rd_kafka_DescribeConfigs(visit->client, &request, 1, visit->options, visit->replies);
    rd_kafka_ConfigResource_destroy(request);
    const rd_kafka_ConfigResource_t *resource =
        await_resource(visit, rd_kafka_DescribeConfigs_result_resources, err);
    if (resource == NULL)
        return false;
    size_t count;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resource, &count);
    *out = (Properties){0};
    for (size_t i = 0; i < count; i++) {
        const char *value = rd_kafka_ConfigEntry_value(entries[i]);
        if (value != NULL &&
            rd_kafka_ConfigEntry_source(entries[i]) == RD_KAFKA_CONFIG_SOURCE_DYNAMIC_TOPIC_CONFIG)
            properties_set(out, &visit->arena, rd_kafka_ConfigEntry_name(entries[i]), value);
    }
    return true;
}

static bool check_store(Store *store, Error *err)
{
    Visit visit;
    bool ok = visit_begin(&visit, store, NULL, NULL, err);
    visit_end(&visit);
    if (!ok)
        return false;
    /* Settings that do not go together are found only by making a client. */
    KafkaStore *kafka = (KafkaStore *)store;
    rd_kafka_t *consumer = kafka_connect_take(
        kafka, RD_KAFKA_CONSUMER, kafka_configure(kafka, RD_KAFKA_CONSUMER, NULL, NULL), err);
    if (consumer != NULL)
        rd_kafka_destroy(consumer);
    return consumer != NULL;
}

static int compare_entities(const void *left, const void *right)
{
    return strcmp(((const Entity *)left)->name, ((const Entity *)right)->name);
}

/* Leaves out the broker's own topics. A topic has nothing in it to list. */
static bool list_topics(Store *store, const char *parent, Arena *arena, EntityList *out, Error *err)
{
    Visit visit;
    bool ok = visit_begin(&visit, store, "list", parent, err) &&
              (parent == NULL ? visit_look(&visit, err) : find(&visit, parent, err) != NULL);
    for (int i = 0; ok && parent == NULL && i < visit.metadata->topic_cnt; i++) {
        const char *name = visit.metadata->topics[i].topic;
        if (strcmp(name, "__consumer_offsets") != 0 && strcmp(name, "__transaction_state") != 0 &&
            strcmp(name, "__share_group_state") != 0)
            list_push_in(arena, out, ((Entity){arena_strdup(arena, name), .is_leaf = true}));
    }
    visit_end(&visit);
    if (out->count > 0)
        qsort(out->items, out->count, sizeof(Entity), compare_entities);
    return ok;
}

static bool describe(Visit *visit, const char *name, Arena *arena, Entity *out, Error *err)
{
    const rd_kafka_metadata_topic_t *topic = find(visit, name, err);
    if (topic == NULL)
        return false;
    *out = (Entity){arena_strdup(arena, name), true, topic->partition_cnt,
                    topic->partitions[0].replica_cnt};
    Properties settings;
    if (!fetch_settings(visit, name, &settings, err)) /* The rest is of use without them. */
        return error_is(err, SQLSTATE_NOT_SUPPORTED) ||
               error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE);
    list_each (setting, &settings)
        properties_set(&out->settings, arena,
                       arena_printf(&visit->arena, SETTING_PREFIX "%s", setting->name),
                       setting->value);
    return true;
}

static bool describe_topic(Store *store, const char *name, Arena *arena, Entity *out, Error *err)
{
    Visit visit;
    bool ok = visit_begin(&visit, store, "describe", name, err) &&
              describe(&visit, name, arena, out, err);
    visit_end(&visit);
    return ok;
}

static bool check_count(const char *name, const char *noun, int actual, int wanted, Error *err)
{
    return wanted == BROKER_DEFAULT || wanted == actual ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "topic \"%s\" has %d %s%s, not %d",
                     name, actual, noun, actual == 1 ? "" : "s", wanted);
}

static bool check_agrees(const rd_kafka_metadata_topic_t *topic, const Shape *shape, Error *err)
{
    return check_count(topic->topic, "partition", topic->partition_cnt, shape->partitions, err) &&
           check_count(topic->topic, "replica", topic->partitions[0].replica_cnt, shape->replicas,
                       err);
}

static bool request_creation(Visit *visit, const char *name, const Shape *shape, Error *err)
{
    if (!visit_may_request(visit, err))
        return false;
    char cause[256];
    rd_kafka_NewTopic_t *request =
        rd_kafka_NewTopic_new(name, shape->partitions, shape->replicas, cause, sizeof cause);
    if (request == NULL)
        return visit_check(visit, RD_KAFKA_RESP_ERR__INVALID_ARG, cause, err);
    list_each (setting, &shape->settings)
        rd_kafka_NewTopic_set_config(request, setting->name, setting->value);
    rd_kafka_CreateTopics(visit->client, &request, 1, visit->options, visit->replies);
    rd_kafka_NewTopic_destroy(request);
    return await_result(visit, rd_kafka_CreateTopics_result_topics, err);
}

/* A broker without admin calls may still make a topic that a producer names. */
static bool create_by_naming(Visit *visit, const char *name, Error *err)
{
    log_warning("store \"%s\" cannot be told how to make topic \"%s\", so its defaults apply",
                visit->store->name, name);
    rd_kafka_topic_t *named = rd_kafka_topic_new(visit->client, name, NULL);
    if (named == NULL)
        return visit_check(visit, rd_kafka_last_error(), NULL, err);
    bool ok = visit_look_at(visit, named, err);
    rd_kafka_topic_destroy(named);
    return ok;
}

static bool create(Visit *visit, const char *name, const Shape *shape, bool may_exist, Error *err)
{
    if (!visit_look(visit, err))
        return false;
    if (visit_topic(visit, name) == NULL) {
        if (request_creation(visit, name, shape, err))
            return await_partitions(visit, name, 1, err);
        if (error_is(err, SQLSTATE_NOT_SUPPORTED))
            return create_by_naming(visit, name, err) && await_partitions(visit, name, 1, err);
        /* Another client may have come first. */
        if (!error_is(err, SQLSTATE_DUPLICATE_OBJECT) || !await_partitions(visit, name, 1, err))
            return false;
    }
    if (may_exist)
        return check_agrees(visit_topic(visit, name), shape, err);
    return error_set(err, SQLSTATE_DUPLICATE_OBJECT, "topic \"%s\" already exists in store \"%s\"",
                     name, visit->store->name);
}

static bool create_topic(Store *store, const char *name, const Properties *properties,
                         bool may_exist, Error *err)
{
    Visit visit;
    Shape shape;
    bool ok = visit_begin(&visit, store, "create", name, err) &&
              read_shape(properties, &visit.arena, &shape, err) &&
              create(&visit, name, &shape, may_exist, err);
    visit_end(&visit);
    return ok;
}

static bool shows_all(const Properties *settings, const Properties *changes)
{
    list_each (change, changes)
        if (strcmp(properties_text(settings, change->name, ""), change->value) != 0)
            return false;
    return true;
}

/* The request replaces all of a topic's settings, so it repeats those that stay. An empty value
 * goes back to the broker's default. */
static bool change_settings(Visit *visit, const char *name, const Properties *changes, Error *err)
{
    Properties settings;
    if (!fetch_settings(visit, name, &settings, err))
        return false;
    properties_merge(&settings, &visit->arena, changes);
    rd_kafka_ConfigResource_t *request = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name);
    list_each (setting, &settings)
        if (*setting->value != '\0' || properties_text(changes, setting->name, NULL) == NULL)
            rd_kafka_ConfigResource_set_config(request, setting->name, setting->value);
    rd_kafka_AlterConfigs(visit->client, &request, 1, visit->options, visit->replies);
    rd_kafka_ConfigResource_destroy(request);
    if (await_resource(visit, rd_kafka_AlterConfigs_result_resources, err) == NULL)
        return false;
    /* The broker may spell a value its own way, so not seeing it is no failure. */
    int64_t deadline_us = clock_steady_us() + SETTINGS_DELAY_US;
    while (fetch_settings(visit, name, &settings, err) && !shows_all(&settings, changes) &&
           clock_steady_us() < deadline_us)
        clock_sleep_us(RETRY_US);
    return true;
}

static bool add_partitions(Visit *visit, const char *name, int total, Error *err)
{
    if (!visit_may_request(visit, err))
        return false;
    char cause[256];
    rd_kafka_NewPartitions_t *request =
        rd_kafka_NewPartitions_new(name, (size_t)total, cause, sizeof cause);
    if (request == NULL)
        return visit_check(visit, RD_KAFKA_RESP_ERR__INVALID_ARG, cause, err);
    rd_kafka_CreatePartitions(visit->client, &request, 1, visit->options, visit->replies);
    rd_kafka_NewPartitions_destroy(request);
    return await_result(visit, rd_kafka_CreatePartitions_result_topics, err) &&
           await_partitions(visit, name, total, err);
}

static bool update(Visit *visit, const char *name, const Shape *shape, Error *err)
{
    const rd_kafka_metadata_topic_t *topic = find(visit, name, err);
    if (topic == NULL)
        return false;
    if (shape->replicas != BROKER_DEFAULT && shape->replicas != topic->partitions[0].replica_cnt)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "cannot change the number of replicas of topic \"%s\"", name);
    if (shape->partitions != BROKER_DEFAULT && shape->partitions < topic->partition_cnt)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "cannot take partitions away from topic \"%s\", which has %d", name,
                         topic->partition_cnt);
    bool grows = shape->partitions > topic->partition_cnt;
    return (shape->settings.count == 0 || change_settings(visit, name, &shape->settings, err)) &&
           (!grows || add_partitions(visit, name, shape->partitions, err));
}

static bool update_topic(Store *store, const char *name, const Properties *properties, Error *err)
{
    Visit visit;
    Shape shape;
    bool ok = visit_begin(&visit, store, "change", name, err) &&
              read_shape(properties, &visit.arena, &shape, err) &&
              update(&visit, name, &shape, err);
    visit_end(&visit);
    return ok;
}

static bool drop_topic(Store *store, const char *name, Error *err)
{
    Visit visit;
    bool ok = visit_begin(&visit, store, "drop", name, err) && find(&visit, name, err) != NULL &&
              visit_may_request(&visit, err);
    if (ok) {
        rd_kafka_DeleteTopic_t *request = rd_kafka_DeleteTopic_new(name);
        rd_kafka_DeleteTopics(visit.client, &request, 1, visit.options, visit.replies);
        rd_kafka_DeleteTopic_destroy(request);
        ok = await_result(&visit, rd_kafka_DeleteTopics_result_topics, err) &&
             await_partitions(&visit, name, 0, err);
    }
    visit_end(&visit);
    return ok;
}

const EntityClass kafka_entity_class = {check_store,  list_topics,  describe_topic,
                                        create_topic, update_topic, drop_topic};
