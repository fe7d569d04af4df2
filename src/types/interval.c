#include "types/interval.h"

#include "types/datetime.h"
#include "types/datetime_input.h"
#include "types/scan.h"

#include <math.h>

static const struct {
    Interval length;
    const char *names[8];
} units[UNIT_COUNT] = {
    [UNIT_MICROSECOND] = {{.us = 1}, {"microsecond", "microseconds", "us", "usec", "usecs"}},
    [UNIT_MILLISECOND] = {{.us = US_PER_MS},
                          {"millisecond", "milliseconds", "ms", "msec", "msecs"}},
    [UNIT_SECOND] = {{.us = US_PER_SECOND}, {"second", "seconds", "s", "sec", "secs"}},
    [UNIT_MINUTE] = {{.us = US_PER_MINUTE}, {"minute", "minutes", "m", "min", "mins"}},
    [UNIT_HOUR] = {{.us = US_PER_HOUR}, {"hour", "hours", "h", "hr", "hrs"}},
    [UNIT_DAY] = {{.days = 1}, {"day", "days", "d"}},
    [UNIT_WEEK] = {{.days = 7}, {"week", "weeks", "w"}},
    [UNIT_MONTH] = {{.months = 1}, {"month", "months", "mon", "mons"}},
    [UNIT_QUARTER] = {{.months = 3}, {"quarter", "quarters", "qtr"}},
    [UNIT_YEAR] = {{.months = 12}, {"year", "years", "y", "yr", "yrs"}},
    [UNIT_DECADE] = {{.months = 120}, {"decade", "decades"}},
    [UNIT_CENTURY] = {{.months = 1200}, {"century", "centuries"}},
    [UNIT_MILLENNIUM] = {{.months = 12000}, {"millennium", "millennia"}},
};

bool time_unit_find(Slice name, TimeUnit *out)
{
    for (*out = 0; *out < UNIT_COUNT; (*out)++) {
        for (const char *const *known = units[*out].names; *known != NULL; known++) {
            if (slice_is_word(name, *known))
                return true;
        }
    }
    return false;
}

Interval time_unit_length(TimeUnit unit)
{
    return units[unit].length;
}

/* Sheds the error that would make a third of 3 days a little less than a day. */
static double round_to_millionths(double number)
{
    return rint(number * 1e6) / 1e6;
}

bool interval_scale(Interval interval, double factor, double divisor, Interval *out)
{
    const double day_seconds = 86400;
    double months = interval.months * factor / divisor, days = interval.days * factor / divisor;
    double spilt_days = round_to_millionths((months - trunc(months)) * DAYS_PER_MONTH);
    double spilt_seconds =
        round_to_millionths((days - trunc(days) + spilt_days - trunc(spilt_days)) * day_seconds);
    days = trunc(days) + trunc(spilt_days) + trunc(spilt_seconds / day_seconds);
    double us =
        rint((double)interval.us * factor / divisor + fmod(spilt_seconds, day_seconds) * 1e6);
    return fabs(months) < 0x1p63 && fabs(days) < 0x1p63 && fabs(us) < 0x1p63 &&
           interval_from_fields((int64_t)months, (int64_t)days, (int64_t)us, out);
}

typedef struct Total {
    Int128 months, days, us;
    unsigned seen; /* A bit for each unit, since none may come twice. */
    bool out_of_range;
} Total;

typedef struct Quantity {
    int sign;
    int64_t whole;
    double fraction;
} Quantity;

static bool scan_quantity(Slice *rest, Quantity *quantity, Total *total)
{
    *quantity = (Quantity){.sign = scan_sign(rest) ? -1 : 1};
    scan_spaces(rest);
    Slice whole = scan_while(rest, char_is_digit);
    if (integer_parse(whole, &quantity->whole) == NUMBER_OUT_OF_RANGE)
        total->out_of_range = true;
    Slice fraction = {rest->data, 0};
    if (scan_char(rest, '.'))
        fraction.length = 1 + scan_while(rest, char_is_digit).length;
    return double_parse(fraction, &quantity->fraction) != NUMBER_INVALID || whole.length > 0;
}

/* A fraction of a year is rounded to months; any other spills into days and microseconds. */
static bool add_quantity(Total *total, Quantity quantity, TimeUnit unit)
{
    if (total->seen & 1U << unit)
        return false;
    total->seen |= 1U << unit;
    Interval length = units[unit].length;
    Int128 whole = (Int128)quantity.whole * quantity.sign;
    double fraction = quantity.fraction * quantity.sign;
    total->months += whole * length.months;
    if (unit > UNIT_MONTH) {
        total->months += llrint(fraction * length.months);
        return true;
    }
    double days = fraction * (length.months * DAYS_PER_MONTH + length.days);
    total->days += whole * length.days + (int64_t)days;
    total->us += whole * length.us +
                 llrint(fraction * (double)length.us + (days - trunc(days)) * US_PER_DAY);
    return true;
}

