/* Damages records and descriptors at random. Run it under the sanitizers too. */
#include "formats/framing.h"
#include "tests/formats/protobuf/assemble.h"

/* clang-format off */
static const char descriptors[] = PROTO3(
    ENUM(E, ENUM_VALUE(A, 0) ENUM_VALUE(B, 1))
    MESSAGE(P, FIELD(SINT32, x, 1) FIELD(REPEATED FLOAT, y, 2) FIELD(NAMED(P), more, 3))
    MESSAGE(M, ONEOF MAP_ENTRY(Entry, SINT64, NAMED(P))
        FIELD(INT64, a, 1) FIELD(INT32, b, 2) FIELD(UINT32, c, 3) FIELD(SINT64, d, 4)
        FIELD(UINT64, e, 5) FIELD(DOUBLE, f, 6) FIELD(BOOL, g, 7) FIELD(STRING, h, 8)
        FIELD(BYTES, i, 9) FIELD(NAMED(google.protobuf.Timestamp), j, 10) FIELD(FIXED32, k, 11)
        FIELD(IN_ONEOF NAMED(E), l, 12) FIELD(IN_ONEOF NAMED(.t.P), m, 13)
        FIELD(REPEATED NAMED(Entry), n, 14) FIELD(REPEATED FIXED64, o, 15)
        FIELD(NAMED(google.protobuf.Duration), p, 16) FIELD(NAMED(google.type.Date), q, 17)
        FIELD(NAMED(google.type.TimeOfDay), r, 18) FIELD(NAMED(confluent.type.Decimal), s, 19)
        FIELD(NAMED(google.protobuf.StringValue), t, 20) FIELD(GROUP NAMED(P), u, 5000)
        FIELD(NAMED(google.protobuf.ListValue), v, 22)))
    PROTO2(MESSAGE(Old, FIELD(BYTES DEFAULT("\\001"), a, 1) FIELD(REQUIRED INT32, b, 2)));

static const char *const records[] = {
    ("1:1700000000123 2:-5 3:4000000000 4:77 5:12 6:1.5d 7:1 8:'more than sixteen bytes' 9:'ab' "
     "10:{1:1700000000 2:5000000} 11:1f"),
    "12:1 13:{1:3 2:{1f 2f} 3:{3:{1:1}}} 14:{1:4 2:{2:3f}} 14:{1:1} 15:{1d 2d} 15:3d 8:'\xc3\xa9'",
    "16:{1:-5 2:-7000} 17:{1:2024 2:2 3:29} 18:{1:23 2:5 3:9 4:1000} 19:{1:'\x85\x01' 3:2} 20:{1:'x'}",
    "5000:(1:1 3:{1:2}) 22:{1:{2:1.5d} 1:{1:0} 1:{5:{1:{1:'k' 2:{3:'v'}}}} 1:{6:{1:{4:1}}}} 99:(1:1)",
};
/* clang-format on */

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
    ASSERT_OK(protobuf_layout(assemble(descriptors, &arena), NULL, &arena, &layout, &err));
    uint64_t seed = 1;
    int good = 0, rounds = 3000;
    for (size_t i = 0; i < LENGTH_OF(records); i++)
        ck_assert(check_record(&layout, assemble(records[i], &arena), &arena));
    ArenaMark mark = arena_mark(&arena);
    for (int i = 0; i < rounds; i++, arena_rewind(&arena, mark)) {
        Slice whole = arena_join(&arena, assemble(PICK(&seed, records), &arena),
                                 assemble(PICK(&seed, records), &arena));
        good += check_record(&layout, mutate(whole, &seed, &arena), &arena);
    }
    ck_assert(good > rounds / 10 && good < rounds * 9 / 10);
    arena_deinit(&arena);
}

START_TEST(damaged_descriptors_are_refused_or_usable)
{
    Arena arena = {0};
    Slice original = assemble(descriptors, &arena), again;
    ArenaMark mark = arena_mark(&arena);
    uint64_t seed = 2;
    int usable = 0, rounds = 6000;
    for (int i = 0; i < rounds; i++, arena_rewind(&arena, mark)) {
        Slice damaged = mutate(original, &seed, &arena);
        char *exact = memcpy(memory_alloc(damaged.length + 1), damaged.data, damaged.length);
        Error err;
        RecordLayout layout;
        if (protobuf_layout((Slice){exact, damaged.length}, NULL, &arena, &layout, &err))
            usable += protobuf_rewrite(&layout, &layout, assemble(PICK(&seed, records), &arena),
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
    Slice set = arena_join(&arena, assemble(descriptors, &arena),
                           assemble(PROTO3(MESSAGE(Outer, FIELD(NAMED(M), m, 1))), &arena));
    ASSERT_OK(protobuf_layout(set, shortcut_columns[_i], &arena, &flat, &err));
    ASSERT_OK(protobuf_layout(set, arena_printf(&arena, "m STRUCT<%s>", shortcut_columns[_i]),
                              &arena, &nested, &err));
    nested.value_encoding.message = "t.Outer";
    Slice original = assemble(records[0], &arena);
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
