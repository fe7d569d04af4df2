/* Turns groups' values into rows, and gives those of closed windows oldest first. */
#include "exec/aggregate/aggregate.h"
#include "state/row.h"
#include "types/text.h"

/* Groups on their way out. The queue's rows are cursors in their values. */
typedef struct Results {
    RowQueue *queue;
    const char **values;
    Batch keys;
    uint8_t *failed;
} Results;

static bool reject_result(Results *results, uint32_t row, Error *err)
{
    bool is_first = !results->failed[row];
    results->failed[row] = 1;
    return !is_first || operator_reject(results->queue->owner, results->queue->lane, &results->keys,
                                        row, REJECT_UNEVALUABLE, err);
}

static bool read_stored(Results *results, const CallLayout *call, TypeId type, Vector *out,
                        Error *err)
{
    RowQueue *queue = results->queue;
    const char *columns[BATCH_ROWS];
    for (uint32_t row = 0; row < queue->count; row++) {
        const Stored *stored = (const Stored *)(results->values[row] + call->offset);
        columns[row] = stored->column_length > 0 ? queue->rows[row] : ROW_NULL_COLUMN.data;
        queue->rows[row] += (size_t)stored->column_length + stored->key_length;
        if (*columns[row] == *OVERSIZED_COLUMN.data && !value_check_size(MAX_VALUE_SIZE + 1, err) &&
            !reject_result(results, row, err))
            return false;
    }
    *out = rows_decode_column(columns, queue->count, type, queue->lane->scratch);
    return true;
}

static bool finish_accumulators(Results *results, const CallLayout *call, TypeId type, Vector *out,
                                Error *err)
{
    uint32_t count = results->queue->count;
    Arena *scratch = results->queue->lane->scratch;
    bool is_integer = type_physical(type) == PHYSICAL_I64;
    *out = vector_create(type, count, scratch);
    for (uint32_t row = 0; row < count; row++) {
        Value result = {0};
        if (!call->plan.function->finish(results->values[row] + call->offset, &result, err)) {
            if (!reject_result(results, row, err))
                return false;
        } else if (is_integer && !result.is_null) {
            ((int64_t *)out->values)[row] = result.i64;
        } else {
            vector_set(out, row, &result, count, scratch);
        }
    }
    return true;
}

bool aggregate_emit_groups(RowQueue *queue, Error *err)
{
    Aggregate *self = (Aggregate *)queue->owner;
    Arena *scratch = queue->lane->scratch;
    Results results = {queue, arena_copy(scratch, queue->rows, queue->count * sizeof(char *)),
                       .failed = arena_zeroed(scratch, queue->count)};
    for (uint32_t row = 0; row < queue->count; row++)
        queue->rows[row] += self->fixed_size;

    Vector *columns;
    Batch batch = results.keys = row_queue_decode(queue, self->plan->key_count, &columns);
    results.keys.column_count = self->plan->key_count;
    list_each (call, &self->calls) {
        TypeId type = self->base.node->columns[call->output].type.id;
        Vector out;
        if (!(call_has_accumulator(call) ? finish_accumulators : read_stored)(&results, call, type,
                                                                              &out, err))
            return false;
        columns[call->output] = out;
    }
    batch = batch_without(&batch, results.failed, scratch);
    return operator_emit(&self->base, queue->lane, &batch, err);
}

void aggregate_close(Aggregate *self, Lane *lane, int64_t end_us, const char *value)
{
    AggregateLane *own = &self->lanes[lane->index];
    size_t runs = own->closings.count;
    if (runs == 0 || own->closings.items[runs - 1].end_us != end_us)
        list_push_in(lane->step_arena, &own->closings,
                     ((Closing){end_us, lane->index, {own->closed.count}}));
    list_push_in(lane->step_arena, &own->closed, value);
    own->closings.items[own->closings.count - 1].groups.to = own->closed.count;
}

static int by_end(const void *left, const void *right)
{
    int64_t left_us = ((const Closing *)left)->end_us, right_us = ((const Closing *)right)->end_us;
    return (left_us > right_us) - (left_us < right_us);
}

void aggregate_arrange_closed(Operator *base, Arena *step_arena)
{
    Aggregate *self = (Aggregate *)base;
    memset(&self->closings, 0, sizeof self->closings);
    for (int lane = 0; lane < base->flow->step.lane_count; lane++)
        list_each (closing, &self->lanes[lane].closings)
            list_push_in(step_arena, &self->closings, *closing);
    if (self->closings.count > 1)
        qsort(self->closings.items, self->closings.count, sizeof(Closing), by_end);
}

bool aggregate_release_closed(Operator *base, Lane *lane, Error *err)
{
    const Aggregate *self = (Aggregate *)base;
    RowQueue queue;
    row_queue_init(&queue, base, lane, aggregate_emit_groups);
    Share share = lane_share(base->flow, lane->index, self->closings.count);
    for (size_t i = share.from; i < share.to; i++) {
        const Closing *closing = &self->closings.items[i];
        const char *const *closed = self->lanes[closing->lane].closed.items;
        for (size_t at = closing->groups.from; at < closing->groups.to; at++)
            if (!row_queue_add(&queue, closed[at], 1, err))
                return false;
    }
    return row_queue_flush(&queue, err);
}
