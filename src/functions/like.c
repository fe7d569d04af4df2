/* LIKE and ILIKE. A pattern is cut at each % into pieces of a fixed number of characters. The first
 * and last are tied to the ends of the text, and each other one is best matched as early as it
 * can be, so nothing is ever tried again. */
#include "base/stint.h"
#include "functions/strings.h"
#include "functions/tables.h"
#include "types/scan.h"
#include "types/utf8.h"

/* In a compiled pattern, the wildcards are bytes that text cannot hold. */
#define ANY_CHARACTER '\0'
#define ANY_TEXT "\xFF"

/* Only a piece with an _ in it can cost more than the text's length, and this bounds how much. */
#define MAX_EXTRA_WORK ((size_t)1 << 28)

typedef struct Pattern {
    char *compiled;
    size_t length, capacity;
} Pattern;

static bool compile(Row *row, Pattern *pattern)
{
    Slice rest = row->args[1].bytes;
    Slice escape = row->call->arg_count > 2 ? row->args[2].bytes : slice_of("\\");
    if (utf8_length(escape) > 1)
        return error_set(row->err, SQLSTATE_INVALID_ESCAPE,
                         "escape string must be empty or one character");
    while (rest.length > 0) {
        bool escaped = escape.length > 0 && slice_starts_with(rest, escape);
        scan_take(&rest, escaped ? escape.length : 0);
        if (rest.length == 0)
            return error_set(row->err, SQLSTATE_INVALID_ESCAPE,
                             "LIKE pattern must not end with escape character");
        Slice character = scan_take(&rest, utf8_size(rest.data[0]));
        if (!escaped && (character.data[0] == '%' || character.data[0] == '_'))
            buffer_append_byte(&row->text, character.data[0] == '%' ? ANY_TEXT[0] : ANY_CHARACTER);
        else if (row->option)
            string_append_in_case(&row->text, character, CASE_LOWER);
        else
            buffer_append_slice(&row->text, character);
    }
    pattern->length = row->text.length;
    if (pattern->length >= pattern->capacity) {
        pattern->capacity = MAX(pattern->length + 1, 2 * pattern->capacity);
        pattern->compiled = arena_alloc(row->call->arena, pattern->capacity);
    }
    memcpy(pattern->compiled, buffer_text(&row->text), pattern->length);
    row->text.length = 0;
    return true;
}

/* Takes the piece off the start of the text, if it stands there. */
static bool take_piece(Slice *text, Slice piece, size_t *work)
{
    size_t at = 0;
    for (size_t i = 0; i < piece.length; i++, (*work)++) {
        if (at == text->length ||
            (piece.data[i] != ANY_CHARACTER && piece.data[i] != text->data[at]))
            return false;
        at += piece.data[i] == ANY_CHARACTER ? utf8_size(text->data[at]) : 1;
    }
    scan_take(text, at);
    return true;
}

/* Takes all up to the end of the piece's first match. */
static bool seek_piece(Slice *text, Slice piece, size_t *work)
{
    Slice skipped;
    if (memchr(piece.data, ANY_CHARACTER, piece.length) == NULL)
        return piece.length == 0 || string_split(text, piece, &skipped);
    while (!take_piece(text, piece, work)) {
        if (text->length < piece.length || *work > MAX_EXTRA_WORK)
            return false;
        scan_take(text, utf8_size(text->data[0]));
    }
    return true;
}

static bool matches(Slice text, Slice pattern, size_t *work)
{
    Slice piece;
    bool more = string_split(&pattern, slice_of(ANY_TEXT), &piece);
    if (!take_piece(&text, piece, work))
        return false;
    if (!more)
        return text.length == 0;
    while (string_split(&pattern, slice_of(ANY_TEXT), &piece)) {
        if (!seek_piece(&text, piece, work))
            return false;
    }
    text = utf8_suffix(text, utf8_length(piece));
    return take_piece(&text, piece, work);
}

/* The option is whether to ignore case. */
static bool like(Row *row)
{
    Pattern *pattern = row_memo(row, sizeof *pattern);
    if ((row_changed(row, 1) || row_changed(row, 2)) && !compile(row, pattern))
        return false;
    Slice text = row->args[0].bytes;
    if (row->option) {
        string_append_in_case(&row->text, text, CASE_LOWER);
        text = buffer_slice(&row->text);
    }
    size_t work = 0;
    row->result.boolean = matches(text, (Slice){pattern->compiled, pattern->length}, &work);
    if (work > MIB && !stint_check(row->err))
        return false;
    return work <= MAX_EXTRA_WORK || error_set(row->err, SQLSTATE_TOO_COMPLEX,
                                               "LIKE pattern takes too much work on this text");
}
ROW_KERNEL_WITH(like, like, false)
ROW_KERNEL_WITH(ilike, like, true)

static bool unlike(Row *row)
{
    if (!like(row))
        return false;
    row->result.boolean = !row->result.boolean;
    return true;
}
ROW_KERNEL_WITH(not_like, unlike, false)
ROW_KERNEL_WITH(not_ilike, unlike, true)

#define TAKES_PATTERN {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT

/* clang-format off */
const ScalarFunction like_functions[] = {
    {"like", TAKES_PATTERN, like_kernel,
     "Whether all the text matches: % is any text, _ any character, and a backslash or the "
     "ESCAPE character makes either plain.", {"'millrace' LIKE 'm_ll%'", "t"}},
    {"like", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT, like_kernel},
    {"ilike", TAKES_PATTERN, ilike_kernel,
     "LIKE, ignoring case.", {"'Millrace' ILIKE 'mill%'", "t"}},
    {"ilike", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT,
     ilike_kernel},
    {"~~", TAKES_PATTERN, like_kernel, "LIKE.", {"'millrace' ~~ 'mill%'", "t"}},
    {"~~*", TAKES_PATTERN, ilike_kernel, "ILIKE.", {"'Millrace' ~~* 'mill%'", "t"}},
    {"!~~", TAKES_PATTERN, not_like_kernel, "NOT LIKE.", {"'Millrace' !~~ 'mill%'", "t"}},
    {"!~~*", TAKES_PATTERN, not_ilike_kernel, "NOT ILIKE.", {"'Millrace' !~~* 'mill%'", "f"}},
    {0},
};
/* clang-format on */
