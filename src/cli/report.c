#include "cli/report.h"

#include "cli/display.h"
#include "types/utf8.h"

#include <stdlib.h>

/* Bytes of a long line that are shown on each side of the position. */
#define CONTEXT_SIZE 60

/* Finds the byte of a 1-based character, and counts the line breaks before it. */
static size_t locate(Slice sql, long position, int *line_breaks)
{
    size_t at = 0;
    for (; at < sql.length; at++) {
        if (!utf8_is_continuation(sql.data[at]) && --position == 0)
            break;
        *line_breaks += sql.data[at] == '\n';
    }
    return at;
}

static void put_caret(Buffer *out, Slice sql, size_t at, int line)
{
    size_t start = at;
    while (start > 0 && sql.data[start - 1] != '\n' &&
           (at - start < CONTEXT_SIZE || utf8_is_continuation(sql.data[start])))
        start--;
    size_t end = at;
    while (end < sql.length && strchr("\r\n", sql.data[end]) == NULL &&
           (end - at < CONTEXT_SIZE || utf8_is_continuation(sql.data[end])))
        end++;

    size_t margin = out->length;
    buffer_printf(out, "LINE %d: %s", line, start > 0 && sql.data[start - 1] != '\n' ? "..." : "");
    display_escape(out, (Slice){sql.data + start, at - start}, "\t");
    size_t indent = display_width((Slice){out->data + margin, out->length - margin});
    display_escape(out, (Slice){sql.data + at, end - at}, "\t");
    for (size_t i = margin; i < out->length; i++)
        if (out->data[i] == '\t')
            out->data[i] = ' ';
    bool cut = end < sql.length && strchr("\r\n", sql.data[end]) == NULL;
    buffer_printf(out, "%s\n%*s^\n", cut ? "..." : "", (int)indent, "");
}

static void put_field(Buffer *out, const char *label, const char *text)
{
    if (label != NULL && text != NULL)
        buffer_printf(out, "%s:  %s\n", label, text);
}

void report_print(const PGresult *report, const SplitStatement *statement, const char *file)
{
    const char *position = PQresultErrorField(report, PG_DIAG_STATEMENT_POSITION);
    const char *message = PQresultErrorField(report, PG_DIAG_MESSAGE_PRIMARY);
    bool located = position != NULL && statement != NULL;
    int line_breaks = 0;
    size_t at = located ? locate(statement->sql, strtol(position, NULL, 10), &line_breaks) : 0;
    int line = (file != NULL && statement != NULL ? statement->line : 1) + line_breaks;

    Buffer out = {0};
    if (file != NULL)
        buffer_printf(&out, "%s:%d: ", file, line);
    if (message == NULL) { /* It is libpq's own, which adds consequences on further lines. */
        const char *cause = PQresultErrorMessage(report);
        buffer_printf(&out, "connection error: %.*s\n", (int)strcspn(cause, "\n"), cause);
    }
    put_field(&out, PQresultErrorField(report, PG_DIAG_SEVERITY), message);
    if (located)
        put_caret(&out, statement->sql, at, line);
    put_field(&out, "DETAIL", PQresultErrorField(report, PG_DIAG_MESSAGE_DETAIL));
    put_field(&out, "HINT", PQresultErrorField(report, PG_DIAG_MESSAGE_HINT));
    display_write(stderr, buffer_slice(&out));
    buffer_deinit(&out);
}
