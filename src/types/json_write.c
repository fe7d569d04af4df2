/* SQL values as compact JSON. */
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/json_value.h"
#include "types/nested.h"
#include "types/object_id.h"
#include "types/text.h"

#include <math.h>
#include <openssl/evp.h>

/* Copies a block, and returns whether it needs no escape. */
static ALWAYS_INLINE bool copy_block(char *out, const char *text)
{
    Block block = load_block(text);
    memcpy(out, &block, sizeof block);
    Block special = (Block)((block < ' ') | (block == '"') | (block == '\\'));
    return block_first_set(special) == sizeof block;
}

static ALWAYS_INLINE bool needs_escape(char byte)
{
    return (uint8_t)byte < ' ' || byte == '"' || byte == '\\';
}

/* Copies text up to the first byte that needs an escape, and returns how much that is. Nothing is
 * read past the text's end, so the last block overlaps the one before. */
static ALWAYS_INLINE size_t copy_plain(char *out, Slice text)
{
    size_t done = 0;
    if (text.length >= sizeof(Block)) {
        size_t last = text.length - sizeof(Block);
        while (done < last && copy_block(out + done, text.data + done))
            done += sizeof(Block);
        if (done >= last && copy_block(out + last, text.data + last))
            return text.length;
    }
    for (; done < text.length && !needs_escape(text.data[done]); done++)
        out[done] = text.data[done];
    return done;
}

static void write_escape(char byte, Buffer *out)
{
    static const char letters[] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                   ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    char escape[] = {'\\', letters[(uint8_t)byte]};
    if (escape[1] != 0)
        buffer_append(out, escape, sizeof escape);
    else
        buffer_printf(out, "\\u%04x", (unsigned)byte);
}

void json_write_string(Slice text, Buffer *out)
{
    buffer_append_byte(out, '"');
    for (;;) {
        size_t done = copy_plain(buffer_reserve(out, text.length), text);
        out->length += done;
        if (done == text.length)
            break;
        write_escape(text.data[done], out);
        text = (Slice){text.data + done + 1, text.length - done - 1};
    }
    buffer_append_byte(out, '"');
}

static void write_base64(Slice bytes, Buffer *out)
{
    buffer_append_byte(out, '"');
    uint8_t *room = (uint8_t *)buffer_reserve(out, (bytes.length + 2) / 3 * 4 + 1);
    out->length += (size_t)EVP_EncodeBlock(room, (const uint8_t *)bytes.data, (int)bytes.length);
    buffer_append_byte(out, '"');
}

static void write_json_in_record(Slice text, Buffer *out)
{
    if (json_token(text).kind == TOKEN_NULL) {
        buffer_printf(out, "null%c", JSON_NULL_MARK);
        return;
    }
    /* In valid JSON a line break can only be spacing. */
    char *copy = buffer_extend(out, text.length);
    for (size_t i = 0; i < text.length; i++)
        copy[i] = text.data[i] == '\n' || text.data[i] == '\r' ? (char)' ' : text.data[i];
}

/* For the types whose text needs no escape, but for the backslash that begins bytes. */
static void write_as_text(TypeId type, const Value *value, Buffer *out)
{
    buffer_append_text(out, type == TYPE_VARBINARY ? "\"\\" : "\"");
    value_to_text(type, value, NULL, out);
    buffer_append_byte(out, '"');
}

static char *print_timestamp(char *out, TypeId type, int64_t us, const JsonStyle *style)
{
    bool has_offset = type == TYPE_TIMESTAMPTZ && style->postgres;
    int64_t local_us = has_offset ? time_zone_to_local(style->zone, us) : us;
    if (local_us < TIMESTAMP_MIN) /* There is no year 0 to show. */
        local_us = us;
    *out++ = '"';
    out = timestamp_print(out, local_us, style->iso8601 || style->postgres ? 'T' : ' ');
    if (has_offset) {
        out = offset_print(out, local_us - us);
        out = (local_us - us) % US_PER_HOUR == 0 ? mempcpy(out, ":00", 3) : out;
    } else if (type == TYPE_TIMESTAMPTZ) {
        *out++ = 'Z';
    }
    *out++ = '"';
    return out;
}

static char *print_float(char *out, TypeId type, double number)
{
    bool quoted = !isfinite(number); /* JSON has no NaN or Infinity. */
    if (quoted)
        *out++ = '"';
    out = type == TYPE_REAL ? real_print(out, (float)number) : double_print(out, number);
    if (quoted)
        *out++ = '"';
    return out;
}

void json_write_name(TypeId type, const Value *value, const JsonStyle *style, Buffer *out)
{
    bool bare =
        type == TYPE_BOOLEAN ||
        (type_is_number(type) && (type_physical(type) != PHYSICAL_F64 || isfinite(value->f64)));
    buffer_append(out, "\"", bare);
    value_to_json(type, value, style, out);
    buffer_append(out, "\"", bare);
}

static void write_nested(TypeId type, Slice value, const JsonStyle *style, Buffer *out)
{
    const NestedType *nested = nested_type(type);
    buffer_append_byte(out, nested->kind == NESTED_ARRAY ? '[' : '{');
    for (uint32_t i = 0, count = nested_count(value); i < count; i++) {
        Value part = nested_get(type, value, i);
        if (i > 0)
            buffer_append_byte(out, nested->kind == NESTED_MAP && i % 2 == 1 ? ':' : ',');
        if (nested->kind == NESTED_STRUCT) {
            json_write_string(slice_of(nested->parts[i].name), out);
            buffer_append_byte(out, ':');
        }
        if (nested->kind == NESTED_MAP && i % 2 == 0)
            json_write_name(nested_part_type(type, i).id, &part, style, out);
        else
            value_to_json(nested_part_type(type, i).id, &part, style, out);
    }
    buffer_append_byte(out, nested->kind == NESTED_ARRAY ? ']' : '}');
}

static void write_unbounded(TypeId type, const Value *value, const JsonStyle *style, Buffer *out)
{
    if (type == TYPE_VARCHAR || type == TYPE_CHAR)
        json_write_string(value->bytes, out);
    else if (type_names_object(type))
        json_write_string(object_id_name(value->bytes), out);
    else if (type == TYPE_VARBINARY && !style->postgres)
        write_base64(value->bytes, out);
    else if (type == TYPE_JSON && style->in_record)
        write_json_in_record(value->bytes, out);
    else if (type == TYPE_JSON)
        buffer_append_slice(out, value->bytes);
    else if (type_is_nested(type))
        write_nested(type, value->bytes, style, out);
    else
        write_as_text(type, value, out);
}

void value_to_json(TypeId type, const Value *value, const JsonStyle *style, Buffer *out)
{
    char *at = buffer_reserve(out, NUMBER_TEXT_SIZE);
    switch (value->is_null ? TYPE_UNKNOWN : type) {
    case TYPE_UNKNOWN:
        at = mempcpy(at, "null", 4);
        break;
    case TYPE_BOOLEAN:
        at = value->boolean ? mempcpy(at, "true", 4) : mempcpy(at, "false", 5);
        break;
    case TYPE_TINYINT ... TYPE_BIGINT:
        at = integer_print(at, value->i64);
        break;
    case TYPE_DECIMAL:
        at = decimal_print(at, value->decimal);
        break;
    case TYPE_REAL:
    case TYPE_DOUBLE:
        at = print_float(at, type, value->f64);
        break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        at = print_timestamp(at, type, value->i64, style);
        break;
    default:
        write_unbounded(type, value, style, out);
        return;
    }
    out->length = (size_t)(at - out->data);
}
