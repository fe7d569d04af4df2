/* What this data folder has written to a Kafka store, in a log of its own.
 *
 * Before a transaction begins, its id and the checkpoints that it carries are made durable here as
 * *pending*. Kafka then need only say whether that one transaction committed, however many queries
 * took part. One thread at a time. */
#pragma once

#include "stores/store.h"

#include <uuid/uuid.h>

/* A UUID, or empty for none. */
typedef struct SinkId {
    char text[UUID_STR_LEN];
} SinkId;

SinkId sink_id_random(void);
SinkId sink_id_of(const char *text);
static inline bool sink_id_equals(SinkId left, SinkId right)
{
    return strcmp(left.text, right.text) == 0;
}
static inline bool sink_id_is_none(SinkId id)
{
    return id.text[0] == '\0';
}

typedef struct Ledger Ledger;

bool ledger_exists(const char *data_dir, int64_t store_id);
/* For the caller to free. */
char *ledger_path(const char *data_dir, int64_t store_id);
/* Deletes the ledgers of all other stores. */
MUST_CHECK bool ledger_prune(const char *data_dir, const int64_t *kept_ids, size_t count,
                             Error *err);
MUST_CHECK Ledger *ledger_open(const char *data_dir, int64_t store_id, Error *err);
/* Accepts NULL. */
void ledger_close(Ledger *ledger);

/* The last transaction that is known to have committed. */
SinkId ledger_settled(const Ledger *ledger);
SinkId ledger_pending(const Ledger *ledger);

typedef enum Standing {
    STANDING_UNSENT,
    STANDING_DELIVERED,
    /* The topic has output of a checkpoint that the writer does not descend from: the ledger was
     * copied later than the checkpoints were. */
    STANDING_OVERTAKEN,
} Standing;

/* Going by settled transactions. If OVERTAKEN, *by is the run that delivered that output. */
Standing ledger_standing(const Ledger *ledger, const Append *append, const Topic *topic,
                         SinkId *by);

/* Durably makes a new transaction the pending one. There must be none. */
MUST_CHECK bool ledger_intend(Ledger *ledger, SinkId run, Append *const *appends, size_t count,
                              Error *err);
/* Ends the pending transaction, if there is one. This becomes durable with the next write. */
void ledger_settle(Ledger *ledger, bool committed);
