/* Sources that make their own rows: VALUES, generate_series and the tables of schema sys. Each
 * gives at most the step's quota, so that a long series neither holds up other queries nor outruns
 * its client. They keep only how far they have got. */
#include "exec/operator.h"

typedef struct Generator Generator;
typedef bool (*MakeRows)(Generator *self, size_t first, uint32_t count, Arena *arena, Batch *out,
                         Error *err);

struct Generator {
    Operator base;
    MakeRows make;
    size_t total;
    StateTable *given;
    const SystemRows *table; /* Of a built-in table. */
    Share due;               /* This step's rows. */
    int64_t start, stride;   /* Of a series. */
};

static void generator_init(Generator *self, MakeRows make)
{
    self->make = make;
    self->given = operator_add_table(&self->base, "given", false);
}

static void generator_begin(Operator *base, Arena *step_arena)
{
    Generator *self = (Generator *)base;
    Dataflow *flow = base->flow;
    /* Beside a view's changes, its rows must all be there from the start. */
    size_t quota = flow->scans.count > 0 ? SIZE_MAX : flow->step.row_quota;
    self->due.from = (size_t)state_table_number(self->given, 0);
    self->due.to = self->due.from + MIN(self->total - self->due.from, quota);
    if (self->due.to > self->due.from)
        state_table_set_number(self->given, (int64_t)self->due.to, step_arena);
    base->ended = self->due.to == self->total;
    flow->has_more |= !base->ended;
}

static bool generator_release(Operator *base, Lane *lane, Error *err)
{
    Generator *self = (Generator *)base;
    uint32_t batch_rows = base->flow->setup.batch_rows;
    Share share = lane_share(base->flow, lane->index, self->due.to - self->due.from);
    bool ok = true;
    for (size_t at = share.from; ok && at < share.to && !lane->satisfied; at += batch_rows) {
        ArenaMark mark = arena_mark(lane->scratch);
        uint32_t count = (uint32_t)MIN(share.to - at, batch_rows);
        Batch batch;
        ok = self->make(self, self->due.from + at, count, lane->scratch, &batch, err) &&
             operator_emit(base, lane, &batch, err);
        arena_rewind(lane->scratch, mark);
    }
    return ok;
}

static bool make_values(Generator *self, size_t first, uint32_t count, Arena *arena, Batch *out,
                        Error *err)
{
    Evaluation evaluation = operator_evaluation(&self->base, arena);
    return evaluate_values(&evaluation, self->base.node, (int)first, count, out, err);
}

static bool values_init(Operator *base, Error *err UNUSED)
{
    Generator *self = (Generator *)base;
    generator_init(self, make_values);
    self->total = (size_t)base->node->values.row_count;
    return true;
}

static bool make_series(Generator *self, size_t first, uint32_t count, Arena *arena, Batch *out,
                        Error *err UNUSED)
{
    const PlanNode *node = self->base.node;
    Vector *column = ARENA_NEW(arena, Vector);
    *column = vector_create(node->column_count > 0 ? node->columns[0].type.id : TYPE_BIGINT, count,
                            arena);
    for (uint32_t row = 0; row < count; row++) /* Unsigned, as only the sum is sure to fit. */
        ((uint64_t *)column->values)[row] =
            (uint64_t)self->start + (first + row) * (uint64_t)self->stride;
    *out = (Batch){count, node->column_count, column};
    return true;
}

static bool series_init(Operator *base, Error *err)
{
    Generator *self = (Generator *)base;
    const PlanNode *node = base->node;
    Value start, stop, stride = {.i64 = 1};
    if (!operator_constant(base, node->series.start, &start, err) ||
        !operator_constant(base, node->series.stop, &stop, err) ||
        (node->series.step != NULL && !operator_constant(base, node->series.step, &stride, err)))
        return false;

    generator_init(self, make_series);
    if (start.is_null || stop.is_null || stride.is_null)
        return true;
    if (stride.i64 == 0)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "step size cannot equal zero");

    self->start = start.i64;
    self->stride = stride.i64;
    __int128 total = ((__int128)stop.i64 - start.i64 + stride.i64) / stride.i64;
    self->total = (size_t)MAX(MIN(total, INT64_MAX), 0);
    return true;
}

static bool make_system_rows(Generator *self, size_t first, uint32_t count, Arena *arena,
                             Batch *out, Error *err UNUSED)
{
    const PlanNode *node = self->base.node;
    const SystemRows *table = self->table;
    size_t width = (size_t)node->scan.relation->column_count - table->constant_count;
    const Value *rows = table->cells + first * width;
    Vector *columns = ARENA_ARRAY(arena, Vector, node->column_count);
    for (int i = 0; i < node->column_count; i++) {
        columns[i] = vector_create(node->columns[i].type.id, count, arena);
        size_t at = (size_t)node->scan.columns[i];
        for (uint32_t row = 0; row < count; row++)
            vector_set(&columns[i], row,
                       at < width ? &rows[row * width + at] : &table->constants[at - width], count,
                       arena);
    }
    *out = (Batch){count, node->column_count, columns};
    return true;
}

static bool system_scan_init(Operator *base, Error *err UNUSED)
{
    Generator *self = (Generator *)base;
    generator_init(self, make_system_rows);
    const Bindings *bindings = &base->flow->setup.bindings;
    for (size_t i = 0; i < bindings->system_count; i++) {
        if (bindings->system_rows[i].relation == base->node->scan.relation) {
            self->table = &bindings->system_rows[i];
            self->total = bindings->system_rows[i].count;
        }
    }
    return true;
}

const OperatorClass values_class = {sizeof(Generator), values_init, .begin = generator_begin,
                                    .release = generator_release};
const OperatorClass series_class = {sizeof(Generator), series_init, .begin = generator_begin,
                                    .release = generator_release};
const OperatorClass system_scan_class = {sizeof(Generator), system_scan_init,
                                         .begin = generator_begin, .release = generator_release};
