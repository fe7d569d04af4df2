/* Protobuf's rules, one case each. Whatever the official serializers write is in tests/e2e. */
#include "tests/formats/protobuf/support.h"
#include "types/excerpt.h"

/* clang-format off */
#define M3(fields) PROTO3(MESSAGE(M, fields))
#define M2(fields) PROTO2(MESSAGE(M, fields))
#define ONE(type) M3(FIELD(type, a, 1))
#define POINT NESTED(P, FIELD(INT32, x, 1) FIELD(INT32, y, 2) FIELD(REPEATED INT32, z, 3))
#define COLORS PROTO3(ENUM(E, ENUM_VALUE(RED, 0) ENUM_VALUE(BLUE, -2) ENUM_VALUE(NAVY, -2)))
#define CHOICE M3(ONEOF POINT FIELD(IN_ONEOF INT32, a, 1) FIELD(IN_ONEOF NAMED(P), b, 2))
#define COUNTS M3(MAP_ENTRY(AEntry, STRING, INT32) FIELD(REPEATED NAMED(AEntry), a, 1))
#define TREE M3(FIELD(INT32, n, 2) FIELD(NAMED(M), a, 1))
#define TIMESTAMP ONE(NAMED(google.protobuf.Timestamp))
#define FEATURES(set) "8:{21:{" set "}} "

typedef struct Case {
    const char *descriptors, *columns, *input, *expected;
} Case;

