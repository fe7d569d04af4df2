/* Cuts COPY's input into lines, and a line into fields. Each byte is searched once, however the
 * input arrives. One thread at a time. */
#pragma once

#include "formats/copy.h"

/* Start from `(LineSplitter){.format = format}`. */
typedef struct LineSplitter {
    const CopyFormat *format;
    Buffer input;
    size_t start, searched; /* Of the unfinished line, and how far it has no end. */
    bool in_quotes;
    bool saw_newline;     /* Until one ends a line, a carriage return alone may. */
    int64_t lines_before; /* Line breaks before `start`, those within values too. */
    int64_t inner_breaks; /* Those from `start` to `searched`. */
    int64_t line_number;  /* Where the latest line, or the fault, begins. */
} LineSplitter;

void line_splitter_deinit(LineSplitter *splitter);
void line_splitter_add(LineSplitter *splitter, Slice bytes);
/* The next whole line without its ending, valid until more is added. Its `data` is NULL if there is
 * none. `at_end` says that no more input will come. */
MUST_CHECK bool line_splitter_next(LineSplitter *splitter, bool at_end, Slice *line, Error *err);

/* A field's `data` is NULL if it stands for NULL. */
typedef List(Slice) CopyFields;

/* Replaces `fields`, a heap list, with text in the arena. Stops after MAX_COLUMNS + 1 of them. */
MUST_CHECK bool copy_split_fields(const CopyFormat *format, Slice line, Arena *arena,
                                  CopyFields *fields, Error *err);
