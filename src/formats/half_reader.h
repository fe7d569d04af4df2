/* Decodes the keys or the values of records: takes off their frames, and hands each run of them to
 * the decoder for the schema that wrote it. One thread at a time. */
#pragma once

#include "formats/format.h"

/* At most BATCH_ROWS records of one partition. */
typedef struct RecordRun {
    const Record *records;
    uint32_t count;
    Slice file_header; /* Of the file that they are in (framing.h), or empty. */
} RecordRun;

/* Start from `(HalfReader){layout}`, and do not move it once it is used. */
typedef struct HalfReader {
    Layout layout;
    List(struct KnownWriter *) writers; /* The last used comes last. */
} HalfReader;

void half_reader_deinit(HalfReader *reader);
/* `payloads` has each record's key or value, or a NULL `data` to pass over it, and is overwritten.
 * Fails, as a whole, only for want of a schema that may yet come. */
MUST_CHECK bool half_reader_decode(HalfReader *reader, RecordRun run, Slice *payloads,
                                   RowBuilder *rows, Error *err);
