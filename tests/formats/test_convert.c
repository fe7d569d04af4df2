#include "formats/convert.h"
#include "tests/formats/suites.h"
#include "types/decimal.h"
#include "types/text.h"
#include "types/type_name.h"

static const struct {
    const char *from, *text, *to, *expected; /* A failure is "!" and its SQLSTATE. */
} conversions[] = {
    {"BIGINT", "128", "TINYINT", "!22003"},
    {"BIGINT", "-7", "DECIMAL(4,2)", "-7.00"},
    {"BIGINT", "1500", "TIMESTAMP", "1970-01-01 00:00:01.5"},
    {"DOUBLE", "3", "INTEGER", "3"},
    {"DOUBLE", "3.5", "INTEGER", "!22P02"},
    {"DOUBLE", "NaN", "DECIMAL", "!22P02"},
    {"DOUBLE", "1e300", "REAL", "!22003"},
    {"DECIMAL", "0.1", "DOUBLE", "0.1"},
    {"VARCHAR", "2031-03-09T07:45:00+01", "TIMESTAMP", "2031-03-09 06:45:00"},
    {"VARCHAR", "abc", "VARCHAR(2)", "!22001"},
    {"VARBINARY", "\\xff", "VARCHAR", "!22021"},
    {"VARBINARY", "\\x00", "UUID", "!22P03"},
    {"TIMESTAMP", "1969-12-31 23:59:59.9999", "BIGINT", "-1"},
    {"DATE", "2031-03-09", "TIMESTAMP", "2031-03-09 00:00:00"},
    {"BOOLEAN", "t", "DATE", "!42804"},
    {"ARRAY<BIGINT>", "{1,NULL}", "ARRAY<VARCHAR>", "{1,NULL}"},
    {"ARRAY<BIGINT>", "{1,2}", "JSON", "[1,2]"},
    {"ARRAY<BIGINT>", "{1,300}", "ARRAY<TINYINT>", "!22003"},
    {"JSON", "[1]", "ARRAY<BIGINT>", "{1}"},
    {"STRUCT<a INT, b INT>", "{\"a\":1,\"b\":2}", "STRUCT<b VARCHAR, c INT>",
     "{\"b\":\"2\",\"c\":null}"},
};

START_TEST(values_take_their_columns_type)
{
    Arena arena = {0};
    Buffer shown = {0};
    Error err;
    Type from, to;
    Value value;
    ASSERT_OK(type_parse(conversions[_i].from, &from, &err));
    ASSERT_OK(type_parse(conversions[_i].to, &to, &err));
    ASSERT_OK(value_from_text(from, slice_of(conversions[_i].text), NULL, &arena, &value, &err));
    if (value_convert(from.id, to, &value, &arena, &err))
        value_to_text(to.id, &value, NULL, &shown);
    else
        buffer_printf(&shown, "!%s", err.sqlstate);
    ck_assert_str_eq(buffer_text(&shown), conversions[_i].expected);
    buffer_deinit(&shown);
    arena_deinit(&arena);
}

START_TEST(unscaled_decimals_round_trip_in_the_fewest_bytes)
{
    Error err;
    Decimal back;
    char room[16];
    for (int bits = 0; bits < 126; bits++) {
        Int128 power = (Int128)1 << bits;
        const Int128 edges[] = {power - 1, -power, power, -power - 1};
        for (size_t i = 0; i < LENGTH_OF(edges); i++) {
            Slice bytes = decimal_to_unscaled((Decimal){edges[i], 3}, room);
            ck_assert_uint_eq(bytes.length, (bits + i / 2) / 8 + 1);
            ASSERT_OK(decimal_from_unscaled(bytes, 3, &back, &err));
            ck_assert(back.coefficient == edges[i] && back.scale == 3);
        }
    }
    ASSERT_OK(decimal_from_unscaled(slice_of("\x07"), -2, &back, &err));
    ck_assert(back.coefficient == 700 && back.scale == 0);
    ASSERT_OK(decimal_from_unscaled(slice_of("\x07"), INT32_MAX, &back, &err));
    ck_assert(back.coefficient == 0);
    ASSERT_FAILS(decimal_from_unscaled(slice_of("seventeen bytes.."), 0, &back, &err),
                 SQLSTATE_NUMERIC_OUT_OF_RANGE);
}

void add_conversion_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_take_their_columns_type, 0, LENGTH_OF(conversions));
    tcase_add_test(tests, unscaled_decimals_round_trip_in_the_fewest_bytes);
}
