/* DISTINCT ON, ORDER BY and LIMIT. A snapshot sorts; a result that is kept up to date has no order,
 * and there they only choose rows. */
#include "sql/coerce.h"
#include "sql/over/over.h"
#include "sql/relational/correlation.h"
#include "sql/relational/generator.h"
#include "sql/relational/input_order.h"
#include "sql/relational/logic.h"
#include "sql/relational/query.h"
#include "sql/unsupported.h"

/* The output that the expression means, which is added if need be. */
static bool bind_output(Query *query, const Ast *ast, const char *clause, int *index)
{
    Planner *planner = query->planner;
    int position = ast_start(ast);
    if (!select_find_item(query, ast, clause, index))
        return false;
    if (*index >= 0)
        return true;
    Binder binder = select_binder(query, clause, true, true);
    const Expr *expr = coerce_settle(planner, bind_expression(&binder, ast), position);
    if (expr == NULL)
        return false;
    if ((*index = outputs_find(&query->outputs, expr)) >= 0)
        return true;
    if (query->select->distinct)
        return planner_fail(planner, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                            "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    *index = (int)query->outputs.count;
    return select_add_output(query, &query->outputs, expr, ast_column_name(ast), position);
}

static bool is_distinct_on(const Query *query, int output)
{
    const Output *items = query->outputs.items;
    for (size_t i = 0; i < query->distinct_on.count; i++)
        if (items[query->distinct_on.items[i]].expr == items[output].expr)
            return true;
    return false;
}

/* ORDER BY may go on to other expressions only once it has named all of DISTINCT ON's. */
static bool check_order_starts_with(const Query *query, int output, int position)
{
    const Output *items = query->outputs.items;
    for (size_t i = 0; i < query->order.count; i++) {
        int column = query->order.items[i].column;
        if (items[column].expr == items[output].expr)
            break;
        if (!is_distinct_on(query, column))
            return planner_fail(
                query->planner, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
    }
    return true;
}

bool select_has_natural_order(const Select *select)
{
    return select->arms.count == 0 && select->values.count == 0 && select->group_by.count == 0 &&
           select->having == NULL && !select->distinct && select->distinct_on.count == 0 &&
           select->order_by.count == 0;
}

/* `key` gives only the direction. */
static void order_by_hidden(Query *query, const Expr *expr, SortKey key)
{
    key.column = (int)query->outputs.count;
    list_push_in(query->planner->arena, &query->order, key);
    outputs_add(query->planner, &query->outputs, expr, "place");
}

static void keep_input_order(Query *query)
{
    const Node *input = query->scope.node;
    InputOrder given = input_order_of(query->planner, input);
    query->keeps_order =
        query->grouping.calls.count == 0 && (given.count > 0 || query->select->from == NULL);
    for (size_t i = 0; query->keeps_order && i < given.count; i++)
        order_by_hidden(query, node_column(query->planner, input, given.keys[i].column),
                        given.keys[i]);
}

bool select_bind_order(Query *query)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    if (query->keeps_order)
        keep_input_order(query);
    int index;
    for (size_t i = 0; i < select->order_by.count; i++) {
        OrderItem item = select->order_by.items[i];
        if (!bind_output(query, item.expr, "ORDER BY", &index) ||
            !coerce_check_comparable(planner, query->outputs.items[index].expr, "ordering",
                                     ast_start(item.expr)))
            return false;
        list_push_in(planner->arena, &query->order,
                     ((SortKey){index, item.descending, item.nulls_first}));
    }
    for (size_t i = 0; i < select->distinct_on.count; i++) {
        const Ast *ast = select->distinct_on.items[i];
        if (!bind_output(query, ast, "DISTINCT ON", &index) ||
            !coerce_check_comparable(planner, query->outputs.items[index].expr, "equality",
                                     ast_start(ast)))
            return false;
        if (!is_distinct_on(query, index))
            list_push_in(planner->arena, &query->distinct_on, index);
    }
    for (size_t i = 0; i < query->distinct_on.count; i++)
        if (!check_order_starts_with(query, query->distinct_on.items[i],
                                     ast_start(select->distinct_on.items[i])))
            return false;
    return true;
}

static Indexes outer_columns(Planner *planner, const Node *node)
{
    OuterIds ids = correlation_ids(planner, node);
    Indexes columns = {0};
    for (size_t i = 0; i < ids.count; i++)
        list_push_in(planner->arena, &columns,
                     expr_source_column(correlation_column(planner, node, ids.items[i])));
    return columns;
}

/* `columns` has the node's column for each output, or is NULL if they are in the same places. */
static Node *plan_distinct_on(const Query *query, Node *node, const int *columns)
{
    Planner *planner = query->planner;
    Indexes partition = outer_columns(planner, node);
    list_each (output, &query->distinct_on)
        list_push_in(planner->arena, &partition, columns != NULL ? columns[*output] : *output);
    List(SortKey) keys = {0};
    for (size_t i = 0; i < query->order.count; i++) {
        SortKey key = query->order.items[i];
        if (is_distinct_on(query, key.column))
            continue;
        key.column = columns != NULL ? columns[key.column] : key.column;
        list_push_in(planner->arena, &keys, key);
    }
    return rank_first(planner, node, partition.items, (int)partition.count, keys.items,
                      (int)keys.count, 1, 0);
}

static bool gives_rows(const Query *query, int output)
{
    Exprs calls = {0};
    logic_collect(query->planner, query->outputs.items[output].expr, generator_is_call, &calls);
    return calls.count > 0;
}

static bool has_generators(const Query *query)
{
    for (size_t i = 0; i < query->outputs.count; i++)
        if (gives_rows(query, (int)i))
            return true;
    return false;
}

/* As in PostgreSQL, set-returning calls wait for an ORDER BY that needs none of them, and so for
 * the DISTINCT ON that goes with it. */
static Node *plan_early_distinct_on(Query *query, Node *node)
{
    Planner *planner = query->planner;
    Indexes keys = {0};
    list_each (output, &query->distinct_on)
        list_push_in(planner->arena, &keys, *output);
    list_each (key, &query->order)
        list_push_in(planner->arena, &keys, key->column);
    Exprs values = {0};
    list_each (output, &keys) {
        if (gives_rows(query, *output))
            return node;
        list_push_in(planner->arena, &values, query->outputs.items[*output].expr);
    }
    node = node_extend(planner, node, &values, "key");
    int *columns = ARENA_ARRAY(planner->arena, int, query->outputs.count);
    for (size_t i = 0; i < keys.count; i++) {
        query->outputs.items[keys.items[i]].expr = values.items[i];
        columns[keys.items[i]] = expr_source_column(values.items[i]);
    }
    node = plan_distinct_on(query, node, columns);
    query->distinct_on.count = 0;
    return node;
}

Node *select_plan_generators(Query *query, Node *node)
{
    Planner *planner = query->planner;
    if (!has_generators(query))
        return node;
    if (query->distinct_on.count > 0 && query->order.count > 0 &&
        (node = plan_early_distinct_on(query, node)) == NULL)
        return NULL;
    const Expr *place;
    node = generator_lower(planner, node, &query->outputs, false, &place);
    if (node != NULL && query->keeps_order)
        order_by_hidden(query, place, (SortKey){0});
    return node;
}

static bool bind_bound(Planner *planner, const Ast *ast, const char *clause, const Expr **out)
{
    return ast == NULL ||
           (*out = bind_argument(&(Binder){planner, .clause = clause}, ast, TYPE_BIGINT)) != NULL;
}

static bool bind_bounds(Planner *planner, const Select *select, SortPlan *sort)
{
    return bind_bound(planner, select->limit, "LIMIT", &sort->limit) &&
           bind_bound(planner, select->offset, "OFFSET", &sort->offset);
}

/* Leaves *number alone for a bound that is absent or NULL. */
static bool read_bound(Planner *planner, const Expr *bound, const Ast *ast, const char *clause,
                       const char *sqlstate, int64_t *number)
{
    if (bound == NULL || (bound->kind == EXPR_CONSTANT && bound->value.is_null))
        return true;
    if (bound->kind != EXPR_CONSTANT)
        return refuse_feature("a LIMIT or OFFSET other than a number in a correlated subquery",
                              ast->position, planner->err);
    *number = bound->value.i64;
    return *number >= 0 ||
           planner_fail(planner, ast->position, sqlstate, "%s must not be negative", clause);
}

static Node *limit_each(const Query *query, Node *node, const Indexes *partition,
                        const SortPlan *sort)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    int64_t limit = -1, offset = 0;
    if (!read_bound(planner, sort->limit, select->limit, "LIMIT", SQLSTATE_INVALID_LIMIT, &limit) ||
        !read_bound(planner, sort->offset, select->offset, "OFFSET", SQLSTATE_INVALID_OFFSET,
                    &offset))
        return NULL;
    return rank_first(planner, node, partition->items, (int)partition->count, sort->keys,
                      sort->key_count, limit, offset);
}

