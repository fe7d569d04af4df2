/* Aggregates: known answers, and that order, merging and retraction leave no trace. */
#include "functions/aggregate.h"
#include "tests/functions/suites.h"
#include "types/text.h"

#include <math.h>

#define MOST_VALUES 4

static Arena arena;

static const AggregateFunction *resolve(const char *name, TypeId type, TypeId *result)
{
    Error err;
    const AggregateFunction *function;
    ASSERT_OK(function = aggregate_resolve(name, &type, 1, result, &err));
    return function;
}

static void add(const AggregateFunction *function, char *state, TypeId type, const Value *value,
                int64_t weight)
{
    Vector arg = vector_create(type, 1, &arena);
    vector_set(&arg, 0, value, 1, &arena);
    function->update(&state, 0, &arg, weight == 1 ? NULL : &weight, 1);
}

static const char *finish(const AggregateFunction *function, const char *state, TypeId result)
{
    Error err;
    Value value;
    if (!function->finish(state, &value, &err))
        return arena_printf(&arena, "ERROR %s", err.sqlstate);
    Buffer text = {0};
    if (!value.is_null)
        value_to_text(result, &value, NULL, &text);
    const char *copy = value.is_null ? "NULL" : arena_strdup(&arena, buffer_text(&text));
    buffer_deinit(&text);
    return copy;
}

static const struct {
    const char *name;
    TypeId type;
    const char *values[MOST_VALUES], *expected;
} cases[] = {
    {"count", TYPE_JSON, {"1", "NULL", "null"}, "2"},
    {"sum", TYPE_SMALLINT, {"NULL"}, "NULL"},
    {"sum", TYPE_INTEGER, {"2147483647", "1"}, "2147483648"},
    {"sum", TYPE_BIGINT, {"9223372036854775807", "1"}, "9223372036854775808"},
    {"avg", TYPE_INTEGER, {"1", "2", "NULL"}, "1.5"},
    {"sum", TYPE_DECIMAL, {"1.50", "-3", "0.1"}, "-1.40"},
    {"sum", TYPE_DECIMAL, {"9e37", "9e37", "-9e37"}, "90000000000000000000000000000000000000"},
    {"sum", TYPE_DECIMAL, {"9e37", "9e37"}, "ERROR 22003"},
    {"avg", TYPE_DECIMAL, {"1.0", "2", "2"}, "1.6666666666666667"},
    {"sum", TYPE_DOUBLE, {"1e300", "5e-324", "-1e300"}, "5e-324"},
    {"sum", TYPE_DOUBLE, {"9007199254740992", "1"}, "9.007199254740992e+15"},
    {"sum", TYPE_DOUBLE, {"9007199254740992", "1", "1e-300"}, "9.007199254740994e+15"},
    {"sum", TYPE_DOUBLE, {"1e308", "1e308"}, "ERROR 22003"},
    {"sum", TYPE_DOUBLE, {"-Infinity", "1"}, "-Infinity"},
    {"sum", TYPE_DOUBLE, {"-Infinity", "Infinity"}, "NaN"},
    {"sum", TYPE_REAL, {"-0.1", "-0.2"}, "-0.3"},
    {"avg", TYPE_DOUBLE, {"1e308", "1e308"}, "1e+308"},
    {"var_samp", TYPE_DOUBLE, {"1000000000001", "1000000000002", "1000000000003"}, "1"},
    {"var_samp", TYPE_DOUBLE, {"1"}, "NULL"},
    {"stddev_pop", TYPE_DOUBLE, {"-1e200", "1e200"}, "1e+200"},
    {"stddev", TYPE_DOUBLE, {"0.1", "0.1", "0.1"}, "0"},
    {"avg", TYPE_INTERVAL, {"1 mon", "1 day"}, "15 days 12:00:00"},
    {"bool_and", TYPE_BOOLEAN, {"t", "NULL", "f"}, "f"},
    {"bool_or", TYPE_BOOLEAN, {"t", "NULL", "f"}, "t"},
    {"min", TYPE_DATE, {"2026-01-02", "NULL", "2026-01-01"}, "2026-01-01"},
    {"max", TYPE_BIGINT, {"-2", "-1"}, "-1"},
    {"max", TYPE_DOUBLE, {"Infinity", "NaN"}, "NaN"},
    {"max", TYPE_DECIMAL, {"1.0", "1.00", "0.5"}, "1.00"},
    {"min", TYPE_INTERVAL, {"1 day", "25 hours"}, "1 day"},
    {"min", TYPE_BOOLEAN, {"t", "f"}, "f"},
};

