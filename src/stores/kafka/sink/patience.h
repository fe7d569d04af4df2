/* Bounds a wait for the broker. The wait is cut into slices, so that it notices when the server
 * stops or the store is closed. */
#pragma once

#include "base/clock.h"
#include "stores/kafka/kafka.h"

#include <stdatomic.h>

#define PATIENCE_TO_REACH_US (4 * US_PER_SECOND)
#define PATIENCE_TO_PROGRESS_US (6 * US_PER_SECOND)
/* A cluster's first transaction makes it create its transaction log. */
#define PATIENCE_TO_FENCE_US (15 * US_PER_SECOND)
#define PATIENCE_WHEN_STOPPING_US (2 * US_PER_SECOND)
#define ASK_AGAIN_US (20 * US_PER_MS)

/* What all that write to one store have in common. */
typedef struct SinkContext {
    KafkaStore *store;
    atomic_bool is_closing;
} SinkContext;

typedef struct Patience {
    const SinkContext *context;
    int64_t limit_us, since_us;
} Patience;

static inline Patience patience_begin(const SinkContext *context, int64_t limit_us)
{
    return (Patience){context, limit_us, clock_steady_us()};
}

static inline void patience_renew(Patience *patience)
{
    patience->since_us = clock_steady_us();
}

/* How long the next call may block; 0 once patience has run out. */
static inline int patience_slice_ms(const Patience *patience)
{
    const atomic_bool *stopping = patience->context->store->environment->stopping;
    int64_t limit_us = patience->context->is_closing   ? 0
                       : stopping != NULL && *stopping ? PATIENCE_WHEN_STOPPING_US
                                                       : patience->limit_us;
    int64_t left_us = patience->since_us + limit_us - clock_steady_us();
    return (int)(MIN(MAX(left_us, 0), US_PER_SECOND) / US_PER_MS);
}
