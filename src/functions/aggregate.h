/* Aggregate functions. They skip NULL arguments, unless they are AGGREGATE_KEEPS_NULLS.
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

enum {
    AGGREGATE_KEEPS_NULLS = 1,
    AGGREGATE_FIRST = 2, /* Gives its first row's value. */
    AGGREGATE_LAST = 4,
    AGGREGATE_SEPARATED = 8, /* Has a second argument, of the first's type. */
    /* The rest concern only the binder. */
    AGGREGATE_COMMA = 16,     /* The separator may be left out. */
    AGGREGATE_BY_SECOND = 32, /* A second argument gives the order. */
    AGGREGATE_BY_TIME = 64,   /* Without ORDER BY, the event time does. */
    AGGREGATE_ARRAY = 128,    /* A result of TYPE_ANY is an array of the argument, not its like. */
    AGGREGATE_JSON = 256,     /* It takes its argument through to_json(). */
};

/* A call's rows, in order, after FILTER and DISTINCT. */
typedef struct AggregateRows {
    TypeId type, result;     /* Of the values and of the call. */
    const Value *values;     /* NULL for count(*). */
    const Value *separators; /* For AGGREGATE_SEPARATED. */
    size_t count;
    const FunctionContext *context;
} AggregateRows;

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
    unsigned flags;
    /* For a function that depends on the order of its rows, and so has no accumulator. */
    bool (*fold)(const AggregateRows *rows, Arena *arena, Value *out, Error *err);
} AggregateFunction;

/* Whether its result is one of its values, chosen by order. */
static inline bool aggregate_picks_one(const AggregateFunction *function)
{
    return function->extreme != EXTREME_NONE ||
           (function->flags & (AGGREGATE_FIRST | AGGREGATE_LAST));
}

/* Whether a call needs no state but its accumulator. */
static inline bool aggregate_only_accumulates(const AggregateFunction *function, bool distinct,
                                              bool append_only)
{
    return function->update != NULL &&
           (aggregate_picks_one(function) ? append_only : !distinct && function->fold == NULL);
}

/* Computes any aggregate over a list of rows. The result may point into the rows or the arena. */
MUST_CHECK bool aggregate_fold(const AggregateFunction *function, const AggregateRows *rows,
                               Arena *arena, Value *out, Error *err);

bool aggregate_exists(const char *name);
/* As function_resolve(), for the first argument alone. count(*) has none. */
MUST_CHECK const AggregateFunction *aggregate_resolve(const char *name, TypeId *args, int arg_count,
                                                      TypeId *result, Error *err);
