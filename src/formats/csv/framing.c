/* A file's lines end with LF, CRLF or CR, outside quotes. Its header is all up to the end of the
 * first line that is not empty. */
#include "formats/csv/csv.h"

#include "formats/copy_advice.h"
#include "types/blocks.h"

CopyFormat csv_file_dialect(const FramedFile *file)
{
    CopyFormat dialect;
    bool is_valid = csv_dialect(&file->options, &dialect, &(Error){0});
    INVARIANT(is_valid);
    if (properties_text(&file->options, "csv.delimiter", NULL) != NULL)
        return dialect;
    for (const char *usual = ",\t;|"; *usual != '\0'; usual++) {
        if (*usual != dialect.quote && count_unquoted(file->header, *usual, dialect.quote) > 0) {
            dialect.delimiter = *usual;
            break;
        }
    }
    return dialect;
}

static bool is_ending(char byte)
{
    return byte == '\n' || byte == '\r';
}

static bool opens_field(const CopyFormat *dialect, const char *line, const char *quote)
{
    while (quote > line && quote[-1] == ' ' && dialect->delimiter != ' ')
        quote--;
    return quote == line || quote[-1] == dialect->delimiter;
}

/* Past the quote that closes the one at `at`, or `end`. */
static const char *pass_quoted(char quote, const char *at, const char *end)
{
    do {
        at = memchr(at + 1, quote, (size_t)(end - at - 1));
        if (at == NULL)
            return end;
    } while (++at < end && *at == quote);
    return at;
}

/* The place of the line's ending, or `end`. */
static const char *find_ending(const CopyFormat *dialect, const char *line, const char *end)
{
    for (const char *at = line;;) {
        at = find_any(at, end, '\n', '\r', dialect->quote, dialect->quote);
        if (at == end || is_ending(*at))
            return at;
        at = opens_field(dialect, line, at) ? pass_quoted(dialect->quote, at, end) : at + 1;
    }
}

/* NULL if there is no ending, or if it is a CR that an LF may yet follow. */
static const char *pass_ending(const char *at, const char *end)
{
    if (at == end || (*at == '\r' && at + 1 == end))
        return NULL;
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

/* The start of the first line that has more than spaces and delimiters, or of the last. */
static const char *pass_empty_lines(const CopyFormat *dialect, const char *line, const char *end)
{
    for (const char *at = line; at < end; at++) {
        if (is_ending(*at))
            line = at + 1;
        else if (*at != ' ' && *at != dialect->delimiter)
            break;
    }
    return line;
}

Slice csv_header_line(const CopyFormat *dialect, Slice header)
{
    const char *end = header.data + header.length;
    const char *line = pass_empty_lines(dialect, without_byte_order_mark(header).data, end);
    while (end > line && is_ending(end[-1]))
        end--;
    return (Slice){line, (size_t)(end - line)};
}

static bool measure_header(const FramedFile *file, Slice bytes, size_t *length, Error *err UNUSED)
{
    CopyFormat dialect = csv_file_dialect(file);
    const char *end = bytes.data + bytes.length, *at = without_byte_order_mark(bytes).data;
    if (dialect.header) {
        at = pass_empty_lines(&dialect, at, end);
        at = pass_ending(find_ending(&dialect, at, end), end);
    } else if (at == bytes.data && slice_starts_with(slice_of(BYTE_ORDER_MARK), bytes)) {
        at = NULL;
    }
    *length = at == NULL ? SIZE_MAX : (size_t)(at - bytes.data);
    return true;
}

static bool measure(const FramedFile *file, Slice bytes, size_t *length, Error *err UNUSED)
{
    CopyFormat dialect = csv_file_dialect(file);
    const char *end = bytes.data + bytes.length;
    const char *quote = memchr(bytes.data, dialect.quote, bytes.length);
    const char *whole = memrchr(bytes.data, '\n', (size_t)((quote ?: end) - bytes.data));
    whole = whole == NULL ? bytes.data : whole + 1;
    for (const char *next; (next = pass_ending(find_ending(&dialect, whole, end), end)) != NULL;)
        whole = next;
    *length = (size_t)(whole - bytes.data);
    return true;
}

static bool split(const FramedFile *file, Slice frames, Arena *arena, RecordList *out,
                  Error *err UNUSED)
{
    CopyFormat dialect = csv_file_dialect(file);
    const char *end = frames.data + frames.length;
    for (const char *line = frames.data; line != NULL && line < end;) {
        const char *ending = find_ending(&dialect, line, end);
        Record record = {.value = {line, (size_t)(ending - line)}, .offset = line - frames.data};
        list_push_in(arena, out, record);
        line = pass_ending(ending, end);
    }
    return true;
}

static bool write_header(const Layout *layout, Buffer *out, Error *err)
{
    CopyFormat dialect;
    if (!csv_dialect(&layout->encoding.options, &dialect, err))
        return false;
    if (dialect.header)
        copy_write_header(&dialect, layout->columns, layout->column_count, out);
    return true;
}

const Framing csv_framing = {
    .extension = "csv",
    .is_text = true,
    .options = (const char *const[]){"csv.delimiter", "csv.quote", "csv.header", NULL},
    .measure_header = measure_header,
    .measure = measure,
    .split = split,
    .write_header = write_header,
    .write = framing_write_lines,
};
