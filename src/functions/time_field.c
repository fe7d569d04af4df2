/* Taking times apart: EXTRACT, date_part and date_trunc. */
#include "functions/time_field.h"

#include "functions/moment.h"
#include "functions/tables.h"
#include "types/decimal.h"
#include "types/scan.h"

/* Only EXTRACT has these. */
enum {
    FIELD_EPOCH = FIELD_COUNT,
    FIELD_MILLISECOND_OF_SECOND,
    FIELD_OFFSET,
    FIELD_OFFSET_HOUR,
    FIELD_OFFSET_MINUTE,
};

static const struct {
    const char *name;
    int field;
} field_names[] = {
    {"dow", FIELD_DAY_OF_WEEK},
    {"isodow", FIELD_ISO_DAY_OF_WEEK},
    {"doy", FIELD_DAY_OF_YEAR},
    {"isoyear", FIELD_ISO_YEAR},
    {"epoch", FIELD_EPOCH},
    {"millisecond", FIELD_MILLISECOND_OF_SECOND},
    {"timezone", FIELD_OFFSET},
    {"timezone_hour", FIELD_OFFSET_HOUR},
    {"timezone_minute", FIELD_OFFSET_MINUTE},
};

static int64_t monday_of(int64_t days)
{
    return days - (date_weekday(days) + 6) % 7;
}

static int64_t day_of_year(int64_t days)
{
    return days - date_from_civil((CivilDate){date_to_civil(days).year, 1, 1}) + 1;
}

static int64_t date_field_of(int field, int64_t days)
{
    CivilDate civil = date_to_civil(days);
    switch (field) {
    case UNIT_DAY:
        return civil.day;
    case UNIT_WEEK: /* A week belongs to the year of its Thursday. */
        return (day_of_year(monday_of(days) + 3) + 6) / 7;
    case FIELD_ISO_YEAR:
        return date_to_civil(monday_of(days) + 3).year;
    case UNIT_MONTH:
        return civil.month;
    case UNIT_QUARTER:
        return (civil.month + 2) / 3;
    case UNIT_DECADE:
        return civil.year / 10;
    case UNIT_CENTURY:
        return (civil.year + 99) / 100;
    case UNIT_MILLENNIUM:
        return (civil.year + 999) / 1000;
    case FIELD_DAY_OF_WEEK:
        return date_weekday(days);
    case FIELD_ISO_DAY_OF_WEEK:
        return days - monday_of(days) + 1;
    case FIELD_DAY_OF_YEAR:
        return day_of_year(days);
    default:
        return civil.year;
    }
}

int64_t time_field_of(int field, int64_t local_us)
{
    int64_t us = floor_modulo(local_us, US_PER_DAY);
    switch (field) {
    case UNIT_MICROSECOND:
        return us % US_PER_SECOND;
    case UNIT_MILLISECOND:
        return us / US_PER_MS % 1000;
    case UNIT_SECOND:
        return us / US_PER_SECOND % 60;
    case UNIT_MINUTE:
        return us / US_PER_MINUTE % 60;
    case UNIT_HOUR:
        return us / US_PER_HOUR;
    default:
        return date_field_of(field, floor_divide(local_us, US_PER_DAY));
    }
}

bool row_time_unit(Row *row, TimeUnit *unit)
{
    TimeUnit *known = row_memo(row, sizeof *known);
    if (row_changed(row, 0) && !time_unit_find(row->args[0].bytes, known))
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "unit \"%.*s\" not recognized",
                         SLICE_PRINTF(row->args[0].bytes));
    *unit = *known;
    return true;
}

static bool type_has_field(TypeId type, int field)
{
    bool is_clock = field <= UNIT_HOUR || field == FIELD_MILLISECOND_OF_SECOND;
    if (field >= FIELD_OFFSET)
        return type == TYPE_TIMESTAMPTZ;
    if (type == TYPE_DATE)
        return !is_clock;
    if (is_clock || field == FIELD_EPOCH)
        return true;
    return type == TYPE_INTERVAL ? field < UNIT_COUNT && field != UNIT_WEEK : type != TYPE_TIME;
}

static bool unsupported_unit(Row *row)
{
    return error_set(row->err, SQLSTATE_NOT_SUPPORTED, "unit \"%.*s\" not supported for type %s",
                     SLICE_PRINTF(row->args[0].bytes), type_infos[row_type(row, 1)].postgres_name);
}

static bool find_field(Row *row, int *field)
{
    for (size_t i = 0; i < LENGTH_OF(field_names); i++) {
        *field = field_names[i].field;
        if (slice_is_word(row->args[0].bytes, field_names[i].name))
            return true;
    }
    TimeUnit unit;
    if (!time_unit_find(row->args[0].bytes, &unit))
        return row_time_unit(row, &unit);
    *field = (int)unit;
    return true;
}

