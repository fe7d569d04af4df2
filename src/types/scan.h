/* Steps for reading text by hand. Each takes what it recognises off the front of `*rest`.
 * Letters, digits and spaces are those of ASCII. */
#pragma once

#include "base/slice.h"

#include <strings.h>

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool char_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool char_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Compares ignoring case. */
static inline bool slice_is_word(Slice text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.data, word, text.length) == 0;
}

/* NUL at the end. */
static inline char scan_peek(Slice rest)
{
    return rest.length > 0 ? rest.data[0] : '\0';
}

static inline Slice scan_take(Slice *rest, size_t length)
{
    Slice taken = {rest->data, length};
    if (length > 0)
        *rest = (Slice){rest->data + length, rest->length - length};
    return taken;
}

static inline bool scan_char(Slice *rest, char wanted)
{
    return rest->length > 0 && rest->data[0] == wanted && scan_take(rest, 1).length > 0;
}

static ALWAYS_INLINE Slice scan_while(Slice *rest, bool (*accepts)(char))
{
    size_t length = 0;
    while (length < rest->length && accepts(rest->data[length]))
        length++;
    return scan_take(rest, length);
}

static inline void scan_spaces(Slice *rest)
{
    scan_while(rest, char_is_space);
}

/* Takes the next run of letters if it is this word, in any case. */
static inline bool scan_word(Slice *rest, const char *word)
{
    Slice after = *rest;
    if (!slice_is_word(scan_while(&after, char_is_letter), word))
        return false;
    *rest = after;
    return true;
}

/* Takes a sign if there is one. Returns whether it was a minus. */
static inline bool scan_sign(Slice *rest)
{
    return !scan_char(rest, '+') && scan_char(rest, '-');
}

/* Takes up to `most` digits, at most 18, and returns how many it took. */
static inline int scan_digits(Slice *rest, int most, int64_t *number)
{
    int count = 0;
    for (*number = 0; count < most && char_is_digit(scan_peek(*rest)); count++)
        *number = *number * 10 + (*scan_take(rest, 1).data - '0');
    return count;
}

static inline Slice slice_trim(Slice text)
{
    scan_spaces(&text);
    while (text.length > 0 && char_is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}
