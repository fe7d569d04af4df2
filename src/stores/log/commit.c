/* Group commit. The writer takes all queued appends, splits them into a piece per partition, and
 * writes and syncs each partition once. If an append spans partitions, one more sync decides it.
 * Only then are the frames published to readers, all at once. */
#include "stores/log/log.h"

#include "base/clock.h"
#include "base/log.h"
#include "stores/partitioner.h"

#define WRITE_SIZE MIB
/* A clock that goes back further than this is taken to have been wrong, and to be right now. */
#define LONGEST_STANDSTILL_US US_PER_DAY

typedef struct Commit {
    const Append *append;
    uint64_t sequence;
    Marker marker;
    int piece_count;
} Commit;

/* What one commit adds to one partition. */
struct Piece {
    const Commit *commit;
    Slice records;
    Buffer copy; /* Holds the records if they had to be sorted out by key. */
};

typedef struct Group {
    LogStore *store;
    List(LogPartition *) partitions;
    bool spanning;
    int64_t now_us;
} Group;

/* Frames on their way to one partition's tail. */
typedef struct Output {
    LogPartition *partition;
    Buffer bytes;
    int64_t position; /* Of `bytes`. */
    int64_t watermark_us, now_us;
} Output;

static void add_piece(Group *group, Commit *commit, LogPartition *partition, Piece piece)
{
    if (partition->pieces.count == 0)
        list_push(&group->partitions, partition);
    piece.commit = commit;
    list_push(&partition->pieces, piece);
    group->spanning |= ++commit->piece_count > 1;
}

static void route_records(Group *group, Commit *commit, LogTopic *topic, Slice records)
{
    int keyless = topic->next_keyless;
    topic->next_keyless = (keyless + 1) % topic->partition_count;
    Buffer *shares = NEW_ARRAY(Buffer, (size_t)topic->partition_count);
    Cursor cursor = {records};
    Record record;
    for (const char *at = records.data; record_unpack(&cursor, &record); at = cursor.rest.data) {
        int target = record.key.data == NULL ? keyless
                                             : partition_of_key(record.key, topic->partition_count);
        buffer_append(&shares[target], at, (size_t)(cursor.rest.data - at));
    }
    INVARIANT(!cursor.overrun);
    for (int i = 0; i < topic->partition_count; i++)
        if (shares[i].length > 0)
            add_piece(group, commit, &topic->partitions[i],
                      (Piece){.records = buffer_slice(&shares[i]), .copy = shares[i]});
    free(shares);
}

static void stage_part(Group *group, Commit *commit, const AppendPart *part)
{
    LogTopic *topic = (LogTopic *)part->topic;
    if (commit->append->writer[0] != '\0') {
        if (log_has_marker(&topic->markers, &commit->marker) ||
            log_has_marker(&topic->staged_markers, &commit->marker))
            return;
        log_note_marker(&topic->staged_markers, &commit->marker);
    } else if (part->records.length == 0 && commit->append->watermark_us == NO_WATERMARK) {
        return;
    }
    if (topic->partition_count == 1 || part->records.length == 0)
        add_piece(group, commit, &topic->partitions[0], (Piece){.records = part->records});
    else
        route_records(group, commit, topic, part->records);
}

static void stage_append(Group *group, Commit *commit, const Append *append)
{
    commit->append = append;
    commit->sequence = decisions_next_sequence(group->store->decisions);
    memcpy(commit->marker.writer, append->writer, strnlen(append->writer, WRITER_ID_SIZE));
    commit->marker.next_checkpoint = append->checkpoint + 1;
    for (int i = 0; i < append->part_count; i++)
        stage_part(group, commit, &append->parts[i]);
}

