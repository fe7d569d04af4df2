#include "base/hash.h"
#include "exec/footprint.h"
#include "exec/meter.h"

static const OperatorClass topic_scan_class = {sizeof(Operator)}; /* The runtime reads topics. */

static const OperatorClass *class_of(const Dataflow *flow, const PlanNode *node)
{
    static const OperatorClass *const classes[] = {
        [PLAN_VALUES] = &values_class,
        [PLAN_SERIES] = &series_class,
        [PLAN_SCAN_TOPIC] = &topic_scan_class,
        [PLAN_SCAN_VIEW] = &view_scan_class,
        [PLAN_SCAN_SYSTEM] = &system_scan_class,
        [PLAN_SCAN_REMOTE] = &topic_scan_class,
        [PLAN_FILTER] = &filter_class,
        [PLAN_PROJECT] = &project_class,
        [PLAN_UNION] = &union_class,
        [PLAN_REPEAT] = &repeat_class,
        [PLAN_OUTPUT] = &output_class,
        [PLAN_REFUSE] = &refuse_class,
        [PLAN_UPSERT] = &upsert_class,
        [PLAN_SORT] = &sort_class,
        [PLAN_NET] = &net_class,
        [PLAN_APPEND] = &append_class,
        [PLAN_LINK] = &link_class,
        [PLAN_WORKING] = &working_class,
        [PLAN_RECURSION] = &recursion_class,
    };
    switch (node->kind) {
    case PLAN_AGGREGATE:
        return aggregate_class_for(node);
    case PLAN_JOIN:
        return join_class_for(node);
    case PLAN_RANK:
    case PLAN_OVER:
        return over_class_for(node);
    case PLAN_SESSION:
    case PLAN_EXPIRE:
        return time_class_for(node);
    case PLAN_MATCH:
        return match_class_for(node);
    case PLAN_PROCESS:
        return flow->setup.host.process_class;
    default:
        return classes[node->kind];
    }
}

/* The last that was made for the node, which for a mirrored view is the mirror. */
static Operator *operator_of(const Dataflow *flow, const PlanNode *node)
{
    for (size_t i = flow->operators.count; i-- > 0;)
        if (flow->operators.items[i]->node == node)
            return flow->operators.items[i];
    return NULL;
}

static Operator *add_operator(Dataflow *flow, const OperatorClass *class, const PlanNode *node,
                              const PlanNode *input, Error *err)
{
    Operator *self = arena_zeroed(&flow->arena, class->size);
    *self =
        (Operator){class, node, flow, {operator_of(flow, input), operator_of(flow, node->right)}};
    self->index = flow->operators.count;
    list_push_in(&flow->arena, &flow->operators, self);
    for (int side = 0; side < 2; side++)
        if (self->inputs[side] != NULL)
            list_push_in(&flow->arena, &self->inputs[side]->consumers,
                         ((Consumer){self, side == 1}));
    if (class->absorb != NULL)
        list_push_in(&flow->arena, &flow->stages, ((Stage){self, false}));
    if (class->release != NULL)
        list_push_in(&flow->arena, &flow->stages, ((Stage){self, true}));
    if (class->watermark != NULL)
        self->watermarks = operator_add_table(self, "watermark", false);
    return class->init == NULL || class->init(self, err) ? self : NULL;
}

Dataflow *dataflow_create(const DataflowSetup *setup, Error *err)
{
    Dataflow *flow = NEW(Dataflow);
    flow->setup = *setup;
    PlanNodes nodes = plan_nodes(setup->plan, &flow->arena);
    for (size_t i = 0; i < nodes.count; i++) {
        const PlanNode *node = nodes.items[i];
        Operator *self = add_operator(flow, class_of(flow, node), node, node->input, err);
        if (self != NULL && plan_node_is_input(node))
            list_push_in(&flow->arena, &flow->scans, self);
        if (self != NULL && node->kind == PLAN_SCAN_VIEW && setup->mirrors_views)
            self = add_operator(flow, &mirror_class, node, node, err);
        if (self == NULL) {
            dataflow_destroy(flow);
            return NULL;
        }
    }
    return flow;
}

