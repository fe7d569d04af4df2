/* One query, clause by clause: FROM, WHERE, GROUP BY, HAVING, the select list, DISTINCT, ORDER BY
 * and LIMIT. */
#include "sql/select.h"

#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/unsupported.h"

#define MAX_QUERY_DEPTH 250

typedef struct Query {
    Planner *planner;
    const Select *select;
    Scope scope;
    Grouping grouping;
    Outputs outputs; /* The select list; then what only ORDER BY needs. */
    int visible_count;
    Outputs keys;
    const Expr *having;
    List(SortKey) order;
} Query;

typedef enum Use {
    USE_WHERE,
    USE_RESULT, /* It goes straight to the statement's output. */
    USE_OTHER,
} Use;

/* A row is retracted, or rebuilt from a view, by computing it again, which must give the same. */
static bool check_repeatable(Planner *planner, const Node *input, const Expr *expr, Use use)
{
    if (expr == NULL || expr_facts(expr)->volatility == 0 || !planner->continuous)
        return true;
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

static bool check_outputs(Planner *planner, const Node *input, const Outputs *outputs, Use use)
{
    for (size_t i = 0; i < outputs->count; i++)
        if (!check_repeatable(planner, input, outputs->items[i].expr, use))
            return false;
    return true;
}

static bool add_output(Query *query, Outputs *outputs, const Expr *expr, const char *name,
                       int position)
{
    Planner *planner = query->planner;
    if (outputs->count == MAX_COLUMNS)
        return planner_fail(planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                            "target lists can have at most %d entries", MAX_COLUMNS);
    if ((expr = coerce_settle(planner, expr, position)) == NULL)
        return false;
    outputs_add(planner, outputs, expr, arena_strdup(planner->arena, name));
    return true;
}

static Binder binder_for(Query *query, const char *clause, bool allows_aggregates)
{
    return (Binder){query->planner, &query->scope, allows_aggregates ? &query->grouping : NULL,
                    clause};
}

static bool plan_where(Query *query)
{
    if (query->select->where == NULL)
        return true;
    Binder binder = binder_for(query, "WHERE", false);
    const Expr *predicate = bind_argument(&binder, query->select->where, TYPE_BOOLEAN);
    if (predicate == NULL ||
        !check_repeatable(query->planner, query->scope.node, predicate, USE_WHERE))
        return false;
    query->scope.node = node_filter(query->planner, query->scope.node, predicate);
    return true;
}

static bool expand_star(Query *query, const Name *qualifier, int position)
{
    Planner *planner = query->planner;
    if (!scope_check_qualifier(planner, &query->scope, qualifier))
        return false;
    if (query->scope.ranges.count == 0)
        return planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR,
                            "SELECT * with no tables specified is not valid");
    for (size_t i = 0; i < query->scope.ranges.count; i++) {
        const Range *range = &query->scope.ranges.items[i];
        for (size_t j = 0; j < range->columns.count && range_matches(range, qualifier); j++) {
            ScopeColumn column = range->columns.items[j];
            query->grouping.positions[column.column] = position;
            if (!add_output(query, &query->outputs,
                            node_column(planner, query->scope.node, column.column), column.name,
                            position))
                return false;
        }
    }
    return true;
}

static bool bind_item(Query *query, SelectItem item, const Destination *destination)
{
    int position = ast_start(item.expr), index = (int)query->outputs.count;
    if (item.expr->kind == AST_STAR)
        return expand_star(query, item.expr->qualifier, position);
    Binder binder = binder_for(query, "the select list", true);
    const Expr *expr = bind_expression(&binder, item.expr);
    if (expr != NULL && expr->type.id == TYPE_UNKNOWN && destination != NULL &&
        index < destination->count)
        expr = coerce_to_column(query->planner, expr,
                                &destination->relation->columns[destination->columns[index]],
                                position);
    return add_output(query, &query->outputs, expr,
                      item.alias != NULL ? item.alias : ast_column_name(item.expr), position);
}

static bool bind_items(Query *query, const Destination *destination)
{
    const Select *select = query->select;
    query->grouping.positions =
        ARENA_ARRAY(query->planner->arena, int, query->scope.node->plan.column_count);
    if (select->values.count > 0 && !expand_star(query, NULL, select->position))
        return false;
    for (size_t i = 0; i < select->items.count; i++)
        if (!bind_item(query, select->items.items[i], destination))
            return false;
    query->visible_count = (int)query->outputs.count;
    return true;
}

/* The item of the select list that GROUP BY or ORDER BY means by a number or a name; else -1. */
static bool find_item(const Query *query, const Ast *ast, const char *clause, int *index)
{
    Planner *planner = query->planner;
    *index = -1;
    if (ast->kind == AST_NUMBER || ast->kind == AST_STRING || ast->kind == AST_NULL) {
        if (ast->kind != AST_NUMBER || strpbrk(ast->text, ".e") != NULL)
            return planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                                "non-integer constant in %s", clause);
        int64_t number = strtoll(ast->text, NULL, 10);
        if (number < 1 || number > query->visible_count)
            return planner_fail(planner, ast->position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                                "%s position %s is not in select list", clause, ast->text);
        *index = (int)number - 1;
    }
    const Output *items = query->outputs.items;
    for (int i = 0; ast->kind == AST_COLUMN && !ast->qualifier && i < query->visible_count; i++) {
        if (strcmp(items[i].name, ast->text) != 0)
            continue;
        if (*index >= 0 && items[*index].expr != items[i].expr)
            return planner_fail(planner, ast->position, SQLSTATE_AMBIGUOUS_COLUMN,
                                "%s \"%s\" is ambiguous", clause, ast->text);
        *index = i;
    }
    return true;
}

