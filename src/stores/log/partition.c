/* A partition's list of segments, its sparse index, and its topic's markers. */
#include "stores/log/log.h"

#include <inttypes.h>

char *log_segment_path(const LogPartition *partition, int64_t number, const char *kind)
{
    return memory_printf("%s/%s-%010" PRId64 ".%s", partition->topic->folder, partition->name,
                         number, kind);
}

void log_note_segment(LogPartition *partition, int64_t number, const SegmentHeader *header)
{
    Segment segment = {
        .number = number,
        .salt = header->salt,
        .start = header->start,
        .end = header->start,
        .size = (int64_t)(sizeof *header + header->marker_count * sizeof(Marker)),
        .start_watermark_us = header->watermark_us,
    };
    list_push(&partition->segments, segment);
    partition->bytes += segment.size;
    partition->recent_count = 0;
    partition->watermark_us = header->watermark_us;
    partition->watermark_sequence = header->watermark_sequence;
}

static void index_frame(LogPartition *partition, const FrameHeader *frame)
{
    const Segment *tail = log_tail(partition);
    partition->recent[partition->recent_count++ % RECENT_FRAMES] =
        (FramePlace){tail->end, tail->size};
    if (tail->end > tail->start) {
        IndexEntry *last = &partition->index.items[partition->index.count - 1];
        if (tail->size - last->position < (int64_t)FRAME_SIZE) {
            last->max_timestamp_us = MAX(last->max_timestamp_us, frame->max_timestamp_us);
            return;
        }
    }
    IndexEntry entry = {tail->end, tail->size, frame->sequence, frame->max_timestamp_us};
    list_push(&partition->index, entry);
}

void log_publish_frames(LogPartition *partition)
{
    Segment *tail = log_tail(partition);
    for (size_t i = 0; i < partition->unpublished.count; i++) {
        const FrameHeader *frame = &partition->unpublished.items[i];
        if (frame_span(frame) > 0)
            index_frame(partition, frame);
        if (frame->flags & FRAME_SPARSE)
            tail->compacted_commit = frame->sequence;
        tail->end += frame_span(frame);
        tail->size += frame_size(frame);
        partition->bytes += frame_size(frame);
        if (tail->first_append_us == 0)
            tail->first_append_us = frame->appended_us;
        tail->last_append_us = MAX(tail->last_append_us, frame->appended_us);
        if (tail->end == tail->start)
            tail->start_watermark_us = frame->watermark_us;
        if ((frame->flags & FRAME_WATERMARKED) && (frame->flags & FRAME_LAST)) {
            partition->watermark_us = frame->watermark_us;
            partition->watermark_sequence = frame->sequence;
        }
    }
    partition->unpublished.count = 0;
}

static Marker *find_writer(const MarkerList *markers, const Marker *marker)
{
    /* From the end, where the writers that still run are. */
    for (size_t i = markers->count; i-- > 0;)
        if (memcmp(markers->items[i].writer, marker->writer, sizeof marker->writer) == 0)
            return &markers->items[i];
    return NULL;
}

void log_note_marker(MarkerList *markers, const Marker *marker)
{
    Marker *known = find_writer(markers, marker);
    if (known == NULL)
        list_push(markers, *marker);
    else
        known->next_checkpoint = MAX(known->next_checkpoint, marker->next_checkpoint);
}

bool log_has_marker(const MarkerList *markers, const Marker *marker)
{
    const Marker *known = find_writer(markers, marker);
    return known != NULL && known->next_checkpoint >= marker->next_checkpoint;
}

size_t log_entries_before(const LogPartition *partition, int64_t offset)
{
    size_t low = 0;
    for (size_t high = partition->index.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (partition->index.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_segment(const LogPartition *partition, int64_t number)
{
    char *path = log_segment_path(partition, number, "log");
    FileInfo info;
    bool exists = file_info_at(path, &info, &(Error){0}) && info.exists;
    free(path);
    return exists;
}

bool log_remove_before(const LogPartition *partition, int64_t number, Error *err)
{
    int64_t oldest = number;
    while (oldest > 0 && has_segment(partition, oldest - 1))
        oldest--;
    bool ok = true;
    for (; ok && oldest < number; oldest++) {
        char *index_path = log_segment_path(partition, oldest, "index");
        char *path = log_segment_path(partition, oldest, "log");
        ok = file_remove(index_path, err) && file_remove(path, err) && file_sync_parent(path, err);
        free(index_path);
        free(path);
    }
    return ok;
}

bool log_corrupt(const char *path, int64_t position, Error *err)
{
    error_set(err, SQLSTATE_DATA_CORRUPTED, "log file \"%s\" is corrupt at byte %" PRId64, path,
              position);
    return error_hint(err, "restore the data folder from a backup, or drop the topic's relations");
}
