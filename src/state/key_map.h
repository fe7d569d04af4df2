/* A hash table of entries by key: open addressing, linear probing, at most three quarters full.
 * It does not own the entries. A zeroed map is empty and ready. One thread at a time. */
#pragma once

#include "base/arena.h"

/* Followed in memory by its key. */
typedef struct Entry {
    char *value; /* 8-byte aligned. */
    int64_t count;
    uint32_t key_length, value_length, value_capacity;
    /* These belong to the state table. */
    uint32_t unsaved_at : 30; /* Its place in the list of unsaved entries, plus 1; or 0. */
    uint32_t touched : 1;
    uint32_t saved : 1; /* Some checkpoint holds it. */
} Entry;

typedef struct Slot {
    uint64_t hash;
    Entry *entry; /* NULL if the slot is free. */
} Slot;

typedef struct KeyMap {
    Slot *slots;
    size_t capacity, count;
    Arena *arena; /* Where the slots live; NULL for the heap. */
} KeyMap;

static inline Slice entry_key(const Entry *entry)
{
    return (Slice){(const char *)(entry + 1), entry->key_length};
}

static inline Slice entry_value(const Entry *entry)
{
    return (Slice){entry->value, entry->value_length};
}

/* The bytes that an entry needs, with its key and a value of this size. */
size_t entry_size(Slice key, size_t value_length);
/* Lays an entry out in that much memory, with a count of 0 and a zeroed value. */
Entry *entry_init(void *memory, Slice key, size_t value_length);

void key_map_deinit(KeyMap *map);
/* Makes room for this many entries in all. */
void key_map_reserve(KeyMap *map, size_t count);
/* Its key must be absent. */
void key_map_add(KeyMap *map, uint64_t hash, Entry *entry);
void key_map_remove(KeyMap *map, uint64_t hash, const Entry *entry);
/* Adds a new entry that lives in the map's arena. */
Entry *key_map_add_new(KeyMap *map, uint64_t hash, Slice key, size_t value_length);

#define KEY_MAP_HANDFUL 1024

/* Lists the entries in up to KEY_MAP_HANDFUL slots from *at on, and moves it past those. This takes
 * no branch that depends on a slot, so the entries can be fetched from memory many at a time. */
size_t key_map_next_entries(const KeyMap *map, size_t *at, const Entry **out);

static inline Entry *key_map_find(const KeyMap *map, uint64_t hash, Slice key)
{
    if (map->count == 0)
        return NULL;
    for (size_t at = hash;; at++) {
        const Slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->entry == NULL ||
            (slot->hash == hash && slice_equals(entry_key(slot->entry), key)))
            return slot->entry;
    }
}

/* Fetches the entry that a look-up tries first. Its slot should have been prefetched. */
static inline void key_map_prefetch_entry(const KeyMap *map, uint64_t hash)
{
    if (map->count == 0)
        return;
    const char *entry = (const char *)map->slots[hash & (map->capacity - 1)].entry;
    __builtin_prefetch(entry);
    if (entry != NULL)
        __builtin_prefetch(entry + sizeof(Entry) + sizeof(Entry));
}

static inline void key_map_prefetch(const KeyMap *map, uint64_t hash)
{
    if (map->count > 0)
        __builtin_prefetch(&map->slots[hash & (map->capacity - 1)]);
}
