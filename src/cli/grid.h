/* The layout of an aligned table. */
#pragma once

#include "base/buffer.h"

typedef struct GridColumn {
    Slice name;
    bool is_number;
    size_t width;
} GridColumn;

typedef struct Grid {
    GridColumn *columns;
    int column_count;
} Grid;

/* Makes room in the column for this text. */
void grid_widen(Grid *grid, int column, Slice text);
/* The names, and the rule below them. */
void grid_put_header(const Grid *grid, Buffer *out);
/* The last column's cell ends the line. */
void grid_put_cell(const Grid *grid, int column, Slice text, Buffer *out);
