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

static inline bool slice_equals(Slice left, Slice right)
{
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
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
    int order = shared == 0 ? 0 : memcmp(left.data, right.data, shared);
    return order != 0 ? order : (left.length > right.length) - (left.length < right.length);
}
