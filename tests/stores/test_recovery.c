/* The log under power loss, failing disks and damage. */
#include "stores/log/log.h"
#include "tests/stores/fixture.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECTOR 512
#define COMMITS 24
#define LAYOUT WITH("topic.partitions", "2", "topic.segment.bytes", "6000")
#define FIRST_SEGMENT "data/log/1/0-0000000000.log"

/* What a file held when it was last synced. */
typedef struct Synced {
    uint64_t inode;
    Slice bytes;
} Synced;

static List(Synced) synced;
static uint64_t seed;
static int syncs_left, failures_left;
static int acknowledged, acknowledged_at_crash;
static Topic *topics[2];

static Slice last_synced(uint64_t inode)
{
    for (size_t i = synced.count; i-- > 0;)
        if (synced.items[i].inode == inode)
            return synced.items[i].bytes;
    return slice_of("");
}

/* Power loss keeps any of the unsynced sectors, and any length between the old and the new. */
static void copy_torn(const char *from, const char *to)
{
    FileInfo info;
    ASSERT_OK(file_info_at(from, &info, &err));
    if (info.is_folder) {
        NameList names = {0};
        ASSERT_OK(folder_create(to, 0, &err) && folder_list(from, &arena, &names, &err));
        for (size_t i = 0; i < names.count; i++)
            copy_torn(arena_printf(&arena, "%s/%s", from, names.items[i]),
                      arena_printf(&arena, "%s/%s", to, names.items[i]));
        return;
    }
    Buffer bytes = load_file(from);
    Slice old = last_synced(info.inode);
    uint64_t loss_in_4 = test_random(&seed, 5);
    for (size_t at = 0; at < bytes.length; at += SECTOR)
        if (test_random(&seed, 4) < loss_in_4)
            for (size_t i = at; i < MIN(at + SECTOR, bytes.length); i++)
                bytes.data[i] = i < old.length ? old.data[i] : '\0';
    if (bytes.length > old.length && test_random(&seed, 2) == 0)
        bytes.length = old.length + test_random(&seed, bytes.length - old.length);
    write_file(to, buffer_slice(&bytes));
    buffer_deinit(&bytes);
}

static int lose_power_in_time(int descriptor)
{
    if (syncs_left-- == 0) {
        copy_torn(path_of("data"), path_of("crashed"));
        acknowledged_at_crash = acknowledged;
    }
    struct stat status;
    ck_assert_int_eq(fstat(descriptor, &status), 0);
    char *bytes = arena_alloc(&arena, (size_t)status.st_size);
    ck_assert_int_eq(pread(descriptor, bytes, (size_t)status.st_size, 0), status.st_size);
    list_push_in(&arena, &synced, ((Synced){status.st_ino, {bytes, (size_t)status.st_size}}));
    return 0;
}

static int fail_in_time(int descriptor UNUSED)
{
    return syncs_left-- <= 0 && failures_left-- > 0 ? ENOSPC : 0;
}

static void open_topics(void)
{
    open_store("LOCAL", NULL);
    topics[0] = open_topic(1, "first", LAYOUT);
    topics[1] = open_topic(2, "second", LAYOUT);
}

/* Commits differ in size, and in how many partitions and topics they touch. */
static int records_in(int commit, int topic)
{
    return topic == 1 && commit % 3 != 0 ? 0 : commit == 9 ? 300 : 1 + commit % 4 * 2;
}

static bool write_commit(int commit)
{
    static const char padding[500] = {1};
    Buffer packed[2] = {0};
    AppendPart parts[2];
    for (int t = 0; t < 2; t++) {
        for (int i = 0; i < records_in(commit, t); i++)
            record_pack(&(Record){{(const char *)&i, sizeof i},
                                  {padding, sizeof padding},
                                  .timestamp_us = commit},
                        &packed[t]);
        parts[t] = (AppendPart){topics[t], buffer_slice(&packed[t])};
    }
    bool ok = submit((Append){parts, commit % 3 == 0 ? 2 : 1, "query", (uint64_t)commit, commit});
    buffer_deinit(&packed[0]);
    buffer_deinit(&packed[1]);
    return ok;
}

