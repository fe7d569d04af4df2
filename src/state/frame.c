#include "state/frame.h"

#include "base/hash.h"

#include <inttypes.h>

#define MAGIC "MRCP"

typedef struct FrameHeader {
    char magic[4];
    uint32_t version;
    uint64_t length;
    uint64_t payload_checksum;
    uint64_t checksum; /* Of the fields above. */
} FrameHeader;

static uint64_t header_checksum(const FrameHeader *header)
{
    return hash_bytes((Slice){(const char *)header, offsetof(FrameHeader, checksum)});
}

void frame_begin(Buffer *frame)
{
    frame->length = 0;
    buffer_extend(frame, sizeof(FrameHeader));
}

bool frame_is_empty(const Buffer *frame)
{
    return frame->length <= sizeof(FrameHeader);
}

void frame_seal(Buffer *frame)
{
    Slice payload = {frame->data + sizeof(FrameHeader), frame->length - sizeof(FrameHeader)};
    FrameHeader header = {
        .version = CHECKPOINT_FORMAT_VERSION,
        .length = payload.length,
        .payload_checksum = hash_bytes(payload),
    };
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.checksum = header_checksum(&header);
    memcpy(frame->data, &header, sizeof header);
}

static bool refuse_damaged(File *file, int64_t at, Error *err)
{
    return error_set(err, SQLSTATE_DATA_CORRUPTED,
                     "checkpoint file \"%s\" is damaged at byte %" PRId64, file_path(file), at);
}

bool frame_find(File *file, int64_t at, int64_t length, FrameSpan *out, Error *err)
{
    FrameHeader header;
    if (length - at < (int64_t)sizeof header)
        return refuse_damaged(file, at, err);
    if (!file_read(file, at, &header, sizeof header, err))
        return false;
    if (header.checksum != header_checksum(&header))
        return refuse_damaged(file, at, err);
    if (header.version != CHECKPOINT_FORMAT_VERSION)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "checkpoint file \"%s\" has format %" PRIu32 ", from another release",
                         file_path(file), header.version);
    if (header.length > (uint64_t)(length - at) - sizeof header)
        return refuse_damaged(file, at, err);
    *out = (FrameSpan){at, at + (int64_t)(sizeof header + header.length), header.payload_checksum};
    return true;
}

static bool check_payload(File *file, FrameSpan span, Slice payload, Error *err)
{
    return hash_bytes(payload) == span.payload_checksum || refuse_damaged(file, span.at, err);
}

bool frame_verify(File *file, Slice contents, FrameSpan span, Slice *payload, Error *err)
{
    size_t start = (size_t)span.at + sizeof(FrameHeader);
    *payload = (Slice){contents.data + start, (size_t)span.end - start};
    return check_payload(file, span, *payload, err);
}

/* Replaces the buffer's bytes. */
static bool frame_read(File *file, FrameSpan span, Buffer *payload, Error *err)
{
    int64_t start = span.at + (int64_t)sizeof(FrameHeader);
    size_t size = (size_t)(span.end - start);
    payload->length = 0;
    return file_read(file, start, buffer_extend(payload, size), size, err) &&
           check_payload(file, span, buffer_slice(payload), err);
}

/* A frame is written only once the one before is durable. So a header behind a broken frame
 * proves that it was damaged later, not torn by a crash. */
static bool find_later_header(File *file, int64_t broken_at, int64_t length, bool *found,
                              Error *err)
{
    size_t size = (size_t)(length - broken_at);
    char *rest = memory_alloc(size);
    bool ok = file_read(file, broken_at, rest, size, err);
    *found = false;
    for (size_t at = 1; ok && !*found && at + sizeof(FrameHeader) <= size; at++) {
        FrameHeader header;
        if (memcmp(rest + at, MAGIC, sizeof header.magic) != 0)
            continue;
        memcpy(&header, rest + at, sizeof header);
        *found = header.checksum == header_checksum(&header);
    }
    free(rest);
    return ok;
}

static bool check_torn(File *file, int64_t at, int64_t length, Error *err)
{
    bool damaged;
    return error_is(err, SQLSTATE_DATA_CORRUPTED) &&
           find_later_header(file, at, length, &damaged, err) && !damaged;
}

bool frames_read(File *file, int64_t length, FrameSpan *last, FrameConsumer consume, void *context,
                 Error *err)
{
    Buffer payload = {0};
    FrameSpan span;
    bool ok = true;
    for (*last = (FrameSpan){0}; ok && last->end < length; *last = span) {
        if (!frame_find(file, last->end, length, &span, err) ||
            !frame_read(file, span, &payload, err)) {
            ok = check_torn(file, last->end, length, err);
            break;
        }
        ok = payload.length == 0 || consume(context, buffer_slice(&payload), err);
    }
    buffer_deinit(&payload);
    return ok;
}
