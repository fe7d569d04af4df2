#include "formats/copy.h"
#include "tests/formats/suites.h"

static Arena arena;

static const Column pair[] = {{"id", {TYPE_INTEGER}, true}, {"name", {TYPE_VARCHAR}}};
static const Column texts[] = {{"city", {TYPE_VARCHAR}}, {"name", {TYPE_VARCHAR}}};

/* Options are written as "name=value name". */
static bool parse_options(const char *text, CopyFormat *out, Error *err)
{
    Properties options = {0};
    char *rest = arena_strdup(&arena, text);
    for (char *value; (value = strsep(&rest, " ")) != NULL && *value != '\0';) {
        const char *name = strsep(&value, "=");
        properties_set(&options, &arena, name, value != NULL ? value : "true");
    }
    return copy_format_from_options(&options, out, err);
}

static bool collect(void *text, const Batch *batch, Error *err UNUSED)
{
    render_batch(batch, text);
    return true;
}

/* The rows, or "!" and the error. */
static const char *read_in_steps(const CopyFormat *format, const Column *columns, int count,
                                 Slice input, size_t step)
{
    Buffer rows = {0};
    Error err;
    CopyReader *reader = copy_reader_create(format, columns, count, NULL, collect, &rows);
    bool ok = true;
    for (size_t at = 0; ok && at < input.length; at += step)
        ok = copy_reader_feed(reader, (Slice){input.data + at, MIN(step, input.length - at)}, &err);
    const char *result = ok && copy_reader_finish(reader, &err)
                             ? arena_strdup(&arena, buffer_text(&rows))
                             : arena_printf(&arena, "!%s %s; %s; %s", err.sqlstate, err.message,
                                            err.detail, err.hint);
    copy_reader_destroy(reader);
    buffer_deinit(&rows);
    return result;
}

static const char *read_cut_every_way(const char *options, const Column *columns, int count,
                                      Slice input)
{
    CopyFormat format;
    Error err;
    ASSERT_OK(parse_options(options, &format, &err));
    const char *whole = read_in_steps(&format, columns, count, input, input.length);
    for (size_t step = 1; step < input.length; step++)
        ck_assert_str_eq(read_in_steps(&format, columns, count, input, step), whole);
    return whole;
}

#define CSV "format=csv"
#define HEADED "format=csv header"

