#include "types/datetime.h"

#include "types/number.h"
#include "types/scan.h"

#include <stdlib.h>

/* The conversions count years from March, which puts the leap day last, and from so long ago that
 * they can work without signs. */
#define DAYS_PER_400_YEARS 146097
#define DAYS_PER_4_YEARS 1461
#define YEAR_SHIFT (400 * 80)
#define DAY_SHIFT (719468 + DAYS_PER_400_YEARS * 80)

const char *const month_names[12] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};

const char *const weekday_names[7] = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
};

static ALWAYS_INLINE int64_t count_days(CivilDate civil)
{
    uint32_t year = civil.year + YEAR_SHIFT - (civil.month <= 2);
    uint32_t month = civil.month <= 2 ? civil.month + 9 : civil.month - 3;
    uint32_t century = year / 100;
    uint32_t days = year * DAYS_PER_4_YEARS / 4 - century + century / 4 + (153 * month + 2) / 5;
    return (int64_t)days + civil.day - 1 - DAY_SHIFT;
}

int64_t date_from_civil(CivilDate civil)
{
    return count_days(civil);
}

CivilDate date_to_civil(int64_t days)
{
    uint32_t quarter_days = 4 * (uint32_t)(days + DAY_SHIFT) + 3;
    uint32_t century = quarter_days / DAYS_PER_400_YEARS;
    uint32_t in_century = quarter_days % DAYS_PER_400_YEARS | 3;
    uint32_t day_of_year = in_century % DAYS_PER_4_YEARS / 4;
    uint32_t month = (5 * day_of_year + 2) / 153;
    return (CivilDate){
        .year = (int)(100 * century + in_century / DAYS_PER_4_YEARS + (month >= 10)) - YEAR_SHIFT,
        .month = (int)(month >= 10 ? month - 9 : month + 3),
        .day = (int)(day_of_year - (153 * month + 2) / 5 + 1),
    };
}

int days_in_month(int year, int month)
{
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return 30 + (month + month / 8) % 2;
}

static ALWAYS_INLINE bool date_exists(CivilDate civil)
{
    return civil.year >= 1 && civil.year <= 9999 && civil.month >= 1 && civil.month <= 12 &&
           civil.day >= 1 &&
           (civil.day <= 28 || civil.day <= days_in_month(civil.year, civil.month));
}

bool civil_date_is_valid(CivilDate civil)
{
    return date_exists(civil);
}

int date_weekday(int64_t days)
{
    return (int)floor_modulo(days + 4, 7);
}

/* Checks eight bytes at once against `shape`, where '0' stands for any digit. Byte i of *pairs is
 * then the number that the digits at i and i + 1 spell. */
static ALWAYS_INLINE bool read_pairs(const char *text, const char shape[8], uint64_t *pairs)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word, expected;
    memcpy(&word, text, sizeof word);
    memcpy(&expected, shape, sizeof expected);
    uint64_t digits = word ^ expected;
    uint64_t separators = (expected >> 3 & ones) * 0xFF; /* '-' and ':' have this bit, '0' not. */
    *pairs = digits * 10 + (digits >> 8);
    return (((digits | (digits + 6 * ones)) & 0xF0 * ones) | (digits & separators)) == 0;
}

static ALWAYS_INLINE int pair_at(uint64_t pairs, int index)
{
    return (uint8_t)(pairs >> 8 * index);
}

static ALWAYS_INLINE bool read_fraction(Slice text, int64_t *us)
{
    static const int units[] = {0, 100000, 10000, 1000, 100, 10, 1};
    if (text.length < 2 || text.length > LENGTH_OF(units) || text.data[0] != '.')
        return text.length == 0;
    int64_t digits = 0;
    for (size_t i = 1; i < text.length; i++) {
        if (!char_is_digit(text.data[i]))
            return false;
        digits = digits * 10 + (text.data[i] - '0');
    }
    *us += digits * units[text.length - 1];
    return true;
}

bool timestamp_parse_fast(Slice text, int64_t *us, bool *had_zone)
{
    const size_t fixed_length = strlen("0000-00-00 00:00:00");
    const char *at = text.data;
    uint64_t date, time;
    if (text.length < fixed_length || !read_pairs(at, "0000-00-", &date) || !char_is_digit(at[8]) ||
        !char_is_digit(at[9]) || (at[10] != ' ' && at[10] != 'T') ||
        !read_pairs(at + 11, "00:00:00", &time))
        return false;
    CivilDate civil = {pair_at(date, 0) * 100 + pair_at(date, 2), pair_at(date, 5),
                       (at[8] - '0') * 10 + (at[9] - '0')};
    int hour = pair_at(time, 0), minute = pair_at(time, 3), second = pair_at(time, 6);
    if (!date_exists(civil) || hour > 23 || minute > 59 || second > 59)
        return false;
    *us = count_days(civil) * US_PER_DAY + (hour * 3600 + minute * 60 + second) * US_PER_SECOND;
    *had_zone = at[text.length - 1] == 'Z';
    return read_fraction((Slice){at + fixed_length, text.length - fixed_length - *had_zone}, us);
}

static ALWAYS_INLINE char *print_field(char *out, char before, uint32_t number)
{
    out[0] = before;
    out[1] = (char)('0' + number / 10);
    out[2] = (char)('0' + number % 10);
    return out + 3;
}

char *date_print(char *out, int64_t days)
{
    CivilDate civil = date_to_civil(days);
    /* A zone can carry the last hours of the range into the year 10000. */
    out = digits_print(out, civil.year, civil.year > 9999 ? 5 : 4);
    return print_field(print_field(out, '-', civil.month), '-', civil.day);
}

char *minutes_print(char *out, int64_t us)
{
    uint32_t seconds = (uint32_t)(us / US_PER_SECOND);
    out = print_field(print_field(out, ':', seconds / 60), ':', seconds % 60);
    if (us % US_PER_SECOND == 0)
        return out;
    *out++ = '.';
    out = digits_print(out, us % US_PER_SECOND, 6);
    while (out[-1] == '0')
        out--;
    return out;
}

char *time_print(char *out, int64_t us)
{
    return minutes_print(digits_print(out, us / US_PER_HOUR, 2), us % US_PER_HOUR);
}

char *timestamp_print(char *out, int64_t us, char separator)
{
    out = date_print(out, floor_divide(us, US_PER_DAY));
    *out++ = separator;
    return time_print(out, floor_modulo(us, US_PER_DAY));
}

char *offset_print(char *out, int64_t offset_us)
{
    uint32_t seconds = (uint32_t)(llabs(offset_us) / US_PER_SECOND);
    out = print_field(out, offset_us < 0 ? '-' : '+', seconds / 3600);
    if (seconds % 3600 != 0)
        out = print_field(out, ':', seconds / 60 % 60);
    return seconds % 60 != 0 ? print_field(out, ':', seconds % 60) : out;
}