/* A record, and its row or the start of its fault. */
static const Case readings[] = {
    /* Presence and defaults. */
    {M3(FIELD(INT32, a, 1) FIELD(STRING, b, 2) POINT FIELD(NAMED(P), c, 3)
        FIELD(REPEATED BOOL, d, 4)), NULL, "", "0||NULL|{};"},
    {M2(FIELD(INT32, a, 1) FIELD(INT32 DEFAULT("-7"), b, 2) FIELD(DOUBLE DEFAULT("-inf"), c, 3)
        FIELD(BYTES DEFAULT("a\\n\\377\\\\"), d, 4) FIELD(NAMED(E) DEFAULT("BLUE"), e, 5)) COLORS,
     NULL, "", "NULL|-7|-Infinity|\\x610aff5c|BLUE;"},
    {M2(FIELD(NAMED(E) DEFAULT("BLUE"), a, 1)) COLORS, "a BIGINT", "", "-2;"},
    {M2(FIELD(REQUIRED INT32, a, 1)), NULL, "", "!0 22P03 a: invalid Protobuf: required field"},
    {EDITIONS(MESSAGE(M, FIELD(INT32, a, 1) FIELD(INT32 FEATURES("1:2"), b, 2))), NULL, "", "NULL|0;"},
    {EDITIONS("8:{50:{1:2}} " MESSAGE(M, FIELD(INT32, a, 1) FIELD(INT32 FEATURES("1:1"), b, 2))),
     NULL, "", "0|NULL;"},
    {EDITIONS(MESSAGE(M, FIELD(INT32 FEATURES("1:3"), a, 1))), NULL, "", "!0 22P03"},
    /* Fields that occur twice. */
    {ONE(INT32), NULL, "1:1 1:2", "2;"},
    {M3(POINT FIELD(NAMED(P), a, 1)), NULL, "1:{1:1 2:2 3:7} 9:9 1:{2:3 3:8}",
     "{\"x\":1,\"y\":3,\"z\":[7,8]};"},
    {TIMESTAMP, NULL, "1:{1:60} 1:{2:5000}", "1970-01-01 00:01:00.000005+00;"},
    {CHOICE, NULL, "2:{1:1} 1:0", "0|NULL;"},
    {CHOICE, NULL, "2:{1:1} 1:5 2:{2:2}", "NULL|{\"x\":0,\"y\":2,\"z\":[]};"},
    {CHOICE, "a INTEGER", "1:5 2:{}", "NULL;"},
    {ONE(REPEATED SINT32), NULL, "1:1 1:{2 3} 1:{} 2:0 1:4", "{-1,1,-2,2};"},
    {COUNTS, NULL, "1:{1:'b' 2:1} 1:{2:4} 1:{2:2 1:'b'} 1:{1:'a'}", "{\"\":4,\"a\":0,\"b\":2};"},
    /* What is passed over. */
    {ONE(INT32), NULL, "2:1.5d 3:1.5f 4:'x' 5:(1:9 6:(1:8)) 1:3 536870911:1", "3;"},
    {M3(FIELD(INT32, a, 536870911) FIELD(STRING, b, 70000)), "a BIGINT", "536870911:4 70000:'\xff'", "4;"},
    {M2(POINT FIELD(GROUP NAMED(P), a, 1)), "a STRUCT<y INTEGER, w DATE>", "1:(1:1 2:2)",
     "{\"y\":2,\"w\":null};"},
    {M3(FIELD(INT32, Ab, 1) FIELD(INT32, ab, 2) FIELD(INT32, cD, 3)), "ab BIGINT, cd BIGINT, e BIGINT",
     "1:1 2:2 3:3", "2|3|NULL;"},
    {ONE(INT32), "b INTEGER", "1:1", "!0 42804 no field of Protobuf message \"t.M\" matches"},
    /* Conversions. */
    {ONE(UINT64), NULL, "1:-1", "18446744073709551615;"},
    {ONE(UINT64), "a BIGINT", "1:9223372036854775807", "9223372036854775807;"},
    {ONE(UINT64), "a BIGINT", "1:9223372036854775808", "!0 22003 a:"},
    {ONE(UINT32), "a INTEGER", "1:2147483648", "!0 22003 a:"},
    {ONE(INT32), NULL, "1:4294967295", "-1;"},
    {ONE(INT64), "a TIMESTAMP(3)", "1:1500", "1970-01-01 00:00:01.5;"},
    {ONE(STRING), "a VARCHAR(2)", "1:'abc'", "!0 22001 a:"},
    {ONE(STRING), NULL, "1:'sixteen letters, \xff'", "!0 22021 a:"},
    {ONE(STRING), NULL, "1:{0}", "!0 22021 a:"},
    {ONE(REPEATED NAMED(E)) COLORS, NULL, "1:{0 -2 9}", "{RED,BLUE,9};"},
    {ONE(BOOL), "a DATE", "1:1", "!0 42804 Protobuf field \"a\" of type bool cannot be read as DATE"},
    {TIMESTAMP, "a TIMESTAMP(3)", "1:{2:1500000}", "1970-01-01 00:00:00.001;"},
    {TIMESTAMP, "a STRUCT<nanos INTEGER>", "1:{2:7}", "{\"nanos\":7};"},
    {TIMESTAMP, NULL, "1:{1:253402300800}", "!0 22008 a:"},
    {TIMESTAMP, NULL, "1:{2:-1}", "!0 22008 a:"},
    {ONE(NAMED(google.type.Date)), NULL, "1:{2:2 3:3}", "!0 22008 a: year 0, month 2"},
    {TREE, NULL, "1:{1:{2:5}}", "0|{\"n\":0,\"a\":{\"n\":5}};"},
    {TREE, "a STRUCT<a STRUCT<n BIGINT>>", "1:{1:{2:5}}", "{\"a\":{\"n\":5}};"},
    /* Damage. */
    {ONE(INT32), NULL, "1:'x'", "!0 22P03 a: invalid Protobuf: field \"a\" has wire type 2"},
    {ONE(INT32), NULL, "18 5 'abcd'", "!0 22P03 invalid Protobuf: a field of message \"t.M\""},
    {ONE(INT32), NULL, "18 -1", "!0 22P03"},
    {ONE(INT32), NULL, "8 '\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01'", "!0 22P03"},
    {ONE(INT32), NULL, "19 1:1 28", "!0 22P03"},
    {ONE(INT32), NULL, "1:1 0 0", "!0 22P03"},
    {ONE(REPEATED DOUBLE), NULL, "1:{1d 1f}", "!0 22P03 a: invalid Protobuf: packed field"},
};

