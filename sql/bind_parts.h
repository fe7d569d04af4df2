/* What the binder's own files share. */
#pragma once

#include "sql/bind.h"

/* bind.c */

const Expr *bind_scope_column(const Binder *binder, int column, int position);
/* A CASE or COALESCE, whose results get a common type. */
const Expr *bind_choice(Planner *planner, ExprKind kind, Arguments *args);

/* bind_call.c. An operator, or a function that is no aggregate. */
const Expr *bind_call(const Binder *binder, const Ast *ast, Arguments *args);
/* Whether the binder itself gives a function of this name its meaning. */
bool bind_is_special_function(const char *name);
/* Whether the reference is to a function that SQL writes without brackets. If so, *out is the call,
 * or NULL after an error. */
bool bind_bare_function(Planner *planner, const Ast *reference, const Expr **out);

/* bind_nested.c */
const Expr *bind_array(const Binder *binder, const Ast *ast);
const Expr *bind_map(const Binder *binder, const Ast *ast);
/* STRUCT(...) or ROW(...). */
const Expr *bind_struct(const Binder *binder, const Ast *ast);
/* Whether it is ARRAY[...], MAP[...], STRUCT(...) or ROW(...), and can give this type. */
bool bind_can_construct(const Ast *ast, Type type);
/* The parts take their types from the whole, so they may be open, or absent. */
const Expr *bind_construct(const Binder *binder, const Ast *ast, Type type, CastContext context);
const Expr *bind_field(Planner *planner, const Expr *operand, Slice name, int position);
const Expr *bind_arrow(const Binder *binder, const Ast *ast);
/* `->` or a subscript, which on a struct name a field. */
const Expr *bind_access(const Binder *binder, const Ast *ast, Arguments *args);
const Expr *bind_quantified(Planner *planner, const Ast *ast, const Arguments *args);

/* bind_record.c. Whether it is a call whose argument is no expression, but names an item of FROM.
 */
bool bind_names_range(const Ast *ast);
bool bind_is_record_function(const char *name);
const Expr *bind_record_function(const Binder *binder, const Ast *call);

/* bind_row.c. Whether it is an operator that compares rows field by field. */
bool bind_compares_rows(const Ast *ast);
const Expr *bind_row_comparison(const Binder *binder, const Ast *ast);

/* bind_similar.c */
const Expr *bind_similar(const Binder *binder, const Ast *ast, Arguments *args);

/* bind_function.c. The users' functions that the call may mean, which may be none. */
FunctionEntries bind_find_functions(Planner *planner, const Ast *call);
const Expr *bind_function_call(Planner *planner, const Ast *call, FunctionEntries functions,
                               const Arguments *args);
/* $n in a function's body. */
const Expr *bind_function_parameter(Planner *planner, const Ast *ast);
