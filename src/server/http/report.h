/* Errors and notices as JSON, and the statuses that go with them. Thread: loop. */
#pragma once

#include "server/http/request.h"

/* Appends `,"name":"text"`, or nothing if the text is empty. */
void report_member(Buffer *out, const char *name, const char *text);
/* The same for the code, message, detail and hint. */
void report_members(Buffer *out, const Error *report);
/* The status for this error. Sets the headers that it calls for. */
int report_status(Request *request, const Error *err);

/* These answer with the error alone, and return true, as a step. */
bool request_fail(Request *request, const Error *err);
bool request_fail_as(Request *request, int status, const Error *err);
bool request_refuse_type(Request *request, const char *expected);
