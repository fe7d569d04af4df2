#include "sql/time/nodes.h"

#include "base/clock.h"
#include "types/text.h"

#define MAX_DURATION_US (US_PER_DAY * 366 * 10000)

Led time_lead(Planner *planner, const Node *input, const Outputs *first, int shared_count)
{
    Outputs outputs = {0};
    for (size_t i = 0; i < first->count; i++)
        outputs_add(planner, &outputs, first->items[i].expr, first->items[i].name);
    int *places = ARENA_ARRAY(planner->arena, int, input->plan.column_count);
    for (int i = 0; i < input->plan.column_count; i++) {
        const Expr *column = node_column(planner, input, i);
        places[i] = outputs_find(first, column);
        if (places[i] >= 0 && places[i] < shared_count)
            continue;
        places[i] = (int)outputs.count;
        outputs_add(planner, &outputs, column, input->plan.columns[i].name);
    }

    Node *node = node_project(planner, input, &outputs);
    for (size_t i = (size_t)shared_count; i < first->count; i++)
        node->roles[i] = ROLE_NONE;
    int *key = ARENA_ARRAY(planner->arena, int, input->plan.key_count);
    for (int i = 0; i < input->plan.key_count; i++)
        key[i] = places[input->plan.key_columns[i]];
    node->plan.key_columns = key;
    return (Led){node, places};
}

Node *time_expire_node(Planner *planner, const Node *input, ExpirePlan plan)
{
    static const Column arrival = {"arrival_time", {TYPE_TIMESTAMP}};
    Node *node =
        node_adding(planner, PLAN_EXPIRE, input, &arrival, plan.kind == EXPIRE_STAMP_ARRIVAL);
    node->plan.expire = arena_copy(planner->arena, &plan, sizeof plan);
    uint64_t meaning = meaning_add(plan.kind, (uint64_t)plan.period_us);
    for (int i = 0; i < plan.bound_count; i++)
        meaning = meaning_add(meaning_add(meaning, plan.bounds[i].enters),
                              (uint64_t)plan.bounds[i].offset_us);
    node->plan.shape.meaning = meaning;
    return node;
}

const char *time_duration_text(Planner *planner, int64_t us)
{
    Value value = {.interval = {.days = (int32_t)(us / US_PER_DAY), .us = us % US_PER_DAY}};
    Buffer buffer = {0};
    value_to_text(TYPE_INTERVAL, &value, NULL, &buffer);
    const char *text = arena_text(planner->arena, buffer_slice(&buffer));
    buffer_deinit(&buffer);
    return text;
}

bool time_fixed_duration(const Expr *expr, int64_t *us)
{
    Interval interval = expr->value.interval;
    if (expr->kind != EXPR_CONSTANT || expr->value.is_null || interval.months != 0)
        return false;
    Int128 length = (Int128)interval.days * US_PER_DAY + interval.us;
    *us = (int64_t)length;
    return length >= -MAX_DURATION_US && length <= MAX_DURATION_US;
}

static bool is_timestamp(const Expr *expr)
{
    return expr->type.id == TYPE_TIMESTAMP || expr->type.id == TYPE_TIMESTAMPTZ;
}

bool time_is_clock(const Expr *expr)
{
    while (is_timestamp(expr) && expr_facts(expr)->is_cast)
        expr = expr->args[0];
    return is_timestamp(expr) && expr->kind == EXPR_CALL && expr->arg_count == 0 &&
           (expr->function->flags & FUNCTION_CLOCK);
}
