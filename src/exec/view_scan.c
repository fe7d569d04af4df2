/* Reads a view: its rows, or those with given keys or in a range of an index; or else what
 * the view's own query changed earlier in the same step. It keeps no state. A row that the view
 * holds several times is given several times, so weights are only ever +1 or -1. */
#include "base/hash.h"
#include "exec/row_queue.h"
#include "exec/view_columns.h"
#include "exec/view_index.h"
#include "state/key.h"
#include "state/row.h"

#define PREFETCH_DISTANCE 16

typedef struct ViewScan {
    Operator base;
    bool *wanted;   /* By the view's columns. */
    int read_count; /* Columns up to the last that is wanted. */
    ViewLens lens;
    Slice lowest, highest; /* An index range: its first key, and what begins its last. */
    Entry **blocks;
    size_t block_count;
    bool reads_columns; /* In this step, from the view's copy of them. */
} ViewScan;

/* `last` follows the others, unless it is NULL. */
static bool encode_key(ViewScan *self, const Expr *const *exprs, int count, const Expr *last,
                       Slice *out, Error *err)
{
    Arena *arena = &self->base.flow->arena;
    Evaluation evaluation = operator_evaluation(&self->base, arena);
    const Batch one_row = {.count = 1};
    Vector *columns = ARENA_ARRAY(arena, Vector, count + 1);
    if (!evaluate(&evaluation, exprs, count, &one_row, NULL, columns, err) ||
        !evaluate(&evaluation, &last, last != NULL, &one_row, NULL, &columns[count], err))
        return false;
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, count + 1);
    for (int i = 0; i <= count; i++)
        parts[i].column = &columns[i];
    *out = *keys_encode(parts, count + (last != NULL), 1, arena);
    return true;
}

static bool narrow(ViewScan *self, Error *err)
{
    const ScanPlan *scan = &self->base.node->scan;
    const Bindings *bindings = &self->base.flow->setup.bindings;
    for (size_t i = 0; i < bindings->lens_count; i++)
        if (bindings->lenses[i].relation_id == scan->relation->id)
            self->lens = bindings->lenses[i];
    if (scan->lookup != NULL && self->lens.only_keys == NULL) {
        Slice *key = ARENA_NEW(&self->base.flow->arena, Slice);
        self->lens.only_keys = key;
        self->lens.only_key_count = 1;
        return encode_key(self, scan->lookup, scan->relation->key_count, NULL, key, err);
    }
    const IndexRange *range = scan->range;
    return range == NULL ||
           (encode_key(self, range->equal, range->equal_count, range->lowest, &self->lowest, err) &&
            encode_key(self, range->equal, range->equal_count, range->highest, &self->highest,
                       err));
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
    return narrow(self, err);
}

/* `stored` is by the view's columns. */
static bool emit_columns(ViewScan *self, Lane *lane, Batch stored, const uint8_t *left_out,
                         Error *err)
{
    const PlanNode *node = self->base.node;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, node->column_count);
    for (int i = 0; i < node->column_count; i++)
        columns[i] = stored.columns[node->scan.columns[i]];
    Batch batch = {stored.count, node->column_count, columns, stored.weights};
    batch = batch_without(&batch, left_out, lane->scratch);
    self->base.flow->view_rows_read += batch.count;
    return batch.count == 0 || operator_emit(&self->base, lane, &batch, err);
}

static bool emit_rows(RowQueue *queue, Error *err)
{
    ViewScan *self = (ViewScan *)queue->owner;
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
    bool retracts = !self->base.node->append_only && !self->base.scanned->whole;
    Batch batch = {queue->count, self->read_count, stored, retracts ? queue->weights : NULL};
    return emit_columns(self, queue->lane, batch, NULL, err);
}

static bool read_changes(const View *view, RowQueue *queue, Error *err)
{
    Share lanes = lane_share(queue->owner->flow, queue->lane->index, (size_t)view->lane_count);
    for (size_t lane = lanes.from; lane < lanes.to; lane++) {
        const ChangeList *changes = &view->changes[lane];
        for (size_t i = 0; i < changes->count; i++)
            if (!row_queue_add_copies(queue, changes->items[i].row.data, changes->items[i].weight,
                                      err))
                return false;
    }
    return true;
}

static const Entry *find_in(const KeyMap *map, uint64_t hash, Slice key)
{
    return map == NULL ? NULL : key_map_find(map, hash, key);
}

static bool read_keys(const View *view, const ViewLens *lens, RowQueue *queue, Error *err)
{
    Share share = lane_share(queue->owner->flow, queue->lane->index, lens->only_key_count);
    for (size_t i = share.from; i < share.to; i++) {
        Slice key = lens->only_keys[i];
        uint64_t hash = hash_bytes(key);
        const Shard *shard = state_table_find(view->table, key_group_of(hash));
        const Entry *entry = find_in(lens->overlay, hash, key);
        entry = entry != NULL || shard == NULL ? entry : find_in(&shard->map, hash, key);
        if (entry != NULL && !row_queue_add_copies(queue, entry->value, entry->count, err))
            return false;
    }
    return true;
}

static bool read_range(const ViewScan *self, const ViewIndex *index, RowQueue *queue, Error *err)
{
    Shard *shard = state_table_find(index->table, 0);
    Entry *entry = shard == NULL || queue->lane->index > 0 ? NULL : shard_seek(shard, self->lowest);
    for (; entry != NULL && !queue->lane->satisfied; entry = shard_next(entry)) {
        Slice key = entry_key(entry);
        key.length = MIN(key.length, self->highest.length);
        if (slice_compare(key, self->highest) > 0)
            break;
        if (!row_queue_add_copies(queue, view_index_row(entry), entry->count, err))
            return false;
    }
    return true;
}

