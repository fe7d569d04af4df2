/* The thread that owns a store's consumers, and has them do what the schedule says. They join no
 * group: the runtime keeps all positions. */
#include "stores/kafka/source/receiver.h"

#define TICK_US US_PER_SECOND

/* A consumer has one fetch at a time under way with each broker, so a feed that is started may wait
 * this long for one that has found no records. */
#define LIVE_WAIT_MS "100"
#define BACKLOG_WAIT_MS "10"

typedef struct Consumer {
    rd_kafka_t *client; /* NULL until it is first needed. */
    rd_kafka_queue_t *queue;
} Consumer;

typedef struct Fetcher {
    KafkaSource *source;
    uint64_t settings_version;
    Consumer consumers[CONSUMER_COUNT];
    IntakeList intakes;
    Receiver receiver;
    int64_t next_tick_us;
} Fetcher;

static void note_queued(rd_kafka_t *client UNUSED, void *agent)
{
    agent_wake(agent);
}

static rd_kafka_conf_t *configure(KafkaStore *store, const char *wait_ms)
{
    // clang-format off
    const char *const defaults[] = {
        "fetch.wait.max.ms", wait_ms,
        "fetch.error.backoff.ms", "50",
        "fetch.queue.backoff.ms", "10",
        "queued.min.messages", "500000", /* The queue is always drained, and should never fill. */
        NULL,
    };
    const char *const fixed[] = {
        "isolation.level", "read_committed",
        "auto.offset.reset", "error",
        "enable.partition.eof", "true",
        "enable.auto.commit", "false",
        "enable.auto.offset.store", "false",
        "debug", "topic", /* For kafka_source_note_refusal(). */
        NULL,
    };
    // clang-format on
    return kafka_configure(store, RD_KAFKA_CONSUMER, defaults, fixed);
}

static bool connect_consumer(Fetcher *self, int index, Error *err)
{
    Consumer *consumer = &self->consumers[index];
    KafkaStore *store = self->source->store;
    if (consumer->client != NULL)
        return true;
    rd_kafka_conf_t *conf =
        configure(store, index == LIVE_CONSUMER ? LIVE_WAIT_MS : BACKLOG_WAIT_MS);
    consumer->client = kafka_connect_take(store, RD_KAFKA_CONSUMER, conf, err);
    if (consumer->client == NULL)
        return false;
    consumer->queue = rd_kafka_queue_new(consumer->client);
    rd_kafka_queue_cb_event_enable(consumer->queue, note_queued, &self->source->fetcher);
    return true;
}

static bool start_feed(Fetcher *self, Intake *intake, int partition, int index, Error *err)
{
    if (!connect_consumer(self, index, err))
        return false;
    const Consumer *consumer = &self->consumers[index];
    rd_kafka_topic_t **handle = &intake->handles[index];
    if (*handle == NULL)
        *handle = rd_kafka_topic_new(consumer->client, intake->topic->name, NULL);
    int64_t from = intake->partitions.items[partition].of[index].next;
    return (*handle != NULL &&
            rd_kafka_consume_start_queue(*handle, partition, from, consumer->queue) == 0) ||
           kafka_fail(self->source->store, rd_kafka_last_error(), "could not start fetching", err);
}

static void apply_schedule(Fetcher *self, Intake *intake)
{
    for (int partition = 0; (size_t)partition < intake->partitions.count; partition++) {
        for (int index = 0; index < CONSUMER_COUNT; index++) {
            Feed *feed = &intake->partitions.items[partition].of[index];
            if (feed->is_running && (!feed->is_on || feed->has_moved)) {
                rd_kafka_consume_stop(intake->handles[index], partition);
                feed->is_running = false;
            }
            Error err;
            if (feed->is_on && !feed->is_running &&
                !start_feed(self, intake, partition, index, &err))
                intake_fail_feed(intake, partition, feed, &err);
            feed->is_running = feed->is_on;
            feed->has_moved = false;
        }
    }
}

