#include "exec/view.h"

#include "base/hash.h"
#include "exec/coding.h"
#include "exec/view_columns.h"
#include "exec/view_index.h"

View *view_create(bool keyed, bool keeps_order)
{
    View *view = NEW(View);
    *view = (View){state_table_create("result", false, true), keyed, keeps_order,
                   view_columns_create()};
    return view;
}

void view_destroy(View *view)
{
    if (view == NULL)
        return;
    while (view->indexes.count > 0)
        view_drop_index(view, 0);
    list_deinit(&view->indexes);
    view_columns_destroy(view->columns);
    state_table_destroy(view->table);
    free(view);
}

size_t view_size(const View *view)
{
    size_t size = state_table_size(view->table);
    for (size_t i = 0; i < view->indexes.count; i++)
        size += state_table_size(view->indexes.items[i]->table);
    return size;
}

void view_append_block(View *view, int group, int lane, uint32_t part, const Slice *rows,
                       size_t count, Arena *step_arena)
{
    uint64_t sequence[] = {__builtin_bswap64((uint64_t)view->version),
                           __builtin_bswap64((uint64_t)lane << 32 | part)};
    Slice key = {(const char *)sequence, sizeof sequence};
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += sizeof(uint32_t) + rows[i].length;

    Entry *block =
        shard_touch(state_table_shard(view->table, group), hash_bytes(key), key, size, step_arena);
    block->count = (int64_t)count;
    char *at = block->value;
    for (size_t i = 0; i < count; i++) {
        at = mempcpy(at, &(uint32_t){(uint32_t)rows[i].length}, sizeof(uint32_t));
        at = mempcpy(at, rows[i].data, rows[i].length);
    }
}

Entry **view_blocks(const View *view, Arena *arena, size_t *count)
{
    Entry **blocks = ARENA_ARRAY(arena, Entry *, state_table_entry_count(view->table));
    *count = 0;
    for (int group = 0; group < KEY_GROUP_COUNT; group++) {
        const Shard *shard = state_table_find(view->table, group);
        for (size_t i = 0; shard != NULL && i < shard->map.capacity; i++)
            if (shard->map.slots[i].entry != NULL)
                blocks[(*count)++] = shard->map.slots[i].entry;
    }
    qsort(blocks, *count, sizeof(Entry *), entries_by_key);
    return blocks;
}

void view_publish(View *view)
{
    view_columns_follow(view);
    view->version++;
    for (size_t i = 0; i < view->indexes.count; i++)
        view_index_update(view->indexes.items[i], view);
}

void view_end_step(View *view)
{
    view->version_before = view->version;
    view->changes = NULL;
    view->lane_count = 0;
}
