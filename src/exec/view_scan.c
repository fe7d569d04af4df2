/* Reads a view: all its rows or one of them when the step starts from scratch, and otherwise what
 * the view's own query changed earlier in the same step. It keeps no state. A row that the view
 * holds several times is given several times, so weights are only ever +1 or -1. */
#include "base/hash.h"
#include "exec/row_queue.h"
#include "state/key.h"
#include "state/row.h"

#define PREFETCH_DISTANCE 16

typedef struct ViewScan {
    Operator base;
    bool *wanted;   /* By the view's columns. */
    int read_count; /* Columns up to the last that is wanted. */
    Slice lookup_key;
    Entry **blocks;
    size_t block_count;
} ViewScan;

static bool encode_lookup(ViewScan *self, Error *err)
{
    const ScanPlan *scan = &self->base.node->scan;
    Arena *arena = &self->base.flow->arena;
    int count = scan->relation->key_count;
    Evaluation evaluation = operator_evaluation(&self->base, arena);
    Vector *columns = ARENA_ARRAY(arena, Vector, count);
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, count);
    if (!evaluate(&evaluation, scan->lookup, count, &(Batch){.count = 1}, NULL, columns, err))
        return false;
    for (int i = 0; i < count; i++)
        parts[i].column = &columns[i];
    self->lookup_key = *keys_encode(parts, count, 1, arena);
    return true;
}

static bool view_scan_init(Operator *base, Error *err)
{
    ViewScan *self = (ViewScan *)base;
    const ScanPlan *scan = &base->node->scan;
    self->wanted = ARENA_ARRAY(&base->flow->arena, bool, scan->relation->column_count);
    for (int i = 0; i < base->node->column_count; i++) {
        self->wanted[scan->columns[i]] = true;
        self->read_count = MAX(self->read_count, scan->columns[i] + 1);
    }
    return scan->lookup == NULL || encode_lookup(self, err);
}

static bool emit_rows(RowQueue *queue, Error *err)
{
    const ViewScan *self = (ViewScan *)queue->owner;
    const ScanPlan *scan = &self->base.node->scan;
    Arena *scratch = queue->lane->scratch;
    Vector *stored = ARENA_ARRAY(scratch, Vector, self->read_count);
    for (int i = 0; i < self->read_count; i++) {
        TypeId type = scan->relation->columns[i].type.id;
        if (self->wanted[i])
            stored[i] = rows_decode_column(queue->rows, queue->count, type, scratch);
        else
            rows_skip_column(queue->rows, queue->count, type);
    }

    self->base.flow->view_rows_read += queue->count;
    Vector *columns;
    Batch batch = row_queue_decode(queue, 0, &columns);
    for (int i = 0; i < batch.column_count; i++)
        columns[i] = stored[scan->columns[i]];
    return operator_emit(queue->owner, queue->lane, &batch, err);
}

static bool add_copies(RowQueue *queue, const char *row, int64_t weight, Error *err)
{
    for (int64_t left = llabs(weight); left > 0 && !queue->lane->satisfied; left--)
        if (!row_queue_add(queue, row, weight < 0 ? -1 : 1, err))
            return false;
    return true;
}

static bool read_changes(const View *view, RowQueue *queue, Error *err)
{
    Share lanes = lane_share(queue->owner->flow, queue->lane->index, (size_t)view->lane_count);
    for (size_t lane = lanes.from; lane < lanes.to; lane++) {
        const ChangeList *changes = &view->changes[lane];
        for (size_t i = 0; i < changes->count; i++)
            if (!add_copies(queue, changes->items[i].row, changes->items[i].weight, err))
                return false;
    }
    return true;
}

static bool read_one(const View *view, Slice key, RowQueue *queue, Error *err)
{
    uint64_t hash = hash_bytes(key);
    const Shard *shard = view->table->shards[key_group_of(hash)];
    const Entry *entry = shard == NULL ? NULL : key_map_find(&shard->map, hash, key);
    return entry == NULL || queue->lane->index > 0 || row_queue_add(queue, entry->value, 1, err);
}

static bool read_blocks(const ViewScan *self, RowQueue *queue, Error *err)
{
    Share share = lane_share(self->base.flow, queue->lane->index, self->block_count);
    for (size_t i = share.from; i < share.to && !queue->lane->satisfied; i++)
        for (Cursor block = {entry_value(self->blocks[i])}; block.rest.length > 0;)
            if (!row_queue_add(queue, view_block_row(&block), 1, err))
                return false;
    return true;
}

static bool read_shards(const View *view, RowQueue *queue, Error *err)
{
    Share groups = lane_share(queue->owner->flow, queue->lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to && !queue->lane->satisfied; group++) {
        const Shard *shard = view->table->shards[group];
        for (size_t i = 0; shard != NULL && i < shard->map.capacity; i++) {
            const Slot *slot = &shard->map.slots[i];
            if (i + PREFETCH_DISTANCE < shard->map.capacity)
                __builtin_prefetch(slot[PREFETCH_DISTANCE].entry);
            if (slot->entry != NULL &&
                !add_copies(queue, view_row(view, slot->entry).data, slot->entry->count, err))
                return false;
        }
    }
    return true;
}

static void view_scan_arrange(Operator *base, Arena *step_arena)
{
    ViewScan *self = (ViewScan *)base;
    const View *view = base->flow->step.input;
    if (base->flow->step.from_scratch && view->keeps_order)
        self->blocks = view_blocks(view, step_arena, &self->block_count);
}

static bool read_view(const ViewScan *self, RowQueue *queue, Error *err)
{
    const Dataflow *flow = self->base.flow;
    const View *view = flow->step.input;
    if (!flow->step.from_scratch)
        return view == NULL || read_changes(view, queue, err);
    if (self->base.node->scan.lookup != NULL)
        return read_one(view, self->lookup_key, queue, err);
    return view->keeps_order ? read_blocks(self, queue, err) : read_shards(view, queue, err);
}

static bool view_scan_release(Operator *base, Lane *lane, Error *err)
{
    RowQueue queue;
    row_queue_init(&queue, base, lane, emit_rows);
    return read_view((ViewScan *)base, &queue, err) && row_queue_flush(&queue, err);
}

const OperatorClass view_scan_class = {sizeof(ViewScan), view_scan_init,
                                       .arrange = view_scan_arrange, .release = view_scan_release};
