/* A bounds-checked reader of untrusted bytes. Reading past the end yields zeros and sets
 * `overrun`, so a parser checks once, before it acts on what it read. */
#pragma once

#include "base/slice.h"

typedef struct Cursor {
    Slice rest;
    bool overrun;
} Cursor;

static inline Slice cursor_slice(Cursor *cursor, size_t length)
{
    if (UNLIKELY(length > cursor->rest.length)) {
        *cursor = (Cursor){.rest = {"", 0}, .overrun = true};
        return cursor->rest;
    }
    Slice taken = {cursor->rest.data, length};
    if (length > 0)
        cursor->rest = (Slice){taken.data + length, cursor->rest.length - length};
    return taken;
}

static inline void cursor_read(Cursor *cursor, void *out, size_t length)
{
    Slice taken = cursor_slice(cursor, length);
    if (LIKELY(taken.length > 0))
        memcpy(out, taken.data, length);
    else
        memset(out, 0, length);
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    uint8_t number;
    cursor_read(cursor, &number, sizeof number);
    return number;
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    uint32_t number;
    cursor_read(cursor, &number, sizeof number);
    return number;
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    uint64_t number;
    cursor_read(cursor, &number, sizeof number);
    return number;
}

static inline Slice cursor_sized(Cursor *cursor)
{
    return cursor_slice(cursor, cursor_u64(cursor));
}
