/* Decodes whole records: the value by its format, and the key where something comes from it. That
 * is a tombstone's key columns, the columns that the value leaves out, and the key as one value.
 * Keys that nobody needs are not looked at. One thread at a time. */
#pragma once

#include "formats/format.h"

typedef struct RecordReader RecordReader;

/* Borrows the layout. */
RecordReader *record_reader_create(const Format *format, const RecordLayout *layout);
/* Accepts NULL. */
void record_reader_destroy(RecordReader *reader);
/* As Format.decode, but a tombstone has its key columns. `wanted` has one more entry than there are
 * columns, for the key as one value; if it is set, that is the batch's last column. */
void record_reader_decode(RecordReader *reader, const Record *records, uint32_t count,
                          const bool *wanted, Arena *arena, Decoded *out);
