/* The frame of a window call. */
#include "sql/coerce.h"
#include "sql/over/call.h"
#include "sql/relational/logic.h"
#include "types/order.h"

#include <math.h>

#define SQLSTATE_INVALID_FRAME_OFFSET "22013"

bool over_check_offset(const OverCall *call, FrameSide side, const Value *value, Error *err)
{
    const char *name = side == FRAME_START ? "starting" : "ending";
    TypeId type = call->bounds[side].offset->type.id;
    if (value->is_null)
        return error_set(err, SQLSTATE_NULL_NOT_ALLOWED, "frame %s offset must not be null", name);
    if (type == TYPE_DOUBLE
            ? value->f64 >= 0
            : order_values(type_physical(type), value, &(Value){.decimal = {0}}) >= 0)
        return true;
    if (call->unit == FRAME_RANGE)
        return error_set(err, SQLSTATE_INVALID_FRAME_OFFSET,
                         "invalid preceding or following size in window function");
    return error_set(err, SQLSTATE_INVALID_FRAME_OFFSET, "frame %s offset must not be negative",
                     name);
}

bool over_is_fixed(const Expr *expr)
{
    if (expr->kind == EXPR_COLUMN || expr->kind >= EXPR_SUBQUERY ||
        expr_facts(expr)->volatility != 0 || logic_is_call(expr, "grouping"))
        return false;
    for (int i = 0; i < expr->arg_count; i++)
        if (!over_is_fixed(expr->args[i]))
            return false;
    return true;
}

static bool is_moment(TypeId type)
{
    return type == TYPE_DATE || type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ;
}

static bool is_fixed_length(const Expr *interval)
{
    return interval->kind == EXPR_CONSTANT && interval->value.interval.months == 0;
}

/* The type of a RANGE offset, or TYPE_UNKNOWN if the key takes none. A BIGINT can be a time, in
 * milliseconds. */
static TypeId offset_type(TypeId key, const Expr *offset)
{
    if (key == TYPE_BIGINT && offset->type.id == TYPE_INTERVAL && is_fixed_length(offset))
        return TYPE_INTERVAL;
    if (type_is_number(key))
        return type_is_integer(key) ? TYPE_BIGINT : key == TYPE_DECIMAL ? key : TYPE_DOUBLE;
    return is_moment(key) || key == TYPE_TIME || key == TYPE_INTERVAL ? TYPE_INTERVAL
                                                                      : TYPE_UNKNOWN;
}

static const Expr *coerce_range_offset(Planner *planner, const Expr *offset, TypeId key,
                                       int position)
{
    TypeId type = offset_type(key, offset), given = offset->type.id, common;
    const char *name = type_infos[key].postgres_name;
    if (type == TYPE_UNKNOWN) {
        planner_fail(planner, position, SQLSTATE_NOT_SUPPORTED,
                     "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s",
                     name);
        return NULL;
    }
    if (given == TYPE_UNKNOWN || (cast_common_type(given, type, &common) && common == type))
        return coerce(planner, offset, (Type){type}, CAST_IMPLICIT, position);
    planner_fail(planner, position, SQLSTATE_NOT_SUPPORTED,
                 "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and "
                 "offset type %s",
                 name, type_infos[given].postgres_name);
    error_hint(planner->err, "cast the offset value to an appropriate type");
    return NULL;
}

/* Whether the bound is the same number of the key's own units away from every row. */
static bool is_fixed_distance(const Planner *planner, TypeId key, const Expr *offset)
{
    if (!is_moment(key))
        return type_physical(key) == PHYSICAL_I64;
    return is_fixed_length(offset) && (key != TYPE_TIMESTAMPTZ || planner->context->zone == NULL ||
                                       offset->value.interval.days == 0);
}