/* Unlike time_field_of(), these count the seconds into their fractions, and the reverse. */
static Decimal extract_clock(int field, int64_t us)
{
    switch (field) {
    case UNIT_HOUR:
        return (Decimal){us / US_PER_HOUR, 0};
    case UNIT_MINUTE:
        return (Decimal){us / US_PER_MINUTE % 60, 0};
    case FIELD_MILLISECOND_OF_SECOND:
        return (Decimal){us / US_PER_MS % 1000, 0};
    default:
        return (Decimal){us % US_PER_MINUTE, 3 * (int64_t)(field - UNIT_MICROSECOND)};
    }
}

static Decimal extract_from_interval(int field, Interval interval)
{
    switch (field) {
    case FIELD_EPOCH: { /* Here a year has 365.25 days. */
        Int128 years = interval.months / MONTHS_PER_YEAR;
        interval.months %= MONTHS_PER_YEAR;
        return (Decimal){years * (1461 * US_PER_DAY / 4) + interval_span_us(interval), 6};
    }
    case UNIT_DAY:
        return (Decimal){interval.days, 0};
    case UNIT_MONTH:
        return (Decimal){interval.months % MONTHS_PER_YEAR, 0};
    case UNIT_QUARTER:
        return (Decimal){interval.months % MONTHS_PER_YEAR / 3 + 1, 0};
    case UNIT_YEAR ... UNIT_MILLENNIUM:
        return (Decimal){interval.months / time_unit_length(field).months, 0};
    default:
        return extract_clock(field, interval.us);
    }
}

static Decimal extract_field(const Row *row, int field)
{
    const Value *value = &row->args[1];
    TypeId type = row_type(row, 1);
    if (type == TYPE_INTERVAL || type == TYPE_TIME)
        return extract_from_interval(field, type == TYPE_TIME ? (Interval){.us = value->i64}
                                                              : value->interval);
    if (field == FIELD_EPOCH)
        return type == TYPE_DATE ? (Decimal){(Int128)value->i64 * 86400, 0}
                                 : (Decimal){value->i64, 6};
    int64_t local_us = row_local_time(row, 1), offset_us = local_us - value->i64;
    if (field == FIELD_OFFSET)
        return (Decimal){offset_us / US_PER_SECOND, 0};
    if (field > FIELD_OFFSET)
        return extract_clock(field == FIELD_OFFSET_HOUR ? UNIT_HOUR : UNIT_MINUTE, offset_us);
    if (field <= UNIT_HOUR || field == FIELD_MILLISECOND_OF_SECOND)
        return extract_clock(field, floor_modulo(local_us, US_PER_DAY));
    return (Decimal){time_field_of(field, local_us), 0};
}

static bool extract(Row *row)
{
    int *field = row_memo(row, sizeof *field);
    bool is_date_part = row->call->result.id == TYPE_DOUBLE;
    if (row_changed(row, 0)) {
        if (!find_field(row, field))
            return false;
        if (is_date_part && *field == FIELD_MILLISECOND_OF_SECOND)
            *field = UNIT_MILLISECOND;
        TypeId type = row_type(row, 1);
        if (!type_has_field(is_date_part && type == TYPE_DATE ? TYPE_TIMESTAMP : type, *field))
            return unsupported_unit(row);
    }
    Decimal number = extract_field(row, *field);
    return is_date_part ? row_double(row, decimal_to_double(number)) : row_decimal(row, number);
}
ROW_KERNEL(extract)

static bool named_field(Row *row)
{
    return row_integer(row, time_field_of(row->option, row_local_time(row, 0)));
}
ROW_KERNEL_WITH(year, named_field, UNIT_YEAR)
ROW_KERNEL_WITH(month, named_field, UNIT_MONTH)
ROW_KERNEL_WITH(day, named_field, UNIT_DAY)
ROW_KERNEL_WITH(hour, named_field, UNIT_HOUR)
ROW_KERNEL_WITH(minute, named_field, UNIT_MINUTE)
ROW_KERNEL_WITH(second, named_field, UNIT_SECOND)

static int64_t truncate_date(int64_t days, TimeUnit unit)
{
    if (unit <= UNIT_WEEK)
        return unit == UNIT_WEEK ? monday_of(days) : days;
    CivilDate civil = date_to_civil(days);
    int months = civil.year * MONTHS_PER_YEAR + civil.month - 1;
    int origin = unit >= UNIT_CENTURY ? MONTHS_PER_YEAR : 0; /* Centuries start with the year 1. */
    months -= (months - origin) % time_unit_length(unit).months;
    return date_from_civil((CivilDate){months / MONTHS_PER_YEAR, months % MONTHS_PER_YEAR + 1, 1});
}

