/* Functions that join, pad, trim and rewrite text. */
#include "functions/strings.h"
#include "functions/tables.h"
#include "types/scan.h"
#include "types/utf8.h"

#include <stdlib.h>
#include <utf8proc.h>

int32_t string_next_character(Slice *rest)
{
    Slice character = scan_take(rest, utf8_size(rest->data[0]));
    int32_t code = (uint8_t)character.data[0];
    if (character.length > 1)
        utf8proc_iterate((const uint8_t *)character.data, (ssize_t)character.length, &code);
    return code;
}

void string_append_character(Buffer *out, int32_t code)
{
    uint8_t *room = (uint8_t *)buffer_reserve(out, 4);
    out->length += utf8proc_encode_char(code, room);
}

static bool is_word_character(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

/* Flips the case of the 26 letters from `first`. */
static ALWAYS_INLINE Block flip_letters(Block block, uint8_t first)
{
    return block ^ ((Block)(block - first < 26) & 0x20);
}

static ALWAYS_INLINE bool is_easily_recased(Slice text, LetterCase letter_case)
{
    return letter_case != CASE_TITLE && text.length >= QUARTER && utf8_is_ascii(text);
}

static ALWAYS_INLINE void recase_ascii(char *out, Slice text, LetterCase letter_case)
{
    uint8_t first = letter_case == CASE_LOWER ? 'A' : 'a';
    if (text.length <= sizeof(Block)) {
        store_quarters(out, text.length, flip_letters(load_quarters(text), first));
        return;
    }
    for (size_t done = 0; done < text.length; done += sizeof(Block)) {
        size_t at = MIN(done, text.length - sizeof(Block));
        Block block = flip_letters(load_block(text.data + at), first);
        memcpy(out + at, &block, sizeof block);
    }
}

void string_append_in_case(Buffer *out, Slice text, LetterCase letter_case)
{
    if (is_easily_recased(text, letter_case)) {
        recase_ascii(buffer_extend(out, text.length), text, letter_case);
        return;
    }
    bool upper = letter_case != CASE_LOWER;
    while (text.length > 0) {
        char first = text.data[0];
        int32_t code = string_next_character(&text);
        if (code < 0x80)
            buffer_append_byte(out, (char)(!char_is_letter(first) ? code
                                           : upper                ? code & ~0x20
                                                                  : code | 0x20));
        else if (code == 0xDF) /* utf8proc gives the sharp s a capital; Unicode does not. */
            string_append_character(out, code);
        else
            string_append_character(out, upper ? utf8proc_toupper(code) : utf8proc_tolower(code));
        if (letter_case == CASE_TITLE)
            upper = !is_word_character(code);
    }
}

static bool change_case(Row *row)
{
    Slice text = row->args[0].bytes;
    if (!is_easily_recased(text, row->option)) {
        string_append_in_case(&row->text, text, row->option);
        return row_text(row);
    }
    char *room = row_allocate(row, text.length);
    if (room != NULL)
        recase_ascii(room, text, row->option);
    return room != NULL;
}
ROW_KERNEL_WITH(lower, change_case, CASE_LOWER)
ROW_KERNEL_WITH(upper, change_case, CASE_UPPER)
ROW_KERNEL_WITH(initcap, change_case, CASE_TITLE)

static bool join_strings(Row *row)
{
    return row_append(row, row->args[0].bytes) && row_append(row, row->args[1].bytes) &&
           row_text(row);
}
ROW_KERNEL(join_strings)

static bool join_values(Row *row)
{
    return row_append_argument(row, 0, true) && row_append_argument(row, 1, true) && row_text(row);
}
ROW_KERNEL(join_values)

/* The option is 1 if the first argument is a separator. */
static bool concatenate(Row *row)
{
    if (row->option == 1 && row->args[0].is_null)
        return row_null(row);
    Slice separator = {0};
    for (int i = row->option; i < row->call->arg_count; i++) {
        if (row->args[i].is_null)
            continue;
        if (!row_append(row, separator) || !row_append_argument(row, i, false))
            return false;
        if (row->option == 1)
            separator = row->args[0].bytes;
    }
    return row_text(row);
}
ROW_KERNEL_WITH(concat, concatenate, 0)
ROW_KERNEL_WITH(concat_ws, concatenate, 1)

/* Any count beyond this is refused as too large, and this one cannot overflow a size. */
static size_t clamp_count(int64_t count)
{
    return (size_t)MAX(0, MIN(count, (int64_t)MAX_VALUE_SIZE + 1));
}

static void fill_with(char *out, size_t size, Slice pattern)
{
    for (size_t at = 0; at < size; at += pattern.length)
        memcpy(out + at, pattern.data, MIN(pattern.length, size - at));
}

static bool repeat(Row *row)
{
    Slice text = row->args[0].bytes;
    char *room = row_allocate(row, text.length * clamp_count(row->args[1].i64));
    if (room != NULL)
        fill_with(room, row->result.bytes.length, text);
    return room != NULL;
}
ROW_KERNEL(repeat)

enum {
    SIDE_LEFT = 1,
    SIDE_RIGHT = 2
};

static bool pad(Row *row)
{
    size_t wanted = clamp_count(row->args[1].i64);
    Slice text = utf8_prefix(row->args[0].bytes, (int64_t)wanted);
    Slice filler = row->call->arg_count > 2 ? row->args[2].bytes : slice_of(" ");
    size_t missing = wanted - utf8_length(text), per_filler = utf8_length(filler);
    if (missing == 0 || per_filler == 0)
        return row_bytes(row, text);
    size_t padding = missing / per_filler * filler.length +
                     utf8_prefix(filler, (int64_t)(missing % per_filler)).length;
    char *room = row_allocate(row, padding + text.length);
    if (room == NULL)
        return false;
    fill_with(row->option == SIDE_LEFT ? room : room + text.length, padding, filler);
    fill_with(row->option == SIDE_LEFT ? room + padding : room, text.length, text);
    return true;
}
ROW_KERNEL_WITH(lpad, pad, SIDE_LEFT)
ROW_KERNEL_WITH(rpad, pad, SIDE_RIGHT)

static bool replace(Row *row)
{
    Splitter splitter = {row->args[0].bytes, row->args[1].bytes};
    Slice field, replacement = row->args[2].bytes;
    while (splitter_next(&splitter, &field)) {
        if (!row_append(row, field) || !row_append(row, replacement))
            return false;
    }
    if (field.length == row->args[0].bytes.length)
        return row_bytes(row, field);
    return row_append(row, field) && row_text(row);
}
ROW_KERNEL(replace)

static bool reverse(Row *row)
{
    Slice rest = row->args[0].bytes;
    char *room = row_allocate(row, rest.length);
    if (room != NULL && utf8_is_ascii(rest)) {
        for (size_t i = 0; i < rest.length; i++)
            room[i] = rest.data[rest.length - 1 - i];
        return true;
    }
    while (room != NULL && rest.length > 0) {
        Slice character = scan_take(&rest, utf8_size(rest.data[0]));
        memcpy(room + rest.length, character.data, character.length);
    }
    return room != NULL;
}
ROW_KERNEL(reverse)

/* A set of characters, each with its replacement, sorted for a binary search. */
typedef struct Mapping {
    int32_t from, to; /* `to` is 0 if there is none. */
    uint32_t place;
} Mapping;

typedef struct CharacterMap {
    Mapping *mappings;
    size_t count, capacity;
    const Mapping *of_ascii[0x80]; /* These need no search. */
} CharacterMap;

static int order_mappings(const void *left, const void *right)
{
    const Mapping *first = left, *second = right;
    return first->from != second->from ? first->from - second->from
                                       : (int)first->place - (int)second->place;
}

/* From the second argument, by default a space, to the third. */
static const CharacterMap *character_map(Row *row)
{
    CharacterMap *map = row_memo(row, sizeof *map);
    if (!row_changed(row, 1) && !row_changed(row, 2))
        return map;
    Slice from = row->call->arg_count > 1 ? row->args[1].bytes : slice_of(" ");
    Slice to = row->call->arg_count > 2 ? row->args[2].bytes : slice_of("");
    if (from.length >= map->capacity) {
        map->capacity = MAX(from.length + 1, 2 * map->capacity);
        map->mappings = arena_alloc(row->call->arena, map->capacity * sizeof(Mapping));
    }
    for (map->count = 0; from.length > 0; map->count++)
        map->mappings[map->count] =
            (Mapping){string_next_character(&from), to.length > 0 ? string_next_character(&to) : 0,
                      map->count};
    qsort(map->mappings, map->count, sizeof(Mapping), order_mappings);
    memset(map->of_ascii, 0, sizeof map->of_ascii);
    for (size_t i = map->count; i-- > 0;)
        if (map->mappings[i].from < 0x80)
            map->of_ascii[map->mappings[i].from] = &map->mappings[i];
    return map;
}

/* The first mapping given for the character at the start of the text, or NULL. */
static ALWAYS_INLINE const Mapping *find_mapping(const CharacterMap *map, Slice text)
{
    if (LIKELY(utf8_size(text.data[0]) == 1))
        return map->of_ascii[(uint8_t)text.data[0]];
    int32_t code = string_next_character(&text);
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->mappings[middle].from < code)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->count && map->mappings[low].from == code ? &map->mappings[low] : NULL;
}

