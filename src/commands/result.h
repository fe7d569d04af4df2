/* The rows of an execution's plan, as the runtime makes them. Thread: loop. */
#pragma once

#include "commands/command.h"

/* It keeps the execution alive until no worker uses it. */
Result *result_open(Execution *execution, RowEncoder encoder);
/* Has no rows, and ends when FLUSH does. */
Result *result_open_flush(Execution *execution);
/* `out` is empty on entry. */
Progress result_next(Result *result, Output *out, Error *err);
/* Accepts NULL. */
void result_close(Result *result);
