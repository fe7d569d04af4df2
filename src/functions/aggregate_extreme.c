/* The aggregates that go by order. MIN and MAX have an accumulator for each physical type of fixed
 * size, for rows that are only ever inserted. */
#include "functions/accumulate.h"
#include "functions/aggregates/fold.h"
#include "types/order.h"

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
    {"any_value", TYPE_ANY, TYPE_ANY, .flags = AGGREGATE_FIRST, .fold = fold_first,
     .summary = "One of the values.", {"any_value(x)" OVER("(NULL), (7)"), "7"}},
    {"first_value", TYPE_ANY, TYPE_ANY, .flags = AGGREGATE_FIRST | AGGREGATE_BY_TIME,
     .fold = fold_first, .summary = "The first value by ORDER BY, or else by event time.",
     {"first_value(x ORDER BY -x)" OVER("(1), (2)"), "2"}},
    {"last_value", TYPE_ANY, TYPE_ANY, .flags = AGGREGATE_LAST | AGGREGATE_BY_TIME,
     .fold = fold_last, .summary = "The last value by ORDER BY, or else by event time.",
     {"last_value(x ORDER BY -x)" OVER("(1), (2)"), "1"}},
    {"arg_min", TYPE_ANY, TYPE_ANY, .flags = AGGREGATE_FIRST | AGGREGATE_BY_SECOND,
     .fold = fold_first, .summary = "The value of the row whose second argument is least.",
     {"arg_min(x, length(x))" OVER("('ab'), ('c')"), "c"}},
    {"arg_max", TYPE_ANY, TYPE_ANY, .flags = AGGREGATE_LAST | AGGREGATE_BY_SECOND,
     .fold = fold_last, .summary = "The value of the row whose second argument is greatest.",
     {"arg_max(x, length(x))" OVER("('ab'), ('c')"), "ab"}},
    {"string_agg", TYPE_VARCHAR, TYPE_VARCHAR, .flags = AGGREGATE_SEPARATED, .fold = fold_joined,
     .summary = "The values, with the second argument between them.",
     {"string_agg(x, '-')" OVER("('b'), ('a')"), "a-b"}},
    {"string_agg", TYPE_VARBINARY, TYPE_VARBINARY, .flags = AGGREGATE_SEPARATED,
     .fold = fold_joined},
    {"listagg", TYPE_VARCHAR, TYPE_VARCHAR, .flags = AGGREGATE_SEPARATED | AGGREGATE_COMMA,
     .fold = fold_joined, .summary = "As string_agg, with a comma if no separator is given.",
     {"listagg(x)" OVER("('b'), ('a')"), "a,b"}},
    {"array_agg", TYPE_ANY, TYPE_ANY, .flags = AGGREGATE_KEEPS_NULLS | AGGREGATE_ARRAY,
     .fold = fold_array, .summary = "The values, NULLs too, as an array.",
     {"array_agg(x)" OVER("(2), (NULL), (1)"), "{1,2,NULL}"}},
    {"json_agg", TYPE_ANY, TYPE_JSON, .flags = AGGREGATE_KEEPS_NULLS | AGGREGATE_JSON,
     .fold = fold_json_array, .summary = "The values, NULLs too, as a JSON array.",
     {"json_agg(x)" OVER("(2), (NULL), (1)"), "[1, 2, null]"}},
    {"jsonb_agg", TYPE_ANY, TYPE_JSON, .flags = AGGREGATE_KEEPS_NULLS | AGGREGATE_JSON,
     .fold = fold_json_array, .summary = "The same as json_agg.",
     {"jsonb_agg(x)" OVER("(2), (NULL), (1)"), "[1, 2, null]"}},
    {0},
};
/* clang-format on */
