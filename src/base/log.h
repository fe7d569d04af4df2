/* The server's log: one time-stamped line per call, on standard error. Thread: any. */
#pragma once

#include "base/common.h"

typedef enum LogLevel {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR
} LogLevel;
typedef enum LogFormat {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON
} LogFormat;

typedef struct LogConfig {
    LogLevel lowest_level;
    LogFormat format;
} LogConfig;

/* In the enums' order, each ending with NULL. */
extern const char *const log_level_names[], *const log_format_names[];

/* Before any other thread starts. Without it, the log is text, from level info up. */
void log_configure(LogConfig config);
bool log_takes(LogLevel level);
void log_line(LogLevel level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_debug(...) log_line(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)
