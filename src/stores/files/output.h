/* Turns packed records into the bytes that a file gains. Thread: any but loop. */
#pragma once

#include "stores/files/files.h"

/* Start from zero. */
typedef struct Output {
    Slice header; /* That the file must have; `data` is NULL if any will do. */
    List(Slice) payloads;
    Buffer bytes;
} Output;

/* Borrows the records. Refuses those that a file cannot hold. */
MUST_CHECK bool output_collect(const FileTopic *topic, Slice packed, Output *out, Error *err);
/* Makes the `bytes` to add to a file of this size. */
MUST_CHECK bool output_frame(const FileTopic *topic, File *file, int64_t size, Output *output,
                             Error *err);
void output_deinit(Output *output);
