/* Counting in text that is known to be valid UTF-8. A character is a code point. */
#pragma once

#include "base/slice.h"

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

static inline size_t utf8_length(Slice text)
{
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++)
        length += !utf8_is_continuation(text.data[i]);
    return length;
}

/* The first `count` characters, or all that there are. */
static inline Slice utf8_prefix(Slice text, int64_t count)
{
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
