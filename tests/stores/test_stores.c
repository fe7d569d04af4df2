#include "base/clock.h"
#include "stores/partitioner.h"
#include "tests/stores/fixture.h"

#include <jansson.h>

START_TEST(types_are_found_by_name)
{
    ck_assert_str_eq(store_class_find("datagen", &err)->name, "DATAGEN");
    ASSERT_FAILS(store_class_find("Kinesis", &err), SQLSTATE_NOT_SUPPORTED);
    ASSERT_FAILS(store_class_find("FILES", &err), SQLSTATE_INVALID_PARAMETER_VALUE);
    ck_assert_ptr_nonnull(strstr(err.hint, "FILE"));
}

/* The hashes are those that Kafka's own tests expect. */
START_TEST(keys_are_placed_as_kafka_places_them)
{
    static const struct {
        const char *key;
        int32_t hash;
    } cases[] = {{"21", -973932308},
                 {"foobar", -790332482},
                 {"a-little-bit-long-string", -985981536},
                 {"a-little-bit-longer-string", -1486304829},
                 {"abc", 479470107}};
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        ck_assert_int_eq(partition_of_key(slice_of(cases[i].key), INT32_MAX),
                         cases[i].hash & INT32_MAX);
}

START_TEST(blackhole_takes_writes)
{
    open_store("BLACKHOLE", NULL);
    ASSERT_OK(insert(open_topic(1, "any", NULL), "a b"));
}

START_TEST(generated_records_are_json_and_depend_only_on_the_seed)
{
    const char *name = (const char *[]){"clicks", "orders", "pageviews", "users"}[_i];
    open_store("DATAGEN", WITH("rows", "50", "seed", "7"));
    Topic *topic = open_topic(1, name, NULL);
    const char *all = read_partition(topic, 0);
    ck_assert_str_eq(read_range(open_topic(2, name, NULL), 0, 0, 50, 1), all);
    ck_assert_str_ne(read_partition(open_topic(3, name, WITH("seed", "8")), 0), all);
    for (int64_t i = 0; i < 50; i++) {
        json_t *object = json_loads(read_range(topic, 0, i, i + 1, 1), 0, NULL);
        ck_assert_uint_ge(json_object_size(object), 3);
        json_decref(object);
    }
}

START_TEST(generated_topics_follow_the_clock)
{
    open_store("DATAGEN", WITH("rate", "1"));
    ASSERT_FAILS(try_topic(1, "nothing", NULL), SQLSTATE_UNDEFINED_TOPIC);
    Topic *topic = open_topic(1, "clicks", WITH("rate", "3"));
    int64_t before = clock_wall_us() / US_PER_SECOND;
    int64_t end = extent_of(topic).partitions[0].end;
    ck_assert_int_gt(end, before * 3);
    ck_assert_int_le(end, (clock_wall_us() / US_PER_SECOND + 1) * 3);

    ChunkRecords read;
    ASSERT_OK(store->class->read(topic, &(Chunk){0, 4, 5}, &arena, &read, &err));
    ck_assert_int_eq(read.records[0].timestamp_us, 1333333);
    int64_t position;
    ASSERT_OK(store->class->seek(topic, 0, 1333333, &position, &err));
    ck_assert_int_eq(position, 4);
    ASSERT_OK(store->class->seek(topic, 0, 1333334, &position, &err));
    ck_assert_int_eq(position, 5);
}

int main(void)
{
    Suite *suite = suite_create("stores");
    TCase *tests = fixture_case("stores");
    tcase_add_test(tests, types_are_found_by_name);
    tcase_add_test(tests, keys_are_placed_as_kafka_places_them);
    tcase_add_test(tests, blackhole_takes_writes);
    tcase_add_loop_test(tests, generated_records_are_json_and_depend_only_on_the_seed, 0, 4);
    tcase_add_test(tests, generated_topics_follow_the_clock);
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, log_tests());
    suite_add_tcase(suite, recovery_tests());
    suite_add_tcase(suite, file_tests());
    return test_run(suite);
}
