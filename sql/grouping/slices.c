#include "sql/grouping/slices.h"

#include "sql/coerce.h"
#include "sql/grouping/trace.h"
#include "sql/time/plan.h"
#include "sql/time/time.h"

/* What is evaluated now would have been evaluated later, or once for each window. */
static bool lower(Planner *planner, const Trace *trace, const Expr **expr)
{
    return *expr == NULL || ((*expr = expr_inline(planner, *expr, trace->columns)) != NULL &&
                             expr_facts(*expr)->volatility == 0);
}

/* Windows of panes can keep a set of the values, if it is all one which of equal values it has. */
static bool can_slide(const Trace *trace, const Aggregation *call)
{
    const PlanNode *source = &trace->source->plan;
    return call->distinct && source->kind == PLAN_REPEAT && source->input->append_only &&
           (call->function->arg == TYPE_ANY || !aggregate_type_has_variants(call->argument->type));
}

static bool lower_calls(Planner *planner, const Trace *trace, const Aggregations *calls,
                        Sliced *sliced)
{
    sliced->input = node_input(trace->source);
    if (trace_calls_reach(planner, trace, calls, sliced->input->plan.column_count))
        return false;
    list_each (wanted, calls) {
        Aggregation call = *wanted;
        if (!aggregate_only_accumulates(call.function, call.distinct && !can_slide(trace, &call),
                                        sliced->input->plan.append_only) ||
            !lower(planner, trace, &call.argument))
            return false;
        list_push_in(planner->arena, &sliced->calls, call);
    }
    return true;
}

/* Whether the projection right above the source made the column, and no later window did. */
static bool is_made_first(const PlanNode *node, int column)
{
    for (; column >= 0 && node->input->kind == PLAN_PROJECT; node = node->input)
        column = expr_source_column(node->projections[column]);
    return column >= 0;
}

/* Takes the keys that are no bounds, and leaves the results of the others NULL. */
static bool lower_keys(Planner *planner, const Trace *trace, const Outputs *keys, Sliced *sliced)
{
    list_each (key, keys) {
        const Expr *expr = key->expr, *result = NULL;
        bool is_bound =
            expr->kind == EXPR_COLUMN && role_bounds_window(trace->input->roles[expr->index]);
        if ((is_bound && !is_made_first(&trace->input->plan, expr->index)) ||
            !lower(planner, trace, &expr))
            return false;
        if (expr_facts(expr)->last_column < sliced->input->plan.column_count) {
            result = expr_column(planner, (int)sliced->keys.count, expr->type);
            outputs_add(planner, &sliced->keys, expr, key->name);
        }
        outputs_add(planner, &sliced->results, result, key->name);
    }
    return true;
}

static const Expr *add_key(Planner *planner, Sliced *sliced, int column, const char *name)
{
    const Expr *expr = node_column(planner, sliced->input, column);
    outputs_add(planner, &sliced->keys, expr, name);
    return expr_column(planner, (int)sliced->keys.count - 1, expr->type);
}

/* Gives the keys that are bounds. The start of a session has no role. */
static bool give_bounds(Planner *planner, const Trace *trace, const Outputs *keys,
                        const Expr *start, const Expr *end, Sliced *sliced)
{
    for (size_t i = 0; i < keys->count; i++) {
        const Expr *key = keys->items[i].expr, **result = &sliced->results.items[i].expr;
        if (*result != NULL)
            continue;
        Role role = key->kind == EXPR_COLUMN ? trace->input->roles[key->index] : ROLE_NONE;
        if (!role_bounds_window(role) && sliced->slicing != SLICING_SESSIONS)
            return false;
        *result = role == ROLE_WINDOW_END    ? end
                  : role == ROLE_WINDOW_TIME ? timestamp_plus(planner, end, -1)
                                             : start;
        if (!type_equals((*result)->type, key->type))
            *result = expr_cast(planner, *result, key->type, NULL);
    }
    return true;
}

/* Windows that are shorter than their advance do not overlap, and leave some rows out. */
static bool find_panes(Planner *planner, const Trace *trace, const Outputs *keys, Sliced *sliced)
{
    int64_t size_us = trace->input->window_us;
    sliced->slicing = SLICING_PANES;
    sliced->slice_us = trace->source->window_us;
    if (!time_repeats_windows(&trace->source->plan) || size_us < sliced->slice_us)
        return false;
    add_key(planner, sliced, 0, "window_count");
    const Expr *end = add_key(planner, sliced, 1, "window_end");
    return give_bounds(planner, trace, keys, timestamp_plus(planner, end, -size_us), end, sliced);
}

static bool find_sessions(Planner *planner, const Trace *trace, const Outputs *keys, Sliced *sliced)
{
    const SessionPlan *plan = trace->source->plan.session;
    sliced->slicing = SLICING_SESSIONS;
    sliced->slice_us = plan->gap_us;
    if (!sliced->input->plan.append_only || !trace_keys_name_sessions(planner, trace, keys))
        return false;
    const Expr *first = add_key(planner, sliced, plan->partition_count, "first_time");
    const Expr *last = add_key(planner, sliced, plan->partition_count, "last_time");
    return give_bounds(planner, trace, keys, first, timestamp_plus(planner, last, plan->gap_us),
                       sliced);
}

bool slices_find(Planner *planner, const Node *input, const Outputs *keys,
                 const Aggregations *calls, Sliced *sliced)
{
    Trace trace;
    *sliced = (Sliced){0};
    bool repeats = trace_input(planner, input, PLAN_REPEAT, &trace);
    return (repeats || trace_input(planner, input, PLAN_SESSION, &trace)) &&
           lower_calls(planner, &trace, calls, sliced) &&
           lower_keys(planner, &trace, keys, sliced) &&
           (repeats ? find_panes : find_sessions)(planner, &trace, keys, sliced);
}
