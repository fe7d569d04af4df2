#include "base/clock.h"
#include "base/hash.h"
#include "state/commit_log.h"
#include "state/key.h"
#include "state/row.h"
#include "state/state_load.h"
#include "tests/support/support.h"

#include <math.h>

static Slice key_of(TypeId type, Value value, bool descending, Arena *arena)
{
    Vector column = vector_create(type, 1, arena);
    vector_set(&column, 0, &value, 1, arena);
    return *keys_encode(&(KeyPart){&column, descending}, 1, 1, arena);
}

static void assert_ascending(TypeId type, const Value *values, size_t count)
{
    Arena arena = {0};
    for (size_t i = 0; i + 1 < count; i++) {
        for (int descending = 0; descending < 2; descending++) {
            Slice lower = key_of(type, values[i + descending], descending, &arena);
            Slice higher = key_of(type, values[i + !descending], descending, &arena);
            ck_assert_int_lt(slice_compare(lower, higher), 0);
            ck_assert(!slice_starts_with(higher, lower));
        }
    }
    arena_deinit(&arena);
}

#define ASSERT_ASCENDING(type, ...) \
    assert_ascending(type, (Value[]){__VA_ARGS__}, LENGTH_OF(((Value[]){__VA_ARGS__})))

START_TEST(keys_sort_as_their_values_do)
{
    ASSERT_ASCENDING(TYPE_BIGINT, {.i64 = INT64_MIN}, {.i64 = -1}, {.i64 = 0}, {.i64 = 256},
                     {.i64 = INT64_MAX});
    ASSERT_ASCENDING(TYPE_DOUBLE, {.f64 = -INFINITY}, {.f64 = -1.5}, {.f64 = 0}, {.f64 = 5e-324},
                     {.f64 = INFINITY}, {.f64 = NAN});
    ASSERT_ASCENDING(TYPE_VARCHAR, {.bytes = {"", 0}}, {.bytes = {"a", 1}}, {.bytes = {"ab", 2}},
                     {.bytes = {"é", 2}});
    ASSERT_ASCENDING(TYPE_VARBINARY, {.bytes = {"", 0}}, {.bytes = {"\0", 1}},
                     {.bytes = {"\0\0", 2}}, {.bytes = {"\1", 1}}, {.bytes = {"\2", 1}});
    ASSERT_ASCENDING(TYPE_DECIMAL, {.decimal = {-100, 0}}, {.decimal = {-995, 1}},
                     {.decimal = {-1, 30}}, {.decimal = {0, 2}}, {.decimal = {9, 3}},
                     {.decimal = {1, 2}}, {.decimal = {(Int128)INT64_MAX * INT64_MAX, 0}});
    ASSERT_ASCENDING(TYPE_INTERVAL, {.interval = {-1, 0, 0}}, {.interval = {0, 29, 0}},
                     {.interval = {1, 0, 0}}, {.interval = {0, 30, 1}});
}

static void assert_same_key(TypeId type, Value left, Value right)
{
    Arena arena = {0};
    ck_assert(slice_equals(key_of(type, left, false, &arena), key_of(type, right, false, &arena)));
    arena_deinit(&arena);
}

START_TEST(equal_values_have_equal_keys)
{
    assert_same_key(TYPE_DOUBLE, (Value){.f64 = 0.0}, (Value){.f64 = -0.0});
    assert_same_key(TYPE_DOUBLE, (Value){.f64 = NAN}, (Value){.f64 = -NAN});
    assert_same_key(TYPE_DECIMAL, (Value){.decimal = {10, 1}}, (Value){.decimal = {1000, 3}});
    assert_same_key(TYPE_INTERVAL, (Value){.interval = {0, 1, 0}},
                    (Value){.interval = {0, 0, US_PER_DAY}});
}