/* Takes one frame's worth of records off the cursor, and counts them in the header. */
static void take_records(Cursor *cursor, FrameHeader *header, Buffer *out)
{
    Slice all = cursor->rest;
    Record record;
    bool lacks_stamps = false;
    while (all.length - cursor->rest.length < FRAME_SIZE && header->count < UINT16_MAX &&
           record_unpack(cursor, &record)) {
        header->count++;
        header->max_timestamp_us = MAX(header->max_timestamp_us, record.timestamp_us);
        lacks_stamps |= record.timestamp_us == RECORD_UNSTAMPED;
    }
    INVARIANT(!cursor->overrun);
    size_t length = all.length - cursor->rest.length;
    buffer_append(out, all.data, length);
    if (lacks_stamps) {
        records_stamp(out->data + out->length - length, length, header->appended_us);
        header->max_timestamp_us = MAX(header->max_timestamp_us, header->appended_us);
    }
}

static void encode_frame(Output *output, const Commit *commit, Cursor *cursor)
{
    LogPartition *partition = output->partition;
    const Append *append = commit->append;
    FrameHeader header = {
        .sequence = commit->sequence,
        .appended_us = output->now_us,
        .max_timestamp_us = INT64_MIN,
        .flags = (commit->piece_count > 1 ? FRAME_SPANNING : 0) |
                 (partition->unpublished.count == 0 ? FRAME_AFTER_SYNC : 0) |
                 (append->watermark_us != NO_WATERMARK ? FRAME_WATERMARKED : 0),
    };
    Buffer *bytes = &output->bytes;
    size_t at = bytes->length;
    buffer_extend(bytes, sizeof header);
    take_records(cursor, &header, bytes);
    if (cursor->rest.length == 0) {
        header.flags |= FRAME_LAST;
        if (append->watermark_us != NO_WATERMARK)
            output->watermark_us = append->watermark_us;
        if (append->writer[0] != '\0') {
            header.flags |= FRAME_MARKED;
            buffer_append_slice(bytes, BYTES_OF(commit->marker));
        }
    }
    header.watermark_us = output->watermark_us;
    frame_finish(&header, bytes->data + at, bytes->length - at, log_tail(partition)->salt,
                 output->position + (int64_t)at);
    list_push(&partition->unpublished, header);
}

static bool flush_output(Output *output, Error *err)
{
    Slice bytes = buffer_slice(&output->bytes);
    int64_t position = output->position;
    output->position += (int64_t)bytes.length;
    output->bytes.length = 0;
    return file_write(output->partition->file, position, bytes, err);
}

static bool write_piece(Output *output, const Piece *piece, Error *err)
{
    Cursor cursor = {piece->records};
    do {
        encode_frame(output, piece->commit, &cursor);
        if (output->bytes.length >= WRITE_SIZE && !flush_output(output, err))
            return false;
    } while (cursor.rest.length > 0);
    return true;
}

static int64_t last_append_us(const LogTopic *topic)
{
    int64_t last_us = 0;
    for (int i = 0; i < topic->partition_count; i++) {
        const LogPartition *partition = &topic->partitions[i];
        for (size_t j = partition->segments.count; j-- > 0;) {
            last_us = MAX(last_us, partition->segments.items[j].last_append_us);
            if (partition->segments.items[j].last_append_us != 0)
                break;
        }
    }
    return last_us;
}

/* A topic's time stands still while the clock is behind it, so that no record is late for that. */
static int64_t advance_time(LogTopic *topic, int64_t wall_us)
{
    int64_t last_us = topic->time_us ?: last_append_us(topic);
    topic->time_us = last_us - wall_us > LONGEST_STANDSTILL_US ? wall_us : MAX(last_us, wall_us);
    return topic->time_us;
}

static bool write_partition(LogPartition *partition, int64_t wall_us, Error *err)
{
    int64_t now_us = advance_time(partition->topic, wall_us);
    if (!log_prepare_tail(partition, err))
        return false;
    Output output = {partition, {0}, log_tail(partition)->size, partition->watermark_us, now_us};
    bool ok = true;
    for (size_t i = 0; ok && i < partition->pieces.count; i++)
        ok = write_piece(&output, &partition->pieces.items[i], err);
    ok = ok && flush_output(&output, err) && log_sync_tail(partition, output.position, err);
    buffer_deinit(&output.bytes);
    return ok;
}

