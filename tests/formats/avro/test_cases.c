/* Bytes worked out from the specification, and what they must give. */
#include "tests/formats/avro/support.h"
#include "types/bytes.h"
#include "types/text.h"
#include "types/type_name.h"

#define RECORD(fields) "{'type':'record','name':'r','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define ONE(type) RECORD(FIELD("a", type))
#define LOGICAL(kind, name) "{'type':'" kind "','logicalType':'" name "'}"
#define CONNECT(kind, name) "{'type':'" kind "','connect.name':'" name "'}"
#define ARRAY(type) "{'type':'array','items':" type "}"
#define MAP(type) "{'type':'map','values':" type "}"
#define ENUM(rest) "{'type':'enum','name':'e','symbols':" rest "}"
#define FIXED(size, rest) "{'type':'fixed','name':'f','size':" #size rest "}"
#define DECIMAL "{'type':'bytes','logicalType':'decimal','precision':5,'scale':2}"
#define LIST RECORD(FIELD("v", "'int'") "," FIELD("next", "['null','r']"))
#define PET(name, field) "{'type':'record','name':'" name "','fields':[" FIELD(field, "'int'") "]}"

typedef struct Case {
    const char *writer, *hex;
    const char *expected; /* All of a good row, or the start of a bad one. */
    const char *columns, *reader;
} Case;

/* Each is written back as the same bytes. */
static const Case both_ways[] = {
    {ONE("'long'"), "ffffffffffffffffff01", "-9223372036854775808;"},
    {ONE("'int'"), "8001", "64;"},
    {ONE("'float'"), "0000c03f", "1.5;"},
    {ONE("['string','null']"), "02", "NULL;"},
    {"'string'", "06666f6f", "foo;"},
    {ONE(ARRAY("'long'")), "04063600", "{3,27};"},
    {ONE(MAP("'int'")), "0202370400", "{\"7\":2};", "a MAP<INTEGER, BIGINT>"},
    {ONE(ENUM("['A','B']")), "02", "B;"},
    {ONE(DECIMAL), "04cfc7", "-123.45;"},
    {ONE(FIXED(3, ",'logicalType':'decimal','precision':4,'scale':1")), "ffffff", "-0.1;"},
    {ONE(LOGICAL("bytes", "big-decimal")), "0804303906", "12.345;"},
    {ONE(LOGICAL("int", "date")), "01", "1969-12-31;"},
    {ONE(LOGICAL("int", "time-millis")), "d20f", "00:00:01.001;"},
    {ONE(LOGICAL("long", "timestamp-millis")), "02", "1970-01-01 00:00:00.001+00;"},
    {ONE(LOGICAL("long", "timestamp-micros")), "02", "1;", "a BIGINT"},
    {ONE(LOGICAL("long", "local-timestamp-nanos")), "d00f", "1970-01-01 00:00:00.000001;"},
    {ONE(LOGICAL("string", "date")), "0278", "x;"},
    {ONE("'long'"), "d00f", "1970-01-01 00:00:01;", "a TIMESTAMP"},
    {ONE(FIXED(12, ",'logicalType':'duration'")), "01000000 02000000 03000000",
     "1 mon 2 days 00:00:00.003;"},
    {ONE(FIXED(16, ",'logicalType':'uuid'")), "000102030405060708090a0b0c0d0e0f",
     "00010203-0405-0607-0809-0a0b0c0d0e0f;"},
    {ONE(CONNECT("long", "io.debezium.time.MicroTimestamp")), "01", "1969-12-31 23:59:59.999999;"},
    {ONE(CONNECT("string", "io.debezium.time.ZonedTime")), "1231303a31353a33305a", "10:15:30;"},
    {ONE("['null','int','string']"), "040278", "{\"int\":null,\"string\":\"x\"};"},
    {ONE("['int','long']"), "0204", "2;"},
    {ONE("['string','long']"), "0204", "2;", "a INTEGER"},
    {"['null'," PET("cat", "lives") "]", "0212", "9;"},
    {RECORD(FIELD("a", "'int'") "," FIELD("b", "'int','default':3")), "0206", "1;", "a INTEGER"},
};

