#include "formats/copy_advice.h"
#include "formats/copy_binary.h"
#include "formats/copy_header.h"
#include "formats/framing.h"
#include "types/binary.h"
#include "types/excerpt.h"
#include "types/text.h"

#include <inttypes.h>

#define FEED_STEP (64 * KIB)
/* A batch of long lines is passed on at this size. */
#define BATCH_TEXT_SIZE (4 * MIB)
/* How far down a header may be found where none is expected. */
#define TITLE_LINES 10

struct CopyReader {
    const CopyFormat *format;
    CopyFormat field_format; /* The same, with what the header shows. */
    const Column *columns;
    int column_count;
    const TimeZone *zone;
    CopyConsumer consume;
    void *context;

    LineSplitter lines;
    RowSplitter rows; /* For the binary format. */
    CopyFields fields;
    int *order; /* The column of each field. */
    bool awaits_header;
    bool header_named;  /* The header named a column, so it was no title. */
    size_t header_size; /* In fields. */
    bool terminated;

    Arena arena; /* Holds the batch. */
    Vector *vectors;
    uint32_t row_count;
    size_t text_size;
};

static void begin_batch(CopyReader *reader)
{
    arena_reset(&reader->arena);
    reader->vectors = ARENA_ARRAY(&reader->arena, Vector, reader->column_count);
    for (int i = 0; i < reader->column_count; i++)
        reader->vectors[i] = vector_create(reader->columns[i].type.id, BATCH_ROWS, &reader->arena);
    reader->row_count = 0;
    reader->text_size = 0;
}

static bool pass_batch(CopyReader *reader, Error *err)
{
    Batch batch = {reader->row_count, reader->column_count, reader->vectors};
    if (batch.count > 0 && !reader->consume(reader->context, &batch, err))
        return false;
    begin_batch(reader);
    return true;
}

CopyReader *copy_reader_create(const CopyFormat *format, const Column *columns, int count,
                               const TimeZone *zone, CopyConsumer consume, void *context)
{
    INVARIANT(count <= MAX_COLUMNS);
    CopyReader *reader = NEW(CopyReader);
    *reader = (CopyReader){format, *format, columns, count, zone, consume, context};
    reader->lines.format = format;
    reader->awaits_header = format->header;
    reader->order = NEW_ARRAY(int, (size_t)count);
    for (int i = 0; i < count; i++)
        reader->order[i] = i;
    begin_batch(reader);
    return reader;
}

void copy_reader_destroy(CopyReader *reader)
{
    if (reader == NULL)
        return;
    line_splitter_deinit(&reader->lines);
    row_splitter_deinit(&reader->rows);
    list_deinit(&reader->fields);
    arena_deinit(&reader->arena);
    free(reader->order);
    free(reader);
}

static bool is_header(const CopyReader *reader)
{
    return copy_fields_are_header(&reader->fields, reader->columns, reader->column_count);
}

/* Whether this line could be the header that has not been seen. */
static bool may_be_under_title(const CopyReader *reader)
{
    return !reader->header_named && reader->lines.line_number <= TITLE_LINES;
}

static bool refuse_header(const CopyReader *reader, Error *err)
{
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "found the names of the columns in place of data");
    if (reader->header_named)
        return error_hint(err, "the header is repeated; remove this line");
    if (reader->format->header || reader->row_count > 0)
        return error_hint(err, "remove the title above this line; the HEADER option takes only "
                               "the first line as the header");
    return error_hint(err, "add the HEADER option to skip this line, or HEADER false to load it");
}

/* Column names load without complaint into text columns, so look for them first. Not in the text
 * format, which programs write, nor in one column, where a value may well equal the name. */
static bool is_stray_header(const CopyReader *reader)
{
    const CopyFormat *format = reader->format;
    return may_be_under_title(reader) && (format->csv || format->header) &&
           !format->header_denied && reader->column_count > 1 && is_header(reader);
}

