/* to_char() for numbers. */
#include "functions/kernel.h"
#include "functions/tables.h"
#include "types/decimal.h"
#include "types/scan.h"
#include "types/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* A pattern's marks, each as one character: 9 0 . , S, M for MI, and \ before a literal byte. */
typedef struct NumberPattern {
    Slice marks;
    int whole_digits, fraction_digits;
    int kept_digits; /* Of the fraction, up to the last 0. */
    bool has_point, compact;
    char sign; /* S before the digits, s after them, M, or none. */
} NumberPattern;

static bool take_mark(Slice *rest, const char *mark)
{
    size_t length = strlen(mark);
    return rest->length >= length && slice_is_word((Slice){rest->data, length}, mark) &&
           scan_take(rest, length).length > 0;
}

/* NUL if a literal is next. */
static char next_mark(Slice *rest)
{
    static const char *const spellings[] = {"9",  "0",  ".",  "D",  ",",    "G", "FM", "MI", "PR",
                                            "PL", "SG", "RN", "TH", "EEEE", "V", "L",  "S"};
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        if (take_mark(rest, spellings[i]))
            return "90..,,FM????????S"[i];
    }
    return '\0';
}

static void note_mark(NumberPattern *pattern, char mark)
{
    if (char_is_digit(mark))
        ++*(pattern->has_point ? &pattern->fraction_digits : &pattern->whole_digits);
    if (mark == '0' && pattern->has_point)
        pattern->kept_digits = pattern->fraction_digits;
    if (mark == 'S' || mark == 'M')
        pattern->sign = mark == 'S' && pattern->whole_digits > 0 ? 's' : mark;
    pattern->has_point |= mark == '.';
    pattern->compact |= mark == 'F';
}

static bool compile(NumberPattern *pattern, Slice text, Arena *arena, Error *err)
{
    char *marks = arena_alloc(arena, 2 * text.length), *end = marks;
    *pattern = (NumberPattern){0};
    bool quoted = false;
    for (Slice rest = text; rest.length > 0;) {
        bool escaped = rest.length > 1 && (quoted || rest.data[1] == '"') && scan_char(&rest, '\\');
        if (!escaped && scan_char(&rest, '"')) {
            quoted = !quoted;
            continue;
        }
        char mark = quoted || escaped ? '\0' : next_mark(&rest);
        if (mark == '?') {
            error_set(err, SQLSTATE_NOT_SUPPORTED, "number pattern \"%.*s\" is not supported",
                      SLICE_PRINTF(text));
            return error_hint(err, "use 9 0 . D , G S MI FM and \"quoted text\"");
        }
        if ((mark == '.' && pattern->has_point) || ((mark == 'S' || mark == 'M') && pattern->sign))
            return error_set(err, SQLSTATE_SYNTAX_ERROR,
                             "a number pattern can have only one decimal point and one sign");
        note_mark(pattern, mark);
        *end++ = mark != '\0' ? mark : '\\';
        if (mark == '\0')
            *end++ = *scan_take(&rest, 1).data;
    }
    pattern->marks = (Slice){marks, (size_t)(end - marks)};
    return true;
}

typedef struct Printer {
    const NumberPattern *pattern;
    Numeral number;
    bool overflows, started;
    int place; /* Of the next digit: -1 for the units, 0 for the tenths. */
    Buffer *out;
} Printer;

static void put_space(const Printer *printer)
{
    buffer_append(printer->out, " ", !printer->pattern->compact);
}

/* Unless the pattern puts it elsewhere, the sign stands just before the first digit. */
static void put_digit(Printer *printer, char digit)
{
    char sign = printer->pattern->sign;
    if (!printer->started && (sign == 'S' || (sign == '\0' && printer->number.negative)))
        buffer_append_byte(printer->out, printer->number.negative ? '-' : '+');
    else if (!printer->started && sign == '\0')
        put_space(printer);
    printer->started = true;
    buffer_append_byte(printer->out, digit);
}

static void print_digit(Printer *printer, char mark)
{
    const NumberPattern *pattern = printer->pattern;
    Slice whole = printer->number.whole, fraction = printer->number.fraction;
    int place = printer->place++;
    if (printer->overflows)
        put_digit(printer, '#');
    else if (place < 0 && (size_t)-place <= whole.length)
        put_digit(printer, whole.data[whole.length + place]);
    else if (place < 0 && mark == '9' && !printer->started)
        put_space(printer);
    else if (place >= 0 && (size_t)place < fraction.length)
        put_digit(printer, fraction.data[place]);
    else if (place < pattern->kept_digits || !pattern->compact)
        put_digit(printer, '0');
}

