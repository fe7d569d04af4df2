/* The server's errors and notices, on standard error. */
#pragma once

#include "cli/splitter.h"

#include <libpq-fe.h>

/* With a statement, a caret marks the position, and `file`, unless NULL, is named with the line. */
void report_print(const PGresult *report, const SplitStatement *statement, const char *file);
