/* The thread that keeps the extents of a store's topics: every second for those that are followed,
 * and at once for those that are wanted.
 *
 * A transaction becomes readable a moment after its commit has returned. So a wanted extent is
 * known only when the stable ends have reached where the logs ended at the want. A transaction that
 * stays open is not waited for. */
#include "stores/kafka/source/groups.h"
#include "stores/kafka/source/offsets.h"

#define INTERVAL_US US_PER_SECOND
#define RETRY_US (100 * US_PER_MS)
/* Leaders move, and news of a topic spreads, in less than this. So a fault counts only after it. */
#define PATIENCE_US (3 * US_PER_SECOND)
#define SETTLING_US (2 * US_PER_SECOND)
#define SEEK_LIFE_US (30 * US_PER_SECOND)

/* The surveyor's side of a topic. */
typedef struct Subject {
    SourceTopic *topic;
    rd_kafka_topic_t *handles[SIGHT_COUNT];
    int64_t surveyed_us, due_us;
    int64_t troubled_us; /* Since when surveys have failed; else 0. */
    int64_t settling_us; /* When the logs ended at `log_ends`; 0 if nobody waits for that. */
    List(int64_t) log_ends;
} Subject;

/* One look at a topic. */
typedef struct Survey {
    Question question;
    Subject *subject;
    bool begins_settling;
    uint64_t doubts;
    int64_t *ends_before; /* As they were known before it. */
    size_t count_before;
    int64_t *starts, *ends;
} Survey;

typedef struct Surveyor {
    KafkaSource *source;
    uint64_t settings_version;
    Asker asker;
    Announcer announcer;
    List(Subject) subjects;

    Arena arena; /* For the surveys at hand, which began at `now_us`. */
    int64_t now_us;
    List(Survey) surveys;
} Surveyor;

static bool is_wanted(const SourceTopic *topic)
{
    return topic->wanted_us > topic->news.known_us;
}

static void forget_old_seeks(SourceTopic *topic, int64_t now_us)
{
    for (size_t i = topic->seeks.count; i-- > 0;) {
        if (now_us - topic->seeks.items[i].wanted_us > SEEK_LIFE_US) {
            list_deinit(&topic->seeks.items[i].positions);
            list_remove(&topic->seeks, i);
        }
    }
}

static bool is_of_interest(const SourceTopic *topic, int64_t now_us)
{
    return is_wanted(topic) || (topic->followed_us > 0 && now_us - topic->followed_us < LAPSE_US);
}

static void adopt_topic(Surveyor *self, SourceTopic *topic)
{
    list_each (subject, &self->subjects)
        if (subject->topic == topic)
            return;
    topic->references++;
    list_push(&self->subjects, (Subject){topic});
}

static void drop_subject(Surveyor *self, size_t index)
{
    Subject *subject = &self->subjects.items[index];
    for (int sight = 0; sight < SIGHT_COUNT; sight++)
        if (subject->handles[sight] != NULL)
            rd_kafka_topic_destroy(subject->handles[sight]);
    list_deinit(&subject->log_ends);
    kafka_source_close_topic(subject->topic);
    list_remove(&self->subjects, index);
}

static void drop_idle_subjects(Surveyor *self)
{
    for (size_t i = self->subjects.count; i-- > 0;) {
        pthread_mutex_lock(&self->source->lock);
        bool is_idle = !is_of_interest(self->subjects.items[i].topic, self->now_us);
        pthread_mutex_unlock(&self->source->lock);
        if (is_idle && self->now_us >= self->subjects.items[i].due_us)
            drop_subject(self, i);
    }
}

static int64_t due_time(const Subject *subject)
{
    const SourceTopic *topic = subject->topic;
    if (subject->troubled_us != 0 || subject->settling_us != 0)
        return subject->due_us;
    if (is_wanted(topic))
        return 0;
    return topic->doubts_surveyed != topic->doubts ? subject->surveyed_us + RETRY_US
                                                   : subject->due_us;
}

static void begin_survey(Surveyor *self, Subject *subject)
{
    const SourceTopic *topic = subject->topic;
    size_t count = topic->partitions.count;
    Survey survey = {{topic->name},
                     subject,
                     is_wanted(topic) && subject->settling_us == 0,
                     topic->doubts,
                     ARENA_ARRAY(&self->arena, int64_t, count),
                     count};
    for (size_t i = 0; i < count; i++)
        survey.ends_before[i] = topic->partitions.items[i].end;
    list_push_in(&self->arena, &self->surveys, survey);
}

/* Returns when the next of the others is due. */
static int64_t choose_surveys(Surveyor *self)
{
    int64_t next_us = self->now_us + INTERVAL_US;
    pthread_mutex_lock(&self->source->lock);
    self->now_us = clock_steady_us(); /* Under the lock, so that it follows every want. */
    list_each (topic, &self->source->topics) {
        forget_old_seeks(*topic, self->now_us);
        if (is_of_interest(*topic, self->now_us))
            adopt_topic(self, *topic);
    }
    list_each (subject, &self->subjects) {
        if (due_time(subject) <= self->now_us)
            begin_survey(self, subject);
        else
            next_us = MIN(next_us, due_time(subject));
    }
    pthread_mutex_unlock(&self->source->lock);
    return next_us;
}

