#include "sql/node.h"

#include "sql/coerce.h"

static void set_columns(Planner *planner, Node *node, const Column *columns, int count)
{
    node->plan.columns = columns;
    node->plan.column_count = node->visible_count = count;
    node->roles = ARENA_ARRAY(planner->arena, Role, count);
    node->plan.keyed = false;
    node->plan.key_columns = NULL;
    node->plan.key_count = 0;
}

Node *node_source(Planner *planner, PlanKind kind, const Column *columns, int column_count)
{
    Node *node = ARENA_NEW(planner->arena, Node);
    node->plan = (PlanNode){.kind = kind, .append_only = true};
    set_columns(planner, node, columns, column_count);
    return node;
}

Node *node_over(Planner *planner, PlanKind kind, const Node *input)
{
    Node *node = arena_copy(planner->arena, input, sizeof *input);
    node->plan = (PlanNode){.kind = kind,
                            .input = &input->plan,
                            .columns = input->plan.columns,
                            .column_count = input->plan.column_count,
                            .append_only = input->plan.append_only,
                            .keyed = input->plan.keyed,
                            .key_columns = input->plan.key_columns,
                            .key_count = input->plan.key_count};
    return node;
}

const Expr *node_column(Planner *planner, const Node *node, int column)
{
    return expr_column(planner, column, node->plan.columns[column].type);
}

void outputs_add(Planner *planner, Outputs *outputs, const Expr *expr, const char *name)
{
    list_push_in(planner->arena, outputs, ((Output){expr, name}));
}

int outputs_find(const Outputs *outputs, const Expr *expr)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (outputs->items[i].expr == expr)
            return (int)i;
    return -1;
}

Outputs node_outputs(Planner *planner, const Node *node, int count)
{
    Outputs outputs = {0};
    for (int i = 0; i < count; i++)
        outputs_add(planner, &outputs, node_column(planner, node, i), node->plan.columns[i].name);
    return outputs;
}

int node_find_role(const Node *node, Role role)
{
    for (int i = 0; i < node->plan.column_count; i++)
        if (node->roles[i] == role)
            return i;
    return -1;
}

/* Any one bound of a window tells the others, so only one of them need be selected. */
static void project_key(Planner *planner, Node *node, const Node *input)
{
    int *places = ARENA_ARRAY(planner->arena, int, input->plan.column_count); /* From 1. */
    for (int i = node->plan.column_count - 1; i >= 0; i--) {
        int source = expr_source_column(node->plan.projections[i]);
        if (source >= 0)
            places[source] = i + 1;
    }
    List(int) key = {0};
    bool lacks_bound = false, has_bound = false;
    for (int i = 0; i < input->plan.key_count; i++) {
        int column = input->plan.key_columns[i];
        bool is_bound = role_bounds_window(input->roles[column]);
        if (places[column] == 0 && !is_bound)
            return;
        if (places[column] > 0)
            list_push_in(planner->arena, &key, places[column] - 1);
        has_bound |= is_bound && places[column] > 0;
        lacks_bound |= places[column] == 0;
    }
    if (lacks_bound && !has_bound)
        return;
    node->plan.keyed = true;
    node->plan.key_columns = key.items;
    node->plan.key_count = (int)key.count;
}

Node *node_project(Planner *planner, const Node *input, const Outputs *outputs)
{
    Node *node = node_over(planner, PLAN_PROJECT, input);
    Column *columns = ARENA_ARRAY(planner->arena, Column, outputs->count);
    const Expr **projections = ARENA_ARRAY(planner->arena, const Expr *, outputs->count);
    set_columns(planner, node, columns, (int)outputs->count);
    node->plan.projections = projections;
    for (size_t i = 0; i < outputs->count; i++) {
        projections[i] = outputs->items[i].expr;
        columns[i] = (Column){outputs->items[i].name, projections[i]->type};
        int source = expr_source_column(projections[i]);
        node->roles[i] = source < 0 ? ROLE_NONE : input->roles[source];
    }
    if (input->plan.keyed)
        project_key(planner, node, input);
    return node;
}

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
        calls[i] = (AggregateCall){call->function, outputs_find(&below, argument), call->distinct};
        columns[key_count + i] = (Column){call->function->name, call->type};
    }
    Node *projection = node_project(planner, input, &below);
    Node *node = node_over(planner, PLAN_AGGREGATE, projection);
    set_columns(planner, node, columns, (int)(key_count + wanted->count));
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

Node *node_net(Planner *planner, const Node *input, bool keeps_rows)
{
    int count = input->plan.column_count;
    Column *columns = ARENA_ARRAY(planner->arena, Column, count + 1);
    memcpy(columns, input->plan.columns, sizeof *columns * (size_t)count);
    columns[count] = (Column){"_op", {TYPE_VARCHAR}};
    Node *node = node_over(planner, PLAN_NET, input);
    set_columns(planner, node, columns, count + 1);
    node->plan.append_only = true;
    node->plan.net_keeps_rows = keeps_rows;
    node->watermarked = false;
    return node;
}
