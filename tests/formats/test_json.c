#include "formats/json.h"
#include "tests/formats/suites.h"
#include "types/json_syntax.h"
#include "types/text.h"

static Arena arena;
static const bool everything[] = {true, true, true, true};

static Slice padded(const char *text)
{
    if (text == NULL)
        return (Slice){0};
    size_t length = strlen(text);
    return (Slice){memcpy(arena_zeroed(&arena, length + RECORD_PADDING), text, length), length};
}

/* The rows, then "!index sqlstate field: cause" for each bad record. Every instruction set must
 * give the same, both before and after it has learned the fields. */
static const char *decode(const RecordLayout *layout, const Record *records, uint32_t count,
                          const bool *wanted)
{
    Layout values = {layout->columns, layout->column_count};
    Slice payloads[BATCH_ROWS];
    for (uint32_t row = 0; row < count; row++)
        payloads[row] = records[row].value;
    const char *first = NULL;
    for (InstructionSet set = 0; set <= json_best_instructions(); set++) {
        void *decoder = json_decoder_create_with(&values, set);
        for (int pass = 0; pass < 2; pass++) {
            RowBuilder rows =
                builder_create(values.columns, values.column_count, wanted, count, &arena);
            json_format.decode(decoder, payloads, 0, count, &rows);
            Batch batch = builder_finish(&rows);
            Buffer text = {0};
            render_batch(&batch, &text);
            list_each (bad, &rows.bad)
                buffer_printf(&text, "!%u %s %s: %s", bad->index, bad->sqlstate,
                              bad->field != NULL ? bad->field : "record", bad->cause);
            if (first == NULL)
                first = arena_strdup(&arena, buffer_text(&text));
            ck_assert_str_eq(buffer_text(&text), first);
            buffer_deinit(&text);
        }
        json_format.destroy_decoder(decoder);
    }
    return first;
}

static const char *decode_value(Type type, const char *json)
{
    Record record = {.value = padded(arena_printf(&arena, "{\"v\":%s}", json))};
    return decode(&(RecordLayout){&(Column){"v", type}, 1}, &record, 1, everything);
}

