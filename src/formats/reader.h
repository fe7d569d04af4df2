/* Decodes whole records: the value, and the key where something comes from it. That is a
 * tombstone's key columns, the columns that the value leaves out, and the key as one value. Keys
 * that nobody needs are not looked at. One thread at a time. */
#pragma once

#include "formats/half_reader.h"
#include "formats/layout.h"

typedef struct Decoded {
    /* One vector for each of the layout's columns, filled only if it was wanted. A row for each
     * good record, whose index is in `origin_rows`. A changelog's delete is a row of weight -1 that
     * has only its key columns. A change of key is that and then the new row, from one record. */
    Batch batch;
    BadRecords bad;              /* By index. */
    uint32_t skipped_tombstones; /* Those that delete nothing. */
} Decoded;

typedef struct RecordReader RecordReader;

/* Borrows the layout. */
RecordReader *record_reader_create(const RecordLayout *layout);
/* Accepts NULL. */
void record_reader_destroy(RecordReader *reader);
/* How many records one call can take. */
uint32_t record_reader_capacity(const RecordLayout *layout);
/* Columns that are not `wanted` are skipped unconverted. `wanted` has one more entry than there are
 * columns, for the key as one value; if it is set, that is the batch's last column. The result
 * points into the records and the arena. Fails only for want of a schema, with SQLSTATE_PENDING or
 * a transient error: try the same records again later. */
MUST_CHECK bool record_reader_decode(RecordReader *reader, RecordRun run, const bool *wanted,
                                     Arena *arena, Decoded *out, Error *err);
