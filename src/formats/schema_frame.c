#include "formats/schema_frame.h"

#include "types/excerpt.h"

#include <endian.h>

enum {
    MAGIC_ID,
    MAGIC_GUID
};

/* A zigzag varint. Negative if it is too long. */
static int32_t read_index(Cursor *cursor)
{
    uint32_t bits = 0;
    for (int shift = 0; shift < 28; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        bits |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return bits & 1 ? -1 : (int32_t)(bits >> 1);
    }
    return -1;
}

/* A count and then the indexes. A count of 0 stands for the first message. */
static bool read_path(Cursor *cursor, WriterSchema *out)
{
    int32_t count = read_index(cursor);
    if (count < 0 || count > MAX_MESSAGE_PATH)
        return false;
    out->path[0] = 0;
    out->path_length = MAX(count, 1);
    for (int32_t i = 0; i < count; i++)
        if ((out->path[i] = read_index(cursor)) < 0)
            return false;
    return true;
}

/* Reads the frame at the cursor, and gives its id or GUID. */
static bool parse(const Layout *layout, Cursor *cursor, Slice *id, WriterSchema *out)
{
    uint8_t magic = cursor_u8(cursor);
    *id = cursor_slice(cursor, magic == MAGIC_ID ? sizeof(int32_t) : SCHEMA_GUID_SIZE);
    return magic <= MAGIC_GUID &&
           (layout->encoding.format->language != SCHEMA_PROTOBUF || read_path(cursor, out)) &&
           !cursor->overrun;
}

/* An Avro datum may begin with any byte, so only its relation can tell whether it has a frame. */
static bool is_always_framed(const Encoding *encoding)
{
    return encoding->schema != NULL ? encoding->schema->id != NO_SCHEMA_ID
                                    : encoding->registry != NULL;
}

bool schema_frame_read(const Layout *layout, const Record *record, Slice bytes, SchemaFrame *out,
                       Error *err)
{
    const Encoding *encoding = &layout->encoding;
    Slice header = {0}, id;
    if (record->headers.length > 0)
        header = record_header_find(
            record, slice_of(layout->is_key ? "__key_schema_id" : "__value_schema_id"));
    *out = (SchemaFrame){.payload = bytes};
    if (header.data == NULL) {
        bool is_avro = encoding->format->language == SCHEMA_AVRO;
        if (is_avro ? !is_always_framed(encoding) : !schema_frame_begins(bytes))
            return true;
        if (!schema_frame_begins(bytes))
            return error_set(err, SQLSTATE_INVALID_BINARY,
                             "it does not begin with a schema's id, as a registry's Avro does: %s",
                             excerpt_of(bytes).text);
    }
    Slice start = header.data != NULL ? header : bytes;
    Cursor cursor = {start};
    WriterSchema ignored;
    if (!parse(layout, &cursor, &id, &ignored))
        return error_set(err, SQLSTATE_INVALID_BINARY,
                         "the frame that names its schema is invalid");
    out->name = (Slice){start.data, start.length - cursor.rest.length};
    if (header.data == NULL)
        out->payload = cursor.rest;
    return true;
}

bool schema_frame_resolve(const Layout *layout, Slice name, WriterSchema *out, Error *err)
{
    const Encoding *encoding = &layout->encoding;
    Slice id;
    *out = (WriterSchema){encoding->schema};
    if (name.length == 0 || !parse(layout, &(Cursor){name}, &id, out))
        return true;
    int32_t number = (int32_t)be32toh(cursor_u32(&(Cursor){id}));
    bool is_guid = id.length == SCHEMA_GUID_SIZE;
    if (!is_guid && number != NO_SCHEMA_ID && out->schema != NULL && out->schema->id == number)
        return true;
    if (encoding->registry == NULL && encoding->descriptors.length > 0) {
        out->path_length = 0; /* It counts in a file that is not at hand. */
        return true;
    }
    if (encoding->registry == NULL)
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                         "it names its schema by id, but the store has no schema registry");
    out->schema = is_guid
                      ? schema_registry_by_guid(encoding->registry, (const uint8_t *)id.data, err)
                      : schema_registry_by_id(encoding->registry, number, err);
    return out->schema != NULL &&
           (out->schema->language == encoding->format->language ||
            error_set(err, SQLSTATE_INVALID_BINARY, "its schema, number %d, is not one for %s",
                      out->schema->id, encoding->format->name));
}

void schema_frame_write(const Encoding *encoding, Buffer *out)
{
    if (encoding->schema == NULL || encoding->schema->id == NO_SCHEMA_ID)
        return;
    buffer_append_byte(out, MAGIC_ID);
    buffer_append_u32(out, htobe32((uint32_t)encoding->schema->id));
}
