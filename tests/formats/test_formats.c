#include "formats/format.h"
#include "tests/formats/suites.h"
#include "types/text.h"

void render_batch(const Batch *batch, Buffer *out)
{
    for (uint32_t row = 0; row < batch->count; row++) {
        const char *separator = batch_weight(batch, row) < 0 ? "-" : "";
        for (int i = 0; i < batch->column_count; i++) {
            if (batch->columns[i].values == NULL)
                continue;
            buffer_append_text(out, separator);
            separator = "|";
            Value value = vector_get(&batch->columns[i], row);
            if (value.is_null)
                buffer_append_text(out, "NULL");
            else
                value_to_text(batch->columns[i].type, &value, NULL, out);
        }
        buffer_append_byte(out, ';');
    }
}

static void assert_same_part(Slice found, Slice expected)
{
    ck_assert(slice_equals(found, expected));
    ck_assert((found.data == NULL) == (expected.data == NULL));
}

Slice pad_bytes(Slice bytes, Arena *arena)
{
    char *copy = arena_zeroed(arena, bytes.length + RECORD_PADDING);
    return bytes.data == NULL ? bytes
                              : (Slice){memcpy(copy, bytes.data, bytes.length), bytes.length};
}

const char *read_records(const RecordLayout *layout, RecordRun run, const bool *wanted,
                         Arena *arena)
{
    RecordReader *reader = record_reader_create(layout);
    Decoded decoded;
    Error err;
    ASSERT_OK(record_reader_decode(reader, run, wanted, arena, &decoded, &err));
    record_reader_destroy(reader); /* The result must not depend on it. */
    Buffer shown = {0};
    render_batch(&decoded.batch, &shown);
    list_each (bad, &decoded.bad)
        buffer_printf(&shown, "!%u %s %s%s%s", bad->index, bad->sqlstate, bad->field ?: "",
                      bad->field != NULL ? ": " : "", bad->cause);
    if (decoded.skipped_tombstones > 0)
        buffer_printf(&shown, "skipped %u", decoded.skipped_tombstones);
    const char *result = arena_strdup(arena, buffer_text(&shown));
    buffer_deinit(&shown);
    return result;
}

bool write_records(const RecordLayout *layout, const Batch *batch, Buffer *out,
                   uint32_t *failed_row, Error *err)
{
    Arena arena = {0};
    int64_t stamps_us[BATCH_ROWS];
    for (uint32_t row = 0; row < batch->count; row++)
        stamps_us[row] = 5;
    const RecordWriter *writer = record_writer_create(layout, &arena, err);
    bool ok =
        writer != NULL && record_writer_encode(writer, batch, stamps_us, out, failed_row, err);
    arena_deinit(&arena);
    return ok;
}

START_TEST(packed_records_keep_absent_apart_from_empty)
{
    const Record records[] = {
        {.value = {"v", 1}, .timestamp_us = -1},
        {.key = {"", 0}, .value = {"", 0}},
        {.key = {"key", 3}, .headers = {"h", 1}, .timestamp_us = INT64_MAX},
    };
    Buffer pack = {0};
    for (size_t i = 0; i < LENGTH_OF(records); i++)
        record_pack(&records[i], &pack);
    Cursor cursor = {buffer_slice(&pack)};
    Record record;
    for (size_t i = 0; i < LENGTH_OF(records); i++) {
        ck_assert(record_unpack(&cursor, &record));
        assert_same_part(record.key, records[i].key);
        assert_same_part(record.value, records[i].value);
        assert_same_part(record.headers, records[i].headers);
        ck_assert_int_eq(record.timestamp_us, records[i].timestamp_us);
    }
    ck_assert(!record_unpack(&cursor, &record) && !cursor.overrun);
    buffer_deinit(&pack);
}

START_TEST(packed_form_is_stable_and_refused_when_cut)
{
    static const char stored[] = "\2\0\0\x30\7\0\0\0\0\0\0\0\1\0\0\0k{}";
    Buffer pack = {0};
    Record record = {.key = {"k", 1}, .value = {"{}", 2}, .timestamp_us = 7};
    record_pack(&record, &pack);
    ck_assert(slice_equals(buffer_slice(&pack), (Slice){stored, sizeof stored - 1}));
    for (size_t length = 1; length < pack.length; length++) {
        Cursor cursor = {{stored, length}};
        ck_assert(!record_unpack(&cursor, &record) && cursor.overrun);
    }
    buffer_deinit(&pack);
}

START_TEST(formats_are_found_by_name)
{
    Error err;
    ASSERT_OK(format_find("Json", &err));
    ASSERT_FAILS(format_find("yaml", &err), SQLSTATE_INVALID_PARAMETER_VALUE);
}

int main(void)
{
    Suite *suite = suite_create("formats");
    TCase *tests = tcase_create("formats");
    tcase_set_tags(tests, "exhaustive");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, packed_records_keep_absent_apart_from_empty);
    tcase_add_test(tests, packed_form_is_stable_and_refused_when_cut);
    tcase_add_test(tests, formats_are_found_by_name);
    add_json_tests(tests);
    add_json_differential_tests(tests);
    add_key_tests(tests);
    add_conversion_tests(tests);
    add_copy_tests(tests);
    add_damage_tests(tests);
    add_avro_case_tests(tests);
    add_avro_random_tests(tests);
    add_protobuf_rule_tests(tests);
    add_protobuf_mutation_tests(tests);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
