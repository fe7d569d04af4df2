/* Two aids to windows, which hold no rows: EXPIRE_STAMP_ARRIVAL and EXPIRE_CLOSED_WINDOWS. */
#include "exec/time/time.h"

/* A copy of the batch's columns, with room for one more. */
static Vector *copy_columns(const Batch *batch, Arena *arena)
{
    Vector *columns = ARENA_ARRAY(arena, Vector, batch->column_count + 1);
    for (int i = 0; i < batch->column_count; i++)
        columns[i] = batch->columns[i];
    return columns;
}

/* The wall clock may be set back; a watermark may not. */
static int64_t arrival_time(const Operator *self)
{
    return MAX(self->flow->step.now_us, self->watermark_before_us);
}

static void stamp_begin(Operator *self, Arena *step_arena UNUSED)
{
    int64_t period_us = self->node->expire->period_us;
    if (period_us > 0)
        operator_wake_at(self, roundup(arrival_time(self) + 1, period_us));
}

static bool stamp_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    Vector now =
        vector_constant(TYPE_TIMESTAMP, &(Value){.i64 = arrival_time(self)}, lane->scratch);
    Vector *columns = copy_columns(batch, lane->scratch);
    Batch stamped = *batch;
    columns[stamped.column_count++] = vector_flatten(&now, batch->count, lane->scratch);
    stamped.columns = columns;
    return operator_emit(self, lane, &stamped, err);
}

static bool closed_windows_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    int64_t closed_us = self->watermark_before_us, apart_us = self->node->expire->period_us;
    if (closed_us == NO_TIME)
        return operator_emit(self, lane, batch, err);
    const int64_t *counts = batch->columns[0].values, *last_ends = batch->columns[1].values;
    Vector *columns = copy_columns(batch, lane->scratch);
    int64_t *kept = columns[0].values = ARENA_ARRAY(lane->scratch, int64_t, batch->count);
    for (uint32_t row = 0; row < batch->count; row++) {
        bool none_open = vector_is_null(&columns[1], row) || last_ends[row] <= closed_us;
        int64_t open = none_open ? 1 : howmany(last_ends[row] - closed_us, apart_us);
        kept[row] = MIN(counts[row], open);
    }
    Batch trimmed = *batch;
    trimmed.columns = columns;
    return operator_emit(self, lane, &trimmed, err);
}

const OperatorClass arrival_stamp_class = {sizeof(Operator), .begin = stamp_begin,
                                           .push = stamp_push, .watermark = arrival_time};
const OperatorClass closed_windows_class = {sizeof(Operator), .push = closed_windows_push};
