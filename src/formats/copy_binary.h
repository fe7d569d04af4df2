/* Cuts COPY's binary format into rows of fields. It is a header; then for each row its count of
 * fields, and each field after its size; then a count of -1. One thread at a time. */
#pragma once

#include "formats/copy_split.h"

/* A zeroed one is ready. */
typedef struct RowSplitter {
    Buffer input;
    size_t start; /* Of the unfinished row. */
    bool saw_header, saw_trailer;
    int64_t row_number; /* Of the latest row. */
} RowSplitter;

void row_splitter_deinit(RowSplitter *splitter);
void row_splitter_add(RowSplitter *splitter, Slice bytes);
/* Replaces `fields` with the next whole row's, valid until more is added, or sets *found to false.
 * `at_end` says that no more input will come. */
MUST_CHECK bool row_splitter_next(RowSplitter *splitter, int field_count, bool at_end,
                                  CopyFields *fields, bool *found, Error *err);
