/* Compiles patterns of both syntaxes, and prints by them. */
#include "functions/time_pattern.h"

#include "functions/time_field.h"
#include "types/datetime.h"
#include "types/scan.h"
#include "types/utf8.h"

#include <stdlib.h>

#define MAX_PATTERN_SIZE (64 * KIB)
#define MAX_WIDTH 9
#define LONGEST_NAME 9

/* Where one starts another, the longer comes first. */
static const struct {
    const char *name;
    Element element;
} postgres_keywords[] = {
    {"YYYY", {ELEMENT_NUMBER, UNIT_YEAR, 4}},
    {"YYY", {ELEMENT_UNSUPPORTED}},
    {"YY", {ELEMENT_SHORT_YEAR, UNIT_YEAR, 2}},
    {"IYYY", {ELEMENT_NUMBER, FIELD_ISO_YEAR, 4}},
    {"IW", {ELEMENT_NUMBER, UNIT_WEEK, 2}},
    {"IDDD", {ELEMENT_UNSUPPORTED}},
    {"ID", {ELEMENT_NUMBER, FIELD_ISO_DAY_OF_WEEK, 1}},
    {"Q", {ELEMENT_NUMBER, UNIT_QUARTER, 1}},
    {"MONTH", {ELEMENT_MONTH_NAME, UNIT_MONTH, LONGEST_NAME}},
    {"MON", {ELEMENT_MONTH_NAME, UNIT_MONTH, 3}},
    {"MM", {ELEMENT_NUMBER, UNIT_MONTH, 2}},
    {"DAY", {ELEMENT_WEEKDAY_NAME, UNIT_DAY, LONGEST_NAME}},
    {"DY", {ELEMENT_WEEKDAY_NAME, UNIT_DAY, 3}},
    {"DDD", {ELEMENT_NUMBER, FIELD_DAY_OF_YEAR, 3}},
    {"DD", {ELEMENT_NUMBER, UNIT_DAY, 2}},
    {"D", {ELEMENT_WEEKDAY_NUMBER, UNIT_DAY, 1}},
    {"HH24", {ELEMENT_NUMBER, UNIT_HOUR, 2}},
    {"HH12", {ELEMENT_HOUR_OF_12, UNIT_HOUR, 2}},
    {"HH", {ELEMENT_HOUR_OF_12, UNIT_HOUR, 2}},
    {"AM", {ELEMENT_MERIDIEM, UNIT_HOUR}},
    {"PM", {ELEMENT_MERIDIEM, UNIT_HOUR}},
    {"MI", {ELEMENT_NUMBER, UNIT_MINUTE, 2}},
    {"SSSS", {ELEMENT_UNSUPPORTED}},
    {"SS", {ELEMENT_NUMBER, UNIT_SECOND, 2}},
    {"MS", {ELEMENT_FRACTION, UNIT_MICROSECOND, 3}},
    {"US", {ELEMENT_FRACTION, UNIT_MICROSECOND, 6}},
    {"FF1", {ELEMENT_FRACTION, UNIT_MICROSECOND, 1}},
    {"FF2", {ELEMENT_FRACTION, UNIT_MICROSECOND, 2}},
    {"FF3", {ELEMENT_FRACTION, UNIT_MICROSECOND, 3}},
    {"FF4", {ELEMENT_FRACTION, UNIT_MICROSECOND, 4}},
    {"FF5", {ELEMENT_FRACTION, UNIT_MICROSECOND, 5}},
    {"FF6", {ELEMENT_FRACTION, UNIT_MICROSECOND, 6}},
    {"OF", {ELEMENT_OFFSET, UNIT_DAY, 0}},
    {"TZH", {ELEMENT_OFFSET, UNIT_DAY, 1}},
    {"TZM", {ELEMENT_OFFSET_MINUTE, UNIT_DAY, 2}},
};

/* PostgreSQL's other keywords, which must not pass for literal text. */
static const char *const postgres_unsupported[] = {
    "A.D.", "A.M.", "AD", "B.C.", "BC", "CC", "FX", "I",
    "J",    "P.M.", "RM", "TH",   "TM", "TZ", "W",  "Y",
};

typedef struct Compiler {
    TimePattern *pattern;
    Slice rest;
    Arena *arena;
    Error *err;
} Compiler;

