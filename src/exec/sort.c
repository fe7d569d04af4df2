/* ORDER BY, OFFSET and LIMIT, over rows that are never retracted.
 *
 * In each step each lane sorts its rows into a run. Once the input has ended, the runs are merged a
 * quota at a time. Without sort keys all rows tie, ties go to the earlier run, and so the same
 * merge is a plain LIMIT that need not wait for the end.
 * State: every row; with a LIMIT, only runs that may still hold one of the first rows. */
#include "exec/coding.h"
#include "exec/row_queue.h"
#include "functions/kernel.h"
#include "state/key.h"
#include "state/row.h"
#include "types/order.h"

typedef struct Item {
    Slice key, row;
} Item;

typedef List(Item) ItemList;

/* One heap block: this, the items, then their bytes. */
typedef struct Run {
    size_t size, number;
    size_t next, kept_next, count;
    Item items[];
} Run;

typedef struct SortLane {
    ItemList items;
    Item cutoff; /* If its key is set, no row from that key on can be needed. */
    Run *run;
} SortLane;

typedef struct Progress {
    size_t to_skip, needed; /* `needed` counts the skipped rows too. */
    size_t runs_made;
} Progress;

typedef struct Sort {
    Operator base;
    Progress now, kept; /* The second is as of the last step that was kept. */
    SortLane *lanes;
    List(Run *) runs;
    Buffer cutoff, cutoff_row;
    bool is_heap;             /* The runs are ordered for merging; spent ones sink to the bottom. */
    List(const char *) ready; /* This step's rows, in the step's arena. */
} Sort;

static bool sort_init(Operator *base, Error *err)
{
    Sort *self = (Sort *)base;
    Limits limits;
    if (!operator_limits(base, base->node->sort.limit, base->node->sort.offset, &limits, err))
        return false;
    size_t to_skip = (size_t)limits.offset;
    self->now = self->kept =
        (Progress){to_skip, limits.limit == 0 ? 0 : (size_t)limits.limit + to_skip};
    return true;
}

static void drop_runs(Sort *self, bool (*is_useless)(const Sort *self, const Run *run))
{
    size_t kept = 0;
    for (size_t i = 0; i < self->runs.count; i++) {
        Run *run = self->runs.items[i];
        if (is_useless != NULL && !is_useless(self, run)) {
            self->runs.items[kept++] = run;
            continue;
        }
        self->base.held_size -= run->size;
        free(run);
    }
    self->is_heap &= kept == self->runs.count;
    self->runs.count = kept;
}

static void sort_deinit(Operator *base)
{
    Sort *self = (Sort *)base;
    drop_runs(self, NULL);
    list_deinit(&self->runs);
    buffer_deinit(&self->cutoff);
    buffer_deinit(&self->cutoff_row);
    for (int lane = 0; self->lanes != NULL && lane < base->flow->step.lane_count; lane++)
        free(self->lanes[lane].run); /* Left by a step that failed. */
    free(self->lanes);
}

static void sort_begin(Operator *base, Arena *step_arena UNUSED)
{
    Sort *self = (Sort *)base;
    free(self->lanes);
    self->lanes = NEW_ARRAY(SortLane, base->flow->step.lane_count);
    for (int lane = 0; lane < base->flow->step.lane_count; lane++)
        self->lanes[lane].cutoff =
            (Item){buffer_slice(&self->cutoff), buffer_slice(&self->cutoff_row)};
}

static int by_key(const void *left, const void *right)
{
    return slice_compare(((const Item *)left)->key, ((const Item *)right)->key);
}

static void keep_first(const Sort *self, SortLane *own)
{
    if (self->base.node->sort.key_count > 0)
        qsort(own->items.items, own->items.count, sizeof(Item), by_key);
    if (own->items.count >= self->now.needed) {
        own->items.count = self->now.needed;
        own->cutoff = own->items.items[self->now.needed - 1];
    }
}

static ALWAYS_INLINE void mark_beyond(Physical physical, Vector column, uint32_t count, Value bound,
                                      int direction, uint8_t *beyond)
{
    for (uint32_t row = 0; row < count; row++) {
        Value value;
        beyond[row] = 0;
        if (column.nulls != NULL && column.nulls[row])
            continue;
        load_value(physical, column.values, row, &value);
        beyond[row] = order_values(physical, &value, &bound) == direction;
    }
}

