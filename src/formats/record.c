/* A packed record, little-endian:
 *
 *     u32 flags and value length | i64 timestamp | [u32 length, key] | [u32 length, headers] |
 * value
 *
 * Headers that are only an id go without their length.
 *
 * One load gives the place of the next record when there is neither key nor headers. The files that
 * hold packs carry the version; a reserved flag lets a later form be told from this one. */
#include "formats/record.h"

#define HAS_VALUE (UINT32_C(1) << 28)
#define HAS_KEY (UINT32_C(1) << 29)
#define HAS_HEADERS (UINT32_C(1) << 30)
#define ONLY_ID (UINT32_C(1) << 31) /* Without HAS_HEADERS, it is reserved. */
#define LENGTH_MASK (HAS_VALUE - 1)

/* An id's variant byte, whose top bit is set, swaps places with the top byte of what would be the
 * length of a header's name. */
#define VARIANT_BYTE 8
#define MARKED_BYTE 3

bool record_begins_with_id(Slice headers)
{
    return headers.length >= RECORD_ID_SIZE && (headers.data[MARKED_BYTE] & 0x80) != 0;
}

static void swap_variant(const char *from, char *to)
{
    memcpy(to, from, RECORD_ID_SIZE);
    to[MARKED_BYTE] = from[VARIANT_BYTE];
    to[VARIANT_BYTE] = from[MARKED_BYTE];
}

bool record_id_is_valid(const char *id)
{
    return (id[VARIANT_BYTE] & 0x80) != 0;
}

void record_id_pack(const char *id, char *headers)
{
    swap_variant(id, headers);
}

bool record_id_unpack(Slice headers, char *id)
{
    if (!record_begins_with_id(headers))
        return false;
    swap_variant(headers.data, id);
    return true;
}

static void pack_part(Slice part, Buffer *out)
{
    INVARIANT(part.length <= LENGTH_MASK);
    buffer_append_u32(out, (uint32_t)part.length);
    buffer_append_slice(out, part);
}

void record_pack(const Record *record, Buffer *out)
{
    INVARIANT(record->value.length <= LENGTH_MASK);
    uint32_t head = (record->value.data != NULL ? HAS_VALUE | (uint32_t)record->value.length : 0) |
                    (record->key.data != NULL ? HAS_KEY : 0) |
                    (record->headers.length > 0 ? HAS_HEADERS : 0);
    if (record->headers.length > 0 && !record_has_named_headers(record))
        head |= ONLY_ID;
    buffer_append_u32(out, head);
    buffer_append_u64(out, (uint64_t)record->timestamp_us);
    if (head & HAS_KEY)
        pack_part(record->key, out);
    if (head & ONLY_ID)
        buffer_append(out, record->headers.data, RECORD_ID_SIZE);
    else if (head & HAS_HEADERS)
        pack_part(record->headers, out);
    if (head & HAS_VALUE)
        buffer_append_slice(out, record->value);
}

static ALWAYS_INLINE Slice unpack_part(Cursor *cursor, bool present)
{
    return present ? cursor_slice(cursor, cursor_u32(cursor)) : (Slice){0};
}

bool record_unpack(Cursor *cursor, Record *out)
{
    if (cursor->rest.length == 0)
        return false;
    Cursor at = *cursor; /* A copy stays in registers. */
    uint32_t head = cursor_u32(&at);
    out->timestamp_us = (int64_t)cursor_u64(&at);
    out->offset = 0;
    out->key = unpack_part(&at, head & HAS_KEY);
    out->headers =
        head & ONLY_ID ? cursor_slice(&at, RECORD_ID_SIZE) : unpack_part(&at, head & HAS_HEADERS);
    out->value = head & HAS_VALUE ? cursor_slice(&at, head & LENGTH_MASK) : (Slice){0};
    if (UNLIKELY((head & (ONLY_ID | HAS_HEADERS)) == ONLY_ID))
        at = (Cursor){.rest = {"", 0}, .overrun = true};
    *cursor = at;
    return !at.overrun;
}

void records_stamp(char *packed, size_t length, int64_t time_us)
{
    Cursor cursor = {{packed, length}};
    Record record;
    for (char *at = packed; record_unpack(&cursor, &record);
         at = packed + length - cursor.rest.length)
        if (record.timestamp_us == RECORD_UNSTAMPED)
            memcpy(at + sizeof(uint32_t), &time_us, sizeof time_us);
}

/* A packed header: u32 length, name | u32 length or NULL_HEADER, value */
#define NULL_HEADER UINT32_MAX

void record_header_pack(RecordHeader header, Buffer *out)
{
    pack_part(header.name, out);
    if (header.value.data != NULL)
        pack_part(header.value, out);
    else
        buffer_append_u32(out, NULL_HEADER);
}

bool record_header_unpack(Cursor *cursor, RecordHeader *out)
{
    if (record_begins_with_id(cursor->rest))
        cursor_slice(cursor, RECORD_ID_SIZE);
    if (cursor->rest.length == 0)
        return false;
    out->name = unpack_part(cursor, true);
    uint32_t length = cursor_u32(cursor);
    out->value = length == NULL_HEADER ? (Slice){0} : cursor_slice(cursor, length);
    return !cursor->overrun;
}

Slice record_header_find(const Record *record, Slice name)
{
    Slice found = {0};
    RecordHeader header;
    for (Cursor cursor = {record->headers}; record_header_unpack(&cursor, &header);)
        if (slice_equals(header.name, name))
            found = header.value;
    return found;
}