static const struct {
    const char *options, *input, *expected; /* After "!", a part of the error. */
    const Column *columns;
    int column_count;
} readings[] = {
    {"", "", ""},
    {"", "1\ta\n2\t\\N\n3\t\n4\t\\\\N", "1|a;2|NULL;3|;4|\\N;"},
    {"", "1\t\\t\\n\\101\\x41\\xg\\q\\\t\\\nz\\303\\251\n", "1|\t\nAAxgq\t\nzé;"},
    {"", "1\ta\n\\.\n\n", "1|a;"},
    {"", "1\ta\n\\.\n2\tb", "!22P04 line 3: data after the end-of-copy marker"},
    {"", "1\ta\\.\n", "!22P04 line 1: end-of-copy marker"},
    {"", "1\t\\0\n", "!22021"},
    {"", "1\ta\n2\ta\rb\n", "!line 2: literal carriage return"},
    {"", "1,a\n", "!FORMAT csv"},
    {"", "\\N\ta\n", "!23502 line 1, column \"id\""},
    {"header delimiter=| null=-", "name|id\n-|1\n", "1|NULL;"},
    {CSV, "1,\n2,\"\"\n3,\"a\"\"b,\r\nc\"\n4, x\"y\"z \n", "1|NULL;2|;3|a\"b,\r\nc;4| xyz ;"},
    {CSV " quote=' escape=\\", "1,'\\'\\\\\\x'\n2,\\\n", "1|'\\\\x;2|\\;"},
    {CSV, "\xef\xbb\xbf\"1\",a\r\n\r\n  \r\n2,b\r\n\r\n", "1|a;2|b;"},
    {CSV, "1,a\r2,b\r", "1|a;2|b;"},
    {CSV, "1,a\n,\n", "!22P04 line 2: the line has delimiters but no values"},
    {HEADED " empty_rows=skip", ",\nid,name\n1,a\n, ,\n", "1|a;"},
    {CSV " empty_rows=keep", "1,a\n,\n", "!23502 line 2, column \"id\""},
    {HEADED, "id, name\n1, \"a, b\"\n", "1|a, b;"},
    {HEADED, "id,name\n1, a\n", "1| a;"},
    {CSV, "1,\"\n\\.\n\"\r\n\\.\r\n", "1|\n\\.\n;"},
    {CSV, "1,\"a\nb\"\n\nx,c\n", "!22P02 line 4, column \"id\""},
    {CSV, "1,a\n2,\"b\n3,c\n", "!22P04 line 2: unterminated CSV quoted field"},
    {CSV, "1\n", "!22P04 line 1: missing data for column \"name\""},
    {CSV, "1,a,b\n", "!22P04 line 1: extra data"},
    {CSV, "1,a,\n", "!delimiter at the end"},
    {CSV, "N/A,a\n", "!NULL 'N/A'"},
    {CSV, "\"\",a\n", "!never NULL"},
    {HEADED, "id,name,note\n1,a,b\n", "!the header has 3 fields too"},
    {CSV, "1,caf\xe9\n", "!Latin-1"},
    {CSV, "id,name\n1,a\n", "!add the HEADER option"},
    {CSV, "City,Name\nRome,a\n", "!add the HEADER option", texts, 2},
    {CSV " header=false", "city,name\n", "city|name;", texts, 2},
    {CSV, "name\n\n\"\\.\"\n", "name;NULL;\\.;", texts + 1, 1},
    {"", "a\n\nb\n", "a;;b;", texts + 1, 1},
    {HEADED, "\nNAME, Id\na,1\n", "1|a;"},
    {HEADED, "number,label\n1,a\n", "1|a;"},
    {HEADED, "id,label\n1,a\n", "1|a;"},
    {HEADED, "label,id\n1,2\n", "!field 1 of the header, \"label\", names no column"},
    {HEADED, "id;name\n1;a\n", "!DELIMITER ';'"},
    {HEADED, "id\tname\n1\ta\n", "!DELIMITER E'\\t'"},
    {HEADED, "Report\n\nid,name\n1,a\n", "!remove the title"},
    {HEADED, "Report\nof today\nid,name\n1,a\n", "!is a title"},
    {HEADED, "Report,\n,\ncity,name\nRome,a\n", "!remove the title", texts, 2},
    {HEADED, "id,name\n1,a\nid,name\n", "!the header is repeated"},
    {HEADED "=match", "name,id\na,1\n", "1|a;"},
    {HEADED "=match", "id,label\n1,a\n", "!22P04 line 1: the header does not match"},
};

START_TEST(input_reads_the_same_however_it_is_cut)
{
    const char *expected = readings[_i].expected;
    bool usual = readings[_i].columns == NULL;
    const char *found =
        read_cut_every_way(readings[_i].options, usual ? pair : readings[_i].columns,
                           usual ? 2 : readings[_i].column_count, slice_of(readings[_i].input));
    if (expected[0] == '!')
        ASSERT_CONTAINS(found, expected + 1);
    else
        ck_assert_str_eq(found, expected);
}

START_TEST(utf16_is_named)
{
    ASSERT_CONTAINS(read_cut_every_way(HEADED, pair, 2, (Slice){"\xff\xfei\0d\0\r\0\n\0", 10}),
                    "UTF-16");
    ASSERT_CONTAINS(read_cut_every_way(CSV, pair, 2, (Slice){"1\0,\0x\0\n\0", 8}), "UTF-16");
}

START_TEST(endless_line_is_refused)
{
    CopyFormat format;
    Error err;
    ASSERT_OK(parse_options(CSV, &format, &err));
    size_t size = MAX_COPY_LINE_SIZE + 2;
    char *input = memset(arena_alloc(&arena, size), 'x', size);
    input[0] = '"';
    ASSERT_CONTAINS(read_in_steps(&format, pair, 2, (Slice){input, size}, 100), "!54000 line 1");
}

static const char *const refused_options[][2] = {
    {"format=binary null=a", "42601"},
    {CSV " force_quote=a", "0A000"},
    {"encoding=latin1", "0A000"},
    {"delimiter=ab", "0A000"},
    {"quote='", "0A000"},
    {"delimiter=a", "22023"},
    {CSV " quote=,", "22023"},
    {CSV " null=a,b", "0A000"},
    {"format=xml", "22023"},
    {"header=perhaps", "22023"},
    {"delimeter=,", "22023"},
    {"null=\n", "22023"},
};

