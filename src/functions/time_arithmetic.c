/* Arithmetic on dates, times and intervals. In the steps for + and -, the option is the sign. */
#include "functions/arithmetic.h"
#include "functions/moment.h"
#include "functions/tables.h"
#include "functions/time_field.h"

/* Further than any two dates are apart, yet small enough for the calendar's arithmetic. */
#define FARTHEST_MONTHS (10001 * MONTHS_PER_YEAR)
#define FARTHEST_DAYS (10001 * 366)

static bool swapped(Call *call, Kernel kernel, Vector *out, Error *err)
{
    const Vector *given = call->args;
    call->args = (Vector[]){given[1], given[0]};
    bool ok = kernel(call, out, err);
    call->args = given;
    return ok;
}

/* The 31st becomes a shorter month's last day. */
static int64_t add_months(int64_t local_us, int months)
{
    CivilDate civil = date_to_civil(floor_divide(local_us, US_PER_DAY));
    int total = civil.year * MONTHS_PER_YEAR + civil.month - 1 + months;
    civil.year = (int)floor_divide(total, MONTHS_PER_YEAR);
    civil.month = (int)floor_modulo(total, MONTHS_PER_YEAR) + 1;
    civil.day = MIN(civil.day, days_in_month(civil.year, civil.month));
    return date_from_civil(civil) * US_PER_DAY + floor_modulo(local_us, US_PER_DAY);
}

/* Months and days move the local calendar; the rest is elapsed time. */
static inline bool move_by(Row *row, int arg, Interval step, int64_t times)
{
    Int128 months = (Int128)step.months * times, days = (Int128)step.days * times;
    if (MAX(months, -months) > FARTHEST_MONTHS || MAX(days, -days) > FARTHEST_DAYS)
        return row_out_of_range(row);
    const TimeZone *zone = row_zone(row, arg);
    int64_t us = row->args[arg].i64 * (row_type(row, arg) == TYPE_DATE ? US_PER_DAY : 1);
    if (months != 0)
        us = time_zone_to_utc(zone, add_months(time_zone_to_local(zone, us), (int)months));
    if (days != 0)
        us = time_zone_to_utc(zone, time_zone_to_local(zone, us) + (int64_t)days * US_PER_DAY);
    return row_timestamp(row, us + (Int128)step.us * times);
}

static inline bool move_timestamp(Row *row)
{
    return move_by(row, 0, row->args[1].interval, row->option);
}
TYPED_KERNEL_WITH(later, BINARY(I64, INTERVAL, I64), move_timestamp, 1)
TYPED_KERNEL_WITH(earlier, BINARY(I64, INTERVAL, I64), move_timestamp, -1)
KERNEL(later_swapped, swapped(call, later_kernel, out, err))

static bool move_date(Row *row)
{
    Int128 days = row->args[0].i64 + (Int128)row->args[1].i64 * row->option;
    return days >= DATE_MIN && days <= DATE_MAX ? row_integer(row, (int64_t)days)
                                                : row_out_of_range(row);
}
ROW_KERNEL_WITH(days_later, move_date, 1)
ROW_KERNEL_WITH(days_earlier, move_date, -1)
KERNEL(days_later_swapped, swapped(call, days_later_kernel, out, err))

static bool move_time(Row *row)
{
    int64_t us = row->args[0].i64 + row->args[1].interval.us % US_PER_DAY * row->option;
    return row_integer(row, floor_modulo(us, US_PER_DAY));
}
ROW_KERNEL_WITH(time_later, move_time, 1)
ROW_KERNEL_WITH(time_earlier, move_time, -1)
KERNEL(time_later_swapped, swapped(call, time_later_kernel, out, err))

static bool date_at_time(Row *row)
{
    return row_timestamp(row, row->args[0].i64 * US_PER_DAY + row->args[1].i64);
}
ROW_KERNEL(date_at_time)
KERNEL(date_at_time_swapped, swapped(call, date_at_time_kernel, out, err))

static bool days_between(Row *row)
{
    return row_integer(row, row->args[0].i64 - row->args[1].i64);
}
TYPED_KERNEL(days_between, BINARY(I64, I64, I64))

