/* Reads the log. The index, under the lock, turns offsets into a span of one segment's bytes; the
 * span is then read without the lock, through a descriptor of its own, and verified. */
#include "stores/log/log.h"

#include <inttypes.h>

/* Before it takes more memory than this on an index's word, a read asks how long the file is. */
#define TRUSTED_SPAN_SIZE MIB

/* Whole frames of one segment, and a walk through them. */
typedef struct Span {
    const LogPartition *partition;
    Segment segment;
    FramePlace next;  /* The frame that the walk comes to next. */
    int64_t end;      /* A position. */
    const char *data; /* The bytes at `next`, once loaded. */
} Span;

typedef struct Frame {
    FrameHeader header;
    FramePlace place;
    const char *payload;
} Frame;

static void lock(const LogPartition *partition)
{
    pthread_mutex_lock(&log_store_of(partition)->lock);
}

static void unlock(const LogPartition *partition)
{
    pthread_mutex_unlock(&log_store_of(partition)->lock);
}

/* The last segment that starts at or before the offset. Needs the lock, as do the next two. */
static const Segment *segment_at(const LogPartition *partition, int64_t offset)
{
    size_t low = 0;
    for (size_t high = partition->segments.count - 1; low < high;) {
        size_t middle = high - (high - low) / 2;
        if (partition->segments.items[middle].start <= offset)
            low = middle;
        else
            high = middle - 1;
    }
    return &partition->segments.items[low];
}

static bool check_offset(const LogPartition *partition, int64_t offset, Error *err)
{
    const char *topic = partition->topic->base.name;
    if (offset < partition->start) {
        error_set(err, SQLSTATE_WRONG_STATE,
                  "retention has removed offset %" PRId64 " of topic \"%s\", partition %s", offset,
                  topic, partition->name);
        return error_detail(err, "the partition now starts at offset %" PRId64, partition->start);
    }
    if (offset >= log_tail(partition)->end)
        return error_set(err, SQLSTATE_WRONG_STATE,
                         "offset %" PRId64 " is past the end of topic \"%s\", partition %s", offset,
                         topic, partition->name);
    return true;
}

/* Covers the records from `from` to `to`, or to the end of the segment. */
static bool find_span(const LogPartition *partition, int64_t from, int64_t to, Span *out,
                      Error *err)
{
    if (!check_offset(partition, from, err))
        return false;
    const Segment *segment = segment_at(partition, from);
    const IndexEntry *entries = partition->index.items;
    const IndexEntry *first = &entries[log_entries_before(partition, from + 1) - 1];
    size_t after = log_entries_before(partition, to);
    bool inside = after < partition->index.count && entries[after].offset < segment->end;
    *out = (Span){partition,
                  *segment,
                  {first->offset, first->position},
                  inside ? entries[after].position : segment->size};
    for (size_t i = 0; i < MIN(partition->recent_count, RECENT_FRAMES); i++)
        if (partition->recent[i].offset <= from && partition->recent[i].offset > out->next.offset)
            out->next = partition->recent[i];
    return true;
}

static bool read_span(Span *span, File *file, Arena *arena, Error *err)
{
    size_t size = (size_t)(span->end - span->next.position);
    FileInfo info = {.size = span->end};
    if (size > TRUSTED_SPAN_SIZE && !file_info(file, &info, err))
        return false;
    if (info.size < span->end) {
        log_corrupt(file_path(file), info.size, err);
        return false;
    }
    char *data = arena_alloc(arena, size + RECORD_PADDING);
    memset(data + size, 0, RECORD_PADDING);
    span->data = data;
    return file_read(file, span->next.position, data, size, err);
}

static bool load_span(Span *span, Arena *arena, Error *err)
{
    char *path = log_segment_path(span->partition, span->segment.number, "log");
    File *file = file_open(path, FILE_READ, err);
    bool ok = file != NULL && read_span(span, file, arena, err);
    file_close(file);
    free(path);
    if (file == NULL) {
        lock(span->partition);
        check_offset(span->partition, span->next.offset, err); /* A better cause, if it is one. */
        unlock(span->partition);
    }
    return ok;
}

static bool refuse_frame(const Span *span, int64_t position, Error *err)
{
    char *path = log_segment_path(span->partition, span->segment.number, "log");
    log_corrupt(path, position, err);
    free(path);
    return false;
}

static bool has_frame(const Span *span)
{
    return span->next.position < span->end;
}

