/* GROUP BY and HAVING. Each grouping set is an aggregate of its own over the one input. */
#include "sql/coerce.h"
#include "sql/relational/generator.h"
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"
#include "sql/relational/query.h"
#include "sql/relational/subquery.h"

#define MAX_GROUPING_SETS 4096
#define MAX_CUBE_SIZE 12
#define MAX_GROUPING_ARGUMENTS 31
#define SQLSTATE_TOO_MANY_ARGUMENTS "54023"

typedef List(Indexes) Sets;

/* The groups give the keys, then the calls' results, and then each GROUPING(). */
typedef struct Regrouping {
    Query *query;
    Exprs groupings;
} Regrouping;

/* Stands for GROUPING() until the query is grouped. */
static const ScalarFunction grouping_function = {"grouping"};

static bool is_grouping(const Expr *expr)
{
    return expr->function == &grouping_function;
}

const Expr *grouping_call_bind(const Binder *binder, const Ast *ast)
{
    Planner *planner = binder->planner;
    Arguments args;
    if (binder->grouping == NULL)
        planner_fail(planner, ast->position, SQLSTATE_GROUPING_ERROR,
                     "grouping operations are not allowed in %s", binder->clause);
    else if (ast->args.count > MAX_GROUPING_ARGUMENTS)
        planner_fail(planner, ast->position, SQLSTATE_TOO_MANY_ARGUMENTS,
                     "GROUPING must have fewer than %d arguments", MAX_GROUPING_ARGUMENTS + 1);
    else if (bind_arguments(binder, ast, &args))
        return expr_compound(planner, EXPR_CALL, (Type){TYPE_INTEGER}, &grouping_function,
                             args.exprs, args.count);
    return NULL;
}

static bool has_grouping(Planner *planner, const Expr *expr)
{
    Exprs found = {0};
    logic_collect(planner, expr, is_grouping, &found);
    return found.count > 0;
}

/* A literal that is a key cannot wait for its set operation to give it a type. */
static bool settle_key(Query *query, int index, int position)
{
    const Expr **open = &query->open.items[index];
    if (!query->is_arm || *open == NULL || (*open)->value.is_null)
        return true;
    query->outputs.items[index].expr = coerce_settle(query->planner, *open, position);
    *open = NULL;
    return query->outputs.items[index].expr != NULL;
}

/* Here an input column wins over an alias. */
static bool bind_key(Query *query, const Ast *ast, Indexes *set)
{
    Planner *planner = query->planner;
    int index = -1, column, position = ast_start(ast);
    if ((ast->kind != AST_COLUMN || scope_match(&query->scope, ast, &column) == 0) &&
        !select_find_item(query, ast, "GROUP BY", &index))
        return false;
    if (index >= 0 && !settle_key(query, index, position))
        return false;
    Binder binder = select_binder(query, "GROUP BY", false, false);
    Output key = index >= 0
                     ? query->outputs.items[index]
                     : (Output){coerce_settle(planner, bind_expression(&binder, ast), position),
                                ast_column_name(ast)};
    if (key.expr == NULL || !coerce_check_comparable(planner, key.expr, "equality", position))
        return false;
    if (expr_facts(key.expr)->last_column >= query->scope.node->plan.column_count ||
        has_grouping(planner, key.expr))
        return planner_fail(planner, position, SQLSTATE_GROUPING_ERROR,
                            "aggregate functions are not allowed in GROUP BY");
    if (logic_contains(key.expr, EXPR_WINDOW_CALL))
        return planner_fail(planner, position, SQLSTATE_WINDOWING_ERROR,
                            "window functions are not allowed in GROUP BY");
    if (outputs_find(&query->keys, key.expr) < 0 &&
        !select_add_output(query, &query->keys, key.expr, key.name, position))
        return false;
    list_push_in(planner->arena, set, outputs_find(&query->keys, key.expr));
    return true;
}

static bool bind_keys(Query *query, const Ast *ast, Indexes *set)
{
    for (size_t i = 0; ast->kind == AST_ROW && i < ast->args.count; i++)
        if (!bind_keys(query, ast->args.items[i], set))
            return false;
    return ast->kind == AST_ROW || bind_key(query, ast, set);
}

