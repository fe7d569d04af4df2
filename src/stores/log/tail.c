/* Creates, extends, cuts and ends the segment that a partition is writing. */
#include "stores/log/log.h"

#include "base/log.h"

#include <unistd.h>

#define MAX_OPEN_TAILS 128

void log_close_tail(LogPartition *partition)
{
    if (partition->file == NULL)
        return;
    LogStore *store = log_store_of(partition);
    size_t at = 0;
    while (store->open_tails.items[at] != partition)
        at++;
    list_remove(&store->open_tails, at);
    file_close(partition->file);
    partition->file = NULL;
}

static bool open_tail(LogPartition *partition, Error *err)
{
    if (partition->file != NULL)
        return true;
    LogStore *store = log_store_of(partition);
    if (store->open_tails.count == MAX_OPEN_TAILS)
        log_close_tail(store->open_tails.items[0]);
    char *path = log_segment_path(partition, log_tail(partition)->number, "log");
    partition->file = file_open(path, FILE_WRITE, err);
    free(path);
    if (partition->file == NULL)
        return false;
    list_push(&store->open_tails, partition);
    return true;
}

bool log_cut_tail(LogPartition *partition, Error *err)
{
    partition->allocated = log_tail(partition)->size;
    partition->needs_cut =
        !(open_tail(partition, err) && file_truncate(partition->file, partition->allocated, err) &&
          file_sync(partition->file, err));
    return !partition->needs_cut;
}

/* Fills in the checksum that `bytes` begin with, and makes them a file of the segment. */
static bool save_take(const LogPartition *partition, int64_t number, const char *kind,
                      Buffer *bytes, Error *err)
{
    uint64_t checksum = checksum_of_rest(buffer_slice(bytes));
    memcpy(bytes->data, &checksum, sizeof checksum);
    char *path = log_segment_path(partition, number, kind);
    bool ok = file_replace(path, buffer_slice(bytes), err);
    free(path);
    buffer_deinit(bytes);
    return ok;
}

bool log_begin_header(const LogPartition *partition, SegmentHeader *header, Error *err)
{
    header->magic = SEGMENT_MAGIC;
    header->version = SEGMENT_VERSION;
    header->partition_count = (uint32_t)partition->topic->partition_count;
    return getentropy(&header->salt, sizeof header->salt) == 0 ||
           error_set_errno(err, "could not get random bytes");
}

bool log_create_segment(LogPartition *partition, int64_t number, int64_t start, Error *err)
{
    const MarkerList *markers = &partition->topic->markers;
    SegmentHeader header = {
        .marker_count = (uint32_t)markers->count,
        .start = start,
        .watermark_us = partition->watermark_us,
        .watermark_sequence = partition->watermark_sequence,
    };
    if (!log_begin_header(partition, &header, err))
        return false;
    Buffer bytes = {0};
    buffer_append_slice(&bytes, BYTES_OF(header));
    buffer_append(&bytes, markers->items, markers->count * sizeof(Marker));
    if (!save_take(partition, number, "log", &bytes, err))
        return false;

    LogStore *store = log_store_of(partition);
    pthread_mutex_lock(&store->lock);
    log_note_segment(partition, number, &header);
    pthread_mutex_unlock(&store->lock);
    partition->allocated = log_tail(partition)->size;
    return true;
}

void log_save_index(const LogPartition *partition, const Segment *segment)
{
    size_t first = log_entries_before(partition, segment->start);
    Buffer bytes = {0};
    buffer_append_u64(&bytes, 0);
    buffer_append_u64(&bytes, SEGMENT_VERSION);
    buffer_append_slice(&bytes, BYTES_OF(*segment));
    for (size_t i = first; i < log_entries_before(partition, segment->end); i++)
        buffer_append_slice(&bytes, BYTES_OF(partition->index.items[i]));
    Error err;
    if (!save_take(partition, segment->number, "index", &bytes, &err))
        log_warning("%s", err.message);
}

bool log_roll(LogPartition *partition, Error *err)
{
    Segment full = *log_tail(partition);
    if (!log_cut_tail(partition, err))
        return false;
    log_close_tail(partition);
    partition->needs_roll = !log_create_segment(partition, full.number + 1, full.end, err);
    if (partition->needs_roll)
        return false;
    log_save_index(partition, &full);
    return true;
}

bool log_prepare_tail(LogPartition *partition, Error *err)
{
    const Segment *tail = log_tail(partition);
    bool full = tail->first_append_us != 0 && tail->size >= partition->topic->segment_bytes;
    if ((full || partition->needs_roll) && !log_roll(partition, err))
        return false;
    return (!partition->needs_cut || log_cut_tail(partition, err)) && open_tail(partition, err);
}

bool log_sync_tail(LogPartition *partition, int64_t end, Error *err)
{
    bool is_small = end - log_tail(partition)->size < (int64_t)FRAME_SIZE;
    if (end > partition->allocated)
        partition->allocated = is_small ? file_preallocate(partition->file, end) : end;
    return file_sync(partition->file, err);
}

/* The seal is not synced. If it is lost, only damage to the very last write goes unreported. */
void log_seal_tail(LogPartition *partition)
{
    const Segment *tail = log_tail(partition);
    FrameHeader seal = {.flags = FRAME_SEAL | FRAME_AFTER_SYNC};
    seal.checksum = frame_checksum(&seal, tail->salt, tail->size);
    Error err;
    if (!open_tail(partition, &err) ||
        !file_write(partition->file, tail->size, BYTES_OF(seal), &err))
        log_warning("%s", err.message);
}
