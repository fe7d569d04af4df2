/* UNION, INTERSECT and EXCEPT. All but UNION ALL count each distinct row's copies on both sides. */
#include "sql/coerce.h"
#include "sql/relational/correlation.h"
#include "sql/relational/logic.h"
#include "sql/relational/query.h"

static const char *const operation_names[] = {
    [SET_UNION] = "UNION", [SET_INTERSECT] = "INTERSECT", [SET_EXCEPT] = "EXCEPT"};

/* One column of the result. */
typedef struct SetColumn {
    const char *name;
    int *places; /* Its column in each arm, from 1; 0 where BY NAME finds none. */
} SetColumn;

typedef List(SetColumn) SetColumns;

static SetColumn *find_by_name(const SetColumns *columns, const char *name)
{
    list_each (column, columns)
        if (strcmp(column->name, name) == 0)
            return column;
    return NULL;
}

static bool match_columns(const Select *select, const Query *arms, const Node *node, size_t arm,
                          SetColumns *columns)
{
    Planner *planner = arms->planner;
    const char *operation = operation_names[select->set_operation];
    int position = arms[arm].select->position;
    if (!select->set_by_name && arm > 0 && (size_t)node->visible_count != columns->count)
        return planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR,
                            "each %s query must have the same number of columns", operation);
    for (int i = 0; i < node->visible_count; i++) {
        const char *name = node->plan.columns[i].name;
        SetColumn *column = select->set_by_name ? find_by_name(columns, name)
                            : arm > 0           ? &list_at(columns, i)
                                                : NULL;
        if (column == NULL && columns->count == MAX_COLUMNS)
            return planner_fail(planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                                "%s can give at most %d columns", operation, MAX_COLUMNS);
        if (column == NULL) {
            list_push_in(planner->arena, columns,
                         ((SetColumn){name, ARENA_ARRAY(planner->arena, int, select->arms.count)}));
            column = &columns->items[columns->count - 1];
        }
        if (column->places[arm] > 0)
            return planner_fail(planner, position, SQLSTATE_AMBIGUOUS_COLUMN,
                                "a query in %s BY NAME has two columns named \"%s\"", operation,
                                name);
        column->places[arm] = i + 1;
    }
    return true;
}

static const Expr *arm_column(const Query *arm, const Node *node, int place)
{
    if (place == 0)
        return expr_null(arm->planner, (Type){TYPE_UNKNOWN});
    return arm->open.items[place - 1] ?: node_column(arm->planner, node, place - 1);
}

/* A modifier or a domain stays only if all arms that have the column have the same. */
static bool find_type(const Select *select, const Query *arms, const Nodes *nodes,
                      const SetColumn *column, Column *out)
{
    Planner *planner = arms->planner;
    for (size_t i = 0; i < nodes->count; i++) {
        if (column->places[i] == 0)
            continue;
        const Expr *expr = arm_column(&arms[i], nodes->items[i], column->places[i]);
        int64_t domain_id = nodes->items[i]->plan.columns[column->places[i] - 1].domain_id;
        if (out->name == NULL)
            *out = (Column){column->name, expr->type, .domain_id = domain_id};
        if (!type_equals(out->type, expr->type))
            out->type = (Type){out->type.id};
        if (out->domain_id != domain_id)
            out->domain_id = 0;
        if (!coerce_widen(planner, &out->type.id, expr, operation_names[select->set_operation],
                          arms[i].select->position))
            return select->set_by_name &&
                   error_detail(planner->err, "in column \"%s\"", column->name);
    }
    if (out->type.id == TYPE_UNKNOWN)
        out->type = (Type){TYPE_VARCHAR};
    return (select->set_operation == SET_UNION && select->set_all) ||
           coerce_check_comparable(planner, expr_null(planner, out->type), "equality",
                                   select->position);
}

/* Gives every arm the same columns. */
static bool unify(const Select *select, const Query *arms, const SetColumns *columns, Nodes *nodes)
{
    Planner *planner = arms->planner;
    if (select->set_by_name &&
        !select_charge_columns(planner, columns->count * nodes->count, select->position))
        return false;
    Column *unified = ARENA_ARRAY(planner->arena, Column, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        if (!find_type(select, arms, nodes, &columns->items[i], &unified[i]))
            return false;
    for (size_t i = 0; i < nodes->count; i++) {
        Outputs outputs = {0};
        for (size_t j = 0; j < columns->count; j++) {
            const Expr *own = arm_column(&arms[i], nodes->items[i], columns->items[j].places[i]);
            const Expr *expr =
                coerce(planner, own, unified[j].type, CAST_IMPLICIT, arms[i].select->position);
            if (expr == NULL)
                return false;
            list_push_in(planner->arena, &outputs,
                         ((Output){logic_relabel(planner, expr, unified[j].type), unified[j].name,
                                   unified[j].domain_id}));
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
        return compare_sides(planner, select, list_at(arms, 0),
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
    SetColumns columns = {0};
    for (size_t i = 0; i < select->arms.count; i++) {
        arms[i] = (Query){planner, select->arms.items[i], .is_arm = true};
        Node *node = select_plan_query(&arms[i], reach);
        if (node == NULL || !match_columns(select, arms, node, i, &columns))
            return NULL;
        list_push_in(planner->arena, &nodes, node);
    }
    return unify(select, arms, &columns, &nodes) ? combine(planner, select, &nodes) : NULL;
}