static bool read_blocks(const ViewScan *self, RowQueue *queue, Error *err)
{
    Share share = lane_share(self->base.flow, queue->lane->index, self->block_count);
    for (size_t i = share.from; i < share.to && !queue->lane->satisfied; i++)
        for (Cursor block = {entry_value(self->blocks[i])}; block.rest.length > 0;)
            if (!row_queue_add(queue, view_block_row(&block).data, 1, err))
                return false;
    return true;
}

static bool read_map(const View *view, const KeyMap *map, const KeyMap *hidden, RowQueue *queue,
                     Error *err)
{
    const Entry *entries[KEY_MAP_HANDFUL];
    for (size_t at = 0; at < map->capacity && !queue->lane->satisfied;) {
        size_t count = key_map_next_entries(map, &at, entries);
        for (size_t i = 0; i < count; i++) {
            view_prefetch_row(entries[MIN(i + PREFETCH_DISTANCE, count - 1)]);
            Slice key = entry_key(entries[i]);
            if ((hidden == NULL || key_map_find(hidden, hash_bytes(key), key) == NULL) &&
                !row_queue_add_copies(queue, view_row(view, entries[i]).data, entries[i]->count,
                                      err))
                return false;
        }
    }
    return true;
}

/* Keys may share a hash, so this takes every entry that has it. */
static bool read_loose(const View *view, const KeyMap *map, const ShardColumns *copy,
                       RowQueue *queue, Error *err)
{
    const uint64_t *hashes = copy->loose.items;
    for (size_t i = 0, count = map->count == 0 ? 0 : copy->loose.count; i < count; i++) {
        key_map_prefetch(map, hashes[MIN(i + PREFETCH_DISTANCE, count - 1)]);
        key_map_prefetch_entry(map, hashes[MIN(i + PREFETCH_DISTANCE / 2, count - 1)]);
        const Slot *slot;
        for (size_t at = hashes[i]; (slot = &map->slots[at & (map->capacity - 1)])->entry != NULL;
             at++)
            if (slot->hash == hashes[i] &&
                !row_queue_add_copies(queue, view_row(view, slot->entry).data, slot->entry->count,
                                      err))
                return false;
    }
    return true;
}

static bool read_columns(const View *view, const KeyMap *map, int group, RowQueue *queue,
                         Error *err)
{
    ViewScan *self = (ViewScan *)queue->owner;
    Lane *lane = queue->lane;
    const ShardColumns *copy = view_columns_of(view, group, lane->scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < copy->blocks.count && !lane->satisfied; i++) {
        const ColumnBlock *block = &copy->blocks.items[i];
        ArenaMark mark = arena_mark(lane->scratch);
        ok = emit_columns(self, lane, (Batch){block->count, self->read_count, block->columns},
                          block->outdated, err);
        arena_rewind(lane->scratch, mark);
    }
    return ok && read_loose(view, map, copy, queue, err);
}

static bool read_shards(const View *view, const KeyMap *overlay, RowQueue *queue, Error *err)
{
    bool reads_columns = ((ViewScan *)queue->owner)->reads_columns;
    Share groups = lane_share(queue->owner->flow, queue->lane->index, KEY_GROUP_COUNT);
    for (size_t group = groups.from; group < groups.to && !queue->lane->satisfied; group++) {
        const Shard *shard = state_table_find(view->table, group);
        if (shard != NULL &&
            !(reads_columns ? read_columns(view, &shard->map, (int)group, queue, err)
                            : read_map(view, &shard->map, overlay, queue, err)))
            return false;
    }
    return overlay == NULL || queue->lane->index > 0 || read_map(view, overlay, NULL, queue, err);
}

/* An index may have been dropped since the plan was made, and knows nothing of an overlay. */
static const ViewIndex *usable_index(const ViewScan *self)
{
    const IndexRange *range = self->base.node->scan.range;
    return range == NULL || self->lens.overlay != NULL
               ? NULL
               : view_find_index(self->base.scanned->view, range->index_id);
}

static void view_scan_arrange(Operator *base, Arena *step_arena)
{
    ViewScan *self = (ViewScan *)base;
    const StepInput *input = base->scanned;
    if (!input->whole || self->lens.only_keys != NULL || usable_index(self) != NULL)
        return;
    const DataflowSetup *setup = &base->flow->setup;
    if (input->view->keeps_order)
        self->blocks = view_blocks(input->view, step_arena, &self->block_count);
    else if (!setup->plan->continuous && self->lens.overlay == NULL)
        self->reads_columns = view_columns_offer(input->view, base->node->scan.relation,
                                                 self->wanted, setup->batch_rows);
}

static bool read_view(const ViewScan *self, RowQueue *queue, Error *err)
{
    const View *view = self->base.scanned->view;
    if (!self->base.scanned->whole)
        return view == NULL || read_changes(view, queue, err);
    if (self->lens.only_keys != NULL)
        return read_keys(view, &self->lens, queue, err);
    if (usable_index(self) != NULL)
        return read_range(self, usable_index(self), queue, err);
    return view->keeps_order ? read_blocks(self, queue, err)
                             : read_shards(view, self->lens.overlay, queue, err);
}

static bool view_scan_release(Operator *base, Lane *lane, Error *err)
{
    RowQueue queue;
    row_queue_init(&queue, base, lane, emit_rows);
    return read_view((ViewScan *)base, &queue, err) && row_queue_flush(&queue, err);
}

const OperatorClass view_scan_class = {sizeof(ViewScan), view_scan_init,
                                       .arrange = view_scan_arrange, .release = view_scan_release};
