#include "base/clock.h"
#include "tests/stores/fixture.h"

#include <stdatomic.h>

#define MAX_REPLACED 16
#define SMALL_SEGMENTS "topic.segment.bytes", "1024"

static Topic *reopen(const char *const *properties)
{
    open_store("LOCAL", NULL);
    return open_topic(1, "t", properties);
}

/* Records of 100 bytes, keyed and stamped with their numbers. */
static bool insert_numbered(Topic *topic, int64_t first, int64_t count)
{
    static const char padding[100];
    Buffer packed = {0};
    for (int64_t number = first; number < first + count; number++)
        record_pack(&(Record){{(const char *)&number, sizeof number},
                              {padding, sizeof padding},
                              .timestamp_us = number},
                    &packed);
    bool ok = submit((Append){&(AppendPart){topic, buffer_slice(&packed)}, 1, "", 0, NO_WATERMARK});
    buffer_deinit(&packed);
    return ok;
}

static ChunkRecords read_chunk(Topic *topic, Chunk chunk)
{
    ChunkRecords read;
    ASSERT_OK(store->class->read(topic, &chunk, &arena, &read, &err));
    return read;
}

static bool align(Topic *topic, int64_t *positions)
{
    uint64_t commit = 0;
    return topic->store->class->commit_at(topic, positions, &commit, &err) &&
           topic->store->class->pass_commit(topic, commit, positions, &err);
}

START_TEST(small_commits_merge_and_large_ones_split)
{
    Topic *topic = reopen(NULL);
    for (int i = 0; i < 500; i++)
        ASSERT_OK(insert_numbered(topic, i, 1));
    ASSERT_OK(insert_numbered(topic, 500, 50000));
    topic = reopen(NULL);
    for (Chunk chunk = {0}; chunk.to < 50500;) {
        ASSERT_OK(store->class->chunk(topic, 0, chunk.to, 50500, 256 * KIB, &chunk, &err));
        ck_assert(chunk.size < 400 * KIB && (chunk.size >= 256 * KIB || chunk.to == 50500));
        ChunkRecords read = read_chunk(topic, chunk);
        ck_assert_int_eq(read.records[read.count - 1].timestamp_us, chunk.to - 1);
    }
    for (int64_t time = 0; time <= 50500; time += 101) {
        int64_t position;
        ASSERT_OK(store->class->seek(topic, 0, time, &position, &err));
        ck_assert_int_eq(position, time);
        ASSERT_OK(align(topic, &position));
        ck_assert_int_eq(position, time <= 500 ? time : 50500);
    }
}

START_TEST(keyless_appends_stay_whole_and_rotate)
{
    Topic *topic = reopen(WITH("topic.partitions", "2"));
    ASSERT_OK(insert(topic, "a b") && insert(topic, "c d") && insert(topic, "e"));
    ck_assert_str_eq(read_partition(topic, 0), "a b e");
    ck_assert_str_eq(read_partition(topic, 1), "c d");
    ck_assert_str_eq(read_range(topic, 0, 1, 2, 1), "b");
    open_store("LOCAL", NULL);
    ASSERT_FAILS(try_topic(1, "t", NULL), SQLSTATE_INVALID_PARAMETER_VALUE);
}

START_TEST(align_finds_the_first_commit_that_covers_the_positions)
{
    enum {
        PARTITIONS = 3,
        COMMITS = 200
    };
    Topic *topic = reopen(WITH("topic.partitions", "3", "topic.segment.bytes", "200000"));
    uint64_t seed = 11;
    int64_t cuts[COMMITS + 1][PARTITIONS] = {0};
    for (int i = 1; i <= COMMITS; i++) {
        int64_t count = 1 + (int64_t)test_random(&seed, i % 20 == 0 ? 5000 : 4);
        ASSERT_OK(insert_numbered(topic, i, count));
        for (int p = 0; p < PARTITIONS; p++)
            cuts[i][p] = extent_of(topic).partitions[p].end;
    }
    for (int round = 0; round < 500; round++) {
        const int64_t *limit = cuts[test_random(&seed, COMMITS + 1)];
        int64_t positions[PARTITIONS];
        int expected = 0;
        for (int p = 0; p < PARTITIONS; p++) {
            positions[p] = (int64_t)test_random(&seed, (uint64_t)limit[p] + 1);
            while (cuts[expected][p] < positions[p])
                expected++;
        }
        ASSERT_OK(align(topic, positions));
        ck_assert_mem_eq(positions, cuts[expected], sizeof positions);
    }
}

