/* Columns that tell of the records behind a batch, whose origin is a RecordOrigin. Thread: worker.
 */
#pragma once

#include "runtime/dead_letters.h"

static inline const Record *record_behind(const Batch *batch, uint32_t row)
{
    const Record *records = ((const RecordOrigin *)batch->origin)->records;
    return &records[batch->origin_rows == NULL ? row : batch->origin_rows[row]];
}

Vector record_times(const Batch *batch, Arena *arena);
/* One of a scan's extras, from SCAN_RECORD_METADATA down. The batch has the relation's columns. */
MUST_CHECK bool record_column(const Batch *batch, int extra, TypeId type, int64_t now_us,
                              Arena *arena, Vector *out, Error *err);
/* Whether the job will look at the headers of the input's records. */
bool record_headers_are_read(const struct Input *input);
