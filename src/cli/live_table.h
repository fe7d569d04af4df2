/* An updating result as the table that its changes add up to, redrawn in place on standard output.
 * Rows are kept in the order of their key. A change costs O(log rows), and a redraw only the rows
 * that fit on the terminal. */
#pragma once

#include "cli/grid.h"

#include <libpq-fe.h>

typedef struct LiveTable LiveTable;

/* Whether the server has marked the result's first column as `_op`. */
bool result_updates(const PGresult *result);

/* `grid` has all the result's columns, and must outlive the table. */
LiveTable *live_table_create(const PGresult *result, Grid *grid);
/* Draws it a last time, and leaves it showing. */
void live_table_finish(LiveTable *table);

/* Returns false, without effect, once the table takes too much memory. */
MUST_CHECK bool live_table_apply(LiveTable *table, const PGresult *result, int row);
/* Draws it if that is due. Returns the milliseconds until it will be, or -1 for never. */
int live_table_refresh(LiveTable *table);
/* Takes it off the terminal until the next refresh. */
void live_table_hide(LiveTable *table);
