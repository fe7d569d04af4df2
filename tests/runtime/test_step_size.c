#include "runtime/job.h"
#include "tests/support/support.h"

#define RECORD_SIZE 100

/* The time of a step, once its size has settled on an endless backlog. The costs are made up. */
static int64_t settled_step_us(int64_t fixed_us, double record_us, bool sums_changes, bool is_alone)
{
    Job job = {.setup.output_per_step = MIB,
               .step_size = 32 * KIB,
               .largest_step_size = 128 * MIB,
               .sums_changes = sums_changes,
               .has_more = true};
    for (uint64_t step = 0; step < 100; step++) {
        job.yield.counters.records_in = (int64_t)(job.step_size / RECORD_SIZE);
        job.yield.busy_us = fixed_us + (int64_t)(record_us * (double)job.yield.counters.records_in);
        job_adapt_step_size(&job, 1, is_alone ? step : 2 * step);
    }
    return job.yield.busy_us;
}

START_TEST(steps_stay_short_whatever_a_record_costs)
{
    static const double costs_us[] = {0.05, 1, 30};
    int64_t step_us = settled_step_us(0, costs_us[_i], false, true);
    ck_assert_int_ge(step_us, 5 * US_PER_MS);
    ck_assert_int_le(step_us, 100 * US_PER_MS);
}
END_TEST

START_TEST(a_large_fixed_cost_is_spread_over_many_records)
{
    int64_t step_us = settled_step_us(200 * US_PER_MS, 1, false, true);
    ck_assert_int_ge(step_us, 300 * US_PER_MS);
    ck_assert_int_le(step_us, 1200 * US_PER_MS);
}
END_TEST

START_TEST(an_aggregate_takes_long_steps_only_while_it_is_alone)
{
    ck_assert_int_ge(settled_step_us(0, 1, true, true), 40 * US_PER_MS);
    ck_assert_int_le(settled_step_us(0, 1, true, false), 40 * US_PER_MS);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("step size");
    tcase_add_loop_test(tests, steps_stay_short_whatever_a_record_costs, 0, 3);
    tcase_add_test(tests, a_large_fixed_cost_is_spread_over_many_records);
    tcase_add_test(tests, an_aggregate_takes_long_steps_only_while_it_is_alone);
    Suite *suite = suite_create("runtime");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
