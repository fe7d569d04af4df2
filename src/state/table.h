/* The one keyed-state table, which all operators and views use: key -> (count, value).
 *
 * A table is split into key groups. Each group is a shard, which one worker at a time owns, so
 * nothing here locks. Within a step a shard remembers what each touched entry was before. That
 * tells operators what to retract, and lets a failed step be undone, so that a query never shows or
 * saves half a step. Settling the step drops the entries whose count is 0 and notes the rest for
 * the next checkpoint.
 *
 * After a restart a shard stays in the checkpoint's files until it is first asked for.
 *
 * Call order in a step: shard_touch, change the entry, then shard_settle or shard_undo. Settling
 * may move any entry. Look-ups take constant time; in an ordered table, adding and seeking take
 * logarithmic time. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/list.h"
#include "state/key_map.h"
#include "state/slabs.h"

#include <bsd/sys/tree.h>
#include <pthread.h>

/* Checkpoints record each entry's group, so neither of these may ever change. */
#define KEY_GROUP_COUNT 64

static inline int key_group_of(uint64_t hash)
{
    return (int)(hash >> 58); /* Slots use the low bits. */
}

typedef struct Touch {
    Entry *entry;
    int64_t count_before; /* 0 if the entry is new. */
    Slice value_before;
} Touch;

typedef struct Shard {
    KeyMap map;
    RB_HEAD(OrderTree, OrderLink) order;
    List(Touch) touched; /* In the step's arena. */
    List(Entry *) unsaved;
    size_t unsaved_size; /* Of those entries, each as it was after its first change. */
    Buffer unsaved_removals;
    bool save_whole; /* What earlier checkpoints hold of this shard is void. */
    bool ordered, durable;
    Slabs memory;
    struct Unloaded *_Atomic unloaded; /* See saved.h. Until it is NULL, the rest is empty. */
    pthread_mutex_t loading;           /* Several lanes may ask for a shard of a view at once. */
} Shard;

typedef struct StateTable {
    uint64_t id; /* Its name in checkpoints. */
    bool ordered, durable;
    Shard *raw_shards[KEY_GROUP_COUNT]; /* One may be unloaded: use the three calls below. */
} StateTable;

typedef List(StateTable *) StateTableList;

/* `identity` says what the state means. Only a durable table can be saved. */
StateTable *state_table_create(const char *identity, bool ordered, bool durable);
/* Accepts NULL. */
void state_table_destroy(StateTable *table);

/* Brings it into memory, if it is not. */
void shard_load(Shard *shard);

/* NULL if the shard has never been used. */
static inline Shard *state_table_find(const StateTable *table, size_t group)
{
    Shard *shard = table->raw_shards[group];
    if (shard != NULL && UNLIKELY(shard->unloaded != NULL))
        shard_load(shard);
    return shard;
}

/* The same without loading it, for what the step has touched. */
static inline Shard *state_table_peek(const StateTable *table, size_t group)
{
    return table->raw_shards[group];
}

/* Makes the shard if need be. */
Shard *state_table_shard(StateTable *table, int group);

/* In memory, or as it will be there. */
size_t shard_size(const Shard *shard);
/* These look at every shard, so no worker may be changing or loading one. */
bool state_table_is_loaded(const StateTable *table);
size_t state_table_size(const StateTable *table);
size_t state_table_unsaved_size(const StateTable *table);
size_t state_table_entry_count(const StateTable *table);
void state_table_clear(StateTable *table);
/* The same, for a table of which checkpoints may hold more than it has loaded. */
void state_table_void(StateTable *table);

/* For a table that holds just one number, in key group 0. */
int64_t state_table_number(const StateTable *table, int64_t if_unset);
void state_table_set_number(StateTable *table, int64_t number, Arena *step_arena);

/* The entry for a key, ready to change. A new one has count 0 and `value_length` zero bytes. */
Entry *shard_touch(Shard *shard, uint64_t hash, Slice key, size_t value_length, Arena *step_arena);
void shard_touch_entry(Shard *shard, Entry *entry, Arena *step_arena);
/* Sets an untouched entry's count to 0. Its value is not copied, so the step must not change it. */
void shard_drop_entry(Shard *shard, Entry *entry, Arena *step_arena);
/* Of a touched entry. `value` must not point into it. */
void shard_set_value(Shard *shard, Entry *entry, Slice value);
/* Makes a touched entry's value longer, and returns the new bytes. If it has to move, it gets room
 * for `capacity` bytes, should that be more. */
char *shard_extend_value(Shard *shard, Entry *entry, size_t extra, size_t capacity);
void shard_settle(Shard *shard);
void shard_undo(Shard *shard);

/* In an ordered table: the first entry whose key is not below `key`, and the one after an entry.
 * Entries of count 0 are still seen until the step is settled. */
Entry *shard_seek(Shard *shard, Slice key);
Entry *shard_next(Entry *entry);
/* The entry before one, or with NULL the last of all. */
Entry *shard_previous(Shard *shard, Entry *entry);

/* Between steps. Appends what changed since the last call, or everything. */
void shard_save(Shard *shard, bool whole, Buffer *out);
bool shard_has_unsaved(const Shard *shard);
/* Of a shard that has not been used yet: the list for what shard_save() wrote of it. */
struct Unloaded *state_table_unloaded(StateTable *table, int group);
