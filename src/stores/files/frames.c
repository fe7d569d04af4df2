/* Finds the frames of a file whose format has a framing. Only a walk from the header can, so a
 * file is read through once when it is first seen, and after that only what it gains. */
#include "stores/files/files.h"

#include "base/hash.h"

#include <inttypes.h>

#define WALK_STEP MIB

static bool read_padded(File *file, int64_t at, size_t length, Buffer *out, Error *err)
{
    out->length = 0;
    memset(buffer_reserve(out, length + RECORD_PADDING) + length, 0, RECORD_PADDING);
    return file_read(file, at, buffer_extend(out, length), length, err);
}

static bool refuse_endless(const FileTopic *topic, int64_t at, Error *err)
{
    return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "what begins at byte %" PRId64 " does not end within %zu MiB%s", at,
                     MAX_FRAME_SIZE / MIB,
                     topic->framing->is_text ? "; a quote may be left open" : "");
}

bool frames_read_header(const FileTopic *topic, File *file, int64_t size, Buffer *out, Error *err)
{
    const Framing *framing = topic->framing;
    size_t length = framing->measure_header != NULL ? SIZE_MAX : 0;
    buffer_reserve(out, 1);
    for (size_t reach = 4 * KIB; length == SIZE_MAX; reach *= 4) {
        if (!read_padded(file, 0, MIN(reach, (size_t)size), out, err) ||
            !framing->measure_header(&(FramedFile){topic->options}, buffer_slice(out), &length,
                                     err))
            return false;
        if (length == SIZE_MAX && reach >= (size_t)size) {
            buffer_deinit(out);
            return true;
        }
        if (length == SIZE_MAX && reach >= MAX_FRAME_SIZE)
            return refuse_endless(topic, 0, err);
    }
    out->length = length;
    return true;
}

bool frames_find_end(const FileTopic *topic, File *file, Slice header, int64_t from, int64_t until,
                     size_t size, int64_t *out, Error *err)
{
    FramedFile framed = {topic->options, header};
    Buffer bytes = {0};
    size_t whole = 0, rest = (size_t)MAX(until - from, 0);
    bool ok = true;
    for (size_t reach = MAX(size, 1); ok && whole == 0 && bytes.length < rest; reach *= 2)
        ok = (bytes.length < MAX_FRAME_SIZE || refuse_endless(topic, from, err)) &&
             read_padded(file, from, MIN(MIN(reach, MAX_FRAME_SIZE), rest), &bytes, err) &&
             topic->framing->measure(&framed, buffer_slice(&bytes), &whole, err);
    buffer_deinit(&bytes);
    *out = from + (int64_t)whole;
    return ok;
}

/* Hashes the inode, the header and as much of the first frame as growth cannot change. Sets *out to
 * 0 while the file is too short to tell. */
static bool identify(const FileTopic *topic, File *file, const FileInfo *info, Slice header,
                     uint64_t *out, Error *err)
{
    char head[IDENTITY_SIZE + RECORD_PADDING] = {0};
    size_t size = MIN(IDENTITY_SIZE, (size_t)info->size - header.length);
    if (!file_read(file, (int64_t)header.length, head, size, err))
        return false;
    size_t low = 1, high = size + 1; /* The shortest start that holds a frame lies between. */
    while (low < high) {
        size_t middle = low + (high - low) / 2, whole;
        if (!topic->framing->measure(&(FramedFile){topic->options, header}, (Slice){head, middle},
                                     &whole, &(Error){0}) ||
            whole > 0)
            high = middle;
        else
            low = middle + 1;
    }
    *out = low > size && size < IDENTITY_SIZE
               ? 0
               : (hash_bytes(header) ^ hash_bytes((Slice){head, MIN(low, size)})) + info->inode;
    return true;
}

static bool walk(const FileTopic *topic, FilePartition *partition, File *file, const FileInfo *info,
                 Partition *seen, Error *err)
{
    uint64_t incarnation = 0;
    if (!frames_read_header(topic, file, info->size, &partition->header, err)) {
        partition->framed_end = 0;
        return false;
    }
    Slice header = buffer_slice(&partition->header);
    if (header.data != NULL && !identify(topic, file, info, header, &incarnation, err))
        return false;
    if (incarnation != seen->incarnation || info->size < partition->framed_end)
        partition->framed_end = 0;
    if (incarnation == 0)
        return true;
    seen->incarnation = incarnation;
    for (int64_t from = MAX(partition->framed_end, (int64_t)header.length), to;; from = to) {
        if (!frames_find_end(topic, file, header, from, info->size, WALK_STEP, &to, err))
            return false;
        if (to == from)
            return true;
        partition->framed_end = to;
    }
}

bool frames_measure(const FileTopic *topic, FilePartition *partition, File *file,
                    const FileInfo *info, Partition *seen, Error *err)
{
    bool ok = walk(topic, partition, file, info, seen, err);
    if (partition->framed_end == 0)
        buffer_deinit(&partition->header);
    seen->end = ok ? partition->framed_end : info->size;
    return ok || !error_is_transient(err);
}
