/* Evaluates expressions over batches. Thread: any. */
#pragma once

#include "sql/plan.h"

typedef struct Evaluation {
    const FunctionContext *context;
    const Value *parameters;
    Arena *arena;
    uint32_t failed_row; /* Set on failure. */
} Evaluation;

/* Gives a vector, never constant, for each expression. Rows marked in `skipped`, which may be NULL,
 * are left undefined. */
MUST_CHECK bool evaluate(Evaluation *evaluation, const Expr *const *exprs, int expr_count,
                         const Batch *input, const uint8_t *skipped, Vector *out, Error *err);
/* For an expression without columns. */
MUST_CHECK bool evaluate_scalar(Evaluation *evaluation, const Expr *expr, Value *out, Error *err);
/* Rows `first` to `first + count` of a PLAN_VALUES node. */
MUST_CHECK bool evaluate_values(Evaluation *evaluation, const PlanNode *values, int first,
                                uint32_t count, Batch *out, Error *err);