static void end_intake(Fetcher *self, size_t index)
{
    Intake *intake = &self->intakes.items[index];
    list_each (feeds, &intake->partitions)
        for (int i = 0; i < CONSUMER_COUNT; i++)
            feeds->of[i].is_on = false;
    apply_schedule(self, intake);
    for (int i = 0; i < CONSUMER_COUNT; i++)
        if (intake->handles[i] != NULL)
            rd_kafka_topic_destroy(intake->handles[i]);
    list_deinit(&intake->partitions);
    kafka_source_close_topic(intake->topic);
    list_remove(&self->intakes, index);
}

static void disconnect(Fetcher *self)
{
    while (self->intakes.count > 0)
        end_intake(self, self->intakes.count - 1);
    for (int i = 0; i < CONSUMER_COUNT; i++) {
        Consumer *consumer = &self->consumers[i];
        if (consumer->client == NULL)
            continue;
        rd_kafka_queue_cb_event_enable(consumer->queue, NULL, NULL);
        rd_kafka_queue_destroy(consumer->queue);
        rd_kafka_destroy(consumer->client);
        *consumer = (Consumer){0};
    }
}

static Intake *intake_of(Fetcher *self, SourceTopic *topic)
{
    list_each (intake, &self->intakes)
        if (intake->topic == topic)
            return intake;
    topic->references++;
    list_push(&self->intakes, (Intake){topic});
    return &self->intakes.items[self->intakes.count - 1];
}

/* On a tick, time alone may have changed what is to be done. */
static void schedule(Fetcher *self, bool is_tick)
{
    KafkaSource *source = self->source;
    int64_t now_us = clock_steady_us();
    size_t backlogs = 0;
    pthread_mutex_lock(&source->lock);
    list_each (topic, &source->topics)
        if ((*topic)->needs_schedule || (is_tick && (*topic)->leases.count > 0))
            schedule_topic(intake_of(self, *topic), now_us);
    list_each (intake, &self->intakes)
        backlogs += intake->backlogs;
    source->allowance = schedule_allowance(backlogs);
    pthread_mutex_unlock(&source->lock);

    for (size_t i = self->intakes.count; i-- > 0;) {
        if (is_tick && !self->intakes.items[i].has_readers)
            end_intake(self, i);
        else
            apply_schedule(self, &self->intakes.items[i]);
    }
}

/* The new settings may lead to another cluster, whose topics only share their names. */
static void leave_cluster(Fetcher *self)
{
    disconnect(self);
    pthread_mutex_lock(&self->source->lock);
    list_each (topic, &self->source->topics)
        source_topic_doubt(*topic);
    pthread_mutex_unlock(&self->source->lock);
}

static void tick(Fetcher *self)
{
    uint64_t version = kafka_settings_version(self->source->store);
    if (version != self->settings_version)
        leave_cluster(self);
    self->settings_version = version;
    for (int i = 0; i < CONSUMER_COUNT; i++)
        if (self->consumers[i].client != NULL)
            rd_kafka_poll(self->consumers[i].client, 0);
    self->next_tick_us = clock_steady_us() + TICK_US;
}

void fetcher_run(void *context)
{
    Fetcher self = {context, .receiver.intakes = &self.intakes};
    self.settings_version = kafka_settings_version(self.source->store);
    while (!self.source->stopping) {
        bool is_tick = clock_steady_us() >= self.next_tick_us ||
                       kafka_settings_version(self.source->store) != self.settings_version;
        if (is_tick)
            tick(&self);
        schedule(&self, is_tick);
        for (int i = 0; i < CONSUMER_COUNT; i++) {
            const Consumer *consumer = &self.consumers[i];
            if (consumer->client != NULL &&
                receiver_drain(&self.receiver, i, consumer->client, consumer->queue))
                source_notify(self.source);
        }
        agent_sleep(&self.source->fetcher, self.next_tick_us);
    }
    disconnect(&self);
    receiver_deinit(&self.receiver);
    list_deinit(&self.intakes);
}
