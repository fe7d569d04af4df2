/* Scalar subqueries: a left join, and then the subquery's own select list. Computing that after the
 * join keeps it from failing on rows that no outer row asks for. */
#include "sql/relational/logic.h"
#include "sql/relational/lowering.h"

#define SQLSTATE_CARDINALITY_VIOLATION "21000"

/* Gives what lies beneath the node's projections, and puts the expressions in its terms. */
static Node *peel(Planner *planner, Node *node, Exprs *exprs)
{
    for (; node->plan.kind == PLAN_PROJECT && !node->shared; node = node_input(node)) {
        Exprs inlined = {0};
        for (size_t i = 0; i < exprs->count; i++) {
            const Expr *expr = expr_inline(planner, exprs->items[i], node->plan.projections);
            if (expr == NULL || expr_facts(expr)->volatility != 0)
                return node;
            list_push_in(planner->arena, &inlined, expr);
        }
        *exprs = inlined;
    }
    return node;
}

static int find_domain(const Frame *frame, const Node *node)
{
    for (size_t i = 0; i < frame->domains.count; i++)
        if (frame->domains.items[i].node == node)
            return (int)i;
    return -1;
}

/* That is so of a select list alone, and of aggregates without GROUP BY. The outer rows themselves
 * can then stand in for the domain. */
bool lowering_single_row(Planner *planner, Frame *frame, Node *rows, Node **node, Exprs *values,
                         Exprs *columns)
{
    *columns = (Exprs){0};
    for (int i = 0; i < rows->plan.column_count; i++)
        list_push_in(planner->arena, columns, node_column(planner, rows, i));
    const Node *bottom = peel(planner, rows, columns);
    const Joining *filling =
        bottom->joining != NULL && bottom->joining->kind == JOIN_LEFT && !bottom->shared
            ? bottom->joining
            : NULL;
    int place = find_domain(frame, filling != NULL ? filling->sides[0] : bottom);
    if (place < 0)
        return node_is_unit(bottom);
    OuterIds ids = frame->domains.items[place].ids;
    list_remove(&frame->domains, (size_t)place);
    *node = correlation_supply(planner, frame, *node, values);

    Exprs sources = {0};
    for (size_t i = 0; i < ids.count; i++)
        list_push_in(planner->arena, &sources, correlation_supplied(planner, values, ids.items[i]));
    if (filling != NULL) {
        int offset = (*node)->plan.column_count;
        *node = lowering_join(planner, JOIN_LEFT, frame, *node, values, filling->sides[1], NULL);
        for (int i = offset; i < (*node)->plan.column_count; i++)
            list_push_in(planner->arena, &sources, node_column(planner, *node, i));
    }
    for (size_t i = 0; i < columns->count; i++)
        columns->items[i] = expr_replace_columns(planner, columns->items[i], sources.items);
    return true;
}

/* The outer values, the columns that *value reads, and then a TRUE. *value goes with them. */
static Node *strip_select_list(Planner *planner, Node *rows, const Expr **value, size_t *id_count)
{
    OuterIds ids = correlation_ids(planner, rows);
    Exprs exprs = {0};
    for (size_t i = 0; i < ids.count; i++)
        list_push_in(planner->arena, &exprs, correlation_column(planner, rows, ids.items[i]));
    list_push_in(planner->arena, &exprs, node_column(planner, rows, 0));
    const Node *bottom = peel(planner, rows, &exprs);

    Outputs outputs = {0};
    for (size_t i = 0; i < ids.count; i++)
        outputs_add(planner, &outputs, exprs.items[i], "key");
    bool *used = ARENA_ARRAY(planner->arena, bool, bottom->plan.column_count);
    const Expr **moves = ARENA_ARRAY(planner->arena, const Expr *, bottom->plan.column_count);
    expr_mark_columns(list_at(&exprs, ids.count), used);
    for (int i = 0; i < bottom->plan.column_count; i++) {
        if (!used[i])
            continue;
        moves[i] = expr_column(planner, (int)outputs.count, bottom->plan.columns[i].type);
        outputs_add(planner, &outputs, node_column(planner, bottom, i),
                    bottom->plan.columns[i].name);
    }
    outputs_add(planner, &outputs, logic_boolean(planner, true), "found");
    Node *node = node_project(planner, bottom, &outputs);
    for (size_t i = 0; i < outputs.count; i++)
        node->roles[i] = i < ids.count ? (Role)(ROLE_OUTER + ids.items[i]) : ROLE_NONE;
    *value = expr_replace_columns(planner, exprs.items[ids.count], moves);
    *id_count = ids.count;
    return node;
}

/* Gives the same columns for each outer value, but the number of its rows in the last. Where that
 * is 1, the least of a column is just its value. */
static Node *count_rows(Planner *planner, Node *rows, size_t id_count)
{
    int width = rows->plan.column_count, first_call;
    Aggregations calls = {0};
    bool resolved = true;
    for (int i = (int)id_count; i < width - 1; i++) {
        const Expr *column = node_column(planner, rows, i);
        if (type_physical(column->type.id) == PHYSICAL_BYTES)
            column = logic_relabel(planner, column, (Type){TYPE_VARBINARY});
        resolved &= correlated_call(planner, "min", column, &calls);
    }
    resolved &= correlated_call(planner, "count", NULL, &calls);
    INVARIANT(resolved);
    Node *groups = correlated_aggregate(planner, rows, (Outputs){0}, &calls, false, &first_call, 0);
    Outputs outputs = node_outputs(planner, groups, width);
    for (int i = (int)id_count; i < width - 1; i++)
        outputs.items[i].expr =
            logic_relabel(planner, outputs.items[i].expr, rows->plan.columns[i].type);
    return node_project(planner, groups, &outputs);
}

const Expr *lowering_scalar(Planner *planner, const Subquery *subquery, Node **node, Exprs *values)
{
    Exprs columns;
    if (lowering_single_row(planner, subquery->frame, subquery->rows, node, values, &columns))
        return list_at(&columns, 0);
    const Expr *value;
    size_t id_count;
    Node *rows = strip_select_list(planner, subquery->rows, &value, &id_count);
    bool unique = node_is_unique_by(rows, (int)id_count);
    if (!unique)
        rows = count_rows(planner, rows, id_count);

    *node = correlation_supply(planner, subquery->frame, *node, values);
    value = logic_shift(planner, value, (*node)->plan.column_count);
    *node = lowering_join(planner, JOIN_LEFT, subquery->frame, *node, values, rows, NULL);
    const Expr *last = node_column(planner, *node, (*node)->plan.column_count - 1);
    if (unique)
        return value->kind == EXPR_COLUMN ? value : logic_if(planner, last, value, NULL);
    const Expr *one = logic_bigint(planner, 1);
    const Expr *failure =
        logic_raise(planner, value->type, SQLSTATE_CARDINALITY_VIOLATION,
                    "more than one row returned by a subquery used as an expression", last);
    return logic_if(planner, logic_call(planner, "=", last, one), value,
                    logic_if(planner, logic_call(planner, ">", last, one), failure, NULL));
}
