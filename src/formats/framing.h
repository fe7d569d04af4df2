/* How a format lays records out in a file: a header, which may be empty, and then frames. A frame
 * holds any number of records, and is read whole or not at all. Thread: any. */
#pragma once

#include "formats/format.h"

/* The store refuses a longer header or frame. */
#define MAX_FRAME_SIZE (64 * MIB)

/* Of a topic: the name of the format whose framing its files have, beside that format's options.
 * Without it, a record is a line. */
#define FRAMING_PROPERTY "file.format"

/* Among the records packed for a file, one with no value but a header of this name says what the
 * file must begin with for those after it. So pending output needs nothing else to be written. */
#define FILE_HEADER_NAME "file header"

/* What is known of one file. */
typedef struct FramedFile {
    Properties options; /* The format's. */
    Slice header;
} FramedFile;

typedef List(Record) RecordList;

typedef struct Framing {
    const char *extension;      /* Of the files that a sink makes: "avro". */
    bool is_text;               /* Its last frame may lack its end, and places are named by line. */
    const char *const *options; /* The names of those that it heeds, and then NULL; or NULL. */

    /* Given a file's first bytes, sets *length to its header's, or to SIZE_MAX if that goes on
     * beyond them. Fails if it is not such a file. NULL if there is never a header. */
    bool (*measure_header)(const FramedFile *file, Slice bytes, size_t *length, Error *err);
    /* Given bytes that begin with a frame, sets *length to that of all the whole frames among them,
     * which may be 0. Fails if they are damaged. */
    bool (*measure)(const FramedFile *file, Slice bytes, size_t *length, Error *err);
    /* Adds the records of whole frames, which RECORD_PADDING bytes follow, as they must each value.
     * Sets only `value`, and `offset`: a place within the record's frame, counted from the start of
     * `frames`, that never falls. */
    bool (*split)(const FramedFile *file, Slice frames, Arena *arena, RecordList *out, Error *err);

    /* Appends the header of a new file, the same bytes each time. NULL if there is none. */
    bool (*write_header)(const Layout *layout, Buffer *out, Error *err);
    /* Appends frames that hold these payloads, for a file that has the header above. */
    void (*write)(const FramedFile *file, const Slice *payloads, size_t count, Buffer *out);
} Framing;

/* A `write` that ends each payload with a newline. */
static inline void framing_write_lines(const FramedFile *file UNUSED, const Slice *payloads,
                                       size_t count, Buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_slice(out, payloads[i]);
        buffer_append_byte(out, '\n');
    }
}

static inline Slice without_byte_order_mark(Slice bytes)
{
    size_t length = strlen(BYTE_ORDER_MARK);
    return slice_starts_with(bytes, slice_of(BYTE_ORDER_MARK))
               ? (Slice){bytes.data + length, bytes.length - length}
               : bytes;
}
