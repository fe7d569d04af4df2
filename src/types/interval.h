/* Intervals: their units, text and order. Thread: any. */
#pragma once

#include "base/clock.h"
#include "types/number.h"

/* What a month is worth wherever it has to be compared with days or split into them. */
#define DAYS_PER_MONTH 30
#define MONTHS_PER_YEAR 12

#define INTERVAL_TEXT_SIZE 80

/* From the shortest to the longest. */
typedef enum TimeUnit {
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    UNIT_DECADE,
    UNIT_CENTURY,
    UNIT_MILLENNIUM,
    UNIT_COUNT,
} TimeUnit;

/* Takes plurals and abbreviations, in any case. */
MUST_CHECK bool time_unit_find(Slice name, TimeUnit *out);
Interval time_unit_length(TimeUnit unit);

/* "1 year 2 mons 3 days 04:05:06", "90 minutes ago", "1-2", "3 04:05:06" or "P1Y2M3DT4H5M6S". */
NumberStatus interval_parse(Slice text, Interval *out);
/* Writes at most INTERVAL_TEXT_SIZE bytes, and returns their end. */
char *interval_print(char *out, Interval interval);

/* False if a field does not fit. */
MUST_CHECK static inline bool interval_from_fields(Int128 months, Int128 days, Int128 us,
                                                   Interval *out)
{
    *out = (Interval){(int32_t)months, (int32_t)days, (int64_t)us};
    return out->months == months && out->days == days && out->us == us;
}

/* The length by which intervals compare. */
static inline Int128 interval_span_us(Interval interval)
{
    return ((Int128)interval.months * DAYS_PER_MONTH + interval.days) * US_PER_DAY + interval.us;
}

static inline int interval_compare(Interval left, Interval right)
{
    Int128 difference = interval_span_us(left) - interval_span_us(right);
    return (difference > 0) - (difference < 0);
}

/* interval * factor / divisor, with fractions of months and days spilt into the fields below.
 * False if a field does not fit. */
MUST_CHECK bool interval_scale(Interval interval, double factor, double divisor, Interval *out);
