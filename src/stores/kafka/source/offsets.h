/* Asks the brokers about the partitions of many topics at once. These calls wait, for two seconds
 * at most for each request. Thread: the surveyor. */
#pragma once

#include "base/list.h"
#include "stores/kafka/kafka.h"

/* A client sees offsets at one isolation level, so there is one for each. */
typedef enum Sight {
    SIGHT_COMMITTED,
    SIGHT_UNCOMMITTED,
    SIGHT_COUNT,
} Sight;

typedef struct Asker {
    rd_kafka_t *clients[SIGHT_COUNT];
    bool has_broker; /* As far as is known. */
} Asker;

/* A question about one topic, and its answer. */
typedef struct Question {
    const char *name;
    rd_kafka_resp_err_t code; /* Once it is set, the topic is left out. */
    int partition_count;
    int64_t *offsets; /* The last that were asked for. */
} Question;

typedef List(Question *) Questions;

/* Makes the clients, unless they exist. */
MUST_CHECK bool asker_connect(Asker *asker, KafkaStore *store, Error *err);
/* Serves the clients' queues. Never waits. */
void asker_poll(Asker *asker);
void asker_disconnect(Asker *asker);
/* Counts the topics' partitions, and has the client learn their leaders. The caller holds a handle
 * to each topic in that client. */
void ask_partitions(Asker *asker, Sight sight, const Questions *questions);
/* `when` is in epoch milliseconds, or RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END. Where no
 * record is that late, the offset is negative. */
void ask_offsets(Asker *asker, Sight sight, const Questions *questions, int64_t when, Arena *arena);
