/* A growing run of bytes on the heap. A zeroed Buffer is empty and ready. One thread at a time. */
#pragma once

#include "base/slice.h"

typedef struct Buffer {
    char *data;
    size_t length, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);
void buffer_deinit(Buffer *buffer);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Moves all of `from` to the end of `buffer`, without copying if `buffer` is empty. */
void buffer_append_take(Buffer *buffer, Buffer *from);
/* Drops the first `count` bytes. */
void buffer_consume(Buffer *buffer, size_t count);

/* Room for `extra` more bytes; the caller adds what it used to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra)
{
    if (UNLIKELY(buffer->data == NULL || extra > buffer->capacity - buffer->length))
        buffer_grow(buffer, extra);
    return buffer->data + buffer->length;
}

/* Adds `extra` bytes for the caller to fill. */
static inline char *buffer_extend(Buffer *buffer, size_t extra)
{
    char *room = buffer_reserve(buffer, extra);
    buffer->length += extra;
    return room;
}

static inline void buffer_append(Buffer *buffer, const void *data, size_t length)
{
    if (length > 0)
        memcpy(buffer_extend(buffer, length), data, length);
}

static inline void buffer_append_slice(Buffer *buffer, Slice slice)
{
    buffer_append(buffer, slice.data, slice.length);
}

static inline void buffer_append_text(Buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_append_byte(Buffer *buffer, char byte)
{
    *buffer_extend(buffer, 1) = byte;
}

/* Stored formats are little-endian, as the machine is. cursor.h reads these three back. */
static inline void buffer_append_u32(Buffer *buffer, uint32_t number)
{
    buffer_append(buffer, &number, sizeof number);
}

static inline void buffer_append_u64(Buffer *buffer, uint64_t number)
{
    buffer_append(buffer, &number, sizeof number);
}

static inline void buffer_append_sized(Buffer *buffer, Slice slice)
{
    buffer_append_u64(buffer, slice.length);
    buffer_append_slice(buffer, slice);
}

static inline Slice buffer_slice(const Buffer *buffer)
{
    return (Slice){buffer->data, buffer->length};
}

/* The contents with a terminator, valid until the next change. */
static inline const char *buffer_text(Buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}
