/* Counting in text that is known to be valid UTF-8. A character is a code point. */
#pragma once

#include "types/blocks.h"

static inline bool utf8_is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The size of the character that starts with this byte. */
static inline size_t utf8_size(char first)
{
    uint8_t byte = (uint8_t)first;
    return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

/* Whether each character is one byte. */
static ALWAYS_INLINE bool utf8_is_ascii(Slice text)
{
    Block seen = {0};
    if (text.length > sizeof(Block)) {
        size_t last = text.length - sizeof(Block);
        /* Several blocks a turn, so that texts of like length take the same path. */
        for (size_t done = 0; done < text.length; done += 3 * sizeof(Block))
            seen |= load_block(text.data + MIN(done, last)) |
                    load_block(text.data + MIN(done + sizeof(Block), last)) |
                    load_block(text.data + MIN(done + 2 * sizeof(Block), last));
    } else if (text.length >= QUARTER) {
        seen = load_quarters(text);
    } else if (text.length > 0) {
        return ((text.data[0] | text.data[text.length / 2] | text.data[text.length - 1]) & 0x80) ==
               0;
    }
    return block_bits((Block)((BlockFlags)seen < 0)) == 0;
}

static inline size_t utf8_length(Slice text)
{
    if (utf8_is_ascii(text))
        return text.length;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++)
        length += !utf8_is_continuation(text.data[i]);
    return length;
}

/* The first `count` characters, or all that there are. */
static inline Slice utf8_prefix(Slice text, int64_t count)
{
    Slice start = {text.data, MIN(text.length, (uint64_t)MAX(count, 0))};
    if (start.length == text.length || utf8_is_ascii(start))
        return start;
    size_t size = 0;
    for (; count > 0 && size < text.length; count--)
        size += utf8_size(text.data[size]);
    return (Slice){text.data, size};
}

/* What follows them. */
static inline Slice utf8_skip(Slice text, int64_t count)
{
    size_t size = utf8_prefix(text, count).length;
    return size == 0 ? text : (Slice){text.data + size, text.length - size};
}

/* The last `count` characters, or all that there are. */
static inline Slice utf8_suffix(Slice text, size_t count)
{
    size_t start = text.length;
    while (count > 0 && start > 0)
        count -= !utf8_is_continuation(text.data[--start]);
    return start == 0 ? text : (Slice){text.data + start, text.length - start};
}
