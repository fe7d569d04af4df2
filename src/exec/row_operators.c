/* WHERE, the select list, UNION ALL and the repetition of rows. They keep no state, and pass on
 * each row's weight and origin. A row whose expression fails is put to the host, which drops it or
 * fails the step. */
#include "exec/operator.h"

static bool filter_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    uint8_t *dropped;
    if (!operator_test(self, lane, self->node->predicate, batch, &dropped, err))
        return false;
    Batch kept = batch_without(batch, dropped, lane->scratch);
    return operator_emit(self, lane, &kept, err);
}

static bool project_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    const PlanNode *node = self->node;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, node->column_count);
    uint8_t *skipped;
    if (!operator_evaluate(self, lane, node->projections, node->column_count, batch, columns,
                           &skipped, err))
        return false;

    Batch projected = *batch;
    projected.columns = columns;
    projected.column_count = node->column_count;
    projected = batch_without(&projected, skipped, lane->scratch);
    return operator_emit(self, lane, &projected, err);
}

/* Gives up to a batch of copies, from the `*copy`th of row `*row` on. */
static bool repeat_some(Operator *self, Lane *lane, const Batch *batch, uint32_t *row,
                        int64_t *copy, Error *err)
{
    const Vector *counts = &batch->columns[0];
    uint32_t room = self->flow->setup.batch_rows;
    uint16_t *rows = ARENA_ARRAY(lane->scratch, uint16_t, room);
    Vector ordinals = vector_create(TYPE_BIGINT, room, lane->scratch);
    uint32_t count = 0;
    while (*row < batch->count && count < room) {
        if (vector_is_null(counts, *row) || *copy >= ((const int64_t *)counts->values)[*row]) {
            ++*row;
            *copy = 0;
            continue;
        }
        rows[count] = (uint16_t)*row;
        ((int64_t *)ordinals.values)[count++] = (*copy)++;
    }

    Batch copies = batch_gather(batch, rows, count, lane->scratch);
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, batch->column_count + 1);
    memcpy(columns, copies.columns, (size_t)batch->column_count * sizeof *columns);
    columns[copies.column_count++] = ordinals;
    copies.columns = columns;
    return operator_emit(self, lane, &copies, err);
}

static bool repeat_push(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    bool ok = true;
    int64_t copy = 0;
    for (uint32_t row = 0; ok && row < batch->count && !lane->satisfied;) {
        ArenaMark mark = arena_mark(lane->scratch);
        ok = repeat_some(self, lane, batch, &row, &copy, err);
        arena_rewind(lane->scratch, mark);
    }
    return ok;
}

const OperatorClass union_class = {sizeof(Operator), .push = operator_emit,
                                   .push_right = operator_emit};
const OperatorClass repeat_class = {sizeof(Operator), .push = repeat_push};
const OperatorClass filter_class = {sizeof(Operator), .push = filter_push};
const OperatorClass project_class = {sizeof(Operator), .push = project_push};
