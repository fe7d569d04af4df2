/* Keeps the fuzz targets working, in any build, by running their seeds. With a target's name and
 * files, it runs those instead. */
#include "tests/fuzz/target.h"
#include "tests/support/support.h"

#include <stdio.h>

#define MOST_SEEDS 150

static Seeds seeds;

START_TEST(seeds_run_without_fault)
{
    const FuzzTarget *target = fuzz_targets[_i];
    target_set_up(target, &seeds);
    size_t count = MIN(seeds.inputs.count, MOST_SEEDS), accepted = 0;
    for (size_t i = 0; i < count; i++)
        accepted += target_run(target, seeds.inputs.items[i]);
    printf("%s: %zu of %zu seeds are good input\n", target->name, accepted, count);
    /* A target that turns everything away at the door would find no fault either. */
    ck_assert_uint_gt(accepted, count / 4);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        const FuzzTarget *target = target_find(arguments[1]);
        target_set_up(target, &seeds);
        for (int i = 2; i < count; i++)
            target_run(target, contents_of(arguments[i], &seeds.arena));
        return EXIT_SUCCESS;
    }
    int target_count = 0;
    while (fuzz_targets[target_count] != NULL)
        target_count++;
    TCase *tests = tcase_create("fuzz");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, seeds_run_without_fault, 0, target_count);
    Suite *suite = suite_create("fuzz");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
