/* What is known of a join's result: its key, and what time its rows carry. */
#include "sql/relational/join.h"
#include "sql/relational/logic.h"

static bool is_never_null(const PlanNode *node, int column)
{
    for (; column >= 0 && node->input != NULL; node = node->input) {
        if (node->kind == PLAN_PROJECT)
            column = expr_source_column(node->projections[column]);
        else if (node->kind != PLAN_FILTER && node->kind != PLAN_UPSERT &&
                 (node->kind != PLAN_AGGREGATE || column >= node->aggregate.key_count))
            return false;
    }
    if (column < 0 || !plan_node_is_input(node) || node->scan.columns[column] < 0)
        return false;
    return node->scan.relation->columns[node->scan.columns[column]].not_null;
}

/* A full join pads both sides, and a padded key must not look like one that is all NULL. */
static bool tells_padding_apart(const Joining *joining)
{
    for (int side = 0; side < 2; side++) {
        const PlanNode *input = &joining->sides[side]->plan;
        for (int i = 0; i < input->key_count; i++)
            if (is_never_null(input, input->key_columns[i]))
                return true;
    }
    return false;
}

static void set_key(Planner *planner, const Joining *joining, PlanNode *node)
{
    const JoinPlan *join = &node->join;
    bool uses[2] = {true, join->kind <= JOIN_FULL};
    if (join->kind == JOIN_FULL && !tells_padding_apart(joining))
        return;
    if (join->kind != JOIN_FULL && (join->timing == JOIN_TEMPORAL ||
                                    node_is_unique_by((const Node *)node->right, join->key_count)))
        uses[1] = false;
    else if (join->kind == JOIN_INNER &&
             node_is_unique_by((const Node *)node->input, join->key_count))
        uses[0] = false;
    List(int) key = {0};
    for (int side = 0; side < 2; side++) {
        const PlanNode *input = &joining->sides[side]->plan;
        if (uses[side] && !input->keyed)
            return;
        for (int i = 0; uses[side] && i < input->key_count; i++)
            list_push_in(planner->arena, &key,
                         side * joining->sides[0]->plan.column_count + input->key_columns[i]);
    }
    node->keyed = true;
    node->key_columns = key.items;
    node->key_count = (int)key.count;
}

static bool has_windows(const Node *node)
{
    for (int i = 0; i < node->plan.column_count; i++)
        if (role_bounds_window(node->roles[i]))
            return true;
    return false;
}

/* Only one side's stamp and windows can be the result's, and only a side that is never padded keeps
 * the roles of its columns. */
static void set_roles(const Joining *joining, Node *node, bool keeps_times)
{
    const Node *left = joining->sides[0], *right = joining->sides[1];
    int width = left->plan.column_count;
    for (int i = 0; i < width && joining->kind != JOIN_FULL; i++)
        if (keeps_times || left->roles[i] != ROLE_TIME_COLUMN)
            node->roles[i] = left->roles[i];
    node->windowed &= joining->kind != JOIN_FULL;
    if (joining->kind != JOIN_INNER)
        return;
    bool takes_stamp = node_find_role(left, ROLE_STAMP) < 0;
    bool takes_windows = !has_windows(left) && has_windows(right);
    for (int i = 0; i < right->plan.column_count; i++) {
        Role role = right->roles[i];
        bool kept = role == ROLE_STAMP         ? takes_stamp
                    : role_bounds_window(role) ? takes_windows
                    : role == ROLE_TIME_COLUMN
                        ? takes_stamp || node->plan.join.timing == JOIN_INTERVAL
                        : true;
        node->roles[width + i] = kept ? role : ROLE_NONE;
    }
    if (takes_windows) {
        node->window_us = right->window_us;
        node->windowed = takes_stamp && right->windowed;
    }
}

Node *join_describe(Planner *planner, const Joining *joining, Node *node, bool bounded)
{
    const Node *left = joining->sides[0], *right = joining->sides[1];
    bool both_streams = joining->origin == JOIN_OF_FROM && join_side_is_stream(planner, left) &&
                        join_side_is_stream(planner, right);
    /* Without bounds a pair appears with its later row, whose time alone follows the watermark. */
    bool takes_later = both_streams && !bounded;
    set_key(planner, joining, &node->plan);
    set_roles(joining, node, !takes_later);
    if (takes_later)
        node->watermarked &= right->watermarked && node->plan.append_only && !has_windows(node);
    else if (node->plan.join.timing == JOIN_ORDINARY)
        node->watermarked &= right->constant && node->plan.append_only;
    else if (has_windows(node) && !has_windows(left))
        node->watermarked &= node->plan.join.timing == JOIN_INTERVAL;
    if (!takes_later && !(both_streams && joining->kind == JOIN_FULL))
        return node;

    int stamp = node_find_role(left, ROLE_STAMP);
    const Expr *first = node_column(planner, node, stamp);
    const Expr *second =
        node_column(planner, node, left->plan.column_count + node_find_role(right, ROLE_STAMP));
    Outputs outputs = node_outputs(planner, node, node->plan.column_count);
    outputs.items[stamp].expr = takes_later ? logic_call(planner, "greatest", first, second)
                                            : logic_combine(planner, EXPR_COALESCE, first, second);
    node = node_project(planner, node, &outputs);
    node->roles[stamp] = ROLE_STAMP;
    return node;
}
