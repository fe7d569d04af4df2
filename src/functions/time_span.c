/* Making intervals, and tidying their fields. */
#include "functions/moment.h"
#include "functions/tables.h"
#include "types/interval.h"

#include <math.h>

static bool return_interval(Row *row, Int128 months, Int128 days, Int128 us)
{
    return interval_from_fields(months, days, us, &row->result.interval) ||
           value_out_of_range(TYPE_INTERVAL, row->err);
}

/* With one argument, from that time until the start of today. */
static bool age(Row *row)
{
    const FunctionContext *context = row->call->context;
    int64_t now_us = time_zone_to_local(context->zone, context->now_us);
    int64_t end = row->call->arg_count == 1 ? now_us - floor_modulo(now_us, US_PER_DAY)
                                            : row_local_time(row, 0);
    int64_t start = row_local_time(row, row->call->arg_count - 1);
    int64_t earlier = MIN(start, end), later = MAX(start, end), sign = end < start ? -1 : 1;
    CivilDate from = date_to_civil(floor_divide(earlier, US_PER_DAY));
    CivilDate to = date_to_civil(floor_divide(later, US_PER_DAY));
    int64_t us = floor_modulo(later, US_PER_DAY) - floor_modulo(earlier, US_PER_DAY);
    int days = to.day - from.day - (us < 0);
    int months = (to.year - from.year) * MONTHS_PER_YEAR + to.month - from.month - (days < 0);
    if (days < 0)
        days += days_in_month(from.year, from.month);
    return return_interval(row, (Int128)sign * months, (Int128)sign * days,
                           (Int128)sign * floor_modulo(us, US_PER_DAY));
}
ROW_KERNEL(age)

static bool make_interval(Row *row)
{
    Int128 fields[6] = {0}; /* Years, months, weeks, days, hours and minutes. */
    for (int i = 0; i < MIN(row->call->arg_count, 6); i++)
        fields[i] = row->args[i].i64;
    double us = row->call->arg_count > 6 ? rint(row->args[6].f64 * 1e6) : 0;
    if (!(fabs(us) < 0x1p63))
        return value_out_of_range(TYPE_INTERVAL, row->err);
    return return_interval(row, fields[0] * MONTHS_PER_YEAR + fields[1], fields[2] * 7 + fields[3],
                           (fields[4] * 60 + fields[5]) * US_PER_MINUTE + (int64_t)us);
}
ROW_KERNEL(make_interval)

static bool justify_hours(Row *row)
{
    Interval given = row->args[0].interval;
    Int128 us = (Int128)given.days * US_PER_DAY + given.us;
    return return_interval(row, given.months, us / US_PER_DAY, us % US_PER_DAY);
}
ROW_KERNEL(justify_hours)

static bool justify_days(Row *row)
{
    Interval given = row->args[0].interval;
    int64_t days = (int64_t)given.months * DAYS_PER_MONTH + given.days;
    return return_interval(row, days / DAYS_PER_MONTH, days % DAYS_PER_MONTH, given.us);
}
ROW_KERNEL(justify_days)

static bool justify_interval(Row *row)
{
    Int128 us = interval_span_us(row->args[0].interval), days = us / US_PER_DAY;
    return return_interval(row, days / DAYS_PER_MONTH, days % DAYS_PER_MONTH, us % US_PER_DAY);
}
ROW_KERNEL(justify_interval)

/* clang-format off */
#define TIDIES {TYPE_INTERVAL}, TYPE_INTERVAL, FUNCTION_STRICT
#define MAKES(...) {__VA_ARGS__}, TYPE_INTERVAL, FUNCTION_STRICT
#define THREE TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT

const ScalarFunction time_span_functions[] = {
    {"age", MAKES(TYPE_TIMESTAMP, TYPE_TIMESTAMP), age_kernel,
     "The first time less the second, in years, months and days. With one argument, the time from "
     "it to the start of today.",
     {"age(TIMESTAMP '2026-03-09', TIMESTAMP '2024-12-25')", "1 year 2 mons 15 days"}},
    {"age", MAKES(TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ), age_kernel},
    {"age", MAKES(TYPE_TIMESTAMP) | FUNCTION_CLOCK, age_kernel},
    {"age", MAKES(TYPE_TIMESTAMPTZ) | FUNCTION_CLOCK, age_kernel},
    {"make_interval", MAKES(THREE, THREE, TYPE_DOUBLE), make_interval_kernel,
     "From years, months, weeks, days, hours, minutes and seconds; the later ones may be left out.",
     {"make_interval(0, 1, 1, 2)", "1 mon 9 days"}},
    {"make_interval", MAKES(THREE, THREE), make_interval_kernel},
    {"make_interval", MAKES(THREE, TYPE_BIGINT, TYPE_BIGINT), make_interval_kernel},
    {"make_interval", MAKES(THREE, TYPE_BIGINT), make_interval_kernel},
    {"make_interval", MAKES(THREE), make_interval_kernel},
    {"make_interval", MAKES(TYPE_BIGINT, TYPE_BIGINT), make_interval_kernel},
    {"make_interval", MAKES(TYPE_BIGINT), make_interval_kernel},
    {"justify_hours", TIDIES, justify_hours_kernel,
     "Turns each 24 hours into a day.", {"justify_hours(INTERVAL '27 hours')", "1 day 03:00:00"}},
    {"justify_days", TIDIES, justify_days_kernel,
     "Turns each 30 days into a month.", {"justify_days(INTERVAL '35 days')", "1 mon 5 days"}},
    {"justify_interval", TIDIES, justify_interval_kernel, "Does both, and gives all fields one sign.",
     {"justify_interval(INTERVAL '1 mon -1 hour')", "29 days 23:00:00"}},
    {0},
};
/* clang-format on */