START_TEST(bad_options_are_refused)
{
    CopyFormat format;
    Error err;
    ASSERT_FAILS(parse_options(refused_options[_i][0], &format, &err), refused_options[_i][1]);
}

static const char *const writings[][2] = {
    {"", "name\n\\N\n\na,\"b\"\n\\t\\n\\r\\\\\1\n\\\\.\n"},
    {"delimiter=,", "name\n\\N\n\na\\,\"b\"\n\\t\\n\\r\\\\\1\n\\\\.\n"},
    {CSV, "name\n\n\"\"\n\"a,\"\"b\"\"\"\n\"\t\n\r\\\1\"\n\"\\.\"\n"},
    {CSV " escape=\\ null=name",
     "\"name\"\nname\n\n\"a,\\\"b\\\"\"\n\"\t\n\r\\\\\1\"\n\"\\\\.\"\n"},
};

START_TEST(output_is_what_postgresql_writes)
{
    Slice values[] = {{0}, {"", 0}, slice_of("a,\"b\""), slice_of("\t\n\r\\\1"), slice_of("\\.")};
    Vector vector = {TYPE_VARCHAR, .values = values, .nulls = (uint8_t[LENGTH_OF(values)]){1}};
    Batch batch = {LENGTH_OF(values), 1, &vector};
    CopyFormat format;
    Error err;
    ASSERT_OK(parse_options(writings[_i][0], &format, &err));
    Buffer out = {0};
    copy_write_header(&format, &pair[1], 1, &out);
    for (uint32_t row = 0; row < batch.count; row++)
        copy_write_row(&format, &batch, row, NULL, &out);
    ck_assert_str_eq(buffer_text(&out), writings[_i][1]);
    buffer_deinit(&out);
}

static void fill_randomly(Vector *vector, uint64_t *seed)
{
    static const char bytes[] = "xxxxxxxxxxxxN.,\"\\\t\n\r ";
    *vector = vector_create(TYPE_VARCHAR, BATCH_ROWS, &arena);
    for (uint32_t row = 0; row < BATCH_ROWS; row++) {
        size_t length = test_random(seed, test_random(seed, 2) ? 3 : 50);
        char *text = arena_alloc(&arena, length);
        for (size_t i = 0; i < length; i++)
            text[i] = bytes[test_random(seed, sizeof bytes - 1)];
        Value value = {.bytes = {text, length}, .is_null = test_random(seed, 9) == 0};
        vector_set(vector, row, &value, BATCH_ROWS, &arena);
    }
}

START_TEST(random_text_round_trips)
{
    uint64_t seed = 1 + (uint64_t)_i;
    CopyFormat format;
    Error err;
    ASSERT_OK(parse_options(writings[_i][0], &format, &err));
    format.empty_rows = EMPTY_ROWS_KEEP;
    Buffer out = {0}, expected = {0};
    for (int round = 0; round < 5; round++) {
        Vector vectors[2];
        fill_randomly(&vectors[0], &seed);
        fill_randomly(&vectors[1], &seed);
        Batch batch = {BATCH_ROWS - 1, 2, vectors};
        for (uint32_t row = 0; row < batch.count; row++)
            copy_write_row(&format, &batch, row, NULL, &out);
        render_batch(&batch, &expected);
    }
    for (size_t step = 1; step < out.length; step *= 19)
        ck_assert(strcmp(read_in_steps(&format, texts, 2, buffer_slice(&out), step),
                         buffer_text(&expected)) == 0);
    buffer_deinit(&out);
    buffer_deinit(&expected);
}

void add_copy_tests(TCase *tests)
{
    tcase_add_loop_test(tests, input_reads_the_same_however_it_is_cut, 0, LENGTH_OF(readings));
    tcase_add_test(tests, utf16_is_named);
    tcase_add_test(tests, endless_line_is_refused);
    tcase_add_loop_test(tests, bad_options_are_refused, 0, LENGTH_OF(refused_options));
    tcase_add_loop_test(tests, output_is_what_postgresql_writes, 0, LENGTH_OF(writings));
    tcase_add_loop_test(tests, random_text_round_trips, 0, LENGTH_OF(writings));
}
