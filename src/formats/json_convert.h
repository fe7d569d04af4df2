/* JSON values to SQL values. Thread: any. */
#pragma once

#include "formats/format.h"
#include "types/json_syntax.h"

/* One column's tokens for a run of rows. */
typedef struct TokenColumn {
    const Token *tokens;
    uint32_t first_row, count; /* At most 64 rows. */
} TokenColumn;

/* Sets a column in the rows that have a bit in `good`, the lowest for the first, or rejects them.
 * The other rows may get any value. */
void json_convert_column(TokenColumn tokens, uint64_t good, int column, RowBuilder *rows);
/* Stores the values that are in their type's usual form, and returns a bit for each other row. */
uint64_t json_convert_usual(Type type, TokenColumn column, void *values);
void json_convert(const Token *token, int column, uint32_t row, RowBuilder *rows);