static bool refuse_field_count(const CopyReader *reader, Slice line, Error *err)
{
    size_t found = reader->fields.count;
    bool too_few = found < (size_t)reader->column_count;
    if (too_few)
        error_set(err, SQLSTATE_BAD_COPY_FORMAT, "missing data for column \"%s\"",
                  reader->columns[reader->order[found]].name);
    else
        error_set(err, SQLSTATE_BAD_COPY_FORMAT, "extra data after last expected column");
    error_detail(err, "the line is: %s", excerpt_of(line).text);
    if (copy_advise_delimiter(reader->format, line, reader->column_count, err))
        return false;
    if (too_few && found == 1 && reader->row_count == 0 && may_be_under_title(reader))
        return error_hint(err, "if this line is a title above the header, remove it");
    if (too_few)
        return false;
    if (reader->header_size == found)
        return error_hint(err,
                          "the header has %zu fields too; the file must hold only the %d "
                          "columns being copied",
                          found, reader->column_count);
    if (line.data[line.length - 1] == reader->format->delimiter)
        return error_hint(err, "remove the delimiter at the end of the line");
    return error_hint(err, "a value that holds the delimiter needs %s",
                      reader->format->csv ? "quotes" : "a backslash before it");
}

static bool decode_field(CopyReader *reader, Type type, Slice field, Value *out, Error *err)
{
    Arena *arena = &reader->arena;
    if (reader->format->binary)
        return value_from_binary(type.id, arena_slice(arena, field), arena, out, err) &&
               value_fit(type, out, err);
    if (value_from_text(type, field, reader->zone, arena, out, err))
        return true;
    copy_advise_null(reader->format, field, err);
    return false;
}

static bool read_value(CopyReader *reader, int index, Slice field, Error *err)
{
    const Column *column = &reader->columns[index];
    Value value = {.is_null = field.data == NULL};
    if (value.is_null && column->not_null)
        return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                         "null value violates not-null constraint");
    if (!value.is_null && !decode_field(reader, column->type, field, &value, err))
        return false;
    vector_set(&reader->vectors[index], reader->row_count, &value, BATCH_ROWS, &reader->arena);
    return true;
}

static bool fail_at_line(const CopyReader *reader, Error *err)
{
    return error_prefix(err, "line %" PRId64, reader->lines.line_number);
}

static bool end_row(CopyReader *reader, size_t size, Error *err)
{
    reader->text_size += size;
    if (++reader->row_count < BATCH_ROWS && reader->text_size < BATCH_TEXT_SIZE)
        return true;
    return pass_batch(reader, err);
}

static bool read_row(CopyReader *reader, Slice line, Error *err)
{
    if (reader->fields.count != (size_t)reader->column_count)
        return refuse_field_count(reader, line, err) || fail_at_line(reader, err);
    if (is_stray_header(reader))
        return refuse_header(reader, err) || fail_at_line(reader, err);
    for (int i = 0; i < reader->column_count; i++) {
        if (read_value(reader, reader->order[i], reader->fields.items[i], err))
            continue;
        if (!reader->format->header_denied && is_header(reader))
            return refuse_header(reader, err) || fail_at_line(reader, err);
        return error_prefix(err, "line %" PRId64 ", column \"%s\"", reader->lines.line_number,
                            reader->columns[reader->order[i]].name);
    }
    return end_row(reader, line.length, err);
}

static bool read_header(CopyReader *reader, Slice line, Error *err)
{
    reader->awaits_header = false;
    reader->header_size = reader->fields.count;
    if (copy_read_header(reader->format, &reader->fields, reader->columns, reader->column_count,
                         reader->order, &reader->header_named, err)) {
        reader->field_format.skips_spaces =
            reader->header_named && copy_header_is_spaced(reader->format, line);
        return true;
    }
    if (reader->fields.count == 1)
        copy_advise_delimiter(reader->format, line, reader->column_count, err);
    return fail_at_line(reader, err);
}

