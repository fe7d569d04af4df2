/* What the JSON functions share. They walk a document's text, and never build a tree. */
#pragma once

#include "functions/kernel.h"
#include "types/json_value.h"

/* Both give a token of TOKEN_ABSENT if there is no such part. Of equal names the last counts, and a
 * negative index counts from the end. */
Token json_member(const Token *object, Slice name, Arena *arena);
Token json_element(const Token *array, int64_t index);
/* Returns a token as the call's type: as it is for JSON, and with a string unquoted for VARCHAR. */
MUST_CHECK bool row_token(Row *row, const Token *token);
