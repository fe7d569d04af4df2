/* UNION, INTERSECT and EXCEPT. All but UNION ALL count each distinct row's copies on both sides. */
#include "sql/coerce.h"
#include "sql/relational/correlation.h"
#include "sql/relational/logic.h"
#include "sql/relational/query.h"

static const char *const operation_names[] = {
    [SET_UNION] = "UNION", [SET_INTERSECT] = "INTERSECT", [SET_EXCEPT] = "EXCEPT"};

static const Expr *arm_column(const Query *arm, const Node *node, int column)
{
    const Expr *open = arm->open.items[column];
    return open != NULL ? open : node_column(arm->planner, node, column);
}

/* A modifier stays only if all arms have the same. */
static bool find_type(const Select *select, const Query *arms, const Nodes *nodes, int column,
                      Type *type)
{
    Planner *planner = arms->planner;
    *type = arm_column(arms, nodes->items[0], column)->type;
    for (size_t i = 1; i < nodes->count; i++) {
        const Expr *expr = arm_column(&arms[i], nodes->items[i], column);
        if (!type_equals(*type, expr->type))
            *type = (Type){type->id};
        if (!coerce_widen(planner, &type->id, expr, operation_names[select->set_operation],
                          arms[i].select->position))
            return false;
    }
    if (type->id == TYPE_UNKNOWN)
        *type = (Type){TYPE_VARCHAR};
    return (select->set_operation == SET_UNION && select->set_all) ||
           coerce_check_comparable(planner, expr_null(planner, *type), "equality",
                                   select->position);
}

/* Gives every arm the same types, and the first one's names. */
static bool unify(const Select *select, const Query *arms, Nodes *nodes)
{
    Planner *planner = arms->planner;
    const Node *first = list_at(nodes, 0);
    Type *types = ARENA_ARRAY(planner->arena, Type, first->visible_count);
    for (int i = 0; i < first->visible_count; i++)
        if (!find_type(select, arms, nodes, i, &types[i]))
            return false;
    for (size_t i = 0; i < nodes->count; i++) {
        Outputs outputs = {0};
        for (int j = 0; j < first->visible_count; j++) {
            const Expr *expr = coerce(planner, arm_column(&arms[i], nodes->items[i], j), types[j],
                                      CAST_IMPLICIT, arms[i].select->position);
            if (expr == NULL)
                return false;
            outputs_add(planner, &outputs, logic_relabel(planner, expr, types[j]),
                        first->plan.columns[j].name);
        }
        nodes->items[i] = correlated_project(planner, nodes->items[i], outputs);
    }
    return true;
}

/* Groups by the first `width` columns, none of which is taken for a window's bound. */
static Node *group_rows(Planner *planner, const Node *rows, int width, const Aggregations *calls,
                        int *first_call)
{
    Node *plain = node_relabel(planner, rows);
    for (int i = 0; i < width; i++)
        plain->roles[i] = ROLE_NONE;
    return correlated_aggregate(planner, plain, node_outputs(planner, plain, width), calls, false,
                                first_call, 0);
}

/* Adds two columns: the one for its own side is TRUE, and the other NULL. */
static Node *tag(Planner *planner, const Node *node, int side)
{
    Outputs outputs = node_outputs(planner, node, node->visible_count);
    for (int i = 0; i < 2; i++)
        outputs_add(planner, &outputs,
                    i == side ? logic_boolean(planner, true)
                              : expr_null(planner, (Type){TYPE_BOOLEAN}),
                    i == 0 ? "in_left" : "in_right");
    return correlated_project(planner, node, outputs);
}

static Node *compare_sides(Planner *planner, const Select *select, const Node *left,
                           const Node *right)
{
    int width = left->visible_count, first_call;
    Node *sides[] = {tag(planner, left, 0), tag(planner, right, 1)};
    Node *both = correlated_union(planner, &(Nodes){sides, 2});
    Aggregations calls = {0};
    for (int i = 0; i < 2; i++)
        if (!correlated_call(planner, "count", node_column(planner, both, width + i), &calls))
            return NULL;
    Node *node = group_rows(planner, both, width, &calls, &first_call);
    const Expr *lefts = node_column(planner, node, first_call);
    const Expr *rights = node_column(planner, node, first_call + 1),
               *zero = logic_bigint(planner, 0);
    bool intersects = select->set_operation == SET_INTERSECT;
    if (select->set_all)
        node = node_repeat(planner, node,
                           logic_call(planner, intersects ? "least" : "-", lefts, rights));
    else
        node =
            node_filter(planner, node,
                        logic_combine(planner, EXPR_AND, logic_call(planner, ">", lefts, zero),
                                      logic_call(planner, intersects ? ">" : "=", rights, zero)));
    return correlated_project(planner, node, node_outputs(planner, node, width));
}

static Node *intersect(Planner *planner, const Select *select, Node *const *arms, size_t count)
{
    if (count == 1)
        return arms[0];
    Node *left = intersect(planner, select, arms, count / 2);
    Node *right = intersect(planner, select, arms + count / 2, count - count / 2);
    return left == NULL || right == NULL ? NULL : compare_sides(planner, select, left, right);
}

static Node *combine(Planner *planner, const Select *select, const Nodes *arms)
{
    if (select->set_operation == SET_INTERSECT)
        return intersect(planner, select, arms->items, arms->count);
    if (select->set_operation == SET_EXCEPT)
        return compare_sides(planner, select, arms->items[0],
                             correlated_union(planner, &(Nodes){arms->items + 1, arms->count - 1}));
    Node *all = correlated_union(planner, arms);
    if (select->set_all)
        return all;
    int first_call;
    Node *groups = group_rows(planner, all, all->visible_count, &(Aggregations){0}, &first_call);
    return correlated_project(planner, groups, node_outputs(planner, groups, all->visible_count));
}

Node *select_plan_set_operation(Planner *planner, const Select *select, const Reach *reach)
{
    Query *arms = ARENA_ARRAY(planner->arena, Query, select->arms.count);
    Nodes nodes = {0};
    for (size_t i = 0; i < select->arms.count; i++) {
        arms[i] = (Query){planner, select->arms.items[i], .is_arm = true};
        Node *node = select_plan_query(&arms[i], reach);
        if (node == NULL)
            return NULL;
        list_push_in(planner->arena, &nodes, node);
        if (node->visible_count != nodes.items[0]->visible_count) {
            planner_fail(planner, arms[i].select->position, SQLSTATE_SYNTAX_ERROR,
                         "each %s query must have the same number of columns",
                         operation_names[select->set_operation]);
            return NULL;
        }
    }
    return unify(select, arms, &nodes) ? combine(planner, select, &nodes) : NULL;
}
