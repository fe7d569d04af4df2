/* Checks the syntax of a chunk of records, and notes where each column's value lies.
 * One thread at a time. */
#pragma once

#include "formats/json.h"
#include "formats/json_fields.h"

_Static_assert(STRING_STRIDE <= RECORD_PADDING, "a stride may start at the end of a record");

/* Few enough to stay in the first-level cache, and to have a bit each in a word. */
#define CHUNK_ROWS 64

typedef Token ColumnTokens[CHUNK_ROWS];

typedef struct InnerScanner InnerScanner;

typedef struct ChunkScanner {
    InstructionSet instructions;
    Scanner scanner;
    int column_count;
    ColumnTokens *tokens;           /* For each column, then one that takes all other fields. */
    uint64_t failed;                /* A bit for each row that is malformed, or holds no column. */
    SyntaxFault faults[CHUNK_ROWS]; /* Of failed rows; without a cause if well-formed. */
    InnerScanner **inner; /* As `tokens`. Each is NULL until its column has met objects. */
    const char **closes;  /* NULL unless this is one of those: where each row's scan has ended. */
    FieldTable fields;
} ChunkScanner;

/* For the objects in a STRUCT column. It leaves out any that it finds unusual. */
struct InnerScanner {
    Layout layout;
    uint64_t scanned; /* A bit for each row of this chunk that has these two, and its tokens. */
    const char *starts[CHUNK_ROWS], *closes[CHUNK_ROWS];
    bool is_cleared; /* For this chunk. */
    Arena scratch;   /* For whoever converts the tokens. */
    ChunkScanner chunk;
};

/* The scanner must not move afterwards. */
void chunk_scanner_init(ChunkScanner *chunk, const Layout *layout, InstructionSet instructions);
void chunk_scanner_deinit(ChunkScanner *chunk);
/* Fills in `tokens`, passing over a text whose `data` is NULL, and a schema registry's frame. The
 * texts are the rows from `first_row` on; those that fail are rejected. Returns a bit for each
 * that was read. */
uint64_t chunk_scanner_read(ChunkScanner *chunk, const Slice *texts, uint32_t count,
                            RowBuilder *rows, uint32_t first_row);
