#include "stores/log/rewrite.h"

#include "base/log.h"
#include "state/key_map.h"

#define CHUNK_SIZE MIB
/* Segments of which more than this would be left stay as they are. */
#define MOST_KEPT_PERCENT 75

typedef struct Compactor {
    Rewrite *rewrite;
    Arena arena;
    KeyMap latest; /* For each key, a Version. */
    int64_t kept_size;
    bool keeps_deletes, is_watermarked;
    uint64_t commit;

    File *file;
    FrameHeader header; /* Of the frame being filled. */
    Buffer frame;
} Compactor;

typedef struct Version {
    int64_t offset, kept_size;
} Version;

typedef bool (*ChunkVisitor)(Compactor *self, const ChunkRecords *chunk, Error *err);

static bool visit_chunks(Compactor *self, ChunkVisitor visit, Error *err)
{
    const Rewrite *rewrite = self->rewrite;
    LogTopic *topic = rewrite->partition->topic;
    Arena arena = {0};
    Chunk chunk = {(int)(rewrite->partition - topic->partitions), .to = rewrite->start};
    bool ok = true;
    for (ChunkRecords read; ok && chunk.to < rewrite->end; arena_reset(&arena))
        ok = (!topic->closing || error_set(err, SQLSTATE_CANCELED, "the topic is being closed")) &&
             log_chunk(&topic->base, chunk.partition, chunk.to, rewrite->end, CHUNK_SIZE, &chunk,
                       err) &&
             log_read(&topic->base, &chunk, &arena, &read, err) && visit(self, &read, err);
    arena_deinit(&arena);
    return ok;
}

static bool note_versions(Compactor *self, const ChunkRecords *chunk, Error *err UNUSED)
{
    self->is_watermarked &= chunk->all_watermarked;
    for (const Record *record = chunk->records; record < chunk->records + chunk->count; record++) {
        int64_t size = (int64_t)(sizeof(Receipt) + record->key.length + record->value.length +
                                 record->headers.length);
        if (record->value.data == NULL && !self->keeps_deletes)
            size = 0;
        self->kept_size += size;
        if (record->key.data == NULL)
            continue;
        uint64_t hash = hash_bytes(record->key);
        Entry *entry = key_map_find(&self->latest, hash, record->key)
                           ?: key_map_add_new(&self->latest, hash, record->key, sizeof(Version));
        self->kept_size -= ((Version *)entry->value)->kept_size;
        *(Version *)entry->value = (Version){record->offset, size};
    }
    return true;
}

static bool is_kept(const Compactor *self, const Record *record)
{
    if (record->key.data == NULL)
        return true;
    const Entry *entry = key_map_find(&self->latest, hash_bytes(record->key), record->key);
    const Version *latest = (const Version *)entry->value;
    return latest->offset == record->offset && latest->kept_size > 0;
}

static void begin_frame(Compactor *self)
{
    self->header = (FrameHeader){
        .sequence = self->commit,
        .watermark_us = NO_WATERMARK,
        .max_timestamp_us = INT64_MIN,
        .flags = FRAME_SPARSE | (self->is_watermarked ? FRAME_WATERMARKED : 0),
    };
    self->frame.length = 0;
    buffer_extend(&self->frame, sizeof self->header);
}

/* The frame reaches up to the offset. */
static bool end_frame(Compactor *self, int64_t end, Error *err)
{
    LogPartition *draft = &self->rewrite->draft;
    const Segment *segment = log_tail(draft);
    int64_t position = segment->size;
    self->header.skipped = end - segment->end - self->header.count;
    self->header.flags |= end == self->rewrite->end ? FRAME_LAST : 0;
    frame_finish(&self->header, self->frame.data, self->frame.length, segment->salt, position);
    list_push(&draft->unpublished, self->header);
    log_publish_frames(draft);
    bool ok = file_write(self->file, position, buffer_slice(&self->frame), err);
    begin_frame(self);
    return ok;
}

static bool copy_kept(Compactor *self, const ChunkRecords *chunk, Error *err)
{
    const Receipt *receipt = chunk->receipts.items;
    const Receipt *last = receipt + chunk->receipts.count - 1;
    for (const Record *record = chunk->records; record < chunk->records + chunk->count; record++) {
        while (receipt < last && receipt[1].offset <= record->offset)
            receipt++;
        if (!is_kept(self, record))
            continue;
        if (self->frame.length >= FRAME_SIZE && !end_frame(self, record->offset, err))
            return false;
        Receipt own = {record->offset, receipt->at_us};
        buffer_append_slice(&self->frame, BYTES_OF(own));
        record_pack(record, &self->frame);
        self->header.count++;
        self->header.appended_us = own.at_us;
        self->header.max_timestamp_us = MAX(self->header.max_timestamp_us, record->timestamp_us);
    }
    return true;
}

static bool find_last_commit(Compactor *self, Error *err)
{
    const Rewrite *rewrite = self->rewrite;
    LogTopic *topic = rewrite->partition->topic;
    int64_t *positions = ARENA_ARRAY(&self->arena, int64_t, topic->partition_count);
    positions[rewrite->partition - topic->partitions] = rewrite->end;
    return log_commit_at(&topic->base, positions, &self->commit, err);
}

static bool write_draft(Compactor *self, Error *err)
{
    Rewrite *rewrite = self->rewrite;
    SegmentHeader header = {.start = rewrite->start, .watermark_us = NO_WATERMARK};
    char *path = log_segment_path(rewrite->partition, rewrite->number, "draft");
    self->file = file_open(path, FILE_CREATE, err);
    free(path);
    if (self->file == NULL || !log_begin_header(rewrite->partition, &header, err) ||
        !find_last_commit(self, err))
        return false;
    header.checksum = checksum_of_rest(BYTES_OF(header));
    log_note_segment(&rewrite->draft, rewrite->number, &header);
    begin_frame(self);
    return file_truncate(self->file, 0, err) && file_write(self->file, 0, BYTES_OF(header), err) &&
           visit_chunks(self, copy_kept, err) && end_frame(self, rewrite->end, err) &&
           file_sync(self->file, err);
}

void rewrite_run(void *context)
{
    Rewrite *rewrite = context;
    Compactor self = {rewrite, .keeps_deletes = rewrite->compaction != COMPACT_DELETES,
                      .is_watermarked = true};
    self.latest.arena = &self.arena;
    Error err;
    rewrite->failed =
        !visit_chunks(&self, note_versions, &err) ||
        (self.kept_size <= rewrite->size / 100 * MOST_KEPT_PERCENT && !write_draft(&self, &err));
    if (rewrite->failed && !error_is(&err, SQLSTATE_CANCELED))
        log_warning("could not compact topic \"%s\": %s", rewrite->partition->topic->base.name,
                    err.message);
    file_close(self.file);
    buffer_deinit(&self.frame);
    arena_deinit(&self.arena);
    rewrite->is_over = true;
}
