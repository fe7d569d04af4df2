#include "formats/protobuf/delimited.h"

#include "formats/protobuf/wire.h"

/* Damage is reported once the records before it have been taken. */
static bool measure(const FramedFile *file UNUSED, Slice bytes, size_t *length, Error *err)
{
    const char *end = bytes.data + bytes.length;
    for (*length = 0; *length < bytes.length;) {
        uint64_t size = 0;
        const char *start = wire_read_varint(bytes.data + *length, end, &size);
        if (start == NULL ? bytes.length - *length >= WIRE_MAX_VARINT_SIZE : size > MAX_RECORD_SIZE)
            return *length > 0 ||
                   error_set(err, SQLSTATE_INVALID_BINARY,
                             "not length-delimited Protobuf: a record's length is malformed, or "
                             "over the limit of %zu MiB",
                             MAX_RECORD_SIZE / MIB);
        if (start == NULL || size > (size_t)(end - start))
            break;
        *length = (size_t)(start - bytes.data) + size;
    }
    return true;
}

static bool split(const FramedFile *file UNUSED, Slice frames, Arena *arena, RecordList *out,
                  Error *err)
{
    for (const char *at = frames.data, *end = at + frames.length, *after; at < end; at = after) {
        WireField field = {.type = WIRE_SIZED};
        after = wire_read_payload(at, end, &field);
        if (after == NULL)
            return error_set(err, SQLSTATE_INVALID_BINARY, "a Protobuf record is cut short");
        list_push_in(arena, out,
                     ((Record){.value = wire_bytes(&field), .offset = at - frames.data}));
    }
    return true;
}

static void write_frames(const FramedFile *file UNUSED, const Slice *payloads, size_t count,
                         Buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        wire_write_varint(payloads[i].length, out);
        buffer_append_slice(out, payloads[i]);
    }
}

const Framing proto_delimited_framing = {
    .extension = "pb", .measure = measure, .split = split, .write = write_frames};
