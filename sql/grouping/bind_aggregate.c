/* Calls of aggregate functions. */
#include "sql/coerce.h"
#include "sql/grouping/grouping.h"
#include "sql/relational/input_order.h"
#include "sql/relational/logic.h"
#include "types/nested.h"

static void order_by(Planner *planner, Aggregation *call, const Expr *expr)
{
    call->order = arena_copy(planner->arena, &(AggregationOrder){expr}, sizeof *call->order);
    call->order_count = 1;
}

static bool takes(const AggregateFunction *function, int arg_count)
{
    if (function->flags & AGGREGATE_COMMA)
        return arg_count <= 2;
    return function->flags & (AGGREGATE_SEPARATED | AGGREGATE_BY_SECOND) ? arg_count == 2
                                                                         : arg_count <= 1;
}

/* Picks the function by its first argument, which it then casts. */
static bool choose_function(Planner *planner, const Ast *ast, const Arguments *args,
                            Aggregation *call)
{
    TypeId *types = ARENA_ARRAY(planner->arena, TypeId, args->count);
    for (int i = 0; i < args->count; i++)
        types[i] = args->exprs[i]->type.id;
    call->function =
        aggregate_resolve(ast->text, types, MIN(args->count, 1), &call->type.id, planner->err);
    if (call->function == NULL)
        return error_at(planner->err, ast->position);
    if (!takes(call->function, args->count))
        return planner_fail(planner, ast->position, SQLSTATE_UNDEFINED_FUNCTION,
                            "function %s does not take %d argument%s", ast->text, args->count,
                            args->count == 1 ? "" : "s");
    if (args->count == 0)
        return true;
    const Expr *first = args->exprs[0];
    call->argument =
        types[0] == TYPE_UNKNOWN || types[0] == first->type.id
            ? coerce_settle(planner, first, args->positions[0])
            : coerce(planner, first, (Type){types[0]}, CAST_IMPLICIT, args->positions[0]);
    if (call->argument == NULL || call->function->result != TYPE_ANY)
        return call->argument != NULL;
    call->type = (Type){call->argument->type.id};
    return !(call->function->flags & AGGREGATE_ARRAY) ||
           nested_array_type(call->type, &call->type, planner->err) ||
           error_at(planner->err, ast->position);
}

static bool bind_separator(Planner *planner, const Arguments *args, Aggregation *call)
{
    call->separator = args->count < 2
                          ? expr_constant(planner, call->type, (Value){.bytes = slice_of(",")})
                          : coerce_argument(planner, args->exprs[1], call->type.id,
                                            call->function->name, args->positions[1]);
    return call->separator != NULL;
}

static bool bind_order(const Binder *binder, const Ast *ast, Aggregation *call)
{
    Planner *planner = binder->planner;
    if (ast->within_group && call->function->fold == NULL)
        return planner_fail(planner, ast->position, SQLSTATE_WRONG_OBJECT,
                            "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP",
                            ast->text);
    AggregationOrder *order = ARENA_ARRAY(planner->arena, AggregationOrder, ast->order_by.count);
    for (size_t i = 0; i < ast->order_by.count; i++) {
        OrderItem item = ast->order_by.items[i];
        int position = ast_start(item.expr);
        const Expr *expr = coerce_settle(planner, bind_expression(binder, item.expr), position);
        if (expr == NULL || !coerce_check_comparable(planner, expr, "ordering", position))
            return false;
        if (ast->distinct && call->function->fold != NULL && expr != call->argument &&
            expr != call->separator)
            return planner_fail(planner, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                                "in an aggregate with DISTINCT, ORDER BY expressions must appear "
                                "in argument list");
        order[i] = (AggregationOrder){expr, item.descending, item.nulls_first};
    }
    call->order = order;
    call->order_count = call->function->fold == NULL ? 0 : (int)ast->order_by.count;
    return true;
}

/* A row whose second argument is NULL does not count. */
static bool order_by_second(Planner *planner, const Ast *ast, const Arguments *args,
                            Aggregation *call)
{
    if (call->order_count > 0)
        return planner_fail(planner, ast->position, SQLSTATE_SYNTAX_ERROR,
                            "%s orders by its second argument, so it cannot have ORDER BY",
                            ast->text);
    const Expr *key = coerce_settle(planner, args->exprs[1], args->positions[1]);
    if (key == NULL || !coerce_check_comparable(planner, key, "ordering", args->positions[1]))
        return false;
    const Expr *present = logic_not(planner, logic_is_null(planner, key));
    call->argument = logic_if(planner, present, call->argument, NULL);
    order_by(planner, call, key);
    return true;
}

static bool convert_to_json(Planner *planner, const Ast *ast, Aggregation *call)
{
    if (call->order_count == 0)
        order_by(planner, call, call->argument);
    call->argument = coerce_call(planner, "to_json", &call->argument, 1, NULL, ast->position);
    return call->argument != NULL;
}

