/* A borrowed run of bytes, with no terminator. */
#pragma once

#include "base/common.h"

#include <string.h>

typedef struct Slice {
    const char *data;
    size_t length;
} Slice;

/* The arguments of a "%.*s" conversion. */
#define SLICE_PRINTF(slice) (int)(slice).length, (slice).data

static inline Slice slice_of(const char *text)
{
    return (Slice){text, strlen(text)};
}

static inline uint64_t slice_word_at(Slice slice, size_t at)
{
    uint64_t word;
    memcpy(&word, slice.data + at, sizeof word);
    return word;
}

/* Most keys are a few words long, and comparing those here is several times as fast as a call. */
#define SLICE_INLINE_LENGTH 32

/* Of `length` bytes, from one word to SLICE_INLINE_LENGTH: the first word that differs, or the
 * last.
 */
static inline size_t slice_deciding_word(Slice left, Slice right, size_t length)
{
    size_t at = 0, last = length - sizeof(uint64_t);
    while (at < last && slice_word_at(left, at) == slice_word_at(right, at))
        at += sizeof(uint64_t);
    return MIN(at, last);
}

static inline bool slice_equals(Slice left, Slice right)
{
    if (left.length != right.length)
        return false;
    if (left.length < sizeof(uint64_t) || left.length > SLICE_INLINE_LENGTH)
        return left.length == 0 || memcmp(left.data, right.data, left.length) == 0;
    size_t at = slice_deciding_word(left, right, left.length);
    return slice_word_at(left, at) == slice_word_at(right, at);
}

static inline bool slice_starts_with(Slice slice, Slice prefix)
{
    return slice.length >= prefix.length &&
           slice_equals((Slice){slice.data, prefix.length}, prefix);
}

/* Byte order, which for UTF-8 is code point order. */
static inline int slice_compare(Slice left, Slice right)
{
    size_t shared = MIN(left.length, right.length);
    int order = 0;
    if (shared >= sizeof(uint64_t)) {
        size_t at = slice_deciding_word(left, right, MIN(shared, SLICE_INLINE_LENGTH));
        uint64_t first = slice_word_at(left, at), second = slice_word_at(right, at);
        if (first != second)
            return __builtin_bswap64(first) < __builtin_bswap64(second) ? -1 : 1;
    }
    if (shared > SLICE_INLINE_LENGTH || (shared > 0 && shared < sizeof(uint64_t)))
        order = memcmp(left.data, right.data, shared);
    return order != 0 ? order : (left.length > right.length) - (left.length < right.length);
}
