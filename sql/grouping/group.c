/* GROUP BY as a plan node: when it gives its rows, and what time they carry. */
#include "sql/coerce.h"
#include "sql/grouping/sessions.h"
#include "sql/grouping/slices.h"
#include "sql/time/time.h"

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

/* The expression's place among the outputs, to which it is added if need be; -1 for NULL. */
static int place_below(Planner *planner, const Node *input, Outputs *below, const Expr *expr)
{
    if (expr != NULL && outputs_find(below, expr) < 0)
        outputs_add(planner, below, expr,
                    expr->kind == EXPR_COLUMN
                        ? input->plan.columns[expr->index].name
                        : arena_printf(planner->arena, "argument%zu", below->count + 1));
    return outputs_find(below, expr);
}

/* A FILTER needs no CASE to guard a value that is already there. Then calls can share the value. */
static Aggregation without_guard(Aggregation call)
{
    const Expr *guard = call.argument;
    if (guard == NULL || guard->kind != EXPR_CASE || guard->arg_count != 2 ||
        guard->args[1]->arg_count > 0 || (call.function->flags & AGGREGATE_KEEPS_NULLS))
        return call;
    call.filter = guard->args[0];
    call.argument = guard->args[1];
    return call;
}

static AggregateCall place_call(Planner *planner, const Node *input, Outputs *below,
                                const Aggregation *wanted)
{
    SortKey *order = ARENA_ARRAY(planner->arena, SortKey, wanted->order_count);
    AggregateCall call = {wanted->function, .distinct = wanted->distinct, .order = order,
                          .order_count = wanted->order_count};
    call.column = place_below(planner, input, below, wanted->argument);
    call.separator = place_below(planner, input, below, wanted->separator);
    call.filter = place_below(planner, input, below, wanted->filter);
    for (int i = 0; i < wanted->order_count; i++)
        order[i] = (SortKey){place_below(planner, input, below, wanted->order[i].expr),
                             wanted->order[i].descending, wanted->order[i].nulls_first};
    return call;
}

static void key_by_first(Planner *planner, Node *node, int key_count)
{
    int *key_columns = ARENA_ARRAY(planner->arena, int, key_count);
    for (int i = 0; i < key_count; i++)
        key_columns[i] = i;
    node->plan.keyed = true;
    node->plan.key_columns = key_columns;
    node->plan.key_count = key_count;
}

/* Projects the keys and all that the calls read, and groups by the former. */
static Node *group(Planner *planner, const Node *input, Outputs below, const Aggregations *wanted,
                   Emit emit)
{
    size_t key_count = below.count;
    below.capacity = 0; /* The items are the caller's. */
    AggregateCall *calls = ARENA_ARRAY(planner->arena, AggregateCall, wanted->count);
    Column *columns = ARENA_ARRAY(planner->arena, Column, key_count + wanted->count);
    for (size_t i = 0; i < wanted->count; i++) {
        Aggregation call = without_guard(wanted->items[i]);
        calls[i] = place_call(planner, input, &below, &call);
        columns[key_count + i] = (Column){calls[i].function->name, call.type};
    }
    Node *projection = node_project(planner, input, &below);
    Node *node = node_over(planner, PLAN_AGGREGATE, projection);
    node_set_columns(planner, node, columns, (int)(key_count + wanted->count));
    for (size_t i = 0; i < key_count; i++) {
        columns[i] = projection->plan.columns[i];
        if (role_bounds_window(projection->roles[i]))
            node->roles[i] = projection->roles[i];
    }
    key_by_first(planner, node, (int)key_count);
    node->plan.aggregate = (AggregatePlan){(int)key_count, calls, (int)wanted->count, emit, -1};
    node->plan.append_only = emit != EMIT_CHANGES;
    node->watermarked = emit == EMIT_ON_WINDOW;
    return node;
}

