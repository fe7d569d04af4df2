/* A transaction's records, held in memory until one append to one store commits them all, and
 * its locks, held until that append is durable. Thread: loop. */
#pragma once

#include "commands/locks.h"
#include "commands/overlay.h"
#include "stores/store.h"

#define MAX_TRANSACTION_SIZE GIB

typedef struct Writes Writes;

Writes *writes_create(Session *session);
/* Accepts NULL. Not while a commit is under way. */
void writes_destroy(Writes *writes);
/* The bytes of its records and journals. Accepts NULL. */
size_t writes_size(const Writes *writes);

/* Whether `size` more bytes for this relation may join. `writes` may be NULL. */
MUST_CHECK bool writes_admit(const Writes *writes, const Relation *relation, size_t size,
                             Error *err);
/* `journal` has the same changes for a table's overlay, and may be NULL. */
void writes_add_take(Writes *writes, const Relation *relation, Buffer *records, Buffer *journal);
Locker *writes_locker(Writes *writes);
/* These two accept NULL. The overlay is the caller's to release, or NULL if there is none. */
bool writes_go_to(const Writes *writes, int64_t topic_id);
Overlay *writes_overlay(Writes *writes, int64_t table_id);
/* The first call starts the commit. WAITING until the records are durable, or it has failed:
 * without effect, unless the error is SQLSTATE_OUTCOME_UNKNOWN. */
Progress writes_commit(Writes *writes, Error *err);

/* How far a transaction's writes have got. */
typedef struct WritesMark {
    size_t size, locks;
    Guarantee guarantee;
    List(size_t) record_sizes, journal_sizes; /* For each topic, and for each relation. */
} WritesMark;

/* These two accept NULL. A rewind also releases the locks taken since. */
WritesMark writes_mark(const Writes *writes);
void writes_rewind(Writes *writes, const WritesMark *mark);
void writes_mark_deinit(WritesMark *mark);