/* Once forward into one accumulator, and once backward through merges. */
START_TEST(answers_are_right_in_either_order)
{
    Error err;
    TypeId type = cases[_i].type, result;
    const AggregateFunction *function = resolve(cases[_i].name, type, &result);
    char *whole = arena_zeroed(&arena, function->state_size), *parts[MOST_VALUES];
    int count = 0;
    for (; count < MOST_VALUES && cases[_i].values[count] != NULL; count++) {
        const char *text = cases[_i].values[count];
        Value value = {.is_null = strcmp(text, "NULL") == 0};
        if (!value.is_null)
            ASSERT_OK(value_from_text((Type){type}, slice_of(text), NULL, &arena, &value, &err));
        parts[count] = arena_zeroed(&arena, function->state_size);
        add(function, whole, type, &value, 1);
        add(function, parts[count], type, &value, 1);
    }
    char *merged = arena_zeroed(&arena, function->state_size);
    while (count > 0)
        function->merge(merged, parts[--count]);
    ck_assert_str_eq(finish(function, whole, result), cases[_i].expected);
    ck_assert_str_eq(finish(function, merged, result), cases[_i].expected);
}

static Value random_value(TypeId type, uint64_t *seed)
{
    int64_t bits = (int64_t)test_random(seed, UINT64_MAX);
    if (type == TYPE_DECIMAL)
        return (Value){
            .decimal = {(Int128)bits * (bits % 1000000), (int64_t)test_random(seed, 39)}};
    if (type == TYPE_INTERVAL)
        return (Value){.interval = {(int32_t)bits, (int32_t)(bits >> 32), bits}};
    return (Value){.i64 = bits}; /* As a double it can be anything, NaN too. */
}

static const struct {
    const char *name;
    TypeId type;
} retractable[] = {
    {"sum", TYPE_BIGINT}, {"sum", TYPE_DECIMAL},   {"sum", TYPE_INTERVAL},
    {"sum", TYPE_DOUBLE}, {"stddev", TYPE_DOUBLE},
};

START_TEST(retraction_restores_every_byte)
{
    enum {
        COUNT = 3000
    };
    TypeId type = retractable[_i].type, result;
    const AggregateFunction *function = resolve(retractable[_i].name, type, &result);
    char *state = arena_zeroed(&arena, function->state_size);
    Value *values = ARENA_ARRAY(&arena, Value, COUNT);
    uint64_t seed = 7;
    for (int i = 0; i < COUNT; i++) {
        values[i] = random_value(type, &seed);
        add(function, state, type, &values[i], 1000003);
    }
    for (int i = 0; i < COUNT; i++) {
        add(function, state, type, &values[i * 7 % COUNT], -1000000);
        add(function, state, type, &values[i * 11 % COUNT], -3);
    }
    ck_assert_mem_eq(state, arena_zeroed(&arena, function->state_size), function->state_size);
}

/* One addition of doubles is correctly rounded too, so it is an oracle. */
START_TEST(a_sum_of_two_doubles_is_what_the_machine_gives)
{
    Error err;
    TypeId result;
    const AggregateFunction *function = resolve("sum", TYPE_DOUBLE, &result);
    uint64_t seed = 11;
    for (int i = 0; i < 20000; i++) {
        char *state = arena_zeroed(&arena, function->state_size);
        int exponent = (int)test_random(&seed, 2000) - 1150;
        double expected = 0;
        for (int term = 0; term < 2; term++) {
            Value value = {.f64 = ldexp((double)random_value(TYPE_BIGINT, &seed).i64,
                                        exponent + (int)test_random(&seed, 70))};
            add(function, state, TYPE_DOUBLE, &value, 1);
            expected += value.f64;
        }
        Value sum;
        if (!function->finish(state, &sum, &err) || sum.f64 != expected)
            ck_abort_msg("got %a, not %a", sum.f64, expected);
        arena_reset(&arena);
    }
}

START_TEST(types_resolve_as_in_postgres)
{
    Error err;
    TypeId result, type = TYPE_JSON;
    ck_assert_ptr_null(resolve("max", TYPE_UUID, &result)->update);
    ck_assert_int_eq(result, TYPE_UUID);
    resolve("sum", TYPE_SMALLINT, &result);
    ck_assert_int_eq(result, TYPE_BIGINT);
    resolve("avg", TYPE_REAL, &result);
    ck_assert_int_eq(result, TYPE_DOUBLE);
    ASSERT_OK(aggregate_resolve("count", NULL, 0, &result, &err));
    ASSERT_FAILS(aggregate_resolve("min", &type, 1, &result, &err), "42883");
    ASSERT_FAILS(aggregate_resolve("sum", NULL, 0, &result, &err), "42883");
}

void add_aggregate_tests(TCase *tests)
{
    tcase_add_loop_test(tests, answers_are_right_in_either_order, 0, LENGTH_OF(cases));
    tcase_add_loop_test(tests, retraction_restores_every_byte, 0, LENGTH_OF(retractable));
    tcase_add_test(tests, a_sum_of_two_doubles_is_what_the_machine_gives);
    tcase_add_test(tests, types_resolve_as_in_postgres);
}