START_TEST(rows_decode_to_what_was_encoded)
{
    Arena arena = {0};
    Vector columns[] = {
        {TYPE_BIGINT, .values = (int64_t[]){7, 0}, .nulls = (uint8_t[]){0, 1}},
        {TYPE_VARCHAR, .values = (Slice[]){{"", 0}, {"text", 4}}},
        {TYPE_DECIMAL, .values = (Decimal[]){{150, 2}, {-1, 0}}},
    };
    const Slice *rows = rows_encode(columns, 3, 2, &arena);
    const char *cursors[] = {rows[0].data, rows[1].data};
    Vector numbers = rows_decode_column(cursors, 2, TYPE_BIGINT, &arena);
    rows_skip_column(cursors, 2, TYPE_VARCHAR);
    Vector decimals = rows_decode_column(cursors, 2, TYPE_DECIMAL, &arena);
    ck_assert_int_eq(vector_get(&numbers, 0).i64, 7);
    ck_assert(vector_is_null(&numbers, 1));
    ck_assert_mem_eq(decimals.values, columns[2].values, 2 * sizeof(Decimal));
    ck_assert_ptr_eq(cursors[1], rows[1].data + rows[1].length);
    arena_deinit(&arena);
}

enum {
    KEY_COUNT = 600,
    LONGEST_VALUE = 3000,
};

/* Key n holds `length` bytes of `fill`. */
typedef struct Model {
    struct {
        int64_t count;
        size_t length;
        char fill;
    } keys[KEY_COUNT];
} Model;

static Shard *shard_for(StateTable *table, Slice key)
{
    return state_table_shard(table, key_group_of(hash_bytes(key)));
}

static void assert_matches(StateTable *table, const Model *model)
{
    size_t present = 0;
    for (uint32_t n = 0; n < KEY_COUNT; n++) {
        Slice key = {(const char *)&n, sizeof n};
        const Entry *entry = key_map_find(&shard_for(table, key)->map, hash_bytes(key), key);
        size_t length = model->keys[n].length;
        present += entry != NULL;
        if ((entry == NULL ? 0 : entry->count) != model->keys[n].count ||
            (entry != NULL && (entry->count == 0 || entry->value_length != length ||
                               (length > 0 && entry->value[length - 1] != model->keys[n].fill))))
            ck_abort_msg("key %u differs", n);
    }
    for (int group = 0; group < KEY_GROUP_COUNT; group++) {
        Entry *entry = shard_seek(state_table_shard(table, group), (Slice){0});
        for (; entry != NULL; entry = shard_next(entry), present--)
            if (shard_next(entry) != NULL &&
                slice_compare(entry_key(entry), entry_key(shard_next(entry))) >= 0)
                ck_abort_msg("keys are out of order");
    }
    ck_assert_uint_eq(present, 0);
}

static void take_random_step(StateTable *table, Model *model, uint64_t *seed)
{
    Arena arena = {0};
    Model after = *model;
    for (uint64_t left = test_random(seed, 500); left > 0; left--) {
        uint32_t n = (uint32_t)test_random(seed, KEY_COUNT);
        Slice key = {(const char *)&n, sizeof n};
        char value[LONGEST_VALUE];
        after.keys[n].count = (int64_t)test_random(seed, 3);
        after.keys[n].length = test_random(seed, LONGEST_VALUE);
        after.keys[n].fill = (char)test_random(seed, 100);
        memset(value, after.keys[n].fill, sizeof value);
        Entry *entry = shard_touch(shard_for(table, key), hash_bytes(key), key, 8, &arena);
        entry->count = after.keys[n].count;
        shard_set_value(shard_for(table, key), entry, (Slice){value, after.keys[n].length});
    }
    bool keep = test_random(seed, 4) > 0;
    for (int group = 0; group < KEY_GROUP_COUNT; group++)
        (keep ? shard_settle : shard_undo)(state_table_shard(table, group));
    *model = keep ? after : *model;
    arena_deinit(&arena);
}

static StateFiles checkpoint(StateFiles files, const StateTableList *tables, const char *prefix)
{
    Error err;
    StateSave save;
    state_save_begin(&save, files, tables, 3);
    for (int frame = 0; frame < 3; frame++)
        state_save_groups(&save, tables, frame);
    state_save_end(&save);
    ASSERT_OK(state_save_write(&save, prefix, &err) && state_save_tidy(&save, prefix, &err));
    state_save_deinit(&save);
    return save.after;
}

static void restore(StateFiles files, const StateTableList *tables, const char *prefix)
{
    StateLoad *load = state_load_begin(files, prefix, tables);
    for (size_t count; (count = state_load_next(load)) > 0;) {
        for (size_t i = 0; i < count; i++)
            state_load_read(load, i);
        for (int group = 0; group < KEY_GROUP_COUNT; group++)
            state_load_apply(load, group);
    }
    Error err;
    ASSERT_OK(state_load_end(load, &err));
}

