/* Scalar functions and casts, against known answers. */
#include "base/clock.h"
#include "tests/functions/calculator.h"
#include "tests/functions/suites.h"

typedef struct Case {
    const char *expression, *expected;
} Case;

/* The answers in this table are PostgreSQL 15's. */
static const Case shared_cases[] = {
    /* Numbers */
    {"+(2147483647, 1)", "ERROR 22003"},
    {"+(32767::int2, 1::int2)", "ERROR 22003"},
    {"+(32767::int2, 1)", "32768"},
    {"-('-9223372036854775808'::int8)", "ERROR 22003"},
    {"*('4294967296'::int8, '4294967296'::int8)", "ERROR 22003"},
    {"/(-7, 2)", "-3"},
    {"/(-2147483648, -1)", "ERROR 22003"},
    {"%('-9223372036854775808'::int8, -1)", "0"},
    {"/(1, 0)", "ERROR 22012"},
    {"abs(-2147483648)", "ERROR 22003"},
    {"<<(1, 31)", "-2147483648"},
    {"+(1, '2')", "3"},
    {"+('1', '2')", "ERROR 42725"},
    {"+(1, 'a'::text)", "ERROR 42883"},
    {"*(0.908, 12345::int8)", "11209.260"},
    {"-(1.10, 0.1)", "1.00"},
    {"/(1, 3.0)", "0.33333333333333333333"},
    {"/(2.0, 3)", "0.66666666666666666667"},
    {"/(100000, 3.0)", "33333.333333333333"},
    {"/(0.00001, 70000)", "0.0000000001428571428571428571"},
    {"/(1.0, 0)", "ERROR 22012"},
    {"%(-7.5, 2)", "-1.5"},
    {"round(-2.5)", "-3"},
    {"round(2.5::float8)", "2"},
    {"round(1234.5, -2)", "1200"},
    {"round(15, 1)", "15.0"},
    {"ceil(-0.5)", "0"},
    {"+(0.1::float8, 0.2)", "0.30000000000000004"},
    {"+(0.1::float4, 1)", "1.1000000014901161"},
    {"*(0.1::float4, 3::float4)", "0.3"},
    {"*('1e308'::float8, 10)", "ERROR 22003"},
    {"*('1e-308'::float8, '1e-308')", "ERROR 22003"},
    {"sqrt(-1)", "ERROR 2201F"},
    {"ln(0)", "ERROR 2201E"},
    {"^(0, -1)", "ERROR 2201F"},
    {"acos(2)", "ERROR 22003"},
    /* Comparisons */
    {"=(1.0, 1.00)", "t"},
    {"=(0.1::float4, 0.1)", "f"},
    {"=('NaN'::float8, 'NaN')", "t"},
    {">('NaN'::float8, 'Infinity')", "t"},
    {"=('-0'::float8, 0)", "t"},
    {"<('Z', 'a')", "t"},
    {"=('1 day'::interval, '24 hours')", "t"},
    {"<('2026-01-01'::date, '2026-01-01 00:00:01'::timestamp)", "t"},
    {"=(1, 'a'::text)", "ERROR 42883"},
    {"=('1'::json, '1')", "ERROR 42883"},
    {"in(2, 3, 1, 2)", "t"},
    {"in(2, 1, 3)", "f"},
    {"in(2, 1, null)", "NULL"},
    {"in(2, null, 2.0)", "t"},
    {"in(null, 1)", "NULL"},
    {"is_distinct_from(null, null)", "f"},
    {"is_distinct_from(1, null)", "t"},
    {"nullif(1, 1)", "NULL"},
    {"nullif(1, null)", "1"},
    {"greatest(1, null, 2.5)", "2.5"},
    {"least('b', 'a', null)", "a"},
    /* Casts */
    {"2.5::int", "3"},
    {"2.5::float8::int", "2"},
    {"32768::int2", "ERROR 22003"},
    {"'NaN'::float8::int8", "ERROR 22003"},
    {"'9223372036854775807'::float8::int8", "ERROR 22003"},
    {"1.005::numeric(5,2)", "1.01"},
    {"999.995::numeric(5,2)", "ERROR 22003"},
    {"1::numeric(5,2)", "1.00"},
    {"0.1::float4::numeric", "0.1"},
    {"'1e39'::float8::float4", "ERROR 22003"},
    {"'café'::text::varchar(3)", "caf"},
    {"12345::varchar(2)", "12"},
    {"'t'::bool::text", "true"},
    {"2::bool", "t"},
    {"'2026-01-01'::date::int", "ERROR 42846"},
    {"'1969-12-31 23:59:59'::timestamp::date", "1969-12-31"},
    {"'2026-01-01 10:00:00.5'::timestamp::timestamp(0)", "2026-01-01 10:00:01"},
    {"'25:00'::interval::time", "01:00:00"},
    {"Asia/Kolkata: '2026-01-01 20:00Z'::timestamptz::date", "2026-01-02"},
    {"Asia/Kolkata: '2026-01-01'::date::timestamptz", "2026-01-01 00:00:00+05:30"},
    /* Text */
    {"length('é😀')", "2"},
    {"upper('straße é')", "STRAßE É"},
    {"initcap('éa bC-d1e')", "Éa Bc-D1e"},
    {"substring('abcdé', 0, 3)", "ab"},
    {"substring('abcdé', 4)", "dé"},
    {"substring('abc', 1, -1)", "ERROR 22011"},
    {"left('abé', -1)", "ab"},
    {"right('éab', -1)", "ab"},
    {"position('b', 'éab')", "3"},
    {"overlay('abcdef', 'é', 2, 3)", "aéef"},
    {"btrim('éxaéx', 'xé')", "a"},
    {"lpad('a', 4, 'éx')", "éxéa"},
    {"rpad('abc', 2)", "ab"},
    {"replace('aaa', 'aa', 'b')", "ba"},
    {"replace('abc', '', 'x')", "abc"},
    {"translate('abca', 'aab', 'éx')", "écé"},
    {"split_part('a,b,c', ',', -1)", "c"},
    {"split_part('a,b,c', ',', 4)", ""},
    {"concat('a', null, 1.50, 't'::bool)", "a1.50t"},
    {"concat_ws(',', null, 'a', '', 2)", "a,,2"},
    {"||('a', 't'::bool)", "atrue"},
    {"||('a', null)", "NULL"},
    {"repeat('ab', -1)", ""},
    {"reverse('aé😀')", "😀éa"},
    {"chr(55296)", "ERROR 54000"},
    {"md5('')", "d41d8cd98f00b204e9800998ecf8427e"},
    {"encode('\\x00ff5c'::bytea, 'escape')", "\\000\\377\\\\"},
    {"decode('YW Jj ZA==', 'base64')", "\\x61626364"},
    {"decode('YWJ', 'base64')", "ERROR 22023"},
    {"like('abcabd', '%ab_')", "t"},
    {"like('aéc', 'a_c')", "t"},
    {"like('ab', 'ab%b')", "f"},
    {"like('xaéby', '%a_b%')", "t"},
    {"like('a%', 'a\\%')", "t"},
    {"like('ab', 'a!%', '!')", "f"},
    {"like('ab', 'a\\')", "ERROR 22025"},
    {"ilike('CAFÉ', '%é')", "t"},
    {"~*('ÉA', '^éa$')", "t"},
    {"~('a', '(')", "ERROR 2201B"},
    {"regexp_replace('abab', '(a)(x)?', '\\1\\2$\\&')", "a$abab"},
    {"regexp_replace('aé', '', '-', 'g')", "-a-é-"},
    {"substring('id=42', '=([0-9])')", "4"},
    /* Times */
    {"+('2024-01-31'::date, '1 month'::interval)", "2024-02-29 00:00:00"},
    {"-('2024-03-31 10:00'::timestamp, '1 year 1 mon 1 day 1 hour'::interval)",
     "2023-02-27 09:00:00"},
    {"+('2026-01-01'::date, '1')", "ERROR 42725"},
    {"-('2026-01-01'::date, '2025-01-01'::date)", "365"},
    {"-('2026-01-01'::timestamp, '2026-01-02 01:00')", "-1 days -01:00:00"},
    {"+('23:00'::time, '2 hours'::interval)", "01:00:00"},
    {"/('1 mon 1 day'::interval, 7)", "4 days 10:17:08.546743"},
    {"*(0.3, '1 year'::interval)", "3 mons 18 days"},
    {"America/New_York: +('2026-03-07 12:00'::timestamptz, '1 day'::interval)",
     "2026-03-08 12:00:00-04"},
    {"America/New_York: +('2026-03-07 12:00'::timestamptz, '24 hours'::interval)",
     "2026-03-08 13:00:00-04"},
    {"America/New_York: date_trunc('hour', '2026-11-01 05:30Z'::timestamptz)",
     "2026-11-01 01:00:00-04"},
    {"America/St_Johns: extract('timezone_minute', '2026-01-01'::timestamptz)", "-30"},
    {"timezone('CET', '2026-07-01 12:00Z'::timestamptz)", "2026-07-01 13:00:00"},
    {"timezone('Mars', '2026-07-01 12:00'::timestamp)", "ERROR 22023"},
    {"extract('second', '2026-01-01 10:00:02.5'::timestamp)", "2.500000"},
    {"extract('milliseconds', '2026-01-01 10:00:02.5'::timestamp)", "2500.000"},
    {"extract('epoch', '1 year 1 mon'::interval)", "34149600.000000"},
    {"extract('week', '2027-01-03'::date)", "53"},
    {"extract('hour', '2027-01-03'::date)", "ERROR 0A000"},
    {"extract('moon', '2027-01-03'::date)", "ERROR 22023"},
    {"date_trunc('week', '2026-01-01 10:00'::timestamp)", "2025-12-29 00:00:00"},
    {"date_trunc('century', '2000-06-01'::timestamp)", "1901-01-01 00:00:00"},
    {"date_bin('15 min', '1969-12-31 23:50'::timestamp, '2000-01-01 00:01'::timestamp)",
     "1969-12-31 23:46:00"},
    {"to_timestamp('1.5')", "1970-01-01 00:00:01.5+00"},
    {"make_date(2026, 2, 29)", "ERROR 22008"},
    {"to_char('2026-03-09 19:05:01.25'::timestamp, 'FMDay, MON DD \"at\" HH12:MI am MS')",
     "Monday, MAR 09 at 07:05 pm 250"},
    {"to_timestamp('20260309 7:05 PM -05:30', 'YYYYMMDD HH12:MI AM TZH:TZM')",
     "2026-03-10 00:35:00+00"},
    {"to_date('2026-02-30', 'YYYY-MM-DD')", "ERROR 22008"},
};

