#include "stores/files/output.h"

#include "types/scan.h"

#include <strings.h>

bool output_collect(const FileTopic *topic, Slice packed, Output *out, Error *err)
{
    Cursor cursor = {packed};
    for (Record record; record_unpack(&cursor, &record);) {
        Slice value = record.value;
        if (value.data == NULL) {
            Slice header = record_header_find(&record, slice_of(FILE_HEADER_NAME));
            if (header.data == NULL)
                return error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot write a delete to a file");
            if (out->header.data != NULL && !slice_equals(header, out->header))
                return error_set(err, SQLSTATE_NOT_SUPPORTED,
                                 "cannot write records of different columns to one file");
            out->header = header;
        } else if (topic->framing == NULL && memchr(value.data, '\n', value.length) != NULL) {
            return error_set(err, SQLSTATE_DATA_EXCEPTION,
                             "cannot write a record that holds a line break to a file");
        } else {
            list_push(&out->payloads, value);
        }
    }
    INVARIANT(!cursor.overrun);
    return true;
}

/* Text is the same whatever its letter case, byte-order mark and line endings. */
static bool same_header(const Framing *framing, Slice found, Slice wanted)
{
    if (!framing->is_text)
        return slice_equals(found, wanted);
    found = slice_trim(without_byte_order_mark(found));
    wanted = slice_trim(wanted);
    return found.length == wanted.length && strncasecmp(found.data, wanted.data, found.length) == 0;
}

/* Sets *header to the one that the file has, or will have. */
static bool settle_header(const FileTopic *topic, File *file, int64_t size, Output *output,
                          Buffer *header, Error *err)
{
    const Framing *framing = topic->framing;
    const char *name = strrchr(file_path(file), '/') + 1;
    if (size == 0) {
        buffer_append_slice(header, output->header);
        buffer_append_slice(&output->bytes, output->header);
        return output->header.data != NULL || framing->write_header == NULL ||
               error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "cannot begin file \"%s\" without a relation, which gives its header",
                         name);
    }
    if (!frames_read_header(topic, file, size, header, err))
        return error_prefix(err, "file \"%s\"", name);
    if (header->data == NULL &&
        !file_read(file, 0, buffer_extend(header, (size_t)size), (size_t)size, err))
        return false;
    if (output->header.data == NULL || same_header(framing, buffer_slice(header), output->header))
        return true;
    error_set(err, SQLSTATE_WRONG_STATE,
              "cannot add to file \"%s\", whose header is not the one that these columns have",
              name);
    return error_hint(err, "write to another file, or to a folder");
}

bool output_frame(const FileTopic *topic, File *file, int64_t size, Output *output, Error *err)
{
    const Framing *framing = topic->framing;
    char last = '\n';
    if (size > 0 && (framing == NULL || framing->is_text) &&
        !file_read(file, size - 1, &last, 1, err))
        return false;
    if (last != '\n')
        buffer_append_byte(&output->bytes, '\n');
    if (framing == NULL) {
        framing_write_lines(NULL, output->payloads.items, output->payloads.count, &output->bytes);
        return true;
    }
    Buffer header = {0};
    bool ok = settle_header(topic, file, size, output, &header, err);
    if (ok)
        framing->write(&(FramedFile){topic->options, buffer_slice(&header)}, output->payloads.items,
                       output->payloads.count, &output->bytes);
    buffer_deinit(&header);
    return ok;
}

void output_deinit(Output *output)
{
    list_deinit(&output->payloads);
    buffer_deinit(&output->bytes);
}
