/* Makes expressions. Equal ones are the same pointer, unless they are random. */
#pragma once

#include "sql/planning.h"

/* What is known of each expression that was made here. */
typedef struct ExprFacts {
    Expr expr;
    uint64_t hash;
    uint32_t size; /* Nodes, counting a shared one each time. Saturates. */
    int depth;
    int last_column;    /* -1 if it reads none. */
    uint8_t volatility; /* FUNCTION_CLOCK and FUNCTION_RANDOM, of any part. */
    bool is_cast;
    bool is_costly;      /* Some call in it works on text, JSON or nested values. */
    const void *seen_by; /* The last user that expr_note_use() was told of. */
} ExprFacts;

static inline const ExprFacts *expr_facts(const Expr *expr)
{
    return (const ExprFacts *)expr;
}

const Expr *expr_column(Planner *planner, int index, Type type);
/* The value's bytes must live as long as the plan. */
const Expr *expr_constant(Planner *planner, Type type, Value value);
const Expr *expr_null(Planner *planner, Type type);
const Expr *expr_parameter(Planner *planner, int index, Type type);
/* `args` must live as long as the plan. */
const Expr *expr_compound(Planner *planner, ExprKind kind, Type type,
                          const ScalarFunction *function, const Expr *const *args, int arg_count);
const Expr *expr_cast(Planner *planner, const Expr *operand, Type type,
                      const ScalarFunction *function);
/* The same operation on other arguments. */
const Expr *expr_with_args(Planner *planner, const Expr *expr, const Expr *const *args);
const Expr *expr_replace_columns(Planner *planner, const Expr *expr, const Expr *const *columns);
/* As expr_replace_columns(), but NULL if that would repeat a random value or grow too large. */
const Expr *expr_inline(Planner *planner, const Expr *expr, const Expr *const *columns);

/* Sets `reuse` in the parts that the user, which is any address, evaluates more than once. */
void expr_note_use(const Expr *expr, const void *user);
void expr_mark_columns(const Expr *expr, bool *used);
/* The column that it gives with its values unchanged, or -1. */
int expr_source_column(const Expr *expr);
/* A hash that is the same in every run, given one for each column. */
uint64_t expr_meaning(const Expr *expr, const uint64_t *columns);
uint64_t meaning_add(uint64_t meaning, uint64_t part);
uint64_t meaning_add_text(uint64_t meaning, const char *text);
uint64_t meaning_add_type(uint64_t meaning, Type type);

bool type_holds_event_time(TypeId type);
bool type_equals(Type left, Type right);
