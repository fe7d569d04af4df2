#include "types/nested_text.h"

#include "types/json_value.h"
#include "types/scan.h"
#include "types/text.h"

typedef struct ArrayReader {
    Slice whole, rest;
    const TimeZone *zone;
    Arena *arena;
    char *room; /* For the elements without their quotes and escapes. */
    Error *err;
} ArrayReader;

static bool malformed(const ArrayReader *reader)
{
    error_set(reader->err, SQLSTATE_INVALID_TEXT, "malformed array literal: \"%.*s\"",
              SLICE_PRINTF(reader->whole));
    return error_hint(reader->err, "write an array as '{1,2,3}', or as JSON");
}

/* Takes an element up to the comma or brace that ends it. */
static bool take_element(ArrayReader *reader, Slice *out, bool *is_null)
{
    Slice *rest = &reader->rest;
    bool quoted = scan_char(rest, '"'), escaped = false;
    char *start = reader->room, *end = start; /* Unquoted spaces at the end do not count. */
    while (rest->length > 0 && strchr(quoted ? "\"" : "\",{}", scan_peek(*rest)) == NULL) {
        bool literal = rest->length > 1 && scan_char(rest, '\\');
        char byte = *scan_take(rest, 1).data;
        *reader->room++ = byte;
        escaped |= literal;
        if (quoted || literal || !char_is_space(byte))
            end = reader->room;
    }
    *out = (Slice){start, (size_t)(end - start)};
    *is_null = !quoted && !escaped && slice_is_word(*out, "null");
    return (quoted ? scan_char(rest, '"') : out->length > 0) || malformed(reader);
}

static bool read_array(ArrayReader *reader, TypeId type, Value *out);

static bool read_element(ArrayReader *reader, Type type, Value *out)
{
    scan_spaces(&reader->rest);
    if (scan_peek(reader->rest) == '{' && nested_kind(type.id) == NESTED_ARRAY)
        return read_array(reader, type.id, out);
    Slice text;
    *out = (Value){0};
    return take_element(reader, &text, &out->is_null) &&
           (out->is_null ||
            value_from_text(type, text, reader->zone, reader->arena, out, reader->err));
}

static bool read_array(ArrayReader *reader, TypeId type, Value *out)
{
    Values elements = {0};
    if (!scan_char(&reader->rest, '{'))
        return malformed(reader);
    scan_spaces(&reader->rest);
    while (!scan_char(&reader->rest, '}')) {
        Value element;
        if (elements.count > 0 && !scan_char(&reader->rest, ','))
            return malformed(reader);
        if (!read_element(reader, nested_part_type(type, 0), &element) ||
            !nested_add(&elements, element, reader->arena, reader->err))
            return false;
        scan_spaces(&reader->rest);
    }
    return nested_build(type, elements.items, elements.count, reader->arena, out, reader->err);
}

static bool is_not_space(char byte)
{
    return !char_is_space(byte);
}

static bool read_vector(TypeId type, Slice rest, Arena *arena, Value *out, Error *err)
{
    Values elements = {0};
    for (; rest.length > 0; scan_spaces(&rest)) {
        Value element;
        if (!value_from_text(nested_part_type(type, 0), scan_while(&rest, is_not_space), NULL,
                             arena, &element, err) ||
            !nested_add(&elements, element, arena, err))
            return false;
    }
    return nested_build(type, elements.items, elements.count, arena, out, err);
}

bool nested_from_text(TypeId type, Slice text, const TimeZone *zone, Arena *arena, Value *out,
                      Error *err)
{
    Slice trimmed = slice_trim(text);
    if (type_is_vector(type))
        return read_vector(type, trimmed, arena, out, err);
    if (nested_kind(type) == NESTED_ARRAY && scan_peek(trimmed) != '[') {
        ArrayReader reader = {text, trimmed, zone, arena, arena_alloc(arena, text.length), err};
        return read_array(&reader, type, out) && (reader.rest.length == 0 || malformed(&reader));
    }
    Token token;
    return json_parse(text, &token, err) && value_from_json((Type){type}, &token, arena, out, err);
}

/* Puts what was written from `start` on in quotes, if it needs them. */
static void quote_element(Buffer *out, size_t start)
{
    Slice text = {buffer_reserve(out, 0) - (out->length - start), out->length - start};
    bool needs_quotes = text.length == 0 || slice_is_word(text, "null");
    size_t escapes = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        escapes += byte == '"' || byte == '\\';
        needs_quotes |= byte == ',' || byte == '{' || byte == '}' || char_is_space(byte);
    }
    if (!needs_quotes && escapes == 0)
        return;
    char *to = buffer_extend(out, escapes + 2) + escapes + 2;
    *--to = '"';
    for (size_t i = text.length; i-- > 0;) {
        char byte = out->data[start + i];
        *--to = byte;
        if (byte == '"' || byte == '\\')
            *--to = '\\';
    }
    *--to = '"';
}

void nested_to_text(TypeId type, const Value *value, const TimeZone *zone, Buffer *out)
{
    if (!type_is_scalar_array(type)) {
        value_to_json(type, value, &(JsonStyle){0}, out);
        return;
    }
    bool is_vector = type_is_vector(type);
    buffer_append(out, "{", !is_vector);
    for (uint32_t i = 0, count = nested_count(value->bytes); i < count; i++) {
        Value element = nested_get(type, value->bytes, i);
        if (i > 0)
            buffer_append_byte(out, is_vector ? ' ' : ',');
        if (element.is_null) {
            buffer_append_text(out, "NULL");
            continue;
        }
        size_t start = out->length;
        value_to_text(nested_part_type(type, 0).id, &element, zone, out);
        quote_element(out, start);
    }
    buffer_append(out, "}", !is_vector);
}