static void publish(Group *group)
{
    pthread_mutex_lock(&group->store->publishing);
    pthread_mutex_lock(&group->store->lock);
    for (size_t i = 0; i < group->partitions.count; i++)
        log_publish_frames(group->partitions.items[i]);
    pthread_mutex_unlock(&group->store->lock);
    group->store->publications++;
    list_each (partition, &group->partitions)
        (*partition)->topic->base.frozen_number = group->store->publications;
    pthread_mutex_unlock(&group->store->publishing);

    for (size_t i = 0; i < group->partitions.count; i++) {
        LogTopic *topic = group->partitions.items[i]->topic;
        while (topic->staged_markers.count > 0)
            log_note_marker(&topic->markers,
                            &topic->staged_markers.items[--topic->staged_markers.count]);
        log_seal_tail(group->partitions.items[i]);
    }
    if (group->partitions.count > 0)
        callback_run(group->store->environment->on_append);
}

/* A doubtful decision is withdrawn before any frame, lest a crash leave half of a commit. What
 * cannot be cut now is cut before the partition's next write. */
static void roll_back(Group *group)
{
    Error err;
    bool withdrawn = decisions_prepare(group->store->decisions, &err);
    for (size_t i = 0; i < group->partitions.count; i++) {
        LogPartition *partition = group->partitions.items[i];
        partition->topic->staged_markers.count = 0;
        if (partition->unpublished.count == 0)
            continue;
        partition->needs_cut = true;
        if (!withdrawn || !log_cut_tail(partition, &err)) {
            log_warning("could not take back a failed write: %s", err.message);
            decisions_abandon(group->store->decisions);
        }
    }
}

static void group_deinit(Group *group)
{
    for (size_t i = 0; i < group->partitions.count; i++) {
        LogPartition *partition = group->partitions.items[i];
        for (size_t j = 0; j < partition->pieces.count; j++)
            buffer_deinit(&partition->pieces.items[j].copy);
        list_deinit(&partition->pieces);
        list_deinit(&partition->unpublished);
    }
    list_deinit(&group->partitions);
}

static bool commit_group(LogStore *store, Append *const *appends, size_t count, Error *err)
{
    if (!decisions_prepare(store->decisions, err))
        return false;
    Group group = {.store = store, .now_us = clock_wall_us()};
    Commit *commits = NEW_ARRAY(Commit, count);
    for (size_t i = 0; i < count; i++)
        stage_append(&group, &commits[i], appends[i]);

    bool ok = true;
    for (size_t i = 0; ok && i < group.partitions.count; i++)
        ok = write_partition(group.partitions.items[i], group.now_us, err);
    ok = ok && (!group.spanning || decisions_commit(store->decisions, err));
    if (ok)
        publish(&group);
    else
        roll_back(&group);
    group_deinit(&group);
    free(commits);
    return ok;
}

static void commit_queued(void *context)
{
    LogStore *store = context;
    pthread_mutex_lock(&store->lock);
    AppendList appends = store->queued;
    store->queued = (AppendList){0};
    pthread_mutex_unlock(&store->lock);

    Error err;
    bool together = commit_group(store, appends.items, appends.count, &err);
    for (size_t i = 0; i < appends.count; i++) {
        /* One append that is too large, or one broken topic, must not fail the others. */
        bool ok =
            together || (appends.count > 1 && commit_group(store, &appends.items[i], 1, &err));
        appends.items[i]->done(appends.items[i], ok ? NULL : &err);
    }
    list_deinit(&appends);
}

void log_append(Store *base, Append *append)
{
    LogStore *store = (LogStore *)base;
    Mailbox *writer = store->writer;
    pthread_mutex_lock(&store->lock);
    list_push(&store->queued, append);
    bool first = store->queued.count == 1;
    pthread_mutex_unlock(&store->lock);
    if (first)
        mailbox_post(writer, commit_queued, store);
}