static bool truncate_timestamp(Row *row)
{
    TimeUnit unit;
    if (!row_time_unit(row, &unit))
        return false;
    const TimeZone *zone = row_zone(row, 1);
    if (row->call->arg_count > 2 && !time_zone_find_written(row->args[2].bytes, &zone, row->err))
        return false;
    int64_t us = row->args[1].i64, local_us = time_zone_to_local(zone, us);
    if (unit < UNIT_DAY) /* Keeping the offset tells apart the two runs of a repeated hour. */
        return row_timestamp(row, us - floor_modulo(local_us, time_unit_length(unit).us));
    int64_t days = truncate_date(floor_divide(local_us, US_PER_DAY), unit);
    return row_timestamp(row, time_zone_to_utc(zone, days * US_PER_DAY));
}
ROW_KERNEL(truncate_timestamp)

static bool truncate_interval(Row *row)
{
    TimeUnit unit;
    if (!row_time_unit(row, &unit))
        return false;
    Interval whole = row->args[1].interval, length = time_unit_length(unit);
    row->result.interval = (Interval){
        .months = whole.months - whole.months % MAX(length.months, 1),
        .days = unit <= UNIT_DAY ? whole.days : 0,
        .us = unit < UNIT_DAY ? whole.us - whole.us % length.us : 0,
    };
    return unit != UNIT_WEEK || unsupported_unit(row);
}
ROW_KERNEL(truncate_interval)

/* clang-format off */
#define FIELD_OF(type, result) {TYPE_VARCHAR, TYPE_##type}, TYPE_##result, FUNCTION_STRICT
#define PART_OF(type) {TYPE_##type}, TYPE_BIGINT, FUNCTION_STRICT

const ScalarFunction time_field_functions[] = {
    {"extract", FIELD_OF(TIMESTAMP, DECIMAL), extract_kernel,
     "A field: a unit from microseconds to millennium, dow, isodow, doy, isoyear, epoch or "
     "timezone. Milliseconds counts the seconds in; millisecond is 0 to 999.",
     {"extract(HOUR FROM TIMESTAMP '2026-01-01 10:30')", "10"}},
    {"extract", FIELD_OF(TIMESTAMPTZ, DECIMAL), extract_kernel},
    {"extract", FIELD_OF(DATE, DECIMAL), extract_kernel},
    {"extract", FIELD_OF(TIME, DECIMAL), extract_kernel},
    {"extract", FIELD_OF(INTERVAL, DECIMAL), extract_kernel},
    {"date_part", FIELD_OF(TIMESTAMP, DOUBLE), extract_kernel,
     "Like extract, as a DOUBLE.", {"date_part('epoch', INTERVAL '1 hour')", "3600"}},
    {"date_part", FIELD_OF(TIMESTAMPTZ, DOUBLE), extract_kernel},
    {"date_part", FIELD_OF(DATE, DOUBLE), extract_kernel},
    {"date_part", FIELD_OF(TIME, DOUBLE), extract_kernel},
    {"date_part", FIELD_OF(INTERVAL, DOUBLE), extract_kernel},
    {"year", PART_OF(TIMESTAMP), year_kernel, "The year.", {"year(DATE '2026-03-09')", "2026"}},
    {"year", PART_OF(TIMESTAMPTZ), year_kernel},
    {"month", PART_OF(TIMESTAMP), month_kernel, "The month.", {"month(DATE '2026-03-09')", "3"}},
    {"month", PART_OF(TIMESTAMPTZ), month_kernel},
    {"dayofmonth", PART_OF(TIMESTAMP), day_kernel,
     "The day of the month.", {"dayofmonth(DATE '2026-03-09')", "9"}},
    {"dayofmonth", PART_OF(TIMESTAMPTZ), day_kernel},
    {"hour", PART_OF(TIMESTAMP), hour_kernel,
     "The hour.", {"hour(TIMESTAMP '2026-03-09 07:45:30')", "7"}},
    {"hour", PART_OF(TIMESTAMPTZ), hour_kernel},
    {"minute", PART_OF(TIMESTAMP), minute_kernel,
     "The minute.", {"minute(TIMESTAMP '2026-03-09 07:45:30')", "45"}},
    {"minute", PART_OF(TIMESTAMPTZ), minute_kernel},
    {"second", PART_OF(TIMESTAMP), second_kernel,
     "The whole second.", {"second(TIMESTAMP '2026-03-09 07:45:30')", "30"}},
    {"second", PART_OF(TIMESTAMPTZ), second_kernel},
    {"date_trunc", FIELD_OF(TIMESTAMP, TIMESTAMP), truncate_timestamp_kernel,
     "Rounds down to a unit, in the session's zone or the one given. Weeks start on Monday.",
     {"date_trunc('hour', TIMESTAMP '2026-01-01 10:30')", "2026-01-01 10:00:00"}},
    {"date_trunc", FIELD_OF(TIMESTAMPTZ, TIMESTAMPTZ), truncate_timestamp_kernel},
    {"date_trunc", {TYPE_VARCHAR, TYPE_TIMESTAMPTZ, TYPE_VARCHAR}, TYPE_TIMESTAMPTZ, FUNCTION_STRICT,
     truncate_timestamp_kernel},
    {"date_trunc", FIELD_OF(INTERVAL, INTERVAL), truncate_interval_kernel},
    {0},
};
/* clang-format on */
