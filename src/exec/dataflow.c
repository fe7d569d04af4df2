#include "exec/operator.h"

static const OperatorClass *const classes[] = {
    [PLAN_VALUES] = &values_class,
    [PLAN_SERIES] = &series_class,
    [PLAN_SCAN_TOPIC] = NULL, /* The runtime reads topics. */
    [PLAN_SCAN_VIEW] = &view_scan_class,
    [PLAN_SCAN_SYSTEM] = &system_scan_class,
    [PLAN_FILTER] = &filter_class,
    [PLAN_PROJECT] = &project_class,
    [PLAN_UPSERT] = &upsert_class,
    [PLAN_AGGREGATE] = &aggregate_class,
    [PLAN_SORT] = &sort_class,
    [PLAN_NET] = &net_class,
    [PLAN_APPEND] = &append_class,
};

static const OperatorClass *class_of(const PlanNode *node)
{
    bool final_window = node->kind == PLAN_AGGREGATE && node->aggregate.emit == EMIT_ON_WINDOW;
    return final_window ? &final_window_class : classes[node->kind];
}

Dataflow *dataflow_create(const DataflowSetup *setup, Error *err)
{
    Dataflow *flow = NEW(Dataflow);
    flow->setup = *setup;
    for (const PlanNode *node = setup->plan->root; node != NULL; node = node->input) {
        const OperatorClass *class = class_of(node);
        if (class == NULL)
            break;
        Operator *self = arena_zeroed(&flow->arena, class->size);
        *self = (Operator){class, node, flow, flow->first};
        flow->first = self;
        if (class->init != NULL && !class->init(self, err)) {
            dataflow_destroy(flow);
            return NULL;
        }
    }
    for (Operator *self = flow->first; self != NULL; self = self->next) {
        if (self->class->absorb != NULL)
            list_push_in(&flow->arena, &flow->stages, ((Stage){self, false}));
        if (self->class->release != NULL)
            list_push_in(&flow->arena, &flow->stages, ((Stage){self, true}));
    }
    return flow;
}

void dataflow_destroy(Dataflow *flow)
{
    if (flow == NULL)
        return;
    for (Operator *self = flow->first; self != NULL; self = self->next)
        if (self->class->deinit != NULL)
            self->class->deinit(self);
    for (size_t i = 0; i < flow->tables.count; i++)
        state_table_destroy(flow->tables.items[i]);
    arena_deinit(&flow->arena);
    free(flow);
}

const PlanNode *plan_source(const Plan *plan)
{
    const PlanNode *node = plan->root;
    while (node->input != NULL)
        node = node->input;
    return node;
}

const StateTableList *dataflow_tables(const Dataflow *flow)
{
    return &flow->tables;
}

size_t dataflow_state_size(const Dataflow *flow)
{
    size_t size = flow->held_size;
    for (size_t i = 0; i < flow->tables.count; i++)
        size += state_table_size(flow->tables.items[i]);
    return size;
}

Step *dataflow_begin(Dataflow *flow, Step step, Arena *step_arena)
{
    flow->step = step;
    flow->view_rows_read = flow->result_changes = 0;
    flow->step_number++;
    flow->rows_end = flow->has_more = false;
    if (flow->setup.plan->continuous) /* A snapshot keeps its statement's time. */
        flow->setup.context.now_us = step.now_us;
    for (size_t i = 0; step.from_scratch && i < flow->tables.count; i++)
        state_table_clear(flow->tables.items[i]);
    View *result = flow->setup.result;
    if (result != NULL) {
        result->changes = ARENA_ARRAY(step_arena, ChangeList, step.lane_count);
        result->lane_count = step.lane_count;
    }
    for (Operator *self = flow->first; self != NULL; self = self->next)
        if (self->class->begin != NULL)
            self->class->begin(self, step_arena);
    return &flow->step;
}

static bool push_to(Dataflow *flow, Operator *target, Lane *lane, const Batch *batch, Error *err)
{
    if (batch->count == 0)
        return true;
    if (target != NULL)
        return target->class->push(target, lane, batch, err);
    return flow->setup.host.emit(flow->setup.host.context, lane, batch, err);
}

bool dataflow_push(Dataflow *flow, Lane *lane, const Batch *batch, Error *err)
{
    return push_to(flow, flow->first, lane, batch, err);
}

int dataflow_stage_count(const Dataflow *flow)
{
    return (int)flow->stages.count;
}

void dataflow_arrange(Dataflow *flow, int stage, Arena *step_arena)
{
    Operator *owner = flow->stages.items[stage].owner;
    if (stage == 0)
        flow->rows_end = flow->step.input_ended;
    if (flow->rows_end && owner->last_input_step == 0)
        owner->last_input_step = flow->step_number;
    if (flow->stages.items[stage].releases && owner->class->arrange != NULL)
        owner->class->arrange(owner, step_arena);
}

bool dataflow_run(Dataflow *flow, int stage, Lane *lane, Error *err)
{
    Operator *owner = flow->stages.items[stage].owner;
    return flow->stages.items[stage].releases ? owner->class->release(owner, lane, err)
                                              : owner->class->absorb(owner, lane, err);
}

static void settle_table(StateTable *table, Share groups, bool keep)
{
    for (size_t group = groups.from; group < groups.to; group++) {
        Shard *shard = table->shards[group];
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
}

StepOutcome dataflow_end(Dataflow *flow, bool kept)
{
    for (Operator *self = flow->first; !kept && self != NULL; self = self->next)
        self->last_input_step = 0;
    return (StepOutcome){
        .view_rows_read = flow->view_rows_read,
        .result_changes = flow->result_changes,
        .has_more = flow->has_more,
        .finished = flow->stages.count > 0 ? flow->rows_end : flow->step.input_ended,
    };
}

StateTable *operator_add_table(Operator *self, const char *role, bool ordered)
{
    Dataflow *flow = self->flow;
    char *identity = memory_printf("%s/%s", self->node->identity, role);
    StateTable *table = state_table_create(identity, ordered, flow->setup.durable);
    free(identity);
    list_push_in(&flow->arena, &flow->tables, table);
    return table;
}

bool operator_emit(Operator *self, Lane *lane, const Batch *batch, Error *err)
{
    return push_to(self->flow, self->next, lane, batch, err);
}

bool operator_reject(Operator *self, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                     Error *err)
{
    const DataflowHost *host = &self->flow->setup.host;
    return host->reject(host->context, lane, batch, row, reason, err);
}

Evaluation operator_evaluation(const Operator *self, Arena *arena)
{
    return (Evaluation){&self->flow->setup.context, self->flow->setup.parameters, arena};
}
