/* The messages that the server sends, except rows (rows.h). Each call appends one. Thread: any. */
#pragma once

#include "commands/session.h"

typedef enum BareReply {
    REPLY_PARSE_COMPLETE = '1',
    REPLY_BIND_COMPLETE = '2',
    REPLY_CLOSE_COMPLETE = '3',
    REPLY_COPY_DONE = 'c',
    REPLY_EMPTY_QUERY = 'I',
    REPLY_NO_DATA = 'n',
    REPLY_PORTAL_SUSPENDED = 's',
} BareReply;

typedef enum Severity {
    SEVERITY_NOTICE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITY_FATAL,
} Severity;

typedef enum AuthenticationStep {
    AUTHENTICATION_OK = 0,
    AUTHENTICATION_SASL = 10,
    AUTHENTICATION_SASL_CONTINUE = 11,
    AUTHENTICATION_SASL_FINAL = 12,
} AuthenticationStep;

void reply_bare(Buffer *out, BareReply type);
/* `sql` is the text that the position refers to; without it, none is sent. */
void reply_report(Buffer *out, Severity severity, const Error *report, Slice sql);
void reply_authentication(Buffer *out, AuthenticationStep step, Slice data);
void reply_cancel_key(Buffer *out, uint32_t id, uint32_t key);
void reply_setting(Buffer *out, const char *name, const char *value);
void reply_ready(Buffer *out, TransactionStatus status);
void reply_complete(Buffer *out, const char *tag);
void reply_parameter_types(Buffer *out, const uint32_t *oids, int count);
/* RowDescription, or NoData for a statement without rows. `binary` is NULL if all are text. */
void reply_row_description(Buffer *out, const Description *description, const bool *binary);
/* CopyInResponse, or CopyOutResponse with the header line if one is wanted. */
void reply_copy_start(Buffer *out, const Description *description);