/* What PostgreSQL lacks, or does otherwise. */
static const Case own_cases[] = {
    {"+(127::tinyint, 1::tinyint)", "ERROR 22003"},
    {"+(repeat('9', 38)::decimal, 1)", "ERROR 22003"},
    {"+(repeat('9', 37)::decimal, 0.96)", "10000000000000000000000000000000000000"},
    {"/('1e-38'::decimal, 2)", "0.00000000000000000000000000000000000001"},
    {"round(1.5, '-9223372036854775808')", "0"},
    {"round(2.675::double, 2)", "2.68"},
    {"'NaN'::double::decimal", "ERROR 0A000"},
    {"log(10, 1000)", "3"},
    {"substring('abc', '-9223372036854775808', '9223372036854775807')", ""},
    {"split_index('a,b', ',', 1)", "b"},
    {"split_index('a,b', ',', 2)", "NULL"},
    {"split_index('a,b', ',', -1)", "NULL"},
    {"repeat('ab', '9223372036854775807')", "ERROR 54000"},
    {"lpad('a', 100000000)", "ERROR 54000"},
    {"left(sha256('abc'::varchar), 8)", "ba7816bf"},
    {"regexp_extract('a=1&b=2&', '=(.*?)&', 1)", "1"},
    {"regexp_extract('a', 'b')", "NULL"},
    {"regexp_extract('a', 'a', 1)", "ERROR 22023"},
    {"length(regexp_replace(repeat('a', 1000), 'a', repeat('b', 20), 'g'))", "20000"},
    {"~(||(repeat('a', 60), '!'), '^(a|aa)+$')", "ERROR 54001"},
    {"like(repeat('a', 5000), ||(repeat('%a', 500), '%b'))", "f"},
    {"+('9999-12-31'::date, 1)", "ERROR 22008"},
    {"+('2026-01-01'::timestamp, '2000000000 mons'::interval)", "ERROR 22008"},
    {"extract('millisecond', '2026-01-01 10:00:02.5'::timestamp)", "500"},
    {"window_floor('1969-12-31 23:59:59'::timestamp, 60000000)", "1969-12-31 23:59:00"},
    {"epoch_ms_to_timestamp('9223372036854775807')", "ERROR 22008"},
    {"to_timestamp_ltz(-1, 9)", "1969-12-31 23:59:59.999999+00"},
    {"timestampadd('month', 1, '2026-01-31'::date)", "2026-02-28 00:00:00"},
    {"timestampdiff('month', '2026-03-15'::timestamp, '2026-01-16'::timestamp)", "-1"},
    {"date_format('2026-03-09 19:05:01.25'::timestamp, 'EEE d MMMM yy, h a ''T'' ss.SSS X')",
     "Mon 9 March 26, 7 PM T 01.250 Z"},
    {"date_format('2026-03-09'::timestamp, 'YYYY')", "ERROR 0A000"},
    {"to_timestamp('2026-03-09 19:05:01', 'yyyy-MM-dd HH:mm:ss')", "2026-03-09 19:05:01+00"},
    {"to_timestamp_ltz('2026-03-09T19:05+0100', 'yyyy-MM-dd''T''HH:mmZ')",
     "2026-03-09 18:05:00+00"},
    {"Asia/Tokyo: unix_timestamp('1970-01-01 09:00:01.5')", "1"},
    {"Asia/Tokyo: from_unixtime(0)", "1970-01-01 09:00:00"},
    {"America/Denver: current_date()", "2025-12-31"},
};

