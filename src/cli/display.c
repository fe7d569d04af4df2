#include "cli/display.h"

#include <unistd.h>
#include <utf8proc.h>

/* Takes the first character. A byte that starts none is taken alone, as -1. */
static int32_t take_character(Slice *text)
{
    int32_t character = (unsigned char)text->data[0];
    ssize_t size = 1;
    if (character >= 0x80)
        size = utf8proc_iterate((const uint8_t *)text->data, (ssize_t)text->length, &character);
    size = MAX(size, 1);
    *text = (Slice){text->data + size, text->length - (size_t)size};
    return character;
}

static size_t width_of(int32_t character)
{
    return character < 0x80 ? 1 : (size_t)utf8proc_charwidth(character);
}

size_t display_width(Slice text)
{
    size_t width = 0;
    while (text.length > 0)
        width += width_of(take_character(&text));
    return width;
}

Slice display_cut(Slice text, size_t width)
{
    size_t used = 0;
    for (Slice rest = text; rest.length > 0;) {
        size_t length = text.length - rest.length;
        used += width_of(take_character(&rest));
        if (used > width)
            return (Slice){text.data, length};
    }
    return text;
}

void display_escape(Buffer *out, Slice text, const char *kept)
{
    while (text.length > 0) {
        const char *start = text.data;
        int32_t character = take_character(&text);
        bool is_control = character < ' ' || (character >= 0x7F && character <= 0x9F);
        if (!is_control || (character > 0 && strchr(kept, character) != NULL))
            buffer_append(out, start, (size_t)(text.data - start));
        else if (character == '\n' || character == '\r' || character == '\t')
            buffer_printf(out, "\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
        else
            buffer_printf(out, "\\x%02X", character < 0 ? (unsigned char)*start : character);
    }
}

void display_write(FILE *stream, Slice text)
{
    Buffer escaped = {0};
    if (text.length > 0 && isatty(fileno(stream))) {
        display_escape(&escaped, text, "\n\t");
        text = buffer_slice(&escaped);
    }
    if (text.length > 0)
        fwrite(text.data, 1, text.length, stream);
    fflush(stream);
    buffer_deinit(&escaped);
}
