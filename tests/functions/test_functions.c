#include "functions/listing.h"
#include "tests/functions/suites.h"

START_TEST(every_overload_is_described)
{
    Arena arena = {0};
    const FunctionDescription *functions;
    size_t count = function_describe_all(&arena, &functions);
    ck_assert_uint_gt(count, 0);
    for (size_t i = 0; i < count; i++) {
        ck_assert_msg(functions[i].example.sql && functions[i].example.result, "%s has no example",
                      functions[i].name);
        if (functions[i].is_variant)
            ck_assert_str_eq(functions[i].name, functions[i - 1].name);
    }
    arena_deinit(&arena);
}

int main(void)
{
    Suite *suite = suite_create("functions");
    TCase *tests = tcase_create("functions");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, every_overload_is_described);
    add_scalar_tests(tests);
    add_aggregate_tests(tests);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
