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
    node->constant = kind == PLAN_VALUES || kind == PLAN_SERIES;
    node_set_columns(planner, node, columns, column_count);
    return node;
}

Node *node_unit(Planner *planner)
{
    Node *node = node_source(planner, PLAN_VALUES, NULL, 0);
    node->plan.values.row_count = 1;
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
    node->revises |= kind == PLAN_UPSERT || kind == PLAN_AGGREGATE;
    node->shared = node->guards = false;
    node->joining = NULL;
    node->height++;
    return node;
}

Node *node_adding(Planner *planner, PlanKind kind, const Node *input, const Column *added,
                  int count)
{
    int own = input->plan.column_count;
    Node *node = node_over(planner, kind, input);
    Column *columns = ARENA_ARRAY(planner->arena, Column, own + count);
    node->roles = ARENA_ARRAY(planner->arena, Role, own + count);
    for (int i = 0; i < own + count; i++) {
        columns[i] = i < own ? input->plan.columns[i] : added[i - own];
        node->roles[i] = i < own ? input->roles[i] : ROLE_NONE;
    }
    node->plan.columns = columns;
    node->plan.column_count = own + count;
    node->plan.shape.passes_input = true;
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

int outputs_include(Planner *planner, Outputs *outputs, const Expr *expr, const char *name)
{
    int place = outputs_find(outputs, expr);
    if (place >= 0)
        return place;
    outputs_add(planner, outputs, expr, name);
    return (int)outputs->count - 1;
}

Outputs node_outputs(Planner *planner, const Node *node, int count)
{
    Outputs outputs = {0};
    for (int i = 0; i < count; i++)
        outputs_add(planner, &outputs, node_column(planner, node, i), node->plan.columns[i].name);
    return outputs;
}

int columns_find(const Column *columns, int count, const char *name)
{
    for (int i = 0; i < count; i++)
        if (strcmp(columns[i].name, name) == 0)
            return i;
    return -1;
}

int node_find_role(const Node *node, Role role)
{
    for (int i = 0; i < node->plan.column_count; i++)
        if (node->roles[i] == role)
            return i;
    return -1;
}

bool node_is_unique_by(const Node *node, int count)
{
    bool unique = node->plan.keyed;
    for (int i = 0; i < node->plan.key_count; i++)
        unique &= node->plan.key_columns[i] < count;
    return unique;
}

static void list_beneath(Planner *planner, Nodes *nodes, Node *node)
{
    if (node == NULL)
        return;
    if (nodes->items != NULL && (size_t)node->place < nodes->count &&
        nodes->items[node->place] == node) {
        node->reader_count++;
        return;
    }
    list_beneath(planner, nodes, node_input(node));
    list_beneath(planner, nodes, node_right(node));
    node->place = (int)nodes->count;
    node->reader_count = 1;
    list_push_in(planner->arena, nodes, node);
}

Nodes node_list(Planner *planner, Node *root)
{
    Nodes nodes = {0};
    list_beneath(planner, &nodes, root);
    return nodes;
}

/* Whether two columns are copies of one, as the two sides of an inner join's equality are. */
static bool are_copies(const PlanNode *node, int first, int second)
{
    for (; first != second && MIN(first, second) >= 0; node = node->input) {
        if (node->kind == PLAN_PROJECT) {
            first = expr_source_column(node->projections[first]);
            second = expr_source_column(node->projections[second]);
        } else if (node->kind == PLAN_JOIN) {
            first = node->join.columns[first];
            second = node->join.columns[second];
            if (MAX(first, second) >= node->input->column_count)
                break;
        } else if (node->kind != PLAN_FILTER) {
            break;
        }
    }
    return first == second && first >= 0;
}

/* Where a projection gives a column of its input, or else a copy of it; -1 if it does neither. */
static int find_projected(const PlanNode *node, int column)
{
    for (int i = 0; i < node->column_count; i++)
        if (expr_source_column(node->projections[i]) == column)
            return i;
    for (int i = 0; i < node->column_count; i++)
        if (are_copies(node->input, expr_source_column(node->projections[i]), column))
            return i;
    return -1;
}

/* Any one bound of a window tells the others, so only one of them need be selected. */
static void project_key(Planner *planner, Node *node, const Node *input)
{
    List(int) key = {0};
    bool *in_key = ARENA_ARRAY(planner->arena, bool, node->plan.column_count);
    bool lacks_bound = false, has_bound = false;
    for (int i = 0; i < input->plan.key_count; i++) {
        int column = input->plan.key_columns[i], place = find_projected(&node->plan, column);
        bool is_bound = role_bounds_window(input->roles[column]);
        if (place < 0 && !is_bound)
            return;
        if (place >= 0 && !in_key[place]) {
            in_key[place] = true;
            list_push_in(planner->arena, &key, place);
        }
        has_bound |= is_bound && place >= 0;
        lacks_bound |= place < 0;
    }
    if (lacks_bound && !has_bound)
        return;
    node->plan.keyed = true;
    node->plan.key_columns = key.items;
    node->plan.key_count = (int)key.count;
}

/* A column that is passed on as it is keeps its domain and its KEY mark. `source` may be NULL. */
static Column output_column(const Output *output, const Column *source)
{
    Column column = {output->name, output->expr->type, .domain_id = output->domain_id};
    if (source != NULL && type_equals(source->type, column.type)) {
        column.is_key = source->is_key;
        column.domain_id = column.domain_id ?: source->domain_id;
    }
    return column;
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
        int source = expr_source_column(projections[i]);
        columns[i] =
            output_column(&outputs->items[i], source < 0 ? NULL : &input->plan.columns[source]);
        node->roles[i] = source < 0 ? ROLE_NONE : input->roles[source];
    }
    if (input->plan.keyed)
        project_key(planner, node, input);
    return node;
}