/* Most rows are past a LIMIT's cutoff by their first sort column alone, and need no key. */
static Batch without_hopeless(const SortPlan *plan, const Batch *batch, const char *cutoff_row,
                              Arena *arena)
{
    const SortKey *key = &plan->keys[0];
    Vector column = batch->columns[key->column];
    for (int i = 0; i < key->column; i++)
        rows_skip_column(&cutoff_row, 1, batch->columns[i].type);
    Value bound = row_take_value(&cutoff_row, column.type, arena);
    if (bound.is_null || type_is_nested(column.type))
        return *batch;
    uint8_t *beyond = arena_alloc(arena, batch->count);
    Physical physical = type_physical(column.type);
    int direction = key->descending ? -1 : 1;
    if (physical == PHYSICAL_I64)
        mark_beyond(PHYSICAL_I64, column, batch->count, bound, direction, beyond);
    else
        mark_beyond(physical, column, batch->count, bound, direction, beyond);
    return batch_without(batch, beyond, arena);
}

static bool sort_push(Operator *base, Lane *lane, const Batch *input, Error *err UNUSED)
{
    Sort *self = (Sort *)base;
    SortLane *own = &self->lanes[lane->index];
    const SortPlan *plan = &base->node->sort;
    lane->satisfied =
        self->now.needed == 0 || (plan->key_count == 0 && own->cutoff.key.data != NULL);
    if (lane->satisfied)
        return true;

    Slice cutoff = own->cutoff.key;
    Batch batch = cutoff.data == NULL
                      ? *input
                      : without_hopeless(plan, input, own->cutoff.row.data, lane->scratch);
    const Slice *keys = keys_in_order(&batch, plan->keys, plan->key_count, lane->scratch);
    uint16_t chosen[BATCH_ROWS];
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch.count; row++)
        if (cutoff.data == NULL || slice_compare(keys[row], cutoff) < 0)
            chosen[count++] = (uint16_t)row;
    if (count == 0)
        return true;

    Batch kept = batch_gather(&batch, chosen, count, lane->scratch);
    const Slice *rows = rows_encode(kept.columns, kept.column_count, count, lane->step_arena);
    for (uint32_t i = 0; i < count; i++) {
        Slice key = keys[chosen[i]];
        key.data = arena_copy(lane->step_arena, key.data, key.length);
        list_push_in(lane->step_arena, &own->items, ((Item){key, rows[i]}));
    }
    if (own->items.count / 2 >= self->now.needed)
        keep_first(self, own);
    return true;
}

static Slice move_to(char **at, Slice bytes)
{
    Slice moved = {*at, bytes.length};
    *at = mempcpy(*at, bytes.data, bytes.length);
    return moved;
}

static bool sort_absorb(Operator *base, Lane *lane, Error *err UNUSED)
{
    Sort *self = (Sort *)base;
    SortLane *own = &self->lanes[lane->index];
    if (own->items.count == 0)
        return true;
    keep_first(self, own);

    const ItemList *items = &own->items;
    size_t size = sizeof(Run) + items->count * sizeof(Item);
    for (size_t i = 0; i < items->count; i++)
        size += items->items[i].key.length + items->items[i].row.length;
    own->run = memory_alloc(size);
    *own->run = (Run){.size = size, .count = items->count};
    char *at = (char *)&own->run->items[items->count];
    for (size_t i = 0; i < items->count; i++) {
        own->run->items[i].key = move_to(&at, items->items[i].key);
        own->run->items[i].row = move_to(&at, items->items[i].row);
    }
    return true;
}

static bool is_spent(const Sort *self UNUSED, const Run *run)
{
    return run->next == run->count;
}

static void adopt_run(Sort *self, Run *run)
{
    run->number = self->now.runs_made++;
    self->base.held_size += run->size;
    list_push(&self->runs, run);
    self->is_heap = false;
}

static bool comes_before(const Run *left, const Run *right)
{
    if (left->next == left->count || right->next == right->count)
        return left->next != left->count;
    int order = by_key(&left->items[left->next], &right->items[right->next]);
    return order != 0 ? order < 0 : left->number < right->number;
}

