/* A session's transaction: the explicit one from BEGIN, or else the implicit one, which lasts until
 * session_sync(). Thread: loop. */
#pragma once

#include "base/budget.h"
#include "commands/command.h"
#include "commands/writes.h"

typedef struct Savepoint Savepoint;

typedef struct Transaction {
    TransactionStatus status;
    Writes *pending;    /* NULL while nothing has been written. */
    Writes *committing; /* On their way to the store. */
    List(Savepoint *) savepoints;
    Account account; /* Its writes, with those of the statement under way. */
} Transaction;

void transaction_deinit(Transaction *transaction);
/* Refuses all but its end in a transaction that has failed. */
MUST_CHECK bool transaction_admits(const Session *session, const Command *command, Error *err);
/* Whether `size` more bytes may be written to the relation. */
MUST_CHECK bool transaction_has_room(Session *session, const Relation *relation, size_t size,
                                     Error *err);
/* Takes a whole statement's records, and for a table their journal, which is NULL otherwise. */
MUST_CHECK bool transaction_write_take(Session *session, const Relation *relation, Buffer *records,
                                       Buffer *journal, Error *err);
/* Valid until the transaction ends or fails. */
Locker *transaction_locker(Session *session);
/* Commits the pending writes, unless BEGIN holds them. Call it until it no longer says WAITING. */
Progress transaction_commit_implicit(Session *session, Error *err);

/* savepoints.c */
void savepoints_keep_first(Transaction *transaction, size_t count);
/* Undoes the writes, locks, settings and cursors since the last, which stays. */
void savepoints_rewind_to_last(Session *session);
