#include "cli/grid.h"

#include "cli/display.h"

/* One long value must not pad every other row to its size. */
#define MAX_PADDED_WIDTH 500

static void repeat(Buffer *out, char byte, size_t count)
{
    memset(buffer_extend(out, count), byte, count);
}

void grid_widen(Grid *grid, int column, Slice text)
{
    size_t width = display_width(text);
    grid->columns[column].width = MAX(grid->columns[column].width, MIN(width, MAX_PADDED_WIDTH));
}

static void put_padded(const Grid *grid, int index, Slice text, bool is_name, Buffer *out)
{
    const GridColumn *column = &grid->columns[index];
    size_t spare = column->width - MIN(column->width, display_width(text));
    size_t before = is_name ? spare / 2 : column->is_number ? spare : 0;
    bool last = index == grid->column_count - 1;
    if (!last || text.length > 0)
        repeat(out, ' ', 1 + before);
    buffer_append_slice(out, text);
    if (!last)
        repeat(out, ' ', spare - before + 1);
    buffer_append_byte(out, last ? '\n' : '|');
}

void grid_put_header(const Grid *grid, Buffer *out)
{
    for (int i = 0; i < grid->column_count; i++)
        put_padded(grid, i, grid->columns[i].name, true, out);
    for (int i = 0; i < grid->column_count; i++) {
        repeat(out, '-', grid->columns[i].width + 2);
        buffer_append_byte(out, i == grid->column_count - 1 ? '\n' : '+');
    }
}

void grid_put_cell(const Grid *grid, int column, Slice text, Buffer *out)
{
    put_padded(grid, column, text, false, out);
}
