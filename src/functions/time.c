/* Making times: from the clock, from numbers, in other zones and at the starts of bins. */
#include "functions/moment.h"
#include "functions/tables.h"
#include "types/datetime_input.h"
#include "types/number.h"
#include "types/scan.h"

#include <inttypes.h>
#include <math.h>

static bool clock_reading(Row *row)
{
    const FunctionContext *context = row->call->context;
    int64_t local_us = time_zone_to_local(context->zone, context->now_us);
    switch (row->call->result.id) {
    case TYPE_DATE:
        return row_integer(row, floor_divide(local_us, US_PER_DAY));
    case TYPE_TIME:
        return row_integer(row, floor_modulo(local_us, US_PER_DAY));
    case TYPE_TIMESTAMP:
        return row_integer(row, local_us);
    case TYPE_BIGINT:
        return row_integer(row, floor_divide(context->now_us, US_PER_SECOND));
    default:
        return row_integer(row, context->now_us);
    }
}
ROW_KERNEL(clock_reading)

static bool from_epoch_seconds(Row *row)
{
    /* Rounded at PostgreSQL's epoch, to get its last digit. */
    int64_t epoch_seconds = POSTGRES_EPOCH_DAYS * 86400;
    double us = rint((row->args[0].f64 - (double)epoch_seconds) * 1e6);
    if (!(fabs(us) < 0x1p62))
        return value_out_of_range(TYPE_TIMESTAMP, row->err);
    return row_timestamp(row, (int64_t)us + epoch_seconds * US_PER_SECOND);
}
ROW_KERNEL(from_epoch_seconds)

static bool from_epoch_ms(Row *row)
{
    return row_timestamp(row, (Int128)row->args[0].i64 * US_PER_MS);
}
TYPED_KERNEL(from_epoch_ms, UNARY(I64, I64))

static bool from_epoch_units(Row *row)
{
    int64_t count = row->args[0].i64, digits = row->args[1].i64;
    if (digits < 0 || digits > 9)
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "precision %" PRId64 " must be between 0 and 9", digits);
    if (digits > 6)
        return row_timestamp(row, floor_divide(count, (int64_t)exact_powers_of_ten[digits - 6]));
    return row_timestamp(row, (Int128)count * (int64_t)exact_powers_of_ten[6 - digits]);
}
ROW_KERNEL(from_epoch_units)

static int clamp_field(int64_t field)
{
    return (int)MAX(0, MIN(field, INT32_MAX));
}

static bool make_date(Row *row)
{
    const Value *args = row->args;
    CivilDate civil = {clamp_field(args[0].i64), clamp_field(args[1].i64),
                       clamp_field(args[2].i64)};
    if (!civil_date_is_valid(civil))
        return error_set(row->err, SQLSTATE_DATETIME_OVERFLOW,
                         "date field value out of range: %" PRId64 "-%02" PRId64 "-%02" PRId64,
                         args[0].i64, args[1].i64, args[2].i64);
    return row_integer(row, date_from_civil(civil));
}
ROW_KERNEL(make_date)

/* From the last three arguments. */
static bool make_time(Row *row)
{
    const Value *args = row->args + row->call->arg_count - 3;
    uint64_t hour = args[0].i64, minute = args[1].i64;
    double second = args[2].f64;
    if (hour <= 24 && minute <= 59 && second >= 0 && second <= 60) {
        row->result.i64 = (int64_t)(hour * 60 + minute) * US_PER_MINUTE + llrint(second * 1e6);
        if (row->result.i64 <= US_PER_DAY)
            return true;
    }
    return error_set(row->err, SQLSTATE_DATETIME_OVERFLOW, "time field value out of range");
}
ROW_KERNEL(make_time)

static bool make_timestamp(Row *row)
{
    if (!make_date(row))
        return false;
    int64_t day_us = row->result.i64 * US_PER_DAY;
    return make_time(row) && row_local_result(row, day_us + row->result.i64);
}
ROW_KERNEL(make_timestamp)

static bool to_epoch_ms(Row *row)
{
    return row_integer(row, floor_divide(row->args[0].i64, US_PER_MS));
}
TYPED_KERNEL(to_epoch_ms, UNARY(I64, I64))

/* No type has an infinite time. */
static bool is_finite(Row *row)
{
    return row_boolean(row, true);
}
ROW_KERNEL(is_finite)

/* As Java names a zone: an offset, bare or after UTC or GMT, counts eastward. */
static bool find_java_zone(Row *row, int arg, const TimeZone **zone)
{
    if (!row_changed(row, arg))
        return true;
    Slice name = row->args[arg].bytes, offset = name;
    if (!scan_word(&offset, "utc"))
        scan_word(&offset, "gmt");
    bool is_east = scan_char(&offset, '+');
    if (is_east || scan_char(&offset, '-'))
        name = arena_join(row->call->arena, slice_of(is_east ? "UTC-" : "UTC+"), offset);
    return time_zone_find(arena_text(row->call->arena, name), zone, row->err);
}