static void print_marks(Printer *printer)
{
    const NumberPattern *pattern = printer->pattern;
    for (Slice rest = pattern->marks; rest.length > 0;) {
        char mark = *scan_take(&rest, 1).data;
        if (char_is_digit(mark)) {
            print_digit(printer, mark);
            if (pattern->sign == 's' && printer->place == pattern->fraction_digits)
                buffer_append_byte(printer->out, printer->number.negative ? '-' : '+');
        } else if (mark == '\\') {
            buffer_append_slice(printer->out, scan_take(&rest, 1));
        } else if ((mark == '.' && pattern->fraction_digits > 0) ||
                   (mark == ',' && printer->started)) {
            put_digit(printer, mark);
        } else if (mark == 'M' && printer->number.negative) {
            buffer_append_byte(printer->out, '-');
        } else if (mark == 'M' || mark == ',') {
            put_space(printer);
        }
    }
}

/* As in PostgreSQL it is the binary value that is rounded, to no more digits than a double has. */
static bool round_double(double value, int fraction_digits, Decimal *out)
{
    char text[NUMBER_TEXT_SIZE];
    if (!(fabs(value) < 1e38))
        return false;
    int whole_digits = snprintf(NULL, 0, "%.0f", fabs(value));
    int length = snprintf(text, sizeof text, "%.*f",
                          MAX(0, MIN(fraction_digits, DBL_DIG - whole_digits)), value);
    return decimal_parse((Slice){text, (size_t)length}, out) == NUMBER_OK;
}

/* Gives the digits that count: none leads or trails with a zero, unless there would be no other. */
static bool round_argument(Row *row, const NumberPattern *pattern, char *text, Printer *printer)
{
    const Value *value = &row->args[0];
    Decimal number = {0};
    if (row_type(row, 0) == TYPE_DECIMAL)
        number = value->decimal;
    else if (row_type(row, 0) == TYPE_BIGINT)
        number = (Decimal){value->i64, 0};
    else
        printer->overflows = !round_double(value->f64, pattern->fraction_digits, &number);
    if (!decimal_round(number, pattern->fraction_digits, ROUND_HALF_AWAY, &number)) {
        value_out_of_range(TYPE_DECIMAL, row->err);
        return false;
    }
    Numeral *numeral = &printer->number;
    bool parsed = numeral_parse(
        (Slice){text, decimal_print(text, decimal_normalize(number)) - text}, numeral);
    INVARIANT(parsed);
    bool shows_fraction = numeral->fraction.length > 0 || pattern->kept_digits > 0 ||
                          (pattern->fraction_digits > 0 && !pattern->compact);
    if (shows_fraction && pattern->whole_digits > 0)
        scan_char(&numeral->whole, '0');
    printer->overflows |= numeral->whole.length > (size_t)pattern->whole_digits;
    return true;
}

static bool number_to_char(Row *row)
{
    NumberPattern *pattern = row_memo(row, sizeof *pattern);
    if (row_changed(row, 1) && !compile(pattern, row->args[1].bytes, row->call->arena, row->err))
        return false;
    char text[NUMBER_TEXT_SIZE];
    Printer printer = {pattern, .place = -pattern->whole_digits, .out = &row->text};
    if (!round_argument(row, pattern, text, &printer))
        return false;
    print_marks(&printer);
    return row_text(row);
}
ROW_KERNEL(number_to_char)

/* clang-format off */
const ScalarFunction number_format_functions[] = {
    {"to_char", GIVES_TEXT(TYPE_DECIMAL, TYPE_VARCHAR), number_to_char_kernel,
     "Prints a number by a pattern of 9 0 . D , G S MI, the prefix FM and \"quoted text\".",
     {"to_char(1234.5, 'FM9,999.00')", "1,234.50"}},
    {"to_char", GIVES_TEXT(TYPE_BIGINT, TYPE_VARCHAR), number_to_char_kernel},
    {"to_char", GIVES_TEXT(TYPE_DOUBLE, TYPE_VARCHAR), number_to_char_kernel},
    {0},
};
/* clang-format on */
