/* A row's chain of changes: a JSON array, to which each traced query adds an entry for every field
 * that it adds, replaces or removes. Fields are matched by name, and compared as JSON. Thread: any.
 */
#pragma once

#include "base/buffer.h"
#include "formats/layout.h"

typedef struct ChainRow {
    const RecordLayout *layout;
    const Vector *columns; /* Begin with the layout's. */
    uint32_t row;
} ChainRow;

typedef struct ChainStep {
    const char *query;
    int64_t at_us;
} ChainStep;

/* The chain in a header's value. One that is absent, or no JSON array, is empty. */
Slice change_chain_read(Slice header);
/* Appends a basis: a row as a query read it, with its chain. Only `is_read` columns have values. */
void change_chain_pack_basis(Slice chain, ChainRow row, const bool *is_read, Buffer *out);
/* Appends the basis's chain, and in it how the row differs. An empty basis has no fields. */
void change_chain_extend(Slice basis, ChainRow row, ChainStep step, Buffer *out);
