/* Prepares window calls: evaluates their constants, and works out which rows they can see. */
#include "exec/over/window.h"

#include "state/row.h"
#include "types/order.h"

static bool evaluate_offset(Operator *owner, WindowCall *call, FrameSide side, Error *err)
{
    const Expr *offset = call->plan->bounds[side].offset;
    Value value;
    if (offset == NULL)
        return true;
    if (!operator_constant(owner, offset, &value, err) ||
        !over_check_offset(call->plan, side, &value, err))
        return false;

    if (offset->type.id == TYPE_BIGINT)
        call->offsets[side] = value.i64;
    if (offset->type.id != TYPE_INTERVAL)
        return true;
    TypeId key = owner->node->columns[owner->node->over->ordering.keys[0].column].type.id;
    call->offsets[side] = key == TYPE_TIME ? value.interval.us : interval_span_us(value.interval);
    call->scale = key == TYPE_DATE ? US_PER_DAY : key == TYPE_BIGINT ? US_PER_MS : 1;
    return true;
}

static Method method_of(const OverCall *call)
{
    if (call->kind == OVER_FIRST_VALUE || call->kind == OVER_LAST_VALUE)
        return METHOD_CHOOSE;
    if (call->kind != OVER_AGGREGATE)
        return METHOD_POSITION;
    if (call->aggregate->extreme != EXTREME_NONE)
        return METHOD_CHOOSE;
    return call->aggregate->update != NULL ? METHOD_ACCUMULATE : METHOD_FOLD;
}

static void reach_bound(Window *window, const WindowCall *call, FrameSide side)
{
    const OverCall *plan = call->plan;
    BoundKind kind = plan->bounds[side].kind;
    if (kind == BOUND_NONE && side == FRAME_END)
        window->ahead.is_endless = true;
    if (kind == BOUND_NONE && side == FRAME_START)
        *(call->is_cumulative ? &window->is_cumulative : &window->behind.is_endless) = true;
    if (kind == BOUND_NONE || kind == BOUND_CURRENT)
        return;

    Reach *reach = kind == BOUND_PRECEDING ? &window->behind : &window->ahead;
    if (plan->unit == FRAME_ROWS)
        reach->rows = MAX(reach->rows, (int64_t)call->offsets[side]);
    else if (plan->unit == FRAME_GROUPS)
        reach->groups = MAX(reach->groups, (int64_t)call->offsets[side]);
    else
        reach->by_range = true;
    /* A step by the calendar can put a later row's bound before an earlier one's. Frames do not
     * move back, so there a row's frame depends on every row before it. */
    int edge = plan->columns[side];
    if (edge >= 0 && type_physical(window->columns[edge].type.id) == PHYSICAL_I64)
        window->behind.is_endless = window->ahead.is_endless = true;
}

static void reach_call(Window *window, const WindowCall *call)
{
    const OverCall *plan = call->plan;
    bool shifts = plan->kind == OVER_LAG || plan->kind == OVER_LEAD;
    if (plan->kind <= OVER_DENSE_RANK) {
        window->is_cumulative = true;
    } else if (shifts && plan->number != NULL) {
        int64_t rows = call->number.is_null ? 0 : MAX(call->number.i64, -INT64_MAX);
        Reach *reach = (rows > 0) == (plan->kind == OVER_LAG) ? &window->behind : &window->ahead;
        reach->rows = MAX(reach->rows, llabs(rows));
    } else if (plan->kind <= OVER_CUME_DIST) {
        window->behind.is_endless = window->ahead.is_endless = true;
    } else {
        reach_bound(window, call, FRAME_START);
        reach_bound(window, call, FRAME_END);
    }
    if (over_has_frame(plan->kind) && plan->unit != FRAME_ROWS) {
        window->behind.groups = MAX(window->behind.groups, 0);
        window->ahead.groups = MAX(window->ahead.groups, 0);
    }
}

bool window_init(Window *window, Operator *owner, Error *err)
{
    const PlanNode *node = owner->node;
    const OverPlan *plan = node->over;
    *window = (Window){plan,
                       node->columns,
                       node->shape.own_count,
                       ARENA_ARRAY(&owner->flow->arena, WindowCall, plan->call_count),
                       &owner->flow->setup.context,
                       .behind.groups = -1,
                       .ahead.groups = -1};
    for (int i = 0; i < plan->call_count; i++) {
        const OverCall *planned = &plan->calls[i];
        WindowCall *call = &window->calls[i];
        int value = planned->columns[OPERAND_VALUE];
        *call = (WindowCall){planned, method_of(planned),
                             value < 0 ? TYPE_BOOLEAN : node->columns[value].type.id,
                             node->columns[node->input->column_count + i].type.id, .scale = 1};
        call->is_cumulative = over_has_frame(planned->kind) &&
                              planned->bounds[FRAME_START].kind == BOUND_NONE &&
                              call->method != METHOD_FOLD && planned->columns[OPERAND_NUMBER] < 0;
        if (!operator_constant(owner, planned->number, &call->number, err) ||
            !evaluate_offset(owner, call, FRAME_START, err) ||
            !evaluate_offset(owner, call, FRAME_END, err))
            return false;
        reach_call(window, call);
    }
    /* Where any change makes all rows be read, saved progress is of no use. */
    window->behind.is_endless |= window->is_cumulative && window->ahead.is_endless;
    window->is_cumulative &= !window->behind.is_endless;
    return true;
}

WindowRow window_row(const Window *window, const char **cursor, Arena *arena)
{
    WindowRow row = {arena_alloc(arena, sizeof(Value) * (size_t)window->own_count),
                     .choices = ARENA_ARRAY(arena, int64_t, window->plan->call_count)};
    ArenaMark mark = arena_mark(arena);
    for (int i = 0; i < window->own_count; i++) {
        Vector column = rows_decode_column(cursor, 1, window->columns[i].type.id, arena);
        row.values[i] = vector_get(&column, 0);
    }
    arena_rewind(arena, mark);
    return row;
}

int window_place(const Window *window, const WindowCall *call, FrameSide side, const WindowRow *row,
                 const WindowRow *viewer)
{
    SortKey key = window->plan->ordering.keys[0];
    const Value *value = &row->values[key.column], *own = &viewer->values[key.column];
    if (value->is_null || own->is_null)
        return (value->is_null - own->is_null) * (key.nulls_first ? -1 : 1);

    int direction = key.descending ? -1 : 1, column = call->plan->columns[side];
    Physical physical = type_physical(window->columns[key.column].type.id);
    if (physical != PHYSICAL_I64)
        return direction * order_values(physical, value, &viewer->values[column]);
    int sign = call->plan->bounds[side].kind == BOUND_PRECEDING ? -direction : direction;
    Int128 at = (Int128)value->i64 * call->scale;
    Int128 edge = column >= 0 ? viewer->values[column].i64
                              : (Int128)own->i64 * call->scale + sign * call->offsets[side];
    return direction * ((at > edge) - (at < edge));
}

bool window_in_range(const Window *window, BoundKind kind, const WindowRow *row,
                     const WindowRow *viewer)
{
    int beyond = kind == BOUND_PRECEDING ? -1 : 1;
    for (int i = 0; i < window->plan->call_count; i++) {
        const WindowCall *call = &window->calls[i];
        for (FrameSide side = FRAME_START; side <= FRAME_END; side++)
            if (call->plan->unit == FRAME_RANGE && call->plan->bounds[side].kind == kind &&
                window_place(window, call, side, row, viewer) != beyond)
                return true;
    }
    return false;
}
