#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_into(char *text, size_t size, const char *format, va_list arguments)
{
    if (vsnprintf(text, size, format, arguments) < (int)size)
        return;
    size_t end = size - sizeof "...";
    while (end > 0 && (text[end] & 0xC0) == 0x80) /* Clients reject half a UTF-8 character. */
        end--;
    memcpy(text + end, "...", sizeof "...");
}

#define FORMAT_INTO(field, format)                            \
    do {                                                      \
        va_list arguments;                                    \
        va_start(arguments, format);                          \
        format_into(field, sizeof(field), format, arguments); \
        va_end(arguments);                                    \
    } while (0)

static PRINTF_LIKE(2, 3) void set_message(Error *err, const char *format, ...)
{
    FORMAT_INTO(err->message, format);
}

void error_format(Error *err, const char *sqlstate, const char *format, ...)
{
    Error fresh = {0}; /* The arguments may point into *err. */
    memcpy(fresh.sqlstate, sqlstate, sizeof fresh.sqlstate - 1);
    FORMAT_INTO(fresh.message, format);
    *err = fresh;
}

void error_format_hint(Error *err, const char *format, ...)
{
    FORMAT_INTO(err->hint, format);
}

void error_format_detail(Error *err, const char *format, ...)
{
    FORMAT_INTO(err->detail, format);
}

void error_format_prefix(Error *err, const char *format, ...)
{
    char prefix[sizeof err->message];
    char cause[sizeof err->message];
    FORMAT_INTO(prefix, format);
    memcpy(cause, err->message, sizeof cause);
    set_message(err, "%s: %s", prefix, cause);
}

static const char *sqlstate_of_errno(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return SQLSTATE_DISK_FULL;
    case ENOENT:
        return SQLSTATE_UNDEFINED_FILE;
    case EACCES:
    case EPERM:
        return SQLSTATE_INSUFFICIENT_PRIVILEGE;
    default:
        return SQLSTATE_IO_ERROR;
    }
}

void error_format_errno(Error *err, const char *format, ...)
{
    int number = errno;
    char attempt[sizeof err->message];
    char scratch[128];
    FORMAT_INTO(attempt, format);
    error_format(err, sqlstate_of_errno(number), "%s: %s", attempt,
                 strerror_r(number, scratch, sizeof scratch));
}

bool error_is(const Error *err, const char *sqlstate)
{
    return strcmp(err->sqlstate, sqlstate) == 0;
}

bool error_is_transient(const Error *err)
{
    return error_is(err, SQLSTATE_DISK_FULL) || error_is(err, SQLSTATE_IO_ERROR) ||
           error_is(err, SQLSTATE_UNDEFINED_FILE) || error_is(err, SQLSTATE_CONNECTION_FAILURE);
}