static const Case readings[] = {
    {ONE(ARRAY("'long'")), "03040636 0202 00", "{3,27,1};"},
    {ONE(MAP("'int'")), "0106026b0200", "{\"k\":1};"},
    {LIST, "02 02 04 02 06 00", "1|{\"v\":2,\"next\":{\"v\":3,\"next\":null}};"},
    {ONE("['int','string']"), "0054", "42;", "a VARCHAR"},
    {"[" PET("cat", "lives") "," PET("dog", "bones") "]", "0204", "NULL|2;"},

    /* Evolution. */
    {RECORD(FIELD("b", "'int'") "," FIELD("gone", ARRAY("'string'")) "," FIELD("A", "'float'")),
     "02 02027800 0000c03f", "1.5|1|NULL;", "a DOUBLE, b BIGINT, c VARCHAR"},
    {ONE("'int'"), "02", "1;", NULL, RECORD(FIELD("b", "'double','aliases':['a']"))},
    {RECORD(FIELD("b", "'int','aliases':['a']")), "02", "1;", "a BIGINT"},
    {ONE("'bytes'"), "04c3a9", "\xc3\xa9;", NULL, ONE("'string'")},
    {ONE("'int'"), "02", "1|\\x00ff|{\"k\":[1,2]}|1970-01-03;", NULL,
     RECORD(FIELD("a", "'int'") "," FIELD("b", "'bytes','default':'\\u0000\\u00ff'") "," FIELD(
         "c",
         MAP(ARRAY("'int'")) ",'default':{'k':[1,2]}") "," FIELD("d",
                                                                 LOGICAL("int",
                                                                         "date") ",'default':2"))},
    {ONE(PET("p", "x")), "02", "{\"y\":7};", NULL,
     ONE("{'type':'record','name':'p','fields':[" FIELD("y", "'int','default':7") "]}")},
    {ONE(ENUM("['B','A']")), "00", "B;", NULL, ONE(ENUM("['A','B']"))},
    {ONE(ENUM("['A','C']")), "02", "A;", NULL, ONE(ENUM("['A','B'],'default':'A'"))},
    {ONE(ENUM("['A','C']")), "02", "C;", NULL, ONE(ENUM("['A','B']"))},
    {ONE("'int'"), "02", "{\"string\":null,\"long\":1};", NULL, ONE("['string','long']")},
    {ONE("'long'"), "02", "1970-01-01 00:00:00.000001;", NULL,
     ONE(LOGICAL("long", "local-timestamp-micros"))},

    /* Bad records. */
    {ONE("'long'"), "", "!a: invalid Avro: the data ends within a value"},
    {ONE("'long'"), "ffffffffffffffffff02", "!a: invalid Avro: a number has more than 64 bits"},
    {ONE("'int'"), "8080808010", "!a: invalid Avro: an int has more than 32 bits"},
    {ONE("'int'"), "0202", "!: invalid Avro: 1 bytes follow the value"},
    {ONE("'boolean'"), "02", "!a: invalid Avro: a boolean is neither"},
    {ONE("'string'"), "01", "!a: invalid Avro: a length is negative"},
    {ONE("'string'"), "feffffffffffffff7f", "!a: invalid Avro: the data ends"},
    {ONE("'string'"), "02ff", "!a: invalid byte sequence"},
    {ONE("'string'"), "0200", "!a: invalid byte sequence"},
    {ONE("['null','int']"), "04", "!a: invalid Avro: a union has no branch 2"},
    {ONE(ENUM("['A']")), "01", "!a: invalid Avro: enum \"e\" has no symbol -1"},
    {ONE(ARRAY("'null'")), "80a8d6b90700", "!a: an Avro record claims more than"},
    {ONE(ARRAY(ARRAY("'null'"))), "06 807d00 807d00 807d00 00", "!a: an Avro record claims more"},
    {ONE(ARRAY("'int'")), "ffffffffffffffffff0100", "!a: an Avro record claims more than"},
    {ONE("'r'"), "", "!a: an Avro value is nested more than 200"},
    {ONE("'int'"), "8002", "!a: tinyint out of range", "a TINYINT"},
    {ONE(DECIMAL), "067fffff", "!a: numeric field overflow"},
    {ONE(LOGICAL("int", "date")), "feffffff0f", "!a: date out of range"},
    {ONE(ARRAY("'int'")), "00", "!a: cannot read Avro array as BIGINT", "a BIGINT"},
    {ONE("'int'"), "00", "!: no field of Avro record \"r\" matches a column", "b BIGINT"},
    {"'int'", "00", "!: the Avro value is of type int", "a BIGINT, b BIGINT"},
    {ONE("[" PET("cat", "lives") "," PET("bird", "wings") "]"), "0204",
     "!a: cannot read Avro record \"bird\"", "a STRUCT<cat STRUCT<lives INTEGER>>"},
};

