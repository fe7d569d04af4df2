/* The Postgres protocol's framing: big-endian numbers, terminated strings, and messages that are a
 * type byte and a length which counts itself. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

#include <endian.h>

#define WIRE_HEADER_SIZE 5
#define WIRE_NULL_LENGTH UINT32_MAX

static inline uint32_t wire_load_u32(const char *at)
{
    uint32_t number;
    memcpy(&number, at, sizeof number);
    return be32toh(number);
}

static inline void wire_store_u32(char *at, uint32_t number)
{
    number = htobe32(number);
    memcpy(at, &number, sizeof number);
}

static inline uint16_t wire_get_u16(Cursor *in)
{
    uint16_t number;
    cursor_read(in, &number, sizeof number);
    return be16toh(number);
}

static inline uint32_t wire_get_u32(Cursor *in)
{
    return be32toh(cursor_u32(in));
}

/* Borrowed from the message; empty after an overrun. */
static inline const char *wire_get_text(Cursor *in)
{
    return cursor_slice(in, strnlen(in->rest.data, in->rest.length) + 1).data;
}

/* Checks that the message held exactly what was read. */
static inline MUST_CHECK bool wire_get_end(const Cursor *in, Error *err)
{
    return (!in->overrun && in->rest.length == 0) ||
           error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid message format");
}

static inline void wire_put_u16(Buffer *out, uint16_t number)
{
    number = htobe16(number);
    buffer_append(out, &number, sizeof number);
}

static inline void wire_put_u32(Buffer *out, uint32_t number)
{
    wire_store_u32(buffer_extend(out, sizeof number), number);
}

static inline void wire_put_text(Buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text) + 1);
}

/* Starts a message, and returns what wire_end() needs to fill in its length. */
static inline size_t wire_begin(Buffer *out, char type)
{
    *buffer_extend(out, WIRE_HEADER_SIZE) = type;
    return out->length - sizeof(uint32_t);
}

static inline void wire_end(Buffer *out, size_t length_at)
{
    wire_store_u32(out->data + length_at, (uint32_t)(out->length - length_at));
}
