/* Builds and inspects the expressions that the planner writes for itself. Their types are known to
 * fit, so nothing here can fail. */
#pragma once

#include "sql/expr_pool.h"

const Expr *logic_boolean(Planner *planner, bool truth);
const Expr *logic_bigint(Planner *planner, int64_t number);
/* SQL's NULL if `text` is NULL. */
const Expr *logic_text(Planner *planner, const char *text);
/* `second` is NULL for a function of one argument. */
const Expr *logic_call(Planner *planner, const char *name, const Expr *first, const Expr *second);
const Expr *logic_not(Planner *planner, const Expr *expr);
const Expr *logic_is_null(Planner *planner, const Expr *expr);
/* IS NOT DISTINCT FROM, for any type. */
const Expr *logic_same(Planner *planner, const Expr *left, const Expr *right);
/* EXPR_AND, EXPR_OR or EXPR_COALESCE. If either is NULL, the other. */
const Expr *logic_combine(Planner *planner, ExprKind kind, const Expr *first, const Expr *second);
/* EXPR_AND or EXPR_OR of a copy of the list; of one, that one; NULL if there are none. */
const Expr *logic_connect(Planner *planner, ExprKind kind, const Exprs *terms);
const Expr *logic_all(Planner *planner, const Exprs *conjuncts);
/* `otherwise` may be NULL. So may `condition`, which then always holds. */
const Expr *logic_if(Planner *planner, const Expr *condition, const Expr *then,
                     const Expr *otherwise);
/* A struct's field, counting from 0. */
const Expr *logic_field(Planner *planner, const Expr *record, int index);
/* Fails the rows that reach it. `anchor` is any expression of those rows. */
const Expr *logic_raise(Planner *planner, Type type, const char *sqlstate, const char *message,
                        const Expr *anchor);
/* An expression of one of the kinds that only the planner sees. */
const Expr *logic_placeholder(Planner *planner, ExprKind kind, Type type, int index,
                              const Exprs *args);
/* Renumbers its columns. */
const Expr *logic_shift(Planner *planner, const Expr *expr, int places);

/* Puts each of `to` in the place of the same one of `from`. */
const Expr *logic_substitute(Planner *planner, const Expr *expr, const Exprs *from,
                             const Exprs *to);
/* The same value under another type of the same physical type. */
const Expr *logic_relabel(Planner *planner, const Expr *expr, Type type);
/* Without the casts around it that do no work, and leave its keys the same. */
const Expr *logic_unlabel(const Expr *expr);
/* The expression's place in the list, or -1. */
int logic_find(const Exprs *list, const Expr *expr);
/* The outermost parts that `wanted` accepts are added to the list, each once. It stops once the
 * list has more than MAX_COLUMNS, so a caller that needs them all must refuse so many. */
void logic_collect(Planner *planner, const Expr *expr, bool (*wanted)(const Expr *), Exprs *found);

/* Adds the parts of an AND, which may be NULL, and what all the arms of an OR have in common. */
void logic_add_conjuncts(Planner *planner, Exprs *conjuncts, const Expr *predicate);
bool logic_is_call(const Expr *expr, const char *name);
/* Whether it is `=` or IS NOT DISTINCT FROM between values that make comparable keys. */
bool logic_is_equality(const Expr *expr, const Expr *operands[2], bool *nulls_match);
bool logic_contains(const Expr *expr, ExprKind kind);
/* Whether it reads any column from `from` up to, but not including, `to`. */
bool logic_reads(const Expr *expr, int from, int to);
/* Whether it cannot be true when all those columns are NULL. */
bool logic_rejects_nulls(const Expr *expr, int from, int to);
bool logic_cannot_fail(const Expr *expr);
