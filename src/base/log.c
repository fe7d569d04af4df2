#include "base/log.h"

#include "base/clock.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const char *const log_level_names[] = {"debug", "info", "warning", "error", NULL};
const char *const log_format_names[] = {"text", "json", NULL};

static LogConfig log_config = {LOG_LEVEL_INFO, LOG_FORMAT_TEXT};

void log_configure(LogConfig config)
{
    log_config = config;
}

bool log_takes(LogLevel level)
{
    return level >= log_config.lowest_level;
}

static void print_text(const char *stamp, LogLevel level, char *message)
{
    static const char *const labels[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    /* Messages quote users' text, which must not forge a line or steer a terminal. */
    for (char *byte = message; *byte != '\0'; byte++)
        if ((unsigned char)*byte < ' ')
            *byte = ' ';
    fprintf(stderr, "%s %s %s\n", stamp, labels[level], message);
}

static void print_json(const char *stamp, LogLevel level, char *message)
{
    json_t *text = json_string(message);
    for (char *byte = message; text == NULL && *byte != '\0'; byte++)
        if ((unsigned char)*byte > '~') /* It is not UTF-8. */
            *byte = '?';
    json_t *record = json_pack("{ss ss so}", "time", stamp, "level", log_level_names[level],
                               "message", text ?: json_string(message));
    char *line = json_dumps(record, JSON_COMPACT);
    fprintf(stderr, "%s\n", line ?: "{}");
    free(line);
    json_decref(record);
}

void log_line(LogLevel level, const char *format, ...)
{
    if (!log_takes(level))
        return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    bool is_json = log_config.format == LOG_FORMAT_JSON;
    int64_t now_us = clock_wall_us();
    time_t seconds = now_us / US_PER_SECOND;
    struct tm utc;
    char stamp[48];
    size_t length =
        strftime(stamp, sizeof stamp, is_json ? "%FT%T" : "%F %T", gmtime_r(&seconds, &utc));
    snprintf(stamp + length, sizeof stamp - length, ".%03dZ",
             (int)(now_us % US_PER_SECOND / US_PER_MS));
    (is_json ? print_json : print_text)(stamp, level, message);
}

void invariant_failed(const char *condition, const char *file, int line)
{
    log_error("broken invariant at %s:%d: %s", file, line, condition);
    abort();
}
