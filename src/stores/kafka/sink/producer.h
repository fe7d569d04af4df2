/* One librdkafka producer, and the topics that it writes. It borrows the records that it sends
 * until a flush succeeds or it is destroyed. After a failure to send it is only fit to be asked
 * what went wrong, and destroyed. One thread at a time. */
#pragma once

#include "stores/kafka/sink/patience.h"

typedef struct Producer Producer;

/* A topic, as one producer knows it. It lasts as long as that, as its sequence numbers must. */
typedef struct Outlet {
    char *name;
    Producer *producer;
    rd_kafka_topic_t *handle;
    int64_t checked_us; /* When the broker last described it. */
    int partition_count, broker_count;
    size_t unacknowledged; /* Records that were sent, and have not arrived. */
    bool was_refused;
} Outlet;

/* Without a transactional id it is merely idempotent. Touches no network. */
MUST_CHECK Producer *producer_create(const SinkContext *context, const char *transactional_id,
                                     Error *err);
/* Accepts NULL. Tries briefly to abort a transaction that was refused. */
void producer_destroy(Producer *producer);
rd_kafka_t *producer_client(const Producer *producer);
bool producer_is_outdated(const Producer *producer);
/* While nothing is sent, about once a second. */
void producer_tend(Producer *producer);

typedef struct OutletSpec {
    const char *name;
    const char *compression; /* NULL for the store's. */
    int64_t since_us;        /* The broker is asked about it, unless it has answered since. */
    bool may_be_missing;     /* Else it is waited for a little, as it may just have been created. */
} OutletSpec;

MUST_CHECK Outlet *producer_open_outlet(Producer *producer, OutletSpec spec, Error *err);
/* NULL if it has not been opened. */
Outlet *producer_find_outlet(const Producer *producer, const char *name);
/* Whether the broker failed to answer at all, so that there is no use in asking about others. */
bool producer_is_cut_off(const Producer *producer);

MUST_CHECK bool producer_send_record(Outlet *outlet, int partition, const Record *record,
                                     Error *err);
/* Its outlets are open. */
MUST_CHECK bool producer_send(Producer *producer, const Append *append, Error *err);
/* Waits until all that was sent has arrived. */
MUST_CHECK bool producer_flush(Producer *producer, Error *err);

/* Takes the outcome of one of librdkafka's transactional calls, which is NULL for success. */
MUST_CHECK bool producer_check_take(Producer *producer, rd_kafka_error_t *outcome, const char *what,
                                    Error *err);
/* Whether a failure came from waiting in vain, rather than from an answer. */
bool producer_has_stalled(const Producer *producer);
