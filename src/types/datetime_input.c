/* The forms are:
 *   date   2026-01-05   2026/1/5   20260105   Jan 5, 2026   5 January 2026   5-Jan-2026   epoch
 *   time   10:30   10:30:15.25   10:30 PM   103015
 *   zone   Z   +05   -0330   +05:30   Europe/Paris   PST
 * A weekday's name may come first, and a 'T' may join the date and the time. */
#include "types/datetime_input.h"

#include "types/datetime.h"
#include "types/scan.h"
#include "types/text.h"

#define LARGEST_OFFSET_HOURS 15

typedef enum Reading {
    READING_OK,
    READING_INVALID,
    READING_OUT_OF_RANGE,
    READING_AMBIGUOUS,
} Reading;

typedef struct Written {
    int64_t days, time_us;
    bool has_time, has_offset;
    int64_t offset_us;
    Slice zone_name;
} Written;

int64_t scan_microseconds(Slice *rest)
{
    int64_t us;
    for (int count = scan_digits(rest, 6, &us); count < 6; count++)
        us *= 10;
    Slice excess = scan_while(rest, char_is_digit);
    if (!scan_char(&excess, '5'))
        return us + (scan_peek(excess) > '5');
    while (scan_char(&excess, '0'))
        continue;
    return us + (excess.length > 0 || us % 2 == 1);
}

bool scan_offset(Slice *rest, int64_t *offset_us)
{
    if (scan_peek(*rest) != '+' && scan_peek(*rest) != '-')
        return false;
    bool negative = scan_sign(rest);
    int64_t hours, minutes = 0, seconds = 0;
    int count = scan_digits(rest, 4, &hours);
    if (count > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (scan_char(rest, ':') &&
               (scan_digits(rest, 2, &minutes) == 0 ||
                (scan_char(rest, ':') && !scan_digits(rest, 2, &seconds)))) {
        return false;
    }
    *offset_us = (hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1) * US_PER_SECOND;
    return count > 0 && hours <= LARGEST_OFFSET_HOURS && minutes < 60 && seconds < 60;
}

int scan_name(Slice *rest, const char *const *names, int count)
{
    const size_t brief = 3;
    for (int i = 0; i < count && rest->length >= brief; i++) {
        if (strncasecmp(rest->data, names[i], brief) != 0)
            continue;
        size_t full = strlen(names[i]);
        bool is_full = rest->length >= full && strncasecmp(rest->data, names[i], full) == 0;
        scan_take(rest, is_full ? full : brief);
        return i;
    }
    return -1;
}

static bool is_date_separator(char c)
{
    return c == '-' || c == '/' || c == '.' || c == ',' || c == ' ';
}

typedef struct DateField {
    int value;
    int digits; /* 0 for a month's name. */
} DateField;

static bool scan_date_field(Slice *rest, DateField *field)
{
    int64_t number;
    field->digits = scan_digits(rest, 8, &number);
    field->value = field->digits > 0 ? (int)number : scan_name(rest, month_names, 12) + 1;
    return field->digits > 0 || field->value > 0;
}

static Reading order_date_fields(const DateField field[3], CivilDate *civil)
{
    if (field[0].digits >= 4 && field[2].digits > 0)
        *civil = (CivilDate){field[0].value, field[1].value, field[2].value};
    else if (field[0].digits > 0 && field[1].digits > 0 && field[2].digits > 0)
        return READING_AMBIGUOUS;
    else if (field[2].digits < 4 || field[0].digits + field[1].digits == 0)
        return READING_INVALID;
    else if (field[0].digits == 0)
        *civil = (CivilDate){field[2].value, field[0].value, field[1].value};
    else
        *civil = (CivilDate){field[2].value, field[1].value, field[0].value};
    return READING_OK;
}

static Reading scan_date(Slice *rest, int64_t *days)
{
    if (scan_name(rest, weekday_names, 7) >= 0)
        scan_while(rest, is_date_separator);
    DateField field[3];
    if (!scan_date_field(rest, &field[0]))
        return READING_INVALID;
    int packed = field[0].value;
    CivilDate civil = {packed / 10000, packed / 100 % 100, packed % 100};
    if (field[0].digits != 8) {
        for (int i = 1; i < 3; i++) {
            if (scan_while(rest, is_date_separator).length == 0 ||
                !scan_date_field(rest, &field[i]))
                return READING_INVALID;
        }
        Reading reading = order_date_fields(field, &civil);
        if (reading != READING_OK)
            return reading;
    }
    if (!civil_date_is_valid(civil))
        return READING_OUT_OF_RANGE;
    *days = date_from_civil(civil);
    return char_is_digit(scan_peek(*rest)) ? READING_INVALID : READING_OK;
}

static Reading scan_time(Slice *rest, int64_t *us)
{
    int64_t hour, minute, second = 0;
    int count = scan_digits(rest, 6, &hour);
    bool has_seconds = count == 6;
    if (count == 6) {
        second = hour % 100;
        minute = hour / 100 % 100;
        hour /= 10000;
    } else if (count > 2 || !scan_char(rest, ':') || scan_digits(rest, 2, &minute) == 0) {
        return READING_INVALID;
    } else if (scan_char(rest, ':')) {
        has_seconds = true;
        if (scan_digits(rest, 2, &second) == 0)
            return READING_INVALID;
    }
    int64_t fraction = has_seconds && scan_char(rest, '.') ? scan_microseconds(rest) : 0;
    scan_spaces(rest);
    bool afternoon = scan_word(rest, "pm");
    if (afternoon || scan_word(rest, "am")) {
        if (hour > 12)
            return READING_OUT_OF_RANGE;
        hour = hour % 12 + (afternoon ? 12 : 0);
    }
    *us = (hour * 3600 + minute * 60 + second) * US_PER_SECOND + fraction;
    return minute > 59 || second > 60 || *us > US_PER_DAY ? READING_OUT_OF_RANGE : READING_OK;
}

static Reading read_zone(Slice rest, Written *written)
{
    scan_spaces(&rest);
    if (scan_word(&rest, "bc"))
        return READING_OUT_OF_RANGE;
    if (char_is_letter(scan_peek(rest))) {
        written->zone_name = rest;
        return READING_OK;
    }
    if (rest.length == 0)
        return READING_OK;
    written->has_offset = true;
    return scan_offset(&rest, &written->offset_us) && rest.length == 0 ? READING_OK
                                                                       : READING_INVALID;
}

static bool starts_with_time(Slice text)
{
    size_t digits = scan_while(&text, char_is_digit).length;
    return digits == 6 || (digits > 0 && scan_peek(text) == ':');
}

static Reading read_written(TypeId type, Slice rest, Written *written)
{
    Reading reading = READING_OK;
    if (type != TYPE_TIME && slice_is_word(rest, "epoch")) {
        written->has_offset = true;
        return READING_OK;
    }
    if (type != TYPE_TIME || !starts_with_time(rest))
        reading = scan_date(&rest, &written->days);
    scan_spaces(&rest);
    written->has_time = scan_word(&rest, "t") || char_is_digit(scan_peek(rest));
    if (reading == READING_OK && written->has_time)
        reading = scan_time(&rest, &written->time_us);
    if (reading == READING_OK && type == TYPE_TIME && !written->has_time)
        return READING_INVALID;
    return reading == READING_OK ? read_zone(rest, written) : reading;
}

static bool is_special_word(Slice text)
{
    static const char *const words[] = {"now", "today", "tomorrow", "yesterday", "infinity"};
    scan_sign(&text);
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        if (slice_is_word(text, words[i]))
            return true;
    }
    return false;
}