static void check_cases(const Case *cases, size_t count)
{
    Arena arena = {0};
    for (const Case *test = cases; test < cases + count; test++) {
        TypeId type;
        const char *found = calculate(test->expression, &type, &arena);
        ck_assert_msg(strcmp(found, test->expected) == 0, "%s gave %s, not %s", test->expression,
                      found, test->expected);
    }
    arena_deinit(&arena);
}

START_TEST(answers_match_postgres)
{
    check_cases(shared_cases, LENGTH_OF(shared_cases));
}

START_TEST(own_functions_and_limits_hold)
{
    check_cases(own_cases, LENGTH_OF(own_cases));
}

/* Steps keep what they derived from one row for the next, which must not show. */
START_TEST(each_row_gets_its_own_pattern_and_time)
{
    Arena arena = {0};
    Error err;
    int64_t times[] = {0, 1, US_PER_DAY, US_PER_DAY, -1};
    Slice patterns[] = {slice_of("dd"), slice_of("dd"), slice_of("dd"), slice_of("yy"),
                        slice_of("d")};
    const char *const expected[][5] = {{"01", "01", "02", "70", "31"},
                                       {"01", "01", "02", "02", "31"}};
    TypeId types[] = {TYPE_TIMESTAMP, TYPE_VARCHAR}, result;
    const ScalarFunction *function = function_resolve("date_format", types, 2, &result, &err);
    Vector args[] = {{types[0], false, times}, {types[1], _i == 1, patterns}};
    Call call = {args, 2, LENGTH_OF(times), {result}, &(FunctionContext){0}, &arena};
    Vector out = vector_create(result, call.count, &arena);
    ASSERT_OK(function->kernel(&call, &out, &err));
    for (uint32_t row = 0; row < call.count; row++)
        ck_assert_str_eq(arena_text(&arena, vector_get(&out, row).bytes), expected[_i][row]);
    arena_deinit(&arena);
}

