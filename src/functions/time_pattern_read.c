/* Reads times by a pattern. As in PostgreSQL, one separator is as good as another, fields that the
 * text ends before keep their least value, and text past the pattern's end is ignored. */
#include "functions/time_pattern.h"

#include "functions/time_field.h"
#include "types/datetime.h"
#include "types/datetime_input.h"
#include "types/scan.h"

typedef struct Reader {
    Slice rest;
    int64_t fields[FIELD_COUNT];
    bool seen[FIELD_COUNT];
    bool is_12_hour, is_afternoon, has_offset;
    int64_t offset_us;
} Reader;

static bool is_separator(char c)
{
    return c > 0 && !char_is_letter(c) && !char_is_digit(c);
}

static bool is_offset(const Element *element)
{
    return element->kind == ELEMENT_OFFSET || element->kind == ELEMENT_OFFSET_OR_Z;
}

static bool read_literal(Reader *reader, Slice literal, const Element *next)
{
    Slice *rest = &reader->rest;
    if (!is_separator(literal.data[0]))
        return slice_equals(scan_take(rest, MIN(literal.length, rest->length)), literal);
    if (!char_is_space(literal.data[0]))
        scan_spaces(rest);
    char found = scan_peek(*rest);
    bool is_sign = (found == '+' || found == '-') && next != NULL && is_offset(next);
    scan_take(rest, is_separator(found) && !is_sign);
    return true;
}

/* A number runs to its last digit, unless another number follows it directly. */
static bool is_packed(const Element *next)
{
    return next != NULL && next->kind >= ELEMENT_NUMBER && next->kind <= ELEMENT_FRACTION;
}

static bool read_fraction(Reader *reader, const Element *element, const Element *next)
{
    Slice rest = reader->rest, digits = scan_while(&rest, char_is_digit);
    digits = scan_take(&reader->rest, is_packed(next) ? MIN(digits.length, (size_t)element->width)
                                                      : digits.length);
    if (digits.length == 0)
        return false;
    reader->fields[UNIT_MICROSECOND] = scan_microseconds(&digits);
    return true;
}

static bool read_number(Reader *reader, const Element *element, const Element *next)
{
    int64_t *value = &reader->fields[element->field];
    int count = scan_digits(&reader->rest, is_packed(next) ? MAX(element->width, 2) : 9, value);
    if (element->kind == ELEMENT_SHORT_YEAR && count <= 2)
        *value += *value < 70 ? 2000 : 1900;
    reader->is_12_hour |= element->kind == ELEMENT_HOUR_OF_12;
    return count > 0;
}

static bool read_element(Reader *reader, const Element *element, const Element *next)
{
    Slice *rest = &reader->rest;
    int64_t number;
    switch (element->kind) {
    case ELEMENT_FRACTION:
        return read_fraction(reader, element, next);
    case ELEMENT_MONTH_NAME:
        return (reader->fields[UNIT_MONTH] = scan_name(rest, month_names, 12) + 1) > 0;
    case ELEMENT_WEEKDAY_NAME:
        return scan_name(rest, weekday_names, 7) >= 0;
    case ELEMENT_WEEKDAY_NUMBER:
        return scan_digits(rest, 1, &number) > 0;
    case ELEMENT_MERIDIEM:
        reader->is_afternoon = scan_word(rest, "pm");
        return reader->is_afternoon || scan_word(rest, "am");
    case ELEMENT_OFFSET:
    case ELEMENT_OFFSET_OR_Z:
        reader->has_offset = true;
        return scan_char(rest, 'Z') || scan_offset(rest, &reader->offset_us);
    case ELEMENT_OFFSET_MINUTE: /* The hours have taken their minutes along. */
        return reader->has_offset && !char_is_digit(scan_peek(*rest));
    default:
        reader->seen[element->field] = true;
        return read_number(reader, element, next);
    }
}

static bool assemble(const Reader *reader, int64_t *local_us)
{
    const int64_t *fields = reader->fields;
    int64_t hour = fields[UNIT_HOUR];
    CivilDate civil = {(int)fields[UNIT_YEAR], (int)fields[UNIT_MONTH], (int)fields[UNIT_DAY]};
    if (!civil_date_is_valid(civil) || hour > (reader->is_12_hour ? 12 : 23) ||
        fields[UNIT_MINUTE] > 59 || fields[UNIT_SECOND] > 59)
        return false;
    int64_t days = date_from_civil(civil);
    if (reader->seen[FIELD_DAY_OF_YEAR]) {
        days = date_from_civil((CivilDate){civil.year, 1, 1}) +
               MIN(fields[FIELD_DAY_OF_YEAR], 367) - 1;
        if (date_to_civil(days).year != civil.year)
            return false;
    }
    if (reader->is_12_hour || reader->is_afternoon)
        hour = hour % 12 + (reader->is_afternoon ? 12 : 0);
    *local_us = days * US_PER_DAY + hour * US_PER_HOUR + fields[UNIT_MINUTE] * US_PER_MINUTE +
                fields[UNIT_SECOND] * US_PER_SECOND + fields[UNIT_MICROSECOND];
    return true;
}

bool time_pattern_read(const TimePattern *pattern, Slice text, const TimeZone *zone,
                       int64_t *local_us, int64_t *utc_us, Error *err)
{
    Reader reader = {text, {[UNIT_YEAR] = 1970, [UNIT_MONTH] = 1, [UNIT_DAY] = 1}};
    size_t count = pattern->elements.count;
    for (size_t i = 0; i < count && (i == 0 || reader.rest.length > 0); i++) {
        const Element *element = &pattern->elements.items[i];
        const Element *next = i + 1 < count ? element + 1 : NULL;
        if (element->kind != ELEMENT_LITERAL)
            scan_spaces(&reader.rest);
        if (!(element->kind == ELEMENT_LITERAL ? read_literal(&reader, element->literal, next)
                                               : read_element(&reader, element, next)))
            return error_set(err, SQLSTATE_INVALID_DATETIME_FORMAT,
                             "\"%.*s\" does not match its pattern at \"%.*s\"", SLICE_PRINTF(text),
                             SLICE_PRINTF(element->literal));
    }
    if (reader.seen[UNIT_WEEK] || reader.seen[FIELD_ISO_YEAR])
        return error_set(err, SQLSTATE_NOT_SUPPORTED, "reading ISO week dates is not supported");
    if (!assemble(&reader, local_us))
        return error_set(err, SQLSTATE_DATETIME_OVERFLOW,
                         "date/time field value out of range: \"%.*s\"", SLICE_PRINTF(text));
    *utc_us = reader.has_offset ? *local_us - reader.offset_us : time_zone_to_utc(zone, *local_us);
    return true;
}