/* NULL unless the aggregate can make its own windows. */
static Node *group_slices(Planner *planner, const Node *input, const Outputs *keys,
                          const Aggregations *calls)
{
    Sliced sliced;
    if (!slices_find(planner, input, keys, calls, &sliced))
        return NULL;
    Node *groups = group(planner, sliced.input, sliced.keys, &sliced.calls, EMIT_ON_WINDOW);
    AggregatePlan *plan = &groups->plan.aggregate;
    plan->window_end = plan->key_count - 1;
    plan->slicing = sliced.slicing;
    plan->slice_us = sliced.slice_us;
    plan->quiet_us = time_window_step(input);
    if (!aggregate_keys_are_mergeable(&groups->plan))
        return NULL;
    for (int i = plan->key_count; i < groups->plan.column_count; i++)
        outputs_add(planner, &sliced.results, node_column(planner, groups, i),
                    groups->plan.columns[i].name);
    Node *node = node_project(planner, groups, &sliced.results);
    for (size_t i = 0; i < keys->count; i++) {
        Role role = key_role(input, &keys->items[i]);
        node->roles[i] = role_bounds_window(role) ? role : ROLE_NONE;
    }
    node->window_us = input->window_us;
    key_by_first(planner, node, (int)keys->count);
    return node;
}

/* Adds the windows' end as a key, unless it is one. */
static Node *group_final(Planner *planner, const Node *input, Outputs *keys,
                         const Aggregations *calls, int bound)
{
    Node *node = group_slices(planner, input, keys, calls);
    if (node != NULL)
        return node;
    int key_count = (int)keys->count, end = bound;
    Output key = keys->items[bound];
    int64_t to_end_us = time_to_window_end(input, key.expr->index);
    if (to_end_us > 0) {
        end = key_count;
        outputs_add(planner, keys, timestamp_plus(planner, key.expr, to_end_us), "window_end");
    }
    input = time_skip_closed_windows(planner, input, key.expr->index);
    node = group(planner, input, *keys, calls, EMIT_ON_WINDOW);
    node->plan.key_count = key_count;
    node->plan.aggregate.window_end = end;
    node->plan.aggregate.quiet_us = time_window_step(input);
    return node;
}

/* Where rows can be retracted, a group cannot just be forgotten, so its rows expire instead. */
static Node *group_updating(Planner *planner, const Node *input, Outputs keys,
                            const Aggregations *calls)
{
    int64_t ttl_us = keys.count > 0 ? planner->state_ttl_us : 0;
    if (ttl_us > 0 && !input->plan.append_only)
        input = time_expire(planner, (Node *)input, ttl_us);
    Node *node = group(planner, input, keys, calls, EMIT_CHANGES);
    node->plan.aggregate.ttl_us = input->plan.append_only ? ttl_us : 0;
    return node;
}

static Node *group_changes(Planner *planner, const Node *input, Outputs keys, Aggregations calls)
{
    const Node *rows = input;
    Outputs starts = keys;
    const Expr **ends;
    if (!sessions_regroup(planner, &rows, &starts, &calls, &ends))
        return group_updating(planner, input, keys, &calls);
    Node *groups = group_updating(planner, rows, starts, &calls);
    Outputs outputs = node_outputs(planner, groups, groups->plan.column_count - 1);
    for (size_t i = 0; i < keys.count; i++)
        if (ends[i] != NULL)
            outputs.items[i].expr = ends[i];
    Node *node = node_project(planner, groups, &outputs);
    for (size_t i = 0; i < keys.count; i++)
        if (ends[i] != NULL)
            node->roles[i] = key_role(input, &keys.items[i]);
    key_by_first(planner, node, (int)keys.count);
    return node;
}

/* A window's row is stamped with its last instant. */
static Node *stamp_windows(Planner *planner, const Node *input, int bound)
{
    const Expr *stamp = time_last_instant(planner, input, bound);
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
    int bound = find_window_key(input, &keys);
    Emit emit = time_window_emit(planner);
    Node *node;
    if (emit == EMIT_AT_END)
        node = group(planner, input, keys, calls, emit);
    else if (emit == EMIT_CHANGES || bound < 0)
        node = group_changes(planner, input, keys, *calls);
    else if (time_check_watermarked(planner, input->watermarked, position))
        node = group_final(planner, input, &keys, calls, bound);
    else
        return NULL;
    *first_call = (int)keys.count;
    node->windowed = bound >= 0;
    return bound >= 0 ? stamp_windows(planner, node, bound) : node;
}