static bool add_keys(const Query *query, Indexes *set, const Indexes *keys)
{
    list_each (key, keys)
        list_push_in(query->planner->arena, set, *key);
    return planner_charge(query->planner, keys->count, query->select->position);
}

static bool check_set_count(Planner *planner, size_t count, int position)
{
    return count <= MAX_GROUPING_SETS ||
           planner_fail(planner, position, SQLSTATE_TOO_COMPLEX,
                        "too many grouping sets present (maximum %d)", MAX_GROUPING_SETS);
}

/* ROLLUP takes every prefix of its parts, and CUBE every subset. */
static bool add_combinations(Query *query, const Ast *ast, Sets *sets)
{
    Planner *planner = query->planner;
    size_t count = ast->args.count;
    bool cubes = ast->kind == AST_CUBE;
    if (cubes && count > MAX_CUBE_SIZE)
        return planner_fail(planner, ast->position, SQLSTATE_TOO_MANY_COLUMNS,
                            "CUBE is limited to %d elements", MAX_CUBE_SIZE);
    size_t total = cubes ? (size_t)1 << count : count + 1;
    if (!check_set_count(planner, sets->count + total, ast->position))
        return false;
    Indexes *parts = ARENA_ARRAY(planner->arena, Indexes, count);
    for (size_t i = 0; i < count; i++)
        if (!bind_keys(query, ast->args.items[i], &parts[i]))
            return false;
    for (size_t choice = total; choice-- > 0;) {
        Indexes set = {0};
        for (size_t i = 0; i < count; i++)
            if ((cubes ? choice >> (count - 1 - i) & 1 : i < choice) &&
                !add_keys(query, &set, &parts[i]))
                return false;
        list_push_in(planner->arena, sets, set);
    }
    return true;
}

static bool add_sets(Query *query, const Ast *ast, Sets *sets)
{
    if (ast->kind == AST_ROLLUP || ast->kind == AST_CUBE)
        return add_combinations(query, ast, sets);
    if (ast->kind == AST_GROUPING_SETS) {
        for (size_t i = 0; i < ast->args.count; i++)
            if (!add_sets(query, ast->args.items[i], sets))
                return false;
        return true;
    }
    Indexes set = {0};
    if (!bind_keys(query, ast, &set))
        return false;
    list_push_in(query->planner->arena, sets, set);
    return true;
}

/* The query's sets become every union of one of them with one of the item's. */
static bool bind_group_item(Query *query, const Ast *ast)
{
    Planner *planner = query->planner;
    Sets own = {0};
    size_t count = query->sets.count;
    if (!add_sets(query, ast, &own) || !check_set_count(planner, count * own.count, ast->position))
        return false;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 1; j < own.count; j++) {
            Indexes set = {0};
            if (!add_keys(query, &set, &query->sets.items[i]) ||
                !add_keys(query, &set, &own.items[j]))
                return false;
            list_push_in(planner->arena, &query->sets, set);
        }
        if (!add_keys(query, &query->sets.items[i], &own.items[0]))
            return false;
    }
    return true;
}

bool select_bind_groups(Query *query)
{
    const Select *select = query->select;
    list_push_in(query->planner->arena, &query->sets, (Indexes){0});
    for (size_t i = 0; i < select->group_by.count; i++)
        if (!bind_group_item(query, select->group_by.items[i]))
            return false;
    Binder binder = select_binder(query, "HAVING", true, false);
    return select->having == NULL ||
           (query->having = bind_argument(&binder, select->having, TYPE_BOOLEAN)) != NULL;
}

static bool groups_by_primary_key(const Query *query, const Range *range)
{
    const Relation *relation = range->source;
    if (relation == NULL ||
        (relation->kind != RELATION_TABLE && relation->kind != RELATION_CHANGELOG))
        return false;
    for (int i = 0; i < relation->key_count; i++) {
        size_t column = (size_t)relation->key_columns[i];
        if (column >= range->columns.count ||
            outputs_find(&query->keys, node_column(query->planner, query->scope.node,
                                                   range->columns.items[column].column)) < 0)
            return false;
    }
    return relation->key_count > 0;
}