static bool check_comparable(Planner *planner, const Expr *expr, const char *kind, int position)
{
    return expr->type.id != TYPE_JSON ||
           planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                        "could not identify an %s operator for type json", kind);
}

/* Here an input column wins over an alias. */
static bool bind_key(Query *query, const Ast *ast)
{
    Planner *planner = query->planner;
    int index = -1, column, position = ast_start(ast);
    if ((ast->kind != AST_COLUMN || scope_match(&query->scope, ast, &column) == 0) &&
        !find_item(query, ast, "GROUP BY", &index))
        return false;
    Binder binder = binder_for(query, "GROUP BY", false);
    Output key = index >= 0
                     ? query->outputs.items[index]
                     : (Output){coerce_settle(planner, bind_expression(&binder, ast), position),
                                ast_column_name(ast)};
    if (key.expr == NULL || !check_comparable(planner, key.expr, "equality", position))
        return false;
    if (expr_facts(key.expr)->last_column >= query->scope.node->plan.column_count)
        return planner_fail(planner, position, SQLSTATE_GROUPING_ERROR,
                            "aggregate functions are not allowed in GROUP BY");
    return outputs_find(&query->keys, key.expr) >= 0 ||
           add_output(query, &query->keys, key.expr, key.name, position);
}

static bool bind_order_item(Query *query, OrderItem item)
{
    Planner *planner = query->planner;
    int index, position = ast_start(item.expr);
    if (!find_item(query, item.expr, "ORDER BY", &index))
        return false;
    if (index < 0) {
        Binder binder = binder_for(query, "ORDER BY", true);
        const Expr *expr = coerce_settle(planner, bind_expression(&binder, item.expr), position);
        if (expr == NULL)
            return false;
        index = outputs_find(&query->outputs, expr);
        if (index < 0 && query->select->distinct)
            return planner_fail(
                planner, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
        if (index < 0) {
            index = (int)query->outputs.count;
            if (!add_output(query, &query->outputs, expr, ast_column_name(item.expr), position))
                return false;
        }
    }
    list_push_in(planner->arena, &query->order,
                 ((SortKey){index, item.descending, item.nulls_first}));
    return check_comparable(planner, query->outputs.items[index].expr, "ordering", position);
}

static bool bind_later_clauses(Query *query)
{
    const Select *select = query->select;
    for (size_t i = 0; i < select->group_by.count; i++)
        if (!bind_key(query, select->group_by.items[i]))
            return false;
    Binder binder = binder_for(query, "HAVING", true);
    if (select->having != NULL &&
        (query->having = bind_argument(&binder, select->having, TYPE_BOOLEAN)) == NULL)
        return false;
    for (size_t i = 0; i < select->order_by.count; i++)
        if (!bind_order_item(query, select->order_by.items[i]))
            return false;
    return true;
}

/* The expression in terms of the groups' keys and results. */
static const Expr *regroup(const Query *query, const Expr *expr, int first_call)
{
    Planner *planner = query->planner;
    int key = outputs_find(&query->keys, expr), width = query->scope.node->plan.column_count;
    if (key >= 0)
        return expr_column(planner, key, expr->type);
    if (expr_facts(expr)->last_column < 0)
        return expr;
    if (expr->kind == EXPR_COLUMN && expr->index >= width)
        return expr_column(planner, first_call + expr->index - width, expr->type);
    if (expr->kind == EXPR_COLUMN) {
        planner_fail(planner, query->grouping.positions[expr->index], SQLSTATE_GROUPING_ERROR,
                     "column \"%s\" must appear in the GROUP BY clause or be used in an aggregate "
                     "function",
                     scope_column_name(planner, &query->scope, expr->index));
        return NULL;
    }
    const Expr **args = ARENA_ARRAY(planner->arena, const Expr *, expr->arg_count);
    for (int i = 0; i < expr->arg_count; i++)
        if ((args[i] = regroup(query, expr->args[i], first_call)) == NULL)
            return NULL;
    return expr_with_args(planner, expr, args);
}

static Node *plan_groups(Query *query)
{
    Planner *planner = query->planner;
    Node *input = query->scope.node;
    const Aggregations *calls = &query->grouping.calls;
    if (query->keys.count == 0 && calls->count == 0 && query->having == NULL)
        return input;
    if (!check_outputs(planner, input, &query->keys, USE_OTHER))
        return NULL;
    for (size_t i = 0; i < calls->count; i++)
        if (!check_repeatable(planner, input, calls->items[i].argument, USE_OTHER))
            return NULL;
    int first_call;
    Node *node =
        node_aggregate(planner, input, query->keys, calls, &first_call, query->select->position);
    for (size_t i = 0; i < query->outputs.count && node != NULL; i++) {
        Output *output = &query->outputs.items[i];
        if ((output->expr = regroup(query, output->expr, first_call)) == NULL)
            return NULL;
    }
    if (node == NULL || query->having == NULL)
        return node;
    const Expr *having = regroup(query, query->having, first_call);
    if (having == NULL || !check_repeatable(planner, node, having, USE_OTHER))
        return NULL;
    return node_filter(planner, node, having);
}

static Node *plan_outputs(Query *query, const Node *input)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    bool is_result = select == planner->outermost && !select->distinct;
    if (!check_outputs(planner, input, &query->outputs, is_result ? USE_RESULT : USE_OTHER))
        return NULL;
    if (select->distinct) {
        for (size_t i = 0; i < query->outputs.count; i++)
            if (!check_comparable(planner, query->outputs.items[i].expr, "equality",
                                  select->position))
                return NULL;
        int first_call;
        return node_aggregate(planner, input, query->outputs, &(Aggregations){0}, &first_call,
                              select->position);
    }
    int stamp = node_find_role(input, ROLE_STAMP);
    if (stamp >= 0)
        outputs_add(planner, &query->outputs, node_column(planner, input, stamp), "event_time");
    return node_project(planner, input, &query->outputs);
}

