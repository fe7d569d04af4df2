/* Shortcuts take the usual form of a usual field from the wire straight to its vector, or pass over
 * it. One that meets anything else gives up, and the record is read the general way, so none has to
 * name a fault. They rely on RECORD_PADDING, and may stop a little past `end`: the caller checks.
 */
#pragma once

#include "formats/protobuf/binding.h"
#include "types/blocks.h"
#include "types/datetime.h"
#include "types/text.h"

typedef enum ShortcutKind {
    SHORTCUT_NONE,
    SHORTCUT_SKIP_VARINT,
    SHORTCUT_SKIP_SIZED,
    SHORTCUT_INT64,
    SHORTCUT_INT32,
    SHORTCUT_UINT64,
    SHORTCUT_UINT32,
    SHORTCUT_SINT64,
    SHORTCUT_FIXED64,
    SHORTCUT_BOOLEAN,
    SHORTCUT_BYTES,
    SHORTCUT_TEXT,
    SHORTCUT_EPOCH_MS,
    SHORTCUT_TIMESTAMP,
} ShortcutKind;

typedef struct Shortcut {
    ShortcutKind kind;
    uint32_t unit_ns; /* TIMESTAMP: what the column counts in. */
    uint64_t bit;     /* Stands for its column in a set. */
    void *values;
} Shortcut;

/* For a column. Sets only the kind and the unit. */
Shortcut shortcut_choose(const Binding *part);

/* Has no branch on the length of a varint of two to eight bytes, which is hard to predict. */
static ALWAYS_INLINE const char *shortcut_varint(const char *at, uint64_t *out)
{
    uint64_t word = load_word(at), stops = ~word & EACH_BYTE(0x80);
    if (UNLIKELY(stops == 0))
        return wire_read_varint(at, at + WIRE_MAX_VARINT_SIZE, out);
    word &= (stops ^ (stops - 1)) & EACH_BYTE(0x7f);
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    *out = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    return at + first_set_byte(stops) + 1;
}

static ALWAYS_INLINE const char *shortcut_sized(const char *at, const char *end, Slice *out)
{
    uint64_t length = (uint8_t)*at;
    at = LIKELY(length < 0x80) ? at + 1 : shortcut_varint(at, &length);
    if (UNLIKELY(at == NULL || at > end || length > (size_t)(end - at)))
        return NULL;
    *out = (Slice){at, length};
    return at + length;
}

/* Seconds and then nanoseconds, if there are any, in whole units. */
static ALWAYS_INLINE bool shortcut_timestamp(Slice bytes, uint32_t unit_ns, int64_t *us)
{
    const char *at = bytes.data, *end = at + bytes.length;
    uint64_t seconds = 0, nanos = 0;
    if (at < end && *at == (1 << 3 | WIRE_VARINT))
        at = shortcut_varint(at + 1, &seconds);
    if (at != NULL && at < end && *at == (2 << 3 | WIRE_VARINT))
        at = shortcut_varint(at + 1, &nanos);
    *us = (int64_t)(seconds * US_PER_SECOND + (uint32_t)nanos / 1000);
    return at == end && seconds <= TIMESTAMP_MAX / US_PER_SECOND && nanos < 1000000000 &&
           (uint32_t)nanos % unit_ns == 0;
}

/* Reads the payload at `at`. Returns the place after it, or NULL to give up. */
static ALWAYS_INLINE const char *shortcut_take(const Shortcut *shortcut, const char *at,
                                               const char *end, uint32_t row, Error *scratch)
{
    int64_t *numbers = shortcut->values;
    Slice *texts = shortcut->values, bytes;
    uint64_t bits = 0;
    switch (shortcut->kind) {
    case SHORTCUT_SKIP_VARINT:
        return shortcut_varint(at, &bits);
    case SHORTCUT_SKIP_SIZED:
        return shortcut_sized(at, end, &bytes);
    case SHORTCUT_INT64:
        return shortcut_varint(at, (uint64_t *)&numbers[row]);
    case SHORTCUT_INT32:
        at = shortcut_varint(at, &bits);
        numbers[row] = (int32_t)bits;
        return at;
    case SHORTCUT_UINT64:
        at = shortcut_varint(at, &bits);
        numbers[row] = (int64_t)bits;
        return bits <= INT64_MAX ? at : NULL;
    case SHORTCUT_UINT32:
        at = shortcut_varint(at, &bits);
        numbers[row] = (uint32_t)bits;
        return at;
    case SHORTCUT_SINT64:
        at = shortcut_varint(at, &bits);
        numbers[row] = wire_unzigzag(bits);
        return at;
    case SHORTCUT_FIXED64:
        memcpy(&numbers[row], at, sizeof bits);
        return at + sizeof bits;
    case SHORTCUT_BOOLEAN:
        at = shortcut_varint(at, &bits);
        ((uint8_t *)shortcut->values)[row] = bits != 0;
        return at;
    case SHORTCUT_BYTES:
        return shortcut_sized(at, end, &texts[row]);
    case SHORTCUT_TEXT:
        if (UNLIKELY((at = shortcut_sized(at, end, &bytes)) == NULL))
            return NULL;
        texts[row] = bytes;
        return LIKELY(is_plain_ascii(bytes)) || text_check_encoding(bytes, scratch) ? at : NULL;
    case SHORTCUT_EPOCH_MS:
        at = shortcut_varint(at, &bits);
        return timestamp_from_epoch((int64_t)bits, &numbers[row]) ? at : NULL;
    case SHORTCUT_TIMESTAMP:
        at = shortcut_sized(at, end, &bytes);
        return at != NULL && shortcut_timestamp(bytes, shortcut->unit_ns, &numbers[row]) ? at
                                                                                         : NULL;
    default:
        return NULL;
    }
}
