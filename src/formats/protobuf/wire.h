/* Protobuf's wire format: varints, and fields that are a number, a wire type and a payload.
 * Readers need no padding. They return the place after what they read, or NULL if it is malformed
 * or runs past `end`. Thread: any. */
#pragma once

#include "base/buffer.h"

#define WIRE_MAX_DEPTH 100 /* Of messages and groups, as in the official parsers. */
#define WIRE_MAX_FIELD_NUMBER ((1 << 29) - 1)
#define WIRE_MAX_VARINT_SIZE 10

typedef enum WireType {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
    WIRE_GROUP = 3,
    WIRE_GROUP_END = 4,
    WIRE_FIXED32 = 5,
} WireType;

typedef struct WireField {
    uint32_t number;
    WireType type;
    uint64_t bits;    /* A number, or the length of `data`. */
    const char *data; /* The contents of a sized field or a group. */
} WireField;

static inline Slice wire_bytes(const WireField *field)
{
    return (Slice){field->data, field->bits};
}

static inline int64_t wire_unzigzag(uint64_t bits)
{
    return (int64_t)(bits >> 1 ^ -(bits & 1));
}

static inline uint64_t wire_zigzag(int64_t number)
{
    return (uint64_t)number << 1 ^ -(uint64_t)(number < 0);
}

static ALWAYS_INLINE const char *wire_read_varint(const char *at, const char *end, uint64_t *out)
{
    if (LIKELY(at < end && (int8_t)*at >= 0)) {
        *out = (uint8_t)*at;
        return at + 1;
    }
    uint64_t bits = 0;
    for (int shift = 0; at < end && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*at++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *out = bits;
            return at;
        }
    }
    return NULL;
}

static ALWAYS_INLINE const char *wire_read_fixed(const char *at, const char *end, size_t size,
                                                 uint64_t *out)
{
    if (UNLIKELY((size_t)(end - at) < size))
        return NULL;
    *out = 0;
    memcpy(out, at, size);
    return at + size;
}

static ALWAYS_INLINE const char *wire_read_tag(const char *at, const char *end, WireField *field)
{
    uint64_t tag;
    at = wire_read_varint(at, end, &tag);
    if (UNLIKELY(at == NULL || (tag >> 3) - 1 >= WIRE_MAX_FIELD_NUMBER))
        return NULL;
    *field = (WireField){.number = (uint32_t)(tag >> 3), .type = (WireType)(tag & 7)};
    return at;
}

/* Reads the payload of a field whose type is set, and is not a group. */
static ALWAYS_INLINE const char *wire_read_payload(const char *at, const char *end,
                                                   WireField *field)
{
    if (field->type == WIRE_VARINT)
        return wire_read_varint(at, end, &field->bits);
    if (field->type == WIRE_SIZED) {
        field->data = at = wire_read_varint(at, end, &field->bits);
        return LIKELY(at != NULL && field->bits <= (size_t)(end - at)) ? at + field->bits : NULL;
    }
    if (field->type == WIRE_FIXED64)
        return wire_read_fixed(at, end, sizeof(uint64_t), &field->bits);
    if (field->type == WIRE_FIXED32)
        return wire_read_fixed(at, end, sizeof(uint32_t), &field->bits);
    return NULL;
}

typedef struct WireGroupEnd {
    const char *tag, *after; /* NULL if there is none. */
} WireGroupEnd;

/* Finds the end of the group whose contents begin at `at`. */
WireGroupEnd wire_find_group_end(const char *at, const char *end, uint32_t number);

static ALWAYS_INLINE const char *wire_read_field(const char *at, const char *end, WireField *field)
{
    at = wire_read_tag(at, end, field);
    if (UNLIKELY(at == NULL))
        return NULL;
    if (LIKELY(field->type != WIRE_GROUP))
        return wire_read_payload(at, end, field);
    WireGroupEnd group_end = wire_find_group_end(at, end, field->number);
    field->data = at;
    field->bits = group_end.tag == NULL ? 0 : (uint64_t)(group_end.tag - at);
    return group_end.after;
}

static inline char *wire_print_varint(char *out, uint64_t bits)
{
    for (; bits >= 0x80; bits >>= 7)
        *out++ = (char)(bits | 0x80);
    *out++ = (char)bits;
    return out;
}

static inline void wire_write_varint(uint64_t bits, Buffer *out)
{
    char *room = buffer_reserve(out, WIRE_MAX_VARINT_SIZE);
    out->length += (size_t)(wire_print_varint(room, bits) - room);
}

static inline void wire_write_tag(uint32_t number, WireType type, Buffer *out)
{
    wire_write_varint((uint64_t)number << 3 | type, out);
}

/* Of any type but a group. */
static inline void wire_write_payload(const WireField *field, Buffer *out)
{
    if (field->type == WIRE_FIXED64)
        buffer_append_u64(out, field->bits);
    else if (field->type == WIRE_FIXED32)
        buffer_append_u32(out, (uint32_t)field->bits);
    else
        wire_write_varint(field->bits, out);
    if (field->type == WIRE_SIZED)
        buffer_append_slice(out, wire_bytes(field));
}

/* A sized field or a group whose contents are being appended. */
typedef struct WireOpening {
    uint32_t number;
    WireType type;
    size_t start;
} WireOpening;

WireOpening wire_open(uint32_t number, WireType type, Buffer *out);
void wire_close(WireOpening opening, Buffer *out);