/* A row in JSON, and its record, or "!" and a part of its fault. */
static const Case writings[] = {
    {M3(FIELD(INT32, b, 2) FIELD(INT32, a, 1) FIELD(INT32, c, 3) FIELD(INT32, d, 4)), NULL,
     "{\"a\":-1,\"b\":2,\"c\":0}", "1:-1 2:2"},
    {M2(FIELD(INT32, a, 1) FIELD(REPEATED INT32, b, 2) FIELD(REPEATED INT32 "8:{2:1}", c, 3)), NULL,
     "{\"a\":0,\"b\":[0,1],\"c\":[0,1]}", "1:0 2:0 2:1 3:{0 1}"},
    {EDITIONS(MESSAGE(M, POINT FIELD(NAMED(P) FEATURES("5:2"), a, 1)
                         FIELD(REPEATED INT32 FEATURES("3:2"), b, 2))), NULL,
     "{\"a\":{\"x\":0,\"z\":[1]},\"b\":[1]}", "1:(1:0 3:{1}) 2:1"},
    {COUNTS, NULL, "{\"a\":{\"\":0}}", "1:{1:'' 2:0}"},
    {ONE(REPEATED NAMED(E)) COLORS, NULL, "{\"a\":[\"NAVY\",\"9\"]}", "1:{-2 9}"},
    {TREE, NULL, "{\"a\":{\"n\":1,\"a\":{\"a\":null}}}", "1:{1:{} 2:1}"},
    {ONE(NAMED(E)) COLORS, NULL, "{\"a\":\"PINK\"}", "!column \"a\": \"PINK\" is not a value of enum"},
    {ONE(UINT32), NULL, "{\"a\":-1}", "!out of range for Protobuf type uint32"},
    {ONE(UINT64), "a DECIMAL", "{\"a\":1.5}", "!out of range for Protobuf type uint64"},
    {ONE(UINT64), NULL, "{\"a\":18446744073709551616}", "!out of range"},
    {ONE(INT32), "a BIGINT", "{\"a\":2147483648}", "!out of range"},
    {ONE(NAMED(google.protobuf.Duration)), NULL, "{\"a\":\"1 month\"}", "!months or years"},
    {ONE(REPEATED INT32), NULL, "{\"a\":[null]}", "!cannot hold a NULL element"},
    {CHOICE, NULL, "{\"a\":0,\"b\":{}}", "!\"a\" and \"b\" are in a oneof"},
    {M2(FIELD(REQUIRED INT32, a, 1)), NULL, "{\"a\":null}", "!required Protobuf field \"a\" cannot"},
    {M2(FIELD(REQUIRED INT32, a, 1) FIELD(INT32, b, 2)), "b INTEGER", "{\"b\":1}", "!no column for required"},
    {ONE(INT32), "a INTEGER, b INTEGER", "{\"a\":1}", "!has no field \"b\""},
    {TREE, NULL, "{\"a\":{\"m\":1}}", "!has no field \"m\""},
    {TREE, NULL, "{\"a\":[]}", "!cannot write JSON []"},
};

static const struct {
    const char *descriptors, *fault;
} refusals[] = {
    {"'syntax = \"proto3\";'", "malformed or cut short"},
    {"", "holds no messages"},
    {PROTO2("12:'proto4' " MESSAGE(M, "")), "unknown syntax \"proto4\""},
    {ONE(NAMED(.other.Thing)), "type \"other.Thing\" of field \"t.M.a\" is not in"},
    {ONE("5:19"), "invalid number, type or oneof of field \"a\""},
    {ONE(IN_ONEOF INT32), "invalid number, type or oneof"},
    {M3(FIELD(INT32, a, 0)), "invalid number"},
    {M3(FIELD(INT32, a b, 1)), "invalid name \"a b\""},
    {M3(FIELD(INT32, a, 1) FIELD(INT32, b, 1)), "uses number 1 twice"},
    {M3(NESTED(E, "7:{7:1}")), "is not a key and a value"},
    {PROTO3(ENUM(E, "")), "no values in enum"},
};
/* clang-format on */

START_TEST(records_are_read_by_the_rules)
{
    const Case *c = &readings[_i];
    Arena arena = {0};
    Error err;
    RecordLayout layout;
    ASSERT_OK(protobuf_layout(assemble(c->descriptors, &arena), c->columns, &arena, &layout, &err));
    const char *shown = protobuf_read(&layout, assemble(c->input, &arena), 0, &arena);
    ck_assert_msg(slice_starts_with(slice_of(shown), slice_of(c->expected)), "%s gave %s", c->input,
                  shown);
    arena_deinit(&arena);
}

START_TEST(rows_are_written_by_the_rules)
{
    const Case *c = &writings[_i];
    Arena arena = {0};
    Error err = {0};
    RecordLayout layout;
    ASSERT_OK(protobuf_layout(assemble(c->descriptors, &arena), c->columns, &arena, &layout, &err));
    RecordLayout json = {layout.columns, layout.column_count};
    Slice record = {"", 0};
    bool written = protobuf_rewrite(&json, &layout, slice_of(c->input), &arena, &record, &err);
    if (c->expected[0] == '!')
        ASSERT_CONTAINS(err.message, c->expected + 1);
    else
        ck_assert_msg(written && slice_equals(record, assemble(c->expected, &arena)),
                      "%s gave %s%s", c->input, excerpt_of(record).text, err.message);
    arena_deinit(&arena);
}

START_TEST(bad_descriptors_are_refused)
{
    Arena arena = {0};
    Error err;
    ProtobufNames names;
    ck_assert(
        !protobuf_list_messages(assemble(refusals[_i].descriptors, &arena), &arena, &names, &err));
    ASSERT_CONTAINS(err.message, refusals[_i].fault);
    arena_deinit(&arena);
}

static Slice nest(const char *open, const char *close, int depth, Arena *arena)
{
    const char *text = "";
    while (depth-- > 0)
        text = arena_printf(arena, "%s%s%s", open, text, close);
    return assemble(text, arena);
}

