#include "exec/coding.h"

#include "state/key.h"

Batch batch_decode(const PlanNode *node, int column_count, const char **cursors, uint32_t count,
                   Arena *arena)
{
    Vector *columns = ARENA_ARRAY(arena, Vector, column_count);
    for (int i = 0; i < column_count; i++)
        columns[i] = rows_decode_column(cursors, count, node->columns[i].type.id, arena);
    return (Batch){count, column_count, columns};
}

Slice *keys_of_first_columns(const Batch *batch, int key_count, Arena *arena)
{
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, key_count);
    for (int i = 0; i < key_count; i++)
        parts[i].column = &batch->columns[i];
    return keys_encode(parts, key_count, batch->count, arena);
}

Slice *keys_in_order(const Batch *batch, const SortKey *keys, int key_count, Arena *arena)
{
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, key_count);
    for (int i = 0; i < key_count; i++)
        parts[i] =
            (KeyPart){&batch->columns[keys[i].column], keys[i].descending, keys[i].nulls_first};
    return keys_encode(parts, key_count, batch->count, arena);
}

Slice row_of_value(TypeId type, const Value *value, Arena *arena)
{
    Vector column = vector_create(type, 1, arena);
    vector_set(&column, 0, value, 1, arena);
    return *rows_encode(&column, 1, 1, arena);
}

Value row_take_value(const char **cursor, TypeId type, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Vector column = rows_decode_column(cursor, 1, type, scratch);
    Value value = vector_get(&column, 0);
    arena_rewind(scratch, mark);
    return value;
}

int entries_by_key(const void *left, const void *right)
{
    return slice_compare(entry_key(*(Entry *const *)left), entry_key(*(Entry *const *)right));
}
