/* Calls of aggregate functions. */
#include "sql/coerce.h"
#include "sql/grouping/grouping.h"

static const Expr *add_aggregation(const Binder *binder, Aggregation call, int position)
{
    Aggregations *calls = &binder->grouping->calls;
    size_t index = 0;
    while (index < calls->count && (calls->items[index].function != call.function ||
                                    calls->items[index].argument != call.argument ||
                                    calls->items[index].distinct != call.distinct))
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

static bool make_aggregate(const Binder *binder, const Ast *ast, const Arguments *args,
                           const Expr *filter, Aggregation *out)
{
    Planner *planner = binder->planner;
    TypeId *types = ARENA_ARRAY(planner->arena, TypeId, args->count);
    for (int i = 0; i < args->count; i++)
        types[i] = args->exprs[i]->type.id;
    Aggregation call = {0};
    call.function = aggregate_resolve(ast->text, types, args->count, &call.type.id, planner->err);
    if (call.function == NULL) {
        error_at(planner->err, ast->position);
        return false;
    }
    if (args->count > 0) {
        call.argument = types[0] == TYPE_UNKNOWN
                            ? coerce_settle(planner, args->exprs[0], args->positions[0])
                            : coerce(planner, args->exprs[0], (Type){types[0]}, CAST_IMPLICIT,
                                     args->positions[0]);
        if (call.argument == NULL)
            return false;
    }
    if (filter != NULL) {
        const Expr *arms[] = {filter, call.argument};
        call.argument = expr_compound(planner, EXPR_CASE, call.argument->type, NULL,
                                      arena_copy(planner->arena, arms, sizeof arms), 2);
    }
    call.distinct = ast->distinct && call.function->extreme == EXTREME_NONE;
    *out = call;
    return true;
}

bool bind_aggregation(const Binder *binder, const Ast *ast, Aggregation *call)
{
    Planner *planner = binder->planner;
    if (strcmp(ast->text, "count") == 0 && ast->args.count == 0 && !ast->star)
        return planner_fail(planner, ast->position, SQLSTATE_WRONG_OBJECT,
                            "count(*) must be used to call a parameterless aggregate function");
    Arguments args;
    if (!bind_arguments(binder, ast, &args))
        return false;
    if (ast->filter == NULL)
        return make_aggregate(binder, ast, &args, NULL, call);
    Binder filtering = *binder;
    filtering.clause = "FILTER";
    const Expr *filter = bind_argument(&filtering, ast->filter, TYPE_BOOLEAN);
    const Expr *anything = expr_constant(planner, (Type){TYPE_BOOLEAN}, (Value){.boolean = true});
    if (ast->star && strcmp(ast->text, "count") == 0)
        args = (Arguments){&anything, &args.count, 1};
    return filter != NULL && make_aggregate(binder, ast, &args, filter, call);
}

const Expr *bind_aggregate(const Binder *binder, const Ast *ast)
{
    if (binder->grouping == NULL) {
        planner_fail(binder->planner, ast->position, SQLSTATE_GROUPING_ERROR,
                     "aggregate functions are not allowed in %s", binder->clause);
        return NULL;
    }
    Binder inner = {binder->planner, binder->scope, NULL, "an aggregate's argument"};
    Aggregation call;
    return bind_aggregation(&inner, ast, &call) ? add_aggregation(binder, call, ast->position)
                                                : NULL;
}
