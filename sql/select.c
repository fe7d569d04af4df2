/* One query, clause by clause: WITH, FROM, WHERE, GROUP BY, HAVING, windows, the select list,
 * DISTINCT, ORDER BY and LIMIT. All its clauses after WHERE are bound before any is planned. */
#include "sql/select.h"

#include "sql/coerce.h"
#include "sql/over/over.h"
#include "sql/relational/input_order.h"
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"
#include "sql/relational/origins.h"
#include "sql/relational/query.h"
#include "sql/time/time.h"
#include "sql/unsupported.h"

#define MAX_QUERY_DEPTH 250
#define MAX_PLAN_HEIGHT 5000
#define COLUMN_COST 4 /* About as many nodes carry each. */

bool select_check_repeatable(Planner *planner, const Node *input, const Expr *expr, Use use)
{
    if (expr == NULL || expr_facts(expr)->volatility == 0)
        return true;
    if (!planner->continuous)
        return input->plan.append_only || !(expr_facts(expr)->volatility & FUNCTION_RANDOM) ||
               refuse_feature("a random function in a recursive term", planner->volatile_position,
                              planner->err);
    const char *place = NULL;
    if (planner->target == TARGET_VIEW && use == USE_WHERE)
        place = "in a materialized view's WHERE";
    else if (planner_is_persistent(planner) && input->reads_view)
        place = "in a persistent query over a view";
    else if (!input->plan.append_only && (planner_is_persistent(planner) || use != USE_RESULT))
        place = "over rows that can be updated or deleted";
    if (place == NULL)
        return true;
    planner_fail(planner, planner->volatile_position, SQLSTATE_NOT_SUPPORTED,
                 "a clock or random function %s is not supported", place);
    return error_hint(planner->err, "use it in the SELECT that reads the result");
}

bool select_charge_columns(Planner *planner, size_t count, int position)
{
    return planner_charge(planner, count * COLUMN_COST, position);
}

static bool check_outputs(Planner *planner, const Node *input, const Outputs *outputs, Use use)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (!select_check_repeatable(planner, input, outputs->items[i].expr, use))
            return false;
    return true;
}

Node *select_filter(Planner *planner, Node *node, const Expr *predicate, Use use)
{
    Exprs conjuncts = {0};
    logic_add_conjuncts(planner, &conjuncts, predicate);
    for (size_t i = 0; i < conjuncts.count; i++)
        if (logic_contains(conjuncts.items[i], EXPR_SUBQUERY) &&
            !select_check_repeatable(planner, node, conjuncts.items[i], use))
            return NULL;
    node = lowering_filter(planner, node, &conjuncts);
    if (planner->continuous && conjuncts.count > 0 &&
        (node = time_filter(planner, node, &conjuncts)) == NULL)
        return NULL;
    return select_check_repeatable(planner, node, logic_all(planner, &conjuncts), use)
               ? node_filter_all(planner, node, &conjuncts)
               : NULL;
}

static bool plan_input(Query *query, const Reach *reach)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    if (select->values.count == 0 && select->arms.count == 0)
        return input_order_plan_from(query, reach);
    Node *node = select->arms.count > 0 ? select_plan_set_operation(planner, select, reach)
                                        : values_plan(planner, &select->values);
    if (node != NULL && select->values.count > 0)
        node = lowering_values(planner, node);
    return node != NULL && scope_init(planner, &query->scope, node, NULL, &(Alias){0}, 0);
}

static bool plan_where(Query *query)
{
    query->scope.takes_subqueries = true;
    if (query->select->where == NULL)
        return true;
    Binder binder = select_binder(query, "WHERE", false, false);
    const Expr *predicate = bind_argument(&binder, query->select->where, TYPE_BOOLEAN);
    return predicate != NULL &&
           (query->scope.node =
                select_filter(query->planner, query->scope.node, predicate, USE_WHERE)) != NULL;
}

static bool is_window_call(const Expr *expr)
{
    return expr->kind == EXPR_WINDOW_CALL;
}

/* Only the calls' own arguments are lowered first, so that a filter on a rank finds the windows. */
static Node *plan_windows(Query *query, Node *node)
{
    Planner *planner = query->planner;
    Outputs *outputs = &query->outputs;
    Exprs calls = {0}, lowered = {0};
    for (size_t i = 0; i < outputs->count; i++)
        logic_collect(planner, outputs->items[i].expr, is_window_call, &calls);
    if (calls.count == 0)
        return node;
    if (calls.count > MAX_COLUMNS) {
        planner_fail(planner, query->select->position, SQLSTATE_TOO_MANY_COLUMNS,
                     "a query can have at most %d different window calls", MAX_COLUMNS);
        return NULL;
    }
    for (size_t i = 0; i < calls.count; i++) {
        if (!select_check_repeatable(planner, node, calls.items[i], USE_OTHER))
            return NULL;
        list_push_in(planner->arena, &lowered, calls.items[i]);
    }
    ExprPlaces places = lowering_list_places(planner, &lowered);
    node = over_lower(planner, lowering_apply(planner, node, &places), lowered);
    for (size_t i = 0; node != NULL && i < outputs->count; i++)
        outputs->items[i].expr =
            logic_substitute(planner, outputs->items[i].expr, &calls, &lowered);
    return node;
}

