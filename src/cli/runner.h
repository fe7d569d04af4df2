/* Runs one statement for the shell: prints its rows as they come, feeds its COPY, and turns Ctrl-C
 * into a cancel request. */
#pragma once

#include "cli/meter.h"
#include "cli/printer.h"
#include "cli/splitter.h"

typedef struct Runner {
    PGconn *connection;
    Printer printer;
    Meter meter;
    bool timing;
    bool is_running;

    /* For one statement; the caller sets and clears them. */
    Input *copy_source;    /* In place of what follows the statement. */
    const char *copy_path; /* In place of standard output. */
    bool hides_empty;      /* A result without rows. */
} Runner;

typedef enum RunResult {
    RUN_OK,
    RUN_FAILED, /* It has been reported. */
    RUN_INTERRUPTED,
} RunResult;

/* Owns the connection. */
void runner_init(Runner *runner, PGconn *connection, OutputFormat format);
void runner_deinit(Runner *runner);
/* From now on, Ctrl-C interrupts reads instead of ending the program. */
void runner_catch_interrupts(void);
/* `input` is where the statement came from, and where COPY data follows it. */
RunResult runner_run(Runner *runner, const SplitStatement *statement, Input *input);
