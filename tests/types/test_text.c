/* The text and binary forms of every type. */
#include "tests/types/suites.h"
#include "types/binary.h"
#include "types/bytes.h"
#include "types/text.h"

static Arena arena;
static Buffer buffer;

/* What PostgreSQL 15 sends for each input, in the zone Asia/Kolkata. */
static const struct {
    TypeId type;
    const char *input, *text, *binary;
} forms[] = {
    {TYPE_BOOLEAN, "YES", "t", "01"},
    {TYPE_BOOLEAN, " of ", "f", "00"},
    {TYPE_SMALLINT, "-32768", "-32768", "8000"},
    {TYPE_INTEGER, " +12 ", "12", "0000000c"},
    {TYPE_BIGINT, "-9223372036854775808", "-9223372036854775808", "8000000000000000"},
    {TYPE_DECIMAL, "-0.00", "0.00", "0000000000000002"},
    {TYPE_DECIMAL, "1.50e1", "15.0", "0001000000000001000f"},
    {TYPE_DECIMAL, "1e8", "100000000", "00010002000000000001"},
    {TYPE_DECIMAL, "-12345.678", "-12345.678", "0003000140000003000109291a7c"},
    {TYPE_DECIMAL, ".00001230", "0.00001230", "0001fffe0000000804ce"},
    {TYPE_REAL, "0.1", "0.1", "3dcccccd"},
    {TYPE_REAL, "1234567", "1.234567e+06", "4996b438"},
    {TYPE_REAL, "1e-45", "1e-45", "00000001"},
    {TYPE_DOUBLE, "1e14", "100000000000000", "42d6bcc41e900000"},
    {TYPE_DOUBLE, "1e15", "1e+15", "430c6bf526340000"},
    {TYPE_DOUBLE, "0.0001", "0.0001", "3f1a36e2eb1c432d"},
    {TYPE_DOUBLE, "0.00001", "1e-05", "3ee4f8b588e368f1"},
    {TYPE_DOUBLE, "1e23", "9.999999999999999e+22", "44b52d02c7e14af6"},
    {TYPE_DOUBLE, "-0", "-0", "8000000000000000"},
    {TYPE_DOUBLE, "-inf", "-Infinity", "fff0000000000000"},
    {TYPE_DOUBLE, "5e-324", "5e-324", "0000000000000001"},
    {TYPE_VARCHAR, "é", "é", "c3a9"},
    {TYPE_VARBINARY, "\\xDE ad", "\\xdead", "dead"},
    {TYPE_VARBINARY, "a\\\\\\001", "\\x615c01", "615c01"},
    {TYPE_DATE, "0001-01-01", "0001-01-01", "fff4dbf9"},
    {TYPE_DATE, "Jan 5, 2026", "2026-01-05", "0000251d"},
    {TYPE_DATE, "20260105 +02", "2026-01-05", "0000251d"},
    {TYPE_TIME, "24:00", "24:00:00", "000000141dd76000"},
    {TYPE_TIME, "1:02:03.4 pm", "13:02:03.4", "0000000aecda4340"},
    {TYPE_TIMESTAMP, "2026-1-5T1:2+05", "2026-01-05 01:02:00", "0002ea9860009200"},
    {TYPE_TIMESTAMP, "1969-12-31 23:59:59.9999995", "1970-01-01 00:00:00", "fffca2fec4c82000"},
    {TYPE_TIMESTAMP, "5-Jan-2026", "2026-01-05 00:00:00", "0002ea978245e000"},
    {TYPE_TIMESTAMPTZ, "2026-01-05 10:30:00", "2026-01-05 10:30:00+05:30", "0002ea9bb3281400"},
    {TYPE_TIMESTAMPTZ, "2026-01-05T10:30:00.250Z", "2026-01-05 16:00:00.25+05:30",
     "0002eaa04f57ea90"},
    {TYPE_TIMESTAMPTZ, "2026-01-05 10:30 PST", "2026-01-06 00:00:00+05:30", "0002eaa703f13a00"},
    {TYPE_TIMESTAMPTZ, "1800-01-01 00:00Z", "1800-01-01 05:53:28+05:53:28", "ffe993dcf8170000"},
    {TYPE_INTERVAL, "0", "00:00:00", "00000000000000000000000000000000"},
    {TYPE_INTERVAL, "1.5 months", "1 mon 15 days", "00000000000000000000000f00000001"},
    {TYPE_INTERVAL, "-1-2 3 4:05:06", "-1 years -2 mons +3 days 04:05:06",
     "000000036c8bc08000000003fffffff2"},
    {TYPE_INTERVAL, "90 minutes ago", "-01:30:00", "fffffffebe228a000000000000000000"},
    {TYPE_INTERVAL, "P1Y2M3DT4H5M6.5S", "1 year 2 mons 3 days 04:05:06.5",
     "000000036c9361a0000000030000000e"},
    {TYPE_INTERVAL, "-1 day 100:00", "-1 days +100:00:00", "00000053d1ac1000ffffffff00000000"},
    {TYPE_UUID, "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
     "a0eebc999c0b4ef8bb6d6bb9bd380a11"},
    {TYPE_JSON, "[1, {}]", "[1, {}]", "5b312c207b7d5d"},
};

static const char *print(TypeId type, const Value *value, const TimeZone *zone)
{
    buffer.length = 0;
    value_to_text(type, value, zone, &buffer);
    return buffer_text(&buffer);
}

