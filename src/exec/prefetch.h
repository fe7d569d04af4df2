/* For taking the cache misses of several look-ups side by side. */
#pragma once

#include "state/key_map.h"

#define CACHE_LINE ((size_t)64)

/* Asks for the first few cache lines of something. Accepts NULL. */
static ALWAYS_INLINE void prefetch_bytes(const void *data, size_t size)
{
    for (size_t at = 0; data != NULL && at < MIN(size, 10 * CACHE_LINE); at += CACHE_LINE)
        __builtin_prefetch((const char *)data + at);
}

/* The entry that a hash most likely stands for, without a look at it; or NULL. */
static inline const Entry *key_map_guess(const KeyMap *map, uint64_t hash)
{
    for (size_t at = hash; map->count > 0; at++) {
        const Slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->entry == NULL || slot->hash == hash)
            return slot->entry;
    }
    return NULL;
}
