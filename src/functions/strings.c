/* Measuring, searching and cutting text. Results point into the arguments. */
#include "functions/strings.h"

#include "functions/tables.h"
#include "types/scan.h"
#include "types/utf8.h"

#include <utf8proc.h>

/* Longer needles go to memmem(), which is slow to start but never worse than linear. */
#define SHORT_NEEDLE 32

const char *string_find(Slice haystack, Slice needle)
{
    if (needle.length > haystack.length)
        return NULL;
    if (needle.length == 0)
        return haystack.data != NULL ? haystack.data : "";
    if (needle.length == 1)
        return memchr(haystack.data, needle.data[0], haystack.length);
    if (needle.length > SHORT_NEEDLE)
        return memmem(haystack.data, haystack.length, needle.data, needle.length);
    /* Few places have both the needle's first byte and its last. */
    size_t last = needle.length - 1, starts = haystack.length - last;
    for (size_t done = 0; done < starts; done += PLACES_STRIDE) {
        const char *at = haystack.data + done;
        uint64_t places = places_of_byte((Slice){at, starts - done}, needle.data[0]) &
                          places_of_byte((Slice){at + last, starts - done}, needle.data[last]);
        for (; places != 0; places &= places - 1)
            if (slice_equals((Slice){at + __builtin_ctzll(places), needle.length}, needle))
                return at + __builtin_ctzll(places);
    }
    return NULL;
}

bool string_split(Slice *rest, Slice separator, Slice *field)
{
    const char *found = separator.length > 0 ? string_find(*rest, separator) : NULL;
    *field = scan_take(rest, found != NULL ? (size_t)(found - rest->data) : rest->length);
    if (found != NULL)
        scan_take(rest, separator.length);
    return found != NULL;
}

static inline bool character_count(Row *row)
{
    return row_integer(row, (int64_t)utf8_length(row->args[0].bytes));
}
TYPED_KERNEL(character_count, UNARY(BYTES, I64))

static bool byte_count(Row *row)
{
    return row_integer(row, (int64_t)row->args[0].bytes.length);
}
TYPED_KERNEL(byte_count, UNARY(BYTES, I64))

/* The option is the haystack's place among the arguments. */
static bool locate(Row *row)
{
    Slice haystack = row->args[row->option].bytes, needle = row->args[1 - row->option].bytes;
    const char *found = string_find(haystack, needle);
    if (found == NULL || needle.length == 0)
        return row_integer(row, found != NULL);
    return row_integer(row,
                       1 + (int64_t)utf8_length((Slice){haystack.data, found - haystack.data}));
}
ROW_KERNEL_WITH(strpos, locate, 0)
ROW_KERNEL_WITH(position, locate, 1)

static bool starts_with(Row *row)
{
    return row_boolean(row, slice_starts_with(row->args[0].bytes, row->args[1].bytes));
}
TYPED_KERNEL(starts_with, BINARY(BYTES, BYTES, BOOL))

static bool negative_length(Row *row)
{
    return error_set(row->err, SQLSTATE_SUBSTRING_ERROR, "negative substring length not allowed");
}

static Slice take_units(const Row *row, Slice *rest, Int128 count)
{
    int64_t clamped = (int64_t)MAX(0, MIN(count, (Int128)rest->length));
    bool is_text = row_type(row, 0) == TYPE_VARCHAR;
    return scan_take(rest, is_text ? utf8_prefix(*rest, clamped).length : (size_t)clamped);
}

static bool substring(Row *row)
{
    Slice rest = row->args[0].bytes;
    Int128 before = (Int128)row->args[1].i64 - 1;
    take_units(row, &rest, before);
    if (row->call->arg_count == 2)
        return row_bytes(row, rest);
    if (row->args[2].i64 < 0)
        return negative_length(row);
    return row_bytes(row, take_units(row, &rest, row->args[2].i64 + MIN(before, 0)));
}
ROW_KERNEL(substring)

static bool left(Row *row)
{
    Slice text = row->args[0].bytes;
    int64_t count = row->args[1].i64;
    return row_bytes(row,
                     utf8_prefix(text, count < 0 ? (int64_t)utf8_length(text) + count : count));
}
ROW_KERNEL(left)

static bool right(Row *row)
{
    Slice text = row->args[0].bytes;
    Int128 count = row->args[1].i64;
    take_units(row, &text, count < 0 ? -count : (Int128)utf8_length(text) - count);
    return row_bytes(row, text);
}
ROW_KERNEL(right)

static bool overlay(Row *row)
{
    Slice text = row->args[0].bytes, placed = row->args[1].bytes, after = text;
    if (row->args[2].i64 < 1)
        return negative_length(row);
    int64_t before = row->args[2].i64 - 1;
    Int128 replaced = row->call->arg_count > 3 ? row->args[3].i64 : (int64_t)utf8_length(placed);
    take_units(row, &after, before + replaced);
    return row_append(row, utf8_prefix(text, before)) && row_append(row, placed) &&
           row_append(row, after) && row_text(row);
}
ROW_KERNEL(overlay)

