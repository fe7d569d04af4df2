/* Column pruning, from the root down. Each node is told which of its columns are needed, and
 * answers with where its columns went. It may keep more than it was asked for, never out of order.
 */
#include "sql/node.h"

/* For each column that a node had, a reference to it now; NULL if it is gone. */
typedef const Expr *const *Moves;

static Moves prune(Planner *planner, Node **node, bool *needed);

static Moves keep_columns(Planner *planner, PlanNode *node, const bool *kept)
{
    const Expr **moves = ARENA_ARRAY(planner->arena, const Expr *, node->column_count);
    Column *columns = ARENA_ARRAY(planner->arena, Column, node->column_count);
    int count = 0;
    for (int i = 0; i < node->column_count; i++) {
        if (kept[i]) {
            moves[i] = expr_column(planner, count, node->columns[i].type);
            columns[count++] = node->columns[i];
        }
    }
    node->columns = columns;
    node->column_count = count;

    int *key = ARENA_ARRAY(planner->arena, int, node->key_count);
    for (int i = 0; i < node->key_count && node->keyed; i++) {
        node->keyed = kept[node->key_columns[i]];
        key[i] = node->keyed ? moves[node->key_columns[i]]->index : -1;
    }
    node->key_columns = key;
    node->key_count = node->keyed ? node->key_count : 0;
    return moves;
}

static bool *no_columns(Planner *planner, const PlanNode *node)
{
    return ARENA_ARRAY(planner->arena, bool, node->column_count);
}

static bool *all_columns(Planner *planner, const PlanNode *node)
{
    return memset(no_columns(planner, node), true, (size_t)node->column_count);
}

static Moves prune_input(Planner *planner, Node *node, bool *needed)
{
    Node *input = node_input(node);
    Moves moves = prune(planner, &input, needed);
    node->plan.input = &input->plan;
    return moves;
}

/* For a node that gives its input's columns. */
static Moves prune_through(Planner *planner, Node *node, bool *needed)
{
    Moves moves = prune_input(planner, node, needed);
    for (int i = 0; i < node->plan.column_count; i++)
        needed[i] = moves[i] != NULL;
    return keep_columns(planner, &node->plan, needed);
}

static Moves prune_scan(Planner *planner, PlanNode *node, const bool *needed)
{
    List(int) columns = {0};
    for (int i = 0; i < node->column_count; i++)
        if (needed[i])
            list_push_in(planner->arena, &columns, node->scan.columns[i]);
    node->scan.columns = columns.items;
    return keep_columns(planner, node, needed);
}

/* What a predicate requires the column to equal, or NULL. */
static const Expr *required_value(const Expr *predicate, const PlanNode *scan, int key_column)
{
    const Expr *value = NULL;
    for (int i = 0; predicate->kind == EXPR_AND && i < predicate->arg_count && value == NULL; i++)
        value = required_value(predicate->args[i], scan, key_column);
    if (predicate->function == NULL || strcmp(predicate->function->name, "=") != 0)
        return value;
    for (int side = 0; side < 2; side++) {
        const Expr *tested = predicate->args[side], *other = predicate->args[1 - side];
        /* Equal values of the other physical types can differ in their bytes. */
        Physical physical = type_physical(other->type.id);
        bool exact =
            physical == PHYSICAL_BOOL || physical == PHYSICAL_I64 || physical == PHYSICAL_BYTES;
        if (expr_source_column(tested) == key_column && exact &&
            type_physical(scan->columns[key_column].type.id) == physical &&
            tested->type.id == other->type.id && expr_facts(other)->last_column < 0 &&
            expr_facts(other)->volatility == 0)
            return other;
    }
    return NULL;
}

static void choose_lookup(Planner *planner, PlanNode *scan, const Expr *predicate)
{
    if (scan->kind != PLAN_SCAN_VIEW || planner->continuous || scan->key_count == 0)
        return;
    const Expr **lookup = ARENA_ARRAY(planner->arena, const Expr *, scan->key_count);
    for (int i = 0; i < scan->key_count; i++)
        if ((lookup[i] = required_value(predicate, scan, scan->key_columns[i])) == NULL)
            return;
    scan->scan.lookup = lookup;
}

static Moves prune_filter(Planner *planner, Node *node, bool *needed)
{
    choose_lookup(planner, &node_input(node)->plan, node->plan.predicate);
    expr_mark_columns(node->plan.predicate, needed);
    Moves moves = prune_through(planner, node, needed);
    node->plan.predicate = expr_replace_columns(planner, node->plan.predicate, moves);
    return moves;
}