START_TEST(depth_is_bounded)
{
    Arena arena = {0};
    Error err;
    RecordLayout layout;
    Slice same, deepest = nest("1:{", "}", 100, &arena);
    ASSERT_OK(protobuf_layout(assemble(TREE, &arena), NULL, &arena, &layout, &err));
    ASSERT_OK(protobuf_rewrite(&layout, &layout, deepest, &arena, &same, &err));
    ck_assert(slice_equals(same, deepest));
    ASSERT_CONTAINS(protobuf_read(&layout, nest("1:{", "}", 101, &arena), 0, &arena), "!0 54001");
    ck_assert_str_eq(protobuf_read(&layout, nest("7:(", ")", 100, &arena), 0, &arena), "0|NULL;");
    ASSERT_CONTAINS(protobuf_read(&layout, nest("7:(", ")", 101, &arena), 0, &arena), "!0 22P03");
    arena_deinit(&arena);
}

START_TEST(a_schema_that_doubles_at_each_level_is_refused)
{
    Arena arena = {0};
    Error err;
    const char *file = MESSAGE(M, FIELD(NAMED(N0), a, 1)) MESSAGE(N40, "");
    for (int i = 0; i < 40; i++)
        file = arena_printf(&arena, "%s 4:{1:'N%d' 2:{1:'a' 3:1 6:'N%d'} 2:{1:'b' 3:2 6:'N%d'}}",
                            file, i, i + 1, i + 1);
    Slice set = assemble(arena_printf(&arena, PROTO3("%s"), file), &arena);
    RecordLayout layout;
    ASSERT_FAILS(protobuf_layout(set, NULL, &arena, &layout, &err), SQLSTATE_TOO_MANY_COLUMNS);
    arena_deinit(&arena);
}

START_TEST(a_schema_made_from_the_deepest_type_loads)
{
    Arena arena = {0};
    Error err;
    Column column = {"a", {TYPE_DATE}};
    Slice row = slice_of("\"2024-02-29\""), record;
    for (int i = 0; i < NESTED_MAX_DEPTH; i++) {
        ASSERT_OK(nested_map_type((Type){TYPE_VARCHAR}, column.type, &column.type, &err));
        row = slice_of(arena_printf(&arena, "{\"k\":%s}", row.data));
    }
    RegisteredSchema schema = {NO_SCHEMA_ID, SCHEMA_PROTOBUF};
    RecordLayout json = {&column, 1}, layout = json;
    layout.value_encoding = (Encoding){&protobuf_format, .schema = &schema};
    ASSERT_OK(protobuf_format.schema_of_columns(&(Layout){&column, 1}, "1 é", &arena, &schema.text,
                                                &err));
    ASSERT_OK(protobuf_rewrite(&json, &layout,
                               slice_of(arena_printf(&arena, "{\"a\":%s}", row.data)), &arena,
                               &record, &err));
    ck_assert_str_eq(protobuf_read(&layout, record, 0, &arena),
                     arena_printf(&arena, "%s;", row.data));
    arena_deinit(&arena);
}

START_TEST(a_decoder_follows_the_wanted_columns)
{
    Arena arena = {0};
    Error err;
    RecordLayout layout;
    ASSERT_OK(protobuf_layout(assemble(M3(FIELD(INT32, a, 1) FIELD(STRING, b, 2)), &arena), NULL,
                              &arena, &layout, &err));
    Record record = {.value = pad_bytes(assemble("1:1 2:'x'", &arena), &arena)};
    RecordReader *reader = record_reader_create(&layout);
    Buffer shown = {0};
    for (int mask = 0; mask < 4; mask++) {
        Decoded decoded;
        ASSERT_OK(record_reader_decode(reader, (RecordRun){&record, 1},
                                       (bool[3]){mask & 1, mask & 2}, &arena, &decoded, &err));
        render_batch(&decoded.batch, &shown);
    }
    ck_assert_str_eq(buffer_text(&shown), ";1;x;1|x;");
    buffer_deinit(&shown);
    record_reader_destroy(reader);
    arena_deinit(&arena);
}

void add_protobuf_rule_tests(TCase *tests)
{
    tcase_add_loop_test(tests, records_are_read_by_the_rules, 0, LENGTH_OF(readings));
    tcase_add_loop_test(tests, rows_are_written_by_the_rules, 0, LENGTH_OF(writings));
    tcase_add_loop_test(tests, bad_descriptors_are_refused, 0, LENGTH_OF(refusals));
    tcase_add_test(tests, depth_is_bounded);
    tcase_add_test(tests, a_schema_that_doubles_at_each_level_is_refused);
    tcase_add_test(tests, a_schema_made_from_the_deepest_type_loads);
    tcase_add_test(tests, a_decoder_follows_the_wanted_columns);
}
