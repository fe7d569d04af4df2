/* Numbers the store's commits, and decides those that span partitions.
 *
 * A sequence is an epoch and a count within it. Each run of the server that writes takes a new
 * epoch, and the file has one slot per epoch: the last sequence decided in it. A commit that a
 * crash left undecided so stays undecided for good, however late its topics are recovered. Slots
 * are rewritten in place, which relies on a disk writing a sector whole or not at all.
 * Thread: the log's writer, except as noted. */
#pragma once

#include "base/error.h"

typedef struct Decisions Decisions;

/* Also locks the folder against a second store. Thread: catalog. */
MUST_CHECK Decisions *decisions_open(const char *folder, Error *err);
/* Only for decisions_committed(); it changes nothing. Thread: any but loop. */
MUST_CHECK Decisions *decisions_read(const char *folder, Error *err);
void decisions_close(Decisions *decisions);

/* Comes before any change to a segment: makes the file agree with memory, in a live epoch. */
MUST_CHECK bool decisions_prepare(Decisions *decisions, Error *err);
uint64_t decisions_next_sequence(Decisions *decisions);
/* Durably commits every sequence handed out in this epoch. */
MUST_CHECK bool decisions_commit(Decisions *decisions, Error *err);
/* Ensures that the sequences handed out since the last decision are never committed. */
void decisions_abandon(Decisions *decisions);
/* Thread: any. */
bool decisions_committed(Decisions *decisions, uint64_t sequence);
