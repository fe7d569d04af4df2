#include "commands/locks.h"

#include "base/hash.h"
#include "commands/session_state.h"
#include "state/key_map.h"

#define SQLSTATE_DEADLOCK "40P01"
#define ROW_BUCKETS 256

typedef List(Locker *) Lockers;

/* It exists while it is held or waited for. */
typedef struct TopicLock {
    int64_t topic_id;
    Lockers sharers;
    Locker *owner;
    KeyMap rows; /* Each entry's value is its holder, in whose arena it lives. */
    Lockers queue;
    uint64_t commits;
    uint64_t row_commits[ROW_BUCKETS]; /* What that became with the last row of such a hash. */
} TopicLock;

typedef struct Claim {
    TopicLock *lock;
    LockMode mode;
    Entry *row;
    uint64_t hash;
} Claim;

struct Locker {
    Session *session;
    Arena arena;
    List(Claim) held;
    Claim wanted; /* Without a lock unless it waits. */
    bool visited;
};

static TopicLock *find_lock(const Locker *locker, int64_t topic_id)
{
    const Services *services = locker->session->services;
    for (size_t i = 0; i < services->locks.count; i++)
        if (services->locks.items[i]->topic_id == topic_id)
            return services->locks.items[i];
    return NULL;
}

static void forget_if_unused(Services *services, TopicLock *lock)
{
    if (lock->owner != NULL || lock->sharers.count > 0 || lock->queue.count > 0)
        return;
    size_t at = 0;
    while (services->locks.items[at] != lock)
        at++;
    list_remove(&services->locks, at);
    if (services->locks.count == 0)
        list_deinit(&services->locks);
    list_deinit(&lock->sharers);
    list_deinit(&lock->queue);
    key_map_deinit(&lock->rows);
    free(lock);
}

/* The count if it is not there. */
static size_t place_in(const Lockers *lockers, const Locker *locker)
{
    size_t at = 0;
    while (at < lockers->count && lockers->items[at] != locker)
        at++;
    return at;
}

static void remove_from(Lockers *lockers, const Locker *locker)
{
    size_t at = place_in(lockers, locker);
    list_remove(lockers, at);
}

static Locker *row_holder(const TopicLock *lock, uint64_t hash, Slice key)
{
    const Entry *row = key_map_find(&lock->rows, hash, key);
    return row == NULL ? NULL : *(Locker **)row->value;
}

/* Adds those that must go before the locker gets what it wants. Sharers queue behind a claim to
 * the whole, so that it cannot starve. */
static void add_blockers(const Locker *locker, Lockers *out)
{
    const Claim *claim = &locker->wanted;
    const TopicLock *lock = claim->lock;
    Locker *holder = claim->mode == LOCK_ROW ? row_holder(lock, claim->hash, entry_key(claim->row))
                                             : lock->owner;
    if (holder != NULL)
        list_push(out, holder);
    for (size_t i = 0; claim->mode == LOCK_EXCLUSIVE && i < lock->sharers.count; i++)
        if (lock->sharers.items[i] != locker)
            list_push(out, lock->sharers.items[i]);
    for (size_t i = 0;
         claim->mode == LOCK_SHARED && i < lock->queue.count && lock->queue.items[i] != locker; i++)
        if (lock->queue.items[i]->wanted.mode == LOCK_EXCLUSIVE)
            list_push(out, lock->queue.items[i]);
}

static bool try_to_grant(Locker *locker)
{
    Lockers blockers = {0};
    add_blockers(locker, &blockers);
    bool is_free = blockers.count == 0;
    list_deinit(&blockers);
    if (!is_free)
        return false;

    Claim claim = locker->wanted;
    if (claim.mode == LOCK_ROW)
        key_map_add(&claim.lock->rows, claim.hash, claim.row);
    else if (claim.mode == LOCK_EXCLUSIVE)
        claim.lock->owner = locker;
    else
        list_push(&claim.lock->sharers, locker);
    list_push(&locker->held, claim);
    locker->wanted = (Claim){0};
    return true;
}

/* Only a new wait can close a cycle, since whoever is handed a lock waits for nothing. */
static bool waits_for_itself(const Locker *locker)
{
    Lockers reached = {0};
    add_blockers(locker, &reached);
    size_t at = 0;
    for (; at < reached.count && reached.items[at] != locker; at++) {
        Locker *other = reached.items[at];
        if (!other->visited && other->wanted.lock != NULL)
            add_blockers(other, &reached);
        other->visited = true;
    }
    bool found = at < reached.count;
    for (size_t i = 0; i < at; i++)
        reached.items[i]->visited = false;
    list_deinit(&reached);
    return found;
}

