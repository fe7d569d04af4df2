/* MIN and MAX over rows that are only ever inserted, for each physical type. */
#include "functions/accumulate.h"
#include "functions/order.h"

/* Only as many bytes of `value` are there as its type takes. */
typedef struct Best {
    int64_t is_set;
    char value[];
} Best;

/* `direction` is the order in which a winner stands to the value that it replaces. */
static ALWAYS_INLINE void offer(Physical physical, size_t width, int direction, Best *best,
                                const Value *value)
{
    Value held;
    load_value(physical, best->value, 0, &held);
    int order = order_values(physical, value, &held);
    /* Equal values can print differently, as 1.0 and 1.00 do, and arrival must not decide. */
    if (order == 0 && physical != PHYSICAL_I64)
        order = memcmp(value, best->value, width) > 0 ? 1 : -1;
    if (order == direction || !best->is_set) {
        store_value(physical, best->value, 0, value);
        best->is_set = true;
    }
}

/* Defines `<name>_rows`, `<name>_merge` and `<name>_finish`. */
#define EXTREME(name, physical, type, direction)                                \
    static inline void name(void *state, const Value *value, int64_t weight)    \
    {                                                                           \
        if (weight > 0)                                                         \
            offer(PHYSICAL_##physical, sizeof(type), direction, state, value);  \
    }                                                                           \
    UPDATE(name, physical)                                                      \
    static bool name##_finish(const void *state, Value *out, UNUSED Error *err) \
    {                                                                           \
        *out = (Value){.is_null = !((const Best *)state)->is_set};              \
        load_value(PHYSICAL_##physical, ((const Best *)state)->value, 0, out);  \
        return true;                                                            \
    }                                                                           \
    static void name##_merge(void *state, const void *other)                    \
    {                                                                           \
        Value value;                                                            \
        name##_finish(other, &value, NULL);                                     \
        name(state, &value, !value.is_null);                                    \
    }

EXTREME(least_boolean, BOOL, uint8_t, -1)
EXTREME(least_integer, I64, int64_t, -1)
EXTREME(least_float, F64, double, -1)
EXTREME(least_decimal, DECIMAL, Decimal, -1)
EXTREME(least_interval, INTERVAL, Interval, -1)
EXTREME(greatest_boolean, BOOL, uint8_t, 1)
EXTREME(greatest_integer, I64, int64_t, 1)
EXTREME(greatest_float, F64, double, 1)
EXTREME(greatest_decimal, DECIMAL, Decimal, 1)
EXTREME(greatest_interval, INTERVAL, Interval, 1)

static Value fold_extreme(const AggregateFunction *function, const AggregateRows *rows)
{
    int direction = function->extreme == EXTREME_LEAST ? -1 : 1;
    Value best = {.is_null = true};
    for (size_t i = 0; i < rows->count; i++) {
        const Value *value = &rows->values[i];
        if (!value->is_null &&
            (best.is_null || order_values(type_physical(rows->type), value, &best) == direction))
            best = *value;
    }
    return best;
}

bool aggregate_fold(const AggregateFunction *function, const AggregateRows *rows, Arena *arena,
                    Value *out, Error *err)
{
    if (function->fold != NULL)
        return function->fold(rows, arena, out, err);
    if (function->update == NULL) {
        *out = fold_extreme(function, rows);
        return true;
    }
    char *state = arena_zeroed(arena, function->state_size);
    if (rows->values == NULL)
        function->update(&state, 0, NULL, &(int64_t){(int64_t)rows->count}, 1);
    for (size_t i = 0; rows->values != NULL && i < rows->count; i++) {
        Value value = rows->values[i];
        if (!value.is_null)
            function->update(&state, 0, &(Vector){rows->type, .values = &value}, NULL, 1);
    }
    return function->finish(state, out, err);
}

/* clang-format off */
#define KEEPING(name, type) sizeof(Best) + sizeof(type), name##_rows, name##_merge, name##_finish

const AggregateFunction extreme_aggregates[] = {
    {"min", TYPE_BIGINT, TYPE_BIGINT, EXTREME_LEAST, KEEPING(least_integer, int64_t),
     "The least value, of any type but JSON.", {"min(x)" OVER("(2), (1), (3)"), "1"}},
    {"min", TYPE_BOOLEAN, TYPE_BOOLEAN, EXTREME_LEAST, KEEPING(least_boolean, int64_t)},
    {"min", TYPE_DOUBLE, TYPE_DOUBLE, EXTREME_LEAST, KEEPING(least_float, double)},
    {"min", TYPE_DECIMAL, TYPE_DECIMAL, EXTREME_LEAST, KEEPING(least_decimal, Decimal)},
    {"min", TYPE_INTERVAL, TYPE_INTERVAL, EXTREME_LEAST, KEEPING(least_interval, Interval)},
    {"min", TYPE_VARCHAR, TYPE_VARCHAR, EXTREME_LEAST},
    {"max", TYPE_BIGINT, TYPE_BIGINT, EXTREME_GREATEST, KEEPING(greatest_integer, int64_t),
     "The greatest value, of any type but JSON.", {"max(x)" OVER("('b'), ('c'), ('a')"), "c"}},
    {"max", TYPE_BOOLEAN, TYPE_BOOLEAN, EXTREME_GREATEST, KEEPING(greatest_boolean, int64_t)},
    {"max", TYPE_DOUBLE, TYPE_DOUBLE, EXTREME_GREATEST, KEEPING(greatest_float, double)},
    {"max", TYPE_DECIMAL, TYPE_DECIMAL, EXTREME_GREATEST, KEEPING(greatest_decimal, Decimal)},
    {"max", TYPE_INTERVAL, TYPE_INTERVAL, EXTREME_GREATEST, KEEPING(greatest_interval, Interval)},
    {"max", TYPE_VARCHAR, TYPE_VARCHAR, EXTREME_GREATEST},
    {0},
};
/* clang-format on */
