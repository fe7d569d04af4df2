/* Records, as every store holds them, and the one way to pack them into bytes. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#define MAX_RECORD_SIZE (16 * MIB)
/* This many bytes may be read past the end of any key or value that a store hands out. */
#define RECORD_PADDING 64
/* Some editors begin UTF-8 text with this. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* In place of a timestamp, for the local log, which gives the record the time of its commit. */
#define RECORD_UNSTAMPED INT64_MIN

typedef struct Record {
    Slice key;     /* `data` is NULL if there is none. */
    Slice value;   /* `data` is NULL for a tombstone. */
    Slice headers; /* Packed, one after another. */
    int64_t timestamp_us;
    int64_t offset; /* Set by the store that reads it. */
} Record;

/* Packed records are self-delimiting, so packs join by concatenation. The local log and the
 * pending output in checkpoints both store this form. */
void record_pack(const Record *record, Buffer *out);
/* The next record, pointing into the cursor's bytes. False at the end, or with `overrun` set. */
bool record_unpack(Cursor *cursor, Record *out);
/* Gives this time to the records of a pack that are RECORD_UNSTAMPED. */
void records_stamp(char *packed, size_t length, int64_t time_us);

typedef struct RecordHeader {
    Slice name;
    Slice value; /* `data` is NULL for a null. */
} RecordHeader;

void record_header_pack(RecordHeader header, Buffer *out);
/* As record_unpack(), over a record's `headers`. A name may come more than once. */
bool record_header_unpack(Cursor *cursor, RecordHeader *out);
/* The value of the last header of that name. `data` is NULL if there is none, or it is null. */
Slice record_header_find(const Record *record, Slice name);

/* In the local log, the headers may begin with an event's id, in a short form that the calls above
 * pass over. An id is a UUID of RFC 9562's variant. */
#define RECORD_ID_SIZE 16

bool record_id_is_valid(const char *id);
bool record_begins_with_id(Slice headers);
void record_id_pack(const char *id, char *headers);
/* False if they begin with none. */
bool record_id_unpack(Slice headers, char *id);

/* Whether its headers are more than an id. */
static inline bool record_has_named_headers(const Record *record)
{
    return record->headers.length > 0 &&
           !(record->headers.length == RECORD_ID_SIZE && record_begins_with_id(record->headers));
}

/* Fetches the start of a key or value. The processor cannot foresee hops between records. */
static ALWAYS_INLINE void payload_prefetch(Slice payload)
{
    const size_t line_size = 64, lines = 4;
    for (size_t i = 0; payload.data != NULL && i < lines; i++)
        __builtin_prefetch(payload.data + MIN(i * line_size, payload.length));
}
