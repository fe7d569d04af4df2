/* Damages records and descriptors at random. Run it under the sanitizers too. */
#include "formats/framing.h"
#include "tests/formats/protobuf/samples.h"
#include "tests/formats/protobuf/support.h"

static const char *const shortcut_columns[] = {
    "a TIMESTAMP(3), b BIGINT, c BIGINT, e BIGINT, h VARCHAR, j TIMESTAMP(3), k BIGINT",
    "a BIGINT, d BIGINT, f DOUBLE, g BOOLEAN, i VARBINARY, j TIMESTAMP",
};

static Slice mutate(Slice original, uint64_t *seed, Arena *arena)
{
    static const uint8_t telling[] = {0, 1, 2, 0x0a, 0x0b, 0x0c, 0x7f, 0x80, 0xff};
    char *bytes = arena_alloc(arena, original.length + 4);
    size_t length = original.length;
    memcpy(bytes, original.data, length);
    for (uint64_t edits = 1 + test_random(seed, 3); edits > 0 && length > 0; edits--) {
        size_t at = test_random(seed, length);
        uint64_t kind = test_random(seed, 16);
        if (kind == 0)
            length = at;
        else if (kind == 1)
            memmove(bytes + at, bytes + at + 1, --length - at);
        else if (kind == 2)
            memmove(bytes + at + 1, bytes + at, length++ - at);
        else if (kind < 7)
            bytes[at] = (char)PICK(seed, telling);
        else
            bytes[at] = (char)(bytes[at] ^ 1 << test_random(seed, 8));
    }
    return (Slice){bytes, length};
}

/* Returns whether the record was good, in which case it must survive being written. */
static bool check_record(const RecordLayout *layout, Slice record, Arena *arena)
{
    const char *shown = protobuf_read(layout, record, 0, arena);
    ck_assert_str_eq(shown, protobuf_read(layout, record, (char)0xff, arena));
    Slice again;
    Error err;
    if (!protobuf_rewrite(layout, layout, record, arena, &again, &err))
        return false;
    ck_assert_str_eq(shown, protobuf_read(layout, again, 'a', arena));
    return true;
}

START_TEST(damaged_records_are_refused_or_round_trip)
{
    Arena arena = {0};
    Error err;
    RecordLayout layout;
    ASSERT_OK(protobuf_layout(assemble(sample_descriptors, &arena), NULL, &arena, &layout, &err));
    uint64_t seed = 1;
    int good = 0, rounds = 3000;
    for (size_t i = 0; i < LENGTH_OF(sample_records); i++)
        ck_assert(check_record(&layout, assemble(sample_records[i], &arena), &arena));
    ArenaMark mark = arena_mark(&arena);
    for (int i = 0; i < rounds; i++, arena_rewind(&arena, mark)) {
        Slice whole = arena_join(&arena, assemble(PICK(&seed, sample_records), &arena),
                                 assemble(PICK(&seed, sample_records), &arena));
        good += check_record(&layout, mutate(whole, &seed, &arena), &arena);
    }
    ck_assert(good > rounds / 10 && good < rounds * 9 / 10);
    arena_deinit(&arena);
}

START_TEST(damaged_descriptors_are_refused_or_usable)
{
    Arena arena = {0};
    Slice original = assemble(sample_descriptors, &arena), again;
    ArenaMark mark = arena_mark(&arena);
    uint64_t seed = 2;
    int usable = 0, rounds = 6000;
    for (int i = 0; i < rounds; i++, arena_rewind(&arena, mark)) {
        Slice damaged = mutate(original, &seed, &arena);
        char *exact = memcpy(memory_alloc(damaged.length + 1), damaged.data, damaged.length);
        Error err;
        RecordLayout layout;
        if (protobuf_layout((Slice){exact, damaged.length}, NULL, &arena, &layout, &err))
            usable +=
                protobuf_rewrite(&layout, &layout, assemble(PICK(&seed, sample_records), &arena),
                                 &arena, &again, &err);
        free(exact);
    }
    ck_assert(usable > rounds / 50 && usable < rounds / 2);
    arena_deinit(&arena);
}

