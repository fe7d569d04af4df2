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

/* *intact is false if no whole frame stands at `at`. */
static bool read_frame(File *file, int64_t at, int64_t length, Buffer *payload, bool *intact,
                       Error *err)
{
    FrameHeader header;
    *intact = false;
    if (length - at < (int64_t)sizeof header)
        return true;
    if (!file_read(file, at, &header, sizeof header, err))
        return false;
    if (header.checksum != header_checksum(&header))
        return true;
    if (header.version != CHECKPOINT_FORMAT_VERSION)
        return error_set(err, SQLSTATE_NOT_SUPPORTED,
                         "checkpoint file \"%s\" has format %" PRIu32 ", from a newer release",
                         file_path(file), header.version);
    at += sizeof header;
    if (header.length > (uint64_t)(length - at))
        return true;
    payload->length = 0;
    if (!file_read(file, at, buffer_extend(payload, header.length), header.length, err))
        return false;
    *intact = hash_bytes(buffer_slice(payload)) == header.payload_checksum;
    return true;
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

bool frames_read(File *file, int64_t length, int64_t *intact_length, FrameConsumer consume,
                 void *context, Error *err)
{
    Buffer payload = {0};
    bool ok = true;
    bool intact = true;
    int64_t at = 0;
    while (ok && at < length) {
        ok = read_frame(file, at, length, &payload, &intact, err);
        if (!ok || !intact)
            break;
        ok = consume(context, buffer_slice(&payload), err);
        at += (int64_t)(sizeof(FrameHeader) + payload.length);
    }
    buffer_deinit(&payload);
    if (!ok)
        return false;

    bool damaged = !intact;
    if (intact_length != NULL) {
        *intact_length = at;
        if (!intact && !find_later_header(file, at, length, &damaged, err))
            return false;
    }
    return !damaged ||
           error_set(err, SQLSTATE_DATA_CORRUPTED,
                     "checkpoint file \"%s\" is damaged at byte %" PRId64, file_path(file), at);
}