static bool time_between(Row *row)
{
    int64_t us = row->args[0].i64 - row->args[1].i64;
    int64_t days = row_type(row, 0) == TYPE_TIME ? 0 : us / US_PER_DAY;
    row->result.interval = (Interval){.days = (int32_t)days, .us = us - days * US_PER_DAY};
    return true;
}
TYPED_KERNEL(time_between, BINARY(I64, I64, INTERVAL))

static bool sum_intervals(Row *row)
{
    int last = row->call->arg_count - 1;
    Interval left = last > 0 ? row->args[0].interval : (Interval){0};
    Interval right = row->args[last].interval;
    Int128 sign = row->option;
    return interval_from_fields(left.months + sign * right.months, left.days + sign * right.days,
                                left.us + sign * right.us, &row->result.interval) ||
           row_out_of_range(row);
}
ROW_KERNEL_WITH(add_intervals, sum_intervals, 1)
ROW_KERNEL_WITH(subtract_intervals, sum_intervals, -1)

static bool multiply_interval(Row *row)
{
    return interval_scale(row->args[0].interval, row->args[1].f64, 1, &row->result.interval) ||
           row_out_of_range(row);
}
ROW_KERNEL(multiply_interval)
KERNEL(multiply_interval_swapped, swapped(call, multiply_interval_kernel, out, err))

static bool divide_interval(Row *row)
{
    if (row->args[1].f64 == 0)
        return row_division_by_zero(row);
    return interval_scale(row->args[0].interval, 1, row->args[1].f64, &row->result.interval) ||
           row_out_of_range(row);
}
ROW_KERNEL(divide_interval)

static bool timestampadd(Row *row)
{
    TimeUnit unit;
    return row_time_unit(row, &unit) && move_by(row, 2, time_unit_length(unit), row->args[1].i64);
}
ROW_KERNEL(timestampadd)

static int64_t whole_months_between(int64_t from_us, int64_t to_us)
{
    CivilDate from = date_to_civil(floor_divide(from_us, US_PER_DAY));
    CivilDate to = date_to_civil(floor_divide(to_us, US_PER_DAY));
    int months = (to.year - from.year) * MONTHS_PER_YEAR + to.month - from.month;
    return months - (add_months(from_us, months) > to_us);
}

static bool timestampdiff(Row *row)
{
    TimeUnit unit;
    if (!row_time_unit(row, &unit))
        return false;
    Interval length = time_unit_length(unit);
    if (length.us != 0)
        return row_integer(row, (row->args[2].i64 - row->args[1].i64) / length.us);
    int64_t from_us = row_local_time(row, 1), to_us = row_local_time(row, 2);
    if (length.days != 0)
        return row_integer(row, (to_us - from_us) / (length.days * US_PER_DAY));
    int64_t months = from_us <= to_us ? whole_months_between(from_us, to_us)
                                      : -whole_months_between(to_us, from_us);
    return row_integer(row, months / length.months);
}
ROW_KERNEL(timestampdiff)

/* clang-format off */
#define ON(left, right, result) {TYPE_##left, TYPE_##right}, TYPE_##result, FUNCTION_STRICT

