#include "formats/copy_split.h"

#include "types/blocks.h"
#include "types/text.h"

void line_splitter_deinit(LineSplitter *splitter)
{
    buffer_deinit(&splitter->input);
}

void line_splitter_add(LineSplitter *splitter, Slice bytes)
{
    if (splitter->start > 0) {
        buffer_consume(&splitter->input, splitter->start);
        splitter->searched -= splitter->start;
        splitter->start = 0;
    }
    buffer_append_slice(&splitter->input, bytes);
    memset(buffer_reserve(&splitter->input, sizeof(Block)), 0, sizeof(Block));
}

/* How many bytes from a special one belong to a value; zero if it ends the line. */
static size_t pass_special(LineSplitter *splitter, const char *at, const char *end)
{
    const CopyFormat *format = splitter->format;
    bool has_next = at + 1 < end;
    if (*at == '\n' || *at == '\r') {
        splitter->inner_breaks += splitter->in_quotes && *at == '\n';
        return splitter->in_quotes;
    }
    if (!format->csv) {
        splitter->inner_breaks += has_next && at[1] == '\n';
        return 1 + (size_t)has_next;
    }
    if (splitter->in_quotes && *at == format->escape && has_next &&
        (at[1] == format->quote || at[1] == format->escape))
        return 2;
    splitter->in_quotes ^= *at == format->quote;
    return 1;
}

/* Searches on, and returns whether `searched` is then at a line's ending. */
static bool find_ending(LineSplitter *splitter, bool at_end)
{
    const CopyFormat *format = splitter->format;
    char quote = format->csv ? format->quote : (char)'\\';
    char escape = format->csv ? format->escape : (char)'\\';
    const char *data = splitter->input.data, *end = data + splitter->input.length;
    for (const char *at = data + splitter->searched;;) {
        at = find_any(at, end, '\n', '\r', quote, escape);
        splitter->searched = (size_t)(at - data);
        /* The meaning of all but a newline depends on the next byte. */
        if (at == end || (at + 1 == end && *at != '\n' && !at_end))
            return false;
        size_t passed = pass_special(splitter, at, end);
        if (passed == 0)
            return true;
        at += passed;
    }
}

static bool pass_ending(LineSplitter *splitter, Error *err)
{
    const char *at = splitter->input.data + splitter->searched;
    bool is_pair = at[0] == '\r' && at[1] == '\n';
    bool has_newline = is_pair || at[0] == '\n';
    splitter->searched += is_pair ? 2 : 1;
    splitter->saw_newline |= has_newline;
    if (has_newline || !splitter->saw_newline || splitter->searched == splitter->input.length)
        return true;
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "%s carriage return found in data",
              splitter->format->csv ? "unquoted" : "literal");
    return error_hint(err, splitter->format->csv ? "put the value in quotes" : "write it as \\r");
}

bool line_splitter_next(LineSplitter *splitter, bool at_end, Slice *line, Error *err)
{
    *line = (Slice){0};
    if (splitter->start == splitter->input.length)
        return true;
    splitter->line_number = splitter->lines_before + 1;
    bool ended = find_ending(splitter, at_end);
    size_t length = splitter->searched - splitter->start;
    if (length > MAX_COPY_LINE_SIZE) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "the line is over the limit of %zu MiB",
                  MAX_COPY_LINE_SIZE / MIB);
        return splitter->in_quotes ? error_hint(err, "a quote in it is never closed") : false;
    }
    if (!ended && !at_end)
        return true;
    if (ended && !pass_ending(splitter, err))
        return false;
    *line = (Slice){splitter->input.data + splitter->start, length};
    splitter->start = splitter->searched;
    splitter->lines_before += 1 + splitter->inner_breaks;
    splitter->inner_breaks = 0;
    return true;
}

/* A field being unescaped from a line into the arena. Both have a block of room past their end. */
typedef struct FieldCopy {
    const char *at, *end;
    char *out;
} FieldCopy;

/* Copies up to either byte, and returns whether the line goes on. */
static ALWAYS_INLINE bool copy_until(FieldCopy *copy, char first, char second)
{
    const char *stop = find_any(copy->at, copy->end, first, second, second, second);
    size_t length = (size_t)(stop - copy->at);
    for (size_t done = 0; done < length; done += sizeof(Block))
        memcpy(copy->out + done, copy->at + done, sizeof(Block));
    copy->out += length;
    copy->at = stop;
    return stop < copy->end;
}

