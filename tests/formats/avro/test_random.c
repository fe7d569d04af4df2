#include "formats/avro/codec.h"
#include "formats/avro/container.h"
#include "formats/avro/program.h"
#include "tests/formats/avro/generate.h"
#include "tests/formats/avro/support.h"
#include "types/type_name.h"

#define ROUNDS 150
#define ROWS 70

typedef struct Sample {
    Arena arena;
    uint64_t seed;
    const RegisteredSchema *schema;
    const AvroType *type;
    Slice payloads[ROWS];
} Sample;

/* On the heap, so that ASan sees a read past the padding, which is not zeros. */
static Slice fenced_take(Buffer *bytes, uint64_t *seed)
{
    char *copy = memory_alloc(bytes->length + RECORD_PADDING);
    memset(copy, (int)test_random(seed, 256), bytes->length + RECORD_PADDING);
    Slice fenced = {memcpy(copy, buffer_text(bytes), bytes->length), bytes->length};
    buffer_deinit(bytes);
    return fenced;
}

static void sample_init(Sample *sample, int round, bool damaged)
{
    *sample = (Sample){.seed = UINT64_C(0x9e3779b97f4a7c15) * (uint64_t)(round + 1)};
    Error err;
    sample->schema = schema_of(random_schema(&sample->seed, &sample->arena), &sample->arena);
    sample->type = avro_schema_parse(sample->schema, &sample->arena, &err);
    ASSERT_OK(sample->type);
    for (int i = 0; i < ROWS; i++) {
        Buffer bytes = {0};
        random_datum(&sample->seed, sample->type, &bytes);
        if (damaged && test_random(&sample->seed, 3) > 0)
            damage(&sample->seed, &bytes);
        sample->payloads[i] = fenced_take(&bytes, &sample->seed);
    }
}

static void sample_deinit(Sample *sample)
{
    for (int i = 0; i < ROWS; i++)
        free((void *)sample->payloads[i].data);
    arena_deinit(&sample->arena);
}

/* Writes the good rows with the layout's schema, and reads them back. */
static void check_round_trip(const Layout *layout, const RowBuilder *rows, Arena *arena)
{
    Error err;
    const void *encoder = avro_format.create_encoder(layout, arena, &err);
    ASSERT_OK(encoder);
    Slice payloads[ROWS] = {0};
    Buffer bytes = {0};
    for (uint32_t row = 0; row < ROWS; row++, bytes.length = 0) {
        if (!rows->rejected[row]) {
            ASSERT_OK(avro_format.encode(encoder, rows->vectors, row, &bytes, &err));
            payloads[row] = pad_bytes(buffer_slice(&bytes), arena);
        }
    }
    buffer_deinit(&bytes);
    RowBuilder again = decode_all(layout, NULL, payloads, ROWS, arena);
    ck_assert_msg(again.bad.count == 0, "%s", again.bad.items[0].cause);
    again.bad = rows->bad;
    again.rejected = rows->rejected;
    ck_assert_str_eq(show_rows(&again), show_rows(rows));
}

START_TEST(avro_values_survive_their_own_schema_and_a_derived_one)
{
    size_t good = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Sample sample;
        sample_init(&sample, round, false);
        Arena *arena = &sample.arena;
        Layout layout = layout_of(sample.schema, NULL, arena);
        RowBuilder rows = decode_all(&layout, NULL, sample.payloads, ROWS, arena);
        list_each (bad, &rows.bad)
            ck_assert_msg(strstr(bad->cause, "out of range") || strstr(bad->cause, "overflow"),
                          "%s", bad->cause);
        good += ROWS - rows.bad.count;
        if (strstr(sample.schema->text.data, "\"n0\"]") == NULL) /* It does not hold itself. */
            check_round_trip(&layout, &rows, arena);
        RegisteredSchema derived = {NO_SCHEMA_ID, SCHEMA_AVRO};
        Error err;
        ASSERT_OK(avro_format.schema_of_columns(&layout, "1 topic", arena, &derived.text, &err));
        layout.encoding.schema = &derived;
        check_round_trip(&layout, &rows, arena);
        sample_deinit(&sample);
    }
    ck_assert_uint_gt(good, ROUNDS * ROWS / 2);
}

/* The schema's columns, with some of another type, some NOT NULL and some not wanted. */
static Layout vary_columns(Sample *sample, bool *wanted)
{
    static const char *const types[] = {
        "SMALLINT", "BIGINT", "DOUBLE",       "REAL",         "DECIMAL", "DECIMAL(6,2)",
        "VARCHAR",  "JSON",   "VARCHAR(9)",   "VARBINARY(3)", "DATE",    "TIMESTAMP",
        "TIME(3)",  "UUID",   "TIMESTAMP(3)", "TIMESTAMP(0)", "BOOLEAN", "ARRAY<VARCHAR>",
    };
    Layout layout = layout_of(sample->schema, NULL, &sample->arena);
    for (int i = 0; i < layout.column_count; i++) {
        Column *column = (Column *)&layout.columns[i];
        Error err;
        if (test_random(&sample->seed, (uint64_t)layout.column_count + 1) == 0)
            ASSERT_OK(type_parse(PICK(&sample->seed, types), &column->type, &err));
        column->not_null = test_random(&sample->seed, 8) == 0;
        wanted[i] = test_random(&sample->seed, 4) > 0;
    }
    return layout;
}

static const char *run_program(const Program *program, const Layout *layout, const bool *wanted,
                               Sample *sample)
{
    RowBuilder rows =
        builder_create(layout->columns, layout->column_count, wanted, ROWS, &sample->arena);
    avro_run(program, sample->payloads, 0, ROWS, &rows);
    return show_rows(&rows);
}

