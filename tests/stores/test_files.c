#include "tests/stores/fixture.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *in_files(const char *name)
{
    return arena_printf(&arena, "%s/%s", environment.files_dir, name);
}

static void put(const char *name, const char *text)
{
    write_file(in_files(name), slice_of(text));
}

static const char *contents_of(const char *name)
{
    Buffer bytes = load_file(in_files(name));
    const char *text = arena_text(&arena, buffer_slice(&bytes));
    buffer_deinit(&bytes);
    return text;
}

static Topic *reopen(const char *name)
{
    open_store("FILE", NULL);
    return open_topic(1, name, NULL);
}

static Partition first_of(Topic *topic)
{
    return extent_of(topic).partitions[0];
}

START_TEST(lines_are_the_same_at_any_chunk_size)
{
    put("a.json", "\xEF\xBB\xBFone\r\n\n \t\r\ntwo\nthree\r\nfour");
    Topic *topic = reopen("a.json");
    Partition file = first_of(topic);
    ck_assert_str_eq(file.name, "a.json");
    ck_assert_int_eq(file.pending, 4);
    ck_assert_str_eq(read_partition(topic, 0), "one two three");
    for (size_t size = 0; size < 40; size++)
        ck_assert_str_eq(read_range(topic, 0, 0, file.end + file.pending, size),
                         "one two three four");
    ck_assert_str_eq(store->class->locate(topic, 0, 13, &arena), "file \"a.json\", line 4");
}

START_TEST(a_growing_file_shows_only_whole_records)
{
    const char *text = "{\"a\":\"}\\\"\",\"b\":{}}\n{\"c\":1} x\n";
    Topic *topic = reopen("a.json");
    ck_assert_int_eq(extent_of(topic).count, 0);
    uint64_t incarnation = 0;
    for (int64_t length = 0; length <= 29; length++) {
        write_file(in_files("a.json"), (Slice){text, (size_t)length});
        Partition file = first_of(topic);
        int64_t end = length < 18 ? 0 : length < 26 ? MIN(length, 19) : length == 28 ? 27 : length;
        ck_assert_int_eq(file.end, end);
        ck_assert_int_eq(file.pending, length - end);
        if (length <= 18)
            incarnation = file.incarnation;
        ck_assert_uint_eq(file.incarnation, incarnation);
    }
    ck_assert_uint_eq(first_of(reopen("a.json")).incarnation, incarnation);
}

START_TEST(replaced_truncated_and_deleted_files_show_it)
{
    put("a.json", "one\ntwo\n");
    Topic *topic = reopen("a.json");
    Partition before = first_of(topic);
    put("a.json", "one\n");
    ASSERT_FAILS(read_range(topic, 0, 0, 8, KIB), SQLSTATE_IO_ERROR);
    ck_assert(first_of(topic).end == 4 && first_of(topic).incarnation == before.incarnation);
    ASSERT_OK(file_replace(in_files("a.json"), slice_of("one\ntwo\n"), &err));
    ck_assert_uint_ne(first_of(topic).incarnation, before.incarnation);
    before = first_of(topic);
    put("a.json", "three\nfour\n");
    ck_assert_uint_ne(first_of(topic).incarnation, before.incarnation);

    before = first_of(topic);
    ASSERT_OK(file_remove(in_files("a.json"), &err));
    Partition after = first_of(topic);
    ck_assert(after.incarnation == before.incarnation && after.start == 11 && after.end == 11);
    ASSERT_FAILS(read_range(topic, 0, 6, 11, KIB), SQLSTATE_WRONG_STATE);
}

START_TEST(new_files_of_a_folder_come_last)
{
    ASSERT_OK(folder_create(in_files("in/t/nested"), 0, &err));
    put("in/t/b", "b\n");
    put("in/t/.hidden", "no\n");
    put("in/t/_SUCCESS", "no\n");
    ck_assert_int_eq(mkfifo(in_files("in/t/pipe"), 0600), 0);
    open_store("FILE", WITH("path", "in"));
    Topic *topic = open_topic(1, "t", NULL);
    ck_assert_int_eq(extent_of(topic).count, 1);
    put("in/t/a", "a\n");
    ck_assert_int_eq(extent_of(topic).count, 2);
    ck_assert_str_eq(read_partition(topic, 0), "b");
    ck_assert_str_eq(read_partition(topic, 1), "a");
}

START_TEST(an_overlong_line_is_refused)
{
    size_t size = MAX_RECORD_SIZE + (_i == 0 ? 2 : MIB);
    char *text = memset(arena_alloc(&arena, size), 'x', size);
    text[size - 1] = _i == 0 ? '\n' : 'x';
    write_file(in_files("a.json"), (Slice){text, size});
    Topic *topic = reopen("a.json");
    ASSERT_FAILS(read_range(topic, 0, 0, first_of(topic).end, KIB), SQLSTATE_LIMIT_EXCEEDED);
}