/* A primary key decides the rest of its row, so grouping by that too changes nothing. */
static void add_dependent_keys(Query *query)
{
    Planner *planner = query->planner;
    for (size_t i = 0; i < query->scope.ranges.count && query->sets.count == 1; i++) {
        const Range *range = &query->scope.ranges.items[i];
        if (!groups_by_primary_key(query, range))
            continue;
        for (size_t j = 0; j < range->columns.count; j++) {
            ScopeColumn column = range->columns.items[j];
            if (query->grouping.positions[column.column] != 0)
                list_push_in(planner->arena, &query->sets.items[0],
                             outputs_include(planner, &query->keys,
                                             node_column(planner, query->scope.node, column.column),
                                             column.name));
        }
    }
}

static const Expr *regroup_grouping(Regrouping *regrouping, const Expr *call)
{
    Query *query = regrouping->query;
    for (int i = 0; i < call->arg_count; i++) {
        if (outputs_find(&query->keys, call->args[i]) >= 0)
            continue;
        planner_fail(query->planner, query->select->position, SQLSTATE_GROUPING_ERROR,
                     "arguments to GROUPING must be grouping expressions of the associated query "
                     "level");
        return NULL;
    }
    if (logic_find(&regrouping->groupings, call) < 0)
        list_push_in(query->planner->arena, &regrouping->groupings, call);
    int first = (int)(query->keys.count + query->grouping.calls.count);
    return expr_column(query->planner, first + logic_find(&regrouping->groupings, call),
                       call->type);
}

/* The expression in terms of the groups' keys and results. */
static const Expr *regroup(Regrouping *regrouping, const Expr *expr)
{
    const Query *query = regrouping->query;
    Planner *planner = query->planner;
    int key = outputs_find(&query->keys, expr), width = query->scope.node->plan.column_count;
    if (key >= 0)
        return expr_column(planner, key, expr->type);
    if (is_grouping(expr))
        return regroup_grouping(regrouping, expr);
    if (expr->kind == EXPR_COLUMN && expr->index >= width)
        return expr_column(planner, (int)query->keys.count + expr->index - width, expr->type);
    if (expr->kind == EXPR_COLUMN) {
        planner_fail(planner, query->grouping.positions[expr->index], SQLSTATE_GROUPING_ERROR,
                     "column \"%s\" must appear in the GROUP BY clause or be used in an aggregate "
                     "function",
                     scope_column_name(planner, &query->scope, expr->index));
        return NULL;
    }
    const Expr **args = ARENA_ARRAY(planner->arena, const Expr *, expr->arg_count);
    for (int i = 0; i < expr->arg_count; i++) {
        args[i] = expr->args[i]->kind == EXPR_CONSTANT ? expr->args[i]
                                                       : regroup(regrouping, expr->args[i]);
        if (args[i] == NULL)
            return NULL;
    }
    return expr->arg_count > 0 ? expr_with_args(planner, expr, args) : expr;
}

static void add_call_places(Planner *planner, Aggregation *call, ExprPlaces *places)
{
    const Expr **parts[] = {&call->argument, &call->separator, &call->filter};
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        if (*parts[i] != NULL)
            list_push_in(planner->arena, places, parts[i]);
    AggregationOrder *order = ARENA_ARRAY(planner->arena, AggregationOrder, call->order_count);
    for (int i = 0; i < call->order_count; i++) {
        order[i] = call->order[i];
        list_push_in(planner->arena, places, &order[i].expr);
    }
    call->order = order;
}

