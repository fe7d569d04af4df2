/* What a store keeps for making clients and explaining their failures. Thread: any. */
#pragma once

#include "stores/kafka/kafka.h"
#include "stores/kafka/settings.h"

#include <pthread.h>

#define KAFKA_FAULT_SIZE 512

struct KafkaAccess {
    pthread_mutex_t lock; /* Guards the rest. Nothing that logs is called under it. */
    KafkaSettings *settings;
    uint64_t version;
    char fault[KAFKA_FAULT_SIZE]; /* Why a connection last failed, in librdkafka's words. */
    int64_t fault_us, logged_us;  /* By the steady clock. */
};

/* client.c */

KafkaAccess *kafka_access_create(void);
void kafka_access_destroy(KafkaAccess *access);
/* Checks the properties, and has the clients that are made from now on use them. */
MUST_CHECK bool kafka_set_properties(KafkaStore *store, const Properties *properties, Error *err);

/* faults.c */

/* The log callback of every client. */
void kafka_log(const rd_kafka_t *client, int level, const char *facility, const char *text);
