/* The locks that keep writers of one table or changelog out of each other's way. Readers take none.
 *
 * A writer first shares the lock of the relation's topic, or takes it exclusively, which stands for
 * every row. Waiting never blocks: the session is woken once the lock has been handed to it, in
 * order of arrival. A wait that would close a cycle fails instead. Thread: loop. */
#pragma once

#include "commands/session.h"

typedef enum LockMode {
    LOCK_SHARED,
    LOCK_EXCLUSIVE,
    LOCK_ROW,
} LockMode;

/* One transaction's locks. */
typedef struct Locker Locker;

Locker *locker_create(Session *session);
/* Releases all. `committed` says whether rows may have changed. Accepts NULL. */
void locker_destroy(Locker *locker, bool committed);

/* Each is called until it no longer says WAITING. A row's needs its topic's first. */
Progress locker_lock_topic(Locker *locker, int64_t topic_id, LockMode mode, Error *err);
Progress locker_lock_row(Locker *locker, int64_t topic_id, Slice key, Error *err);

/* These need the topic's lock. */
bool locker_holds_row(const Locker *locker, int64_t topic_id, Slice key);
/* Grows whenever another holder of that lock commits. */
uint64_t locker_commits_seen(const Locker *locker, int64_t topic_id);
/* True only if none has written the row since that count, the lock being held throughout. */
bool locker_row_is_unchanged(const Locker *locker, int64_t topic_id, Slice key, uint64_t commits);
/* For one that shares the topic's lock: whether nobody else holds or wants any part of it. */
bool locker_is_alone(const Locker *locker, int64_t topic_id);

size_t locker_mark(const Locker *locker);
/* Releases the locks taken since the mark, under which nothing stays written. */
void locker_rewind(Locker *locker, size_t mark);
/* Leaves the queue that a statement which has failed was waiting in. */
void locker_stop_waiting(Locker *locker);
