/* Loads a topic from its folder. Full segments are known from their index files, and each tail is
 * scanned up to its last whole, decided commit. What follows that is a torn write and is cut,
 * unless a later frame shows that it had been synced: then it is corruption, and is reported. */
#include "stores/log/log.h"

#include "base/log.h"

#include <inttypes.h>

/* A segment being scanned, through a window of its bytes. */
typedef struct Scan {
    LogPartition *partition;
    File *file;
    int64_t size;
    Buffer window;
    int64_t window_at;
    int64_t durable_size; /* As far as the frames prove. */
    bool failed;          /* A read did, and `err` says why. */
    Error *err;
} Scan;

/* NULL past the end of the file, or on failure. */
static const char *view(Scan *scan, int64_t at, size_t length)
{
    if (scan->failed || (int64_t)length > scan->size - at)
        return NULL;
    if (at < scan->window_at ||
        at + (int64_t)length > scan->window_at + (int64_t)scan->window.length) {
        size_t wanted = MIN(MAX(length, 256 * KIB), (size_t)(scan->size - at));
        scan->window.length = 0;
        scan->window_at = at;
        scan->failed =
            !file_read(scan->file, at, buffer_extend(&scan->window, wanted), wanted, scan->err);
    }
    return scan->failed ? NULL : scan->window.data + (at - scan->window_at);
}

static bool refuse(Scan *scan, int64_t position)
{
    return !scan->failed && log_corrupt(file_path(scan->file), position, scan->err);
}

static void note_marker(Scan *scan, const char *bytes)
{
    Marker marker;
    memcpy(&marker, bytes, sizeof marker);
    log_note_marker(&scan->partition->topic->markers, &marker);
}

static bool scan_header(Scan *scan, int64_t number)
{
    SegmentHeader header;
    const char *bytes = view(scan, 0, sizeof header);
    if (bytes == NULL)
        return refuse(scan, 0);
    memcpy(&header, bytes, sizeof header);
    if (header.magic == SEGMENT_MAGIC && header.version != SEGMENT_VERSION)
        return error_set(scan->err, SQLSTATE_DATA_CORRUPTED,
                         "log file \"%s\" has the unknown format version %" PRIu32,
                         file_path(scan->file), header.version);
    size_t size = sizeof header + header.marker_count * sizeof(Marker);
    bytes = view(scan, 0, size);
    if (bytes == NULL || header.checksum != checksum_of_rest((Slice){bytes, size}) ||
        !is_between(header.start, 0, LOG_NUMBER_LIMIT))
        return refuse(scan, 0);
    const LogTopic *topic = scan->partition->topic;
    if (header.partition_count != (uint32_t)topic->partition_count)
        return error_set(scan->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "topic \"%s\" has %" PRIu32 " partitions, not %d", topic->base.name,
                         header.partition_count, topic->partition_count);
    for (size_t at = sizeof header; at < size; at += sizeof(Marker))
        note_marker(scan, bytes + at);
    log_note_segment(scan->partition, number, &header);
    return true;
}

static bool frame_at(Scan *scan, int64_t position, FrameHeader *out)
{
    const char *bytes = view(scan, position, sizeof *out);
    if (bytes == NULL)
        return false;
    memcpy(out, bytes, sizeof *out);
    return out->checksum != 0 &&
           out->checksum == frame_checksum(out, log_tail(scan->partition)->salt, position);
}

/* Publishes every whole commit, and returns the position of the first frame that is no good. */
static int64_t scan_frames(Scan *scan)
{
    LogPartition *partition = scan->partition;
    int64_t position = scan->durable_size = log_tail(partition)->size;
    int64_t offset = log_tail(partition)->end;
    FrameHeader frame;
    while (frame_at(scan, position, &frame) && !(frame.flags & FRAME_SEAL) &&
           frame_is_possible(&frame, LOG_NUMBER_LIMIT - offset)) {
        const char *payload = view(scan, position + (int64_t)sizeof frame, frame.length);
        if (payload == NULL || hash_bytes((Slice){payload, frame.length}) != frame.payload_checksum)
            break;
        if ((frame.flags & FRAME_SPANNING) &&
            !decisions_committed(log_store_of(partition)->decisions, frame.sequence))
            break;
        if (frame.flags & FRAME_AFTER_SYNC)
            scan->durable_size = position;
        if (frame.flags & FRAME_MARKED)
            note_marker(scan, payload + frame.length - sizeof(Marker));
        list_push(&partition->unpublished, frame);
        if (frame.flags & FRAME_LAST)
            log_publish_frames(partition);
        position += frame_size(&frame);
        offset += frame_span(&frame);
    }
    list_deinit(&partition->unpublished);
    return position;
}