static Node *plan_distinct(Query *query, Node *input)
{
    Planner *planner = query->planner;
    int position = query->select->position, first_call;
    for (size_t i = 0; i < query->outputs.count; i++)
        if (!coerce_check_comparable(planner, query->outputs.items[i].expr, "equality", position))
            return NULL;
    return correlated_aggregate(planner, input, query->outputs, &(Aggregations){0}, false,
                                &first_call, position);
}

static Node *plan_outputs(Query *query, Node *node)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    Outputs *outputs = &query->outputs;
    bool is_result = select == planner->outermost && !select->distinct &&
                     select->distinct_on.count == 0 && select->order_by.count == 0;
    for (size_t i = 0; i < outputs->count; i++)
        if (logic_contains(outputs->items[i].expr, EXPR_SUBQUERY) &&
            !select_check_repeatable(planner, node, outputs->items[i].expr, USE_OTHER))
            return NULL;
    ExprPlaces places = lowering_places(planner, outputs);
    node = lowering_apply(planner, node, &places);
    if (!check_outputs(planner, node, outputs, is_result ? USE_RESULT : USE_OTHER))
        return NULL;
    if ((node = select_plan_generators(query, node)) == NULL)
        return NULL;
    node =
        select->distinct ? plan_distinct(query, node) : correlated_project(planner, node, *outputs);
    if (node != NULL)
        node->visible_count = query->visible_count;
    return node;
}

static Node *plan_clauses(Query *query, const Reach *reach)
{
    Planner *planner = query->planner;
    if (!select_plan_common_tables(planner, query->select, &reach))
        return NULL;
    planner->subqueries->reach = reach;
    if (!plan_input(query, reach))
        return NULL;
    InputOrder given = input_order_of(planner, query->scope.node);
    if (!plan_where(query))
        return NULL;
    input_order_note(planner, query->scope.node, given.keys, given.count);
    if (!select_bind_items(query) || !select_bind_groups(query) || !select_bind_order(query))
        return NULL;
    origins_note(query);
    Node *node = select_plan_groups(query);
    if (node == NULL || (node = plan_windows(query, node)) == NULL ||
        (node = plan_outputs(query, node)) == NULL ||
        (node = select_plan_order(query, node)) == NULL)
        return NULL;
    input_order_note(planner, node, query->order.items, query->order.count);
    size_t width = (size_t)query->scope.node->plan.column_count + query->outputs.count;
    if (node->height <= MAX_PLAN_HEIGHT)
        return select_charge_columns(planner, width, query->select->position) ? node : NULL;
    planner_fail(planner, query->select->position, SQLSTATE_TOO_COMPLEX,
                 "statement is too complex");
    return NULL;
}

static bool check_nested(Planner *planner, const Select *select)
{
    if (planner->depth == MAX_QUERY_DEPTH)
        return planner_fail(planner, select->position, SQLSTATE_TOO_COMPLEX,
                            "queries can be nested at most %d deep", MAX_QUERY_DEPTH);
    if (select == planner->outermost ||
        (select->emit == EMIT_CLAUSE_NONE && select->query_properties.count == 0))
        return true;
    return planner_fail(planner, MAX(select->emit_position, select->position),
                        SQLSTATE_SYNTAX_ERROR,
                        "EMIT and QUERY WITH belong at the end of the whole statement");
}

Node *select_plan_query(Query *query, const Reach *reach)
{
    Planner *planner = query->planner;
    if (!check_nested(planner, query->select))
        return NULL;
    Subqueries *state = correlation_state(planner);
    const Reach *earlier = state->reach;
    planner->depth++;
    Node *node = plan_clauses(query, reach);
    planner->depth--;
    state->reach = earlier;
    return node;
}

Node *select_plan(Planner *planner, const Select *select, const Reach *reach,
                  const Destination *destination)
{
    /* A statement may be planned twice, and its subqueries count once. */
    if (planner->depth == 0 && select == planner->outermost)
        planner->subqueries = NULL;
    return select_plan_query(&(Query){planner, select, destination}, reach);
}
