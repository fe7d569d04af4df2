/* The table that the script `embed` writes at build time. */
#pragma once

#include "server/http/console_file.h"

extern const ConsoleFile embedded_files[];
extern const size_t embedded_file_count;
