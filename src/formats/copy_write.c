/* Each value is printed straight into the output, and the few that need it are then escaped in
 * place, from the end. */
#include "formats/copy.h"
#include "types/blocks.h"
#include "types/number.h"
#include "types/text.h"

/* The byte that follows a backslash to stand for this one; zero if it stands for itself. */
static char text_escape(const CopyFormat *format, char byte)
{
    if (byte >= '\b' && byte <= '\r')
        return "btnvfr"[byte - '\b'];
    return byte == '\\' || byte == format->delimiter ? byte : (char)0;
}

static bool may_need_text_escape(const CopyFormat *format, const char *at, size_t length)
{
    for (size_t done = 0; done < length; done += sizeof(Block)) {
        Block block = load_block(at + done);
        size_t place = block_first_set(
            (Block)((block <= '\r') | (block == '\\') | (block == (uint8_t)format->delimiter)));
        if (place < sizeof(Block))
            return done + place < length;
    }
    return false;
}

static void escape_text(const CopyFormat *format, size_t start, Buffer *out)
{
    size_t end = out->length, extra = 0;
    if (!may_need_text_escape(format, out->data + start, end - start))
        return;
    for (size_t i = start; i < end; i++)
        extra += text_escape(format, out->data[i]) != 0;
    char *to = buffer_extend(out, extra) + extra;
    while (end-- > start) {
        char escape = text_escape(format, out->data[end]);
        *--to = escape != 0 ? escape : out->data[end];
        if (escape != 0)
            *--to = '\\';
    }
}

static bool needs_quotes(const CopyFormat *format, Slice text, int column_count)
{
    const char *end = text.data + text.length;
    return find_any(text.data, end, format->delimiter, format->quote, '\n', '\r') != end ||
           slice_equals(text, slice_of(format->null_text)) ||
           (column_count == 1 && slice_equals(text, slice_of("\\.")));
}

static void quote_csv(const CopyFormat *format, size_t start, Buffer *out)
{
    size_t end = out->length, extra = 2;
    for (size_t i = start; i < end; i++)
        extra += out->data[i] == format->quote || out->data[i] == format->escape;
    char *to = buffer_extend(out, extra) + extra;
    *--to = format->quote;
    while (end-- > start) {
        char byte = out->data[end];
        *--to = byte;
        if (byte == format->quote || byte == format->escape)
            *--to = format->escape;
    }
    *--to = format->quote;
}

/* The field is all that follows `start`. */
static void protect_field(const CopyFormat *format, int column_count, size_t start, Buffer *out)
{
    memset(buffer_reserve(out, sizeof(Block)), 0, sizeof(Block));
    if (!format->csv)
        escape_text(format, start, out);
    else if (needs_quotes(format, (Slice){out->data + start, out->length - start}, column_count))
        quote_csv(format, start, out);
}

void copy_write_header(const CopyFormat *format, const Column *columns, int count, Buffer *out)
{
    for (int i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_byte(out, format->delimiter);
        size_t start = out->length;
        buffer_append_text(out, columns[i].name);
        protect_field(format, count, start, out);
    }
    buffer_append_byte(out, '\n');
}

static bool is_in_integers(char byte)
{
    return (byte >= '0' && byte <= '9') || byte == '-';
}

void copy_write_row(const CopyFormat *format, const Batch *batch, uint32_t row,
                    const TimeZone *zone, Buffer *out)
{
    bool integers_are_safe = !is_in_integers(format->delimiter) && !is_in_integers(format->quote) &&
                             !is_in_integers(format->null_text[0]);
    for (int i = 0; i < batch->column_count; i++) {
        if (i > 0)
            buffer_append_byte(out, format->delimiter);
        const Vector *column = &batch->columns[i];
        if (integers_are_safe && type_is_integer(column->type) && !vector_is_null(column, row)) {
            char *room = buffer_reserve(out, NUMBER_TEXT_SIZE);
            out->length += integer_print(room, ((const int64_t *)column->values)[row]) - room;
            continue;
        }
        Value value = vector_get(column, row);
        if (value.is_null) {
            buffer_append_text(out, format->null_text);
            continue;
        }
        size_t start = out->length;
        value_to_text(column->type, &value, zone, out);
        protect_field(format, batch->column_count, start, out);
    }
    buffer_append_byte(out, '\n');
}
