/* The text, CSV and binary formats of COPY, as PostgreSQL defines them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/properties.h"
#include "types/time_zone.h"
#include "types/vector.h"

#define MAX_COPY_LINE_SIZE MAX_VALUE_SIZE
/* The signature, no flags and no extension. */
#define COPY_BINARY_HEADER ((Slice){"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19})

/* What to make of a CSV line of delimiters alone. A spreadsheet saves its empty rows so, and
 * PostgreSQL a row of NULLs. */
typedef enum EmptyRows {
    EMPTY_ROWS_REFUSE,
    EMPTY_ROWS_SKIP,
    EMPTY_ROWS_KEEP,
} EmptyRows;

typedef struct CopyFormat {
    bool csv, header;
    char delimiter, quote, escape;
    const char *null_text;
    bool header_match;  /* HEADER MATCH: the header must name the columns. */
    bool header_denied; /* HEADER FALSE was spelled out: a line of column names is data. */
    /* For the CSV record format: a quote within an unquoted field is text, and advice names
     * properties. */
    bool in_records;
    bool skips_spaces; /* Those at the start of a field. */
    bool binary;       /* Then none of the above applies. */
    EmptyRows empty_rows;
} CopyFormat;

/* Reads COPY's options, whose names are in lower case. *out borrows from them. Thread: any. */
MUST_CHECK bool copy_format_from_options(const Properties *options, CopyFormat *out, Error *err);

/* For text and CSV. These append one line, with its newline. Thread: any. */
void copy_write_header(const CopyFormat *format, const Column *columns, int count, Buffer *out);
void copy_write_row(const CopyFormat *format, const Batch *batch, uint32_t row,
                    const TimeZone *zone, Buffer *out);

/* Turns input, cut anywhere, into batches. Errors name the line and column. One thread at a time.
 */
typedef struct CopyReader CopyReader;
typedef bool (*CopyConsumer)(void *context, const Batch *batch, Error *err);

/* Borrows the format and columns. A NULL in a `not_null` column is an error. After a failure the
 * reader can only be destroyed. */
CopyReader *copy_reader_create(const CopyFormat *format, const Column *columns, int count,
                               const TimeZone *zone, CopyConsumer consume, void *context);
void copy_reader_destroy(CopyReader *reader);
MUST_CHECK bool copy_reader_feed(CopyReader *reader, Slice bytes, Error *err);
MUST_CHECK bool copy_reader_finish(CopyReader *reader, Error *err);
