#include "exec/held.h"

#include "base/hash.h"

#define GROWTH_FACTOR 4
#define TOLERATED_SIZE (256 * KIB)

void held_pack(const Parcel *parcel, Buffer *block)
{
    buffer_append_u64(block, (uint64_t)parcel->weight);
    buffer_append_sized(block, parcel->key);
    buffer_append_sized(block, parcel->row);
}

bool held_unpack(Cursor *block, Parcel *out)
{
    if (block->rest.length == 0)
        return false;
    out->weight = (int64_t)cursor_u64(block);
    out->key = cursor_sized(block);
    out->row = cursor_sized(block);
    out->hash = hash_bytes(out->key);
    return true;
}

/* A block's key is its number. */
static Slice key_of(const uint64_t *number)
{
    return (Slice){(const char *)number, sizeof *number};
}

/* NULL past the last. */
static Entry *find_block(const Shard *held, uint64_t number)
{
    return key_map_find(&held->map, hash_bytes(key_of(&number)), key_of(&number));
}

void held_add(Shard *held, Slice block, Arena *step_arena)
{
    if (block.length == 0)
        return;
    const Entry *first = find_block(held, 0); /* Blocks that were taken stay until the step ends. */
    uint64_t number = first == NULL || first->count == 0 ? 0 : held->map.count;
    Entry *entry = shard_touch(held, hash_bytes(key_of(&number)), key_of(&number), 0, step_arena);
    entry->count = 1;
    shard_set_value(held, entry, block);
}

Slice held_take(Shard *held, uint64_t number, bool copies, Arena *step_arena)
{
    Entry *block = held == NULL ? NULL : find_block(held, number);
    if (block == NULL)
        return (Slice){0};
    (copies ? shard_touch_entry : shard_drop_entry)(held, block, step_arena);
    block->count = 0;
    return held->touched.items[held->touched.count - 1].value_before;
}

bool held_is_bloated(const Shard *held)
{
    const Entry *first = find_block(held, 0);
    return first != NULL &&
           held->memory.size > GROWTH_FACTOR * (size_t)first->value_length + TOLERATED_SIZE;
}
