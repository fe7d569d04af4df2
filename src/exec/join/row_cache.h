/* A remote table's rows by key, including the keys that have none. Keys leave in the order in which
 * they came, which is also that of their age. A zeroed cache is empty and ready. Any number of
 * threads may search it while none changes it. */
#pragma once

#include "state/key_map.h"
#include "state/row_fetch.h"

typedef struct CachedKey CachedKey;

typedef struct RowCache {
    KeyMap map; /* An entry's value is its rows (row.h), each as buffer_append_sized() puts it. */
    CachedKey *oldest, *newest;
    size_t entries_size;
} RowCache;

void row_cache_deinit(RowCache *cache);
/* In bytes. */
size_t row_cache_size(const RowCache *cache);
/* Takes in an answer. `keys` are those that were asked for (key.h), and none is in the cache. */
MUST_CHECK bool row_cache_add(RowCache *cache, const Slice *keys, size_t key_count,
                              const RowFetch *fetch, int64_t asked_us, Error *err);
/* Drops what was not asked for within `ttl_us` before now, and then enough to fit. */
void row_cache_trim(RowCache *cache, int64_t now_us, int64_t ttl_us, size_t most_size);