START_TEST(forms_match_postgres)
{
    Error err;
    TypeId type = forms[_i].type;
    const TimeZone *zone;
    Value value;
    Slice binary;
    ASSERT_OK(time_zone_find("Asia/Kolkata", &zone, &err));
    ck_assert(hex_parse(slice_of(forms[_i].binary), &arena, &binary));
    ASSERT_OK(value_from_text((Type){type}, slice_of(forms[_i].input), zone, &arena, &value, &err));
    value_to_binary(type, &value, &buffer);
    ck_assert(slice_equals(buffer_slice(&buffer), binary));
    ck_assert_str_eq(print(type, &value, zone), forms[_i].text);
    ASSERT_OK(value_from_binary(type, binary, &arena, &value, &err));
    ck_assert_str_eq(print(type, &value, zone), forms[_i].text);
}

static const struct {
    Type type;
    const char *input, *sqlstate;
} refusals[] = {
    {{TYPE_BOOLEAN}, "o", "22P02"},
    {{TYPE_TINYINT}, "128", "22003"},
    {{TYPE_BIGINT}, "9223372036854775808", "22003"},
    {{TYPE_INTEGER}, "1.0", "22P02"},
    {{TYPE_DECIMAL}, "1e38", "22003"},
    {{TYPE_DECIMAL}, "1e99999999999999999999", "22003"},
    {{TYPE_DECIMAL, true, 4, 2}, "99.995", "22003"},
    {{TYPE_DOUBLE}, "1e400", "22003"},
    {{TYPE_DOUBLE}, "0x10", "22P02"},
    {{TYPE_VARCHAR, true, 2}, "éé x", "22001"},
    {{TYPE_VARBINARY}, "\\x1", "22P02"},
    {{TYPE_DATE}, "2026-02-29", "22008"},
    {{TYPE_DATE}, "01/02/2026", "22007"},
    {{TYPE_DATE}, "infinity", "0A000"},
    {{TYPE_TIMESTAMP}, "2026-01-01 10:00 Mars", "22007"},
    {{TYPE_TIMESTAMP, true, 0}, "9999-12-31 23:59:59.5", "22008"},
    {{TYPE_INTERVAL}, "1 day 1 day", "22007"},
    {{TYPE_INTERVAL}, "2147483648 days", "22008"},
    {{TYPE_UUID}, "a0eebc99", "22P02"},
    {{TYPE_JSON}, "{", "22P02"},
};

START_TEST(bad_text_is_refused)
{
    Error err;
    Value value;
    Slice input = slice_of(refusals[_i].input);
    ASSERT_FAILS(value_from_text(refusals[_i].type, input, NULL, &arena, &value, &err),
                 refusals[_i].sqlstate);
}

START_TEST(bad_binary_is_refused)
{
    Error err;
    Value value;
    ASSERT_FAILS(value_from_binary(TYPE_BIGINT, slice_of("four"), &arena, &value, &err), "22P03");
    ASSERT_FAILS(value_from_binary(TYPE_DATE, slice_of("\x7F\xFF\xFF\xFF"), &arena, &value, &err),
                 "22008");
    ASSERT_FAILS(
        value_from_binary(TYPE_DECIMAL, (Slice){"\0\1\0\0\0\0\0\0", 8}, &arena, &value, &err),
        "22P03");
    const char *const invalid[] = {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "abcdefg\xC3"};
    for (size_t i = 0; i < LENGTH_OF(invalid); i++)
        ASSERT_FAILS(value_from_binary(TYPE_VARCHAR, slice_of(invalid[i]), &arena, &value, &err),
                     "22021");
    ASSERT_FAILS(text_check_encoding((Slice){"abc\0efgh", 8}, &err), "22021");
}

/* Whatever a damaged input is read as must itself print and read back. */
START_TEST(damaged_text_is_refused_or_read_as_a_sound_value)
{
    static const char alphabet[] = "0019:-+./eTZ \\";
    uint64_t seed = 6;
    for (int i = 0; i < 50000; i++) {
        size_t form = test_random(&seed, LENGTH_OF(forms)), length = strlen(forms[form].input);
        Type type = {forms[form].type};
        char *text = arena_copy(&arena, forms[form].input, length);
        for (int changes = 0; changes < 2; changes++)
            text[test_random(&seed, length)] = alphabet[test_random(&seed, strlen(alphabet))];
        Error err;
        Value value;
        if (value_from_text(type, (Slice){text, length}, NULL, &arena, &value, &err)) {
            const char *printed = arena_strdup(&arena, print(type.id, &value, NULL));
            if (!value_from_text(type, slice_of(printed), NULL, &arena, &value, &err) ||
                strcmp(print(type.id, &value, NULL), printed) != 0)
                ck_abort_msg("%.*s became %s", (int)length, text, printed);
        }
        arena_reset(&arena);
    }
}

void add_text_tests(TCase *tests)
{
    tcase_add_loop_test(tests, forms_match_postgres, 0, LENGTH_OF(forms));
    tcase_add_loop_test(tests, bad_text_is_refused, 0, LENGTH_OF(refusals));
    tcase_add_test(tests, bad_binary_is_refused);
    tcase_add_test(tests, damaged_text_is_refused_or_read_as_a_sound_value);
}
