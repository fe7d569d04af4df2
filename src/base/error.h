/* An error or notice as the client will see it. It is a plain value, so it copies through a queue.
 * Text that does not fit is cut at a character boundary. Every setter returns false, so that a
 * failing function can end with `return error_set(...)`. Thread: any. */
#pragma once

#include "base/common.h"
#include "base/sqlstate.h"

typedef struct Error {
    char sqlstate[6];
    int position; /* 1-based byte in the statement's text; 0 if none. */
    char message[768];
    char detail[384];
    char hint[384];
} Error;

void error_format(Error *err, const char *sqlstate, const char *format, ...) PRINTF_LIKE(3, 4);
void error_format_hint(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_detail(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_errno(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives the setters a value that compilers and analysers can see is false. */
static inline bool error_failure(void)
{
    return false;
}

/* Starts an error afresh: (err, sqlstate, format, ...). */
#define error_set(...) (error_format(__VA_ARGS__), error_failure())
/* Starts an error "<message>: <strerror(errno)>", with the SQLSTATE that errno calls for. */
#define error_set_errno(...) (error_format_errno(__VA_ARGS__), error_failure())
/* These add to an error that is set: (err, format, ...). A prefix gives "<prefix>: <message>". */
#define error_hint(...) (error_format_hint(__VA_ARGS__), error_failure())
#define error_detail(...) (error_format_detail(__VA_ARGS__), error_failure())
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_failure())

/* Points at a place in the statement, unless an inner call already has. */
static inline bool error_at(Error *err, int position)
{
    if (err->position == 0)
        err->position = position;
    return false;
}

bool error_is(const Error *err, const char *sqlstate);
/* Whether trying again later may succeed: a full disk, failed I/O, a missing file, a lost peer. */
bool error_is_transient(const Error *err);