static void absorb_projection(Planner *planner, PlanNode *node)
{
    if (node->input->kind != PLAN_PROJECT)
        return;
    const Expr **joined = ARENA_ARRAY(planner->arena, const Expr *, node->column_count);
    for (int i = 0; i < node->column_count; i++)
        if ((joined[i] = expr_inline(planner, node->projections[i], node->input->projections)) ==
            NULL)
            return;
    node->projections = joined;
    node->input = node->input->input;
}

static bool only_renames(const PlanNode *node)
{
    const PlanNode *input = node->input;
    if (node->column_count != input->column_count || node->keyed != input->keyed ||
        node->key_count != input->key_count)
        return false;
    for (int i = 0; i < node->column_count; i++)
        if (node->projections[i]->kind != EXPR_COLUMN || node->projections[i]->index != i)
            return false;
    return true;
}

static Moves prune_projection(Planner *planner, Node **place, const bool *needed)
{
    PlanNode *node = &(*place)->plan;
    bool *used = no_columns(planner, node->input);
    for (int i = 0; i < node->column_count; i++)
        if (needed[i])
            expr_mark_columns(node->projections[i], used);
    Moves below = prune_input(planner, *place, used);

    Exprs kept = {0};
    for (int i = 0; i < node->column_count; i++)
        if (needed[i])
            list_push_in(planner->arena, &kept,
                         expr_replace_columns(planner, node->projections[i], below));
    node->projections = kept.items;
    Moves moves = keep_columns(planner, node, needed);
    absorb_projection(planner, node);
    if (only_renames(node)) {
        *place = node_input(*place);
        (*place)->plan.columns = node->columns;
    }
    return moves;
}

static Moves prune_aggregate(Planner *planner, Node *node, bool *needed)
{
    AggregatePlan *aggregate = &node->plan.aggregate;
    bool *used = no_columns(planner, node->plan.input);
    for (int i = 0; i < aggregate->key_count; i++)
        used[i] = needed[i] = true;
    List(AggregateCall) calls = {0};
    for (int i = 0; i < aggregate->call_count; i++) {
        if (!needed[aggregate->key_count + i])
            continue;
        list_push_in(planner->arena, &calls, aggregate->calls[i]);
        if (aggregate->calls[i].column >= 0)
            used[aggregate->calls[i].column] = true;
    }
    Moves below = prune_input(planner, node, used);
    for (size_t i = 0; i < calls.count; i++)
        if (calls.items[i].column >= 0)
            calls.items[i].column = below[calls.items[i].column]->index;
    aggregate->calls = calls.items;
    aggregate->call_count = (int)calls.count;
    return keep_columns(planner, &node->plan, needed);
}

static Moves prune_sort(Planner *planner, Node *node, bool *needed)
{
    SortPlan *sort = &node->plan.sort;
    for (int i = 0; i < sort->key_count; i++)
        needed[sort->keys[i].column] = true;
    Moves moves = prune_through(planner, node, needed);
    SortKey *keys = ARENA_ARRAY(planner->arena, SortKey, sort->key_count);
    for (int i = 0; i < sort->key_count; i++) {
        keys[i] = sort->keys[i];
        keys[i].column = moves[keys[i].column]->index;
    }
    sort->keys = keys;
    return moves;
}

/* May write to `needed`, and put another node in this one's place. */
static Moves prune(Planner *planner, Node **node, bool *needed)
{
    PlanNode *plan = &(*node)->plan;
    switch (plan->kind) {
    case PLAN_SCAN_TOPIC:
    case PLAN_SCAN_VIEW:
    case PLAN_SCAN_SYSTEM:
        return prune_scan(planner, plan, needed);
    case PLAN_FILTER:
        return prune_filter(planner, *node, needed);
    case PLAN_PROJECT:
        return prune_projection(planner, node, needed);
    case PLAN_UPSERT:
        for (int i = 0; i < plan->key_count; i++)
            needed[plan->key_columns[i]] = true;
        return prune_through(planner, *node, needed);
    case PLAN_AGGREGATE:
        return prune_aggregate(planner, *node, needed);
    case PLAN_SORT:
        return prune_sort(planner, *node, needed);
    case PLAN_NET:
    case PLAN_APPEND:
        prune_input(planner, *node, all_columns(planner, plan->input));
        break;
    case PLAN_VALUES:
    case PLAN_SERIES:
        break;
    default:
        UNREACHABLE();
    }
    return keep_columns(planner, plan, all_columns(planner, plan));
}

Node *node_prune(Planner *planner, Node *root)
{
    prune(planner, &root, all_columns(planner, &root->plan));
    return root;
}