START_TEST(casts_need_their_context)
{
    Error err;
    const ScalarFunction *function;
    Type integer = {TYPE_INTEGER}, bigint = {TYPE_BIGINT}, text = {TYPE_VARCHAR};
    ASSERT_OK(cast_resolve(integer, bigint, CAST_IMPLICIT, &function, &err));
    ck_assert_ptr_null(function);
    ASSERT_FAILS(cast_resolve(bigint, integer, CAST_IMPLICIT, &function, &err), "42804");
    ASSERT_OK(cast_resolve(bigint, text, CAST_ASSIGNMENT, &function, &err));
    ASSERT_FAILS(cast_resolve(text, bigint, CAST_ASSIGNMENT, &function, &err), "42804");
    TypeId common;
    ck_assert(cast_common_type(TYPE_DECIMAL, TYPE_BIGINT, &common) && common == TYPE_DECIMAL);
    ck_assert(!cast_common_type(TYPE_VARCHAR, TYPE_BIGINT, &common));
}

START_TEST(a_mistyped_name_gets_a_suggestion)
{
    Error err;
    TypeId arg = TYPE_VARCHAR, result;
    ASSERT_FAILS(function_resolve("lenght", &arg, 1, &result, &err), "42883");
    ck_assert_str_eq(err.message, "function lenght(character varying) does not exist");
    ck_assert_str_eq(err.hint, "did you mean \"length\"?");
}

void add_scalar_tests(TCase *tests)
{
    tcase_add_test(tests, answers_match_postgres);
    tcase_add_test(tests, own_functions_and_limits_hold);
    tcase_add_loop_test(tests, each_row_gets_its_own_pattern_and_time, 0, 2);
    tcase_add_test(tests, casts_need_their_context);
    tcase_add_test(tests, a_mistyped_name_gets_a_suggestion);
}
