#include "cli/live_table.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/display.h"
#include "cli/screen.h"

#include <bsd/sys/tree.h>
#include <inttypes.h>
#include <math.h>

#define MAX_TABLE_SIZE (256 * MIB)
/* The header, its rule, the count, and the line that the cursor is in. */
#define FRAME_LINES 4

/* The column numbers that the server gives to `_op`, and to the columns of the key. */
enum {
    NUMBER_OF_KEYED_OP = -1,
    NUMBER_OF_UNKEYED_OP = -2,
    NUMBER_OF_KEY = 1
};

typedef struct Cell {
    Slice text;    /* `data` is NULL for NULL. */
    double number; /* 0 unless it orders the rows, and is one. */
} Cell;

/* One allocation, which ends with the texts. */
typedef struct Row {
    RB_ENTRY(Row) link;
    const LiveTable *table;
    size_t size;
    uint64_t copies; /* More than one only without a key. */
    Cell cells[];
} Row;

struct LiveTable {
    Grid grid; /* Without `_op`, as are the cells. */
    bool keyed;
    bool *identifies; /* For each column. */
    RB_HEAD(Rows, Row) rows;
    uint64_t row_count, change_count;
    size_t size;

    Screen screen;
    ScreenSize drawn_for;
    bool outdated;
    int64_t draw_at_us;
};

static int compare_cells(const Cell *left, const Cell *right)
{
    if (left->text.data == NULL || right->text.data == NULL)
        return (left->text.data == NULL) - (right->text.data == NULL);
    int order = (left->number > right->number) - (left->number < right->number);
    return order != 0 ? order : slice_compare(left->text, right->text);
}

static int compare_rows(const Row *left, const Row *right)
{
    int order = 0;
    for (int i = 0; order == 0 && i < left->table->grid.column_count; i++)
        if (left->table->identifies[i])
            order = compare_cells(&left->cells[i], &right->cells[i]);
    return order;
}

RB_GENERATE_INTERNAL(Rows, Row, link, compare_rows, UNUSED static) /* NOLINT */

bool result_updates(const PGresult *result)
{
    return PQnfields(result) > 1 && PQftable(result, 0) == InvalidOid && PQftablecol(result, 0) < 0;
}

LiveTable *live_table_create(const PGresult *result, Grid *grid)
{
    LiveTable *table = NEW(LiveTable);
    *table = (LiveTable){
        .grid = {grid->columns + 1, grid->column_count - 1},
        .keyed = PQftablecol(result, 0) == NUMBER_OF_KEYED_OP,
        .identifies = NEW_ARRAY(bool, grid->column_count),
        .screen = {.stream = stdout},
        .outdated = true,
        .draw_at_us = clock_steady_us() + REDRAW_INTERVAL_MS * US_PER_MS,
    };
    for (int i = 0; i < table->grid.column_count; i++)
        table->identifies[i] = !table->keyed || PQftablecol(result, i + 1) == NUMBER_OF_KEY;
    return table;
}

static Row *row_create(const LiveTable *table, const PGresult *result, int index)
{
    int count = table->grid.column_count;
    size_t size = sizeof(Row) + sizeof(Cell) * (size_t)count;
    for (int i = 0; i < count; i++)
        size += (size_t)PQgetlength(result, index, i + 1);
    Row *row = memory_zeroed(1, size);
    *row = (Row){.table = table, .size = size, .copies = 1};
    char *room = (char *)&row->cells[count];
    for (int i = 0; i < count; i++) {
        if (PQgetisnull(result, index, i + 1))
            continue;
        const char *text = PQgetvalue(result, index, i + 1);
        size_t length = (size_t)PQgetlength(result, index, i + 1);
        bool orders = table->identifies[i] && table->grid.columns[i].is_number;
        double number = orders ? strtod(text, NULL) : 0;
        row->cells[i] =
            (Cell){{memcpy(room, text, length), length}, isnan(number) ? INFINITY : number};
        room += length;
    }
    return row;
}

