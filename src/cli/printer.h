/* Prints one result on standard output, row by row as it arrives.
 *
 * A table gathers its first rows for a moment to choose its widths, and from then on only widens
 * them. So a result that ends soon is aligned, and an endless one is live in bounded memory. */
#pragma once

#include "base/list.h"
#include "cli/live_table.h"

#include <libpq-fe.h>

typedef enum OutputFormat {
    OUTPUT_TABLE,
    OUTPUT_CSV,
    OUTPUT_JSON,
} OutputFormat;

/* Start from `(Printer){.format = ...}`. */
typedef struct Printer {
    OutputFormat format;
    bool redraws; /* Updating results, if the format and the terminal allow. */
    Buffer out;   /* Not yet written. */
    uint64_t row_count;

    Arena arena;
    Grid grid;       /* Names are as the format spells them. No columns before the first result. */
    LiveTable *live; /* While it shows the result in the printer's place. */
    bool on_terminal, header_printed;
    List(Slice) gathered; /* Cells, row by row. */
    int64_t gather_until_us;
    Buffer scratch;
} Printer;

/* Adds the result's rows; there may be none. */
void printer_add(Printer *printer, const PGresult *result);
/* Adds text as it is. */
void printer_add_text(Printer *printer, Slice text);
/* Writes what is due. Returns the milliseconds until more will be, or -1 for never. */
int printer_flush(Printer *printer);
/* Clears the way for a notice. */
void printer_make_way(Printer *printer);
/* Writes the rest and a table's row count. The printer is then ready for another result. */
void printer_finish(Printer *printer);
