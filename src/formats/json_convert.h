/* JSON values to SQL values. Thread: any. */
#pragma once

#include "formats/format.h"
#include "types/json_syntax.h"

/* One column's tokens for a run of rows. */
typedef struct TokenColumn {
    const Token *tokens;
    uint32_t first_row, count; /* At most 64 rows. */
} TokenColumn;

/* Stores the values that are in their type's usual form, and returns a bit for each of the other
 * rows, the lowest for the first. json_convert() gives the same values, more slowly. */
uint64_t json_convert_usual(Type type, TokenColumn column, void *values);
/* *out points into the record or the arena. A failure fills in all of *bad but its index. */
MUST_CHECK bool json_convert(const Column *column, const Token *token, Arena *arena, Value *out,
                             BadRecord *bad);
