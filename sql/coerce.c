#include "sql/coerce.h"

#include "types/nested.h"
#include "types/object_id.h"
#include "types/text.h"

static const char *type_label(TypeId type)
{
    return type_infos[type].postgres_name;
}

const Expr *constant_from_text(Planner *planner, Type type, Slice text, int position)
{
    Value value = {0};
    if (value_from_text(type, text, planner->context->zone, planner->arena, &value, planner->err))
        return expr_constant(planner, type, value);
    error_at(planner->err, position);
    return NULL;
}

/* The result may still need a cast: to the modifier, or from a parameter's earlier type. */
static const Expr *give_type(Planner *planner, const Expr *open, Type type, CastContext context,
                             int position)
{
    if (open->kind == EXPR_PARAMETER) {
        Type *inferred = &planner->parameters.items[open->index];
        if (inferred->id == TYPE_UNKNOWN)
            *inferred = (Type){type.id};
        return expr_parameter(planner, open->index, *inferred);
    }
    if (open->value.is_null)
        return expr_null(planner, type);
    /* Input refuses a text that is too long, where an explicit cast cuts it. */
    return constant_from_text(planner, context == CAST_EXPLICIT ? (Type){type.id} : type,
                              open->value.bytes, position);
}

/* What a persistent query computes must not change when other objects come and go. */
static bool admit(Planner *planner, const ScalarFunction *function)
{
    if (function == NULL || !(function->flags & FUNCTION_CATALOG))
        return true;
    planner->reads_catalog = true;
    return !planner_is_persistent(planner) ||
           error_set(planner->err, SQLSTATE_NOT_SUPPORTED,
                     "a persistent query cannot read the catalog");
}

const Expr *coerce(Planner *planner, const Expr *expr, Type type, CastContext context, int position)
{
    if (expr != NULL && expr->type.id == TYPE_UNKNOWN && type_names_object(type.id))
        return coerce(planner, coerce_settle(planner, expr, position), type, CAST_EXPLICIT,
                      position);
    if (expr != NULL && expr->type.id == TYPE_UNKNOWN)
        expr = give_type(planner, expr, type, context, position);
    if (expr == NULL || type_equals(expr->type, type) ||
        (expr->type.id == type.id && !type.modified && context != CAST_EXPLICIT))
        return expr;
    const ScalarFunction *function;
    if (cast_resolve(expr->type, type, context, &function, planner->err) &&
        admit(planner, function))
        return expr_cast(planner, expr, type, function);
    error_at(planner->err, position);
    return NULL;
}

const Expr *coerce_settle(Planner *planner, const Expr *expr, int position)
{
    if (expr == NULL || expr->type.id != TYPE_UNKNOWN)
        return expr;
    return give_type(planner, expr, (Type){TYPE_VARCHAR}, CAST_IMPLICIT, position);
}

const Expr *coerce_argument(Planner *planner, const Expr *expr, TypeId type, const char *clause,
                            int position)
{
    const Expr *cast = coerce(planner, expr, (Type){type}, CAST_ASSIGNMENT, position);
    if (cast == NULL && expr != NULL && expr->type.id != TYPE_UNKNOWN)
        planner_fail(planner, position, SQLSTATE_DATATYPE_MISMATCH,
                     "argument of %s must be type %s, not type %s", clause, type_label(type),
                     type_label(expr->type.id));
    return cast;
}

const Expr *coerce_to_column(Planner *planner, const Expr *expr, const Column *column, int position)
{
    const Expr *cast = coerce(planner, expr, column->type, CAST_ASSIGNMENT, position);
    if (cast == NULL && expr != NULL && expr->type.id != TYPE_UNKNOWN) {
        planner_fail(planner, position, SQLSTATE_DATATYPE_MISMATCH,
                     "column \"%s\" is of type %s but expression is of type %s", column->name,
                     type_label(column->type.id), type_label(expr->type.id));
        error_hint(planner->err, "rewrite or cast the expression");
    }
    return cast;
}

bool coerce_widen(Planner *planner, TypeId *common, const Expr *arm, const char *construct,
                  int position)
{
    TypeId so_far = *common, type = arm->type.id;
    if (so_far == TYPE_UNKNOWN)
        *common = type;
    else if (type != TYPE_UNKNOWN && !cast_common_type(so_far, type, common))
        return planner_fail(planner, position, SQLSTATE_DATATYPE_MISMATCH,
                            "%s types %s and %s cannot be matched", construct, type_label(so_far),
                            type_label(type));
    return true;
}

bool coerce_check_comparable(Planner *planner, const Expr *expr, const char *kind, int position)
{
    return !type_holds_json(expr->type.id) ||
           planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                        "could not identify an %s operator for type %s", kind,
                        type_label(expr->type.id));
}

const Expr *coerce_call(Planner *planner, const char *name, const Expr *const *args, int arg_count,
                        const int *positions, int position)
{
    TypeId *types = ARENA_ARRAY(planner->arena, TypeId, arg_count), result;
    for (int i = 0; i < arg_count; i++) {
        if (args[i] == NULL)
            return NULL;
        types[i] = args[i]->type.id;
    }
    const ScalarFunction *function =
        function_resolve(name, types, arg_count, &result, planner->err);
    if (function == NULL || !admit(planner, function)) {
        error_at(planner->err, position);
        return NULL;
    }
    const Expr **cast = ARENA_ARRAY(planner->arena, const Expr *, arg_count);
    for (int i = 0; i < arg_count; i++) {
        int at = positions != NULL ? positions[i] : position;
        /* Whether the cast is allowed is the function's decision, which has been made. */
        cast[i] = args[i]->type.id == types[i]
                      ? coerce_settle(planner, args[i], at)
                      : coerce(planner, args[i], (Type){types[i]}, CAST_EXPLICIT, at);
        if (cast[i] == NULL)
            return NULL;
    }
    if (function->flags & (FUNCTION_CLOCK | FUNCTION_RANDOM))
        planner->volatile_position = position;
    return expr_compound(planner, EXPR_CALL, (Type){result}, function, cast, arg_count);
}

const Expr *event_time_of(Planner *planner, const Expr *column)
{
    if (column->type.id == TYPE_BIGINT)
        return coerce_call(planner, "epoch_ms_to_timestamp", &column, 1, NULL, 0);
    /* Event time is in UTC, whatever the session's zone. */
    return column->type.id == TYPE_TIMESTAMP
               ? column
               : expr_cast(planner, column, (Type){TYPE_TIMESTAMP}, NULL);
}

const Expr *timestamp_plus(Planner *planner, const Expr *timestamp, int64_t us)
{
    if (us == 0)
        return timestamp;
    const Expr *args[] = {
        timestamp, expr_constant(planner, (Type){TYPE_INTERVAL}, (Value){.interval = {.us = us}})};
    return coerce_call(planner, "+", args, 2, NULL, 0);
}
