/* Checkpoints whose checksums are right, but which no server would have written. */
#include "base/hash.h"
#include "runtime/checkpoint_record.h"
#include "state/saved.h"
#include "state/state_load.h"
#include "tests/support/support.h"

START_TEST(a_shard_makes_room_only_for_the_entries_that_it_has)
{
    StateTable *table = state_table_create("test", false, true);
    Buffer section = {0}, frame = {0};
    Slice key = slice_of("key");
    section_begin((Section){true, .entry_count = SIZE_MAX / 2}, &section);
    saved_entry_append((SavedEntry){key, slice_of("value"), 1}, &section);
    frame_begin(&frame);
    buffer_append_u64(&frame, table->id);
    buffer_append_byte(&frame, 0);
    buffer_append_sized(&frame, buffer_slice(&section));
    frame_seal(&frame);
    char *prefix = memory_printf("%s/state", test_folder()), *path = state_files_path(prefix, 0);
    Error err;
    ASSERT_OK(file_replace(path, buffer_slice(&frame), &err));

    const StateTableList tables = {&table, 1};
    StateLoad *load = state_load_begin((StateFiles){0, (int64_t)frame.length}, prefix, &tables);
    ck_assert_uint_eq(state_load_next(load), 1);
    state_load_read(load, 0);
    state_load_apply(load, 0);
    ASSERT_OK(state_load_end(load, &err));
    ck_assert_uint_eq(state_table_entry_count(table), 1);
    ck_assert_ptr_nonnull(key_map_find(&state_table_find(table, 0)->map, hash_bytes(key), key));
    state_table_destroy(table);
    buffer_deinit(&section);
    buffer_deinit(&frame);
    free(prefix);
    free(path);
}

START_TEST(negative_state_files_are_refused)
{
    static const StateFiles files[] = {
        {.generation = INT64_MIN}, {.length = -1}, {.older_length = -1}};
    const StateTableList none = {0};
    Error err;
    StateLoad *load = state_load_begin(files[_i], test_folder(), &none);
    ck_assert_uint_eq(state_load_next(load), 0);
    ASSERT_FAILS(state_load_end(load, &err), SQLSTATE_DATA_CORRUPTED);
}

START_TEST(a_partition_may_have_any_name_or_none)
{
    Buffer commit = {0};
    buffer_append_sized(&commit, slice_of("id"));
    buffer_append_sized(&commit, slice_of("{\"inputs\":[{\"topic\":1,\"source\":{\"partitions\":"
                                          "[{},{\"name\":\"\\u20ac\"}]}}]}"));
    buffer_append_u64(&commit, 0);
    Recovery recovery = {0};
    Error err;
    ASSERT_OK(recovery_add_commit(&recovery, buffer_slice(&commit), &err));
    Query *query = query_create(NULL, "id");
    recovery_apply(&recovery, query);
    const SourcePartitionList *partitions = &list_at(&query->inputs, 0).source->unseen;
    ck_assert_str_eq(list_at(partitions, 0).name, "");
    ck_assert_uint_eq(strlen(list_at(partitions, 1).name), 2);
    query_release(query);
    recovery_deinit(&recovery);
    buffer_deinit(&commit);
}

START_TEST(pending_output_must_be_whole_records)
{
    Buffer records = {0}, commit = {0};
    record_pack(&(Record){.value = slice_of("{}")}, &records);
    buffer_append_sized(&commit, slice_of("id"));
    buffer_append_sized(&commit, slice_of("{}"));
    buffer_append_u64(&commit, 1); /* One topic, with its id and watermark. */
    buffer_append_u64(&commit, 1);
    buffer_append_u64(&commit, 0);
    buffer_append_sized(&commit, (Slice){records.data, records.length - 1});
    Recovery recovery = {0};
    Error err;
    ASSERT_FAILS(recovery_add_commit(&recovery, buffer_slice(&commit), &err),
                 SQLSTATE_DATA_CORRUPTED);
    recovery_deinit(&recovery);
    buffer_deinit(&records);
    buffer_deinit(&commit);
}

int main(void)
{
    Suite *suite = suite_create("restoring");
    TCase *tests = tcase_create("restoring");
    tcase_add_test(tests, a_shard_makes_room_only_for_the_entries_that_it_has);
    tcase_add_loop_test(tests, negative_state_files_are_refused, 0, 3);
    tcase_add_test(tests, a_partition_may_have_any_name_or_none);
    tcase_add_test(tests, pending_output_must_be_whole_records);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