/* Checks that the topics hold exactly the first so many commits, and returns how many. */
static int count_commits(void)
{
    int found[2][COMMITS] = {0};
    for (int i = 0; i < 4; i++) {
        Topic *topic = topics[i / 2];
        int64_t end = extent_of(topic).partitions[i % 2].end;
        for (Chunk chunk = {0}; chunk.to < end;) {
            ChunkRecords read;
            ASSERT_OK(store->class->chunk(topic, i % 2, chunk.to, end, MIB, &chunk, &err) &&
                      store->class->read(topic, &chunk, &arena, &read, &err));
            for (size_t r = 0; r < read.count; r++)
                found[i / 2][read.records[r].timestamp_us]++;
        }
    }
    int count = 0;
    while (count < COMMITS && found[0][count] > 0)
        count++;
    for (int i = 0; i < 2 * COMMITS; i++)
        if (found[i % 2][i / 2] != (i / 2 < count ? records_in(i / 2, i % 2) : 0))
            ck_abort_msg("commit %d is partly there, or twice", i / 2);
    ck_assert_int_eq(extent_of(topics[0]).watermark_us, count > 0 ? count - 1 : NO_WATERMARK);
    return count;
}

static void send_all_again(void)
{
    for (int commit = 0; commit < COMMITS; commit++)
        ASSERT_OK(write_commit(commit));
    open_topics();
    ck_assert_int_eq(count_commits(), COMMITS);
}

static void start_afresh(void)
{
    close_store();
    arena_reset(&arena);
    memset(&synced, 0, sizeof synced);
    environment.data_dir = path_of("data");
    ASSERT_OK(file_remove(path_of("data"), &err) && file_remove(path_of("crashed"), &err));
}

START_TEST(power_loss_at_any_sync_keeps_commits_whole)
{
    seed = 0x9e3779b97f4a7c15 + (uint64_t)_i;
    for (int crash_at = 0;; crash_at++) {
        start_afresh();
        syncs_left = crash_at;
        acknowledged = 0;
        sync_hook = lose_power_in_time;
        open_topics();
        for (; acknowledged < COMMITS && syncs_left >= 0; acknowledged++)
            ASSERT_OK(write_commit(acknowledged));
        sync_hook = NULL;
        if (syncs_left >= 0)
            break;

        /* Later decisions must not adopt a commit that the crash left undecided. */
        close_store();
        environment.data_dir = path_of("crashed");
        open_store("LOCAL", NULL);
        topics[0] = open_topic(3, "third", LAYOUT);
        topics[1] = open_topic(4, "fourth", LAYOUT);
        ASSERT_OK(write_commit(3));

        open_topics();
        int count = count_commits();
        ck_assert(count == acknowledged_at_crash || count == acknowledged_at_crash + 1);
        send_all_again();
    }
}

START_TEST(failed_syncs_have_no_effect)
{
    for (int fail_at = 0; failures_left <= 0; fail_at++) {
        start_afresh();
        open_topics();
        syncs_left = fail_at;
        failures_left = 1 + _i;
        sync_hook = fail_in_time;
        for (int commit = 0; commit < COMMITS;) {
            if (write_commit(commit)) {
                commit++;
                continue;
            }
            ck_assert_str_eq(err.sqlstate, SQLSTATE_DISK_FULL);
            ck_assert_int_eq(count_commits(), commit);
        }
        sync_hook = NULL;
        open_topics();
        ck_assert_int_eq(count_commits(), COMMITS);
    }
}

START_TEST(a_write_that_does_not_fit_has_no_effect)
{
    open_store("LOCAL", NULL);
    Topic *topic = open_topic(1, "t", NULL);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}), 0);
    ASSERT_OK(insert(topic, "a"));
    ASSERT_FAILS(insert(topic, arena_printf(&arena, "x %0200000d", 0)), SQLSTATE_DISK_FULL);
    ASSERT_OK(insert(topic, "b"));
    open_store("LOCAL", NULL);
    ck_assert_str_eq(read_partition(open_topic(1, "t", NULL), 0), "a b");
}

