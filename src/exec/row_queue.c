#include "exec/row_queue.h"

#include "state/row.h"

void row_queue_init(RowQueue *queue, Operator *owner, Lane *lane, RowQueueEmit emit)
{
    queue->owner = owner;
    queue->lane = lane;
    queue->emit = emit;
    queue->count = 0;
}

bool row_queue_flush(RowQueue *queue, Error *err)
{
    if (queue->count == 0)
        return true;
    ArenaMark mark = arena_mark(queue->lane->scratch);
    bool ok = queue->emit(queue, err);
    arena_rewind(queue->lane->scratch, mark);
    queue->count = 0;
    return ok;
}

static bool add_change(RowQueue *queue, const Touch *touch, Error *err)
{
    bool existed = touch->count_before != 0;
    bool exists = touch->entry->count != 0;
    if (existed && exists && slice_equals(touch->value_before, entry_value(touch->entry)))
        return true;
    return (!existed || row_queue_add(queue, touch->value_before.data, -1, err)) &&
           (!exists || row_queue_add(queue, touch->entry->value, 1, err));
}

bool row_queue_add_due(RowQueue *queue, const StateTable *table, size_t group, Emit emit,
                       Error *err)
{
    bool ended = emit == EMIT_AT_END && operator_input_ends(queue->owner);
    const Shard *shard = (ended ? state_table_find : state_table_peek)(table, group);
    if (shard == NULL)
        return true;
    for (size_t i = 0; emit == EMIT_CHANGES && i < shard->touched.count; i++)
        if (!add_change(queue, &shard->touched.items[i], err))
            return false;

    for (size_t i = 0; ended && i < shard->map.capacity && !queue->lane->satisfied; i++) {
        const Entry *entry = shard->map.slots[i].entry;
        if (entry != NULL && entry->count != 0 && !row_queue_add(queue, entry->value, 1, err))
            return false;
    }
    return true;
}

Batch row_queue_decode(RowQueue *queue, int count, Vector **columns)
{
    const PlanNode *node = queue->owner->node;
    Arena *scratch = queue->lane->scratch;
    *columns = ARENA_ARRAY(scratch, Vector, node->column_count);
    for (int i = 0; i < count; i++)
        (*columns)[i] =
            rows_decode_column(queue->rows, queue->count, node->columns[i].type.id, scratch);
    return (Batch){queue->count, node->column_count, *columns,
                   node->append_only ? NULL : queue->weights};
}

bool row_queue_emit_plain(RowQueue *queue, Error *err)
{
    Vector *columns;
    Batch batch = row_queue_decode(queue, queue->owner->node->column_count, &columns);
    return operator_emit(queue->owner, queue->lane, &batch, err);
}
