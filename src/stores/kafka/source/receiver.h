/* Moves what a consumer has fetched into the caches. A record is copied once, which frees
 * librdkafka's buffers at once and gives decoders their padding. Thread: the fetcher. */
#pragma once

#include "stores/kafka/source/schedule.h"

typedef List(Intake) IntakeList;

/* Starts zeroed but for `intakes`. */
typedef struct Receiver {
    const IntakeList *intakes;
    int consumer;
    bool has_news;

    /* The run of records at hand, which are of one partition. */
    Intake *intake;
    int partition;
    Feed *feed;
    Block *block;
    Buffer headers;
} Receiver;

/* Takes all that is in the consumer's queue, without waiting. Returns whether there was any. */
bool receiver_drain(Receiver *receiver, int consumer, rd_kafka_t *client, rd_kafka_queue_t *queue);
void receiver_deinit(Receiver *receiver);
/* Turns a feed off, and leaves the cause for the readers that need its next record. */
void intake_fail_feed(Intake *intake, int partition, Feed *feed, const Error *err);
