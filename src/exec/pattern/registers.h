/* What a path through the pattern remembers of its rows. Values are in the form of row.h.
 * Thread: worker. */
#pragma once

#include "exec/evaluate.h"
#include "sql/pattern/plan.h"

/* One register's content: the bytes of the earlier cells, then its own. NULL is empty. Cells never
 * change, so paths that fork share them. */
typedef struct Cell {
    const struct Cell *earlier;
    Slice bytes;
} Cell;

/* One for each register. */
typedef const Cell *const *Cells;

/* A row of the input: column i takes the bytes from [i] to [i + 1]. */
typedef const char *const *SplitRow;

/* The row that is being matched. */
typedef struct RowView {
    const PlanNode *node;
    Evaluation evaluation;
    const SplitRow *rows; /* It, and then those before it, latest first. */
    int row_count;
    int64_t number;
} RowView;

SplitRow split_row(const PlanNode *input, const char *row, Arena *arena);
Slice cell_bytes(const Cell *cell, Arena *arena);

/* The cells of a path that has gone on to take the row as this variable. */
Cells registers_take_row(const RowView *view, Cells cells, int variable);
/* `variable` matters only to a REGISTER_CURRENT. Fails if an aggregate does. */
MUST_CHECK bool register_read(const RowView *view, int index, Cells cells, int variable, Slice *out,
                              Error *err);
