#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/mailbox.h"
#include "base/properties.h"
#include "tests/support/support.h"

START_TEST(rewound_arena_reuses_its_memory)
{
    Arena arena = {0};
    const char *kept = arena_strdup(&arena, "kept");
    ArenaMark mark = arena_mark(&arena);
    void *first = arena_zeroed(&arena, 100 * KIB);
    arena_rewind(&arena, mark);
    ck_assert_ptr_eq(arena_alloc(&arena, 100 * KIB), first);
    ck_assert_str_eq(kept, "kept");
    arena_deinit(&arena);
}

START_TEST(long_messages_are_cut_between_characters)
{
    Buffer text = {0};
    for (int i = 0; i < 1000; i++)
        buffer_append_text(&text, "é");
    Error err;
    error_set(&err, SQLSTATE_INTERNAL, "x%s", buffer_text(&text));
    ck_assert_str_eq(err.message + strlen(err.message) - strlen("é..."), "é...");
    buffer_deinit(&text);
}

START_TEST(cursor_stops_at_the_end)
{
    Cursor cursor = {.rest = {"\1\0\0\0\2", 5}};
    ck_assert_uint_eq(cursor_u32(&cursor), 1);
    ck_assert(!cursor.overrun);
    ck_assert_uint_eq(cursor_u32(&cursor), 0);
    ck_assert(cursor.overrun);
}

START_TEST(hash_is_xxh3)
{
    ck_assert_uint_eq(hash_bytes(slice_of("")), UINT64_C(0x2D06800538D394C2));
}

START_TEST(replaced_file_holds_only_the_new_contents)
{
    Error err;
    Arena arena = {0};
    const char *folder = arena_printf(&arena, "%s/a/b", test_folder());
    const char *path = arena_printf(&arena, "%s/file", folder);
    ASSERT_OK(folder_create(folder, 0, &err));
    ASSERT_OK(file_replace(path, slice_of("the old text"), &err));
    ASSERT_OK(file_replace(path, slice_of("new"), &err));

    Buffer contents = {0};
    NameList names = {0};
    ASSERT_OK(file_load(path, &contents, &err));
    ASSERT_OK(folder_list(folder, &arena, &names, &err));
    ck_assert_str_eq(buffer_text(&contents), "new");
    ck_assert_uint_eq(names.count, 1);

    ASSERT_OK(file_remove(folder, &err));
    ASSERT_FAILS(file_load(path, &contents, &err), SQLSTATE_UNDEFINED_FILE);
    buffer_deinit(&contents);
    arena_deinit(&arena);
}

START_TEST(uncached_write_may_begin_and_end_anywhere)
{
    static const size_t cuts[] = {0, 4095, 4096, 70001};
    Buffer bytes = {0}, contents = {0};
    for (uint32_t word = 0; bytes.length < 5 * MIB + cuts[_i]; word++)
        buffer_append_u32(&bytes, word);
    char *path = memory_printf("%s/file", test_folder());
    Error err;
    File *file = file_open(path, FILE_CREATE, &err);
    Slice rest = {bytes.data + cuts[_i], bytes.length - cuts[_i]};
    ASSERT_OK(file != NULL && file_write(file, 0, (Slice){bytes.data, cuts[_i]}, &err) &&
              file_write_uncached(file, (int64_t)cuts[_i], rest, &err) &&
              file_load(path, &contents, &err));
    ck_assert(slice_equals(buffer_slice(&contents), buffer_slice(&bytes)));
    file_close(file);
    free(path);
    buffer_deinit(&bytes);
    buffer_deinit(&contents);
}

START_TEST(properties_are_checked_against_their_table)
{
    const PropertySpec table[] = {{"topic.partitions", PROPERTY_INTEGER, 1, 8}, {0}};
    const PropertySpec *const tables[] = {table, NULL};
    Error err;
    Property property = {"topic.partition", "2"};
    Properties properties = {&property, 1};
    ASSERT_FAILS(properties_check(&properties, tables, &err), SQLSTATE_INVALID_PARAMETER_VALUE);
    ck_assert_str_eq(err.hint, "did you mean \"topic.partitions\"?");
    property = (Property){"topic.partitions", "9"};
    ASSERT_FAILS(properties_check(&properties, tables, &err), SQLSTATE_INVALID_PARAMETER_VALUE);
    property.value = "8";
    ASSERT_OK(properties_check(&properties, tables, &err));
    ck_assert_int_eq(properties_integer(&properties, "topic.partitions", 1), 8);
}

static void count_call(void *context)
{
    ++*(int *)context;
}

START_TEST(awaited_call_follows_those_posted)
{
    int calls = 0;
    Mailbox *mailbox = mailbox_start("test", THREAD_OTHER);
    for (int i = 0; i < 999; i++)
        mailbox_post(mailbox, count_call, &calls);
    mailbox_call(mailbox, count_call, &calls);
    ck_assert_int_eq(calls, 1000);
    mailbox_destroy(mailbox);
}

int main(void)
{
    Suite *suite = suite_create("base");
    TCase *tests = tcase_create("base");
    tcase_add_test(tests, rewound_arena_reuses_its_memory);
    tcase_add_test(tests, long_messages_are_cut_between_characters);
    tcase_add_test(tests, cursor_stops_at_the_end);
    tcase_add_test(tests, hash_is_xxh3);
    tcase_add_test(tests, replaced_file_holds_only_the_new_contents);
    tcase_add_loop_test(tests, uncached_write_may_begin_and_end_anywhere, 0, 4);
    tcase_add_test(tests, properties_are_checked_against_their_table);
    tcase_add_test(tests, awaited_call_follows_those_posted);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
