/* The life of a source and its topics, and what it knows of their extents. */
#include "stores/kafka/source/groups.h"
#include "stores/kafka/source/shared.h"

static void clear_woken(void *context)
{
    ((Agent *)context)->woken = false;
}

void agent_wake(Agent *agent)
{
    if (agent->mailbox != NULL && !atomic_exchange(&agent->woken, true))
        mailbox_post(agent->mailbox, clear_woken, agent);
}

void agent_sleep(Agent *agent, int64_t deadline_us)
{
    mailbox_serve(agent->mailbox, deadline_us);
}

static void start_agents(KafkaSource *source)
{
    if (source->fetcher.mailbox != NULL)
        return;
    source->fetcher.mailbox = mailbox_create((Callback){0});
    source->surveyor.mailbox = mailbox_create((Callback){0});
    source->fetcher.thread = thread_start("kafka fetcher", THREAD_OTHER, fetcher_run, source);
    source->surveyor.thread = thread_start("kafka surveyor", THREAD_OTHER, surveyor_run, source);
}

KafkaSource *kafka_source_create(KafkaStore *store)
{
    KafkaSource *source = NEW(KafkaSource);
    source->store = store;
    source->allowance = BLOCK_SIZE;
    pthread_mutex_init(&source->lock, NULL);
    return source;
}

void kafka_source_destroy(KafkaSource *source)
{
    if (source == NULL)
        return;
    source->stopping = true;
    if (source->fetcher.mailbox != NULL) {
        agent_wake(&source->fetcher);
        agent_wake(&source->surveyor);
        pthread_join(source->fetcher.thread, NULL);
        pthread_join(source->surveyor.thread, NULL);
        mailbox_destroy(source->fetcher.mailbox);
        mailbox_destroy(source->surveyor.mailbox);
    }
    announcements_deinit(&source->announcements);
    list_deinit(&source->topics);
    pthread_mutex_destroy(&source->lock);
    free(source);
}

void source_notify(const KafkaSource *source)
{
    if (!source->stopping)
        callback_run(source->store->environment->on_append);
}

SourceTopic *kafka_source_open_topic(KafkaSource *source, const char *name)
{
    SourceTopic *topic = NULL;
    pthread_mutex_lock(&source->lock);
    list_each (known, &source->topics)
        if (strcmp((*known)->name, name) == 0)
            topic = *known;
    if (topic == NULL) {
        topic = NEW(SourceTopic);
        *topic = (SourceTopic){source, memory_strdup(name)};
        list_push(&source->topics, topic);
    }
    topic->references++;
    pthread_mutex_unlock(&source->lock);
    return topic;
}

void source_topic_release(SourceTopic *topic)
{
    KafkaSource *source = topic->source;
    if (--topic->references > 0)
        return;
    size_t index = 0;
    while (source->topics.items[index] != topic)
        index++;
    list_remove(&source->topics, index);

    list_each (partition, &topic->partitions) {
        cache_sweep(&partition->cache);
        list_deinit(&partition->cache);
        free(partition->fault);
        free(partition->name);
    }
    list_each (seek, &topic->seeks)
        list_deinit(&seek->positions);
    list_deinit(&topic->partitions);
    list_deinit(&topic->seeks);
    list_deinit(&topic->leases);
    free(topic->failure);
    free(topic->name);
    free(topic);
}

void kafka_source_close_topic(SourceTopic *topic)
{
    KafkaSource *source = topic->source;
    pthread_mutex_lock(&source->lock);
    source_topic_release(topic);
    pthread_mutex_unlock(&source->lock);
}

void source_topic_reschedule(SourceTopic *topic)
{
    topic->needs_schedule = true;
    agent_wake(&topic->source->fetcher);
}

void source_topic_doubt(SourceTopic *topic)
{
    topic->doubts++;
    agent_wake(&topic->source->surveyor);
    source_topic_reschedule(topic);
}

