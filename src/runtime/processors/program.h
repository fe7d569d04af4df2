/* Finds the programs that processors may run: those under --processors-dir, and no others. */
#pragma once

#include "runtime/runtime.h"

/* The real path of an executable file in that folder, for the caller to free. Thread: any but loop
 * and worker. */
MUST_CHECK char *program_find(const Runtime *runtime, const char *name, Error *err);