/* Nothing of the call is evaluated for a row that FILTER leaves out. */
static bool bind_filter(const Binder *binder, const Ast *ast, Aggregation *call)
{
    Planner *planner = binder->planner;
    Binder filtering = *binder;
    filtering.clause = "FILTER";
    const Expr *filter = bind_argument(&filtering, ast->filter, TYPE_BOOLEAN);
    if (filter == NULL ||
        !planner_charge(planner, (size_t)call->order_count * expr_facts(filter)->size,
                        ast->position))
        return false;
    if (call->function->flags & AGGREGATE_KEEPS_NULLS)
        call->filter = filter;
    call->argument = logic_if(planner, filter, call->argument, NULL);
    if (call->separator != NULL)
        call->separator = logic_if(planner, filter, call->separator, NULL);
    AggregationOrder *order = ARENA_ARRAY(planner->arena, AggregationOrder, call->order_count);
    for (int i = 0; i < call->order_count; i++) {
        order[i] = call->order[i];
        order[i].expr = logic_if(planner, filter, order[i].expr, NULL);
    }
    call->order = order;
    return true;
}

static bool bind_call_arguments(const Binder *binder, const Ast *ast, Arguments *args)
{
    Planner *planner = binder->planner;
    bool counts = strcmp(ast->text, "count") == 0;
    if (counts && ast->args.count == 0 && !ast->star)
        return planner_fail(planner, ast->position, SQLSTATE_WRONG_OBJECT,
                            "count(*) must be used to call a parameterless aggregate function");
    if (!counts || !ast->star || ast->filter == NULL)
        return bind_arguments(binder, ast, args);
    *args = (Arguments){ARENA_NEW(planner->arena, const Expr *), ARENA_NEW(planner->arena, int), 1};
    args->exprs[0] = logic_boolean(planner, true);
    return true;
}

bool bind_aggregation(const Binder *binder, const Ast *ast, Aggregation *call)
{
    Planner *planner = binder->planner;
    Arguments args;
    *call = (Aggregation){0};
    if (!bind_call_arguments(binder, ast, &args) || !choose_function(planner, ast, &args, call))
        return false;
    unsigned flags = call->function->flags;
    call->distinct = ast->distinct && !aggregate_picks_one(call->function);
    return (!call->distinct || call->argument == NULL ||
            coerce_check_comparable(planner, call->argument, "equality", ast->position)) &&
           (!(flags & AGGREGATE_SEPARATED) || bind_separator(planner, &args, call)) &&
           bind_order(binder, ast, call) &&
           (!(flags & AGGREGATE_BY_SECOND) || order_by_second(planner, ast, &args, call)) &&
           (!(flags & AGGREGATE_JSON) || convert_to_json(planner, ast, call)) &&
           (ast->filter == NULL || bind_filter(binder, ast, call));
}

static bool is_same_call(const Aggregation *left, const Aggregation *right)
{
    bool same = left->function == right->function && left->argument == right->argument &&
                left->distinct == right->distinct && left->separator == right->separator &&
                left->filter == right->filter && left->order_count == right->order_count;
    for (int i = 0; same && i < left->order_count; i++)
        same = left->order[i].expr == right->order[i].expr &&
               left->order[i].descending == right->order[i].descending &&
               left->order[i].nulls_first == right->order[i].nulls_first;
    return same;
}

static const Expr *add_aggregation(const Binder *binder, Aggregation call, int position)
{
    Aggregations *calls = &binder->grouping->calls;
    size_t index = 0;
    while (index < calls->count && !is_same_call(&calls->items[index], &call))
        index++;
    if (index == MAX_COLUMNS) {
        planner_fail(binder->planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                     "a query can have at most %d aggregates", MAX_COLUMNS);
        return NULL;
    }
    if (index == calls->count)
        list_push_in(binder->planner->arena, calls, call);
    return expr_column(binder->planner, binder->scope->node->plan.column_count + (int)index,
                       call.type);
}

static void order_by_event_time(Planner *planner, const Node *input, Aggregation *call)
{
    int time = node_find_role(input, ROLE_TIME_COLUMN);
    if (time < 0)
        time = node_find_role(input, ROLE_STAMP);
    if (time >= 0)
        order_by(planner, call, node_column(planner, input, time));
}

const Expr *bind_aggregate(const Binder *binder, const Ast *ast)
{
    if (binder->grouping == NULL) {
        planner_fail(binder->planner, ast->position, SQLSTATE_GROUPING_ERROR,
                     "aggregate functions are not allowed in %s", binder->clause);
        return NULL;
    }
    Binder inner = *binder;
    inner.grouping = NULL;
    inner.allows_windows = false;
    inner.clause = "an aggregate's argument";
    Aggregation call;
    if (!bind_aggregation(&inner, ast, &call))
        return NULL;
    if (ast->order_by.count == 0)
        input_order_apply(binder->planner, binder->scope->node, &call);
    if ((call.function->flags & AGGREGATE_BY_TIME) && call.order_count == 0)
        order_by_event_time(binder->planner, binder->scope->node, &call);
    return add_aggregation(binder, call, ast->position);
}
