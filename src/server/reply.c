#include "server/reply.h"

#include "base/secrecy.h"
#include "server/wire.h"
#include "types/text.h"
#include "types/type_name.h"
#include "types/utf8.h"

void reply_bare(Buffer *out, BareReply type)
{
    wire_end(out, wire_begin(out, (char)type));
}

/* A report may quote a client's bytes, and drivers fail on one that is not UTF-8. */
static void put_field(Buffer *out, char code, const char *text)
{
    if (*text == '\0')
        return;
    Error ignored;
    bool valid = text_check_encoding(slice_of(text), &ignored);
    buffer_append_byte(out, code);
    for (; *text != '\0'; text++)
        buffer_append_byte(out, valid || (*text & 0x80) == 0 ? *text : '?');
    buffer_append_byte(out, '\0');
}

static size_t character_position(Slice sql, size_t byte_position)
{
    return utf8_length((Slice){sql.data, MIN(byte_position - 1, sql.length)}) + 1;
}

void reply_report(Buffer *out, Severity severity, const Error *report, Slice sql)
{
    static const char *const names[] = {"NOTICE", "WARNING", "ERROR", "FATAL"};
    size_t message = wire_begin(out, severity >= SEVERITY_ERROR ? 'E' : 'N');
    put_field(out, 'S', names[severity]);
    put_field(out, 'V', names[severity]);
    put_field(out, 'C', report->sqlstate);
    put_field(out, 'M', report->message);
    put_field(out, 'D', report->detail);
    put_field(out, 'H', report->hint);
    /* Given a position, clients quote the statement around it. */
    if (report->position > 0 && sql.length > 0)
        buffer_printf(out,
                      sql_may_hold_secret(sql) ? "Wcharacter %zu of the statement%c" : "P%zu%c",
                      character_position(sql, (size_t)report->position), '\0');
    buffer_append_byte(out, '\0');
    wire_end(out, message);
}

void reply_authentication(Buffer *out, AuthenticationStep step, Slice data)
{
    size_t message = wire_begin(out, 'R');
    wire_put_u32(out, step);
    buffer_append_slice(out, data);
    wire_end(out, message);
}

void reply_cancel_key(Buffer *out, uint32_t id, uint32_t key)
{
    size_t message = wire_begin(out, 'K');
    wire_put_u32(out, id);
    wire_put_u32(out, key);
    wire_end(out, message);
}

void reply_setting(Buffer *out, const char *name, const char *value)
{
    size_t message = wire_begin(out, 'S');
    wire_put_text(out, name);
    wire_put_text(out, value);
    wire_end(out, message);
}

void reply_ready(Buffer *out, TransactionStatus status)
{
    static const char codes[] = {
        [TRANSACTION_IDLE] = 'I', [TRANSACTION_OPEN] = 'T', [TRANSACTION_FAILED] = 'E'};
    size_t message = wire_begin(out, 'Z');
    buffer_append_byte(out, codes[status]);
    wire_end(out, message);
}

void reply_complete(Buffer *out, const char *tag)
{
    size_t message = wire_begin(out, 'C');
    wire_put_text(out, tag);
    wire_end(out, message);
}

void reply_parameter_types(Buffer *out, const uint32_t *oids, int count)
{
    size_t message = wire_begin(out, 't');
    wire_put_u16(out, (uint16_t)count);
    for (int i = 0; i < count; i++)
        wire_put_u32(out, oids[i]);
    wire_end(out, message);
}

/* A column of no table has no number, so this one tells how to apply changes: see docs/shell.md. */
static int16_t column_number(const ChangeKey *key, int column)
{
    if (!key->updates)
        return 0;
    if (column == 0)
        return key->keyed ? -1 : -2;
    return key->is_part[column];
}

static Attribute attribute_of(const Description *description, int column)
{
    return description->attributes != NULL
               ? description->attributes[column]
               : (Attribute){0, (uint16_t)column_number(&description->change_key, column)};
}

void reply_row_description(Buffer *out, const Description *description, const bool *binary)
{
    if (description->delivery != DELIVERY_ROWS) {
        reply_bare(out, REPLY_NO_DATA);
        return;
    }
    size_t message = wire_begin(out, 'T');
    wire_put_u16(out, (uint16_t)description->column_count);
    for (int i = 0; i < description->column_count; i++) {
        const Column *column = &description->columns[i];
        wire_put_text(out, column->name);
        Attribute attribute = attribute_of(description, i);
        wire_put_u32(out, attribute.relation_oid);
        wire_put_u16(out, attribute.number);
        wire_put_u32(out, type_infos[column->type.id].oid);
        wire_put_u16(out, (uint16_t)type_infos[column->type.id].wire_size);
        wire_put_u32(out, (uint32_t)type_wire_modifier(column->type));
        wire_put_u16(out, binary != NULL && binary[i]);
    }
    wire_end(out, message);
}

void reply_copy_start(Buffer *out, const Description *description)
{
    bool outward = description->delivery == DELIVERY_COPY_OUT;
    size_t message = wire_begin(out, outward ? 'H' : 'G');
    buffer_append_byte(out, (char)description->copy.binary);
    wire_put_u16(out, (uint16_t)description->column_count);
    for (int i = 0; i < description->column_count; i++)
        wire_put_u16(out, description->copy.binary);
    wire_end(out, message);

    if (outward && description->copy.header) {
        message = wire_begin(out, 'd');
        copy_write_header(&description->copy, description->columns, description->column_count, out);
        wire_end(out, message);
    }
}
