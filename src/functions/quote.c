/* format(), and the quoting of names and literals for PostgreSQL. */
#include "functions/quote.h"

#include "functions/kernel.h"
#include "functions/tables.h"
#include "types/number.h"
#include "types/scan.h"
#include "types/text.h"
#include "types/utf8.h"

#include <inttypes.h>

const char reserved_words[] =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary"
    " bit boolean both case cast char character check coalesce collate collation column"
    " concurrently constraint create cross current_catalog current_date current_role"
    " current_schema current_time current_timestamp current_user dec decimal default deferrable"
    " desc distinct do else end except exists extract false fetch float for foreign freeze from"
    " full grant greatest group grouping having ilike in initially inner inout int integer"
    " intersect interval into is isnull join lateral leading least left like limit localtime"
    " localtimestamp national natural nchar none normalize not notnull null nullif numeric"
    " offset on only or order out outer overlaps overlay placing position precision primary real"
    " references returning right row select session_user setof similar smallint some substring"
    " symmetric table tablesample then time timestamp to trailing treat trim true union unique"
    " user using values varchar variadic verbose when where window with xmlattributes xmlconcat"
    " xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable ";

static bool is_name_character(char byte)
{
    return (byte >= 'a' && byte <= 'z') || char_is_digit(byte) || byte == '_';
}

static bool is_plain_name(Slice name, Arena *arena)
{
    Slice rest = name;
    scan_while(&rest, is_name_character);
    return name.length > 0 && rest.length == 0 && !char_is_digit(name.data[0]) &&
           strstr(reserved_words, arena_printf(arena, " %.*s ", SLICE_PRINTF(name))) == NULL;
}

static void append_quoted(Buffer *out, Slice text, char quote)
{
    bool escapes = quote == '\'' && text.length > 0 && memchr(text.data, '\\', text.length) != NULL;
    buffer_append(out, "E", escapes);
    buffer_append_byte(out, quote);
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == quote || (escapes && text.data[i] == '\\'))
            buffer_append_byte(out, text.data[i]);
        buffer_append_byte(out, text.data[i]);
    }
    buffer_append_byte(out, quote);
}

static const char *quoted_copy(const char *text, char quote, Arena *arena)
{
    Buffer quoted = {0};
    append_quoted(&quoted, slice_of(text), quote);
    text = arena_text(arena, buffer_slice(&quoted));
    buffer_deinit(&quoted);
    return text;
}

const char *quote_name(const char *name, Arena *arena)
{
    return is_plain_name(slice_of(name), arena) ? name : quoted_copy(name, '"', arena);
}

const char *quote_text(const char *text, Arena *arena)
{
    return quoted_copy(text, '\'', arena);
}

/* `kind` is one of format()'s letters: s, I or L. */
static bool append_as(Row *row, int arg, char kind)
{
    if (row->args[arg].is_null && kind == 'I')
        return error_set(row->err, SQLSTATE_NULL_NOT_ALLOWED,
                         "null values cannot be formatted as an SQL identifier");
    if (row->args[arg].is_null)
        return row_append(row, slice_of(kind == 'L' ? "NULL" : ""));
    size_t start = row->text.length;
    buffer_reserve(&row->text, 1);
    if (!row_append_argument(row, arg, row->option != 0))
        return false;
    Slice text = {row->text.data + start, row->text.length - start};
    Arena *arena = row->call->arena;
    ArenaMark mark = arena_mark(arena);
    if (kind == 'L' || (kind == 'I' && !is_plain_name(text, arena))) {
        row->text.length = start;
        append_quoted(&row->text, arena_slice(arena, text), kind == 'L' ? '\'' : '"');
    }
    arena_rewind(arena, mark);
    return true;
}

static bool quote(Row *row)
{
    return append_as(row, 0, (char)row->option) && row_text(row);
}
ROW_KERNEL_WITH(quote_ident, quote, 'I')
ROW_KERNEL_WITH(quote_literal, quote, 'L')