static RowBuilder check_reading(const Case *test, Layout *layout, Slice *payload, Arena *arena)
{
    const RegisteredSchema *writer = schema_of(test->writer, arena);
    *layout = layout_of(schema_of(test->reader, arena) ?: writer, test->columns, arena);
    ck_assert(hex_parse(slice_of(test->hex), arena, payload));
    *payload = pad_bytes(*payload, arena);
    RowBuilder rows = decode_all(layout, writer, payload, 1, arena);
    const char *shown = show_rows(&rows);
    ck_assert_msg(slice_starts_with(slice_of(shown), slice_of(test->expected)), "%s gave %s",
                  test->writer, shown);
    return rows;
}

START_TEST(avro_is_read)
{
    Arena arena = {0};
    Layout layout;
    Slice payload;
    check_reading(&readings[_i], &layout, &payload, &arena);
    arena_deinit(&arena);
}

START_TEST(avro_is_read_and_written)
{
    Arena arena = {0};
    Layout layout;
    Slice payload;
    Error err;
    Buffer written = {0};
    RowBuilder rows = check_reading(&both_ways[_i], &layout, &payload, &arena);
    const void *encoder = avro_format.create_encoder(&layout, &arena, &err);
    ASSERT_OK(encoder && avro_format.encode(encoder, rows.vectors, 0, &written, &err));
    ck_assert_msg(slice_equals(buffer_slice(&written), payload), "%s", both_ways[_i].writer);
    buffer_deinit(&written);
    arena_deinit(&arena);
}

static const struct {
    const char *schema, *columns, *value, *expected;
} refused_writes[] = {
    {ONE("'int'"), "a INTEGER, b INTEGER", "1", "record \"r\" has no place for \"b\""},
    {ONE("'int'"), "b INTEGER", "1", "field \"a\" has no column, and no default"},
    {ONE("'int'"), "a DATE", "2020-01-01", "field \"a\": cannot write DATE as Avro int"},
    {ONE("'int'"), "a INTEGER", NULL, "the value is NULL"},
    {ONE("'int'"), "a BIGINT", "2147483648", "out of range"},
    {ONE(DECIMAL), "a DECIMAL", "1000", "numeric field overflow"},
    {ONE(ENUM("['A']")), "a VARCHAR", "Z", "\"Z\" is not a symbol"},
    {ONE(FIXED(2, "")), "a VARBINARY", "x", "takes 2 bytes, not 1"},
    {ONE(FIXED(1, ",'logicalType':'decimal','precision':3")), "a DECIMAL", "128", "out of range"},
    {ONE(FIXED(12, ",'logicalType':'duration'")), "a INTERVAL", "-1 day", "none of them negative"},
    {ONE(LOGICAL("long", "timestamp-nanos")), "a TIMESTAMP", "2300-01-01", "out of range"},
    {ONE("['int','long']"), "a STRUCT<int INTEGER, long BIGINT>", "{\"int\":1,\"long\":2}",
     "holds one value"},
};

START_TEST(avro_refuses_to_write_what_does_not_fit)
{
    __auto_type test = &refused_writes[_i];
    Arena arena = {0};
    Buffer written = {0};
    Error err;
    Layout layout = layout_of(schema_of(test->schema, &arena), test->columns, &arena);
    RowBuilder rows = rows_for(&layout, 1, &arena);
    Value value = {.is_null = true};
    if (test->value != NULL)
        ASSERT_OK(value_from_text(layout.columns[0].type, slice_of(test->value), NULL, &arena,
                                  &value, &err));
    ck_assert(builder_set(&rows, 0, 0, value));
    const void *encoder = avro_format.create_encoder(&layout, &arena, &err);
    ck_assert(encoder == NULL || !avro_format.encode(encoder, rows.vectors, 0, &written, &err));
    ASSERT_CONTAINS(err.message, test->expected);
    buffer_deinit(&written);
    arena_deinit(&arena);
}