Node *node_relabel(Planner *planner, const Node *input)
{
    Outputs outputs = node_outputs(planner, input, input->plan.column_count);
    Node *node = node_project(planner, input, &outputs);
    node->visible_count = input->visible_count;
    return node;
}

Node *node_share(Planner *planner, const Node *input)
{
    Node *node = node_relabel(planner, input);
    node->shared = true;
    return node;
}

Node *node_extend(Planner *planner, Node *input, Exprs *exprs, const char *name)
{
    Outputs outputs = node_outputs(planner, input, input->plan.column_count);
    for (size_t i = 0; i < exprs->count; i++) {
        const Expr *expr = exprs->items[i];
        exprs->items[i] =
            expr_column(planner, outputs_include(planner, &outputs, expr, name), expr->type);
    }
    if ((int)outputs.count == input->plan.column_count)
        return input;
    Node *node = node_project(planner, input, &outputs);
    node->visible_count = input->visible_count;
    for (size_t i = (size_t)input->plan.column_count; i < outputs.count; i++)
        node->roles[i] = ROLE_NONE;
    return node;
}

Node *node_with_input(Planner *planner, const Node *node, const Node *input)
{
    const Node *earlier = node_input(node);
    Node *copy = arena_copy(planner->arena, node, sizeof *node);
    copy->plan.input = &input->plan;
    PlanKind kind = node->plan.kind;
    if (kind != PLAN_FILTER && kind != PLAN_PROJECT && kind != PLAN_REPEAT)
        return copy;
    copy->plan.append_only = input->plan.append_only;
    if (node->window_us == earlier->window_us && node->watermarked == earlier->watermarked)
        copy->watermarked = input->watermarked;
    copy->watermarked &= input->watermarked;

    /* The key that it had still holds, so it gives way only to a shorter one. */
    if (!input->plan.keyed ||
        (earlier->plan.keyed && earlier->plan.key_count <= input->plan.key_count))
        return copy;
    if (kind == PLAN_PROJECT) {
        project_key(planner, copy, input);
    } else if (kind == PLAN_FILTER) {
        copy->plan.keyed = true;
        copy->plan.key_columns = input->plan.key_columns;
        copy->plan.key_count = input->plan.key_count;
    }
    return copy;
}

static Node *repeat_by_first_column(Planner *planner, const Node *input)
{
    int width = input->plan.column_count, key_count = input->plan.key_count;
    Node *node = node_adding(planner, PLAN_REPEAT, input, &(Column){"copy", {TYPE_BIGINT}}, 1);
    node->plan.shape = (PlanShape){.own_count = 1, .passes_input = true, .summary = "Repeat"};
    if (!input->plan.keyed)
        return node;
    int *key = ARENA_ARRAY(planner->arena, int, key_count + 1);
    for (int i = 0; i < key_count; i++)
        key[i] = input->plan.key_columns[i];
    key[key_count] = width;
    node->plan.key_columns = key;
    node->plan.key_count = key_count + 1;
    return node;
}

Node *node_repeat(Planner *planner, const Node *input, const Expr *count)
{
    Outputs below = {0}, above = {0};
    outputs_add(planner, &below, count, "copies");
    for (int i = 0; i < input->plan.column_count; i++)
        outputs_add(planner, &below, node_column(planner, input, i), input->plan.columns[i].name);
    Node *repeat = repeat_by_first_column(planner, node_project(planner, input, &below));
    for (int i = 1; i < repeat->plan.column_count; i++)
        outputs_add(planner, &above, node_column(planner, repeat, i), repeat->plan.columns[i].name);
    return node_project(planner, repeat, &above);
}

/* The left's, with the marks that both sides agree on. */
static const Column *union_columns(Planner *planner, const PlanNode *left, const PlanNode *right)
{
    Column *columns = ARENA_ARRAY(planner->arena, Column, left->column_count);
    for (int i = 0; i < left->column_count; i++) {
        columns[i] = left->columns[i];
        columns[i].is_key &= right->columns[i].is_key;
        if (columns[i].domain_id != right->columns[i].domain_id)
            columns[i].domain_id = 0;
    }
    return columns;
}

Node *node_union(Planner *planner, Node *const *inputs, size_t count)
{
    if (count == 1)
        return inputs[0];
    const Node *left = node_union(planner, inputs, count / 2);
    const Node *right = node_union(planner, inputs + count / 2, count - count / 2);
    Node *node = node_over(planner, PLAN_UNION, left);
    node_set_columns(planner, node, union_columns(planner, &left->plan, &right->plan),
                     left->plan.column_count);
    node->plan.right = &right->plan;
    node->plan.append_only &= right->plan.append_only;
    bool same_windows = left->window_us == right->window_us && left->windowed == right->windowed;
    for (int i = 0; i < node->plan.column_count; i++)
        if (left->roles[i] == right->roles[i] &&
            (same_windows || !role_bounds_window(left->roles[i])))
            node->roles[i] = left->roles[i];
    node->visible_count = left->visible_count;
    node->ttl_us = left->ttl_us == right->ttl_us ? left->ttl_us : 0;
    node->watermarked &= right->watermarked;
    node->windowed &= same_windows;
    node->reads_view |= right->reads_view;
    node->constant &= right->constant;
    node->revises |= right->revises;
    node->height = MAX(node->height, right->height + 1);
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
    for (int i = 0; i < count; i++)
        node->roles[i] = input->roles[i] == ROLE_TRACE ? ROLE_TRACE : ROLE_NONE;
    node->watermarked = false;
    return node;
}
