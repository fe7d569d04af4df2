/* What has been fetched of one partition: blocks of records, each of which accounts for a range of
 * positions, gaps included. Readers that stand near each other so share what is fetched. A block
 * never changes once it is in a cache. */
#pragma once

#include "base/list.h"
#include "formats/record.h"

#define BLOCK_SIZE (256 * KIB)

/* The records grow from the front, and their bytes from the back. */
typedef struct Block {
    int64_t from, to;
    size_t capacity, size;
    size_t count;
    bool stamped_by_store;
    bool is_kept; /* Through the next sweep. */
    char *bytes;
    Record records[];
} Block;

/* By position, with no overlap. */
typedef List(Block *) Cache;

static inline size_t block_cost_of(const Record *record)
{
    return sizeof *record + record->key.length + record->value.length + record->headers.length;
}

/* Release it with free(). */
Block *block_create(size_t capacity);
/* Copies the record, for which there is room. */
void block_add(Block *block, const Record *record);
/* Moves the records into a new block of just their size. */
Block *block_move_out(Block *block);
/* The index of the first record at or after the position. */
size_t block_find(const Block *block, int64_t position);

/* The index of the first block that ends after the position. */
size_t cache_find(const Cache *cache, int64_t position);
/* Keeps only the part that the cache lacks, up to the next that it has. */
void cache_add_take(Cache *cache, Block *block);

typedef struct Stretch {
    int64_t to;
    size_t size;
} Stretch;

/* How far the cache goes on from a position without a hole, stopping after about `size` bytes. */
Stretch cache_stretch(const Cache *cache, int64_t from, size_t size);
void cache_keep(Cache *cache, int64_t from, int64_t to);
/* Frees the blocks that have not been kept since the last sweep. */
void cache_sweep(Cache *cache);
