#include "runtime/processors/remarks.h"

#include "base/clock.h"
#include "base/log.h"
#include "types/text.h"
#include "types/utf8.h"

#include <inttypes.h>

#define EVENT_SIZE (4 * KIB)
#define LINE_CHARACTERS 500
#define EVENT_INTERVAL_US US_PER_SECOND

typedef struct Filing {
    Catalog *catalog;
    char query_id[QUERY_ID_SIZE];
    char *message;
} Filing;

void remarks_clean(Slice line, Buffer *out)
{
    Error ignored;
    bool is_text = text_check_encoding(line, &ignored);
    line.length =
        is_text ? utf8_prefix(line, LINE_CHARACTERS).length : MIN(line.length, LINE_CHARACTERS);
    for (size_t i = 0; i < line.length; i++) {
        unsigned char byte = (unsigned char)line.data[i];
        if (byte >= ' ' && (byte < 0x7f || (byte > 0x7f && is_text)))
            buffer_append_byte(out, (char)byte);
        else if (byte != '\r')
            buffer_append_byte(out, byte == '\t' ? ' ' : '?');
    }
}

void remarks_add(Remarks *remarks, Slice line, bool matters)
{
    if (remarks->text.length >= (matters ? 2 * EVENT_SIZE : EVENT_SIZE)) {
        remarks->omitted_count++;
        return;
    }
    remarks_clean(line, &remarks->text);
    buffer_append_byte(&remarks->text, '\n');
}

static void file_event(void *context)
{
    Filing *filing = context;
    Error err;
    if (!catalog_remark_on_query(filing->catalog, filing->query_id, filing->message, &err))
        log_warning("could not record an event of query %s: %s", filing->query_id, err.message);
    free(filing->message);
    free(filing);
}

static void log_lines(const char *processor, const char *text)
{
    for (const char *end; (end = strchr(text, '\n')) != NULL; text = end + 1)
        log_info("processor \"%s\": %.*s", processor, (int)(end - text), text);
}

static void send_text(Remarks *remarks)
{
    Buffer *text = &remarks->text;
    if (remarks->omitted_count > 0)
        buffer_printf(text, "(%" PRId64 " more lines were left out)\n", remarks->omitted_count);
    if (remarks->query_id[0] == '\0') {
        log_lines(remarks->processor, buffer_text(text));
    } else {
        Filing *filing = NEW(Filing);
        filing->catalog = remarks->catalog;
        memcpy(filing->query_id, remarks->query_id, sizeof filing->query_id);
        filing->message = memory_printf("processor \"%s\": %.*s", remarks->processor,
                                        (int)text->length - 1, text->data);
        mailbox_post(catalog_mailbox(remarks->catalog), file_event, filing);
    }
    remarks->omitted_count = 0;
    buffer_deinit(text);
}

int64_t remarks_tend(Remarks *remarks, int64_t now_us)
{
    if (remarks->text.length == 0)
        return INT64_MAX;
    if (now_us < remarks->sent_us + EVENT_INTERVAL_US)
        return remarks->sent_us + EVENT_INTERVAL_US;
    remarks->sent_us = now_us;
    send_text(remarks);
    return INT64_MAX;
}

void remarks_deinit(Remarks *remarks)
{
    if (remarks->text.length > 0)
        send_text(remarks);
}