static void note_log_ends(const Survey *survey, int64_t now_us)
{
    Subject *subject = survey->subject;
    if (!survey->begins_settling || survey->question.code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return;
    subject->settling_us = now_us;
    subject->log_ends.count = 0;
    for (int i = 0; i < survey->question.partition_count; i++)
        list_push(&subject->log_ends, survey->question.offsets[i]);
}

static void ask_brokers(Surveyor *self)
{
    Questions all = {0}, wanted = {0};
    list_each (survey, &self->surveys) {
        rd_kafka_topic_t **handles = survey->subject->handles;
        for (int sight = 0; sight < SIGHT_COUNT; sight++)
            if (handles[sight] == NULL)
                handles[sight] =
                    rd_kafka_topic_new(self->asker.clients[sight], survey->question.name, NULL);
        list_push_in(&self->arena, &all, &survey->question);
        if (survey->begins_settling)
            list_push_in(&self->arena, &wanted, &survey->question);
    }
    ask_partitions(&self->asker, SIGHT_COMMITTED, &all);
    ask_partitions(&self->asker, SIGHT_UNCOMMITTED, &wanted);
    ask_offsets(&self->asker, SIGHT_UNCOMMITTED, &wanted, RD_KAFKA_OFFSET_END, &self->arena);
    list_each (survey, &self->surveys)
        note_log_ends(survey, self->now_us);
    ask_offsets(&self->asker, SIGHT_COMMITTED, &all, RD_KAFKA_OFFSET_BEGINNING, &self->arena);
    list_each (survey, &self->surveys)
        survey->starts = survey->question.offsets;
    ask_offsets(&self->asker, SIGHT_COMMITTED, &all, RD_KAFKA_OFFSET_END, &self->arena);
    list_each (survey, &self->surveys)
        survey->ends = survey->question.offsets;
}

static bool has_settled(const Survey *survey, int64_t now_us)
{
    const Subject *subject = survey->subject;
    bool reached = true;
    for (int i = 0; i < MIN(survey->question.partition_count, (int)subject->log_ends.count); i++)
        reached = reached && survey->ends[i] >= subject->log_ends.items[i];
    return subject->settling_us != 0 && (reached || now_us - subject->settling_us >= SETTLING_US);
}

static bool has_gone_back(const Survey *survey)
{
    const SourceTopic *topic = survey->subject->topic;
    for (size_t i = 0; i < survey->count_before; i++) {
        const PartitionState *partition = &topic->partitions.items[i];
        if (i >= (size_t)survey->question.partition_count
                ? partition->exists
                : survey->ends[i] < survey->ends_before[i] || survey->starts[i] < partition->start)
            return true;
    }
    return false;
}

static void take_extent(const Survey *survey)
{
    SourceTopic *topic = survey->subject->topic;
    size_t count = (size_t)survey->question.partition_count;
    bool went_back = has_gone_back(survey);
    if (went_back)
        source_topic_doubt(topic);
    while (topic->partitions.count < count)
        list_push(&topic->partitions,
                  (PartitionState){memory_printf("%zu", topic->partitions.count)});
    for (size_t i = 0; i < topic->partitions.count; i++) {
        PartitionState *partition = &topic->partitions.items[i];
        partition->exists = i < count;
        partition->start = i < count ? survey->starts[i] : 0;
        /* The fetcher may have seen further meanwhile. */
        partition->end = MAX(i < count ? survey->ends[i] : 0, went_back ? 0 : partition->end);
    }
    free(topic->failure);
    topic->failure = NULL;
    topic->doubts_surveyed = survey->doubts;
    topic->news.number++;
    source_topic_reschedule(topic);
}

/* The timestamp of a seek that was wanted before the topic began to settle; else NO_SEEK. */
static int64_t next_seek(const Subject *subject)
{
    int64_t timestamp_us = NO_SEEK;
    pthread_mutex_lock(&subject->topic->source->lock);
    list_each (seek, &subject->topic->seeks)
        if (seek->known_us < MIN(seek->wanted_us, subject->settling_us))
            timestamp_us = seek->timestamp_us;
    pthread_mutex_unlock(&subject->topic->source->lock);
    return timestamp_us;
}

static void answer_seeks(Surveyor *self, Survey *survey)
{
    Question *question = &survey->question;
    for (int64_t timestamp_us; (timestamp_us = next_seek(survey->subject)) != NO_SEEK;) {
        int64_t ms = (MAX(timestamp_us, 0) + US_PER_MS - 1) / US_PER_MS;
        ask_offsets(&self->asker, SIGHT_COMMITTED, &(Questions){&question, 1}, ms, &self->arena);
        if (question->code != RD_KAFKA_RESP_ERR_NO_ERROR)
            return;
        pthread_mutex_lock(&self->source->lock);
        Seek *seek = source_topic_find_seek(survey->subject->topic, timestamp_us);
        seek->known_us = survey->subject->settling_us;
        seek->positions.count = 0;
        for (int i = 0; i < question->partition_count; i++) {
            survey->ends[i] = MAX(survey->ends[i], question->offsets[i]);
            list_push(&seek->positions,
                      question->offsets[i] >= 0 ? question->offsets[i] : survey->ends[i]);
        }
        pthread_mutex_unlock(&self->source->lock);
    }
}

static void take_failure(Subject *subject, int64_t began_us, const Error *err)
{
    SourceTopic *topic = subject->topic;
    int64_t now_us = clock_steady_us();
    if (subject->troubled_us == 0)
        subject->troubled_us = began_us;
    subject->settling_us = 0;
    subject->due_us = now_us + RETRY_US;
    pthread_mutex_lock(&topic->source->lock);
    source_topic_doubt(topic);
    if (now_us - subject->troubled_us >= PATIENCE_US) {
        free(topic->failure);
        topic->failure = memcpy(NEW(Error), err, sizeof *err);
        topic->news =
            (News){topic->news.number + 1, MAX(topic->news.known_us, now_us - PATIENCE_US)};
    }
    pthread_mutex_unlock(&topic->source->lock);
}

static void explain(KafkaStore *store, const Question *question, Error *err)
{
    char *what =
        memory_printf("could not read topic \"%s\" of store \"%s\"", question->name, store->name);
    kafka_fail(store, question->code, what, err);
    if (error_is(err, SQLSTATE_UNDEFINED_TOPIC)) {
        error_set(err, SQLSTATE_UNDEFINED_TOPIC, "%s: it does not exist, or has been deleted",
                  what);
        error_hint(err, "create the topic; a query that had read from it must be created anew");
    }
    free(what);
}

static void end_survey(Surveyor *self, Survey *survey)
{
    Subject *subject = survey->subject;
    const Question *question = &survey->question;
    bool settled =
        question->code == RD_KAFKA_RESP_ERR_NO_ERROR && has_settled(survey, self->now_us);
    if (settled)
        answer_seeks(self, survey);
    if (question->code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        Error err;
        explain(self->source->store, question, &err);
        take_failure(subject, self->now_us, &err);
        return;
    }
    pthread_mutex_lock(&self->source->lock);
    take_extent(survey);
    if (settled)
        subject->topic->news.known_us = MAX(subject->topic->news.known_us, subject->settling_us);
    pthread_mutex_unlock(&self->source->lock);

    subject->settling_us = settled ? 0 : subject->settling_us;
    subject->troubled_us = 0;
    subject->surveyed_us = self->now_us;
    /* On a grid, so that topics are surveyed together. */
    subject->due_us = subject->settling_us == 0
                          ? (self->now_us / INTERVAL_US + 1) * INTERVAL_US
                          : self->now_us + US_PER_MS + (self->now_us - subject->settling_us) / 2;
}

static void run_surveys(Surveyor *self)
{
    Error err;
    bool connected = asker_connect(&self->asker, self->source->store, &err);
    if (connected)
        ask_brokers(self);
    list_each (survey, &self->surveys) {
        if (connected)
            end_survey(self, survey);
        else
            take_failure(survey->subject, self->now_us, &err);
    }
    source_notify(self->source);
}

static void disconnect(Surveyor *self)
{
    while (self->subjects.count > 0)
        drop_subject(self, self->subjects.count - 1);
    announcer_deinit(&self->announcer);
    asker_disconnect(&self->asker);
}

static void tend_clients(Surveyor *self)
{
    uint64_t version = kafka_settings_version(self->source->store);
    if (version != self->settings_version || announcer_is_stuck(&self->announcer))
        disconnect(self);
    self->settings_version = version;
    if (self->asker.clients[SIGHT_UNCOMMITTED] == NULL)
        return;
    asker_poll(&self->asker);
    announcer_tend(&self->announcer, self->source, self->asker.clients[SIGHT_UNCOMMITTED]);
}

void surveyor_run(void *context)
{
    Surveyor self = {context};
    while (!self.source->stopping) {
        self.now_us = clock_steady_us();
        tend_clients(&self);
        drop_idle_subjects(&self);
        int64_t next_us = choose_surveys(&self);
        if (self.surveys.count > 0)
            run_surveys(&self);
        else
            agent_sleep(&self.source->surveyor, next_us);
        memset(&self.surveys, 0, sizeof self.surveys);
        arena_reset(&self.arena);
    }
    disconnect(&self);
    list_deinit(&self.subjects);
    arena_deinit(&self.arena);
}