static Buffer write_three_commits(size_t *end)
{
    open_store("LOCAL", NULL);
    Topic *topic = open_topic(1, "t", NULL);
    ASSERT_OK(insert(topic, "a b") && insert(topic, "c d") && insert(topic, "e last"));
    close_store();
    Buffer bytes = load_file(path_of(FIRST_SEGMENT));
    *end = (size_t)((char *)memmem(bytes.data, bytes.length, "last", 4) + 4 - bytes.data);
    return bytes;
}

START_TEST(damage_to_any_acknowledged_byte_is_reported)
{
    size_t end;
    Buffer bytes = write_three_commits(&end);
    open_store("LOCAL", NULL);
    for (size_t at = 0; at < end; at++) {
        bytes.data[at] ^= 0x10;
        write_file(path_of(FIRST_SEGMENT), buffer_slice(&bytes));
        ASSERT_FAILS(try_topic(1, "t", NULL), SQLSTATE_DATA_CORRUPTED);
        ck_assert_ptr_nonnull(strstr(err.message, FIRST_SEGMENT));
        bytes.data[at] ^= 0x10;
    }
    buffer_deinit(&bytes);
}

START_TEST(a_tail_cut_or_garbled_anywhere_in_the_last_write_is_dropped)
{
    size_t end;
    Buffer bytes = write_three_commits(&end);
    size_t last_write = end - sizeof(FrameHeader) - pack_words("e last").length;
    for (size_t at = end; at-- > last_write;) {
        bytes.data[at] = (char)~bytes.data[at];
        write_file(path_of(FIRST_SEGMENT), (Slice){bytes.data, _i == 0 ? at : end});
        open_store("LOCAL", NULL);
        ASSERT_OK(insert(open_topic(1, "t", NULL), "f"));
        open_store("LOCAL", NULL);
        ck_assert_str_eq(read_partition(open_topic(1, "t", NULL), 0), "a b c d f");
    }
    buffer_deinit(&bytes);
}

START_TEST(full_segments_are_verified_when_read)
{
    open_topics();
    send_all_again();
    ASSERT_OK(file_remove(path_of("data/log/1/0-0000000001.index"), &err));
    open_topics();
    ck_assert_int_eq(count_commits(), COMMITS);

    Buffer bytes = load_file(path_of(FIRST_SEGMENT));
    bytes.data[bytes.length / 2] ^= 1;
    write_file(path_of(FIRST_SEGMENT), buffer_slice(&bytes));
    buffer_deinit(&bytes);
    open_topics();
    int64_t end = extent_of(topics[0]).partitions[0].end;
    ASSERT_FAILS(read_range(topics[0], 0, 0, end, MIB), SQLSTATE_DATA_CORRUPTED);

    ASSERT_OK(file_remove(path_of("data/log/1/0-0000000001.log"), &err));
    open_store("LOCAL", NULL);
    ASSERT_FAILS(try_topic(1, "first", LAYOUT), SQLSTATE_DATA_CORRUPTED);
}

/* Each has a right checksum. The frame that it replaces has two records, in 26 bytes. */
static const FrameHeader impossible_frames[] = {
    {.count = 3},
    {.count = 2, .flags = FRAME_MARKED},
    {.count = 2, .skipped = 1},
    {.count = 2, .skipped = -2, .flags = FRAME_SPARSE},
    {.count = 2, .skipped = INT64_MAX, .flags = FRAME_SPARSE},
    {.count = 1, .flags = FRAME_SPARSE}, /* Its receipt is of an offset elsewhere. */
};

START_TEST(a_sealed_frame_whose_numbers_disagree_is_reported)
{
    size_t end;
    Buffer bytes = write_three_commits(&end);
    SegmentHeader segment;
    memcpy(&segment, bytes.data, sizeof segment);
    FrameHeader frame = impossible_frames[_i];
    frame.flags |= FRAME_LAST;
    frame_finish(&frame, bytes.data + sizeof segment, sizeof frame + pack_words("a b").length,
                 segment.salt, sizeof segment);
    write_file(path_of(FIRST_SEGMENT), buffer_slice(&bytes));
    buffer_deinit(&bytes);
    open_store("LOCAL", NULL);
    Topic *topic = try_topic(1, "t", NULL);
    ASSERT_FAILS(topic != NULL && read_range(topic, 0, 0, 1, MIB), SQLSTATE_DATA_CORRUPTED);
}