static bool bind_bound(Planner *planner, const Ast *ast, const char *clause, const Expr **out)
{
    return ast == NULL ||
           (*out = bind_argument(&(Binder){planner, .clause = clause}, ast, TYPE_BIGINT)) != NULL;
}

static bool check_can_sort(Planner *planner, const Node *input, const Select *select)
{
    bool orders = select->order_by.count > 0;
    int position = ast_start(orders                  ? select->order_by.items[0].expr
                             : select->limit != NULL ? select->limit
                                                     : select->offset);
    if (planner_is_persistent(planner))
        return refuse_feature("ORDER BY or LIMIT in a persistent query", position, planner->err);
    if (!planner->continuous || (!orders && input->plan.append_only))
        return true;
    refuse_feature(orders ? "ORDER BY on a continuous result"
                          : "LIMIT on a subquery whose rows can be updated",
                   position, planner->err);
    return error_hint(planner->err, "add EMIT SNAPSHOT to read what is there now");
}

Node *select_limit(Planner *planner, Node *input, const Select *select)
{
    if (select->order_by.count == 0 && select->limit == NULL && select->offset == NULL)
        return input;
    Node *node = node_over(planner, PLAN_SORT, input);
    if (!check_can_sort(planner, input, select) ||
        !bind_bound(planner, select->limit, "LIMIT", &node->plan.sort.limit) ||
        !bind_bound(planner, select->offset, "OFFSET", &node->plan.sort.offset))
        return NULL;
    return node;
}

static bool plan_input(Query *query, const Reach *reach)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    const CommonTable *tables = select->common_tables.items;
    if (select->common_tables.count > MAX_COLUMNS)
        return planner_fail(planner, select->position, SQLSTATE_TOO_COMPLEX,
                            "WITH can name at most %d queries", MAX_COLUMNS);
    for (size_t i = 0; i < select->common_tables.count; i++) {
        for (size_t j = 0; j < i; j++)
            if (strcmp(tables[i].alias.name, tables[j].alias.name) == 0)
                return planner_fail(planner, tables[i].position, SQLSTATE_DUPLICATE_ALIAS,
                                    "WITH query name \"%s\" specified more than once",
                                    tables[i].alias.name);
        reach = arena_copy(planner->arena, &(Reach){&tables[i], reach}, sizeof *reach);
    }
    if (select->values.count == 0)
        return from_plan(planner, select->from, reach, &query->scope);
    Node *values = values_plan(planner, &select->values);
    return values != NULL && scope_init(planner, &query->scope, values, NULL, &(Alias){0}, 0);
}

static Node *plan_clauses(Query *query, const Reach *reach, const Destination *destination)
{
    Planner *planner = query->planner;
    if (!plan_input(query, reach) || !plan_where(query) || !bind_items(query, destination) ||
        !bind_later_clauses(query))
        return NULL;
    Node *node = plan_groups(query);
    if (node == NULL || (node = plan_outputs(query, node)) == NULL)
        return NULL;
    node->visible_count = query->visible_count;
    if (planner->continuous && planner->target == TARGET_CLIENT &&
        query->select == planner->outermost)
        return node;
    node = select_limit(planner, node, query->select);
    if (node != NULL && query->order.count > 0) {
        node->plan.sort.keys = query->order.items;
        node->plan.sort.key_count = (int)query->order.count;
    }
    return node;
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

Node *select_plan(Planner *planner, const Select *select, const Reach *reach,
                  const Destination *destination)
{
    if (!check_nested(planner, select))
        return NULL;
    planner->depth++;
    Node *node = plan_clauses(&(Query){planner, select}, reach, destination);
    planner->depth--;
    return node;
}
