#include "exec/operator.h"

#include "base/stint.h"
#include "exec/footprint.h"
#include "exec/meter.h"

/* A row that fails has its whole batch evaluated again. After so many, the others that fail are
 * sought among a few rows at a time. */
#define FAILURES_BEFORE_SIFTING 3
#define SIFTED_TOGETHER 16

StateTable *operator_add_table(Operator *self, const char *role, bool ordered)
{
    Dataflow *flow = self->flow;
    char *identity =
        memory_printf("%s/%s", self->node->identity == NULL ? "" : self->node->identity, role);
    StateTable *table = state_table_create(identity, ordered, flow->setup.durable);
    free(identity);
    list_push_in(&flow->arena, &flow->tables, table);
    list_push_in(&flow->arena, &self->tables, table);
    return table;
}

size_t operator_state_size(const Operator *self)
{
    size_t size = self->held_size;
    list_each (table, &self->tables)
        size += state_table_size(*table);
    return size;
}

/* A consumer without a target is the host. */
static bool push(const Dataflow *flow, Consumer consumer, Lane *lane, const Batch *batch,
                 Error *err)
{
    if (consumer.target == NULL)
        return flow->setup.host.emit(flow->setup.host.context, lane, batch, err);
    const OperatorClass *class = consumer.target->class;
    return (consumer.on_right ? class->push_right : class->push)(consumer.target, lane, batch,
                                                                 err) ||
           footprint_blame(consumer.target, err);
}

static bool push_timed(const Dataflow *flow, Consumer consumer, Lane *lane, const Batch *batch,
                       Error *err)
{
    size_t gauge = consumer.target == NULL ? flow->operators.count : consumer.target->index;
    Span span = span_begin(flow->meter, gauge, lane);
    bool ok = push(flow, consumer, lane, batch, err);
    span_end_push(&span, consumer.on_right, batch->count);
    return ok;
}

static bool push_measured(Operator *self, Consumer consumer, Lane *lane, const Batch *batch,
                          Error *err)
{
    int64_t outer_rejected = lane->rejected;
    lane->rejected = 0;
    bool ok = self->flow->is_timed ? push_timed(self->flow, consumer, lane, batch, err)
                                   : push(self->flow, consumer, lane, batch, err);
    if (UNLIKELY(lane->rejected > 0))
        row_count_add(consumer.target == NULL ? &self->rows.refused
                                              : &consumer.target->rows.dropped[consumer.on_right],
                      lane->rejected);
    lane->rejected = outer_rejected;
    return ok;
}

static bool emit_halves(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    uint16_t *rows = ARENA_ARRAY(lane->scratch, uint16_t, batch->count);
    uint32_t count = rows_without(NULL, batch->count, rows);
    for (int half = 0; half < 2; half++) {
        Share share = share_of(count, half, 2);
        ArenaMark mark = arena_mark(lane->scratch);
        Batch part = batch_gather(batch, rows + share.from, (uint32_t)(share.to - share.from),
                                  lane->scratch);
        if (!operator_emit(self, lane, &part, err))
            return false;
        arena_rewind(lane->scratch, mark);
    }
    return true;
}

bool operator_emit(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    const DataflowHost *host = &self->flow->setup.host;
    if (batch->count == 0)
        return true;
    if (!host->may_go_on(host->context, lane, err))
        return footprint_blame(footprint_keeper(self), err);
    size_t size = footprint_of_batch(self, batch);
    if (UNLIKELY(size > HEAVY_BATCH_SIZE)) {
        if (batch->count > 1)
            return emit_halves(self, lane, batch, err);
        if (!stint_check_holding(lane->scratch->size + size, err))
            return footprint_blame(self, err);
    }
    row_count_add(&self->rows.given, batch->count);
    if (self->consumers.count == 0)
        return push_measured(self, (Consumer){0}, lane, batch, err);

    bool all_satisfied = true;
    for (size_t i = 0; i < self->consumers.count; i++) {
        ArenaMark mark = arena_mark(lane->scratch);
        lane->satisfied = false;
        if (!push_measured(self, self->consumers.items[i], lane, batch, err))
            return false;
        if (self->consumers.count > 1) /* Or shared nodes above shared nodes would pile it up. */
            arena_rewind(lane->scratch, mark);
        all_satisfied = all_satisfied && lane->satisfied;
    }
    lane->satisfied = all_satisfied;
    return true;
}

bool operator_reject(Operator *self, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                     Error *err)
{
    const DataflowHost *host = &self->flow->setup.host;
    lane->rejected++;
    return host->reject(host->context, lane, batch, row, reason, err);
}

void operator_wake_at(Operator *self, int64_t wall_us)
{
    atomic_llong *earliest_us = &self->flow->wake_at_us;
    for (long long known_us = *earliest_us; wall_us < known_us;)
        if (atomic_compare_exchange_weak(earliest_us, &known_us, wall_us))
            return;
}

