/* The rows that one side of a join keeps: a bag of them for each key.
 *
 * A bag's head entry counts its rows and holds the newest, so most keys take one look-up. When the
 * head is full its rows are sealed into a numbered block. If rows can be retracted, a third table
 * says which block holds each sealed row. So a change touches a bounded number of small entries,
 * however many rows its key has. Thread: worker. */
#pragma once

#include "exec/operator.h"

/* A number that the join keeps beside a row. Rows are packed, so it may lie anywhere. */
typedef int64_t Note __attribute__((aligned(1), may_alias));

typedef enum BagForm {
    BAG_COUNTS, /* Keeps no rows, only how many there are. */
    BAG_APPENDS,
    BAG_UPDATES,
} BagForm;

typedef struct Bags {
    BagForm form;
    int note_count;
    StateTable *heads, *blocks, *places;
} Bags;

typedef struct BagName {
    int group;
    uint64_t hash; /* Of the key. */
    Slice key;     /* No key may be a prefix of another. */
} BagName;

void bags_init(Bags *bags, Operator *owner, int side, BagForm form, int note_count);
/* Adds copies of a row, or removes some that are there, and returns how many rows the bag then has.
 * A row that was there keeps its notes, which are copied out; any other takes the given ones. Moves
 * the bag's rows in memory. */
int64_t bags_change(Bags *bags, Lane *lane, BagName name, Slice row, int64_t weight,
                    int64_t *notes);
/* For BAG_APPENDS; the first, only without notes. */
void bags_append(Bags *bags, Lane *lane, BagName name, const Slice *rows, size_t count);
void bags_drop(Bags *bags, Lane *lane, BagName name);

typedef struct KeptRow {
    Slice row;
    int64_t weight;
    Note *notes; /* Touch the entry before changing one. */
    Shard *shard;
    Entry *entry;
} KeptRow;

typedef struct BagReader {
    const Bags *bags;
    Arena *scratch;
    BagName name;
    Entry *head;
    int64_t total; /* How many rows the bag has. */
    uint32_t next_block;
    char *at, *end;
    KeptRow kept;
} BagReader;

BagReader bags_read(const Bags *bags, Lane *lane, BagName name);
/* Sets `kept` to the next row. Appended rows come oldest first. */
bool bags_next(BagReader *reader);

/* Call the first well ahead of using a bag, and the second shortly before. */
static inline void bags_prefetch_slot(const Bags *bags, BagName name)
{
    const Shard *shard = state_table_find(bags->heads, name.group);
    if (shard != NULL)
        key_map_prefetch(&shard->map, name.hash);
    __builtin_prefetch(name.key.data);
}

static inline void bags_prefetch_head(const Bags *bags, BagName name)
{
    const Shard *shard = state_table_find(bags->heads, name.group);
    if (shard != NULL && shard->map.count > 0)
        __builtin_prefetch(shard->map.slots[name.hash & (shard->map.capacity - 1)].entry);
}