static bool refuse(Reading reading, TypeId type, Slice text, Error *err)
{
    if (reading == READING_OUT_OF_RANGE)
        return error_set(err, SQLSTATE_DATETIME_OVERFLOW,
                         "date/time field value out of range: \"%.*s\"", SLICE_PRINTF(text));
    if (reading == READING_AMBIGUOUS) {
        error_set(err, SQLSTATE_INVALID_DATETIME_FORMAT,
                  "the order of day, month and year is ambiguous in \"%.*s\"", SLICE_PRINTF(text));
        return error_hint(err, "write YYYY-MM-DD, or use to_date() with a pattern");
    }
    if (is_special_word(text)) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "date/time value \"%.*s\" is not supported",
                  SLICE_PRINTF(text));
        return error_hint(err, "write a date in the years 1 to 9999, now() or current_date");
    }
    return value_invalid_text(type, text, err);
}

bool datetime_parse(TypeId type, Slice text, const TimeZone *zone, int64_t *out, Error *err)
{
    Written written = {0};
    Reading reading = read_written(type, slice_trim(text), &written);
    if (reading != READING_OK)
        return refuse(reading, type, text, err);
    if (written.zone_name.length > 0 && !time_zone_find_written(written.zone_name, &zone, err)) {
        value_invalid_text(type, text, err);
        return error_detail(err, "\"%.*s\" is not a time zone", SLICE_PRINTF(written.zone_name));
    }
    if (type == TYPE_DATE || type == TYPE_TIME) {
        *out = type == TYPE_DATE ? written.days : written.time_us;
        return true;
    }
    *out = written.days * US_PER_DAY + written.time_us;
    if (type == TYPE_TIMESTAMPTZ)
        *out = written.has_offset ? *out - written.offset_us : time_zone_to_utc(zone, *out);
    return timestamp_in_range(*out) || refuse(READING_OUT_OF_RANGE, type, text, err);
}