static bool convert_tz(Row *row)
{
    const TimeZone **zones = row_memo(row, 2 * sizeof(const TimeZone *));
    int64_t us = row->args[0].i64;
    bool is_text = row_type(row, 0) == TYPE_VARCHAR;
    if (!find_java_zone(row, 1, &zones[0]) || !find_java_zone(row, 2, &zones[1]) ||
        (is_text && !datetime_parse(TYPE_TIMESTAMP, row->args[0].bytes, NULL, &us, row->err)) ||
        !row_timestamp(row, time_zone_to_local(zones[1], time_zone_to_utc(zones[0], us))))
        return false;
    Value converted = row->result;
    return !is_text || (row_append_value(row, TYPE_TIMESTAMP, &converted) && row_text(row));
}
ROW_KERNEL(convert_tz)

static bool at_time_zone(Row *row)
{
    const TimeZone **zone = row_memo(row, sizeof(const TimeZone *));
    if (row_changed(row, 0) && !time_zone_find_written(row->args[0].bytes, zone, row->err))
        return false;
    int64_t us = row->args[1].i64;
    return row_timestamp(row, row_type(row, 1) == TYPE_TIMESTAMP ? time_zone_to_utc(*zone, us)
                                                                 : time_zone_to_local(*zone, us));
}
ROW_KERNEL(at_time_zone)

static inline bool floor_to_bin(Row *row, int64_t us, int64_t size_us, int64_t origin_us)
{
    if (UNLIKELY(size_us <= 0))
        return error_set(row->err, SQLSTATE_DATETIME_OVERFLOW, "stride must be greater than zero");
    return row_timestamp(row, (Int128)us - floor_modulo(us - origin_us, size_us));
}

static bool window_floor(Row *row)
{
    return floor_to_bin(row, row->args[0].i64, row->args[1].i64, 0);
}

static bool window_floor_kernel(Call *call, Vector *out, Error *err)
{
    if (out->nulls == NULL)
        call_fold_bin(call, *(const int64_t *)call->args[1].values, out);
    return map_typed(call, BINARY(I64, I64, I64), window_floor, 0, out, err);
}

static bool date_bin(Row *row)
{
    Interval stride = row->args[0].interval;
    if (stride.months != 0)
        return error_set(row->err, SQLSTATE_NOT_SUPPORTED,
                         "timestamps cannot be binned into intervals containing months or years");
    Int128 size_us = (Int128)stride.days * US_PER_DAY + stride.us;
    if (size_us != (int64_t)size_us)
        return value_out_of_range(TYPE_INTERVAL, row->err);
    return floor_to_bin(row, row->args[1].i64, (int64_t)size_us, row->args[2].i64);
}
ROW_KERNEL(date_bin)