/* Reads up to `most` digits in base 8 or 16. Negative if there is none. */
static int read_code(FieldCopy *copy, int base, int most)
{
    int code = -1;
    for (; most > 0 && copy->at < copy->end; most--, copy->at++) {
        int digit = hex_digit_value(*copy->at);
        if (digit < 0 || digit >= base)
            break;
        code = MAX(code, 0) * base + digit;
    }
    return code;
}

/* Reads what follows a backslash. */
static char read_text_escape(FieldCopy *copy)
{
    static const char letters[] = "btnvfr"; /* In the order of their codes. */
    int code = read_code(copy, 8, 3);
    if (code >= 0)
        return (char)code;
    char letter = *copy->at++;
    if (letter == 'x' && (code = read_code(copy, 16, 2)) >= 0)
        return (char)code;
    const char *known = memchr(letters, letter, strlen(letters));
    return known != NULL ? (char)('\b' + (known - letters)) : letter;
}

static bool copy_text_field(const CopyFormat *format, FieldCopy *copy, Error *err)
{
    const char *start = copy->out;
    bool needs_check = false;
    while (copy_until(copy, format->delimiter, '\\') && *copy->at == '\\' &&
           ++copy->at < copy->end) {
        if (*copy->at == '.') {
            error_set(err, SQLSTATE_BAD_COPY_FORMAT, "end-of-copy marker is not alone on its line");
            return error_hint(err, "write a backslash in a value as \\\\");
        }
        char byte = read_text_escape(copy);
        needs_check |= (int8_t)byte <= 0;
        *copy->out++ = byte;
    }
    return !needs_check || text_check_encoding((Slice){start, (size_t)(copy->out - start)}, err);
}

/* Reads on from an opening quote, past the closing one. */
static bool copy_quoted(const CopyFormat *format, FieldCopy *copy, Error *err)
{
    for (copy->at++; copy_until(copy, format->quote, format->escape);) {
        char byte = *copy->at++;
        if (byte == format->escape && copy->at < copy->end &&
            (*copy->at == format->quote || *copy->at == format->escape))
            byte = *copy->at++;
        else if (byte == format->quote)
            return true;
        *copy->out++ = byte;
    }
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "unterminated CSV quoted field");
    return error_hint(err, "put a value that holds %c in quotes, and write that %c as %c%c",
                      format->quote, format->quote, format->escape, format->quote);
}

static bool copy_csv_field(const CopyFormat *format, FieldCopy *copy, Error *err)
{
    while (copy_until(copy, format->delimiter, format->quote) && *copy->at == format->quote)
        if (!copy_quoted(format, copy, err))
            return false;
    return true;
}

/* Only a quote that nothing but spaces precede opens quotes. */
static bool copy_record_field(const CopyFormat *format, FieldCopy *copy, Error *err)
{
    const char *first = copy->at;
    while (first < copy->end && *first == ' ' && format->delimiter != ' ')
        first++;
    if (first < copy->end && *first == format->quote) {
        copy->at = first;
        if (!copy_quoted(format, copy, err))
            return false;
    }
    copy_until(copy, format->delimiter, format->delimiter);
    return true;
}

bool copy_split_fields(const CopyFormat *format, Slice line, Arena *arena, CopyFields *fields,
                       Error *err)
{
    Slice null_text = slice_of(format->null_text);
    FieldCopy copy = {line.data, line.data + line.length,
                      arena_alloc(arena, line.length + sizeof(Block))};
    for (fields->count = 0;; copy.at++) {
        while (format->skips_spaces && copy.at < copy.end && *copy.at == ' ')
            copy.at++;
        const char *raw = copy.at, *start = copy.out;
        if (!(format->in_records ? copy_record_field(format, &copy, err)
              : format->csv      ? copy_csv_field(format, &copy, err)
                                 : copy_text_field(format, &copy, err)))
            return false;
        bool is_null = slice_equals((Slice){raw, (size_t)(copy.at - raw)}, null_text);
        list_push(fields, (is_null ? (Slice){0} : (Slice){start, (size_t)(copy.out - start)}));
        if (copy.at == copy.end || fields->count > MAX_COLUMNS)
            return true;
    }
}