static const struct {
    Type type;
    const char *json, *expected; /* A failure is "!" and its SQLSTATE. */
} conversions[] = {
    {{TYPE_BOOLEAN}, "true", "t"},
    {{TYPE_BOOLEAN}, "\"false\"", "f"},
    {{TYPE_BOOLEAN}, "[]", "!22P02"},
    {{TYPE_TINYINT}, "-128", "-128"},
    {{TYPE_TINYINT}, "128", "!22003"},
    {{TYPE_INTEGER}, "\"42\"", "42"},
    {{TYPE_INTEGER}, "1.0", "1"},
    {{TYPE_INTEGER}, "-1e3", "-1000"},
    {{TYPE_INTEGER}, "0.0", "0"},
    {{TYPE_INTEGER}, "1.5", "!22P02"},
    {{TYPE_INTEGER}, "1.00000000000000000000000000000000000000001", "!22P02"},
    {{TYPE_INTEGER}, "1e-80", "!22"},
    {{TYPE_INTEGER}, "true", "!22P02"},
    {{TYPE_INTEGER}, "\"\"", "!22P02"},
    {{TYPE_INTEGER}, "1e10", "!22003"},
    {{TYPE_BIGINT}, "1234567890123456", "1234567890123456"},
    {{TYPE_BIGINT}, "-9223372036854775808", "-9223372036854775808"},
    {{TYPE_BIGINT}, "9223372036854775808", "!22003"},
    {{TYPE_DECIMAL}, "1.50", "1.50"},
    {{TYPE_DECIMAL, true, 4, 2}, "1.005", "1.01"},
    {{TYPE_DECIMAL, true, 4, 2}, "100", "!22003"},
    {{TYPE_REAL}, "0.1", "0.1"},
    {{TYPE_DOUBLE}, "\"-Infinity\"", "-Infinity"},
    {{TYPE_DOUBLE}, "1e999", "!22003"},
    {{TYPE_DOUBLE}, "NaN", "!22P02"},
    {{TYPE_VARCHAR}, "\"\\u00e9\\ud83d\\ude00\\/\\n\"", "é😀/\n"},
    {{TYPE_VARCHAR}, "{\"a\": [1, null]}", "{\"a\": [1, null]}"},
    {{TYPE_VARCHAR}, "1.50", "1.50"},
    {{TYPE_VARCHAR}, "\"\\ud83d\"", "!22021"},
    {{TYPE_VARCHAR}, "\"\\u0000\"", "!22021"},
    {{TYPE_VARCHAR}, "[\"\xe9\"]", "!22021"},
    {{TYPE_VARCHAR, true, 2}, "\"éé\"", "éé"},
    {{TYPE_VARCHAR, true, 2}, "\"abc\"", "!22001"},
    {{TYPE_VARBINARY}, "\"AP8=\"", "\\x00ff"},
    {{TYPE_VARBINARY}, "\"AP8\"", "\\x00ff"},
    {{TYPE_VARBINARY}, "\"A=P8\"", "!22P02"},
    {{TYPE_VARBINARY}, "\"AP8*\"", "!22P02"},
    {{TYPE_VARBINARY}, "1234", "!22P02"},
    {{TYPE_DATE}, "\"2031-03-09\"", "2031-03-09"},
    {{TYPE_DATE}, "19000", "!22P02"},
    {{TYPE_TIMESTAMP}, "\"2031-03-09T07:45:00.25Z\"", "2031-03-09 07:45:00.25"},
    {{TYPE_TIMESTAMP}, "\"2031-03-09T07:45:00+02:00\"", "2031-03-09 05:45:00"},
    {{TYPE_TIMESTAMP}, "\"2031-03-09T23:45:00.25-03:30\"", "2031-03-10 03:15:00.25"},
    {{TYPE_TIMESTAMP}, "\"2031-03-09 07:45+02:00\"", "2031-03-09 05:45:00"},
    {{TYPE_TIMESTAMP}, "\"2031-03-09\"", "2031-03-09 00:00:00"},
    {{TYPE_TIMESTAMP}, "1700000000123", "2023-11-14 22:13:20.123"},
    {{TYPE_TIMESTAMP}, "\"1700000000123\"", "2023-11-14 22:13:20.123"},
    {{TYPE_TIMESTAMP}, "1700000000123.5", "2023-11-14 22:13:20.1235"},
    {{TYPE_TIMESTAMP}, "1700000000123456", "!22008"},
    {{TYPE_TIMESTAMP}, "\"2031-02-30 00:00:00\"", "!22008"},
    {{TYPE_TIMESTAMP, true, 0}, "1700000000623", "2023-11-14 22:13:21"},
    {{TYPE_TIMESTAMP, true, 3}, "\"2031-03-09 07:45:00.1236\"", "2031-03-09 07:45:00.124"},
    {{TYPE_TIMESTAMPTZ}, "\"2031-03-09 07:45:00\"", "2031-03-09 07:45:00+00"},
    {{TYPE_JSON}, "\"a\\n\"", "\"a\\n\""},
    {{TYPE_JSON}, "null", "NULL"},
};

START_TEST(values_convert_to_their_column_type)
{
    const char *expected = conversions[_i].expected;
    const char *found = decode_value(conversions[_i].type, conversions[_i].json);
    if (expected[0] == '!')
        ASSERT_CONTAINS(found, arena_printf(&arena, "!0 %s", expected + 1));
    else
        ck_assert_str_eq(found, arena_printf(&arena, "%s;", expected));
}

static const Column pair[] = {{"id", {TYPE_INTEGER}, true}, {"name", {TYPE_VARCHAR}}};
static const RecordLayout stream = {pair, 2};

static const char *const objects[][2] = {
    {"\xef\xbb\xbf { \"name\" : \"x\" , \"id\" : 1 }\r\n", "1|x;"},
    {"{\"ID\":1,\"other\":{\"id\":[2]}}", "1|NULL;"},
    {"{\"id\":1,\"ID\":2}", "1|NULL;"},
    {"{\"ID\":2,\"\\u0069d\":1}", "1|NULL;"},
    {"{\"id\":\"bad\",\"id\":3,\"name\":\"x\",\"name\":null}", "3|NULL;"},
    {"{\"id\":1,\"other\":\"\xff\\ud800\"}", "1|NULL;"},
    {"{\"name\":\"x\"}", "!0 23502 id: the field is missing, but its column is NOT NULL"},
    {"{\"id\":\"one\"}", "!0 22P02 id: value \"one\" is not valid for type integer"},
    {"{\"id\":1,\"name\":\"caf\xe9\"}",
     "!0 22021 name: value \"caf\\xe9\" is not valid UTF-8, or holds a NUL"},
    {"{\"x\":1}", "!0 22P02 record: no field matches a column: {\"x\":1}"},
    {"{}", "!0 22P02 record: no field matches a column: {}"},
    {"", "!0 22P02 record: invalid JSON: the record is empty"},
    {"[1]", "!0 22P02 record: invalid JSON at byte 1: expected an object: [1]"},
    {"{\"id\":", "!0 22P02 record: invalid JSON: the record ends too soon: {\"id\":"},
    {"{\"id\":1,\"x\":01}",
     "!0 22P02 record: invalid JSON at byte 13: leading zero in a number: 01}"},
    {"{\"id\":1}{}", "!0 22P02 record: invalid JSON at byte 9: more text follows the object: {}"},
};