START_TEST(watermarks_follow_their_records)
{
    Topic *topic = reopen(WITH(SMALL_SEGMENTS));
    ASSERT_OK(insert_marked(topic, "a b", 0, 10) && insert_marked(topic, "c", 1, 20));
    for (int i = 2; i < 40; i++)
        ASSERT_OK(insert_marked(topic, "", (uint64_t)i, 100 + i));
    ASSERT_OK(insert(topic, "d"));
    topic = reopen(WITH(SMALL_SEGMENTS));
    ck_assert_int_eq(extent_of(topic).watermark_us, 139);
    ck_assert_int_eq(read_chunk(topic, (Chunk){0, 0, 1}).watermark_us, NO_WATERMARK);
    ck_assert_int_eq(read_chunk(topic, (Chunk){0, 0, 2}).watermark_us, 10);
    ck_assert_int_eq(read_chunk(topic, (Chunk){0, 0, 3}).watermark_us, 139);
    ck_assert(read_chunk(topic, (Chunk){0, 0, 3}).all_watermarked);
    ck_assert(!read_chunk(topic, (Chunk){0, 3, 4}).all_watermarked);
}

START_TEST(markers_and_the_watermark_outlast_retention)
{
    const char *const *properties = WITH("topic.retention.ms", "3600000");
    Topic *topic = reopen(properties);
    ASSERT_OK(insert_marked(topic, "a", 5, 77) && insert_marked(topic, "again", 5, 88));
    store->class->trim(topic, NULL, clock_wall_us() + US_PER_HOUR / 2);
    store->class->trim(topic, &(int64_t){0}, clock_wall_us() + US_PER_DAY);
    ck_assert_str_eq(read_partition(topic, 0), "a");
    store->class->trim(topic, NULL, clock_wall_us() + US_PER_DAY);

    topic = reopen(properties);
    ck_assert_int_eq(extent_of(topic).partitions[0].start, 1);
    ck_assert_int_eq(extent_of(topic).watermark_us, 77);
    ASSERT_OK(insert_marked(topic, "older", 4, 99) && insert_marked(topic, "b", 6, 99));
    ck_assert_str_eq(read_partition(topic, 0), "b");
    ASSERT_FAILS(read_range(topic, 0, 0, 2, KIB), SQLSTATE_WRONG_STATE);
    ck_assert_ptr_nonnull(strstr(err.message, "retention"));
}

START_TEST(retention_by_size_spares_what_is_needed)
{
    Topic *topic = reopen(WITH(SMALL_SEGMENTS, "topic.retention.bytes", "4000"));
    for (int i = 0; i < 100; i += 10)
        ASSERT_OK(insert_numbered(topic, i, 10));
    store->class->trim(topic, &(int64_t){35}, 0);
    ck_assert_int_eq(extent_of(topic).partitions[0].start, 30);
    store->class->trim(topic, NULL, 0);
    ck_assert_int_eq(extent_of(topic).partitions[0].start, 70);
    ck_assert_int_eq(read_chunk(topic, (Chunk){0, 70, 80}).records[0].timestamp_us, 70);
}