/* clang-format off */
const ScalarFunction time_functions[] = {
    {"now", {0}, TYPE_TIMESTAMPTZ, FUNCTION_CLOCK, clock_reading_kernel,
     "The time at which the statement, or a continuous query's step, began.",
     {"now() > TIMESTAMP '2020-01-01'", "t"}},
    {"current_timestamp", {0}, TYPE_TIMESTAMPTZ, FUNCTION_CLOCK, clock_reading_kernel,
     "The same as now.", {"current_timestamp = now()", "t"}},
    {"localtimestamp", {0}, TYPE_TIMESTAMP, FUNCTION_CLOCK, clock_reading_kernel,
     "That time in the session's zone.", {"localtimestamp = CAST(now() AS TIMESTAMP)", "t"}},
    {"localtime", {0}, TYPE_TIME, FUNCTION_CLOCK, clock_reading_kernel,
     "Its time of day.", {"localtime = CAST(now() AS TIME)", "t"}},
    {"current_date", {0}, TYPE_DATE, FUNCTION_CLOCK, clock_reading_kernel,
     "Its date.", {"current_date = CAST(now() AS DATE)", "t"}},
    {"unix_timestamp", {0}, TYPE_BIGINT, FUNCTION_CLOCK, clock_reading_kernel,
     "That time in seconds since 1970.", {"unix_timestamp() > 1600000000", "t"}},
    {"to_timestamp", {TYPE_DOUBLE}, TYPE_TIMESTAMPTZ, FUNCTION_STRICT, from_epoch_seconds_kernel,
     "From seconds since 1970.", {"to_timestamp(86400.5)", "1970-01-02 00:00:00.5+00"}},
    {"to_timestamp_ltz", {TYPE_BIGINT, TYPE_BIGINT}, TYPE_TIMESTAMPTZ, FUNCTION_STRICT,
     from_epoch_units_kernel,
     "From a count since 1970, given its fraction digits: 0 for seconds, 3 for milliseconds.",
     {"to_timestamp_ltz(1500, 3)", "1970-01-01 00:00:01.5+00"}},
    {"epoch_ms_to_timestamp", {TYPE_BIGINT}, TYPE_TIMESTAMP, FUNCTION_STRICT, from_epoch_ms_kernel,
     "From milliseconds since 1970.", {"epoch_ms_to_timestamp(1500)", "1970-01-01 00:00:01.5"}},
    {"make_date", {TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_DATE, FUNCTION_STRICT,
     make_date_kernel, "From year, month and day.", {"make_date(2026, 3, 9)", "2026-03-09"}},
    {"make_timestamp", {TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE},
     TYPE_TIMESTAMP, FUNCTION_STRICT, make_timestamp_kernel,
     "From year, month, day, hour, minute and second.",
     {"make_timestamp(2026, 3, 9, 7, 45, 0.5)", "2026-03-09 07:45:00.5"}},
    {"make_timestamptz",
     {TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE},
     TYPE_TIMESTAMPTZ, FUNCTION_STRICT, make_timestamp_kernel, "The same, in the session's zone.",
     {"make_timestamptz(2026, 3, 9, 7, 45, 0)", "2026-03-09 07:45:00+00"}},
    {"make_time", {TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE}, TYPE_TIME, FUNCTION_STRICT,
     make_time_kernel, "From hour, minute and second.", {"make_time(7, 45, 0.5)", "07:45:00.5"}},
    {"ds_toepoch", {TYPE_TIMESTAMP}, TYPE_BIGINT, FUNCTION_STRICT, to_epoch_ms_kernel,
     "Milliseconds since 1970. A TIMESTAMP counts as UTC.",
     {"ds_toepoch(TIMESTAMP '1970-01-01 00:00:01.5')", "1500"}},
    {"ds_toepoch", {TYPE_TIMESTAMPTZ}, TYPE_BIGINT, FUNCTION_STRICT, to_epoch_ms_kernel},
    {"isfinite", {TYPE_TIMESTAMPTZ}, TYPE_BOOLEAN, FUNCTION_STRICT, is_finite_kernel,
     "True, since no time is infinite.", {"isfinite(DATE '2026-03-09')", "t"}},
    {"isfinite", {TYPE_INTERVAL}, TYPE_BOOLEAN, FUNCTION_STRICT, is_finite_kernel},
    {"convert_tz", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR), convert_tz_kernel,
     "A local time of one zone as that of another. Here an offset such as GMT+02:00 is east of UTC.",
     {"convert_tz('2026-07-01 12:00:00', 'UTC', 'Europe/Paris')", "2026-07-01 14:00:00"}},
    {"convert_tz", {TYPE_TIMESTAMP, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TIMESTAMP, FUNCTION_STRICT,
     convert_tz_kernel},
    {"timezone", {TYPE_VARCHAR, TYPE_TIMESTAMPTZ}, TYPE_TIMESTAMP, FUNCTION_STRICT,
     at_time_zone_kernel, "AT TIME ZONE: from an instant to the local time in a zone, or back.",
     {"TIMESTAMP '2026-07-01 12:00' AT TIME ZONE 'Europe/Paris'", "2026-07-01 10:00:00+00"}},
    {"timezone", {TYPE_VARCHAR, TYPE_TIMESTAMP}, TYPE_TIMESTAMPTZ, FUNCTION_STRICT,
     at_time_zone_kernel},
    {"date_bin", {TYPE_INTERVAL, TYPE_TIMESTAMP, TYPE_TIMESTAMP}, TYPE_TIMESTAMP, FUNCTION_STRICT,
     date_bin_kernel, "Rounds down to a multiple of the stride, counted from an origin.",
     {"date_bin('15 minutes', TIMESTAMP '2026-01-01 10:44', TIMESTAMP '2000-01-01')",
      "2026-01-01 10:30:00"}},
    {"date_bin", {TYPE_INTERVAL, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ}, TYPE_TIMESTAMPTZ,
     FUNCTION_STRICT, date_bin_kernel},
    {"window_floor", {TYPE_TIMESTAMP, TYPE_BIGINT}, TYPE_TIMESTAMP, FUNCTION_STRICT,
     window_floor_kernel, "Rounds down to a multiple of that many microseconds since 1970.",
     {"window_floor(TIMESTAMP '2026-01-01 10:44:30', 60000000)", "2026-01-01 10:44:00"}},
    {"window_floor", {TYPE_TIMESTAMPTZ, TYPE_BIGINT}, TYPE_TIMESTAMPTZ, FUNCTION_STRICT,
     window_floor_kernel},
    {0},
};
/* clang-format on */