static bool translate(Row *row)
{
    const CharacterMap *map = character_map(row);
    for (Slice rest = row->args[0].bytes; rest.length > 0;) {
        Slice character = scan_take(&rest, utf8_size(rest.data[0]));
        const Mapping *mapping = find_mapping(map, character);
        if (mapping == NULL && character.length == 1)
            buffer_append_byte(&row->text, character.data[0]);
        else if (mapping == NULL)
            buffer_append_slice(&row->text, character);
        else if (mapping->to != 0)
            string_append_character(&row->text, mapping->to);
        if (!value_check_size(row->text.length, row->err))
            return false;
    }
    return row_text(row);
}
ROW_KERNEL(translate)

static bool trim(Row *row)
{
    const CharacterMap *map = character_map(row);
    Slice text = row->args[0].bytes;
    while (row->option & SIDE_LEFT && text.length > 0 && find_mapping(map, text) != NULL)
        string_next_character(&text);
    while (row->option & SIDE_RIGHT && text.length > 0) {
        Slice last = utf8_suffix(text, 1);
        if (find_mapping(map, last) == NULL)
            break;
        text.length -= last.length;
    }
    return row_bytes(row, text);
}
ROW_KERNEL_WITH(ltrim, trim, SIDE_LEFT)
ROW_KERNEL_WITH(rtrim, trim, SIDE_RIGHT)
ROW_KERNEL_WITH(btrim, trim, SIDE_LEFT | SIDE_RIGHT)

