#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_grow(Buffer *buffer, size_t extra)
{
    buffer->capacity = MAX(MAX(buffer->capacity * 2, buffer->length + extra), 64);
    buffer->data = memory_resize(buffer->data, buffer->capacity);
}

void buffer_deinit(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    for (size_t room = 64;;) {
        char *end = buffer_reserve(buffer, room);
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->length += length;
            return;
        }
        room = length + 1;
    }
}

void buffer_append_take(Buffer *buffer, Buffer *from)
{
    if (buffer->length == 0) {
        free(buffer->data);
        *buffer = *from;
        *from = (Buffer){0};
        return;
    }
    buffer_append_slice(buffer, buffer_slice(from));
    buffer_deinit(from);
}

void buffer_consume(Buffer *buffer, size_t count)
{
    buffer->length -= count;
    if (buffer->length > 0)
        memmove(buffer->data, buffer->data + count, buffer->length);
}
