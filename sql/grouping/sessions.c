#include "sql/grouping/sessions.h"

#include "sql/coerce.h"
#include "sql/grouping/trace.h"
#include "sql/time/plan.h"

/* The input's columns, then each row's time and its session's start. */
static Node *without_ends(Planner *planner, const Node *input, const Node *session,
                          const Expr *const *columns)
{
    SessionPlan *plan = arena_copy(planner->arena, session->plan.session, sizeof *plan);
    plan->omits_ends = true;
    Node *starts = arena_copy(planner->arena, session, sizeof *session);
    starts->plan.session = plan;
    starts->plan.shape.meaning = meaning_add(session->plan.shape.meaning, plan->omits_ends);

    Outputs outputs = {0};
    for (int i = 0; i < input->plan.column_count; i++)
        outputs_add(planner, &outputs, columns[i], input->plan.columns[i].name);
    outputs_add(planner, &outputs, node_column(planner, starts, plan->partition_count),
                "session_time");
    outputs_add(planner, &outputs, node_column(planner, starts, starts->plan.column_count - 2),
                "window_start");
    return node_project(planner, starts, &outputs);
}

bool sessions_regroup(Planner *planner, const Node **input, Outputs *keys, Aggregations *calls,
                      const Expr ***ends)
{
    Trace trace;
    if (!trace_input(planner, *input, PLAN_SESSION, &trace) ||
        !trace_keys_name_sessions(planner, &trace, keys))
        return false;
    const Node *rows = *input, *session = trace.source;
    const Expr *const *columns = trace.columns;
    int end = session->plan.column_count - 1, time = rows->plan.column_count;
    if (trace_calls_reach(planner, &trace, calls, end))
        return false;
    *input = without_ends(planner, rows, session, columns);

    Aggregation latest = {.argument = node_column(planner, *input, time)};
    latest.function =
        aggregate_resolve("max", &(TypeId){TYPE_TIMESTAMP}, 1, &latest.type.id, planner->err);
    const Expr *result = expr_column(planner, (int)(keys->count + calls->count), latest.type);
    calls->capacity = 0; /* The items are the caller's. */
    list_push_in(planner->arena, calls, latest);

    *ends = ARENA_ARRAY(planner->arena, const Expr *, keys->count);
    keys->items = arena_copy(planner->arena, keys->items, keys->count * sizeof(Output));
    for (size_t i = 0; i < keys->count; i++) {
        const Expr *traced = columns[keys->items[i].expr->index];
        if (expr_facts(traced)->last_column != end)
            continue;
        bool is_end = expr_source_column(traced) == end;
        (*ends)[i] = timestamp_plus(planner, result, session->plan.session->gap_us - !is_end);
        keys->items[i].expr = node_column(planner, *input, time + 1);
    }
    return true;
}