static ALWAYS_INLINE bool find_field(Slice text, Slice separator, int64_t index, Slice *field)
{
    for (Splitter splitter = {text, separator}; splitter_next(&splitter, field) && index > 0;)
        index--;
    return index == 0;
}

static bool split_part(Row *row)
{
    Slice text = row->args[0].bytes, separator = row->args[1].bytes, field;
    int64_t index = row->args[2].i64;
    if (index == 0)
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "field position must not be zero");
    if (index < 0) {
        index += 2;
        for (Splitter splitter = {text, separator}; splitter_next(&splitter, &field);)
            index++;
    }
    return row_bytes(row, find_field(text, separator, index - 1, &field) ? field : slice_of(""));
}
ROW_KERNEL(split_part)

static bool split_index(Row *row)
{
    Slice text = row->args[0].bytes, field;
    if (text.length == 0 || !find_field(text, row->args[1].bytes, row->args[2].i64, &field))
        return row_null(row);
    return row_bytes(row, field);
}
ROW_KERNEL(split_index)

static bool ascii(Row *row)
{
    Slice text = row->args[0].bytes;
    return row_integer(row, text.length == 0 ? 0 : string_next_character(&text));
}
ROW_KERNEL(ascii)

static bool chr(Row *row)
{
    int64_t code = row->args[0].i64;
    if (code <= 0 || code > INT32_MAX || !utf8proc_codepoint_valid((int32_t)code))
        return error_set(row->err,
                         code < 0 ? SQLSTATE_INVALID_PARAMETER_VALUE : SQLSTATE_LIMIT_EXCEEDED,
                         "%lld is not the code of a character that text can hold", (long long)code);
    string_append_character(&row->text, (int32_t)code);
    return row_text(row);
}
ROW_KERNEL(chr)

/* clang-format off */
const ScalarFunction string_functions[] = {
    {"length", {TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, character_count_kernel,
     "The number of characters, or of bytes in a binary string.", {"length('café')", "4"}},
    {"length", {TYPE_VARBINARY}, TYPE_INTEGER, FUNCTION_STRICT, byte_count_kernel},
    {"char_length", {TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, character_count_kernel,
     "The number of characters.", {"char_length('café')", "4"}},
    {"character_length", {TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, character_count_kernel,
     "The same as char_length.", {"character_length('café')", "4"}},
    {"octet_length", {TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, byte_count_kernel,
     "The number of bytes.", {"octet_length('café')", "5"}},
    {"octet_length", {TYPE_VARBINARY}, TYPE_INTEGER, FUNCTION_STRICT, byte_count_kernel},
    {"position", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, position_kernel,
     "Where the first text stands in the second, counting from 1; 0 if nowhere.",
     {"position('race' IN 'millrace')", "5"}},
    {"strpos", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, strpos_kernel,
     "Like position, with the arguments the other way round.", {"strpos('millrace', 'race')", "5"}},
    {"starts_with", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_BOOLEAN, FUNCTION_STRICT, starts_with_kernel,
     "Whether the first text starts with the second.", {"starts_with('millrace', 'mill')", "t"}},
    {"substring", {TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT,
     substring_kernel, "The part from a position, counting from 1, for a length or to the end.",
     {"substring('millrace' FROM 2 FOR 3)", "ill"}},
    {"substring", {TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT, substring_kernel},
    {"substring", {TYPE_VARBINARY, TYPE_BIGINT, TYPE_BIGINT}, TYPE_VARBINARY, FUNCTION_STRICT,
     substring_kernel},
    {"substring", {TYPE_VARBINARY, TYPE_BIGINT}, TYPE_VARBINARY, FUNCTION_STRICT, substring_kernel},
    {"substr", {TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT,
     substring_kernel, "The same as substring.", {"substr('millrace', 5)", "race"}},
    {"substr", {TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT, substring_kernel},
    {"left", {TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT, left_kernel,
     "The first n characters; if n is negative, all but the last -n.",
     {"left('millrace', 4)", "mill"}},
    {"right", {TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT, right_kernel,
     "The last n characters; if n is negative, all but the first -n.",
     {"right('millrace', 4)", "race"}},
    {"overlay", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT}, TYPE_VARCHAR,
     FUNCTION_STRICT, overlay_kernel, "Replaces the characters from a position with other text.",
     {"overlay('millrace' PLACING 'pond' FROM 5 FOR 4)", "millpond"}},
    {"overlay", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT,
     overlay_kernel},
    {"split_part", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT,
     split_part_kernel,
     "Field n, counting from 1, or from the end if n is negative; empty if there is none.",
     {"split_part('a,b,c', ',', 2)", "b"}},
    {"split_index", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT,
     split_index_kernel, "Field n, counting from 0; NULL if there is none.",
     {"split_index('a,b,c', ',', 2)", "c"}},
    {"ascii", {TYPE_VARCHAR}, TYPE_INTEGER, FUNCTION_STRICT, ascii_kernel,
     "The code point of the first character.", {"ascii('A')", "65"}},
    {"chr", {TYPE_BIGINT}, TYPE_VARCHAR, FUNCTION_STRICT, chr_kernel,
     "The character with that code point.", {"chr(233)", "é"}},
    {0},
};
/* clang-format on */
