/* Aggregate functions. All of them skip NULL arguments.
 *
 * An accumulator is `state_size` plain bytes, 8-byte aligned, all zero when empty. Checkpoints
 * store them as they are. The result never depends on the order of updates and merges, and a
 * retraction undoes an insert exactly. Thread: any. */
#pragma once

#include "functions/scalar.h"

/* MIN and MAX cannot retract from a fixed-size accumulator. Where rows can be retracted, or the
 * function has no `update`, the operator keeps the values in order instead. */
typedef enum Extreme {
    EXTREME_NONE,
    EXTREME_LEAST,
    EXTREME_GREATEST,
} Extreme;

typedef struct AggregateFunction {
    const char *name;
    /* One MIN or MAX serves all types of a physical type, and these then name just one of them:
     * aggregate_resolve() gives the real types. */
    TypeId arg, result;
    Extreme extreme;
    size_t state_size; /* A multiple of 8. */
    /* Adds each row, times its weight (NULL: all +1), to the accumulator at states[row] + offset.
     * `arg` is never constant, and is NULL for count(*). */
    void (*update)(char *const *states, size_t offset, const Vector *arg, const int64_t *weights,
                   uint32_t count);
    void (*merge)(void *state, const void *other);
    /* Fails if the result is out of its type's range. */
    bool (*finish)(const void *state, Value *out, Error *err);
    const char *summary;
    FunctionExample example;
} AggregateFunction;

bool aggregate_exists(const char *name);
/* As function_resolve(), for at most one argument. count(*) has none. */
MUST_CHECK const AggregateFunction *aggregate_resolve(const char *name, TypeId *args, int arg_count,
                                                      TypeId *result, Error *err);