static Progress request(Locker *locker, Claim claim, Error *err)
{
    locker->wanted = claim;
    if (try_to_grant(locker))
        return PROGRESS_DONE;
    if (!waits_for_itself(locker)) {
        list_push(&claim.lock->queue, locker);
        activity_note_wait(locker->session, claim.mode == LOCK_ROW ? "tuple" : "relation");
        return PROGRESS_WAITING;
    }
    locker->wanted = (Claim){0};
    error_set(err, SQLSTATE_DEADLOCK, "deadlock detected");
    error_detail(err, "the statement needs a lock whose holder waits for this transaction");
    error_hint(err, "run the transaction again, and write rows in the same order everywhere");
    return PROGRESS_FAILED;
}

Progress locker_lock_topic(Locker *locker, int64_t topic_id, LockMode mode, Error *err)
{
    if (locker->wanted.lock != NULL)
        return PROGRESS_WAITING;
    TopicLock *lock = find_lock(locker, topic_id);
    if (lock == NULL) {
        lock = NEW(TopicLock);
        lock->topic_id = topic_id;
        list_push(&locker->session->services->locks, lock);
    }
    bool held = lock->owner == locker ||
                (mode == LOCK_SHARED && place_in(&lock->sharers, locker) < lock->sharers.count);
    return held ? PROGRESS_DONE : request(locker, (Claim){lock, mode}, err);
}

bool locker_holds_row(const Locker *locker, int64_t topic_id, Slice key)
{
    const TopicLock *lock = find_lock(locker, topic_id);
    return lock->owner == locker || row_holder(lock, hash_bytes(key), key) == locker;
}

Progress locker_lock_row(Locker *locker, int64_t topic_id, Slice key, Error *err)
{
    if (locker->wanted.lock != NULL)
        return PROGRESS_WAITING;
    if (locker_holds_row(locker, topic_id, key))
        return PROGRESS_DONE;
    void *memory = arena_alloc(&locker->arena, entry_size(key, sizeof(Locker *)));
    Entry *row = entry_init(memory, key, sizeof(Locker *));
    *(Locker **)row->value = locker;
    return request(locker, (Claim){find_lock(locker, topic_id), LOCK_ROW, row, hash_bytes(key)},
                   err);
}

uint64_t locker_commits_seen(const Locker *locker, int64_t topic_id)
{
    return find_lock(locker, topic_id)->commits;
}

bool locker_row_is_unchanged(const Locker *locker, int64_t topic_id, Slice key, uint64_t commits)
{
    const TopicLock *lock = find_lock(locker, topic_id);
    return lock->row_commits[hash_bytes(key) % ROW_BUCKETS] <= commits;
}

bool locker_is_alone(const Locker *locker, int64_t topic_id)
{
    const TopicLock *lock = find_lock(locker, topic_id);
    return lock->sharers.count == 1 && lock->queue.count == 0;
}

static void note_commit(const Claim *claim)
{
    TopicLock *lock = claim->lock;
    lock->commits++;
    if (claim->mode == LOCK_ROW)
        lock->row_commits[claim->hash % ROW_BUCKETS] = lock->commits;
}

static void serve_queue(Services *services, TopicLock *lock)
{
    for (size_t i = 0; i < lock->queue.count;) {
        Locker *waiter = lock->queue.items[i];
        if (try_to_grant(waiter)) {
            list_remove(&lock->queue, i);
            activity_note_wait(waiter->session, NULL);
            session_wake_soon(waiter->session);
        } else {
            i++;
        }
    }
    forget_if_unused(services, lock);
}

size_t locker_mark(const Locker *locker)
{
    return locker->held.count;
}

void locker_rewind(Locker *locker, size_t mark)
{
    while (locker->held.count > mark) {
        Claim claim = locker->held.items[--locker->held.count];
        if (claim.mode == LOCK_ROW)
            key_map_remove(&claim.lock->rows, claim.hash, claim.row);
        else if (claim.mode == LOCK_EXCLUSIVE)
            claim.lock->owner = NULL;
        else
            remove_from(&claim.lock->sharers, locker);
        size_t left = locker->held.count;
        if (left == mark || locker->held.items[left - 1].lock != claim.lock)
            serve_queue(locker->session->services, claim.lock);
    }
}

void locker_stop_waiting(Locker *locker)
{
    TopicLock *lock = locker->wanted.lock;
    if (lock == NULL)
        return;
    locker->wanted.lock = NULL;
    remove_from(&lock->queue, locker);
    activity_note_wait(locker->session, NULL);
    serve_queue(locker->session->services, lock);
}

Locker *locker_create(Session *session)
{
    Locker *locker = NEW(Locker);
    locker->session = session;
    return locker;
}

void locker_destroy(Locker *locker, bool committed)
{
    if (locker == NULL)
        return;
    locker_stop_waiting(locker);
    for (size_t i = 0; committed && i < locker->held.count; i++)
        note_commit(&locker->held.items[i]);
    locker_rewind(locker, 0);
    list_deinit(&locker->held);
    arena_deinit(&locker->arena);
    free(locker);
}
