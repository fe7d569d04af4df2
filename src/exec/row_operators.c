/* WHERE and the select list. They keep no state, and pass on each row's weight and origin. A row
 * whose expression fails is put to the host, which drops it or fails the step. */
#include "exec/operator.h"

/* *skipped marks the rows that were dropped, and is NULL if none was. */
static bool evaluate_rows(Operator *self, Lane *lane, const Expr *const *exprs, int expr_count,
                          const Batch *batch, Vector *out, uint8_t **skipped, Error *err)
{
    Evaluation evaluation = operator_evaluation(self, lane->scratch);
    *skipped = NULL;
    for (;;) {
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
    }
}

static bool filter_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    Vector verdict;
    uint8_t *skipped;
    if (!evaluate_rows(self, lane, &self->node->predicate, 1, batch, &verdict, &skipped, err))
        return false;

    const uint8_t *passes = verdict.values;
    uint8_t *dropped = skipped != NULL ? skipped : arena_zeroed(lane->scratch, batch->count);
    for (uint32_t row = 0; row < batch->count; row++)
        dropped[row] |= passes[row] == 0;
    for (uint32_t row = 0; verdict.nulls != NULL && row < batch->count; row++)
        dropped[row] |= verdict.nulls[row];
    Batch kept = batch_without(batch, dropped, lane->scratch);
    return operator_emit(self, lane, &kept, err);
}

static bool project_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    const PlanNode *node = self->node;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, node->column_count);
    uint8_t *skipped;
    if (!evaluate_rows(self, lane, node->projections, node->column_count, batch, columns, &skipped,
                       err))
        return false;

    Batch projected = *batch;
    projected.columns = columns;
    projected.column_count = node->column_count;
    projected = batch_without(&projected, skipped, lane->scratch);
    return operator_emit(self, lane, &projected, err);
}

const OperatorClass filter_class = {sizeof(Operator), .push = filter_push};
const OperatorClass project_class = {sizeof(Operator), .push = project_push};