static bool next_frame(Span *span, Frame *out, Error *err)
{
    int64_t position = span->next.position;
    if (span->end - position < (int64_t)sizeof out->header)
        return refuse_frame(span, position, err);
    memcpy(&out->header, span->data, sizeof out->header);
    int64_t size = frame_size(&out->header);
    if (out->header.checksum != frame_checksum(&out->header, span->segment.salt, position) ||
        size > span->end - position ||
        !frame_is_possible(&out->header, span->segment.end - span->next.offset))
        return refuse_frame(span, position, err);
    out->place = span->next;
    out->payload = span->data + sizeof out->header;
    span->data += size;
    span->next = (FramePlace){span->next.offset + frame_span(&out->header), position + size};
    return true;
}

/* Adds those of the frame's records that lie in the chunk. */
static bool unpack_frame(const Span *span, const Frame *frame, const Chunk *chunk, Arena *arena,
                         ChunkRecords *out, Error *err)
{
    Cursor cursor = {{frame->payload, frame->header.length}};
    if (hash_bytes(cursor.rest) != frame->header.payload_checksum)
        return refuse_frame(span, frame->place.position, err);
    bool is_sparse = frame->header.flags & FRAME_SPARSE;
    Receipt receipt = {frame->place.offset, frame->header.appended_us};
    if (!is_sparse)
        list_push_in(arena, &out->receipts, receipt);
    for (int left = frame->header.count; left > 0; left--, receipt.offset++) {
        if (is_sparse) {
            int64_t lowest = receipt.offset;
            cursor_read(&cursor, &receipt, sizeof receipt);
            if (!is_between(receipt.offset, lowest, span->next.offset - 1))
                return refuse_frame(span, frame->place.position, err);
            list_push_in(arena, &out->receipts, receipt);
        }
        if (receipt.offset >= chunk->to)
            break;
        Record *record = &out->records[out->count];
        if (!record_unpack(&cursor, record))
            return refuse_frame(span, frame->place.position, err);
        record->offset = receipt.offset;
        out->count += receipt.offset >= chunk->from;
    }
    out->all_watermarked &= (frame->header.flags & FRAME_WATERMARKED) != 0;
    return true;
}

bool log_read(Topic *topic, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err)
{
    const LogPartition *partition = &((LogTopic *)topic)->partitions[chunk->partition];
    Span span;
    lock(partition);
    bool found = find_span(partition, chunk->from, chunk->to, &span, err);
    Segment following = *segment_at(partition, chunk->to);
    unlock(partition);
    if (!found || !load_span(&span, arena, err))
        return false;
    INVARIANT(chunk->from < chunk->to && chunk->to <= span.segment.end);

    size_t count = MIN((size_t)(chunk->to - chunk->from),
                       (size_t)(span.end - span.next.position) / SMALLEST_RECORD_SIZE);
    *out = (ChunkRecords){arena_alloc(arena, count * sizeof(Record)), 0, NO_WATERMARK, true};
    while (has_frame(&span) && span.next.offset <= chunk->to) {
        Frame frame;
        if (!next_frame(&span, &frame, err))
            return false;
        if (MAX(frame.place.offset, chunk->from) < MIN(span.next.offset, chunk->to) &&
            !unpack_frame(&span, &frame, chunk, arena, out, err))
            return false;
        if (span.next.offset <= chunk->to)
            out->watermark_us = frame.header.watermark_us;
    }
    if (following.start == chunk->to)
        out->watermark_us = following.start_watermark_us;
    return span.next.offset >= chunk->to || refuse_frame(&span, span.end, err);
}

bool log_extent(Topic *base, Arena *arena, Extent *out, Error *err UNUSED)
{
    const LogTopic *topic = (LogTopic *)base;
    int count = topic->partition_count;
    *out = (Extent){ARENA_ARRAY(arena, Partition, count), count, NO_WATERMARK};
    uint64_t newest = 0;
    lock(topic->partitions);
    for (int i = 0; i < count; i++) {
        const LogPartition *partition = &topic->partitions[i];
        out->partitions[i] = (Partition){partition->name, (uint64_t)topic->id, partition->start,
                                         log_tail(partition)->end};
        const Segment *first = &partition->segments.items[0];
        out->partitions[i].compacted_end = first->compacted_commit != 0 ? first->end : 0;
        out->compacted_commit = MAX(out->compacted_commit, first->compacted_commit);
        if (partition->watermark_sequence > newest) {
            newest = partition->watermark_sequence;
            out->watermark_us = partition->watermark_us;
        }
    }
    unlock(topic->partitions);
    return true;
}

