/* The scaler, steering a simulated pool whose processes take 5 ms a row. */
#include "runtime/processors/scaler.h"
#include "tests/support/support.h"

#define ROW_US 5000
#define TICKS_PER_SECOND ((int)(US_PER_SECOND / SCALER_TICK_US))

typedef struct Simulation {
    Scaler scaler;
    ScalerSample sample;
    int64_t now_us;
    int size, rises, falls;
    uint64_t random;
} Simulation;

static Simulation start(int least, int most)
{
    Simulation self = {.sample.row_us = ROW_US, .now_us = 1, .size = least, .random = 7};
    scaler_init(&self.scaler, &(ProcessorOptions){.min_instances = least,
                                                  .max_instances = most,
                                                  .scale_down_delay_us = 10 * US_PER_SECOND});
    return self;
}

/* Each tick's arrivals are up to a fifth off the rate. Counts the changes of size afresh. */
static void run(Simulation *self, int rows_per_second, int seconds)
{
    self->rises = self->falls = 0;
    for (int tick = 0; tick < seconds * TICKS_PER_SECOND; tick++) {
        int64_t percent = 80 + (int64_t)test_random(&self->random, 41);
        self->sample.queued_rows += rows_per_second * percent / 100 / TICKS_PER_SECOND;
        int64_t finished = MIN(self->sample.queued_rows, self->size * SCALER_TICK_US / ROW_US);
        self->sample.queued_rows -= finished;
        self->sample.finished_rows += finished;
        self->now_us += SCALER_TICK_US;
        scaler_tick(&self->scaler, self->now_us, self->sample);
        int size = scaler_size(&self->scaler, self->now_us, self->sample.queued_rows > 0);
        self->rises += size > self->size;
        self->falls += size < self->size;
        self->size = size;
    }
}

START_TEST(a_tenfold_burst_is_met_within_five_seconds_and_then_forgotten)
{
    Simulation simulation = start(0, 32);
    run(&simulation, 100, 5);
    ck_assert_int_eq(simulation.size, 1);
    run(&simulation, 1000, 5);
    ck_assert_int_ge(simulation.size, 6);
    ck_assert_int_le(simulation.size, 8);
    ck_assert_int_eq(simulation.sample.queued_rows, 0);
    run(&simulation, 100, 15);
    ck_assert_int_eq(simulation.size, 1);
    ck_assert_int_eq(simulation.rises, 0);
    run(&simulation, 0, 15);
    ck_assert_int_eq(simulation.size, 0);
    scaler_deinit(&simulation.scaler);
}
END_TEST

START_TEST(a_noisy_load_does_not_make_it_flap)
{
    Simulation simulation = start(0, 32);
    run(&simulation, 500 + 40 * _i, 30);
    run(&simulation, 500 + 40 * _i, 600);
    ck_assert_int_le(simulation.rises + simulation.falls, 2);
    scaler_deinit(&simulation.scaler);
}
END_TEST

START_TEST(it_stays_within_its_bounds_and_says_what_it_needs)
{
    Simulation simulation = start(2, 4);
    run(&simulation, 5000, 3);
    ck_assert_int_eq(simulation.size, 4);
    ck_assert_int_ge(simulation.scaler.needed, 25);
    run(&simulation, 0, 60);
    ck_assert_int_eq(simulation.size, 2);
    ck_assert_int_eq(simulation.scaler.needed, 0);
    scaler_deinit(&simulation.scaler);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("scaler");
    tcase_add_test(tests, a_tenfold_burst_is_met_within_five_seconds_and_then_forgotten);
    tcase_add_loop_test(tests, a_noisy_load_does_not_make_it_flap, 0, 12);
    tcase_add_test(tests, it_stays_within_its_bounds_and_says_what_it_needs);
    Suite *suite = suite_create("scaler");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