static void remove_row(LiveTable *table, Row *row)
{
    RB_REMOVE(Rows, &table->rows, row);
    table->size -= row->size;
    free(row);
}

bool live_table_apply(LiveTable *table, const PGresult *result, int row)
{
    if (table->size > MAX_TABLE_SIZE)
        return false;
    bool deletes = strcmp(PQgetvalue(result, row, 0), "delete") == 0;
    Row *next = row_create(table, result, row);
    Row *old = RB_FIND(Rows, &table->rows, next);
    if (old != NULL && (deletes || table->keyed)) {
        table->row_count--;
        if (--old->copies == 0)
            remove_row(table, old);
        old = NULL;
    }
    if (old != NULL)
        old->copies++;
    if (old != NULL || deletes) {
        free(next);
    } else {
        RB_INSERT(Rows, &table->rows, next);
        table->size += next->size;
    }
    table->row_count += !deletes;
    table->change_count++;
    table->outdated = true;
    return true;
}

/* Widens the columns for the first rows, or with `out` puts those there. */
static void lay_out_rows(LiveTable *table, uint64_t count, Buffer *out)
{
    Buffer shown = {0};
    Row *row = RB_MIN(Rows, &table->rows);
    for (uint64_t copy = 0; count > 0; count--) {
        for (int i = 0; i < table->grid.column_count; i++) {
            shown.length = 0;
            display_escape(&shown, display_cut(row->cells[i].text, table->drawn_for.columns), "");
            if (out == NULL)
                grid_widen(&table->grid, i, buffer_slice(&shown));
            else
                grid_put_cell(&table->grid, i, buffer_slice(&shown), out);
        }
        if (++copy == row->copies) {
            row = RB_NEXT(Rows, &table->rows, row);
            copy = 0;
        }
    }
    buffer_deinit(&shown);
}

static void draw(LiveTable *table)
{
    table->drawn_for = screen_size(stdout);
    size_t room = MAX(table->drawn_for.lines, FRAME_LINES + 1) - FRAME_LINES;
    uint64_t count = MIN(table->row_count, room);
    Buffer out = {0};
    lay_out_rows(table, count, NULL);
    grid_put_header(&table->grid, &out);
    lay_out_rows(table, count, &out);
    buffer_append_byte(&out, '(');
    if (count < table->row_count)
        buffer_printf(&out, "first %" PRIu64 " of ", count);
    buffer_printf(&out, "%" PRIu64 " row%s, %" PRIu64 " change%s)\n", table->row_count,
                  table->row_count == 1 ? "" : "s", table->change_count,
                  table->change_count == 1 ? "" : "s");
    screen_draw(&table->screen, buffer_slice(&out));
    buffer_deinit(&out);
    table->outdated = false;
    table->draw_at_us = clock_steady_us() + REDRAW_INTERVAL_MS * US_PER_MS;
}

int live_table_refresh(LiveTable *table)
{
    int64_t left_us = table->draw_at_us - clock_steady_us();
    if (left_us > 0)
        return (int)(left_us / US_PER_MS) + 1;
    ScreenSize size = screen_size(stdout);
    if (table->outdated || size.lines != table->drawn_for.lines ||
        size.columns != table->drawn_for.columns)
        draw(table);
    return -1;
}

void live_table_hide(LiveTable *table)
{
    screen_erase(&table->screen);
    table->outdated = true;
}

static void free_rows(Row *root)
{
    if (root == NULL)
        return;
    free_rows(RB_LEFT(root, link));
    free_rows(RB_RIGHT(root, link));
    free(root);
}

void live_table_finish(LiveTable *table)
{
    if (table->outdated)
        draw(table);
    screen_leave(&table->screen);
    free_rows(RB_ROOT(&table->rows));
    free(table->identifies);
    free(table);
}
