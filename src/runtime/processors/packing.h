/* Turns a processor's input rows into parcels, and a parcel's answers into output rows.
 *
 * The stored form of a parcel, which checkpoints hold, is a header; the JSON lines; and if columns
 * are carried past the program, a 32-bit place for each row and then those rows (row.h).
 * Thread: worker. */
#pragma once

#include "runtime/processors/process_operator.h"

typedef struct ParcelHeader {
    int64_t watermark_us; /* The input's, before the step that brought the rows. */
    uint64_t lines_size;
    uint32_t count, closes;
} ParcelHeader;

static inline ParcelHeader parcel_header(const char *stored)
{
    ParcelHeader header;
    memcpy(&header, stored, sizeof header);
    return header;
}

/* Appends one parcel or more to the lane's. */
MUST_CHECK bool packing_pack(ProcessOperator *self, Lane *lane, const Batch *batch, Error *err);
/* With a copy of the stored form. */
Parcel *packing_load(Slice stored);
void packing_close(Parcel *parcel);
/* Emits the answers, and rejects the rows that were given up and the answers that do not fit. */
MUST_CHECK bool packing_emit(ProcessOperator *self, Lane *lane, const Parcel *parcel, Error *err);