static bool is_zero_from(Scan *scan, int64_t position)
{
    for (; position < scan->size; position += (int64_t)FRAME_SIZE) {
        size_t length = MIN(FRAME_SIZE, (size_t)(scan->size - position));
        const char *bytes = view(scan, position, length);
        if (bytes == NULL || bytes[0] != 0 || memcmp(bytes, bytes + 1, length - 1) != 0)
            return false;
    }
    return true;
}

/* Whether any frame proves that the bytes at `damage`, in the commit after the last good one, had
 * been synced: one written after a later sync, or one of a commit that was decided. */
static bool was_durable(Scan *scan, int64_t damage)
{
    Decisions *decisions = log_store_of(scan->partition)->decisions;
    FrameHeader frame;
    for (int64_t at = log_tail(scan->partition)->size; at < scan->size && !scan->failed;) {
        if (!frame_at(scan, at, &frame)) {
            at++;
            continue;
        }
        if ((at > damage && (frame.flags & FRAME_AFTER_SYNC)) ||
            ((frame.flags & FRAME_SPANNING) && decisions_committed(decisions, frame.sequence)))
            return true;
        at += frame_size(&frame);
    }
    return false;
}

static bool settle_tail(Scan *scan, int64_t stop)
{
    LogPartition *partition = scan->partition;
    int64_t size = log_tail(partition)->size;
    FrameHeader frame;
    bool sealed = frame_at(scan, size, &frame) && (frame.flags & FRAME_SEAL);
    bool clean = is_zero_from(scan, sealed ? size + frame_size(&frame) : size);
    if (scan->failed || (!clean && was_durable(scan, stop)))
        return refuse(scan, stop);
    Inspection *inspection = partition->topic->inspection;
    if (inspection != NULL && !scan->failed) {
        if (!clean)
            inspection_stray_bytes(inspection, file_path(scan->file), size);
        return true;
    }
    if (scan->failed || (!clean && !file_truncate(scan->file, size, scan->err)))
        return false;
    if (!clean)
        log_info("cut an unfinished write from log file \"%s\"", file_path(scan->file));
    partition->allocated = clean ? scan->size : size;
    /* A killed server may have left whole commits that are only in the kernel's cache. */
    return (sealed && clean) || file_sync_again(scan->file, scan->durable_size, size, scan->err);
}

bool log_scan_segment(LogPartition *partition, int64_t number, bool is_tail, Error *err)
{
    char *path = log_segment_path(partition, number, "log");
    Scan scan = {partition,
                 file_open(path, partition->topic->inspection ? FILE_READ : FILE_WRITE, err),
                 .err = err};
    FileInfo info = {0};
    bool ok = scan.file != NULL && file_info(scan.file, &info, err);
    scan.size = info.size;
    ok = ok && scan_header(&scan, number);
    if (ok) {
        int64_t stop = scan_frames(&scan);
        ok = is_tail ? settle_tail(&scan, stop)
                     : log_tail(partition)->size == scan.size || refuse(&scan, stop);
    }
    buffer_deinit(&scan.window);
    file_close(scan.file);
    free(path);
    return ok;
}

/* The entries must begin at the segment's start, rise, and stay within it. */
static bool index_is_possible(const Segment *segment, Cursor entries)
{
    if (!is_between(segment->end, 0, LOG_NUMBER_LIMIT) ||
        !is_between(segment->start, 0, segment->end) ||
        !is_between(segment->size, 0, LOG_NUMBER_LIMIT))
        return false;
    IndexEntry last = {segment->start - 1}, entry;
    for (; entries.rest.length > 0; last = entry) {
        cursor_read(&entries, &entry, sizeof entry);
        if (!is_between(entry.offset, last.offset + 1, segment->end - 1) ||
            !is_between(entry.position, last.position + 1, segment->size - 1) ||
            (last.position == 0 && entry.offset != segment->start))
            return false;
    }
    return last.position > 0 || segment->start == segment->end;
}

bool log_load_index(LogPartition *partition, int64_t number)
{
    char *path = log_segment_path(partition, number, "index");
    Buffer bytes = {0};
    Error ignored;
    bool is_found = file_load(path, &bytes, &ignored), ok = is_found;
    Cursor cursor = {ok ? buffer_slice(&bytes) : slice_of("")};
    uint64_t checksum = cursor_u64(&cursor);
    uint64_t version = cursor_u64(&cursor);
    Segment segment;
    cursor_read(&cursor, &segment, sizeof segment);
    ok = !cursor.overrun && version == SEGMENT_VERSION && segment.number == number &&
         checksum == checksum_of_rest(buffer_slice(&bytes)) && index_is_possible(&segment, cursor);
    if (ok) {
        list_push(&partition->segments, segment);
        partition->bytes += segment.size;
    } else if (is_found) {
        log_warning("index file \"%s\" is damaged, so its segment is scanned instead", path);
    }
    while (ok && cursor.rest.length > 0) {
        IndexEntry entry;
        cursor_read(&cursor, &entry, sizeof entry);
        list_push(&partition->index, entry);
    }
    buffer_deinit(&bytes);
    free(path);
    return ok;
}

