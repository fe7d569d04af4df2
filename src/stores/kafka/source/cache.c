#include "stores/kafka/source/cache.h"

/* A block counts for at least this much, which bounds how many a trickle of records can leave. */
#define LEAST_WEIGHT (16 * KIB)

static void empty_block(Block *block)
{
    block->count = block->size = 0;
    block->bytes = (char *)block->records + block->capacity;
}

Block *block_create(size_t capacity)
{
    Block *block = memory_alloc(sizeof *block + capacity + RECORD_PADDING);
    *block = (Block){.capacity = capacity};
    empty_block(block);
    memset(block->bytes, 0, RECORD_PADDING);
    return block;
}

static ALWAYS_INLINE Slice copy_part(Block *block, Slice part)
{
    if (part.data == NULL)
        return part;
    block->bytes -= part.length;
    return (Slice){memcpy(block->bytes, part.data, part.length), part.length};
}

void block_add(Block *block, const Record *record)
{
    Record *copy = &block->records[block->count++];
    *copy = *record;
    copy->value = copy_part(block, record->value);
    copy->key = copy_part(block, record->key);
    copy->headers = copy_part(block, record->headers);
    block->size += block_cost_of(record);
}

Block *block_move_out(Block *block)
{
    Block *moved = block_create(block->size);
    moved->stamped_by_store = block->stamped_by_store;
    for (size_t i = 0; i < block->count; i++)
        block_add(moved, &block->records[i]);
    empty_block(block);
    return moved;
}

size_t block_find(const Block *block, int64_t position)
{
    size_t low = 0;
    for (size_t high = block->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (block->records[middle].offset < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t cache_find(const Cache *cache, int64_t position)
{
    size_t low = 0;
    for (size_t high = cache->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (cache->items[middle]->to <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void cache_add_take(Cache *cache, Block *block)
{
    size_t at = cache_find(cache, block->from);
    for (; at < cache->count && cache->items[at]->from <= block->from; at++)
        block->from = cache->items[at]->to;
    if (at < cache->count)
        block->to = MIN(block->to, cache->items[at]->from);
    if (block->from >= block->to) {
        free(block);
        return;
    }
    list_push(cache, block);
    for (size_t i = cache->count - 1; i > at; i--)
        cache->items[i] = cache->items[i - 1];
    cache->items[at] = block;
}

Stretch cache_stretch(const Cache *cache, int64_t from, size_t size)
{
    Stretch stretch = {from};
    for (size_t i = cache_find(cache, from);
         i < cache->count && cache->items[i]->from <= stretch.to && stretch.size < size; i++)
        stretch =
            (Stretch){cache->items[i]->to, stretch.size + MAX(cache->items[i]->size, LEAST_WEIGHT)};
    return stretch;
}

void cache_keep(Cache *cache, int64_t from, int64_t to)
{
    for (size_t i = cache_find(cache, from); i < cache->count && cache->items[i]->from < to; i++)
        cache->items[i]->is_kept = true;
}

void cache_sweep(Cache *cache)
{
    size_t kept = 0;
    for (size_t i = 0; i < cache->count; i++) {
        Block *block = cache->items[i];
        if (block->is_kept) {
            block->is_kept = false;
            cache->items[kept++] = block;
        } else {
            free(block);
        }
    }
    cache->count = kept;
}