void dataflow_destroy(Dataflow *flow)
{
    if (flow == NULL)
        return;
    for (size_t i = 0; i < flow->operators.count; i++)
        if (flow->operators.items[i]->class->deinit != NULL)
            flow->operators.items[i]->class->deinit(flow->operators.items[i]);
    for (size_t i = 0; i < flow->tables.count; i++)
        state_table_destroy(flow->tables.items[i]);
    arena_deinit(&flow->arena);
    free(flow);
}

const StateTableList *dataflow_tables(const Dataflow *flow)
{
    return &flow->tables;
}

bool dataflow_can_start_empty(const StateTable *table)
{
    return table->id == hash_bytes(slice_of(HELD_CHANGES_IDENTITY));
}

size_t dataflow_state_size(const Dataflow *flow)
{
    size_t size = 0;
    list_each (self, &flow->operators)
        size += operator_state_size(*self);
    return size;
}

static int64_t watermark_before(const Operator *self)
{
    if (self->scanned != NULL)
        return self->scanned->watermark_before_us;
    if (self->watermarks != NULL)
        return state_table_number(self->watermarks, NO_TIME);
    if (self->inputs[0] == NULL) /* It makes its own rows, which have no time. */
        return NO_TIME;
    const Operator *right = self->inputs[self->inputs[1] != NULL];
    return MIN(self->inputs[0]->watermark_before_us, right->watermark_before_us);
}

Step *dataflow_begin(Dataflow *flow, Step step, Arena *step_arena)
{
    flow->step = step;
    flow->step_number++;
    flow->informed = 0;
    flow->view_rows_read = flow->result_changes = 0;
    flow->rework = (Rework){0};
    flow->wake_at_us = INT64_MAX;
    flow->has_more = false;
    flow->is_timed = flow->meter != NULL && meter_begin_step(flow, step_arena);
    if (flow->setup.plan->continuous) /* A snapshot keeps its statement's time. */
        flow->setup.context.now_us = step.now_us;
    for (size_t i = 0; step.from_scratch && i < flow->tables.count; i++)
        state_table_clear(flow->tables.items[i]);
    View *result = flow->setup.result;
    if (result != NULL) {
        result->changes = ARENA_ARRAY(step_arena, ChangeList, step.lane_count);
        result->lane_count = step.lane_count;
    }

    for (size_t i = 0; i < flow->scans.count; i++)
        flow->scans.items[i]->scanned = &step.inputs[i];
    for (size_t i = 0; i < flow->operators.count; i++) {
        Operator *self = flow->operators.items[i];
        self->watermark_before_us = watermark_before(self);
        if (self->class->begin != NULL)
            self->class->begin(self, step_arena);
    }
    return &flow->step;
}

bool dataflow_push(Dataflow *flow, size_t input, Lane *lane, const Batch *batch, Error *err)
{
    Operator *scan = flow->scans.items[input];
    if (!flow->is_timed)
        return operator_emit(scan, lane, batch, err);
    Span span = span_begin(flow->meter, scan->index, lane);
    bool ok = operator_emit(scan, lane, batch, err);
    span_end_scan(&span);
    return ok;
}

int dataflow_stage_count(const Dataflow *flow)
{
    return (int)flow->stages.count;
}

/* Works out what can be known of an operator's output, once its inputs have run. */
static void inform(Operator *self, Arena *step_arena)
{
    const Operator *left = self->inputs[0];
    const Operator *right = self->inputs[self->inputs[1] != NULL];
    if (self->scanned != NULL) {
        self->watermark_us = self->scanned->watermark_us;
        self->caught_up = self->scanned->caught_up;
        self->ended = self->scanned->ended;
    } else if (left == NULL) { /* It has said in `begin` whether it ends. */
        self->watermark_us = NO_TIME;
        self->caught_up = self->ended;
    } else {
        self->caught_up = left->caught_up && right->caught_up;
        self->ended = left->ended && right->ended;
        self->watermark_us = self->watermarks == NULL
                                 ? MIN(left->watermark_us, right->watermark_us)
                                 : MAX(self->class->watermark(self), self->watermark_before_us);
    }
    if (self->ended)
        self->watermark_us = INT64_MAX;
    if (self->ended && self->last_input_step == 0)
        self->last_input_step = self->flow->step_number;
    if (self->watermarks != NULL && self->watermark_us != self->watermark_before_us)
        state_table_set_number(self->watermarks, self->watermark_us, step_arena);
}

