/* The server's log: one time-stamped line per call, on standard error. Thread: any. */
#pragma once

#include "base/common.h"

void log_line(const char *level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_info(...) log_line("INFO", __VA_ARGS__)
#define log_warning(...) log_line("WARNING", __VA_ARGS__)
#define log_error(...) log_line("ERROR", __VA_ARGS__)
