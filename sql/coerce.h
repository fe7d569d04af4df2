/* Gives expressions the types that their places call for. An open literal is parsed as that type,
 * and an open parameter takes it. Given a NULL expression, each of these gives NULL. */
#pragma once

#include "sql/expr_pool.h"

const Expr *coerce(Planner *planner, const Expr *expr, Type type, CastContext context,
                   int position);
/* What is still open becomes text. */
const Expr *coerce_settle(Planner *planner, const Expr *expr, int position);
/* As the argument of a clause or keyword, such as "WHERE". */
const Expr *coerce_argument(Planner *planner, const Expr *expr, TypeId type, const char *clause,
                            int position);
const Expr *coerce_to_column(Planner *planner, const Expr *expr, const Column *column,
                             int position);
/* Widens *common, which starts as TYPE_UNKNOWN, to take in one more arm of a construct. */
MUST_CHECK bool coerce_widen(Planner *planner, TypeId *common, const Expr *arm,
                             const char *construct, int position);
/* Refuses a type that has no equality or order. `kind` is "equality" or "ordering". */
MUST_CHECK bool coerce_check_comparable(Planner *planner, const Expr *expr, const char *kind,
                                        int position);
/* Picks the function and casts its arguments. `positions` has one for each, or is NULL. */
const Expr *coerce_call(Planner *planner, const char *name, const Expr *const *args, int arg_count,
                        const int *positions, int position);

/* A constant of the type, from its text. */
const Expr *constant_from_text(Planner *planner, Type type, Slice text, int position);
/* A TIMESTAMP from an event-time column's value. */
const Expr *event_time_of(Planner *planner, const Expr *column);
const Expr *timestamp_plus(Planner *planner, const Expr *timestamp, int64_t us);