START_TEST(table_follows_a_model_through_undo_checkpoints_and_compaction)
{
    Error err;
    uint64_t seed = 42;
    Model model = {0};
    StateFiles files = {0};
    char *prefix = memory_printf("%s/state", test_folder());
    StateTable *table = state_table_create("test", true, true);
    for (int step = 1; step <= 300; step++) {
        take_random_step(table, &model, &seed);
        if (step % 97 == 0) {
            state_table_clear(table);
            model = (Model){0};
        }
        assert_matches(table, &model);
        if (step % 3 == 0)
            files = checkpoint(files, &(StateTableList){&table, 1}, prefix);
        if (step % 15 == 0) {
            state_table_destroy(table);
            table = state_table_create("test", true, true);
            restore(files, &(StateTableList){&table, 1}, prefix);
            assert_matches(table, &model);
        }
    }

    Arena arena = {0};
    NameList names = {0};
    ASSERT_OK(folder_list(test_folder(), &arena, &names, &err));
    ck_assert_int_gt(files.generation, 2);
    ck_assert_uint_le(names.count, 2);
    arena_deinit(&arena);
    state_table_destroy(table);
    free(prefix);
}

START_TEST(a_restored_shard_is_loaded_when_used_and_outlives_its_files)
{
    uint64_t seed = 7;
    Model model = {0};
    char *prefix = memory_printf("%s/lazy", test_folder());
    StateTable *table = state_table_create("test", true, true);
    StateFiles files = {0};
    for (int step = 0; step < 6; step++) {
        take_random_step(table, &model, &seed);
        files = checkpoint(files, &(StateTableList){&table, 1}, prefix);
    }
    size_t size = state_table_size(table), count = state_table_entry_count(table);
    state_table_destroy(table);

    table = state_table_create("test", true, true);
    restore(files, &(StateTableList){&table, 1}, prefix);
    ck_assert_uint_eq(state_table_size(table), size);
    ck_assert_uint_eq(state_table_entry_count(table), count);
    ck_assert_uint_gt(state_table_find(table, 5)->map.count, 0);
    ck_assert_uint_eq(state_table_peek(table, 6)->map.count, 0);

    /* A compaction, which deletes the files, must first load what it rewrites. */
    files.length += (int64_t)(64 * MIB);
    files = checkpoint(files, &(StateTableList){&table, 1}, prefix);
    ck_assert_int_eq(files.generation, 1);
    ck_assert_int_eq(files.older_length, 0);
    ck_assert(state_table_is_loaded(table));
    state_table_destroy(table);

    table = state_table_create("test", true, true);
    restore(files, &(StateTableList){&table, 1}, prefix);
    Error err;
    char *path = state_files_path(prefix, files.generation);
    ASSERT_OK(file_remove(path, &err));
    assert_matches(table, &model);
    state_table_destroy(table);
    free(path);
    free(prefix);
}

START_TEST(a_shard_that_shrinks_gives_memory_back_and_keeps_the_rest)
{
    enum {
        COUNT = 4000,
        KEPT_EVERY = 50
    };
    static char filler[20000];
    memset(filler, 'x', sizeof filler);
    StateTable *table = state_table_create("shrinking", true, true);
    Shard *shard = state_table_shard(table, 0);
    Arena arena = {0};
    char bytes[KEY_NUMBER_SIZE];
    Slice key = {bytes, sizeof bytes};
    size_t full_size = 0;
    for (int removes = 0; removes < 2; removes++) {
        for (int i = 0; i < COUNT; i++) {
            key_put_number(bytes, i);
            Entry *entry = shard_touch(shard, hash_bytes(key), key, (size_t)i % 40, &arena);
            shard_set_value(shard, entry, (Slice){filler, (size_t)i * 5});
            entry->count = removes && i % KEPT_EVERY != 0 ? 0 : i + 1;
        }
        full_size = shard->memory.arena.size;
        shard_settle(shard);
    }
    ck_assert_uint_lt(shard->memory.arena.size, full_size / 10);
    ck_assert_uint_eq(shard->unsaved.count, COUNT / KEPT_EVERY);
    for (size_t i = 0; i < shard->unsaved.count; i++)
        ck_assert_uint_eq(shard->unsaved.items[i]->unsaved_at, i + 1);

    int next = 0;
    for (Entry *entry = shard_seek(shard, slice_of("")); entry != NULL; entry = shard_next(entry)) {
        key_put_number(bytes, next);
        ck_assert_ptr_eq(key_map_find(&shard->map, hash_bytes(key), key), entry);
        ck_assert_int_eq(entry->count, next + 1);
        ck_assert(slice_equals(entry_value(entry), (Slice){filler, (size_t)next * 5}));
        next += KEPT_EVERY;
    }
    ck_assert_int_eq(next, COUNT);
    arena_deinit(&arena);
    state_table_destroy(table);
}

