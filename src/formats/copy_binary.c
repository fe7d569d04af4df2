#include "formats/copy_binary.h"

#include "base/cursor.h"

#include <endian.h>
#include <inttypes.h>

#define SIGNATURE_SIZE 11
#define CRITICAL_FLAGS 0xFFFF0000U
#define NULL_SIZE UINT32_MAX
#define END_OF_ROWS UINT16_MAX

void row_splitter_deinit(RowSplitter *splitter)
{
    buffer_deinit(&splitter->input);
}

void row_splitter_add(RowSplitter *splitter, Slice bytes)
{
    if (splitter->start > 0)
        buffer_consume(&splitter->input, splitter->start);
    splitter->start = 0;
    buffer_append_slice(&splitter->input, bytes);
}

/* These two leave the cursor overrun if their part has not all come. */
static bool read_header(Cursor *in, Error *err)
{
    Slice signature = cursor_slice(in, MIN(in->rest.length, SIGNATURE_SIZE));
    if (!slice_starts_with(COPY_BINARY_HEADER, signature)) {
        error_set(err, SQLSTATE_BAD_COPY_FORMAT, "COPY file signature not recognized");
        return error_hint(err, "FORMAT binary reads only what a COPY TO in that format wrote");
    }
    uint32_t flags = be32toh(cursor_u32(in)), extension_size = be32toh(cursor_u32(in));
    cursor_slice(in, extension_size);
    return ((flags & CRITICAL_FLAGS) == 0 && extension_size <= MAX_COPY_LINE_SIZE) ||
           error_set(err, SQLSTATE_BAD_COPY_FORMAT, "COPY file header is not understood");
}

static bool read_row(RowSplitter *splitter, Cursor *in, int field_count, CopyFields *fields,
                     Error *err)
{
    uint16_t count;
    cursor_read(in, &count, sizeof count);
    count = be16toh(count);
    splitter->saw_trailer = count == END_OF_ROWS;
    if (in->overrun || splitter->saw_trailer)
        return true;
    if (count != field_count)
        return error_set(err, SQLSTATE_BAD_COPY_FORMAT, "row field count is %d, expected %d", count,
                         field_count);
    fields->count = 0;
    for (size_t total = 0; fields->count < count && !in->overrun;) {
        uint32_t size = be32toh(cursor_u32(in));
        if (size != NULL_SIZE && (total += size) > MAX_COPY_LINE_SIZE)
            return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "row is longer than %zu MiB",
                             MAX_COPY_LINE_SIZE / MIB);
        list_push(fields, size == NULL_SIZE ? (Slice){0} : cursor_slice(in, size));
    }
    return true;
}

static Cursor unread(const RowSplitter *splitter)
{
    Cursor in = {buffer_slice(&splitter->input)};
    cursor_slice(&in, splitter->start);
    return in;
}

bool row_splitter_next(RowSplitter *splitter, int field_count, bool at_end, CopyFields *fields,
                       bool *found, Error *err)
{
    for (*found = false; !*found;) {
        Cursor in = unread(splitter);
        if (in.rest.length == 0 &&
            splitter->saw_header) /* As in PostgreSQL, a trailer is optional. */
            return true;
        if (splitter->saw_trailer)
            return error_set(err, SQLSTATE_BAD_COPY_FORMAT, "received copy data after EOF marker");
        if (!splitter->saw_header && !read_header(&in, err))
            return false;
        if (splitter->saw_header && !read_row(splitter, &in, field_count, fields, err))
            return error_prefix(err, "row %" PRId64, splitter->row_number + 1);
        if (in.overrun)
            return !at_end ||
                   error_set(err, SQLSTATE_BAD_COPY_FORMAT, "unexpected EOF in COPY data");
        splitter->start = splitter->input.length - in.rest.length;
        *found = splitter->saw_header && !splitter->saw_trailer;
        splitter->saw_header = true;
    }
    splitter->row_number++;
    return true;
}
