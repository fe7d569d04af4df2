#include "tests/sql/fixture.h"

/* An expression over `clicks`; then its column's name and type, and how it was bound. */
static const char *const expressions[][2] = {
    {"1 + 2 * -3", "?column? integer (1 + (2 * -3))"},
    {"-9223372036854775808", "?column? bigint -9223372036854775808"},
    {"1.50", "?column? numeric 1.50"},
    {"1e300", "?column? double precision 1e+300"},
    {"NOT ms = 1 OR ms IS NOT NULL AND true",
     "?column? boolean (not((ms = 1)) OR (not(is_null(ms)) AND true))"},
    {"ms NOT BETWEEN 1 AND '2' AND true",
     "?column? boolean (not(((ms >= 1) AND (ms <= 2))) AND true)"},
    {"ms > 1 IS NOT FALSE", "?column? boolean not(coalesce(not((ms > 1)), false))"},
    {"ms IN (1, '2')", "?column? boolean in(ms, 1, 2)"},
    {"page NOT ILIKE 'a' ESCAPE '!'", "?column? boolean not(ilike(page, 'a', '!'))"},
    {"CASE ms WHEN 1 THEN 2 WHEN 3 THEN ms END",
     "case bigint CASE WHEN (ms = 1) THEN 2 WHEN (ms = 3) THEN ms END"},
    {"if(ms > 0, NULL, ms)", "if bigint CASE WHEN (ms > 0) THEN NULL ELSE ms END"},
    {"ifnull(ms, 0)", "ifnull bigint coalesce(ms, 0)"},
    {"public.clicks.ms::pg_catalog.int2", "ms smallint ms::SMALLINT"},
    {"DATE '2026-01-02'", "date date '2026-01-02'"},
    {"INTERVAL '90' MINUTE", "interval interval '01:30:00'"},
    {"position('a' IN page)", "position integer position('a', page)"},
    {"length(trim(LEADING 'x' FROM substring(page FOR 2)))",
     "length integer length(ltrim(substring(page, 1, 2), 'x'))"},
    {"ts AT TIME ZONE 'UTC'", "timezone timestamp with time zone timezone('UTC', ts)"},
    {"current_timestamp", "current_timestamp timestamp with time zone now()"},
    {"timestampdiff(SECOND, ts, ts)", "timestampdiff bigint timestampdiff('second', ts, ts)"},
    {"rowtime()", "rowtime bigint (record_time / 1000)"},
};

START_TEST(binds_expressions)
{
    for (size_t i = 0; i < LENGTH_OF(expressions); i++) {
        const Plan *plan =
            must_plan(arena_printf(context.arena, "SELECT %s FROM clicks", expressions[i][0]));
        const char *bound = shape_of(plan) + strlen("Project: ");
        ck_assert_str_eq(arena_printf(context.arena, "%s %s %.*s", plan->columns[0].name,
                                      type_infos[plan->columns[0].type.id].postgres_name,
                                      (int)(strstr(bound, " AS ") - bound), bound),
                         expressions[i][1]);
    }
}
END_TEST

START_TEST(infers_parameter_types)
{
    static const struct {
        const char *sql;
        TypeId types[4];
    } cases[] = {
        {"INSERT INTO clicks (ms, ts) VALUES ($1, $3)",
         {TYPE_BIGINT, TYPE_VARCHAR, TYPE_TIMESTAMP}},
        {"INSERT INTO events SELECT $1, $2", {TYPE_INTEGER, TYPE_BIGINT}},
        {"SELECT $1, $2::date FROM pages WHERE n > $3 LIMIT $4",
         {TYPE_VARCHAR, TYPE_DATE, TYPE_BIGINT, TYPE_BIGINT}},
        {"SELECT 1 FROM clicks WHERE ts BETWEEN $1 AND $2 AND $3",
         {TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_BOOLEAN}},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        const Plan *plan = must_plan(cases[i].sql);
        for (int j = 0; j < 4; j++)
            ck_assert_int_eq(j < plan->parameter_count ? plan->parameter_types[j].id : TYPE_UNKNOWN,
                             cases[i].types[j]);
    }
    context.declared_types = (const TypeId[]){TYPE_SMALLINT};
    context.declared_count = 1;
    ck_assert_int_eq(must_plan("SELECT $1")->columns[0].type.id, TYPE_SMALLINT);
}
END_TEST

START_TEST(shares_equal_expressions)
{
    const Expr *const *made =
        must_plan("SELECT ms + 1, (ms + 1) * 2, random(), random() FROM clicks")->root->projections;
    ck_assert_ptr_eq(made[0], made[1]->args[0]);
    ck_assert_ptr_ne(made[2], made[3]);
}
END_TEST

