/* A thread that carries a store's appends to Kafka under one guarantee, with one producer.
 *
 * All appends that are waiting go together, and so share a transaction. When that fails, those
 * that are to blame are found and fail by themselves. The queue is bounded by its users: a query
 * or a session has one append under way at a time. Thread: any. */
#pragma once

#include "stores/kafka/sink/patience.h"

typedef struct Courier Courier;

/* With `claims`, it connects without waiting for an append. */
Courier *courier_start(const SinkContext *context, bool is_transactional, bool claims);
/* Accepts NULL. The context says that the store is closing, and no append is under way. */
void courier_stop(Courier *courier);
void courier_submit(Courier *courier, Append *append);