START_TEST(fields_match_columns)
{
    Record records[8];
    for (size_t i = 0; i < LENGTH_OF(records); i++)
        records[i] = (Record){.value = padded(objects[_i][0])};
    const char *expected = objects[_i][1];
    ck_assert_str_eq(decode(&stream, records, 1, everything), expected);
    /* Several records are scanned side by side, by other code. */
    const char *together = decode(&stream, records, LENGTH_OF(records), everything);
    ck_assert_uint_eq(strlen(together), LENGTH_OF(records) * strlen(expected));
    ck_assert(slice_starts_with(slice_of(together), slice_of(expected)));
}

START_TEST(unwanted_columns_are_checked_only_for_syntax)
{
    Record records[] = {{.value = padded("{\"id\":\"x\",\"name\":\"a\"}")},
                        {.value = padded("{\"id\":tru,\"name\":\"b\"}")},
                        {.value = padded("{\"name\":\"c\"}")}};
    ASSERT_CONTAINS(decode(&stream, records, 3, (bool[]){false, true}), "a;c;!1 22P02 record");
}

START_TEST(timestamps_in_one_second_keep_their_own_fractions)
{
    const char *const tails[] = {".5", ".000001Z", ".25+01", "", ".", ".1x", ".1234567", ".75"};
    Record records[LENGTH_OF(tails)];
    for (size_t i = 0; i < LENGTH_OF(tails); i++)
        records[i].value =
            padded(arena_printf(&arena, "{\"t\":\"1969-12-31 23:59:59%s\"}", tails[i]));
    RecordLayout layout = {&(Column){"t", {TYPE_TIMESTAMP}}, 1};
    const char *together = decode(&layout, records, LENGTH_OF(records), everything);
    ASSERT_CONTAINS(together, "1969-12-31 23:59:59.5;1969-12-31 23:59:59.000001;"
                              "1969-12-31 22:59:59.25;1969-12-31 23:59:59;");
    ASSERT_CONTAINS(together, "1969-12-31 23:59:59.123457;1969-12-31 23:59:59.75;!");
    ASSERT_CONTAINS(together, "!5 22007 t");
}

START_TEST(an_offset_is_not_taken_for_a_fraction_of_the_second_before)
{
    const char *const tails[] = {"+05:30", "+05", "-01:00", "-0130", "Z", "Z5"};
    Record records[LENGTH_OF(tails)];
    for (size_t i = 0; i < LENGTH_OF(tails); i++)
        records[i].value =
            padded(arena_printf(&arena, "{\"t\":\"2031-03-09 10:00:00%s\"}", tails[i]));
    RecordLayout layout = {&(Column){"t", {TYPE_TIMESTAMP}}, 1};
    ASSERT_CONTAINS(decode(&layout, records, LENGTH_OF(records), everything),
                    "2031-03-09 04:30:00;2031-03-09 05:00:00;2031-03-09 11:00:00;"
                    "2031-03-09 11:30:00;2031-03-09 10:00:00;!5 22007 t");
}

START_TEST(nesting_is_capped)
{
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++) {
        char *json = arena_zeroed(&arena, 2 * depth + 1);
        memset(json, '[', depth);
        memset(json + depth, ']', depth);
        const char *found = decode_value((Type){TYPE_JSON}, json);
        ck_assert((strstr(found, "nested too deeply") != NULL) == (depth > JSON_MAX_DEPTH));
    }
}

