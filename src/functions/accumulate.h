/* The loop that turns a step, which adds one value, into an aggregate's `update`. */
#pragma once

#include "functions/kernel.h"
#include "functions/tables.h"

typedef void (*Accumulate)(void *state, const Value *value, int64_t weight);

static ALWAYS_INLINE void accumulate_rows(Physical physical, Accumulate step, char *const *states,
                                          size_t offset, const Vector *arg, const int64_t *weights,
                                          uint32_t count)
{
    const Vector column = *arg;
    Value value;
    if (column.nulls == NULL && weights == NULL) {
        for (uint32_t i = 0; i < count; i++) {
            load_value(physical, column.values, i, &value);
            step(states[i] + offset, &value, 1);
        }
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (column.nulls != NULL && column.nulls[i])
            continue;
        load_value(physical, column.values, i, &value);
        step(states[i] + offset, &value, weights == NULL ? 1 : weights[i]);
    }
}

/* Defines `<step>_rows`. */
#define UPDATE(step, physical)                                                           \
    static void step##_rows(char *const *states, size_t offset, const Vector *arg,       \
                            const int64_t *weights, uint32_t count)                      \
    {                                                                                    \
        accumulate_rows(PHYSICAL_##physical, step, states, offset, arg, weights, count); \
    }

/* The end of an example, after the call. */
#define OVER(values) " FROM (VALUES " values ") AS t (x)"
