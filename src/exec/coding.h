/* Between batches and the stored forms of row.h and key.h, for the shapes that plans have.
 * Thread: any. */
#pragma once

#include "sql/plan.h"
#include "state/key_map.h"
#include "state/row.h"

/* A batch of the node's first `column_count` columns. Moves the cursors past them. */
Batch batch_decode(const PlanNode *node, int column_count, const char **cursors, uint32_t count,
                   Arena *arena);

/* Each row's key, of the first `key_count` columns. */
Slice *keys_of_first_columns(const Batch *batch, int key_count, Arena *arena);
/* Each row's key, whose bytes sort as ORDER BY does. */
Slice *keys_in_order(const Batch *batch, const SortKey *keys, int key_count, Arena *arena);

/* A row of one column. */
Slice row_of_value(TypeId type, const Value *value, Arena *arena);
/* Reads a column, and moves the cursor past it. Text points into the row. */
Value row_take_value(const char **cursor, TypeId type, Arena *scratch);

/* For qsort() of pointers to entries, or of structs that begin with one. */
int entries_by_key(const void *left, const void *right);
