#include "stores/kafka/source/groups.h"

#include "base/log.h"

/* Past this many, waiting or under way, one is dropped. Readers announce themselves again. */
#define MOST_ANNOUNCEMENTS 4096
/* librdkafka 2.0.2 frees a request twice if it finds the group's coordinator after the request has
 * timed out. So none is left to time out: long before, its client is destroyed. */
#define TIMEOUT_MS 3600000
#define PATIENCE_US (30 * US_PER_SECOND)

void kafka_announce(Topic *topic, const char *reader, const int64_t *positions, int count)
{
    KafkaSource *source = source_topic_of(topic)->source;
    AnnouncementList refused = {0};
    Announcement announcement = {memory_strdup(reader), rd_kafka_topic_partition_list_new(count)};
    for (int i = 0; i < count; i++)
        rd_kafka_topic_partition_list_add(announcement.offsets, topic->name, i)->offset =
            positions[i];

    pthread_mutex_lock(&source->lock);
    AnnouncementList *list =
        source->announcements.count < MOST_ANNOUNCEMENTS ? &source->announcements : &refused;
    list_push(list, announcement);
    agent_wake(&source->surveyor);
    pthread_mutex_unlock(&source->lock);
    announcements_deinit(&refused);
}

void announcements_deinit(AnnouncementList *announcements)
{
    list_each (announcement, announcements) {
        free(announcement->group);
        rd_kafka_topic_partition_list_destroy(announcement->offsets);
    }
    list_deinit(announcements);
}

static rd_kafka_resp_err_t outcome_of(rd_kafka_event_t *answer)
{
    rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
    size_t count = 0;
    const rd_kafka_group_result_t **groups =
        code != RD_KAFKA_RESP_ERR_NO_ERROR
            ? NULL
            : rd_kafka_AlterConsumerGroupOffsets_result_groups(answer, &count);
    const rd_kafka_topic_partition_list_t *offsets =
        count == 0 ? NULL : rd_kafka_group_result_partitions(groups[0]);
    return offsets != NULL && offsets->cnt > 0 ? offsets->elems[0].err : code;
}

static void take_answers(Announcer *self, const KafkaSource *source)
{
    for (rd_kafka_event_t *answer; (answer = rd_kafka_queue_poll(self->answers, 0)) != NULL;) {
        rd_kafka_resp_err_t code = outcome_of(answer);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR && !self->has_warned)
            log_warning("store \"%s\": could not commit offsets to a query's consumer group: %s",
                        source->store->name, rd_kafka_err2str(code));
        self->has_warned |= code != RD_KAFKA_RESP_ERR_NO_ERROR;
        self->under_way--;
        rd_kafka_event_destroy(answer);
    }
}

static void send_announcement(Announcer *self, rd_kafka_t *client, const Announcement *announcement)
{
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS);
    char ignored[1];
    rd_kafka_AdminOptions_set_request_timeout(options, TIMEOUT_MS, ignored, sizeof ignored);
    rd_kafka_AlterConsumerGroupOffsets_t *request =
        rd_kafka_AlterConsumerGroupOffsets_new(announcement->group, announcement->offsets);
    rd_kafka_AlterConsumerGroupOffsets(client, &request, 1, options, self->answers);
    rd_kafka_AlterConsumerGroupOffsets_destroy(request);
    rd_kafka_AdminOptions_destroy(options);
    self->under_way++;
}

void announcer_tend(Announcer *self, KafkaSource *source, rd_kafka_t *client)
{
    if (self->answers == NULL)
        self->answers = rd_kafka_queue_new(client);
    take_answers(self, source);
    if (self->under_way > 0) /* So that no commit overtakes an earlier one. */
        return;
    pthread_mutex_lock(&source->lock);
    AnnouncementList due = source->announcements;
    source->announcements = (AnnouncementList){0};
    pthread_mutex_unlock(&source->lock);
    list_each (announcement, &due)
        send_announcement(self, client, announcement);
    announcements_deinit(&due);
    self->sent_us = clock_steady_us();
}

bool announcer_is_stuck(const Announcer *self)
{
    return self->under_way > 0 && clock_steady_us() - self->sent_us > PATIENCE_US;
}

void announcer_deinit(Announcer *self)
{
    if (self->answers != NULL)
        rd_kafka_queue_destroy(self->answers);
    *self = (Announcer){0};
}