/* Each word is a key's letter and its value; one without a value is a tombstone. */
static void upsert(Topic *topic, const char *words)
{
    Buffer packed = {0};
    for (const char *word = words; *word != '\0'; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        record_pack(&(Record){{word, 1}, length > 1 ? (Slice){word, length} : (Slice){0}}, &packed);
        word += length;
    }
    ASSERT_OK(
        submit((Append){&(AppendPart){topic, buffer_slice(&packed)}, 1, "", 0, NO_WATERMARK}));
    buffer_deinit(&packed);
}

static Topic *fill_for_compaction(Compaction compaction)
{
    Topic *topic = reopen(WITH(SMALL_SEGMENTS));
    topic->compaction = compaction;
    upsert(topic, "a1 b1 c1 b");
    for (int i = 0; i < 60; i++)
        upsert(topic, "d1 d2");
    return topic;
}

static int64_t compact(Topic *topic, const int64_t *needed_from)
{
    while (extent_of(topic).partitions[0].compacted_end == 0) {
        store->class->trim(topic, needed_from, 0);
        clock_sleep_us(US_PER_MS);
    }
    return extent_of(topic).partitions[0].compacted_end;
}

START_TEST(compaction_keeps_the_last_of_each_key_at_its_offset)
{
    Topic *topic = fill_for_compaction(_i == 0 ? COMPACT_VERSIONS : COMPACT_DELETES);
    int64_t end = compact(topic, &(int64_t){100});
    ck_assert(end > 50 && end <= 100);
    for (int pass = 0; pass < 2; pass++, topic = reopen(WITH(SMALL_SEGMENTS))) {
        ChunkRecords read = read_chunk(topic, (Chunk){0, 0, end});
        const int64_t offsets[][4] = {{0, 2, 3, end - 1}, {0, 2, end - 1}};
        ck_assert_uint_eq(read.count, 4 - (size_t)_i);
        for (size_t i = 0; i < read.count; i++)
            ck_assert_int_eq(read.records[i].offset, offsets[_i][i]);
        ck_assert_uint_eq(read_chunk(topic, (Chunk){0, 4, end - 1}).count, 0);
        ck_assert_str_eq(read_range(topic, 0, end - 1, end + 2, KIB), "d2 d1 d2");
        int64_t position = 1; /* It is one commit. */
        ASSERT_OK(align(topic, &position));
        ck_assert_int_eq(position, end);
        ck_assert_int_eq(extent_of(topic).partitions[0].end, 124);
    }
}

START_TEST(recovery_removes_the_segments_that_compaction_replaced)
{
    Topic *topic = fill_for_compaction(COMPACT_DELETES);
    Buffer replaced[MAX_REPLACED] = {0};
    const char *paths[MAX_REPLACED];
    int count = 0;
    for (FileInfo info = {true}; info.exists; count += info.exists) {
        ck_assert_int_lt(count, MAX_REPLACED);
        paths[count] = path_of(arena_printf(&arena, "log/1/0-%010d.log", count));
        ASSERT_OK(file_info_at(paths[count], &info, &err));
        replaced[count] = info.exists ? load_file(paths[count]) : (Buffer){0};
    }
    int64_t end = compact(topic, NULL);
    close_store();
    for (int i = 0; i < count; i++) {
        FileInfo info;
        ASSERT_OK(file_info_at(paths[i], &info, &err));
        if (!info.exists)
            write_file(paths[i], buffer_slice(&replaced[i]));
        buffer_deinit(&replaced[i]);
    }
    ck_assert_str_eq(read_range(reopen(NULL), 0, 0, end, KIB), "a1 c1 d2");
    FileInfo first;
    ASSERT_OK(file_info_at(paths[0], &first, &err));
    ck_assert(!first.exists);
}

static uint64_t freeze_number(void)
{
    uint64_t number = store->class->freeze(store);
    store->class->thaw(store);
    return number;
}

START_TEST(retention_outdates_earlier_extents)
{
    Topic *topic = reopen(WITH(SMALL_SEGMENTS, "topic.retention.bytes", "0"));
    for (int i = 0; i < 100; i += 10)
        ASSERT_OK(insert_numbered(topic, i, 10));
    uint64_t before = freeze_number();
    store->class->trim(topic, NULL, 0);
    ck_assert_int_gt(extent_of(topic).partitions[0].start, 0);
    ck_assert_uint_ne(freeze_number(), before);
}

