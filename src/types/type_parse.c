/* Reads a type from text that is not part of a statement: the catalog's, or a property's. */
#include "types/nested.h"
#include "types/number.h"
#include "types/scan.h"
#include "types/type_name.h"

#define MAX_MODIFIERS 2

typedef struct TypeReader {
    Slice whole, rest;
    Arena arena;
    Error *err;
} TypeReader;

static bool malformed(const TypeReader *reader)
{
    return error_set(reader->err, SQLSTATE_SYNTAX_ERROR, "invalid type name \"%.*s\"",
                     SLICE_PRINTF(reader->whole));
}

static bool take(TypeReader *reader, char mark)
{
    reader->rest = slice_trim(reader->rest);
    return scan_char(&reader->rest, mark);
}

/* In lower case; empty if there is none. */
static const char *take_word(TypeReader *reader)
{
    Slice *rest = &reader->rest;
    *rest = slice_trim(*rest);
    size_t length = 0;
    while (length < rest->length &&
           (char_is_letter(rest->data[length]) || char_is_digit(rest->data[length]) ||
            rest->data[length] == '_'))
        length++;
    char *word = arena_text(&reader->arena, scan_take(rest, length));
    for (size_t i = 0; i < length; i++)
        word[i] = (char)(char_is_letter(word[i]) ? word[i] | 0x20 : word[i]);
    return word;
}

static const char *take_field_name(TypeReader *reader)
{
    char quote = take(reader, '"') ? '"' : take(reader, '`') ? '`' : '\0';
    if (quote == '\0')
        return take_word(reader);
    List(char) name = {0};
    while (reader->rest.length > 0) {
        char next = *scan_take(&reader->rest, 1).data;
        if (next == quote && !scan_char(&reader->rest, quote))
            break;
        list_push_in(&reader->arena, &name, next);
    }
    list_push_in(&reader->arena, &name, '\0');
    return name.items;
}

static const char *take_more_words(TypeReader *reader, const char *name)
{
    for (int i = 0; i < 4; i++) { /* "with local time zone" */
        const char *word = take_word(reader);
        if (word[0] != '\0')
            name = arena_printf(&reader->arena, "%s %s", name, word);
    }
    return name;
}

static bool read_scalar(TypeReader *reader, const char *name, Type *out)
{
    int32_t modifiers[MAX_MODIFIERS];
    int count = 0;
    name = take_more_words(reader, name);
    if (take(reader, '(')) {
        do {
            int64_t number;
            if (count == MAX_MODIFIERS ||
                integer_parse(slice_of(take_word(reader)), &number) != NUMBER_OK ||
                number > INT32_MAX)
                return malformed(reader);
            modifiers[count++] = (int32_t)number;
        } while (take(reader, ','));
        if (!take(reader, ')'))
            return malformed(reader);
    }
    return type_from_name(take_more_words(reader, name), modifiers, count, out, reader->err);
}

static bool read_type(TypeReader *reader, int depth, Type *out);

static bool read_nested(TypeReader *reader, NestedKind kind, int depth, Type *out)
{
    List(Column) parts = {0};
    if (depth == NESTED_MAX_DEPTH || !take(reader, '<'))
        return malformed(reader);
    do {
        Column part = {kind == NESTED_STRUCT ? take_field_name(reader) : NULL};
        if (!read_type(reader, depth + 1, &part.type))
            return false;
        list_push_in(&reader->arena, &parts, part);
    } while (take(reader, ','));
    if (!take(reader, '>') ||
        (kind != NESTED_STRUCT && parts.count != (kind == NESTED_MAP ? 2 : 1)))
        return malformed(reader);
    return nested_type_create(kind, parts.items, (int)parts.count, out, reader->err);
}

static bool read_type(TypeReader *reader, int depth, Type *out)
{
    bool quoted = take(reader, '"');
    const char *word = take_word(reader);
    if (word[0] == '\0' || (quoted && !take(reader, '"')))
        return malformed(reader);
    if (quoted && strcmp(word, "char") == 0)
        word = type_infos[TYPE_CHAR].name;
    bool ok = strcmp(word, "array") == 0    ? read_nested(reader, NESTED_ARRAY, depth, out)
              : strcmp(word, "map") == 0    ? read_nested(reader, NESTED_MAP, depth, out)
              : strcmp(word, "struct") == 0 ? read_nested(reader, NESTED_STRUCT, depth, out)
                                            : read_scalar(reader, word, out);
    while (ok && take(reader, '['))
        ok = take(reader, ']') ? nested_array_type(*out, out, reader->err) : malformed(reader);
    return ok;
}

bool type_parse(const char *text, Type *out, Error *err)
{
    TypeReader reader = {slice_of(text), slice_of(text), .err = err};
    bool ok =
        read_type(&reader, 0, out) && (slice_trim(reader.rest).length == 0 || malformed(&reader));
    arena_deinit(&reader.arena);
    return ok;
}