static void read_one(const RecordLayout *layout, Slice payload, Arena *arena, Decoded *out)
{
    bool wanted[16] = {0};
    memset(wanted, true, (size_t)layout->column_count);
    RecordReader *reader = record_reader_create(layout);
    Record record = {.value = pad_bytes(payload, arena)};
    Error err;
    ASSERT_OK(record_reader_decode(reader, (RecordRun){&record, 1}, wanted, arena, out, &err));
    record_reader_destroy(reader);
}

/* Only columns have shortcuts, so the same fields are also read as a STRUCT. */
START_TEST(shortcuts_change_nothing)
{
    Arena arena = {0};
    Error err;
    RecordLayout flat, nested;
    Slice set = arena_join(&arena, assemble(sample_descriptors, &arena),
                           assemble(PROTO3(MESSAGE(Outer, FIELD(NAMED(M), m, 1))), &arena));
    ASSERT_OK(protobuf_layout(set, shortcut_columns[_i], &arena, &flat, &err));
    ASSERT_OK(protobuf_layout(set, arena_printf(&arena, "m STRUCT<%s>", shortcut_columns[_i]),
                              &arena, &nested, &err));
    nested.value_encoding.message = "t.Outer";
    Slice original = assemble(sample_records[0], &arena);
    ArenaMark mark = arena_mark(&arena);
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++, arena_rewind(&arena, mark)) {
        Slice record = mutate(original, &seed, &arena);
        if (record.length > 0 && (uint8_t)record.data[0] <= 1)
            continue; /* A registry's frame. */
        Decoded columns, whole;
        read_one(&flat, record, &arena, &columns);
        read_one(&nested,
                 arena_join(&arena, (Slice){(char[]){0x0a, (char)record.length}, 2}, record),
                 &arena, &whole);
        ck_assert_uint_eq(columns.batch.count, whole.batch.count);
        for (int n = 0; whole.batch.count == 1 && n < flat.column_count; n++) {
            Value found = vector_get(&columns.batch.columns[n], 0);
            Value expected = nested_get(nested.columns->type.id,
                                        vector_get(whole.batch.columns, 0).bytes, (uint32_t)n);
            ck_assert_int_eq(value_compare(flat.columns[n].type.id, &found, &expected), 0);
        }
    }
    arena_deinit(&arena);
}

START_TEST(files_are_cut_only_between_records)
{
    Arena arena = {0};
    Error err;
    const Framing *framing = protobuf_format.framing;
    const Slice payloads[] = {{"", 0}, {arena_zeroed(&arena, 200), 200}, {"abc", 3}};
    Buffer file = {0};
    framing->write(&(FramedFile){0}, payloads, LENGTH_OF(payloads), &file);
    for (size_t cut = 0, length; cut <= file.length; cut++) {
        RecordList found = {0};
        ASSERT_OK(framing->measure(&(FramedFile){0}, (Slice){file.data, cut}, &length, &err));
        ASSERT_OK(
            framing->split(&(FramedFile){0}, (Slice){file.data, length}, &arena, &found, &err));
        ck_assert_uint_eq(found.count, (cut >= 1) + (cut >= 203) + (cut >= 207));
        for (size_t i = 0; i < MIN(found.count, LENGTH_OF(payloads)); i++)
            ck_assert(slice_equals(found.items[i].value, payloads[i]));
    }
    size_t length;
    ASSERT_FAILS(framing->measure(&(FramedFile){0}, assemble("-1", &arena), &length, &err),
                 SQLSTATE_INVALID_BINARY);
    buffer_deinit(&file);
    arena_deinit(&arena);
}

void add_protobuf_mutation_tests(TCase *tests)
{
    tcase_add_test(tests, damaged_records_are_refused_or_round_trip);
    tcase_add_test(tests, damaged_descriptors_are_refused_or_usable);
    tcase_add_loop_test(tests, shortcuts_change_nothing, 0, LENGTH_OF(shortcut_columns));
    tcase_add_test(tests, files_are_cut_only_between_records);
}
