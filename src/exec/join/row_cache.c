#include "exec/join/row_cache.h"

#include "base/buffer.h"
#include "base/hash.h"

#define MAX_SIZE_OF_KEYS_ROWS GIB

/* Its entry follows it in memory. */
struct CachedKey {
    CachedKey *newer;
    int64_t asked_us;
};

static size_t size_of(Slice key, size_t rows_size)
{
    return sizeof(CachedKey) + entry_size(key, rows_size);
}

static void drop_oldest(RowCache *cache)
{
    CachedKey *dropped = cache->oldest;
    const Entry *entry = (const Entry *)(dropped + 1);
    key_map_remove(&cache->map, hash_bytes(entry_key(entry)), entry);
    cache->entries_size -= size_of(entry_key(entry), entry->value_length);
    cache->oldest = dropped->newer;
    free(dropped);
}

void row_cache_deinit(RowCache *cache)
{
    while (cache->oldest != NULL)
        drop_oldest(cache);
    key_map_deinit(&cache->map);
    *cache = (RowCache){0};
}

size_t row_cache_size(const RowCache *cache)
{
    return cache->entries_size + cache->map.capacity * sizeof(Slot);
}

static void add_key(RowCache *cache, Slice key, Slice rows, int64_t asked_us)
{
    CachedKey *added = memory_alloc(size_of(key, rows.length));
    *added = (CachedKey){.asked_us = asked_us};
    Entry *entry = entry_init(added + 1, key, rows.length);
    if (rows.length > 0)
        memcpy(entry->value, rows.data, rows.length);
    key_map_add(&cache->map, hash_bytes(key), entry);
    cache->entries_size += size_of(key, rows.length);
    *(cache->oldest == NULL ? &cache->oldest : &cache->newest->newer) = added;
    cache->newest = added;
}

bool row_cache_add(RowCache *cache, const Slice *keys, size_t key_count, const RowFetch *fetch,
                   int64_t asked_us, Error *err)
{
    Buffer rows = {0};
    bool fits = true;
    for (size_t key = 0, at = 0; fits && key < key_count; key++) {
        rows.length = 0;
        for (; at < fetch->rows.count && fetch->rows.items[at].key == key; at++)
            buffer_append_sized(&rows, fetch->rows.items[at].row);
        fits = rows.length <= MAX_SIZE_OF_KEYS_ROWS;
        if (fits)
            add_key(cache, keys[key], buffer_slice(&rows), asked_us);
    }
    buffer_deinit(&rows);
    return fits || error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                             "the rows that were looked up for one key take more than 1 GiB");
}

void row_cache_trim(RowCache *cache, int64_t now_us, int64_t ttl_us, size_t most_size)
{
    while (cache->oldest != NULL &&
           (now_us - cache->oldest->asked_us >= ttl_us ||
            now_us < cache->oldest->asked_us || /* The clock has been set back. */
            row_cache_size(cache) > most_size))
        drop_oldest(cache);
    if (cache->oldest == NULL)
        row_cache_deinit(cache);
}