static void sift_down(Run **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[at]))
            return;
        Run *lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

static bool has_rows(const Sort *self)
{
    return self->now.needed > 0 && self->runs.count > 0 && !is_spent(self, self->runs.items[0]);
}

static void merge(Sort *self, size_t quota, Arena *step_arena)
{
    for (size_t at = self->runs.count; !self->is_heap && at-- > 0;)
        sift_down(self->runs.items, self->runs.count, at);
    self->is_heap = true;
    for (; quota > 0 && has_rows(self); quota--, self->now.needed--) {
        Run *run = self->runs.items[0];
        const char *row = run->items[run->next++].row.data;
        if (self->now.to_skip > 0)
            self->now.to_skip--;
        else
            list_push_in(step_arena, &self->ready, row);
        sift_down(self->runs.items, self->runs.count, 0);
    }
}

static void sort_arrange(Operator *base, Arena *step_arena)
{
    Sort *self = (Sort *)base;
    Dataflow *flow = base->flow;
    bool waits = base->node->sort.key_count > 0;

    for (int lane = 0; lane < flow->step.lane_count; lane++) {
        if (self->lanes[lane].run != NULL)
            adopt_run(self, self->lanes[lane].run);
        self->lanes[lane].run = NULL;
    }

    memset(&self->ready, 0, sizeof self->ready);
    bool more = false;
    if (!waits || base->ended) {
        merge(self, waits ? flow->step.row_quota : SIZE_MAX, step_arena);
        more = has_rows(self);
    }
    flow->has_more |= more;
    base->ended = self->now.needed == 0 || (base->ended && !more);
    base->watermark_us = base->ended ? INT64_MAX : waits ? NO_TIME : base->watermark_us;
}

static bool sort_release(Operator *base, Lane *lane, Error *err)
{
    const Sort *self = (Sort *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, row_queue_emit_plain);
    Share share = lane_share(base->flow, lane->index, self->ready.count);
    for (size_t i = share.from; i < share.to; i++)
        if (!row_queue_add(&queue, self->ready.items[i], 1, err))
            return false;
    return row_queue_flush(&queue, err);
}

static bool is_new(const Sort *self, const Run *run)
{
    return run->number >= self->kept.runs_made;
}

static bool is_past_cutoff(const Sort *self, const Run *run)
{
    return slice_compare(run->items[0].key, buffer_slice(&self->cutoff)) > 0;
}

/* A run that has all the rows that are needed rules out whatever sorts after it. */
static void tighten_cutoff(Sort *self)
{
    list_each (run, &self->runs) {
        Item last = (*run)->items[(*run)->count - 1];
        if ((*run)->count < self->now.needed ||
            (self->cutoff.data != NULL &&
             slice_compare(last.key, buffer_slice(&self->cutoff)) >= 0))
            continue;
        self->cutoff.length = self->cutoff_row.length = 0;
        buffer_append_slice(&self->cutoff_row, last.row);
        buffer_append_slice(&self->cutoff, last.key);
    }
    if (self->cutoff.data != NULL)
        drop_runs(self, is_past_cutoff);
}

static void sort_settle(Operator *base, bool keep)
{
    Sort *self = (Sort *)base;
    if (!keep) {
        drop_runs(self, is_new);
        list_each (run, &self->runs)
            (*run)->next = (*run)->kept_next;
        self->now = self->kept;
        self->is_heap = false;
        return;
    }

    bool has_merged = self->now.needed < self->kept.needed;
    if (has_merged)
        drop_runs(self, is_spent);
    else if (base->node->sort.key_count > 0 && self->now.runs_made > self->kept.runs_made)
        tighten_cutoff(self);
    list_each (run, &self->runs)
        (*run)->kept_next = (*run)->next;
    self->kept = self->now;
}

const OperatorClass sort_class = {
    .size = sizeof(Sort),
    .init = sort_init,
    .deinit = sort_deinit,
    .begin = sort_begin,
    .push = sort_push,
    .absorb = sort_absorb,
    .arrange = sort_arrange,
    .release = sort_release,
    .settle = sort_settle,
};
