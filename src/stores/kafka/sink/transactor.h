/* Writes to a store in transactions, as the only server that does so for this data folder.
 *
 * Kafka cannot resume a transaction, and lets whoever asks last have the transactional id. So each
 * transaction is first noted in the ledger and then carries a marker, and a producer begins thus:
 *
 *   1. Read the last marker. If the ledger cannot account for it, stop, having disturbed no one.
 *   2. Take the id. That fences its last holder, and ends whatever transaction was open.
 *   3. Read the last marker again, now that nobody can add one. It settles the pending transaction.
 *   4. Commit a claim, from which the fenced server learns that it has been replaced.
 *
 * Every fault, be it a crash, a time-out or a lost answer, is mended by beginning again. One thread
 * at a time. */
#pragma once

#include "stores/kafka/sink/markers.h"

typedef struct Transactor Transactor;

Transactor *transactor_create(const SinkContext *context);
/* Accepts NULL. Its producer has been destroyed. */
void transactor_destroy(Transactor *transactor);

/* Goes through the four steps. The producer is the caller's, and serves until its first failure. */
MUST_CHECK Producer *transactor_connect(Transactor *transactor, Error *err);

/* Once connected: whether a writer's append is already in Kafka. Fails if it must not be sent. */
MUST_CHECK bool transactor_screen(Transactor *transactor, const Append *append, bool *is_delivered,
                                  Error *err);

/* Writes appends whose outlets are open. After a failure with *doubted set, that transaction may
 * have committed all the same. */
MUST_CHECK bool transactor_write(Transactor *transactor, Producer *producer, Append *const *appends,
                                 size_t count, SinkId *doubted, Error *err);
/* Once connected again. */
bool transactor_has_committed(const Transactor *transactor, SinkId transaction);