START_TEST(paths_stay_inside_the_files_folder)
{
    const char *denied = SQLSTATE_INSUFFICIENT_PRIVILEGE;
    write_file(path_of("files-beside"), slice_of("outside\n"));
    put("inside", "inside\n");
    ASSERT_FAILS(try_store("FILE", WITH("path", "..")), denied);
    Topic *later = reopen("later");
    Topic *broken = open_topic(2, "broken.json", NULL);
    Topic *folder = open_topic(3, "up/out", NULL);
    ASSERT_FAILS(try_topic(4, "a/../../files-beside", NULL), denied);
    ASSERT_FAILS(try_topic(4, path_of("files-beside"), NULL), denied);

    ck_assert(symlink("../files-beside", in_files("later")) == 0 &&
              symlink("../missing", in_files("broken.json")) == 0 &&
              symlink("..", in_files("up")) == 0 && symlink("inside", in_files("alias")) == 0 &&
              symlink("../files-beside", in_files(".inside.millrace.new")) == 0);
    Extent extent;
    ASSERT_FAILS(store->class->extent(later, &arena, &extent, &err), denied);
    ASSERT_FAILS(insert(later, "x"), denied);
    ASSERT_FAILS(insert(broken, "x"), denied);
    ASSERT_FAILS(insert(folder, "x"), denied);
    ASSERT_FAILS(try_topic(4, "later", NULL), denied);
    Topic *alias = open_topic(4, "alias", NULL);
    ck_assert_str_eq(read_partition(alias, 0), "inside");
    ASSERT_FAILS(insert(alias, "x"), denied);

    environment.files_dir = NULL;
    ASSERT_FAILS(try_store("FILE", NULL), denied);
    ck_assert_ptr_nonnull(strstr(err.hint, "--files-dir"));
}

START_TEST(sinks_write_each_checkpoint_once)
{
    ASSERT_OK(insert_marked(reopen("out"), "a b", 1, 1));
    Topic *topic = reopen("out");
    ASSERT_OK(insert_marked(topic, "a b", 1, 1) && insert_marked(topic, "c", 2, 1));
    ASSERT_FAILS(insert_marked(topic, "a b", 1, 1), SQLSTATE_WRONG_STATE);
    ASSERT_OK(insert(topic, "d"));
    ASSERT_FAILS(insert(topic, "e two\nlines"), SQLSTATE_DATA_EXCEPTION);
    ck_assert_str_eq(contents_of("out/query.jsonl"), "a\nb\nc\n");
    ck_assert_str_eq(contents_of("out/inserts.jsonl"), "d\n");

    put("plain", "unended");
    ASSERT_OK(insert(reopen("plain"), "x") && insert(reopen("deep/er.json"), "y"));
    ck_assert_str_eq(contents_of("plain"), "unended\nx\n");
    ck_assert_str_eq(contents_of("deep/er.json"), "y\n");
}

static int syncs_left;

static int fail_from_then_on(int descriptor UNUSED)
{
    return syncs_left-- <= 0 ? EIO : 0;
}

/* With every later sync failing, the write stops where a crash would have stopped it. */
START_TEST(an_interrupted_write_is_never_seen_or_doubled)
{
    Topic *topic = reopen("out.json");
    ASSERT_OK(insert_marked(topic, "a", 1, 1));
    syncs_left = _i;
    sync_hook = fail_from_then_on;
    ASSERT_FAILS(insert_marked(topic, "b c", 2, 1), SQLSTATE_IO_ERROR);
    sync_hook = NULL;
    topic = reopen("out.json");
    ck_assert(first_of(topic).end == 2 && first_of(topic).pending == 0);
    ASSERT_OK(insert_marked(topic, "b c", 2, 1));
    ck_assert_str_eq(read_partition(topic, 0), "a b c");
    ck_assert_str_eq(contents_of("out.json"), "a\nb\nc\n");
}

TCase *file_tests(void)
{
    TCase *tests = fixture_case("files");
    tcase_add_test(tests, lines_are_the_same_at_any_chunk_size);
    tcase_add_test(tests, a_growing_file_shows_only_whole_records);
    tcase_add_test(tests, replaced_truncated_and_deleted_files_show_it);
    tcase_add_test(tests, new_files_of_a_folder_come_last);
    tcase_add_loop_test(tests, an_overlong_line_is_refused, 0, 2);
    tcase_add_test(tests, paths_stay_inside_the_files_folder);
    tcase_add_test(tests, sinks_write_each_checkpoint_once);
    tcase_add_loop_test(tests, an_interrupted_write_is_never_seen_or_doubled, 0, 3);
    return tests;
}