START_TEST(tombstones_are_rows_only_in_a_changelog)
{
    Record records[] = {{padded("not read"), padded("{\"id\":1,\"name\":\"a\"}")},
                        {padded("{\"id\":2}")}};
    RecordRun run = {records, 2};
    const bool wanted[] = {true, true, false};
    RecordLayout changelog = {pair, 2, {KEY_JSON, pair, 1, (int[]){0}}, true};
    ck_assert_str_eq(read_records(&changelog, run, wanted, &arena), "1|a;-2|NULL;");
    ck_assert_str_eq(read_records(&stream, run, wanted, &arena), "1|a;skipped 1");
}

static const Column *column_of(TypeId type)
{
    return arena_copy(&arena, &(Column){"a \"name\"", {type}}, sizeof(Column));
}

/* Encodes a row of one column, which is also its key. NULL text is NULL. */
static Record encode_value(TypeId type, const char *text, int64_t weight, Batch *batch)
{
    Error err;
    Value value = {.is_null = text == NULL};
    if (text != NULL)
        ASSERT_OK(value_from_text((Type){type}, slice_of(text), NULL, &arena, &value, &err));
    Vector *vector = ARENA_NEW(&arena, Vector);
    *vector = vector_create(type, 1, &arena);
    vector_set(vector, 0, &value, 1, &arena);
    *batch = (Batch){1, 1, vector, arena_copy(&arena, &weight, sizeof weight)};

    RecordLayout layout = {column_of(type), 1, {KEY_JSON, column_of(type), 1, (int[]){0}}, true};
    Buffer pack = {0};
    uint32_t failed_row;
    ASSERT_OK(write_records(&layout, batch, &pack, &failed_row, &err));
    char *copy = memcpy(arena_zeroed(&arena, pack.length + RECORD_PADDING), pack.data, pack.length);
    Record record;
    ck_assert(record_unpack(&(Cursor){{copy, pack.length}}, &record));
    ck_assert_int_eq(record.timestamp_us, 5);
    buffer_deinit(&pack);
    return record;
}

static void assert_round_trip(TypeId type, const char *text, const char *json)
{
    Batch batch;
    Record record = encode_value(type, text, 1, &batch);
    if (json != NULL)
        ck_assert_str_eq(arena_text(&arena, record.value),
                         arena_printf(&arena, "{\"a \\\"name\\\"\":%s}", json));
    Buffer expected = {0};
    render_batch(&batch, &expected);
    RecordLayout layout = {column_of(type), 1};
    ck_assert_str_eq(decode(&layout, &record, 1, everything), buffer_text(&expected));
    buffer_deinit(&expected);
}

