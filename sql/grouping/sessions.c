#include "sql/grouping/sessions.h"

#include "sql/coerce.h"
#include "sql/time/plan.h"

/* A node's columns in terms of a PLAN_SESSION's. NULL unless only projections lie between. */
static const Expr **trace_columns(Planner *planner, const Node *node, const Node **session)
{
    const Expr **columns = ARENA_ARRAY(planner->arena, const Expr *, node->plan.column_count);
    if (node->plan.kind == PLAN_SESSION) {
        *session = node;
        for (int i = 0; i < node->plan.column_count; i++)
            columns[i] = node_column(planner, node, i);
        return columns;
    }
    const Expr **below =
        node->plan.kind == PLAN_PROJECT ? trace_columns(planner, node_input(node), session) : NULL;
    for (int i = 0; i < node->plan.column_count; i++)
        if (below == NULL || !(columns[i] = expr_inline(planner, node->plan.projections[i], below)))
            return NULL;
    return below == NULL ? NULL : columns;
}

static bool calls_read_end(Planner *planner, const Node *input, const Aggregations *calls,
                           const Expr *const *columns, int end)
{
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
        if (used[i] && expr_facts(columns[i])->last_column == end)
            return true;
    return false;
}

static bool keys_name_sessions(Planner *planner, const Node *input, const Outputs *keys,
                               const Expr *const *columns, const PlanNode *session)
{
    int partition_count = session->session->partition_count, found = 0;
    bool *seen = ARENA_ARRAY(planner->arena, bool, partition_count), has_bound = false;
    for (size_t i = 0; i < keys->count; i++) {
        const Expr *key = keys->items[i].expr;
        if (key->kind != EXPR_COLUMN)
            return false;
        const Expr *traced = columns[key->index];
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
    const Node *rows = *input, *session = NULL;
    const Expr **columns = trace_columns(planner, rows, &session);
    if (columns == NULL || !keys_name_sessions(planner, rows, keys, columns, &session->plan))
        return false;
    int end = session->plan.column_count - 1, time = rows->plan.column_count;
    if (calls_read_end(planner, rows, calls, columns, end))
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