/* Changes a number, and makes the checksum of the first `sealed_size` bytes right again. */
static void forge(const char *name, size_t at, int64_t number, size_t sealed_size)
{
    Buffer bytes = load_file(path_of(name));
    memcpy(bytes.data + at, &number, sizeof number);
    uint64_t checksum = checksum_of_rest((Slice){bytes.data, MIN(sealed_size, bytes.length)});
    memcpy(bytes.data, &checksum, sizeof checksum);
    write_file(path_of(name), buffer_slice(&bytes));
    buffer_deinit(&bytes);
}

START_TEST(a_sealed_segment_that_starts_at_no_offset_is_reported)
{
    size_t end;
    Buffer bytes = write_three_commits(&end);
    buffer_deinit(&bytes);
    forge(FIRST_SEGMENT, offsetof(SegmentHeader, start), _i == 0 ? -1 : INT64_MAX,
          sizeof(SegmentHeader));
    open_store("LOCAL", NULL);
    ASSERT_FAILS(try_topic(1, "t", NULL), SQLSTATE_DATA_CORRUPTED);
}

#define FIRST_INDEX "data/log/1/0-0000000000.index"
#define INDEXED_SEGMENT_AT (2 * sizeof(uint64_t))
#define INDEX_ENTRY_AT (INDEXED_SEGMENT_AT + sizeof(Segment))

START_TEST(a_sealed_index_whose_numbers_disagree_is_not_believed)
{
    static const struct {
        size_t at;
        int64_t number;
    } changes[] = {
        {INDEXED_SEGMENT_AT + offsetof(Segment, start), -1},
        {INDEXED_SEGMENT_AT + offsetof(Segment, end), INT64_MAX},
        {INDEXED_SEGMENT_AT + offsetof(Segment, size), 0},
        {INDEX_ENTRY_AT + offsetof(IndexEntry, offset), 1},
        {INDEX_ENTRY_AT + offsetof(IndexEntry, position), 1 << 30},
    };
    open_topics();
    send_all_again();
    Buffer good = load_file(path_of(FIRST_INDEX));
    for (size_t i = 0; i < LENGTH_OF(changes); i++) {
        forge(FIRST_INDEX, changes[i].at, changes[i].number, SIZE_MAX);
        open_topics();
        ck_assert_int_eq(count_commits(), COMMITS);
        write_file(path_of(FIRST_INDEX), buffer_slice(&good));
    }
    buffer_deinit(&good);

    forge(FIRST_INDEX, INDEXED_SEGMENT_AT + offsetof(Segment, size), INT64_C(1) << 50, SIZE_MAX);
    open_topics();
    int64_t end = extent_of(topics[0]).partitions[0].end;
    ASSERT_FAILS(read_range(topics[0], 0, 0, end, MIB), SQLSTATE_DATA_CORRUPTED);
}

TCase *recovery_tests(void)
{
    TCase *tests = fixture_case("recovery");
    tcase_set_tags(tests, "exhaustive");
    tcase_add_loop_test(tests, power_loss_at_any_sync_keeps_commits_whole, 0, 3);
    tcase_add_loop_test(tests, failed_syncs_have_no_effect, 0, 3);
    tcase_add_test(tests, a_write_that_does_not_fit_has_no_effect);
    tcase_add_test(tests, damage_to_any_acknowledged_byte_is_reported);
    tcase_add_loop_test(tests, a_tail_cut_or_garbled_anywhere_in_the_last_write_is_dropped, 0, 2);
    tcase_add_test(tests, full_segments_are_verified_when_read);
    tcase_add_loop_test(tests, a_sealed_frame_whose_numbers_disagree_is_reported, 0,
                        LENGTH_OF(impossible_frames));
    tcase_add_loop_test(tests, a_sealed_segment_that_starts_at_no_offset_is_reported, 0, 2);
    tcase_add_test(tests, a_sealed_index_whose_numbers_disagree_is_not_believed);
    return tests;
}