START_TEST(avro_quick_ways_agree_with_the_general_one_on_damaged_records)
{
    for (int round = 0; round < 5 * ROUNDS; round++) {
        Sample sample;
        sample_init(&sample, round, true);
        bool wanted[MAX_COLUMNS];
        Layout layout = vary_columns(&sample, wanted);
        Program program;
        Error err;
        ASSERT_OK(avro_compile(sample.type, NULL, &layout, &sample.arena, &program, &err));
        const char *quick = run_program(&program, &layout, wanted, &sample);
        list_each (step, &program)
            *step = (Step){step->kind, step->name, step->field};
        ck_assert_str_eq(quick, run_program(&program, &layout, wanted, &sample));
        sample_deinit(&sample);
    }
}

START_TEST(avro_gives_each_record_a_row_or_a_cause_whatever_the_reader)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        Sample sample;
        sample_init(&sample, round, round % 2 == 0);
        Arena *arena = &sample.arena;
        const RegisteredSchema *reader = schema_of(random_schema(&sample.seed, arena), arena);
        Layout layout = layout_of(reader, NULL, arena);
        RowBuilder rows = decode_all(&layout, sample.schema, sample.payloads, ROWS, arena);
        RegisteredSchema derived = {NO_SCHEMA_ID, SCHEMA_AVRO};
        Error err;
        ASSERT_OK(avro_format.schema_of_columns(&layout, "r", arena, &derived.text, &err));
        layout.encoding.schema = &derived;
        check_round_trip(&layout, &rows, arena);
        sample_deinit(&sample);
    }
}

/* How many records the file gives before its end or a fault. */
static size_t read_file(Slice bytes, RecordList *records, Arena *arena)
{
    FramedFile file = {0};
    size_t length;
    Error err;
    if (!avro_framing.measure_header(&file, bytes, &length, &err) || length == SIZE_MAX)
        return 0;
    file.header = (Slice){bytes.data, length};
    Slice frames = {bytes.data + length, bytes.length - length};
    if (!avro_framing.measure(&file, frames, &frames.length, &err) ||
        !avro_framing.split(&file, frames, arena, records, &err))
        return 0;
    return records->count;
}

static void write_file(Sample *sample, const char *codec, Buffer *out)
{
    Layout layout = layout_of(sample->schema, NULL, &sample->arena);
    properties_set(&layout.encoding.options, &sample->arena, AVRO_CODEC_PROPERTY, codec);
    Error err;
    ASSERT_OK(avro_framing.write_header(&layout, out, &err));
    FramedFile file = {.header = arena_slice(&sample->arena, buffer_slice(out))};
    avro_framing.write(&file, sample->payloads, ROWS / 2, out);
    avro_framing.write(&file, sample->payloads + ROWS / 2, ROWS / 2, out);
}

START_TEST(avro_files_give_whole_blocks_however_they_are_cut_or_damaged)
{
    for (int round = 0; round < 10; round++) {
        Sample sample;
        sample_init(&sample, round, false);
        Arena *arena = &sample.arena;
        Buffer file = {0};
        write_file(&sample, avro_codec_names[_i], &file);
        RecordList records = {0};
        ck_assert_uint_eq(read_file(buffer_slice(&file), &records, arena), ROWS);
        for (size_t i = 0; i < records.count; i++)
            ck_assert(slice_equals(records.items[i].value, sample.payloads[i]));
        for (int i = 0; i < 40; i++) {
            Slice cut = {file.data, test_random(&sample.seed, file.length)};
            size_t count = read_file(cut, &(RecordList){0}, arena);
            ck_assert(count == 0 || count == ROWS / 2);
            Buffer copy = {0};
            buffer_append_slice(&copy, buffer_slice(&file));
            damage(&sample.seed, &copy);
            Slice damaged = fenced_take(&copy, &sample.seed);
            ck_assert_uint_eq(read_file(damaged, &(RecordList){0}, arena) % (ROWS / 2), 0);
            free((void *)damaged.data);
        }
        buffer_deinit(&file);
        sample_deinit(&sample);
    }
}

START_TEST(avro_blocks_expand_only_up_to_the_limit)
{
    static const char zeros[MIB];
    Buffer packed = {0}, plain = {0};
    Error err;
    avro_compress(_i, (Slice){zeros, sizeof zeros}, &packed);
    ASSERT_OK(avro_decompress(_i, buffer_slice(&packed), sizeof zeros, &plain, &err));
    ck_assert_uint_eq(plain.length, sizeof zeros);
    ASSERT_FAILS(avro_decompress(_i, buffer_slice(&packed), sizeof zeros / 2, &plain, &err),
                 SQLSTATE_LIMIT_EXCEEDED);
    buffer_deinit(&packed);
    buffer_deinit(&plain);
}

void add_avro_random_tests(TCase *tests)
{
    tcase_add_test(tests, avro_values_survive_their_own_schema_and_a_derived_one);
    tcase_add_test(tests, avro_quick_ways_agree_with_the_general_one_on_damaged_records);
    tcase_add_test(tests, avro_gives_each_record_a_row_or_a_cause_whatever_the_reader);
    tcase_add_loop_test(tests, avro_files_give_whole_blocks_however_they_are_cut_or_damaged,
                        CODEC_NULL, CODEC_ZSTANDARD + 1);
    tcase_add_loop_test(tests, avro_blocks_expand_only_up_to_the_limit, CODEC_NULL,
                        CODEC_ZSTANDARD + 1);
}
