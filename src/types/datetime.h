/* The proleptic Gregorian calendar, and the ISO 8601 forms that records carry. Nothing here knows
 * of zones or raises an error: text.h does that. Thread: any. */
#pragma once

#include "base/clock.h"
#include "base/slice.h"

/* 0001-01-01 to 9999-12-31, inclusive. */
#define DATE_MIN INT64_C(-719162)
#define DATE_MAX INT64_C(2932896)
#define TIMESTAMP_MIN (DATE_MIN * US_PER_DAY)
#define TIMESTAMP_MAX ((DATE_MAX + 1) * US_PER_DAY - 1)
/* PostgreSQL counts from 2000-01-01. */
#define POSTGRES_EPOCH_DAYS INT64_C(10957)

/* The most that a *_print() function here writes. */
#define DATETIME_TEXT_SIZE 32

typedef struct CivilDate {
    int year, month, day; /* Months and days count from 1. */
} CivilDate;

static inline bool date_in_range(int64_t days)
{
    return days >= DATE_MIN && days <= DATE_MAX;
}

static inline bool timestamp_in_range(int64_t us)
{
    return us >= TIMESTAMP_MIN && us <= TIMESTAMP_MAX;
}

static inline bool timestamp_from_epoch(int64_t ms, int64_t *us)
{
    return !__builtin_mul_overflow(ms, US_PER_MS, us) && timestamp_in_range(*us);
}

/* These two round toward minus infinity. The divisor is positive. */
static inline int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t floor_modulo(int64_t dividend, int64_t divisor)
{
    int64_t rest = dividend % divisor;
    return rest < 0 ? rest + divisor : rest;
}

/* Days since 1970-01-01, and back. Right for any year within 30,000 of year 0. */
int64_t date_from_civil(CivilDate civil);
CivilDate date_to_civil(int64_t days);
int days_in_month(int year, int month);
/* Whether the date exists, within years 1 to 9999. */
bool civil_date_is_valid(CivilDate civil);
/* 0 is Sunday. */
int date_weekday(int64_t days);

extern const char *const month_names[12];  /* "January" */
extern const char *const weekday_names[7]; /* "Sunday" */

/* Reads exactly "YYYY-MM-DD[ T]HH:MM:SS[.f to .ffffff][Z]". False means only that the text is not
 * a valid time in this form: value_from_text() knows the other forms, and names the fault. */
MUST_CHECK bool timestamp_parse_fast(Slice text, int64_t *us, bool *had_zone);

/* Each returns the end of what it wrote, with no terminator. Fractions of a second lose their
 * trailing zeros. `separator` is ' ' for SQL and 'T' for ISO 8601. */
char *date_print(char *out, int64_t days);
char *time_print(char *out, int64_t us);
char *timestamp_print(char *out, int64_t us, char separator);
/* A distance east of Greenwich: "+05", "-03:30". */
char *offset_print(char *out, int64_t offset_us);
/* ":MM:SS[.ffffff]", the part of a time that follows its hours. */
char *minutes_print(char *out, int64_t us);