static const Expr *bind_offset(const Binder *binder, const AstWindow *window, const AstBound *bound,
                               const Expr *key)
{
    static const char *const units[] = {
        [AST_FRAME_ROWS] = "ROWS", [AST_FRAME_RANGE] = "RANGE", [AST_FRAME_GROUPS] = "GROUPS"};
    Planner *planner = binder->planner;
    const char *unit = units[window->unit];
    Binder inner = {planner, binder->scope,
                    .clause = arena_printf(planner->arena, "window %s", unit)};
    int position = ast_start(bound->offset);
    const Expr *offset = bind_expression(&inner, bound->offset);
    if (offset == NULL)
        return NULL;
    if (!over_is_fixed(offset)) {
        planner_fail(planner, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                     "argument of %s must not contain variables", unit);
        return NULL;
    }
    if (window->unit != AST_FRAME_RANGE)
        return coerce_argument(planner, offset, TYPE_BIGINT, unit, position);
    if (window->order_by.count == 1)
        return coerce_range_offset(planner, offset, key->type.id, position);
    planner_fail(planner, window->position, SQLSTATE_WINDOWING_ERROR,
                 "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
    return NULL;
}

static const Expr *infinity(Planner *planner, bool negative)
{
    return expr_constant(planner, (Type){TYPE_DOUBLE},
                         (Value){.f64 = negative ? -INFINITY : INFINITY});
}

/* Where infinities cancel out, `edge` would be NaN. The bound then shuts out no number. */
static const Expr *guard_infinities(Planner *planner, const Expr *edge, const Expr *key,
                                    const Expr *offset, bool subtracts, bool is_least)
{
    if (offset->type.id != TYPE_DOUBLE ||
        (offset->kind == EXPR_CONSTANT && isfinite(offset->value.f64)))
        return edge;
    const Expr *number = coerce(planner, key, offset->type, CAST_IMPLICIT, 0);
    const Expr *cancels =
        logic_combine(planner, EXPR_AND, logic_call(planner, "=", offset, infinity(planner, false)),
                      logic_call(planner, "=", number, infinity(planner, !subtracts)));
    return logic_if(planner, cancels, infinity(planner, is_least), edge);
}

bool over_bind_frame(const Binder *binder, const AstWindow *window, const Expr *key, OverCall *call,
                     const Expr **edges)
{
    static const BoundKind kinds[] = {
        [AST_UNBOUNDED_PRECEDING] = BOUND_NONE, [AST_PRECEDING] = BOUND_PRECEDING,
        [AST_CURRENT_ROW] = BOUND_CURRENT,      [AST_FOLLOWING] = BOUND_FOLLOWING,
        [AST_UNBOUNDED_FOLLOWING] = BOUND_NONE,
    };
    Planner *planner = binder->planner;
    call->unit = window->unit == AST_FRAME_ROWS     ? FRAME_ROWS
                 : window->unit == AST_FRAME_GROUPS ? FRAME_GROUPS
                                                    : FRAME_RANGE;
    if (call->unit == FRAME_GROUPS && key == NULL)
        return planner_fail(planner, window->position, SQLSTATE_WINDOWING_ERROR,
                            "GROUPS mode requires an ORDER BY clause");
    for (FrameSide side = FRAME_START; side <= FRAME_END; side++) {
        const AstBound *written = side == FRAME_START ? &window->start : &window->end;
        FrameBound *bound = &call->bounds[side];
        bound->kind = kinds[written->kind];
        if (written->offset == NULL)
            continue;
        if ((bound->offset = bind_offset(binder, window, written, key)) == NULL)
            return false;
        if (bound->offset->kind == EXPR_CONSTANT &&
            !over_check_offset(call, side, &bound->offset->value, planner->err))
            return error_at(planner->err, written->position);
        if (call->unit != FRAME_RANGE || is_fixed_distance(planner, key->type.id, bound->offset))
            continue;
        bool descending = window->order_by.items[0].descending;
        bool is_lower = (bound->kind == BOUND_PRECEDING) != descending;
        edges[side] = coerce_call(planner, is_lower ? "-" : "+",
                                  (const Expr *[]){key, bound->offset}, 2, NULL, written->position);
        if (edges[side] == NULL)
            return false;
        edges[side] = guard_infinities(planner, edges[side], key, bound->offset, is_lower,
                                       (side == FRAME_START) != descending);
    }
    return true;
}