static Node *make_sort(Planner *planner, Node *input, const SortPlan *sort)
{
    if (sort->key_count == 0 && sort->limit == NULL && sort->offset == NULL)
        return input;
    Node *node = node_over(planner, PLAN_SORT, input);
    node->plan.sort = *sort;
    return node;
}

static Node *plan_limit(const Query *query, Node *node)
{
    Planner *planner = query->planner;
    const Select *select = query->select;
    bool goes_to_client = planner->target == TARGET_CLIENT && select == planner->outermost;
    if (planner->continuous && goes_to_client && select->order_by.count == 0)
        return node;
    if (planner->continuous && goes_to_client && select->limit == NULL) {
        refuse_feature("ORDER BY without LIMIT on a continuous result",
                       ast_start(select->order_by.items[0].expr), planner->err);
        error_hint(planner->err, "add EMIT SNAPSHOT to read what is there now");
        return NULL;
    }
    SortPlan sort = {query->order.items, (int)query->order.count};
    if (!bind_bounds(planner, select, &sort))
        return NULL;
    Indexes partition = outer_columns(planner, node);
    if (!planner->continuous && partition.count == 0 && node->plan.append_only)
        return make_sort(planner, node, &sort);
    if (sort.limit == NULL && sort.offset == NULL)
        return node;
    if (partition.count > 0)
        return limit_each(query, node, &partition, &sort);
    if (!planner_is_persistent(planner) && sort.key_count == 0 && node->plan.append_only)
        return make_sort(planner, node, &sort);
    return rank_limit(planner, node, sort.keys, sort.key_count, sort.limit, sort.offset);
}

Node *select_plan_order(const Query *query, Node *node)
{
    if (query->distinct_on.count > 0 && (node = plan_distinct_on(query, node, NULL)) == NULL)
        return NULL;
    if ((node = plan_limit(query, node)) != NULL)
        node->visible_count = query->visible_count;
    return node;
}

Node *select_limit(Planner *planner, Node *input, const Select *select)
{
    SortPlan sort = {0};
    if (select->order_by.count > 0)
        return input;
    return bind_bounds(planner, select, &sort) ? make_sort(planner, input, &sort) : NULL;
}
