/* Commits queries' positions to consumer groups, for outside monitors. Nothing reads them back, so
 * a commit that fails is only logged. They are made as an administrator would, by one client for
 * all groups. */
#pragma once

#include "stores/kafka/source/shared.h"

void kafka_announce(Topic *topic, const char *reader, const int64_t *positions, int count);
void announcements_deinit(AnnouncementList *announcements);

/* Starts zeroed. Thread: the surveyor. */
typedef struct Announcer {
    rd_kafka_queue_t *answers;
    size_t under_way;
    int64_t sent_us;
    bool has_warned;
} Announcer;

/* Sends what has been announced, and takes the answers that have come. Never waits. */
void announcer_tend(Announcer *announcer, KafkaSource *source, rd_kafka_t *client);
/* Whether answers are so late that its client must be destroyed. */
bool announcer_is_stuck(const Announcer *announcer);
/* Before the client is destroyed. */
void announcer_deinit(Announcer *announcer);