static const char *const schemas[][2] = {
    {"{'type':'record','name':'a.r','fields':[" FIELD("x", FIXED(1, "")) "," FIELD("y",
                                                                                   "'a.f'") "]}",
     "VARBINARY"},
    {ONE("{'type':'record','name':'p','namespace':'n','fields':[" FIELD("q", "['null','p']") "]}"),
     "STRUCT<q JSON>"},
    {ONE("{'type':'int','connect.type':'int16'}"), "SMALLINT"},
    {ONE("{'type':'bytes','connect.name':'org.apache.kafka.connect.data.Decimal',"
         "'connect.parameters':{'scale':'2','connect.decimal.precision':'9'}}"),
     "DECIMAL(9,2)"},
    {ONE("{'type':'bytes','logicalType':'decimal','precision':64,'scale':2}"), "DECIMAL"},
    {ONE("'int','default':'wrong'"), "INTEGER"},
    {"{", "it is not JSON at line 1"},
    {ONE("'nope'"), "type \"nope\" is not defined"},
    {RECORD(FIELD("x", FIXED(1, ",'namespace':'n'")) "," FIELD("y", "'f'")),
     "\"f\" is not defined"},
    {RECORD(FIELD("x", FIXED(1, "")) "," FIELD("y", FIXED(1, ""))), "\"f\" is defined twice"},
    {RECORD(FIELD("x", "'int'") "," FIELD("x", "'int'")), "has two fields \"x\""},
    {ONE("['int',['long']]"), "a union holds another union"},
    {ONE("['int','int']"), "holds type int twice"},
    {ONE(FIXED(-1, "")), "needs a size"},
    {RECORD(""), "has no fields"},
};

START_TEST(avro_schemas_give_columns_or_a_cause)
{
    Arena arena = {0};
    Layout layout = {.encoding.schema = schema_of(schemas[_i][0], &arena)};
    ColumnList columns = {0};
    Error err;
    if (avro_format.columns_of_schema(&layout, (Slice){0}, &arena, &columns, &err))
        ck_assert_str_eq(type_to_name(columns.items[0].type, &arena), schemas[_i][1]);
    else
        ASSERT_CONTAINS(err.message, schemas[_i][1]);
    arena_deinit(&arena);
}

/* Each record holds the one before it twice, in a union and with defaults. */
START_TEST(avro_schemas_that_double_at_each_level_are_refused_quickly)
{
    Arena arena = {0};
    const char *text =
        "{'type':'record','name':'t0','fields':[" FIELD("a", "'int','default':1") "]}";
    for (int i = 1; i < 60; i++)
        text = arena_printf(&arena,
                            "{'type':'record','name':'t%d','fields':[" FIELD(
                                "a", "%s,'default':{}") "," FIELD("b", "'t%d','default':{}") "]}",
                            i, text, i - 1);
    Layout layout = {.encoding.schema = schema_of(text, &arena)};
    ColumnList columns = {0};
    Error err;
    ASSERT_FAILS(avro_format.columns_of_schema(&layout, (Slice){0}, &arena, &columns, &err),
                 SQLSTATE_TOO_COMPLEX);
    arena_deinit(&arena);
}

START_TEST(avro_reads_the_record_within_an_envelope)
{
    Arena arena = {0};
    const RegisteredSchema *schema =
        schema_of(RECORD(FIELD("before", "['null'," PET("row", "id") "]") "," FIELD(
                      "after", "['null','row']") "," FIELD("op", "'string'")),
                  &arena);
    Layout layout = layout_of(schema, "id BIGINT", &arena);
    layout.within = "after";
    const Slice payloads[] = {pad_bytes((Slice){"\0\2\2\2c", 5}, &arena),
                              pad_bytes((Slice){"\2\2\0\2d", 5}, &arena),
                              pad_bytes((Slice){"\2\2\2\4\2u", 6}, &arena)};
    RowBuilder rows = decode_all(&layout, schema, payloads, LENGTH_OF(payloads), &arena);
    ck_assert_str_eq(show_rows(&rows),
                     "1;!: the Avro field \"after\" is null, and not a record;2;");
    arena_deinit(&arena);
}

void add_avro_case_tests(TCase *tests)
{
    tcase_add_loop_test(tests, avro_is_read, 0, LENGTH_OF(readings));
    tcase_add_loop_test(tests, avro_is_read_and_written, 0, LENGTH_OF(both_ways));
    tcase_add_loop_test(tests, avro_refuses_to_write_what_does_not_fit, 0,
                        LENGTH_OF(refused_writes));
    tcase_add_loop_test(tests, avro_schemas_give_columns_or_a_cause, 0, LENGTH_OF(schemas));
    tcase_add_test(tests, avro_schemas_that_double_at_each_level_are_refused_quickly);
    tcase_add_test(tests, avro_reads_the_record_within_an_envelope);
}