static const struct {
    TypeId type;
    const char *text, *json;
} encodings[] = {
    {TYPE_BOOLEAN, "f", "false"},
    {TYPE_BIGINT, NULL, "null"},
    {TYPE_BIGINT, "-9223372036854775808", "-9223372036854775808"},
    {TYPE_DECIMAL, "-0.0500", "-0.0500"},
    {TYPE_REAL, "3.4e38", "3.4e+38"},
    {TYPE_DOUBLE, "-0", "-0"},
    {TYPE_DOUBLE, "NaN", "\"NaN\""},
    {TYPE_DOUBLE, "5e-324", "5e-324"},
    {TYPE_VARCHAR, "", "\"\""},
    {TYPE_VARCHAR, "é\"\\\n\1", "\"é\\\"\\\\\\n\\u0001\""},
    {TYPE_VARBINARY, "\\x", "\"\""},
    {TYPE_VARBINARY, "\\x00ff0000", "\"AP8AAA==\""},
    {TYPE_DATE, "0001-01-01", "\"0001-01-01\""},
    {TYPE_TIME, "07:45:00.5", "\"07:45:00.5\""},
    {TYPE_TIMESTAMP, "9999-12-31 23:59:59.999999", "\"9999-12-31 23:59:59.999999\""},
    {TYPE_TIMESTAMPTZ, "2031-03-09 07:45:00+01", "\"2031-03-09 06:45:00Z\""},
    {TYPE_INTERVAL, "-1 mon 2 days -00:00:00.000001"},
    {TYPE_UUID, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    {TYPE_JSON, "{\"a\": [1.0]}", "{\"a\": [1.0]}"},
    {TYPE_JSON, "null", "null\t"},
    {TYPE_JSON, NULL, "null"},
};

START_TEST(values_round_trip)
{
    assert_round_trip(encodings[_i].type, encodings[_i].text, encodings[_i].json);
}

START_TEST(escapes_round_trip_at_every_place)
{
    for (size_t length = 1; length < 70; length++) {
        for (size_t place = 0; place < length; place++) {
            char *text = memset(arena_zeroed(&arena, length + 1), 'x', length);
            text[place] = "\"\\\n\x1f"[(length + place) % 4];
            assert_round_trip(TYPE_VARCHAR, text, NULL);
        }
    }
}

START_TEST(retractions_become_tombstones)
{
    Batch batch;
    Record record = encode_value(TYPE_VARCHAR, NULL, -1, &batch);
    ck_assert_ptr_null(record.value.data);
    ck_assert_str_eq(arena_text(&arena, record.key), "{\"a \\\"name\\\"\":null}");
}

static void assert_same_key(TypeId type, const char *left, const char *right)
{
    Batch batch;
    ck_assert_str_eq(arena_text(&arena, encode_value(type, left, 1, &batch).key),
                     arena_text(&arena, encode_value(type, right, -1, &batch).key));
}

START_TEST(equal_keys_have_equal_bytes)
{
    assert_same_key(TYPE_DECIMAL, "1.0", "1.00");
    assert_same_key(TYPE_DOUBLE, "-0", "0");
    assert_same_key(TYPE_INTERVAL, "1 mon -1 day", "696 hours");
}

START_TEST(json_columns_stay_on_one_line)
{
    Batch batch;
    Record record = encode_value(TYPE_JSON, "[1,\r\n2]", 1, &batch);
    ASSERT_CONTAINS(arena_text(&arena, record.value), "[1,  2]");
}

START_TEST(a_stream_gets_a_record_for_each_copy_of_a_row)
{
    Vector vector = {TYPE_INTEGER, .values = (int64_t[]){7, 8}};
    Buffer pack = {0}, values = {0};
    uint32_t failed_row;
    Error err;
    ASSERT_OK(write_records(&(RecordLayout){pair, 1}, &(Batch){2, 1, &vector, (int64_t[]){2, 1}},
                            &pack, &failed_row, &err));
    Cursor cursor = {buffer_slice(&pack)};
    for (Record record; record_unpack(&cursor, &record);)
        buffer_append_slice(&values, record.value);
    ck_assert_str_eq(buffer_text(&values), "{\"id\":7}{\"id\":7}{\"id\":8}");
    buffer_deinit(&pack);
    buffer_deinit(&values);
}

START_TEST(oversized_records_are_refused)
{
    char *large = memset(arena_alloc(&arena, MAX_RECORD_SIZE), 'x', MAX_RECORD_SIZE);
    Vector vector = {TYPE_VARCHAR, .values = (Slice[]){{"x", 1}, {large, MAX_RECORD_SIZE}}};
    Buffer pack = {0};
    uint32_t failed_row;
    Error err;
    ASSERT_FAILS(write_records(&(RecordLayout){&pair[1], 1}, &(Batch){2, 1, &vector}, &pack,
                               &failed_row, &err),
                 SQLSTATE_LIMIT_EXCEEDED);
    ck_assert_uint_eq(failed_row, 1);
    buffer_deinit(&pack);
}

void add_json_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_convert_to_their_column_type, 0, LENGTH_OF(conversions));
    tcase_add_loop_test(tests, fields_match_columns, 0, LENGTH_OF(objects));
    tcase_add_test(tests, unwanted_columns_are_checked_only_for_syntax);
    tcase_add_test(tests, timestamps_in_one_second_keep_their_own_fractions);
    tcase_add_test(tests, an_offset_is_not_taken_for_a_fraction_of_the_second_before);
    tcase_add_test(tests, nesting_is_capped);
    tcase_add_test(tests, tombstones_are_rows_only_in_a_changelog);
    tcase_add_loop_test(tests, values_round_trip, 0, LENGTH_OF(encodings));
    tcase_add_test(tests, escapes_round_trip_at_every_place);
    tcase_add_test(tests, retractions_become_tombstones);
    tcase_add_test(tests, equal_keys_have_equal_bytes);
    tcase_add_test(tests, json_columns_stay_on_one_line);
    tcase_add_test(tests, a_stream_gets_a_record_for_each_copy_of_a_row);
    tcase_add_test(tests, oversized_records_are_refused);
}
