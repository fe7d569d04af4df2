/* Encodes rows as whole records. Stores partition and compact by a key's bytes, so equal keys get
 * equal bytes. Thread: any, and several at once. */
#pragma once

#include "formats/layout.h"

typedef struct RecordWriter RecordWriter;

/* Borrows what the layout points to. Fails if the columns do not suit its formats or schemas. */
MUST_CHECK const RecordWriter *record_writer_create(const RecordLayout *layout, Arena *arena,
                                                    Error *err);
/* Packs a record for each row of the batch, whose first columns are the layout's. A row of
 * negative weight becomes a delete; unless `keyed`, one of weight n becomes n records. Fails on a
 * value that the format cannot hold, a record over MAX_RECORD_SIZE, or a `keyed` one without a key,
 * naming it in *failed_row; the rows before it stay packed. */
MUST_CHECK bool record_writer_encode(const RecordWriter *writer, const Batch *batch,
                                     const int64_t *timestamps_us, Buffer *out,
                                     uint32_t *failed_row, Error *err);
/* The same, with each row's packed headers. `headers` may be NULL. */
MUST_CHECK bool record_writer_encode_headed(const RecordWriter *writer, const Batch *batch,
                                            const int64_t *timestamps_us, const Slice *headers,
                                            Buffer *out, uint32_t *failed_row, Error *err);
