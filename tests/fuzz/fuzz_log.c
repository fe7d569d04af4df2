/* The local log: recovery, `millrace check`, and reading. Each part is a byte that names a file of
 * one topic, and its contents. Checksums are made right, except those that are 0. */
#include "stores/classes.h"
#include "stores/log/inspect.h"
#include "stores/log/log.h"
#include "tests/fuzz/target.h"

#include <semaphore.h>

/* In the byte that names a file. The bits above these are the segment's number. */
enum {
    SECOND_PARTITION = 1,
    INDEX_FILE = 2,
    NUMBER_SHIFT = 2,
    DECISIONS_FILE = 0xff,
};

enum {
    TWO_PARTITIONS = 1, /* The options. */
    INSPECTED = 2,
};

#define TOPIC_ID 1
#define COMMIT_COUNT 12

static StoreEnvironment environment;
static Store *store;

static const char *topic_folder(Arena *arena)
{
    return arena_printf(arena, LOG_FOLDER "/%d", scratch_folder(), TOPIC_ID);
}

static const char *path_of(uint8_t name, Arena *arena)
{
    if (name == DECISIONS_FILE)
        return arena_printf(arena, "%s/commits", topic_folder(arena));
    return arena_printf(arena, "%s/%d-%010d.%s", topic_folder(arena), name & SECOND_PARTITION,
                        name >> NUMBER_SHIFT, name & INDEX_FILE ? "index" : "log");
}

static TopicSpec spec_of(uint8_t options, Arena *arena)
{
    Properties *properties = ARENA_NEW(arena, Properties);
    properties_set(properties, arena, "topic.partitions", options & TWO_PARTITIONS ? "2" : "1");
    properties_set(properties, arena, "topic.segment.bytes", "1024");
    return (TopicSpec){TOPIC_ID, "topic", properties};
}

static void on_appended(Append *append, const Error *err)
{
    INVARIANT(err == NULL);
    sem_post(append->context);
}

static void write_commit(Topic *topic, int number)
{
    Buffer records = {0}, headers = {0};
    record_header_pack((RecordHeader){slice_of("name"), slice_of("value")}, &headers);
    for (int i = 0; i < 3; i++)
        record_pack(&(Record){{&"abcd"[(number + i) % 4], 1},
                              i == 1 ? (Slice){0} : slice_of("{}"),
                              i == 2 ? buffer_slice(&headers) : (Slice){0},
                              number},
                    &records);
    sem_t done;
    sem_init(&done, 0, 0);
    Append append = {
        &(AppendPart){topic, buffer_slice(&records)}, 1, "", 0, NO_WATERMARK, on_appended, &done};
    if (number % 3 == 0) {
        strcpy(append.writer, "query");
        append.checkpoint = (uint64_t)number;
        append.watermark_us = number;
    }
    store->class->append(store, &append);
    sem_wait(&done);
    sem_destroy(&done);
    buffer_deinit(&records);
    buffer_deinit(&headers);
}

static void do_nothing(void *context UNUSED)
{
}

static void await_threads(void)
{
    mailbox_call(((LogStore *)store)->compactor, do_nothing, NULL);
    mailbox_call(((LogStore *)store)->writer, do_nothing, NULL);
}

static void sow_file(Seeds *seeds, uint8_t name, const char *path)
{
    FileInfo info;
    Error err;
    MUST(file_info_at(path, &info, &err));
    if (!info.exists)
        return;
    Slice bytes = contents_of(path, &seeds->arena);
    static const char zeros[2 * sizeof(FrameHeader)]; /* Preallocation adds many more. */
    while (bytes.length > sizeof zeros &&
           memcmp(bytes.data + bytes.length - sizeof zeros, zeros, sizeof zeros) == 0)
        bytes.length--;
    seed_add(seeds, arena_join(&seeds->arena, BYTES_OF(name), bytes));
}

static void sow_topic(Seeds *seeds, uint8_t options, int commit_count, bool compacted)
{
    Arena *arena = &seeds->arena;
    TopicSpec spec = spec_of(options, arena);
    Error err;
    MUST(file_remove(topic_folder(arena), &err));
    Topic *topic = store->class->open_topic(store, &spec, &err);
    MUST(topic != NULL);
    for (int number = 1; number <= commit_count; number++)
        write_commit(topic, number);
    topic->compaction = compacted ? COMPACT_VERSIONS : COMPACT_NOTHING;
    for (int move = 0; move < 2; move++) {
        store->class->trim(topic, NULL, 0);
        await_threads();
    }
    store->class->close_topic(topic);
    await_threads();
    seed_begin(seeds, options);
    for (int name = 0; name < COMMIT_COUNT << NUMBER_SHIFT; name++)
        sow_file(seeds, name, path_of(name, arena));
}

static void close_store(void)
{
    store->class->close(store);
}