START_TEST(slices_compare_as_their_bytes_do)
{
    char low[48], high[48];
    for (size_t length = 1; length <= sizeof low; length++) {
        for (size_t at = 0; at < length; at++) {
            memset(low, 'a', length);
            memset(high, 'a', length);
            ck_assert(slice_equals((Slice){low, length}, (Slice){high, length}));
            ck_assert_int_lt(slice_compare((Slice){low, at}, (Slice){high, length}), 0);
            high[at] = (char)0xf0;
            ck_assert(!slice_equals((Slice){low, length}, (Slice){high, length}));
            memset(low + at + 1, 0xff, length - at - 1);
            ck_assert_int_lt(slice_compare((Slice){low, length}, (Slice){high, length}), 0);
            ck_assert_int_gt(slice_compare((Slice){high, at + 1}, (Slice){low, length}), 0);
        }
    }
}

static bool gather_payload(void *context, Slice payload, Error *err UNUSED)
{
    buffer_append_slice(context, payload);
    return true;
}

static void add_commit(CommitLog *log, const char *payload, bool replace)
{
    Error err;
    Buffer frame = {0};
    frame_begin(&frame);
    buffer_append_text(&frame, payload);
    frame_seal(&frame);
    ASSERT_OK(commit_log_write(log, buffer_slice(&frame), replace, &err));
    buffer_deinit(&frame);
}

/* What a log with these bytes replays, or else the SQLSTATE of its refusal. */
static void assert_replays(const char *path, Slice bytes, const char *expected)
{
    Error err;
    Buffer replayed = {0};
    ASSERT_OK(file_replace(path, bytes, &err));
    CommitLog *log = commit_log_open(path, gather_payload, &replayed, &err);
    ck_assert_str_eq(log == NULL ? err.sqlstate : buffer_text(&replayed), expected);
    commit_log_close(log);
    buffer_deinit(&replayed);
}

START_TEST(commit_log_drops_a_torn_tail_and_refuses_earlier_damage)
{
    Error err;
    char *path = memory_printf("%s/commits", test_folder());
    CommitLog *log = commit_log_open(path, gather_payload, NULL, &err);
    add_commit(log, "replaced ", false);
    add_commit(log, "one ", true);
    size_t first = (size_t)commit_log_size(log);
    add_commit(log, "two", false);
    size_t second = (size_t)commit_log_size(log);
    commit_log_close(log);

    Buffer whole = {0};
    ASSERT_OK(file_load(path, &whole, &err));
    assert_replays(path, buffer_slice(&whole), "one two");
    for (size_t at = 0; at < second; at++) {
        assert_replays(path, (Slice){whole.data, at}, at < first ? "" : "one ");
        whole.data[at] ^= 1;
        assert_replays(path, buffer_slice(&whole), SQLSTATE_DATA_CORRUPTED);
        assert_replays(path, (Slice){whole.data, second}, /* The seal has not reached the disk. */
                       at < first ? SQLSTATE_DATA_CORRUPTED : "one ");
        whole.data[at] ^= 1;
    }
    buffer_deinit(&whole);
    free(path);
}

int main(void)
{
    Suite *suite = suite_create("state");
    TCase *tests = tcase_create("state");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, keys_sort_as_their_values_do);
    tcase_add_test(tests, equal_values_have_equal_keys);
    tcase_add_test(tests, rows_decode_to_what_was_encoded);
    tcase_add_test(tests, table_follows_a_model_through_undo_checkpoints_and_compaction);
    tcase_add_test(tests, a_restored_shard_is_loaded_when_used_and_outlives_its_files);
    tcase_add_test(tests, a_shard_that_shrinks_gives_memory_back_and_keeps_the_rest);
    tcase_add_test(tests, slices_compare_as_their_bytes_do);
    tcase_add_test(tests, commit_log_drops_a_torn_tail_and_refuses_earlier_damage);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
