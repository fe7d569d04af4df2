#include "server/http/report.h"

#include "types/json_value.h"

/* By how the SQLSTATE begins. The first that fits counts, and any other is the client's mistake. */
static const struct {
    const char *prefix;
    int status;
} statuses[] = {
    {"28", HTTP_UNAUTHORIZED},
    {SQLSTATE_INSUFFICIENT_PRIVILEGE, HTTP_FORBIDDEN},
    {SQLSTATE_UNDEFINED_TABLE, HTTP_NOTFOUND},
    {SQLSTATE_UNDEFINED_OBJECT, HTTP_NOTFOUND},
    {SQLSTATE_UNDEFINED_SCHEMA, HTTP_NOTFOUND},
    {"3D", HTTP_NOTFOUND},
    {"23505", HTTP_CONFLICT}, /* A duplicate key. */
    {SQLSTATE_DUPLICATE_OBJECT, HTTP_CONFLICT},
    {SQLSTATE_DUPLICATE_DATABASE, HTTP_CONFLICT},
    {SQLSTATE_DUPLICATE_SCHEMA, HTTP_CONFLICT},
    {SQLSTATE_DUPLICATE_TABLE, HTTP_CONFLICT},
    {SQLSTATE_DEPENDENT_OBJECTS, HTTP_CONFLICT},
    {"40", HTTP_CONFLICT},
    {"55", HTTP_CONFLICT},
    {SQLSTATE_PROTOCOL_VIOLATION, HTTP_BADREQUEST},
    {SQLSTATE_OUTCOME_UNKNOWN, HTTP_INTERNAL}, /* Trying again might write twice. */
    {"08", HTTP_SERVUNAVAIL},
    {"53", HTTP_SERVUNAVAIL},
    {SQLSTATE_SHUTDOWN, HTTP_SERVUNAVAIL},
    {"58", HTTP_INTERNAL},
    {"XX", HTTP_INTERNAL},
};

void report_member(Buffer *out, const char *name, const char *text)
{
    if (*text == '\0')
        return;
    buffer_printf(out, ",\"%s\":", name);
    json_write_string(slice_of(text), out);
}

void report_members(Buffer *out, const Error *report)
{
    report_member(out, "code", report->sqlstate);
    report_member(out, "message", report->message);
    report_member(out, "detail", report->detail);
    report_member(out, "hint", report->hint);
}

/* A browser meets a challenge to Basic with a dialog of its own, which a page's script cannot want.
 */
static void challenge(Request *request)
{
    bool is_from_script = strcmp(request_header(request, "Sec-Fetch-Dest") ?: "", "empty") == 0;
    request_set_header(request, "WWW-Authenticate",
                       is_from_script ? "Bearer realm=\"Millrace\""
                                      : "Basic realm=\"Millrace\", charset=\"UTF-8\"");
}

int report_status(Request *request, const Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(statuses); i++) {
        if (!slice_starts_with(slice_of(err->sqlstate), slice_of(statuses[i].prefix)))
            continue;
        if (statuses[i].status == HTTP_UNAUTHORIZED)
            challenge(request);
        return statuses[i].status;
    }
    return HTTP_BADREQUEST;
}

bool request_fail(Request *request, const Error *err)
{
    return request_fail_as(request, report_status(request, err), err);
}

bool request_fail_as(Request *request, int status, const Error *err)
{
    request->output.length = 0;
    buffer_append_text(&request->output, "{\"type\":\"error\"");
    report_members(&request->output, err);
    buffer_append_text(&request->output, "}\n");
    return request_answer(request, status, JSON_TYPE);
}

bool request_refuse_type(Request *request, const char *expected)
{
    Error err;
    error_set(&err, SQLSTATE_PROTOCOL_VIOLATION, "the Content-Type must be %s", expected);
    error_hint(&err, "with curl, send JSON by --json, and other bodies by --data-binary and -H");
    return request_fail_as(request, HTTP_UNSUPPORTED_TYPE, &err);
}
