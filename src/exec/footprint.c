#include "exec/footprint.h"

#include "base/stint.h"
#include "sql/planner.h"

/* A projection of more columns than this may be repeating some. */
#define NARROW_COLUMNS 16
#define OPERATOR_PREFIX "operator \""
#define RESULT_PREFIX "the result"

static size_t text_size(const Vector *column, uint32_t count)
{
    const Slice *values = column->values;
    size_t size = 0;
    for (uint32_t row = 0; row < count; row++)
        if (column->nulls == NULL || !column->nulls[row])
            size += values[row].length;
    return size;
}

size_t footprint_of_batch(const Operator *maker, const Batch *batch)
{
    const PlanNode *node = maker->node;
    if (node->input == NULL || node->kind == PLAN_FILTER)
        return 0;
    bool is_narrow = node->kind == PLAN_PROJECT && batch->column_count <= NARROW_COLUMNS;
    size_t size = 0;
    for (int i = 0; i < batch->column_count; i++)
        if (type_physical(batch->columns[i].type) == PHYSICAL_BYTES &&
            !(is_narrow && node->projections[i]->kind == EXPR_COLUMN))
            size += text_size(&batch->columns[i], batch->count);
    return size;
}

bool footprint_blame(const Operator *self, Error *err)
{
    Slice message = slice_of(err->message);
    if (!(error_is(err, SQLSTATE_OUT_OF_MEMORY) ||
          (stint_is_stopped() && !error_is(err, SQLSTATE_CANCELED))) ||
        slice_starts_with(message, slice_of(OPERATOR_PREFIX)) ||
        slice_starts_with(message, slice_of(RESULT_PREFIX)))
        return false;
    if (self == NULL)
        return error_prefix(err, RESULT_PREFIX);
    Arena arena = {0};
    error_prefix(err, OPERATOR_PREFIX "%s\"", plan_node_title(self->node, &arena));
    arena_deinit(&arena);
    return false;
}

const Operator *footprint_keeper(const Operator *maker)
{
    do
        maker = maker->consumers.count == 0 ? NULL : maker->consumers.items[0].target;
    while (maker != NULL && maker->class->absorb == NULL && maker->class->release == NULL);
    return maker;
}

const Operator *footprint_largest(const Dataflow *flow)
{
    const Operator *largest = NULL;
    size_t most = flow->setup.result == NULL ? 0 : view_size(flow->setup.result);
    list_each (item, &flow->operators) {
        size_t size = operator_state_size(*item);
        if (size > 0 && size >= most / 2 && (largest == NULL || size > most)) {
            largest = *item; /* It is the likelier cause even of a somewhat larger result. */
            most = size;
        }
    }
    return largest;
}