static bool refuse_missing(const LogPartition *partition, int64_t number, Error *err)
{
    char *path = log_segment_path(partition, number, "log");
    error_set(err, SQLSTATE_DATA_CORRUPTED, "log file \"%s\" is missing", path);
    free(path);
    return false;
}

bool log_refuse_gap(const LogPartition *partition, int64_t offset, Error *err)
{
    return error_set(err, SQLSTATE_DATA_CORRUPTED,
                     "log folder \"%s\" lacks offset %" PRId64 " of partition %s",
                     partition->topic->folder, offset, partition->name);
}

/* A crash may have left the segments that a compacted one replaces. */
static bool drop_replaced(LogPartition *partition, size_t entry_count, Error *err)
{
    Segment compacted = *log_tail(partition);
    partition->index.count -= entry_count;
    memmove(partition->index.items, partition->index.items + entry_count,
            partition->index.count * sizeof(IndexEntry));
    partition->segments.items[0] = compacted;
    partition->segments.count = 1;
    partition->bytes = compacted.size;
    char *path = log_segment_path(partition, compacted.number, "log");
    bool ok = file_sync_parent(path, err) && log_remove_before(partition, compacted.number, err);
    free(path);
    return ok;
}

static bool load_partition(LogPartition *partition, const NumberList *numbers, Error *err)
{
    for (size_t i = 0; i < numbers->count; i++) {
        int64_t number = numbers->items[0] + (int64_t)i;
        bool is_tail = i + 1 == numbers->count;
        if (numbers->items[i] != number)
            return refuse_missing(partition, number, err);
        size_t earlier_entries = partition->index.count;
        bool indexed = log_load_index(partition, number);
        if (indexed && is_tail) /* An index is written once the next segment exists. */
            return refuse_missing(partition, number + 1, err);
        if (!indexed && !log_scan_segment(partition, number, is_tail, err))
            return false;
        if (i > 0 && log_tail(partition)->compacted_commit != 0 &&
            !drop_replaced(partition, earlier_entries, err))
            return false;
        const Segment *segment = log_tail(partition);
        if (partition->segments.count > 1 && segment[-1].end != segment->start)
            return log_refuse_gap(partition, segment[-1].end, err);
    }
    partition->start = partition->segments.items[0].start;
    return true;
}

NumberList *log_list_segments(const LogTopic *topic, Arena *arena, Error *err)
{
    NameList names = {0};
    if (!folder_list(topic->folder, arena, &names, err))
        return NULL;
    NumberList *numbers = ARENA_ARRAY(arena, NumberList, topic->partition_count);
    for (size_t i = 0; i < names.count; i++) {
        char *rest;
        long partition = strtol(names.items[i], &rest, 10);
        if (*rest != '-' || partition < 0 || partition >= topic->partition_count)
            continue;
        int64_t number = strtoll(rest + 1, &rest, 10);
        if (strcmp(rest, ".draft") == 0 && topic->inspection == NULL &&
            !file_remove(arena_printf(arena, "%s/%s", topic->folder, names.items[i]), err))
            return NULL;
        if (strcmp(rest, ".log") == 0)
            list_push_in(arena, &numbers[partition], number);
    }
    return numbers;
}

/* Partition 0 is created last, so its presence, like any frame's, shows that all once existed. */
static bool create_missing(LogTopic *topic, Error *err)
{
    bool was_complete = topic->partitions[0].segments.count > 0;
    for (int i = 0; i < topic->partition_count; i++) {
        const LogPartition *partition = &topic->partitions[i];
        if (partition->segments.count > 0)
            was_complete |= log_tail(partition)->number > 0 || log_tail(partition)->end > 0;
    }
    for (int i = topic->partition_count; i-- > 0;) {
        LogPartition *partition = &topic->partitions[i];
        if (partition->segments.count > 0)
            continue;
        if (was_complete)
            return refuse_missing(partition, 0, err);
        if (!log_create_segment(partition, 0, 0, err))
            return false;
    }
    return true;
}

bool log_recover(LogTopic *topic, Error *err)
{
    Arena arena = {0};
    NumberList *numbers =
        folder_create(topic->folder, 0, err) ? log_list_segments(topic, &arena, err) : NULL;
    bool ok = numbers != NULL;
    for (int i = 0; ok && i < topic->partition_count; i++)
        ok = numbers[i].count == 0 || load_partition(&topic->partitions[i], &numbers[i], err);
    /* A killed server may have left a new segment's name only in the kernel's cache. */
    ok = ok && create_missing(topic, err) &&
         file_sync_parent(arena_printf(&arena, "%s/.", topic->folder), err);
    arena_deinit(&arena);
    return ok;
}
