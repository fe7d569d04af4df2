#include "exec/view_index.h"

#include "base/hash.h"
#include "state/key.h"
#include "state/row.h"

static void apply_batch(ViewIndex *index, const Change *changes, uint32_t count, Arena *arena)
{
    const char *cursors[BATCH_ROWS];
    for (uint32_t row = 0; row < count; row++)
        cursors[row] = changes[row].row.data;
    Vector *columns = ARENA_ARRAY(arena, Vector, index->type_count);
    for (int i = 0; i < index->type_count; i++)
        columns[i] = rows_decode_column(cursors, count, index->types[i], arena);
    const Slice *keys = keys_of_batch(&(Batch){count, index->type_count, columns}, index->columns,
                                      index->column_count, arena);

    Shard *shard = state_table_shard(index->table, 0);
    for (uint32_t row = 0; row < count; row++) {
        Slice whole = arena_join(arena, keys[row], changes[row].row);
        Entry *entry = shard_touch(shard, hash_bytes(whole), whole, sizeof(uint64_t), arena);
        *(uint64_t *)entry->value = keys[row].length;
        entry->count += changes[row].weight;
    }
    shard_settle(shard);
}

static void apply(ViewIndex *index, const ChangeList *changes)
{
    Arena arena = {0};
    for (size_t at = 0; at < changes->count; at += BATCH_ROWS, arena_reset(&arena))
        apply_batch(index, &changes->items[at], (uint32_t)MIN(changes->count - at, BATCH_ROWS),
                    &arena);
    arena_deinit(&arena);
}

void view_index_update(ViewIndex *index, const View *view)
{
    for (int lane = 0; lane < view->lane_count; lane++)
        apply(index, &view->changes[lane]);
}

static void add_rows(ViewIndex *index, const View *view, const Shard *shard)
{
    ChangeList rows = {0};
    for (size_t i = 0; shard != NULL && i < shard->map.capacity; i++) {
        const Entry *entry = shard->map.slots[i].entry;
        if (entry != NULL && !view->keeps_order)
            list_push(&rows, ((Change){view_row(view, entry), entry->count}));
        else if (entry != NULL)
            for (Cursor block = {entry_value(entry)}; block.rest.length > 0;)
                list_push(&rows, ((Change){view_block_row(&block), 1}));
    }
    apply(index, &rows);
    list_deinit(&rows);
}

void view_add_index(View *view, const RelationIndex *definition)
{
    ViewIndex *index = NEW(ViewIndex);
    *index = (ViewIndex){definition->id, NEW_ARRAY(TypeId, definition->relation->column_count),
                         .columns = NEW_ARRAY(int, definition->column_count),
                         .column_count = definition->column_count,
                         .table = state_table_create("index", true, false)};
    for (int i = 0; i < index->column_count; i++) {
        index->columns[i] = definition->columns[i];
        index->type_count = MAX(index->type_count, index->columns[i] + 1);
    }
    for (int i = 0; i < index->type_count; i++)
        index->types[i] = definition->relation->columns[i].type.id;
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        add_rows(index, view, state_table_find(view->table, group));
    list_push(&view->indexes, index);
    view->reader_count++;
}

void view_drop_index(View *view, size_t place)
{
    ViewIndex *index = view->indexes.items[place];
    list_remove(&view->indexes, place);
    view->reader_count--;
    state_table_destroy(index->table);
    free(index->types);
    free(index->columns);
    free(index);
}

const ViewIndex *view_find_index(const View *view, int64_t id)
{
    for (size_t i = 0; i < view->indexes.count; i++)
        if (view->indexes.items[i]->id == id)
            return view->indexes.items[i];
    return NULL;
}
