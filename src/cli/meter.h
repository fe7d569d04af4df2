/* One line on standard error, if that is a terminal, that says how far a long job has come. It
 * shows only once the job has taken a moment. */
#pragma once

#include "cli/input.h"
#include "cli/screen.h"

#include <libpq-fe.h>

typedef struct Meter {
    bool enabled;
    Screen screen;
    int64_t draw_at_us;
    PGconn *observer; /* A second connection, while the first waits in FLUSH. */
} Meter;

void meter_init(Meter *meter);
/* Each draws the line if that is due. */
void meter_show_input(Meter *meter, const char *verb, const Input *input);
void meter_show_flush(Meter *meter, PGconn *connection, int64_t start_us);
/* Makes way for other output. */
void meter_hide(Meter *meter);
