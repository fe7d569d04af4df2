/* Holds a view whose rows are only ever appended, in the order in which they came. No row is looked
 * up, so none is hashed or changes lanes. State: every row. */
#include "exec/operator.h"
#include "state/row.h"

typedef struct Appender {
    Operator base;
    uint32_t *parts; /* How many blocks each lane has added in this step. */
} Appender;

static void append_begin(Operator *base, Arena *step_arena)
{
    ((Appender *)base)->parts = ARENA_ARRAY(step_arena, uint32_t, base->flow->step.lane_count);
}

static bool append_push(Operator *base, Lane *lane, const Batch *batch, Error *err UNUSED)
{
    Dataflow *flow = base->flow;
    View *view = flow->setup.result;
    const Slice *rows = rows_encode(batch->columns, batch->column_count, batch->count,
                                    view->reader_count > 0 ? lane->step_arena : lane->scratch);

    /* Any key group that the lane owns will do; taking turns keeps them even for checkpoints. */
    uint32_t part = ((Appender *)base)->parts[lane->index]++;
    Share groups = lane_share(flow, lane->index, KEY_GROUP_COUNT);
    size_t group = groups.from + ((size_t)view->version + part) % (groups.to - groups.from);
    view_append_block(view, (int)group, lane->index, part, rows, batch->count, lane->step_arena);

    for (uint32_t row = 0; view->reader_count > 0 && row < batch->count; row++)
        list_push_in(lane->step_arena, &view->changes[lane->index], ((Change){rows[row], 1}));
    flow->result_changes += batch->count;
    return true;
}

const OperatorClass append_class = {sizeof(Appender), .begin = append_begin, .push = append_push};
