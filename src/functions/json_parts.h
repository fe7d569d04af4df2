/* JSON objects and arrays taken apart into lists. Thread: any. */
#pragma once

#include "base/list.h"
#include "functions/kernel.h"
#include "types/json_syntax.h"

typedef struct JsonPart {
    Slice name;  /* Unquoted; a member's only. */
    Token value; /* Points into the document. */
} JsonPart;

typedef List(JsonPart) JsonParts;

/* Appends an object's members or an array's elements; a scalar has none. */
MUST_CHECK bool json_parts_read(Row *row, const Token *container, JsonParts *out);
/* Leaves members as PostgreSQL's jsonb keeps them: the last of each name, shorter names first. */
void json_parts_settle(JsonParts *members, Arena *arena);
