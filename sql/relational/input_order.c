#include "sql/relational/input_order.h"

#include "sql/relational/correlation.h"
#include "sql/relational/generator.h"

void input_order_note(Planner *planner, const Node *node, const SortKey *keys, size_t count)
{
    if (count == 0)
        return;
    InputOrder *order = ARENA_NEW(planner->arena, InputOrder);
    *order = (InputOrder){node, keys, count};
    Subqueries *state = correlation_state(planner);
    list_push_in(planner->arena, &state->orders, order);
}

InputOrder input_order_of(Planner *planner, const Node *node)
{
    const Subqueries *state = correlation_state(planner);
    for (size_t i = state->orders.count; i-- > 0;)
        if (state->orders.items[i]->node == node)
            return *state->orders.items[i];
    return (InputOrder){node};
}

void input_order_apply(Planner *planner, const Node *input, Aggregation *call)
{
    InputOrder given = input_order_of(planner, input);
    if (given.count == 0 || call->distinct ||
        !(call->function->flags & (AGGREGATE_SEPARATED | AGGREGATE_ARRAY | AGGREGATE_JSON)))
        return;
    AggregationOrder *order = ARENA_ARRAY(planner->arena, AggregationOrder, given.count);
    for (size_t i = 0; i < given.count; i++) {
        SortKey key = given.keys[i];
        order[i] = (AggregationOrder){node_column(planner, input, key.column), key.descending,
                                      key.nulls_first};
    }
    call->order = order;
    call->order_count = (int)given.count;
}

static bool lists_rows(const Ast *ast)
{
    static const char *const names[] = {"array_agg", "json_agg", "jsonb_agg", "listagg",
                                        "string_agg"};
    if (ast == NULL)
        return false;
    if (ast->kind == AST_CALL && ast->order_by.count == 0 && !ast->distinct)
        for (size_t i = 0; i < LENGTH_OF(names); i++)
            if (strcmp(ast->text, names[i]) == 0)
                return true;
    for (size_t i = 0; i < ast->args.count; i++)
        if (lists_rows(ast->args.items[i]))
            return true;
    return false;
}

static bool has_listing_call(const Select *select)
{
    for (size_t i = 0; i < select->items.count; i++)
        if (lists_rows(select->items.items[i].expr))
            return true;
    return false;
}

bool input_order_plan_from(Query *query, const Reach *reach)
{
    Planner *planner = query->planner;
    const From *written = query->select->from;
    if (written == NULL || written->kind != FROM_FUNCTION ||
        !generator_is_named(written->name.name) ||
        !(query->keeps_order || has_listing_call(query->select)))
        return from_plan(planner, written, reach, &query->scope);
    From *from = arena_copy(planner->arena, written, sizeof *from);
    from->ordinality = true;
    if (!from_plan(planner, from, reach, &query->scope))
        return false;
    Range *range = &query->scope.ranges.items[0];
    SortKey *place = ARENA_NEW(planner->arena, SortKey);
    place->column = range->columns.items[range->columns.count - 1].column;
    input_order_note(planner, query->scope.node, place, 1);
    if (!written->ordinality) {
        range->columns.count--;
        range->is_value = range->columns.count == 1 && generator_column_name(from->name.name);
    }
    return true;
}