void operator_raise_watermark(Operator *self, int64_t watermark_us, Arena *step_arena)
{
    if (watermark_us <= self->watermark_us)
        return;
    self->watermark_us = watermark_us;
    state_table_set_number(self->watermarks, watermark_us, step_arena);
}

Evaluation operator_evaluation(const Operator *self, Arena *arena)
{
    return (Evaluation){&self->flow->setup.context, self->flow->setup.bindings.parameters, arena};
}

static bool sift(Operator *self, Lane *lane, const Expr *const *exprs, int expr_count,
                 const Batch *batch, uint8_t *skipped, Error *err)
{
    uint16_t rows[BATCH_ROWS];
    uint32_t count = rows_without(skipped, batch->count, rows);
    for (uint32_t from = 0; from < count; from += SIFTED_TOGETHER) {
        ArenaMark mark = arena_mark(lane->scratch);
        Batch few =
            batch_gather(batch, rows + from, MIN(count - from, SIFTED_TOGETHER), lane->scratch);
        Vector *results = ARENA_ARRAY(lane->scratch, Vector, expr_count);
        uint8_t *failed;
        if (!operator_evaluate(self, lane, exprs, expr_count, &few, results, &failed, err))
            return false;
        for (uint32_t i = 0; failed != NULL && i < few.count; i++)
            skipped[rows[from + i]] = failed[i];
        arena_rewind(lane->scratch, mark);
    }
    return true;
}

bool operator_evaluate(Operator *self, Lane *lane, const Expr *const *exprs, int expr_count,
                       const Batch *batch, Vector *out, uint8_t **skipped, Error *err)
{
    Evaluation evaluation = operator_evaluation(self, lane->scratch);
    *skipped = NULL;
    for (int failures = 1;; failures++) {
        ArenaMark mark = arena_mark(lane->scratch);
        if (LIKELY(evaluate(&evaluation, exprs, expr_count, batch, *skipped, out, err)))
            return true;
        if (!operator_reject(self, lane, batch, evaluation.failed_row, REJECT_UNEVALUABLE, err))
            return false;
        arena_rewind(lane->scratch, mark);
        if (*skipped == NULL)
            *skipped = arena_zeroed(lane->scratch, batch->count);
        INVARIANT(!(*skipped)[evaluation.failed_row]);
        (*skipped)[evaluation.failed_row] = 1;
        if (failures == FAILURES_BEFORE_SIFTING && batch->count > SIFTED_TOGETHER &&
            !sift(self, lane, exprs, expr_count, batch, *skipped, err))
            return false;
    }
}

bool operator_test(Operator *self, Lane *lane, const Expr *condition, const Batch *batch,
                   uint8_t **dropped, Error *err)
{
    Vector verdict;
    uint8_t *skipped;
    if (!operator_evaluate(self, lane, &condition, 1, batch, &verdict, &skipped, err))
        return false;
    const uint8_t *passes = verdict.values;
    uint8_t *marks = *dropped = skipped ?: arena_zeroed(lane->scratch, batch->count);
    for (uint32_t row = 0, count = batch->count; row < count; row++)
        marks[row] |= passes[row] == 0;
    if (verdict.nulls != NULL)
        mask_add(marks, verdict.nulls, batch->count);
    return true;
}

bool operator_constant(Operator *self, const Expr *expr, Value *out, Error *err)
{
    Evaluation evaluation = operator_evaluation(self, &self->flow->arena);
    *out = (Value){.is_null = true};
    return expr == NULL || evaluate_scalar(&evaluation, expr, out, err);
}

bool operator_limits(Operator *self, const Expr *limit, const Expr *offset, Limits *out, Error *err)
{
    Value most, skipped;
    if (!operator_constant(self, limit, &most, err) ||
        !operator_constant(self, offset, &skipped, err))
        return false;
    *out = (Limits){most.is_null ? NO_LIMIT : most.i64, skipped.is_null ? 0 : skipped.i64};
    if (out->limit < 0)
        return error_set(err, SQLSTATE_INVALID_LIMIT, "LIMIT must not be negative");
    return out->offset >= 0 ||
           error_set(err, SQLSTATE_INVALID_OFFSET, "OFFSET must not be negative");
}

bool operator_drop_late(Operator *self, Lane *lane, Batch *batch, int time_column,
                        int64_t closed_us, Error *err)
{
    const Vector *times = &batch->columns[time_column];
    uint8_t *late = NULL;
    for (uint32_t row = 0; row < batch->count; row++) {
        bool timeless = vector_is_null(times, row);
        if (LIKELY(!timeless && ((const int64_t *)times->values)[row] > closed_us))
            continue;
        error_set(err, SQLSTATE_DATA_EXCEPTION,
                  timeless ? "the row has no event time" : "the watermark has passed the row");
        if (!operator_reject(self, lane, batch, row, timeless ? REJECT_UNEVALUABLE : REJECT_LATE,
                             err))
            return false;
        late = late != NULL ? late : arena_zeroed(lane->scratch, batch->count);
        late[row] = 1;
    }
    *batch = batch_without(batch, late, lane->scratch);
    return true;
}