void kafka_source_note_refusal(KafkaSource *source, const char *line)
{
    pthread_mutex_lock(&source->lock);
    list_each (topic, &source->topics) {
        const char *found = strstr(line, (*topic)->name);
        if (found != NULL && found[strlen((*topic)->name)] == ' ')
            source_topic_doubt(*topic);
    }
    pthread_mutex_unlock(&source->lock);
}

Seek *source_topic_find_seek(const SourceTopic *topic, int64_t timestamp_us)
{
    list_each (seek, &topic->seeks)
        if (seek->timestamp_us == timestamp_us)
            return seek;
    return NULL;
}

static News follow(Topic *base)
{
    SourceTopic *topic = source_topic_of(base);
    int64_t now_us = clock_steady_us();
    pthread_mutex_lock(&topic->source->lock);
    start_agents(topic->source);
    topic->followed_us = now_us;
    leases_tend(topic, now_us);
    News news = topic->news;
    pthread_mutex_unlock(&topic->source->lock);
    return news;
}

static void want_survey(SourceTopic *topic, int64_t since_us)
{
    if (since_us <= topic->wanted_us)
        return;
    topic->wanted_us = since_us;
    agent_wake(&topic->source->surveyor);
}

static bool learn_seek(SourceTopic *topic, int64_t since_us, int64_t timestamp_us)
{
    if (source_topic_find_seek(topic, timestamp_us) == NULL)
        list_push(&topic->seeks, (Seek){timestamp_us});
    Seek *seek = source_topic_find_seek(topic, timestamp_us);
    if (seek->wanted_us < since_us) {
        seek->wanted_us = clock_steady_us();
        want_survey(topic, seek->wanted_us);
    }
    return seek->known_us >= since_us || topic->failure != NULL;
}

static bool learn(Topic *base, int64_t since_us, int64_t timestamp_us)
{
    SourceTopic *topic = source_topic_of(base);
    pthread_mutex_lock(&topic->source->lock);
    start_agents(topic->source);
    want_survey(topic, since_us);
    bool known = (timestamp_us == NO_SEEK || learn_seek(topic, since_us, timestamp_us)) &&
                 topic->news.known_us >= since_us;
    pthread_mutex_unlock(&topic->source->lock);
    return known;
}

static bool check_answer(const SourceTopic *topic, bool has_answer, Error *err)
{
    if (topic->failure != NULL) {
        *err = *topic->failure;
        return false;
    }
    return has_answer ||
           error_set(err, SQLSTATE_CONNECTION_FAILURE,
                     "the broker has yet to give the offsets of topic \"%s\"", topic->name);
}

bool kafka_extent(Topic *base, Arena *arena, Extent *out, Error *err)
{
    SourceTopic *topic = source_topic_of(base);
    pthread_mutex_lock(&topic->source->lock);
    bool ok = check_answer(topic, topic->partitions.count > 0, err);
    int count = ok ? (int)topic->partitions.count : 0;
    *out = (Extent){ARENA_ARRAY(arena, Partition, count), count, NO_WATERMARK};
    for (int i = 0; i < count; i++) {
        const PartitionState *partition = &topic->partitions.items[i];
        out->partitions[i] = (Partition){partition->name, 0, partition->start, partition->end};
    }
    pthread_mutex_unlock(&topic->source->lock);
    return ok;
}

bool kafka_seek(Topic *base, int partition, int64_t timestamp_us, int64_t *out, Error *err)
{
    SourceTopic *topic = source_topic_of(base);
    pthread_mutex_lock(&topic->source->lock);
    const Seek *seek = source_topic_find_seek(topic, timestamp_us);
    bool ok = check_answer(topic, seek != NULL && seek->known_us > 0, err);
    if (ok) /* A partition that has been added since holds only new records. */
        *out = (size_t)partition < seek->positions.count ? seek->positions.items[partition] : 0;
    pthread_mutex_unlock(&topic->source->lock);
    return ok;
}

const RemoteClass kafka_remote_class = {follow, learn, kafka_lease, kafka_release, kafka_announce};