static bool add(Compiler *compiler, Element element, Slice written)
{
    if (element.kind == ELEMENT_UNSUPPORTED) {
        error_set(compiler->err, SQLSTATE_NOT_SUPPORTED, "time pattern \"%.*s\" is not supported",
                  SLICE_PRINTF(written));
        return error_hint(compiler->err, "quote any letters that are meant as they stand");
    }
    TimePattern *pattern = compiler->pattern;
    element.literal = written;
    list_push_in(compiler->arena, &pattern->elements, element);
    if (element.kind != ELEMENT_LITERAL && element.field < UNIT_DAY)
        pattern->resolution_us = MIN(pattern->resolution_us, time_unit_length(element.field).us);
    return true;
}

static bool add_character(Compiler *compiler)
{
    Slice character = scan_take(&compiler->rest, utf8_size(compiler->rest.data[0]));
    return add(compiler, (Element){ELEMENT_LITERAL}, character);
}

static bool starts_with_keyword(Slice text, const char *keyword)
{
    return slice_is_word((Slice){text.data, MIN(text.length, strlen(keyword))}, keyword);
}

static bool compile_postgres_keyword(Compiler *compiler)
{
    Slice *rest = &compiler->rest;
    bool unpadded = rest->length > 2 && starts_with_keyword(*rest, "FM");
    scan_take(rest, unpadded ? 2 : 0);
    for (size_t i = 0; i < LENGTH_OF(postgres_keywords); i++) {
        if (!starts_with_keyword(*rest, postgres_keywords[i].name))
            continue;
        Element element = postgres_keywords[i].element;
        Slice written = scan_take(rest, strlen(postgres_keywords[i].name));
        bool ends_lower = written.data[written.length - 1] >= 'a';
        element.letter_case = written.data[0] >= 'a' ? CASE_LOWER
                              : ends_lower           ? CASE_TITLE
                                                     : CASE_UPPER;
        if (unpadded && (element.kind < ELEMENT_FRACTION || element.width == LONGEST_NAME))
            element.width = 1;
        return add(compiler, element, written);
    }
    for (size_t i = 0; i < LENGTH_OF(postgres_unsupported); i++) {
        if (starts_with_keyword(*rest, postgres_unsupported[i]))
            return add(compiler, (Element){ELEMENT_UNSUPPORTED}, slice_of(postgres_unsupported[i]));
    }
    return add_character(compiler);
}

static bool compile_postgres(Compiler *compiler)
{
    Slice *rest = &compiler->rest;
    for (bool quoted = false; rest->length > 0;) {
        bool escaped =
            rest->length > 1 && (quoted || rest->data[1] == '"') && scan_char(rest, '\\');
        if (!escaped && scan_char(rest, '"'))
            quoted = !quoted;
        else if (!(quoted || escaped ? add_character(compiler)
                                     : compile_postgres_keyword(compiler)))
            return false;
    }
    return true;
}

static Element java_element(char letter, int count)
{
    static const char number_letters[] = "dDHms";
    static const int number_fields[] = {UNIT_DAY, FIELD_DAY_OF_YEAR, UNIT_HOUR, UNIT_MINUTE,
                                        UNIT_SECOND};
    const char *number = strchr(number_letters, letter);
    if (count > MAX_WIDTH)
        return (Element){ELEMENT_UNSUPPORTED};
    if (number != NULL)
        return (Element){ELEMENT_NUMBER, number_fields[number - number_letters], count};
    switch (letter) {
    case 'y':
        return (Element){count == 2 ? ELEMENT_SHORT_YEAR : ELEMENT_NUMBER, UNIT_YEAR, count};
    case 'M':
        if (count < 3)
            return (Element){ELEMENT_NUMBER, UNIT_MONTH, count};
        return (Element){ELEMENT_MONTH_NAME, UNIT_MONTH, count == 3 ? 3 : 1, CASE_TITLE};
    case 'E':
        return (Element){ELEMENT_WEEKDAY_NAME, UNIT_DAY, count <= 3 ? 3 : 1, CASE_TITLE};
    case 'h':
        return (Element){ELEMENT_HOUR_OF_12, UNIT_HOUR, count};
    case 'a':
        return (Element){ELEMENT_MERIDIEM, UNIT_HOUR, 0, CASE_UPPER};
    case 'S':
        return (Element){ELEMENT_FRACTION, UNIT_MICROSECOND, count};
    case 'X':
    case 'x':
        return (Element){letter == 'X' ? ELEMENT_OFFSET_OR_Z : ELEMENT_OFFSET, UNIT_DAY,
                         MIN(count, 3)};
    case 'Z':
        return (Element){ELEMENT_OFFSET, UNIT_DAY, 2};
    default:
        return (Element){ELEMENT_UNSUPPORTED};
    }
}

