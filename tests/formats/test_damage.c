/* CSV and Debezium's JSON on randomly changed input. */
#include "formats/csv/csv.h"
#include "formats/debezium/debezium.h"
#include "tests/formats/suites.h"

#define ROUNDS 300
#define RUN 100

static const Column columns[] = {{"id", {TYPE_INTEGER}, true},
                                 {"v", {TYPE_DECIMAL}},
                                 {"t", {TYPE_TIMESTAMP}},
                                 {"s", {TYPE_VARCHAR}}};

static Slice damage(const char *text, uint64_t *seed, Arena *arena)
{
    static const char bytes[] = "\"\",,\r\n {}[]:-09ud=\\\xff";
    Slice copy = pad_bytes(slice_of(text), arena);
    for (uint64_t changes = test_random(seed, 4); changes > 0; changes--)
        ((char *)copy.data)[test_random(seed, copy.length)] = PICK(seed, bytes);
    if (test_random(seed, 8) == 0)
        copy.length = test_random(seed, copy.length);
    return copy;
}

static const struct {
    const Format *format;
    const char *text;
} samples[] = {
    {&csv_format, "12,-1.50,2031-03-09 07:45:00, \"a \"\"b\"\",\nc\""},
    {&debezium_json_format,
     "{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":\"v\",\"name\":"
     "\"org.apache.kafka.connect.data.Decimal\",\"parameters\":{\"scale\":\"2\"}},{\"field\":\"t\","
     "\"name\":\"io.debezium.time.Timestamp\"}]}]},\"payload\":{\"op\":\"u\",\"before\":{\"id\":1},"
     "\"after\":{\"id\":2,\"v\":\"AP8=\",\"t\":1500,\"s\":\"x\"}}}"},
};

START_TEST(each_record_gives_rows_or_a_cause)
{
    RecordLayout layout = {columns,
                           LENGTH_OF(columns),
                           {KEY_JSON, columns, 1, (int[]){0}},
                           true,
                           .value_encoding = {samples[_i].format}};
    RecordReader *reader = record_reader_create(&layout);
    Arena arena = {0};
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        Record records[RUN] = {0};
        for (int i = 0; i < RUN; i++)
            records[i].value = damage(samples[_i].text, &seed, &arena);
        Decoded decoded;
        Error err;
        ASSERT_OK(record_reader_decode(reader, (RecordRun){records, RUN},
                                       (bool[]){true, true, true, true, false}, &arena, &decoded,
                                       &err));
        size_t read = 0;
        for (uint32_t row = 0; row < decoded.batch.count; row++)
            read +=
                row == 0 || decoded.batch.origin_rows[row] != decoded.batch.origin_rows[row - 1];
        ck_assert_uint_eq(read + decoded.bad.count + decoded.skipped_tombstones, RUN);
        ck_assert(read > 0 && decoded.bad.count > 0);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    record_reader_destroy(reader);
}

static void show_lines(Slice frames, Arena *arena, Buffer *out)
{
    RecordList records = {0};
    Error err;
    ASSERT_OK(csv_framing.split(&(FramedFile){0}, pad_bytes(frames, arena), arena, &records, &err));
    list_each (record, &records)
        buffer_append_sized(out, record->value);
}

START_TEST(a_csv_file_has_the_same_lines_wherever_its_growth_is_seen)
{
    Arena arena = {0};
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        Slice file =
            damage("1,\"a\r\n\"\"b\"\r\n2,5\" x\n3, \",\"\r4,\"\"\n\n5,z\n", &seed, &arena);
        Buffer whole = {0}, parts = {0};
        show_lines(file, &arena, &whole);
        size_t done = 0, length;
        for (size_t seen = 0; seen <= file.length; seen++, done += length) {
            Slice grown = pad_bytes((Slice){file.data + done, seen - done}, &arena);
            Error err;
            ASSERT_OK(csv_framing.measure(&(FramedFile){0}, grown, &length, &err));
            show_lines((Slice){grown.data, length}, &arena, &parts);
        }
        show_lines((Slice){file.data + done, file.length - done}, &arena, &parts);
        ck_assert(slice_equals(buffer_slice(&whole), buffer_slice(&parts)));
        buffer_deinit(&whole);
        buffer_deinit(&parts);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
}

void add_damage_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_record_gives_rows_or_a_cause, 0, LENGTH_OF(samples));
    tcase_add_test(tests, a_csv_file_has_the_same_lines_wherever_its_growth_is_seen);
}
