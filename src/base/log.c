#include "base/log.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void log_line(const char *level, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* Messages quote users' text, which must not forge a line or steer a terminal. */
    for (char *byte = message; *byte != '\0'; byte++)
        if ((unsigned char)*byte < ' ')
            *byte = ' ';

    int64_t now_us = clock_wall_us();
    time_t seconds = now_us / US_PER_SECOND;
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%F %T", gmtime_r(&seconds, &utc));
    fprintf(stderr, "%s.%03dZ %s %s\n", stamp, (int)(now_us % US_PER_SECOND / US_PER_MS), level,
            message);
}

void invariant_failed(const char *condition, const char *file, int line)
{
    log_error("broken invariant at %s:%d: %s", file, line, condition);
    abort();
}
