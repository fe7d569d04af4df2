#include "cli/printer.h"

#include "base/clock.h"
#include "cli/display.h"
#include "cli/screen.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#define GATHER_US (100 * US_PER_MS)
#define MAX_GATHERED_SIZE (16 * MIB)
#define MAX_UNWRITTEN (64 * KIB)

/* PostgreSQL's type ids. */
enum {
    OID_BOOL = 16,
    OID_INT8 = 20,
    OID_INT2 = 21,
    OID_INT4 = 23,
    OID_OID = 26,
    OID_JSON = 114,
    OID_FLOAT4 = 700,
    OID_FLOAT8 = 701,
    OID_NUMERIC = 1700,
    OID_JSONB = 3802,
};

static bool is_number(Oid type)
{
    return type == OID_INT2 || type == OID_INT4 || type == OID_INT8 || type == OID_OID ||
           type == OID_FLOAT4 || type == OID_FLOAT8 || type == OID_NUMERIC;
}

/* Terminated, and empty for NULL. */
static Slice cell_of(const PGresult *result, int row, int column)
{
    return (Slice){PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
}

/* As in COPY, an empty text is quoted to tell it from NULL, and \. from the end of the data. */
static void put_csv_text(Buffer *out, Slice text)
{
    if (text.length > 0 && strpbrk(text.data, ",\"\r\n") == NULL && strcmp(text.data, "\\.") != 0) {
        buffer_append_slice(out, text);
        return;
    }
    buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"')
            buffer_append_byte(out, '"');
        buffer_append_byte(out, text.data[i]);
    }
    buffer_append_byte(out, '"');
}

static void put_csv_row(Printer *printer, const PGresult *result, int row)
{
    for (int i = 0; i < printer->grid.column_count; i++) {
        if (i > 0)
            buffer_append_byte(&printer->out, ',');
        if (!PQgetisnull(result, row, i))
            put_csv_text(&printer->out, cell_of(result, row, i));
    }
    buffer_append_byte(&printer->out, '\n');
}

static int append_dumped(const char *data, size_t size, void *out)
{
    buffer_append(out, data, size);
    return 0;
}

static void put_json_text(Buffer *out, Slice text)
{
    json_t *string = json_stringn_nocheck(text.data, text.length);
    json_dump_callback(string, append_dumped, out, JSON_ENCODE_ANY);
    json_decref(string);
}

/* Numbers keep the server's digits, which a double might not. NaN and Infinity are strings. */
static void put_json_value(Buffer *out, Oid type, Slice text)
{
    if (type == OID_BOOL) {
        buffer_append_text(out, text.data[0] == 't' ? "true" : "false");
    } else if (is_number(type) && isdigit((unsigned char)text.data[text.data[0] == '-'])) {
        buffer_append_slice(out, text);
    } else if (type == OID_JSON || type == OID_JSONB) {
        for (size_t i = 0; i < text.length; i++) /* A line break in JSON is only ever spacing. */
            buffer_append_byte(out, strchr("\r\n", text.data[i]) != NULL ? ' ' : text.data[i]);
    } else {
        put_json_text(out, text);
    }
}

static void put_json_row(Printer *printer, const PGresult *result, int row)
{
    Buffer *out = &printer->out;
    buffer_append_byte(out, '{');
    for (int i = 0; i < printer->grid.column_count; i++) {
        if (i > 0)
            buffer_append_byte(out, ',');
        buffer_append_slice(out, printer->grid.columns[i].name);
        buffer_append_byte(out, ':');
        if (PQgetisnull(result, row, i))
            buffer_append_text(out, "null");
        else
            put_json_value(out, PQftype(result, i), cell_of(result, row, i));
    }
    buffer_append_text(out, "}\n");
}

static void write_out(Printer *printer)
{
    display_write(stdout, buffer_slice(&printer->out));
    printer->out.length = 0;
}

static void write_if_full(Printer *printer)
{
    if (printer->out.length >= MAX_UNWRITTEN)
        write_out(printer);
}

static void stop_gathering(Printer *printer)
{
    int count = printer->grid.column_count;
    grid_put_header(&printer->grid, &printer->out);
    for (size_t first = 0; first < printer->gathered.count; first += (size_t)count) {
        for (int i = 0; i < count; i++)
            grid_put_cell(&printer->grid, i, printer->gathered.items[first + (size_t)i],
                          &printer->out);
        write_if_full(printer);
    }
    list_deinit(&printer->gathered);
    printer->header_printed = true;
}