/* clang-format off */
const ScalarFunction string_edit_functions[] = {
    {"||", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), join_strings_kernel,
     "Joins two strings, or text and any value.", {"'page ' || 7", "page 7"}},
    {"||", GIVES_TEXT(TYPE_VARCHAR, TYPE_ANY), join_values_kernel},
    {"||", GIVES_TEXT(TYPE_ANY, TYPE_VARCHAR), join_values_kernel},
    {"||", {TYPE_VARBINARY, TYPE_VARBINARY}, TYPE_VARBINARY, FUNCTION_STRICT, join_strings_kernel},
    {"concat", {TYPE_ANY}, TYPE_VARCHAR, FUNCTION_VARIADIC, concat_kernel,
     "Joins the arguments that are not NULL.", {"concat('a', NULL, 1)", "a1"}},
    {"concat_ws", {TYPE_VARCHAR, TYPE_ANY}, TYPE_VARCHAR, FUNCTION_VARIADIC, concat_ws_kernel,
     "Like concat, with the first argument as separator.", {"concat_ws('-', 'a', NULL, 1)", "a-1"}},
    {"lower", GIVES_TEXT(TYPE_VARCHAR), lower_kernel, "In lower case.", {"lower('CAFÉ')", "café"}},
    {"upper", GIVES_TEXT(TYPE_VARCHAR), upper_kernel, "In upper case.", {"upper('café')", "CAFÉ"}},
    {"initcap", GIVES_TEXT(TYPE_VARCHAR), initcap_kernel,
     "Each word in lower case but for its first letter.", {"initcap('old MILL')", "Old Mill"}},
    {"btrim", GIVES_TEXT(TYPE_VARCHAR), btrim_kernel,
     "Removes spaces, or the characters given, from both ends.",
     {"trim(BOTH 'x' FROM 'xaxx')", "a"}},
    {"btrim", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), btrim_kernel},
    {"ltrim", GIVES_TEXT(TYPE_VARCHAR), ltrim_kernel,
     "Like btrim, at the start.", {"ltrim('007', '0')", "7"}},
    {"ltrim", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), ltrim_kernel},
    {"rtrim", GIVES_TEXT(TYPE_VARCHAR), rtrim_kernel,
     "Like btrim, at the end.", {"rtrim('1.50', '0')", "1.5"}},
    {"rtrim", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR), rtrim_kernel},
    {"lpad", GIVES_TEXT(TYPE_VARCHAR, TYPE_BIGINT), lpad_kernel,
     "Pads at the start to a length, with spaces or the text given, or cuts to it.",
     {"lpad('7', 3, '0')", "007"}},
    {"lpad", GIVES_TEXT(TYPE_VARCHAR, TYPE_BIGINT, TYPE_VARCHAR), lpad_kernel},
    {"rpad", GIVES_TEXT(TYPE_VARCHAR, TYPE_BIGINT), rpad_kernel,
     "Like lpad, at the end.", {"rpad('7', 3, '0')", "700"}},
    {"rpad", GIVES_TEXT(TYPE_VARCHAR, TYPE_BIGINT, TYPE_VARCHAR), rpad_kernel},
    {"replace", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR), replace_kernel,
     "Replaces each occurrence of the second text with the third.",
     {"replace('a-b-c', '-', '+')", "a+b+c"}},
    {"translate", GIVES_TEXT(TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR), translate_kernel,
     "Replaces each character of the second text with its match in the third, or with nothing.",
     {"translate('12345', '143', 'ax')", "a2x5"}},
    {"repeat", GIVES_TEXT(TYPE_VARCHAR, TYPE_BIGINT), repeat_kernel,
     "The text, that many times.", {"repeat('ab', 3)", "ababab"}},
    {"reverse", GIVES_TEXT(TYPE_VARCHAR), reverse_kernel,
     "The characters in reverse order.", {"reverse('café')", "éfac"}},
    {0},
};
/* clang-format on */
