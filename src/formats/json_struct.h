/* JSON objects to a STRUCT column, from the tokens that a chunk's scanner found within them.
 * One thread at a time. */
#pragma once

#include "formats/json_convert.h"
#include "formats/json_scan.h"

/* Sets those of the `good` rows that it can, and returns a bit for each. What is left, whatever the
 * reason, is for json_convert_column(). */
uint64_t json_convert_structs(ChunkScanner *chunk, int column, uint64_t good, Slice *values,
                              Arena *arena);