/* Returns the text as a table shows it, valid until the next call, and widens its column. */
static Slice fit_table_cell(Printer *printer, int index, Slice text)
{
    if (printer->on_terminal && text.length > 0) {
        printer->scratch.length = 0;
        display_escape(&printer->scratch, text, "");
        text = buffer_slice(&printer->scratch);
    }
    grid_widen(&printer->grid, index, text);
    return text;
}

static Slice keep(Printer *printer, Slice text)
{
    return (Slice){arena_text(&printer->arena, text), text.length};
}

static void leave_live_table(Printer *printer)
{
    live_table_finish(printer->live);
    printer->live = NULL;
}

static void put_table_row(Printer *printer, const PGresult *result, int row)
{
    if (printer->live != NULL) {
        if (live_table_apply(printer->live, result, row))
            return;
        leave_live_table(printer);
        buffer_append_text(&printer->out, "The table is too large to keep. Its changes follow.\n");
    }
    for (int i = 0; i < printer->grid.column_count; i++) {
        Slice text = fit_table_cell(printer, i, cell_of(result, row, i));
        if (printer->header_printed)
            grid_put_cell(&printer->grid, i, text, &printer->out);
        else
            list_push(&printer->gathered, keep(printer, text));
    }
    if (!printer->header_printed && printer->arena.size > MAX_GATHERED_SIZE)
        stop_gathering(printer);
}

static void begin_result(Printer *printer, const PGresult *result)
{
    printer->grid.column_count = PQnfields(result);
    printer->grid.columns = ARENA_ARRAY(&printer->arena, GridColumn, printer->grid.column_count);
    printer->on_terminal = isatty(STDOUT_FILENO);
    printer->header_printed = printer->format != OUTPUT_TABLE;
    printer->gather_until_us = clock_steady_us() + GATHER_US;
    for (int i = 0; i < printer->grid.column_count; i++) {
        Slice name = slice_of(PQfname(result, i));
        if (printer->format == OUTPUT_TABLE) {
            name = fit_table_cell(printer, i, name);
        } else if (printer->format == OUTPUT_JSON) {
            printer->scratch.length = 0;
            put_json_text(&printer->scratch, name);
            name = buffer_slice(&printer->scratch);
        } else {
            put_csv_text(&printer->out, name);
            buffer_append_byte(&printer->out, i == printer->grid.column_count - 1 ? '\n' : ',');
        }
        printer->grid.columns[i].name = keep(printer, name);
        printer->grid.columns[i].is_number = is_number(PQftype(result, i));
    }
    if (printer->format == OUTPUT_TABLE && printer->redraws && result_updates(result) &&
        screen_can_redraw(stdout))
        printer->live = live_table_create(result, &printer->grid);
}

void printer_add(Printer *printer, const PGresult *result)
{
    static void (*const put_row[])(Printer *, const PGresult *, int) = {
        [OUTPUT_TABLE] = put_table_row, [OUTPUT_CSV] = put_csv_row, [OUTPUT_JSON] = put_json_row};
    if (printer->grid.columns == NULL)
        begin_result(printer, result);
    for (int row = 0; row < PQntuples(result); row++) {
        put_row[printer->format](printer, result, row);
        printer->row_count++;
        write_if_full(printer);
    }
}

void printer_add_text(Printer *printer, Slice text)
{
    buffer_append_slice(&printer->out, text);
    write_if_full(printer);
}

int printer_flush(Printer *printer)
{
    if (printer->live != NULL)
        return live_table_refresh(printer->live);
    if (printer->grid.columns != NULL && !printer->header_printed) {
        int64_t left_us = printer->gather_until_us - clock_steady_us();
        if (left_us > 0)
            return (int)(left_us / US_PER_MS) + 1;
        stop_gathering(printer);
    }
    write_out(printer);
    return -1;
}

void printer_make_way(Printer *printer)
{
    if (printer->live != NULL)
        live_table_hide(printer->live);
}

void printer_finish(Printer *printer)
{
    if (printer->live != NULL) {
        leave_live_table(printer);
        buffer_append_byte(&printer->out, '\n');
    } else if (printer->grid.columns != NULL && printer->format == OUTPUT_TABLE) {
        if (!printer->header_printed)
            stop_gathering(printer);
        buffer_printf(&printer->out, "(%" PRIu64 " row%s)\n\n", printer->row_count,
                      printer->row_count == 1 ? "" : "s");
    }
    write_out(printer);
    buffer_deinit(&printer->out);
    buffer_deinit(&printer->scratch);
    arena_deinit(&printer->arena);
    *printer = (Printer){printer->format, printer->redraws};
}