START_TEST(prune_keeps_listed_and_open_topics)
{
    open_store("LOCAL", NULL);
    ASSERT_FAILS(try_store("LOCAL", NULL), SQLSTATE_OBJECT_IN_USE);
    for (int id = 1; id <= 3; id++)
        ASSERT_OK(insert(open_topic(id, "t", NULL), "a"));
    reopen(NULL);
    ASSERT_OK(store->class->prune(store, &(int64_t){2}, 1, &err));
    ck_assert_str_eq(read_partition(reopen(NULL), 0), "a");
    ck_assert_str_eq(read_partition(open_topic(2, "t", NULL), 0), "a");
    ck_assert_str_eq(read_partition(open_topic(3, "t", NULL), 0), "");
}

START_TEST(many_partitions_share_few_descriptors)
{
    Topic *topic = reopen(WITH("topic.partitions", "400"));
    ASSERT_OK(insert_numbered(topic, 0, 10000));
    NameList descriptors = {0};
    ASSERT_OK(folder_list("/proc/self/fd", &arena, &descriptors, &err));
    ck_assert_uint_lt(descriptors.count, 150);
}

enum {
    WRITERS = 3,
    COMMITS_EACH = 300,
    RECORDS_EACH = 7
};
static atomic_int writers_running = WRITERS;

static void keep_inserting(void *topic)
{
    for (int64_t i = 0; i < COMMITS_EACH; i++)
        INVARIANT(insert_numbered(topic, i, RECORDS_EACH));
    writers_running--;
}

START_TEST(readers_see_whole_commits_during_writes_and_trims)
{
    Topic *topic = reopen(
        WITH("topic.partitions", "2", "topic.segment.bytes", "9000", "topic.retention.bytes", "0"));
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        threads[i] = thread_start("inserter", THREAD_OTHER, keep_inserting, topic);
    int64_t positions[2] = {0};
    for (bool more = true; more;) {
        more = writers_running > 0;
        const Partition *ends = extent_of(topic).partitions;
        ck_assert_int_eq((ends[0].end + ends[1].end) % RECORDS_EACH, 0);
        for (int p = 0; p < 2; p++) {
            ASSERT_OK(read_range(topic, p, positions[p], ends[p].end, KIB));
            positions[p] = ends[p].end;
        }
        ASSERT_OK(align(topic, positions));
        ck_assert(positions[0] == ends[0].end && positions[1] == ends[1].end);
        store->class->trim(topic, positions, 0);
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_int_eq(positions[0] + positions[1], WRITERS * COMMITS_EACH * RECORDS_EACH);
    ck_assert_int_gt(extent_of(topic).partitions[0].start, 0);
}

TCase *log_tests(void)
{
    TCase *tests = fixture_case("log");
    tcase_add_test(tests, small_commits_merge_and_large_ones_split);
    tcase_add_test(tests, keyless_appends_stay_whole_and_rotate);
    tcase_add_test(tests, align_finds_the_first_commit_that_covers_the_positions);
    tcase_add_test(tests, watermarks_follow_their_records);
    tcase_add_test(tests, markers_and_the_watermark_outlast_retention);
    tcase_add_test(tests, retention_by_size_spares_what_is_needed);
    tcase_add_loop_test(tests, compaction_keeps_the_last_of_each_key_at_its_offset, 0, 2);
    tcase_add_test(tests, recovery_removes_the_segments_that_compaction_replaced);
    tcase_add_test(tests, retention_outdates_earlier_extents);
    tcase_add_test(tests, prune_keeps_listed_and_open_topics);
    tcase_add_test(tests, many_partitions_share_few_descriptors);
    tcase_add_test(tests, readers_see_whole_commits_during_writes_and_trims);
    return tests;
}