const ScalarFunction time_arithmetic_functions[] = {
    {"+", ON(TIMESTAMP, INTERVAL, TIMESTAMP), later_kernel,
     "Adds an interval. Months and days follow the calendar, and a TIME wraps at midnight.",
     {"TIMESTAMP '2026-01-31 10:00' + INTERVAL '1 month'", "2026-02-28 10:00:00"}},
    {"+", ON(TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ), later_kernel},
    {"+", ON(DATE, INTERVAL, TIMESTAMP), later_kernel},
    {"+", ON(TIME, INTERVAL, TIME), time_later_kernel},
    {"+", ON(INTERVAL, TIMESTAMP, TIMESTAMP), later_swapped_kernel},
    {"+", ON(INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ), later_swapped_kernel},
    {"+", ON(INTERVAL, DATE, TIMESTAMP), later_swapped_kernel},
    {"+", ON(INTERVAL, TIME, TIME), time_later_swapped_kernel},
    {"+", ON_TWO(INTERVAL), add_intervals_kernel},
    {"+", ON(DATE, BIGINT, DATE), days_later_kernel,
     "Adds days.", {"DATE '2026-01-31' + 1", "2026-02-01"}},
    {"+", ON(BIGINT, DATE, DATE), days_later_swapped_kernel},
    {"+", ON(DATE, TIME, TIMESTAMP), date_at_time_kernel,
     "A date at a time.", {"DATE '2026-01-31' + TIME '10:00'", "2026-01-31 10:00:00"}},
    {"+", ON(TIME, DATE, TIMESTAMP), date_at_time_swapped_kernel},
    {"-", ON(TIMESTAMP, INTERVAL, TIMESTAMP), earlier_kernel, "Subtracts an interval, or days.",
     {"TIMESTAMP '2026-01-01 10:00' - INTERVAL '90 minutes'", "2026-01-01 08:30:00"}},
    {"-", ON(TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ), earlier_kernel},
    {"-", ON(DATE, INTERVAL, TIMESTAMP), earlier_kernel},
    {"-", ON(TIME, INTERVAL, TIME), time_earlier_kernel},
    {"-", ON(DATE, BIGINT, DATE), days_earlier_kernel},
    {"-", ON_TWO(INTERVAL), subtract_intervals_kernel},
    {"-", ON(TIMESTAMP, TIMESTAMP, INTERVAL), time_between_kernel,
     "The time between; for dates, in days.",
     {"TIMESTAMP '2026-01-02 12:00' - TIMESTAMP '2026-01-01 10:00'", "1 day 02:00:00"}},
    {"-", ON(TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL), time_between_kernel},
    {"-", ON(TIME, TIME, INTERVAL), time_between_kernel},
    {"-", ON(DATE, DATE, INTEGER), days_between_kernel},
    {"-", ON_ONE(INTERVAL), subtract_intervals_kernel,
     "Negates an interval.", {"-INTERVAL '2 days'", "-2 days"}},
    {"*", ON(INTERVAL, DOUBLE, INTERVAL), multiply_interval_kernel,
     "Multiplies an interval.", {"INTERVAL '1 day' * 1.5", "1 day 12:00:00"}},
    {"*", ON(DOUBLE, INTERVAL, INTERVAL), multiply_interval_swapped_kernel},
    {"/", ON(INTERVAL, DOUBLE, INTERVAL), divide_interval_kernel,
     "Divides an interval.", {"INTERVAL '1 hour' / 4", "00:15:00"}},
    {"timestampadd", {TYPE_VARCHAR, TYPE_BIGINT, TYPE_TIMESTAMP}, TYPE_TIMESTAMP, FUNCTION_STRICT,
     timestampadd_kernel, "Adds that many units.",
     {"timestampadd(MINUTE, 90, TIMESTAMP '2026-01-01 10:00')", "2026-01-01 11:30:00"}},
    {"timestampadd", {TYPE_VARCHAR, TYPE_BIGINT, TYPE_TIMESTAMPTZ}, TYPE_TIMESTAMPTZ,
     FUNCTION_STRICT, timestampadd_kernel},
    {"timestampadd", {TYPE_VARCHAR, TYPE_BIGINT, TYPE_DATE}, TYPE_TIMESTAMP, FUNCTION_STRICT,
     timestampadd_kernel},
    {"timestampdiff", {TYPE_VARCHAR, TYPE_TIMESTAMP, TYPE_TIMESTAMP}, TYPE_BIGINT, FUNCTION_STRICT,
     timestampdiff_kernel, "The whole units from the first time to the second.",
     {"timestampdiff(HOUR, TIMESTAMP '2026-01-01 10:00', TIMESTAMP '2026-01-01 12:59')", "2"}},
    {"timestampdiff", {TYPE_VARCHAR, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ}, TYPE_BIGINT,
     FUNCTION_STRICT, timestampdiff_kernel},
    {0},
};
/* clang-format on */
