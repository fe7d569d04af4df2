/* Checks the syntax of a chunk of records, and notes where each column's value lies.
 * One thread at a time. */
#pragma once

#include "formats/json.h"
#include "formats/json_fields.h"

_Static_assert(STRING_STRIDE <= RECORD_PADDING, "a stride may start at the end of a record");

/* Few enough to stay in the first-level cache, and to have a bit each in a word. */
#define CHUNK_ROWS 64

typedef Token ColumnTokens[CHUNK_ROWS];

typedef struct ChunkScanner {
    InstructionSet instructions;
    Scanner scanner;
    ColumnTokens *tokens;           /* For each column, then one that takes all other fields. */
    uint64_t failed;                /* A bit for each row that is malformed, or holds no column. */
    SyntaxFault faults[CHUNK_ROWS]; /* Of failed rows; without a cause if well-formed. */
    FieldTable fields;
} ChunkScanner;

/* The scanner must not move afterwards. */
void chunk_scanner_init(ChunkScanner *chunk, const Layout *layout, InstructionSet instructions);
void chunk_scanner_deinit(ChunkScanner *chunk);
/* Fills in `tokens`, passing over a text whose `data` is NULL, and a schema registry's frame. The
 * texts are the rows from `first_row` on; those that fail are rejected. Returns a bit for each
 * that was read. */
uint64_t chunk_scanner_read(ChunkScanner *chunk, const Slice *texts, uint32_t count,
                            RowBuilder *rows, uint32_t first_row);