/* Gives the rows to be grouped, with `keys` and the calls' arguments in their terms. */
static Node *plan_group_input(Query *query, Outputs *keys)
{
    Planner *planner = query->planner;
    for (size_t i = 0; i < query->keys.count; i++)
        list_push_in(planner->arena, keys, query->keys.items[i]);
    ExprPlaces places = lowering_places(planner, keys);
    for (size_t i = 0; i < query->grouping.calls.count; i++)
        add_call_places(planner, &query->grouping.calls.items[i], &places);
    for (size_t i = 0; i < places.count; i++)
        if (!select_check_repeatable(planner, query->scope.node, *places.items[i], USE_OTHER))
            return NULL;
    Node *input = lowering_apply(planner, query->scope.node, &places);
    for (size_t i = 0; i < places.count; i++)
        if (!select_check_repeatable(planner, input, *places.items[i], USE_OTHER))
            return NULL;
    input = generator_lower(planner, input, keys, false, NULL);
    return input != NULL && query->sets.count > 1 ? node_share(planner, input) : input;
}

/* `places` has each key's column in the set's groups, or -1. */
static const Expr *grouping_value(const Query *query, const Expr *call, const int *places)
{
    int64_t bits = 0;
    for (int i = 0; i < call->arg_count; i++)
        bits = bits << 1 | (places[outputs_find(&query->keys, call->args[i])] < 0);
    return expr_constant(query->planner, call->type, (Value){.i64 = bits});
}

static Node *plan_set(const Regrouping *regrouping, Node *input, const Outputs *keys,
                      const Indexes *set)
{
    const Query *query = regrouping->query;
    Planner *planner = query->planner;
    int *places = ARENA_ARRAY(planner->arena, int, keys->count), first_call;
    for (size_t i = 0; i < set->count; i++)
        places[set->items[i]] = 1;
    Outputs own = {0}, outputs = {0};
    for (size_t i = 0; i < keys->count; i++) {
        places[i] = places[i] != 0 ? (int)own.count : -1;
        if (places[i] >= 0)
            list_push_in(planner->arena, &own, keys->items[i]);
    }
    const Aggregations *calls = &query->grouping.calls;
    Node *groups = correlated_aggregate(planner, input, own, calls, true, &first_call,
                                        query->select->position);
    if (groups == NULL)
        return NULL;
    for (size_t i = 0; i < keys->count; i++)
        outputs_add(planner, &outputs,
                    places[i] >= 0 ? node_column(planner, groups, places[i])
                                   : expr_null(planner, keys->items[i].expr->type),
                    keys->items[i].name);
    for (int i = first_call; i < first_call + (int)calls->count; i++)
        outputs_add(planner, &outputs, node_column(planner, groups, i),
                    groups->plan.columns[i].name);
    for (size_t i = 0; i < regrouping->groupings.count; i++)
        outputs_add(planner, &outputs,
                    grouping_value(query, regrouping->groupings.items[i], places), "grouping");
    return correlated_project(planner, groups, outputs);
}

static bool is_grouped(const Query *query)
{
    bool grouped = query->select->group_by.count > 0 || query->grouping.calls.count > 0 ||
                   query->having != NULL;
    for (size_t i = 0; i < query->outputs.count && !grouped; i++)
        grouped = has_grouping(query->planner, query->outputs.items[i].expr);
    return grouped;
}

Node *select_plan_groups(Query *query)
{
    Planner *planner = query->planner;
    if (!is_grouped(query))
        return query->scope.node;
    add_dependent_keys(query);
    Regrouping regrouping = {query};
    ExprPlaces places = lowering_places(planner, &query->outputs);
    if (query->having != NULL)
        list_push_in(planner->arena, &places, &query->having);
    for (size_t i = 0; i < places.count; i++)
        if ((*places.items[i] = regroup(&regrouping, *places.items[i])) == NULL)
            return NULL;

    size_t width = query->keys.count + query->grouping.calls.count + regrouping.groupings.count;
    if (!select_charge_columns(planner, query->sets.count * width, query->select->position))
        return NULL;
    Outputs keys = {0};
    Node *input = plan_group_input(query, &keys);
    Nodes sets = {0};
    for (size_t i = 0; i < query->sets.count; i++) {
        Node *set =
            input != NULL ? plan_set(&regrouping, input, &keys, &query->sets.items[i]) : NULL;
        if (set == NULL)
            return NULL;
        list_push_in(planner->arena, &sets, set);
    }
    Node *groups = sets.count > 1 ? correlated_union(planner, &sets) : list_at(&sets, 0);
    return select_filter(planner, groups, query->having, USE_OTHER);
}