/* What follows the hours and their colon. With a fraction, "1:02.5" is minutes and seconds. */
static bool scan_clock(Slice *rest, Quantity hours, Total *total)
{
    int64_t minutes, seconds = 0;
    if (hours.fraction != 0 || scan_digits(rest, 2, &minutes) == 0)
        return false;
    if (scan_peek(*rest) == '.') {
        seconds = minutes;
        minutes = MIN(hours.whole, 60);
        hours.whole = 0;
    } else if (scan_char(rest, ':') && scan_digits(rest, 2, &seconds) == 0) {
        return false;
    }
    int64_t us = seconds * US_PER_SECOND + (scan_char(rest, '.') ? scan_microseconds(rest) : 0);
    total->out_of_range |= minutes > 59 || seconds > 60;
    return add_quantity(total, hours, UNIT_HOUR) &&
           add_quantity(total, (Quantity){hours.sign, minutes}, UNIT_MINUTE) &&
           add_quantity(total, (Quantity){hours.sign}, UNIT_SECOND) &&
           add_quantity(total, (Quantity){hours.sign, us}, UNIT_MICROSECOND);
}

static bool clock_follows(Slice rest)
{
    scan_sign(&rest);
    return scan_while(&rest, char_is_digit).length > 0 && scan_peek(rest) == ':';
}

static bool scan_term(Slice *rest, Total *total)
{
    Quantity quantity;
    if (!scan_quantity(rest, &quantity, total))
        return false;
    if (scan_char(rest, ':'))
        return scan_clock(rest, quantity, total);
    if (scan_char(rest, '-')) {
        Quantity months = {quantity.sign};
        return scan_digits(rest, 2, &months.whole) > 0 && months.whole < MONTHS_PER_YEAR &&
               add_quantity(total, quantity, UNIT_YEAR) && add_quantity(total, months, UNIT_MONTH);
    }
    scan_spaces(rest);
    if (rest->length == 0 || clock_follows(*rest))
        return add_quantity(total, quantity, rest->length == 0 ? UNIT_SECOND : UNIT_DAY);
    TimeUnit unit;
    return time_unit_find(scan_while(rest, char_is_letter), &unit) &&
           add_quantity(total, quantity, unit);
}

static bool is_term_separator(char c)
{
    return char_is_space(c) || c == ',';
}

static bool read_terms(Slice rest, Total *total)
{
    scan_char(&rest, '@');
    do {
        scan_spaces(&rest);
        if (!scan_term(&rest, total))
            return false;
        scan_while(&rest, is_term_separator);
    } while (rest.length > 0 && !slice_is_word(rest, "ago"));
    if (rest.length > 0) {
        total->months = -total->months;
        total->days = -total->days;
        total->us = -total->us;
    }
    return true;
}

/* What follows the "P" of ISO 8601. */
static bool read_designators(Slice rest, Total *total)
{
    bool in_time = false;
    do {
        in_time |= scan_char(&rest, 'T');
        Quantity quantity;
        TimeUnit unit;
        if (!scan_quantity(&rest, &quantity, total) || rest.length == 0 ||
            !time_unit_find(scan_take(&rest, 1), &unit))
            return false;
        if (unit == UNIT_MINUTE && !in_time)
            unit = UNIT_MONTH;
        if (in_time != (unit < UNIT_DAY) || !add_quantity(total, quantity, unit))
            return false;
    } while (rest.length > 0);
    return true;
}

NumberStatus interval_parse(Slice text, Interval *out)
{
    Total total = {0};
    if (!(scan_char(&text, 'P') ? read_designators(text, &total) : read_terms(text, &total)))
        return NUMBER_INVALID;
    return !total.out_of_range && interval_from_fields(total.months, total.days, total.us, out)
               ? NUMBER_OK
               : NUMBER_OUT_OF_RANGE;
}

/* A positive field shows its sign if it follows a negative one. `previous` is 0 at the start. */
static char *print_lead(char *out, int64_t value, int64_t previous)
{
    if (previous != 0)
        *out++ = ' ';
    if (previous < 0 && value > 0)
        *out++ = '+';
    return out;
}

char *interval_print(char *out, Interval interval)
{
    static const char *const names[] = {" years", " mons", " days"};
    int32_t fields[] = {interval.months / MONTHS_PER_YEAR, interval.months % MONTHS_PER_YEAR,
                        interval.days};
    int32_t previous = 0;
    for (size_t i = 0; i < LENGTH_OF(fields); i++) {
        if (fields[i] == 0)
            continue;
        out = integer_print(print_lead(out, fields[i], previous), fields[i]);
        out = mempcpy(out, names[i], strlen(names[i]) - (fields[i] == 1));
        previous = fields[i];
    }
    if (interval.us == 0 && previous != 0)
        return out;
    out = print_lead(out, interval.us, previous);
    if (interval.us < 0)
        *out++ = '-';
    uint64_t us = integer_magnitude(interval.us);
    int64_t hours = (int64_t)(us / US_PER_HOUR);
    out = hours < 10 ? digits_print(out, hours, 2) : integer_print(out, hours);
    return minutes_print(out, (int64_t)(us % US_PER_HOUR));
}