bool log_chunk(Topic *topic, int number, int64_t from, int64_t until, size_t size, Chunk *out,
               Error *err)
{
    const LogPartition *partition = &((LogTopic *)topic)->partitions[number];
    Span span;
    lock(partition);
    bool ok = find_span(partition, from, until, &span, err);
    if (ok) {
        *out = (Chunk){number, from, MIN(until, span.segment.end),
                       (size_t)(span.end - span.next.position)};
        const IndexEntry *entries = partition->index.items;
        for (size_t i = log_entries_before(partition, from + 1);
             i < partition->index.count && entries[i].offset < out->to; i++) {
            size_t before = (size_t)(entries[i].position - span.next.position);
            if (before >= size)
                *out = (Chunk){number, from, entries[i].offset, before};
        }
    }
    unlock(partition);
    return ok;
}

/* Raises *sequence to that of the commit that wrote the record before the position. */
static bool include_commit_before(const LogPartition *partition, int64_t position, Arena *arena,
                                  uint64_t *sequence, Error *err)
{
    Span span;
    lock(partition);
    bool at_start = position <= partition->start;
    bool found = !at_start && find_span(partition, position - 1, position, &span, err);
    unlock(partition);
    if (!found || !load_span(&span, arena, err))
        return at_start;
    while (span.next.offset < position) {
        Frame frame;
        if (!next_frame(&span, &frame, err))
            return false;
        *sequence = MAX(*sequence, frame.header.sequence);
    }
    return true;
}

/* Covers the last index entry that begins at or before the commit, unless that is already behind
 * the position. Needs the lock. */
static bool find_commit(const LogPartition *partition, uint64_t sequence, int64_t position,
                        Span *out)
{
    const IndexEntry *entries = partition->index.items;
    size_t first = MAX(log_entries_before(partition, position + 1), 1) - 1;
    size_t after = first;
    for (size_t high = partition->index.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (entries[middle].sequence <= sequence)
            after = middle + 1;
        else
            high = middle;
    }
    Error trimmed;
    return after > first && find_span(partition, entries[after - 1].offset,
                                      entries[after - 1].offset + 1, out, &trimmed);
}

static bool move_past_commit(const LogPartition *partition, uint64_t sequence, Arena *arena,
                             int64_t *position, Error *err)
{
    Span span;
    lock(partition);
    bool found = find_commit(partition, sequence, *position, &span);
    unlock(partition);
    if (found && !load_span(&span, arena, err))
        return false;
    while (found && has_frame(&span)) {
        Frame frame;
        if (!next_frame(&span, &frame, err))
            return false;
        if (frame.header.sequence > sequence)
            break;
        *position = MAX(*position, span.next.offset);
    }
    return true;
}

bool log_commit_at(Topic *base, const int64_t *positions, uint64_t *commit, Error *err)
{
    const LogTopic *topic = (LogTopic *)base;
    Arena arena = {0};
    bool ok = true;
    for (int i = 0; ok && i < topic->partition_count; i++, arena_reset(&arena))
        ok = include_commit_before(&topic->partitions[i], positions[i], &arena, commit, err);
    arena_deinit(&arena);
    return ok;
}

bool log_pass_commit(Topic *base, uint64_t commit, int64_t *positions, Error *err)
{
    const LogTopic *topic = (LogTopic *)base;
    Arena arena = {0};
    bool ok = true;
    for (int i = 0; ok && i < topic->partition_count; i++, arena_reset(&arena))
        ok = move_past_commit(&topic->partitions[i], commit, &arena, &positions[i], err);
    arena_deinit(&arena);
    return ok;
}

static bool seek(Topic *topic, int number, int64_t timestamp_us, int64_t *out, Error *err)
{
    const LogPartition *partition = &((LogTopic *)topic)->partitions[number];
    lock(partition);
    const IndexEntry *entries = partition->index.items;
    size_t count = partition->index.count;
    size_t at = log_entries_before(partition, partition->start);
    while (at < count && entries[at].max_timestamp_us < timestamp_us)
        at++;
    *out = log_tail(partition)->end;
    Chunk chunk = {number, at < count ? entries[at].offset : *out,
                   at + 1 < count ? entries[at + 1].offset : *out};
    unlock(partition);
    if (at == count)
        return true;

    Arena arena = {0};
    ChunkRecords read;
    bool ok = log_read(topic, &chunk, &arena, &read, err);
    for (size_t i = ok ? read.count : 0; i-- > 0;)
        if (read.records[i].timestamp_us >= timestamp_us)
            *out = read.records[i].offset;
    arena_deinit(&arena);
    return ok;
}

/* Of all that read, only this may run while a compaction is put in place. */
bool log_seek(Topic *topic, int number, int64_t timestamp_us, int64_t *out, Error *err)
{
    LogStore *store = (LogStore *)topic->store;
    pthread_mutex_lock(&store->publishing);
    bool ok = seek(topic, number, timestamp_us, out, err);
    pthread_mutex_unlock(&store->publishing);
    return ok;
}
