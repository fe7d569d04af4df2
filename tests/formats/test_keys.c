#include "formats/json.h"
#include "formats/reader.h"
#include "tests/formats/suites.h"
#include "types/bytes.h"
#include "types/text.h"

static Arena arena;
static const int first[] = {0};
static const Column pair[] = {{"id", {TYPE_INTEGER}, true}, {"name", {TYPE_VARCHAR}}};

static Slice text(const char *string)
{
    return pad_bytes(slice_of(string), &arena);
}

static const char *read_all(const RecordLayout *layout, const Record *records, uint32_t count,
                            const bool *wanted)
{
    return read_records(layout, (RecordRun){records, count}, wanted, &arena);
}

START_TEST(tombstones_delete_by_their_key)
{
    RecordLayout changelog = {pair, 2, {KEY_JSON, &(Column){"id", {TYPE_INTEGER}}, 1, first}, true};
    Record records[] = {{text("not read"), text("{\"id\":1,\"name\":\"a\"}")},
                        {text("{\"id\":2,\"name\":\"not a key\"}")},
                        {text("{\"name\":\"a\"}")},
                        {.value = {0}},
                        {text("{\"id\":null}")}};
    ck_assert_str_eq(read_all(&changelog, records, 5, (bool[]){true, true, false}),
                     "1|a;-2|NULL;"
                     "!2 22P02 key of a tombstone: no field matches a column: {\"name\":\"a\"}"
                     "!3 22P02 key of a tombstone: there is none"
                     "!4 23502 key of a tombstone: field \"id\": it is missing or null, but its "
                     "column is NOT NULL");
}

START_TEST(keys_are_read_only_when_needed)
{
    RecordLayout stream = {
        pair, 2, {KEY_PRIMITIVE, pair, 1, first, (bool[]){true, false}, pair[0].type}};
    Record records[] = {{text("short"), text("{\"name\":\"a\"}")},
                        {text("\1\1\1\1"), text("{")},
                        {text("\xff\xff\xff\xfe"), text("{\"id\":9,\"name\":\"c\"}")}};
    ASSERT_CONTAINS(read_all(&stream, records, 3, (bool[]){false, true, false}), "a;c;!1 22P02");
    ASSERT_CONTAINS(read_all(&stream, records, 3, (bool[]){true, true, true}),
                    "-2|c|-2;!0 22P03 key: a primitive integer has 4 bytes, not 5!1 22P02");
}

static const struct {
    TypeId type;
    const char *given, *hex, *read;
} primitives[] = {
    {TYPE_SMALLINT, "-2", "fffe"},
    {TYPE_INTEGER, "258", "00000102"},
    {TYPE_BIGINT, "-9223372036854775808", "8000000000000000"},
    {TYPE_DOUBLE, "1.5", "3ff8000000000000"},
    {TYPE_DOUBLE, "-0", "0000000000000000", "0"},
    {TYPE_DOUBLE, "NaN", "7ff8000000000000"},
    {TYPE_VARCHAR, "é", "c3a9"},
    {TYPE_VARCHAR, "", ""},
};

START_TEST(primitive_keys_have_kafkas_bytes)
{
    Error err;
    Column column = {"id", {primitives[_i].type}};
    RecordLayout layout = {&column, 1, {KEY_PRIMITIVE, &column, 1, first, NULL, column.type}, true};
    Value value;
    ASSERT_OK(
        value_from_text(column.type, slice_of(primitives[_i].given), NULL, &arena, &value, &err));
    Vector vector = vector_create(column.type.id, 1, &arena);
    vector_set(&vector, 0, &value, 1, &arena);
    Buffer pack = {0};
    uint32_t failed_row;
    ASSERT_OK(
        write_records(&layout, &(Batch){1, 1, &vector, (int64_t[]){-1}}, &pack, &failed_row, &err));
    Record record;
    ck_assert(record_unpack(&(Cursor){pad_bytes(buffer_slice(&pack), &arena)}, &record));
    char hex[32] = "";
    hex_print(hex, record.key);
    ck_assert_str_eq(hex, primitives[_i].hex);
    ck_assert_str_eq(read_all(&layout, &record, 1, (bool[]){true, false}),
                     arena_printf(&arena, "-%s;", primitives[_i].read ?: primitives[_i].given));
    buffer_deinit(&pack);
}

void add_key_tests(TCase *tests)
{
    tcase_add_test(tests, tombstones_delete_by_their_key);
    tcase_add_test(tests, keys_are_read_only_when_needed);
    tcase_add_loop_test(tests, primitive_keys_have_kafkas_bytes, 0, LENGTH_OF(primitives));
}
