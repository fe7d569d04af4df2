/* Aggregates, unions and joins that keep each outer value's rows apart. */
#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/relational/correlation.h"
#include "sql/relational/logic.h"
#include "sql/tracing.h"

bool correlated_call(Planner *planner, const char *name, const Expr *argument, Aggregations *calls)
{
    TypeId type = argument != NULL ? argument->type.id : TYPE_UNKNOWN;
    Aggregation call = {.argument = argument};
    call.function = aggregate_resolve(name, &type, argument != NULL, &call.type.id, planner->err);
    list_push_in(planner->arena, calls, call);
    return call.function != NULL;
}

Node *correlated_project(Planner *planner, const Node *input, Outputs outputs)
{
    size_t visible_count = outputs.capacity = outputs.count;
    int stamp = node_find_role(input, ROLE_STAMP);
    if (stamp >= 0)
        outputs_add(planner, &outputs, node_column(planner, input, stamp), "event_time");
    tracing_carry(planner, input, &outputs);
    OuterIds ids = correlation_ids(planner, input);
    correlation_carry(planner, input, &ids, &outputs);
    Node *node = node_project(planner, input, &outputs);
    node->visible_count = (int)visible_count;
    return node;
}

/* What the call gives over no rows, unless that is NULL. */
static const Expr *result_of_nothing(Planner *planner, const Aggregation *call)
{
    static const Value none;
    const Expr *argument = call->argument;
    AggregateRows rows = {.type = argument != NULL ? argument->type.id : TYPE_BIGINT,
                          .result = call->type.id,
                          .values = argument != NULL ? &none : NULL};
    Value value = {0};
    if (!aggregate_fold(call->function, &rows, planner->arena, &value, planner->err) ||
        value.is_null)
        return NULL;
    return expr_constant(planner, call->type, value);
}

/* Gives the outer values and then the results, with a row too for each value that had no input. */
static Node *add_empty_groups(Planner *planner, Node *groups, const Aggregations *calls,
                              int first_call)
{
    OuterIds ids = correlation_ids(planner, groups);
    Node *domain = correlation_domain(planner, &ids);
    Node *all =
        node_join(planner, JOIN_LEFT, domain, groups, correlation_link(planner, domain, groups));
    Outputs outputs = node_outputs(planner, all, (int)ids.count);
    for (size_t i = 0; i < calls->count; i++) {
        int column = (int)(ids.count + i) + first_call;
        outputs_add(planner, &outputs,
                    logic_combine(planner, EXPR_COALESCE, node_column(planner, all, column),
                                  result_of_nothing(planner, &calls->items[i])),
                    all->plan.columns[column].name);
    }
    return node_project(planner, all, &outputs);
}

Node *correlated_aggregate(Planner *planner, Node *input, Outputs keys, const Aggregations *calls,
                           bool total, int *first_call, int position)
{
    OuterIds ids = correlation_ids(planner, input);
    size_t own_count = keys.capacity = keys.count;
    correlation_carry(planner, input, &ids, &keys);
    Node *node = node_aggregate(planner, input, keys, calls, first_call, position);
    if (node == NULL || ids.count == 0)
        return node;
    for (size_t i = 0; i < ids.count; i++)
        node->roles[own_count + i] = (Role)(ROLE_OUTER + ids.items[i]);
    if (own_count > 0 || !total)
        return node;
    node = add_empty_groups(planner, node, calls, *first_call);
    *first_call = (int)ids.count;
    return node;
}

Node *correlated_union(Planner *planner, const Nodes *inputs)
{
    OuterIds ids = {0};
    bool stamped = true;
    for (size_t i = 0; i < inputs->count; i++) {
        correlation_add_ids(planner, inputs->items[i], &ids);
        stamped &= node_find_role(inputs->items[i], ROLE_STAMP) >= 0;
    }
    Node **arms = ARENA_ARRAY(planner->arena, Node *, inputs->count);
    for (size_t i = 0; i < inputs->count; i++) {
        Node *input = correlation_acquire(planner, inputs->items[i], &ids);
        Outputs outputs = node_outputs(planner, input, input->visible_count);
        if (stamped)
            outputs_add(planner, &outputs,
                        node_column(planner, input, node_find_role(input, ROLE_STAMP)),
                        "event_time");
        correlation_carry(planner, input, &ids, &outputs);
        arms[i] = tracing_project(planner, input, outputs);
        arms[i]->visible_count = input->visible_count;
    }
    return node_union(planner, arms, inputs->count);
}

/* Either side may be padded, so the outer values come from whichever is there. */
static Node *merge_outer_values(Planner *planner, Node *node, const Joining *joining,
                                const OuterIds *ids)
{
    Outputs outputs = node_outputs(planner, node, node->plan.column_count);
    for (size_t i = 0; i < ids->count; i++) {
        const Expr *left = correlation_column(planner, joining->sides[0], ids->items[i]);
        const Expr *right =
            logic_shift(planner, correlation_column(planner, joining->sides[1], ids->items[i]),
                        joining->sides[0]->plan.column_count);
        outputs_add(planner, &outputs, logic_combine(planner, EXPR_COALESCE, left, right), "outer");
    }
    Node *merged = node_project(planner, node, &outputs);
    for (size_t i = 0; i < ids->count; i++)
        merged->roles[(size_t)node->plan.column_count + i] = (Role)(ROLE_OUTER + ids->items[i]);
    return merged;
}

Node *correlated_join(Planner *planner, Joining joining, int *offset)
{
    Node **sides = joining.sides;
    int width = sides[0]->plan.column_count;
    OuterIds ids = {0};
    for (size_t i = 0; i < joining.conjuncts.count; i++)
        correlation_add_read(planner, joining.conjuncts.items[i], &ids);
    /* A side whose unmatched rows are kept must have them for every value. */
    if (joining.kind != JOIN_INNER)
        correlation_add_ids(planner, sides[1], &ids);
    sides[0] = correlation_acquire(planner, sides[0], &ids);
    ids = correlation_ids(planner, sides[0]);
    if (joining.kind == JOIN_FULL)
        sides[1] = correlation_acquire(planner, sides[1], &ids);

    *offset = sides[0]->plan.column_count;
    if (ids.count == 0)
        return join_build(planner, joining);
    Exprs pair = {0}, conjuncts = {0};
    for (int i = 0; i < width; i++)
        list_push_in(planner->arena, &pair, node_column(planner, sides[0], i));
    for (int i = 0; i < sides[1]->plan.column_count; i++)
        list_push_in(planner->arena, &pair,
                     expr_column(planner, *offset + i, sides[1]->plan.columns[i].type));
    logic_add_conjuncts(planner, &conjuncts, correlation_link(planner, sides[0], sides[1]));
    for (size_t i = 0; i < joining.conjuncts.count; i++) {
        const Expr *moved = expr_replace_columns(planner, joining.conjuncts.items[i], pair.items);
        list_push_in(planner->arena, &conjuncts, correlation_resolve(planner, sides[0], moved));
    }
    joining.conjuncts = conjuncts;
    Node *node = join_build(planner, joining);
    return joining.kind == JOIN_FULL ? merge_outer_values(planner, node, &joining, &ids) : node;
}
