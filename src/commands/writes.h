/* A transaction's records, held in memory until one append to one store commits them all.
 * Thread: loop. */
#pragma once

#include "commands/session.h"

#define MAX_TRANSACTION_SIZE GIB

typedef struct Writes Writes;

Writes *writes_create(Session *session);
/* Accepts NULL. Not while a commit is under way. */
void writes_destroy(Writes *writes);

/* Whether `size` more bytes for this relation may join. `writes` may be NULL. */
MUST_CHECK bool writes_admit(const Writes *writes, const Relation *relation, size_t size,
                             Error *err);
void writes_add_take(Writes *writes, const Relation *relation, Buffer *records);
/* The first call starts the commit. WAITING until the records are durable, or it has failed without
 * effect. */
Progress writes_commit(Writes *writes, Error *err);
