/* GROUP BY as a plan node: when it gives its rows, and what time they carry. */
#include "sql/coerce.h"
#include "sql/grouping/grouping.h"

static Role key_role(const Node *input, const Output *key)
{
    return key->expr->kind == EXPR_COLUMN ? input->roles[key->expr->index] : ROLE_NONE;
}

/* The key that bounds a window, its end if that is one; or -1. */
static int find_window_key(const Node *input, const Outputs *keys)
{
    int found = -1;
    for (size_t i = 0; i < keys->count; i++) {
        Role role = key_role(input, &keys->items[i]);
        if (role == ROLE_WINDOW_END)
            return (int)i;
        if (role_bounds_window(role))
            found = (int)i;
    }
    return found;
}

static int64_t us_to_window_end(const Node *node, Role bound)
{
    return bound == ROLE_WINDOW_START ? node->window_us : bound == ROLE_WINDOW_TIME;
}

static Emit choose_emit(const Planner *planner, bool by_window)
{
    if (!planner->continuous)
        return EMIT_AT_END;
    EmitClause clause = planner->outermost->emit;
    bool final = clause == EMIT_CLAUSE_FINAL ||
                 (clause == EMIT_CLAUSE_NONE && planner->target != TARGET_VIEW);
    return by_window && final ? EMIT_ON_WINDOW : EMIT_CHANGES;
}

/* Projects the keys and each distinct argument, and groups by the former. */
static Node *group(Planner *planner, const Node *input, Outputs below, const Aggregations *wanted)
{
    size_t key_count = below.count;
    AggregateCall *calls = ARENA_ARRAY(planner->arena, AggregateCall, wanted->count);
    Column *columns = ARENA_ARRAY(planner->arena, Column, key_count + wanted->count);
    for (size_t i = 0; i < wanted->count; i++) {
        const Aggregation *call = &wanted->items[i];
        const Expr *argument = call->argument;
        if (argument != NULL && outputs_find(&below, argument) < 0)
            outputs_add(planner, &below, argument,
                        argument->kind == EXPR_COLUMN
                            ? input->plan.columns[argument->index].name
                            : arena_printf(planner->arena, "argument%zu", i + 1));
        calls[i] =
            (AggregateCall){call->function, outputs_find(&below, argument), call->distinct, -1, -1};
        columns[key_count + i] = (Column){call->function->name, call->type};
    }
    Node *projection = node_project(planner, input, &below);
    Node *node = node_over(planner, PLAN_AGGREGATE, projection);
    node_set_columns(planner, node, columns, (int)(key_count + wanted->count));
    for (size_t i = 0; i < key_count; i++) {
        columns[i] = projection->plan.columns[i];
        if (role_bounds_window(projection->roles[i]))
            node->roles[i] = projection->roles[i];
    }
    node->plan.aggregate = (AggregatePlan){(int)key_count, calls, (int)wanted->count};
    return node;
}

/* A window's row is stamped with its last instant. */
static Node *stamp_windows(Planner *planner, const Node *input, int bound)
{
    const Expr *stamp = timestamp_plus(planner, node_column(planner, input, bound),
                                       us_to_window_end(input, input->roles[bound]) - 1);
    if (stamp == NULL)
        return NULL;
    Outputs outputs = node_outputs(planner, input, input->plan.column_count);
    outputs_add(planner, &outputs, stamp, "event_time");
    Node *node = node_project(planner, input, &outputs);
    node->roles[outputs.count - 1] = ROLE_STAMP;
    return node;
}

Node *node_aggregate(Planner *planner, const Node *input, Outputs keys, const Aggregations *calls,
                     int *first_call, int position)
{
    int key_count = (int)keys.count, bound = find_window_key(input, &keys), end = bound;
    Emit emit = choose_emit(planner, bound >= 0);
    if (emit == EMIT_ON_WINDOW) {
        if (!input->watermarked) {
            planner_fail(planner, position, SQLSTATE_NOT_SUPPORTED,
                         "a final window over input without a watermark is not supported");
            error_hint(planner->err, "add EMIT CHANGES, or put the window on a stream");
            return NULL;
        }
        int64_t to_end_us = us_to_window_end(input, key_role(input, &keys.items[bound]));
        if (to_end_us > 0) {
            const Expr *added = timestamp_plus(planner, keys.items[bound].expr, to_end_us);
            if (added == NULL)
                return NULL;
            end = key_count;
            outputs_add(planner, &keys, added, "window_end");
        }
    }
    *first_call = (int)keys.count;

    Node *node = group(planner, input, keys, calls);
    int *key_columns = ARENA_ARRAY(planner->arena, int, key_count);
    for (int i = 0; i < key_count; i++)
        key_columns[i] = i;
    node->plan.keyed = true;
    node->plan.key_columns = key_columns;
    node->plan.key_count = key_count;
    node->plan.append_only = emit != EMIT_CHANGES;
    node->plan.aggregate.emit = emit;
    node->plan.aggregate.window_end = emit == EMIT_ON_WINDOW ? end : -1;
    node->watermarked = emit == EMIT_ON_WINDOW;
    node->windowed = bound >= 0;
    return bound >= 0 ? stamp_windows(planner, node, bound) : node;
}