static void set_up(Seeds *seeds)
{
    Error err;
    environment.data_dir = scratch_folder();
    MUST(store = local_store_class.open(&environment, &(StoreSpec){0}, &err));
    atexit(close_store);
    for (int options = 0; options <= (TWO_PARTITIONS | INSPECTED); options++) {
        sow_topic(seeds, options, 3, false);
        sow_topic(seeds, options, COMMIT_COUNT, false);
        sow_topic(seeds, options, COMMIT_COUNT, true);
    }
    seed_begin(seeds, 0);
    sow_file(seeds, DECISIONS_FILE,
             arena_printf(&seeds->arena, LOG_FOLDER "/commits", scratch_folder()));
}

/* Of bytes that begin with their checksum. */
static void seal(char *bytes, size_t size, uint64_t checksum)
{
    if (size >= sizeof checksum && memcmp(bytes, &(uint64_t){0}, sizeof checksum) != 0)
        memcpy(bytes, &checksum, sizeof checksum);
}

static void seal_segment(char *bytes, size_t size)
{
    SegmentHeader header;
    Cursor cursor = {{bytes, size}};
    cursor_read(&cursor, &header, sizeof header);
    cursor_slice(&cursor, header.marker_count * sizeof(Marker));
    if (cursor.overrun)
        return;
    seal(bytes, size, checksum_of_rest((Slice){bytes, size - cursor.rest.length}));
    while (cursor.rest.length > 0) {
        size_t at = size - cursor.rest.length;
        FrameHeader frame;
        cursor_read(&cursor, &frame, sizeof frame);
        cursor_slice(&cursor, frame.length);
        if (!cursor.overrun && frame.checksum != 0)
            frame_finish(&frame, bytes + at, (size_t)frame_size(&frame), header.salt, (int64_t)at);
    }
}

static void seal_decisions(char *bytes, size_t size)
{
    const size_t word = sizeof(uint64_t);
    for (size_t at = 0; at + 2 * word <= size; at += 2 * word)
        seal(bytes + at + word, word, hash_bytes((Slice){bytes + at, word}));
}

static void place_file(Slice part, Arena *arena)
{
    Cursor cursor = {part};
    uint8_t name = cursor_u8(&cursor);
    size_t size = cursor.rest.length;
    char *bytes = arena_copy(arena, cursor.rest.data, size);
    if (name == DECISIONS_FILE)
        seal_decisions(bytes, size);
    else if (!(name & INDEX_FILE))
        seal_segment(bytes, size);
    else if (size >= sizeof(uint64_t))
        seal(bytes, size, checksum_of_rest((Slice){bytes, size}));
    scratch_write(path_of(name, arena), (Slice){bytes, size});
    Decisions *decisions =
        name == DECISIONS_FILE ? decisions_read(topic_folder(arena), &(Error){0}) : NULL;
    if (decisions != NULL)
        decisions_close(decisions);
}

static void check_records(const Chunk *chunk, const ChunkRecords *read)
{
    for (size_t i = 0; i < read->count; i++) {
        const Record *record = &read->records[i];
        INVARIANT(record->offset >= (i == 0 ? chunk->from : record[-1].offset + 1));
        INVARIANT(record->offset < chunk->to);
        record_header_find(record, slice_of("name"));
    }
}

static bool read_partition(Topic *topic, int partition, int64_t from, int64_t until, Arena *arena)
{
    Error err;
    ChunkRecords read;
    for (Chunk chunk = {.to = from}; chunk.to < until;) {
        if (!log_chunk(topic, partition, chunk.to, until, 1, &chunk, &err) ||
            !log_read(topic, &chunk, arena, &read, &err))
            return false;
        check_records(&chunk, &read);
    }
    return true;
}

static bool read_topic(Topic *topic, Arena *arena)
{
    Extent extent;
    Error err;
    MUST(log_extent(topic, arena, &extent, &err));
    int64_t middles[2], found;
    bool ok = true;
    for (int i = 0; i < extent.count; i++) {
        const Partition *range = &extent.partitions[i];
        INVARIANT(range->start >= 0 && range->start <= range->end);
        middles[i] = range->start + (range->end - range->start) / 2;
        ok &= read_partition(topic, i, range->start, middles[i], arena);
        ok &= read_partition(topic, i, middles[i], range->end, arena);
        ok &= log_seek(topic, i, COMMIT_COUNT / 2, &found, &err);
    }
    uint64_t commit = 0;
    return log_commit_at(topic, middles, &commit, &err) &&
           log_pass_commit(topic, commit, middles, &err) && ok;
}

static bool run(FuzzInput input, Arena *arena)
{
    Error err;
    MUST(file_remove(topic_folder(arena), &err) && folder_create(topic_folder(arena), 0, &err));
    list_each (part, &input.parts)
        place_file(*part, arena);
    TopicSpec spec = spec_of(input.options, arena);
    if (input.options & INSPECTED) {
        Inspection inspection = {scratch_folder(), true, arena};
        log_inspect(&inspection, &spec, 1);
        return inspection.faults.count == 0;
    }
    LogTopic *topic = log_create_topic((LogStore *)store, &spec);
    bool ok = log_recover(topic, &err) && read_topic(&topic->base, arena);
    log_destroy_topic(topic);
    return ok;
}

const FuzzTarget log_target = {"log", set_up, run};