static bool compile_java(Compiler *compiler)
{
    Slice *rest = &compiler->rest;
    for (bool quoted = false; rest->length > 0;) {
        Slice run = {rest->data, 0};
        if (scan_char(rest, '\'') && scan_peek(*rest) != '\'') { /* Two quotes stand for one. */
            quoted = !quoted;
            continue;
        }
        while (!quoted && char_is_letter(run.data[0]) && scan_char(rest, run.data[0]))
            run.length++;
        if (!(run.length == 0 ? add_character(compiler)
                              : add(compiler, java_element(run.data[0], (int)run.length), run)))
            return false;
    }
    return true;
}

static bool looks_like_java(Slice text)
{
    return string_find(text, slice_of("yy")) && string_find(text, slice_of("MM")) &&
           !string_find(text, slice_of("24")) && !string_find(text, slice_of("MI")) &&
           !string_find(text, slice_of("mi"));
}

bool time_pattern_compile(TimePattern *pattern, Slice text, PatternSyntax syntax, Arena *arena,
                          Error *err)
{
    if (text.length > MAX_PATTERN_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "time pattern is longer than %zu KiB",
                         MAX_PATTERN_SIZE / KIB);
    pattern->elements.count = 0;
    pattern->resolution_us = US_PER_DAY;
    Compiler compiler = {pattern, text, arena, err};
    if (syntax == SYNTAX_JAVA || (syntax == SYNTAX_EITHER && looks_like_java(text)))
        return compile_java(&compiler);
    return compile_postgres(&compiler);
}

static void print_number(Buffer *out, int64_t number, int width)
{
    while (number >= (int64_t)exact_powers_of_ten[width])
        width++;
    digits_print(buffer_extend(out, width), number, width);
}

static void print_name(Buffer *out, const char *name, const Element *element)
{
    int length = element->width == 3 ? 3 : (int)strlen(name);
    string_append_in_case(out, (Slice){name, length}, element->letter_case);
    for (; length < element->width; length++)
        buffer_append_byte(out, ' ');
}

static void print_offset(Buffer *out, int64_t offset_us, const Element *element)
{
    if (offset_us == 0 && element->kind == ELEMENT_OFFSET_OR_Z) {
        buffer_append_byte(out, 'Z');
        return;
    }
    int64_t minutes = llabs(offset_us) / US_PER_MINUTE;
    int width = element->width > 0 ? element->width : minutes % 60 == 0 ? 1 : 3;
    buffer_append_byte(out, offset_us < 0 ? '-' : '+');
    print_number(out, minutes / 60, 2);
    if (width == 3)
        buffer_append_byte(out, ':');
    if (width > 1)
        print_number(out, minutes % 60, 2);
}

static void print_element(const Element *element, int64_t local_us, int64_t offset_us, Buffer *out)
{
    int64_t value = time_field_of(element->field, local_us);
    int width = element->width;
    switch (element->kind) {
    case ELEMENT_NUMBER:
        print_number(out, value, width);
        break;
    case ELEMENT_SHORT_YEAR:
        print_number(out, value % 100, width);
        break;
    case ELEMENT_HOUR_OF_12:
        print_number(out, (value + 11) % 12 + 1, width);
        break;
    case ELEMENT_WEEKDAY_NUMBER:
        print_number(out, time_field_of(FIELD_DAY_OF_WEEK, local_us) + 1, width);
        break;
    case ELEMENT_FRACTION:
        print_number(out, value * (int64_t)exact_powers_of_ten[width] / US_PER_SECOND, width);
        break;
    case ELEMENT_MONTH_NAME:
        print_name(out, month_names[value - 1], element);
        break;
    case ELEMENT_WEEKDAY_NAME:
        print_name(out, weekday_names[time_field_of(FIELD_DAY_OF_WEEK, local_us)], element);
        break;
    case ELEMENT_MERIDIEM:
        print_name(out, value < 12 ? "AM" : "PM", element);
        break;
    case ELEMENT_OFFSET_MINUTE:
        print_number(out, llabs(offset_us) / US_PER_MINUTE % 60, width);
        break;
    default:
        print_offset(out, offset_us, element);
    }
}

void time_pattern_print(const TimePattern *pattern, int64_t local_us, int64_t offset_us,
                        Buffer *out)
{
    for (size_t i = 0; i < pattern->elements.count; i++) {
        const Element *element = &pattern->elements.items[i];
        if (element->kind == ELEMENT_LITERAL)
            buffer_append_slice(out, element->literal);
        else
            print_element(element, local_us, offset_us, out);
    }
}
