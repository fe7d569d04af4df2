#include "sql/node.h"

#include "sql/coerce.h"

void node_set_columns(Planner *planner, Node *node, const Column *columns, int count)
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
    node_set_columns(planner, node, columns, column_count);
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
    node_set_columns(planner, node, columns, (int)outputs->count);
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

Node *node_net(Planner *planner, const Node *input, bool keeps_rows)
{
    int count = input->plan.column_count;
    Column *columns = ARENA_ARRAY(planner->arena, Column, count + 1);
    memcpy(columns, input->plan.columns, sizeof *columns * (size_t)count);
    columns[count] = (Column){"_op", {TYPE_VARCHAR}};
    Node *node = node_over(planner, PLAN_NET, input);
    node_set_columns(planner, node, columns, count + 1);
    node->plan.append_only = true;
    node->plan.net_keeps_rows = keeps_rows;
    node->watermarked = false;
    return node;
}
