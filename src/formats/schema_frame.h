/* Confluent's frame, by which a key or value names its schema in the registry: a zero byte and a
 * big-endian id before the payload, or an id or GUID in a header of the record. For Protobuf, the
 * path to a message follows either. Thread: any. */
#pragma once

#include "formats/format.h"

#define SCHEMA_FRAME_SIZE 5
#define SCHEMA_GUID_SIZE 16

typedef struct SchemaFrame {
    Slice name; /* As it was written, with its path; empty if there is no frame. */
    Slice payload;
} SchemaFrame;

/* Whether the bytes begin as a frame does, which no JSON text or Protobuf message can. */
static inline bool schema_frame_begins(Slice bytes)
{
    return bytes.length >= SCHEMA_FRAME_SIZE && bytes.data[0] == 0;
}

/* Finds the frame of a record's key or value, which are `bytes`. Fails if it is malformed, or if
 * it is missing and the layout cannot do without. */
MUST_CHECK bool schema_frame_read(const Layout *layout, const Record *record, Slice bytes,
                                  SchemaFrame *out, Error *err);
/* Never waits: see schema_registry_by_id(). */
MUST_CHECK bool schema_frame_resolve(const Layout *layout, Slice name, WriterSchema *out,
                                     Error *err);
/* Appends nothing unless the encoding's schema is a registered one. */
void schema_frame_write(const Encoding *encoding, Buffer *out);
