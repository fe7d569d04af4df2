/* Avro's binary encoding. Every length and count is checked before it is used. Thread: any. */
#pragma once

#include "formats/avro/schema.h"
#include "types/blocks.h"

/* A value may take no bytes at all, so each one that is visited burns a unit of fuel, and a payload
 * gets fuel by its length. That bounds time and memory, whatever the schema and the counts say. */
#define AVRO_FUEL_PER_BYTE 16
#define AVRO_FUEL_AT_LEAST 8192

typedef struct AvroInput {
    const char *at, *end;
    int64_t fuel;
    int16_t depth;
    bool is_cut_short; /* A read failed for want of more bytes. */
    uint32_t row;      /* The caller's. */
} AvroInput;

static inline AvroInput avro_input(Slice bytes)
{
    return (AvroInput){bytes.data, bytes.data + bytes.length,
                       AVRO_FUEL_AT_LEAST + AVRO_FUEL_PER_BYTE * (int64_t)bytes.length};
}

static inline size_t avro_left(const AvroInput *in)
{
    return (size_t)(in->end - in->at);
}

/* Sets the error for bytes that are not Avro, and returns false. */
static inline bool avro_malformed(const char *cause, Error *err)
{
    return error_set(err, SQLSTATE_INVALID_BINARY, "invalid Avro: %s", cause);
}

/* Of a BOOLEAN, a FLOAT or a DOUBLE. */
static inline size_t avro_width(AvroKind kind)
{
    return kind == AVRO_BOOLEAN ? 1 : kind == AVRO_FLOAT ? sizeof(float) : sizeof(double);
}

MUST_CHECK bool avro_read_long(AvroInput *in, int64_t *out, Error *err);
MUST_CHECK bool avro_read_fixed(AvroInput *in, size_t size, Slice *out, Error *err);
MUST_CHECK bool avro_read_sized(AvroInput *in, Slice *out, Error *err);
/* Of BYTES, a STRING or a FIXED. Text is not checked. */
MUST_CHECK bool avro_read_bytes(AvroInput *in, const AvroType *type, Slice *out, Error *err);
/* The number of a union's branch, or of an enum's symbol. */
MUST_CHECK bool avro_read_index(AvroInput *in, const AvroType *type, size_t *out, Error *err);

/* Goes through the items of an array or a map, block after block. Start from zero. */
typedef struct AvroItems {
    int64_t left;
    bool ended; /* After a failure it stays false. */
} AvroItems;

/* Whether another item follows. */
MUST_CHECK bool avro_next_item(AvroInput *in, AvroItems *items, Error *err);

/* Call it before each value of a walk that follows the schema, and lower `depth` after it. */
MUST_CHECK bool avro_enter(AvroInput *in, Error *err);
MUST_CHECK bool avro_skip(AvroInput *in, const AvroType *type, Error *err);

/* The same as avro_read_long(), without a branch, for a number of up to eight bytes that padding
 * follows. False for any other; `at` may then have moved. */
static ALWAYS_INLINE bool avro_read_usual_long(const char **at, const char *end, int64_t *out)
{
    uint64_t word = load_word(*at), stops = ~word & EACH_BYTE(0x80);
    if (UNLIKELY(stops == 0))
        return false;
    *at += first_set_byte(stops) + 1;
    word &= (stops ^ (stops - 1)) & EACH_BYTE(0x7f);
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    word = (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
    *out = (int64_t)(word >> 1 ^ -(word & 1));
    return LIKELY(*at <= end);
}

/* From the four or eight bytes of a FLOAT or a DOUBLE. */
static ALWAYS_INLINE double avro_load_float(const char *at, size_t size)
{
    float narrow;
    double wide;
    memcpy(size == sizeof narrow ? (void *)&narrow : (void *)&wide, at, size);
    return size == sizeof narrow ? narrow : wide;
}

static inline void avro_write_long(int64_t number, Buffer *out)
{
    char *at = buffer_reserve(out, 10);
    uint64_t bits = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    out->length = (size_t)(at - out->data);
}

static inline void avro_write_sized(Slice bytes, Buffer *out)
{
    avro_write_long((int64_t)bytes.length, out);
    buffer_append_slice(out, bytes);
}

static inline void avro_write_float(AvroKind kind, double number, Buffer *out)
{
    if (kind == AVRO_FLOAT)
        buffer_append(out, &(float){(float)number}, sizeof(float));
    else
        buffer_append(out, &number, sizeof number);
}