/* In a single column, a blank line is a value. */
static bool is_ignored_blank(const CopyReader *reader, Slice line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.data[i] != ' ' || reader->format->delimiter == ' ')
            return false;
    return reader->column_count > 1 || reader->awaits_header;
}

static bool is_empty_row(const CopyReader *reader, Slice line)
{
    const CopyFormat *format = reader->format;
    return format->csv && format->empty_rows != EMPTY_ROWS_KEEP && reader->column_count > 1 &&
           copy_line_is_empty(format, line);
}

static bool refuse_empty_row(const CopyReader *reader, Error *err)
{
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "the line has delimiters but no values");
    bool may_be_title = reader->format->header && may_be_under_title(reader);
    error_hint(err,
               "%suse the option EMPTY_ROWS skip to leave out a spreadsheet's empty rows, or "
               "EMPTY_ROWS keep to load them as NULLs",
               may_be_title ? "remove the title above the header, if there is one; or " : "");
    return fail_at_line(reader, err);
}

static bool refuse_after_end(const CopyReader *reader, Error *err)
{
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "data after the end-of-copy marker");
    error_hint(err, "a line of only \\. ends the data; if it is a value, write it as %s",
               reader->format->csv ? "\"\\.\"" : "\\\\.");
    return fail_at_line(reader, err);
}

static bool read_line(CopyReader *reader, Slice line, Error *err)
{
    if (reader->lines.line_number == 1)
        line = without_byte_order_mark(line);
    if (reader->terminated)
        return line.length == 0 || refuse_after_end(reader, err);
    reader->terminated = !reader->format->in_records && slice_equals(line, slice_of("\\."));
    if (reader->terminated || is_ignored_blank(reader, line))
        return true;
    if (is_empty_row(reader, line))
        return reader->format->empty_rows == EMPTY_ROWS_SKIP || refuse_empty_row(reader, err);
    if (!text_check_encoding(line, err)) {
        copy_advise_encoding(line, err);
        return fail_at_line(reader, err);
    }
    if (!copy_split_fields(&reader->field_format, line, &reader->arena, &reader->fields, err))
        return fail_at_line(reader, err);
    return reader->awaits_header ? read_header(reader, line, err) : read_row(reader, line, err);
}

static bool read_lines(CopyReader *reader, bool at_end, Error *err)
{
    for (;;) {
        Slice line;
        if (!line_splitter_next(&reader->lines, at_end, &line, err))
            return fail_at_line(reader, err);
        if (line.data == NULL)
            return true;
        if (!read_line(reader, line, err))
            return false;
    }
}

static bool read_binary_rows(CopyReader *reader, bool at_end, Error *err)
{
    bool found;
    while (row_splitter_next(&reader->rows, reader->column_count, at_end, &reader->fields, &found,
                             err)) {
        if (!found)
            return true;
        size_t size = 0;
        for (int i = 0; i < reader->column_count; i++) {
            size += reader->fields.items[i].length;
            if (!read_value(reader, i, reader->fields.items[i], err))
                return error_prefix(err, "row %" PRId64 ", column \"%s\"", reader->rows.row_number,
                                    reader->columns[i].name);
        }
        if (!end_row(reader, size, err))
            return false;
    }
    return false;
}

bool copy_reader_feed(CopyReader *reader, Slice bytes, Error *err)
{
    if (reader->format->binary) {
        row_splitter_add(&reader->rows, bytes);
        return read_binary_rows(reader, false, err);
    }
    for (size_t done = 0; done < bytes.length; done += FEED_STEP) {
        line_splitter_add(&reader->lines,
                          (Slice){bytes.data + done, MIN(bytes.length - done, FEED_STEP)});
        if (!read_lines(reader, false, err))
            return false;
    }
    return true;
}

bool copy_reader_finish(CopyReader *reader, Error *err)
{
    return (reader->format->binary ? read_binary_rows : read_lines)(reader, true, err) &&
           pass_batch(reader, err);
}