/* Pads what was written from `start` on. */
static bool pad(Row *row, size_t start, size_t width, bool on_right)
{
    size_t size = row->text.length - start;
    size_t length = utf8_length((Slice){buffer_reserve(&row->text, 1) - size, size});
    size_t spaces = width - MIN(width, length);
    if (!value_check_size(row->text.length + spaces, row->err))
        return false;
    char *text = buffer_extend(&row->text, spaces) - size;
    if (!on_right)
        memmove(text + spaces, text, size);
    memset(on_right ? text + size : text, ' ', spaces);
    return true;
}

/* Takes "[position$][-][width]letter". `*arg` is the argument that was used last. */
static bool convert(Row *row, Slice *rest, int64_t *arg)
{
    Slice after = *rest;
    int64_t position, width;
    if (scan_digits(&after, 9, &position) > 0 && scan_char(&after, '$'))
        *rest = after;
    else
        position = *arg + 1;
    *arg = position;
    bool on_right = scan_char(rest, '-');
    scan_digits(rest, 9, &width);
    char kind = scan_peek(*rest);
    if (kind == '*')
        return error_set(row->err, SQLSTATE_NOT_SUPPORTED, "a width of * is not supported");
    if (kind != 's' && kind != 'I' && kind != 'L') {
        error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "unrecognized format() specifier");
        return error_hint(row->err, "use %%s, %%I or %%L, or %%%% for a percent sign");
    }
    scan_take(rest, 1);
    if (position < 1 || position >= row->call->arg_count)
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "format() has no argument %" PRId64, position);
    size_t start = row->text.length;
    return append_as(row, (int)position, kind) && pad(row, start, width, on_right);
}

static bool format(Row *row)
{
    if (row->args[0].is_null)
        return row_null(row);
    int64_t arg = 0;
    for (Slice rest = row->args[0].bytes; rest.length > 0;) {
        char byte = *scan_take(&rest, 1).data;
        if (byte != '%' || scan_char(&rest, '%'))
            buffer_append_byte(&row->text, byte);
        else if (!convert(row, &rest, &arg))
            return false;
    }
    return row_text(row);
}
ROW_KERNEL(format)

static bool to_hex(Row *row)
{
    uint64_t bits = row->args[0].i64;
    buffer_printf(&row->text, "%" PRIx64, row_type(row, 0) == TYPE_BIGINT ? bits : (uint32_t)bits);
    return row_text(row);
}
ROW_KERNEL(to_hex)

/* clang-format off */
const ScalarFunction quote_functions[] = {
    {"format", {TYPE_VARCHAR, TYPE_ANY}, TYPE_VARCHAR, FUNCTION_VARIADIC, format_kernel,
     "Fills in %s as text, %I as a name and %L as a literal. %2$s picks an argument, and %-8s pads.",
     {"format('%s is %L', 'x', 'it''s')", "x is 'it''s'"}},
    {"format", {TYPE_VARCHAR}, TYPE_VARCHAR, 0, format_kernel},
    {"quote_ident", GIVES_TEXT(TYPE_VARCHAR), quote_ident_kernel,
     "Quotes a name, if PostgreSQL needs that.", {"quote_ident('Page')", "\"Page\""}},
    {"quote_literal", GIVES_TEXT(TYPE_ANY), quote_literal_kernel,
     "Quotes a value as a string literal.", {"quote_literal('it''s')", "'it''s'"}},
    {"quote_nullable", {TYPE_ANY}, TYPE_VARCHAR, 0, quote_literal_kernel,
     "The same, with the word NULL for NULL.", {"quote_nullable(42)", "'42'"}},
    {"to_hex", GIVES_TEXT(TYPE_SAME_INTEGER), to_hex_kernel,
     "An integer in hexadecimal.", {"to_hex(255)", "ff"}},
    {0},
};
/* clang-format on */
