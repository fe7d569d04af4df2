/* The calendar, the fast parser and time zones. */
#include "tests/types/suites.h"
#include "types/datetime.h"
#include "types/datetime_input.h"

#include <time.h>

START_TEST(the_calendar_agrees_with_the_c_library)
{
    for (int64_t days = DATE_MIN; days <= DATE_MAX; days += 11) {
        struct tm expected;
        gmtime_r(&(time_t){days * 86400}, &expected);
        CivilDate civil = date_to_civil(days);
        if (civil.year != expected.tm_year + 1900 || civil.month != expected.tm_mon + 1 ||
            civil.day != expected.tm_mday || date_weekday(days) != expected.tm_wday ||
            !civil_date_is_valid(civil) || date_from_civil(civil) != days)
            ck_abort_msg("day %lld is wrong", (long long)days);
    }
}

/* It must take what is printed, and never read damaged text otherwise than the full parser. */
START_TEST(the_fast_parser_agrees_with_the_full_one)
{
    uint64_t seed = 5;
    for (int i = 0; i < 100000; i++) {
        int64_t us = TIMESTAMP_MIN + (int64_t)test_random(&seed, TIMESTAMP_MAX - TIMESTAMP_MIN),
                fast;
        char text[DATETIME_TEXT_SIZE];
        Slice printed = {text, timestamp_print(text, us, i % 2 ? 'T' : ' ') - text};
        bool had_zone;
        if (!timestamp_parse_fast(printed, &fast, &had_zone) || fast != us || had_zone)
            ck_abort_msg("misread %.*s", SLICE_PRINTF(printed));
        text[test_random(&seed, printed.length)] = (char)test_random(&seed, 256);
        Error err;
        if (timestamp_parse_fast(printed, &fast, &had_zone) &&
            (!datetime_parse(TYPE_TIMESTAMP, printed, NULL, &us, &err) || fast != us))
            ck_abort_msg("accepted %.*s", SLICE_PRINTF(printed));
    }
}

static const struct {
    const char *zone, *local;
    int minutes_east;
} offsets[] = {
    {"utc", "2026-07-01 12:00", 0},
    {"america/new_york", "2026-07-01 12:00", -240},
    {"America/New_York", "2026-03-08 02:30", -300}, /* Skipped. */
    {"America/New_York", "2026-11-01 01:30", -300}, /* Repeated. */
    {"America/New_York", "9000-07-01 12:00", -240},
    {"America/New_York", "9000-01-01 12:00", -300},
    {"CET", "2026-07-01 12:00", 120},
    {"GMT-05:30", "2026-07-01 12:00", 330},
    {"-8", "2026-07-01 12:00", -480},
};

START_TEST(zones_give_their_offsets)
{
    Error err;
    const TimeZone *zone, *again;
    int64_t local_us;
    ASSERT_OK(time_zone_find(offsets[_i].zone, &zone, &err));
    ASSERT_OK(time_zone_find(time_zone_name(zone), &again, &err));
    ck_assert_ptr_eq(zone, again);
    ASSERT_OK(datetime_parse(TYPE_TIMESTAMP, slice_of(offsets[_i].local), NULL, &local_us, &err));
    ck_assert_int_eq(local_us - time_zone_to_utc(zone, local_us),
                     offsets[_i].minutes_east * US_PER_MINUTE);
}

START_TEST(unknown_and_ambiguous_zones_are_refused)
{
    Error err;
    const TimeZone *zone;
    ASSERT_FAILS(time_zone_find("Mars/Olympus", &zone, &err), "22023");
    ASSERT_FAILS(time_zone_find("", &zone, &err), "22023");
    ASSERT_FAILS(time_zone_find_written(slice_of("IST"), &zone, &err), "22023");
}

void add_time_tests(TCase *tests)
{
    tcase_add_test(tests, the_calendar_agrees_with_the_c_library);
    tcase_add_test(tests, the_fast_parser_agrees_with_the_full_one);
    tcase_add_loop_test(tests, zones_give_their_offsets, 0, LENGTH_OF(offsets));
    tcase_add_test(tests, unknown_and_ambiguous_zones_are_refused);
}