START_TEST(fills_inserted_rows)
{
    const Plan *plan = must_plan("INSERT INTO events (note, id) VALUES ('a', 7), (DEFAULT, '8')");
    const Expr *const *cells = plan->root->values.cells;
    ck_assert(!plan->continuous && plan->root->kind == PLAN_VALUES);
    ck_assert(cells[0]->value.i64 == 7 && cells[1]->value.is_null);
    ck_assert(slice_equals(cells[2]->value.bytes, slice_of("a")));
    ck_assert(cells[3]->value.i64 == 8 && cells[5]->value.is_null);
}
END_TEST

static const Refusal refusals[] = {
    {"SELECT ?pgae FROM clicks", "42703", "\"page\""},
    {"SELECT 1 FROM ?clikcs", "42P01", "\"clicks\""},
    {"SELECT 1 FROM ?pubic.clicks", "3F000", "\"public\""},
    {"SELECT ?clicks.ms FROM clicks c", "42P01", "missing FROM-clause"},
    {"SELECT ?a FROM (SELECT 1 a, 2 a) t", "42702", "ambiguous"},
    {"SELECT ?*", "42601", "no tables"},
    {"SELECT page, ?ms FROM clicks GROUP BY page", "42803", "\"clicks.ms\""},
    {"SELECT 1 FROM clicks WHERE ?count(*) > 1", "42803", "WHERE"},
    {"SELECT sum(?max(ms)) FROM clicks", "42803", "aggregate"},
    {"SELECT count(*) FROM clicks GROUP BY ?1", "42803", "GROUP BY"},
    {"SELECT page FROM pages ORDER BY ?2", "42P10", "position 2"},
    {"SELECT DISTINCT page FROM pages ORDER BY ?n", "42P10", "DISTINCT"},
    {"SELECT 1 FROM clicks WHERE ?ms + 1", "42804", "boolean"},
    {"SELECT CASE WHEN true THEN 1 ELSE ?ts END FROM clicks", "42804", "CASE types"},
    {"SELECT ms ?+ page FROM clicks", "42883", "operator"},
    {"SELECT ms = ?'x' FROM clicks", "22P02", "\"x\""},
    {"SELECT ?lower(DISTINCT page) FROM clicks", "42809", "not an aggregate"},
    {"SELECT ?rowtime() FROM pages", "42809", "rowtime"},
    {"SELECT ?DEFAULT", "42601", "DEFAULT"},
    {"SELECT ?$0", "42P02", "$0"},
    {"VALUES (1), (?1, 2)", "42601", "same length"},
    {"WITH a AS (SELECT 1), ?a AS (SELECT 2) SELECT 3", "42712", "more than once"},
    {"INSERT INTO events (?idd) VALUES (1)", "42703", "\"id\""},
    {"INSERT INTO events (id, ?id) VALUES (1, 1)", "42701", "more than once"},
    {"INSERT INTO events (id) VALUES (1, ?2)", "42601", "more expressions"},
    {"INSERT INTO events VALUES (?true)", "42804", "column \"id\""},
    {"INSERT INTO events VALUES (1, 2, ?'long')", "22001", "too long"},
    {"INSERT INTO ?pages VALUES ('a')", "42809", "cannot insert"},
    {"SELECT 1 FROM clicks WITH (?'starting.postion' = 'latest')", "22023", "starting.position"},
    {"SELECT 1 FROM clicks WITH ('starting.position' = 'offset')", "22023", "position.offset"},
    {"SELECT 1 FROM clicks WITH ('timestamp' = 'page')", "42804", "event time"},
    {"SELECT 1 FROM TUMBLE(clicks, SIZE ?0 SECONDS)", "22023", "above zero"},
    {"SELECT 1 FROM TUMBLE(clicks, SIZE ?1 MONTH)", "22023", "weeks"},
};

START_TEST(refuses_with_a_position)
{
    for (size_t i = 0; i < LENGTH_OF(refusals); i++)
        check_refusal(&refusals[i]);
}
END_TEST

TCase *binder_tests(void)
{
    TCase *tests = fixture_case("binder");
    tcase_add_test(tests, binds_expressions);
    tcase_add_test(tests, infers_parameter_types);
    tcase_add_test(tests, shares_equal_expressions);
    tcase_add_test(tests, fills_inserted_rows);
    tcase_add_test(tests, refuses_with_a_position);
    return tests;
}
