/* Turns a query's window calls into nodes: one for each way of partitioning and sorting. */
#include "sql/over/call.h"
#include "sql/over/layout.h"
#include "sql/over/over.h"

/* Each adds three nodes to the plan's height. */
#define MAX_WINDOWS 100

static const WindowCallRecord *record_of(const Planner *planner, const Expr *call)
{
    return &planner->window_calls->records.items[call->index];
}

static bool share_window(const Planner *planner, const Expr *left, const Expr *right)
{
    const WindowCallRecord *one = record_of(planner, left), *other = record_of(planner, right);
    if (one->partition_count != other->partition_count || one->key_count != other->key_count)
        return false;
    for (int i = 0; i < one->key_count; i++)
        if (one->keys[i].descending != other->keys[i].descending ||
            one->keys[i].nulls_first != other->keys[i].nulls_first)
            return false;
    for (int i = 0; i < one->partition_count + one->key_count; i++)
        if (left->args[i] != right->args[i])
            return false;
    return true;
}

static bool looks_ahead(const OverCall *call)
{
    if (call->kind == OVER_LAG)
        return call->number == NULL || call->number->kind != EXPR_CONSTANT ||
               call->number->value.i64 < 0;
    if (call->kind <= OVER_CUME_DIST)
        return call->kind > OVER_DENSE_RANK;
    BoundKind end = call->bounds[FRAME_END].kind;
    return end == BOUND_NONE || end == BOUND_FOLLOWING;
}

static void describe(Planner *planner, Node *node)
{
    const OverPlan *plan = node->plan.over;
    PlanShape *shape = &node->plan.shape;
    Buffer names = {0};
    for (int i = 0; i < plan->call_count; i++) {
        shape->meaning = meaning_add(shape->meaning, over_call_meaning(&plan->calls[i]));
        buffer_printf(&names, "%s%s", i == 0 ? "" : ", ",
                      node->plan.columns[node->plan.input->column_count + i].name);
    }
    shape->summary = arena_printf(planner->arena, "Over %s%s", buffer_text(&names),
                                  ordering_describe(planner, &plan->ordering, node));
    buffer_deinit(&names);
    shape->bound = plan->ordering.pace >= PACE_ON_TIME     ? "the rows that later frames need"
                   : plan->ordering.pace == PACE_ON_WINDOW ? "the rows of open windows"
                                                           : "every row";
}

static Node *add_window(Planner *planner, const Node *input, const Exprs *members)
{
    const WindowCallRecord *window = record_of(planner, members->items[0]);
    Layout layout = layout_start(planner, input, members->items[0]->args, window->partition_count,
                                 window->keys, window->key_count);
    OverCall *calls = ARENA_ARRAY(planner->arena, OverCall, members->count);
    Column *columns = ARENA_ARRAY(planner->arena, Column, members->count);
    for (size_t i = 0; i < members->count; i++) {
        const Expr *member = members->items[i];
        calls[i] = record_of(planner, member)->call;
        columns[i] = (Column){record_of(planner, member)->name, member->type};
        for (int j = 0; j < OPERAND_COUNT; j++)
            if (calls[i].columns[j] >= 0)
                calls[i].columns[j] = layout_add(&layout, member->args[calls[i].columns[j]]);
        if (layout.ordering.pace >= PACE_ON_TIME && looks_ahead(&calls[i]))
            layout.ordering.pace = PACE_CHANGES;
    }
    Node *node = layout_node(&layout, PLAN_OVER, columns, (int)members->count);
    OverPlan plan = {layout.ordering, calls, (int)members->count};
    node->plan.over = arena_copy(planner->arena, &plan, sizeof plan);
    ordering_apply(&plan.ordering, node);
    describe(planner, node);
    /* In a subquery it is most likely on its way to a top-N, which has this key or a part of it. */
    if (plan.ordering.pace == PACE_CHANGES && plan.call_count == 1 &&
        calls[0].kind == OVER_ROW_NUMBER && (!node->plan.keyed || planner->depth > 1))
        ordering_set_key(planner, &plan.ordering, node, node->plan.column_count - 1);
    return layout_restore(&layout, node);
}

/* A row is retracted, or rebuilt from a view, by computing it again, which must give the same. */
static bool check_repeatable(Planner *planner, const Node *input, const Expr *call)
{
    if (expr_facts(call)->volatility == 0 ||
        (input->plan.append_only && !(input->reads_view && planner_is_persistent(planner))))
        return true;
    return planner_fail(planner, record_of(planner, call)->position, SQLSTATE_NOT_SUPPORTED,
                        "a clock or random function in a window over a view, or over rows that can "
                        "be updated or deleted, is not supported");
}

Node *over_lower(Planner *planner, Node *input, Exprs calls)
{
    int window_count = 0;
    for (size_t first = 0; first < calls.count; first++) {
        Exprs members = {0};
        const Expr *leader = calls.items[first];
        if (leader->kind != EXPR_WINDOW_CALL)
            continue;
        for (size_t i = first; i < calls.count; i++) {
            const Expr *call = calls.items[i];
            if (call->kind != EXPR_WINDOW_CALL || !share_window(planner, leader, call))
                continue;
            if (!check_repeatable(planner, input, call))
                return NULL;
            calls.items[i] =
                expr_column(planner, input->plan.column_count + (int)members.count, call->type);
            list_push_in(planner->arena, &members, call);
        }
        if (++window_count > MAX_WINDOWS) {
            planner_fail(planner, record_of(planner, leader)->position, SQLSTATE_TOO_COMPLEX,
                         "a query can have at most %d different windows", MAX_WINDOWS);
            return NULL;
        }
        input = add_window(planner, input, &members);
    }
    return input;
}
