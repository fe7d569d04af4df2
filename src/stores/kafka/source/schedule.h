/* Decides what each of a store's few consumers fetches.
 *
 * A consumer reads a partition at one place, its feed. One consumer serves the ends of partitions,
 * where it waits for new records, so readers that have caught up never queue behind a backlog. The
 * others serve backlogs, in turns if there are more of those. A feed is stopped when its readers
 * have their allowance, and started again when they have used half. That is the only flow control:
 * librdkafka's own would pause for a second at a time. */
#pragma once

#include "stores/kafka/source/shared.h"

#define LIVE_CONSUMER 0
#define CONSUMER_COUNT 3

typedef struct Feed {
    bool is_on;
    bool is_running; /* librdkafka has been told. */
    bool has_moved;  /* It must be told anew. */
    int64_t next;    /* The position up to which it has filled the cache. */
    size_t fetched;  /* Since it was started. */
} Feed;

typedef struct Feeds {
    Feed of[CONSUMER_COUNT];
    int64_t end; /* Of the partition, when they were last scheduled. */
} Feeds;

/* The fetcher's side of a topic. */
typedef struct Intake {
    SourceTopic *topic;
    List(Feeds) partitions;
    rd_kafka_topic_t *handles[CONSUMER_COUNT];
    uint64_t doubts; /* The topic's, when it was last scheduled. */
    size_t backlogs; /* Roughly, how many places have records ahead of them. */
    bool has_readers, keeps_headers;
} Intake;

/* Turns feeds on and off, and frees what no reader is near. Under the lock. */
void schedule_topic(Intake *intake, int64_t now_us);
/* The allowance that keeps this many backlogs within the store's share of memory. */
size_t schedule_allowance(size_t backlogs);