static void inform_through(Dataflow *flow, const Operator *last, Arena *step_arena)
{
    while (flow->informed == 0 || flow->operators.items[flow->informed - 1] != last)
        inform(flow->operators.items[flow->informed++], step_arena);
}

void dataflow_arrange(Dataflow *flow, int stage, Arena *step_arena)
{
    Operator *owner = flow->stages.items[stage].owner;
    inform_through(flow, owner, step_arena);
    if (flow->stages.items[stage].releases && owner->class->arrange != NULL)
        owner->class->arrange(owner, step_arena);
}

bool dataflow_run(Dataflow *flow, int stage, Lane *lane, Error *err)
{
    Operator *owner = flow->stages.items[stage].owner;
    bool (*run)(Operator *, Lane *, Error *) =
        flow->stages.items[stage].releases ? owner->class->release : owner->class->absorb;
    Span span = flow->is_timed ? span_begin(flow->meter, owner->index, lane) : (Span){0};
    lane->rejected = 0;
    bool ok = run(owner, lane, err);
    if (UNLIKELY(lane->rejected > 0))
        row_count_add(&owner->rows.dropped[0], lane->rejected);
    if (flow->is_timed)
        span_end_stage(&span);
    return ok || footprint_blame(owner, err);
}

StepOutcome dataflow_outcome(Dataflow *flow, Arena *step_arena)
{
    const Operator *root = flow->operators.items[flow->operators.count - 1];
    inform_through(flow, root, step_arena);
    if (root->ended && flow->meter != NULL)
        meter_read_last(flow);
    int64_t *watermarks_us = ARENA_ARRAY(step_arena, int64_t, plan_output_count(flow->setup.plan));
    watermarks_us[0] = root->watermark_us;
    list_each (self, &flow->operators)
        if ((*self)->node->kind == PLAN_OUTPUT)
            watermarks_us[(*self)->node->part] = (*self)->watermark_us;
    return (StepOutcome){
        .rework = flow->rework,
        .view_rows_read = flow->view_rows_read,
        .result_changes = flow->result_changes,
        .watermarks_us = watermarks_us,
        .wake_at_us = flow->wake_at_us,
        .has_more = flow->has_more && !root->ended,
        .finished = root->ended && !flow->step.holds,
    };
}

bool dataflow_always_settles(const Dataflow *flow)
{
    list_each (self, &flow->operators)
        if ((*self)->class->settle != NULL)
            return true;
    return false;
}

static void settle_table(StateTable *table, Share groups, bool keep)
{
    for (size_t group = groups.from; group < groups.to; group++) {
        Shard *shard = state_table_peek(table, group);
        if (shard != NULL && shard->touched.count > 0)
            (keep ? shard_settle : shard_undo)(shard);
    }
}

void dataflow_settle(Dataflow *flow, int lane, bool keep)
{
    Share groups = lane_share(flow, lane, KEY_GROUP_COUNT);
    for (size_t i = 0; i < flow->tables.count; i++)
        settle_table(flow->tables.items[i], groups, keep);
    if (flow->setup.result != NULL)
        settle_table(flow->setup.result->table, groups, keep);
    for (size_t i = 0; lane == 0 && i < flow->operators.count; i++) {
        Operator *self = flow->operators.items[i];
        if (!keep && self->last_input_step == flow->step_number)
            self->last_input_step = 0;
        if (self->class->settle != NULL)
            self->class->settle(self, keep);
    }
}
