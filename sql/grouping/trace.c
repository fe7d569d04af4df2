#include "sql/grouping/trace.h"

#include "sql/time/plan.h"

bool trace_input(Planner *planner, const Node *input, PlanKind kind, Trace *trace)
{
    const PlanNode *plan = &input->plan;
    if (plan->kind != kind &&
        (plan->kind != PLAN_PROJECT || !trace_input(planner, node_input(input), kind, trace)))
        return false;
    const Expr **columns = ARENA_ARRAY(planner->arena, const Expr *, plan->column_count);
    for (int i = 0; i < plan->column_count; i++) {
        columns[i] = plan->kind == kind
                         ? node_column(planner, input, i)
                         : expr_inline(planner, plan->projections[i], trace->columns);
        if (columns[i] == NULL)
            return false;
    }
    *trace = (Trace){input, plan->kind == kind ? input : trace->source, columns};
    return true;
}

bool trace_calls_reach(Planner *planner, const Trace *trace, const Aggregations *calls, int column)
{
    const Node *input = trace->input;
    bool *used = ARENA_ARRAY(planner->arena, bool, input->plan.column_count);
    for (size_t i = 0; i < calls->count; i++) {
        const Aggregation *call = &calls->items[i];
        const Expr *parts[] = {call->argument, call->separator, call->filter};
        for (size_t j = 0; j < LENGTH_OF(parts); j++)
            if (parts[j] != NULL)
                expr_mark_columns(parts[j], used);
        for (int j = 0; j < call->order_count; j++)
            expr_mark_columns(call->order[j].expr, used);
    }
    for (int i = 0; i < input->plan.column_count; i++)
        if (used[i] && expr_facts(trace->columns[i])->last_column >= column)
            return true;
    return false;
}

bool trace_keys_name_sessions(Planner *planner, const Trace *trace, const Outputs *keys)
{
    const Node *input = trace->input;
    const PlanNode *session = &trace->source->plan;
    int partition_count = session->session->partition_count, found = 0;
    bool *seen = ARENA_ARRAY(planner->arena, bool, partition_count), has_bound = false;
    for (size_t i = 0; i < keys->count; i++) {
        const Expr *key = keys->items[i].expr;
        if (key->kind != EXPR_COLUMN)
            return false;
        const Expr *traced = trace->columns[key->index];
        int source = expr_source_column(traced);
        if (source >= 0 && source < partition_count) {
            found += !seen[source];
            seen[source] = true;
        } else if (source >= session->column_count - 2 ||
                   (input->roles[key->index] == ROLE_WINDOW_TIME && input->windowed)) {
            has_bound = true;
        } else {
            return false;
        }
    }
    return has_bound && found == partition_count;
}
