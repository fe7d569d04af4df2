#include "base/buffer.h"
#include "tests/sql/fixture.h"

#define MINUTES " FROM TUMBLE(clicks, SIZE 1 MINUTE) "
#define FLOOR "window_floor(event_time, 60000000)"

static const char *const shapes[][2] = {
    {"SELECT * FROM clicks", "Scan stream clicks: ts, page, ms"},
    {"SELECT count(*) FROM clicks EMIT SNAPSHOT",
     "Aggregate: count(*) < Scan stream clicks; up to its present end"},
    {"SELECT page, count(*) AS n FROM clicks GROUP BY 1 LIMIT 3",
     "Take LIMIT 3 < Project: _op, page, n < Net changes by page < Aggregate by page: count(*) < "
     "Scan stream clicks: page"},
    {"SELECT name FROM users WHERE age > 1",
     "Project: _op, name < Net changes < Project: name < Filter: (age > 1) < Upsert by id < "
     "Scan changelog users: name, id, age"},
    {"SELECT n FROM pages WHERE 'a' = page AND n > 1",
     "Project: n < Filter: (('a' = page) AND (n > 1)) < Scan view pages: page, n; look up page = "
     "'a'"},
    {"SELECT page FROM pages WHERE page = 'a' OR n > 1 ORDER BY n DESC NULLS LAST OFFSET 1",
     "Project: page < Sort by n DESC NULLS LAST OFFSET 1 < Filter: ((page = 'a') OR (n > 1)) < "
     "Scan view pages: page, n"},
    {"WITH t (p, n, m) AS (SELECT page, count(*), max(ms) FROM clicks GROUP BY page) "
     "SELECT n FROM t WHERE p <> 'a' AND n > 1 EMIT SNAPSHOT",
     "Project: count AS n < Filter: (count > 1) < Aggregate by page: count(*) < "
     "Filter: (page <> 'a') < Scan stream clicks: page; up to its present end"},
    {"SELECT count(*) FROM pages HAVING false",
     "Filter: false < Aggregate: count(*) < Scan view pages"},
    {"SELECT * FROM (SELECT n FROM pages LIMIT 1) t WHERE n > 1",
     "Filter: (n > 1) < Take LIMIT 1 < Scan view pages: n"},
    {"SELECT r + r AS s FROM (SELECT random() AS r) t WHERE r > r",
     "Project: (r + r) AS s < Filter: (r > r) < Project: random() AS r < Values: 1 row"},
    {"SELECT min(n) a, min(n) b, count(DISTINCT n) c FROM pages",
     "Project: min AS a, min AS b, count AS c < Aggregate: min(n), count(DISTINCT n) < "
     "Scan view pages: n"},
    {"SELECT window_start, count(*)" MINUTES "GROUP BY window_start",
     "Project: window_start, count < Final window aggregate by window_start, window_end: count(*) "
     "< "
     "Project: " FLOOR " AS window_start, (" FLOOR " + '00:01:00') AS window_end < "
     "Scan stream clicks: event time"},
    {"SELECT DISTINCT i % 2 AS odd FROM generate_series(1, 9) i",
     "Aggregate by odd < Project: (i % 2) AS odd < Series from 1 to 9 by 1"},
    {"SELECT owner FROM deltastream.sys.stores", "Scan system relation stores: owner"},
    {"SELECT name FROM sys.dead_letters", "Scan stream dead_letters: name; up to its present end"},
    {"SELECT ms FROM clicks WITH ('ending.position' = 'latest') ORDER BY 1",
     "Sort by ms < Scan stream clicks: ms; up to its present end"},
    {"CREATE MATERIALIZED VIEW v AS SELECT ms FROM clicks",
     "Materialize in order < Scan stream clicks: ms"},
    {"CREATE MATERIALIZED VIEW v AS SELECT n FROM pages", "Materialize < Scan view pages: n"},
    {"CREATE STREAM s AS SELECT ms FROM clicks", "Scan stream clicks: ms, event time"},
    {"CREATE STREAM hole AS SELECT count(*) FROM clicks",
     "Aggregate: count(*) < Scan stream clicks"},
    {"CREATE CHANGELOG c AS SELECT page FROM pages", "Materialize by page < Scan view pages: page"},
    {"INSERT INTO users (id, age) SELECT id, count(*) FROM events GROUP BY id",
     "Net changes by id < Project: NULL AS name, id AS id, count::INTEGER AS age < "
     "Aggregate by id: count(*) < Scan stream events: id"},
    {"INSERT INTO clicks (ms) SELECT n FROM pages",
     "Project: NULL AS ts, NULL AS page, n AS ms < Scan view pages: n"},
};

START_TEST(gives_each_target_its_shape)
{
    for (size_t i = 0; i < LENGTH_OF(shapes); i++)
        ck_assert_str_eq(shape_of(must_plan(shapes[i][0])), shapes[i][1]);
}
END_TEST

START_TEST(knows_what_is_continuous)
{
    ck_assert(must_plan("SELECT * FROM (SELECT ms FROM clicks) t")->continuous);
    ck_assert(must_plan("SELECT * FROM pages EMIT CHANGES")->continuous);
    ck_assert(must_plan("INSERT INTO clicks SELECT * FROM clicks")->continuous);
    ck_assert(!must_plan("WITH clicks AS (SELECT 1) SELECT * FROM clicks")->continuous);
    ck_assert(!must_plan("SELECT * FROM users EMIT SNAPSHOT")->continuous);
}
END_TEST

START_TEST(windows_update_only_in_views)
{
    must_plan("CREATE MATERIALIZED VIEW v AS SELECT window_end, page, count(*)" MINUTES
              "GROUP BY window_start, window_end, page");
    ck_assert(!created.append_only && created.keyed && created.key_count == 2);
    must_plan("CREATE MATERIALIZED VIEW v AS SELECT window_start" MINUTES "GROUP BY 1 EMIT FINAL");
    ck_assert(created.append_only && created.keyed && !created.keeps_order);
    const Plan *plan = must_plan("SELECT window_end" MINUTES "GROUP BY 1 EMIT CHANGES");
    ck_assert_str_eq(plan->columns[0].name, "_op");
}
END_TEST

START_TEST(passes_time_on)
{
    static const struct {
        const char *sql;
        int time_column, stamp_column, op_column;
        bool passes_watermark;
    } cases[] = {
        {"CREATE STREAM s AS SELECT page, ts AS seen FROM clicks", 1, 2, -1, true},
        {"CREATE STREAM s AS SELECT * FROM (SELECT page FROM clicks) t", -1, 1, -1, true},
        {"CREATE STREAM s WITH ('timestamp' = 'ms') AS SELECT ms, ts FROM clicks", 0, 2, -1, false},
        {"CREATE STREAM s AS SELECT at FROM events WITH ('timestamp' = 'at')", 0, 1, -1, true},
        {"CREATE STREAM s AS SELECT count(*)" MINUTES "GROUP BY window_end", -1, 1, -1, true},
        {"CREATE STREAM s AS SELECT window_time" MINUTES "GROUP BY 1", 0, 1, -1, true},
        {"CREATE CHANGELOG c AS SELECT id FROM users", -1, -1, 1, false},
        {"CREATE CHANGELOG c WITH ('timestamp' = 'seen') AS SELECT * FROM pages", 2, 4, 3, false},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        const Plan *plan = must_plan(cases[i].sql);
        ck_assert_msg(created_time_column == cases[i].time_column &&
                          plan->stamp_column == cases[i].stamp_column &&
                          plan->op_column == cases[i].op_column &&
                          plan->passes_watermark == cases[i].passes_watermark,
                      "%s", cases[i].sql);
    }
}
END_TEST

START_TEST(source_properties_in_from_win)
{
    const Plan *plan = must_plan(
        "SELECT 1 FROM TUMBLE(clicks, INTERVAL '1 day') w WITH ('timestamp' = 'ms', "
        "'starting.position' = 'timestamp', 'starting.position.timestamp' = '1970-01-01 00:00:02', "
        "'source.allow.latency.millis' = 5) QUERY WITH ('source.idle.advance' = true)");
    const ScanPlan *scan = plan_scans(plan, context.arena).items[0];
    ck_assert_int_eq(scan->time_column, 2);
    ck_assert_int_eq(scan->options.start_at, 2000000);
    ck_assert_int_eq(scan->options.allowed_latency_us, 5000);
    ck_assert(scan->options.idle_advance);
}
END_TEST

static const char *aggregate_identity(const char *sql)
{
    const PlanNode *node = must_plan(sql)->root;
    while (node->kind != PLAN_AGGREGATE)
        node = node->input;
    return node->identity;
}

START_TEST(names_state_by_meaning)
{
    const char *plain = aggregate_identity("SELECT page, max(ms) FROM clicks GROUP BY page");
    ck_assert_str_eq(plain,
                     aggregate_identity("SELECT max(b), a FROM (SELECT ms b, ts, page a FROM "
                                        "clicks) t GROUP BY a"));
    ck_assert_str_ne(plain, aggregate_identity("SELECT page, min(ms) FROM clicks GROUP BY page"));
    ck_assert_str_ne(plain, aggregate_identity("SELECT page, max(ms + 1) FROM clicks GROUP BY 1"));
    /* Checkpoints hold these names. */
    ck_assert_str_eq(plain, "aggregate-a40b317f5d85a1be");
}
END_TEST

static const JoinPlan *join_in(const Plan *plan)
{
    const PlanNode *node = plan->root;
    while (node->kind != PLAN_JOIN)
        node = node->input;
    return &node->join;
}

START_TEST(takes_the_nearest_ttl)
{
    QueryEntry query = {
        .name = "q", .database = "millrace", .schema = "public", .time_zone = "UTC"};
    query.sql = "CREATE STREAM pairs AS SELECT page FROM clicks WITH ('flink.sql.state.ttl' = "
                "'2 Minutes') JOIN events ON ms = at QUERY WITH ('state.ttl.millis' = 5)";
    const Plan *plan = create_as(query.sql);
    ck_assert_int_eq(join_in(plan)->ttl_us[0], 120000000);
    ck_assert_int_eq(join_in(plan)->ttl_us[1], 5000);
    ck_assert_uint_eq(plan_scans(plan, context.arena).count, 2);

    query.sink_id = resolve_relation(&context, &(Name){.name = "pairs"}, &err)->id;
    properties_set(&query.properties, context.arena, "state.ttl.millis", "7");
    ASSERT_OK(plan = plan_stored_query(context.snapshot, &query, false, context.arena, &err));
    ck_assert_int_eq(join_in(plan)->ttl_us[1], 7000);
}
END_TEST

START_TEST(narrows_scans_to_an_index)
{
    static const char *const cases[][2] = {
        {"n = 3 AND seen < '2031-01-01'", " at 3 to '2031-01-01 00:00:00'"},
        {"2 < n AND seen IS NULL", " from 2"},
        {"n BETWEEN 1 AND $1", " from 1 to $1"},
        {"seen < '2031-01-01'", NULL},
        {"n < 2.5", NULL},
        {"n = 1 OR n = 2", NULL},
        {"n = 1 AND page = 'a'", NULL},
        {"n = 1 EMIT CHANGES", NULL},
    };
    create_index("pages", (int[]){1, 2}, 2);
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        const Plan *plan =
            must_plan(arena_printf(context.arena, "SELECT n FROM pages WHERE %s", cases[i][0]));
        const IndexRange *range = plan_scans(plan, context.arena).items[0]->range;
        ck_assert_msg(cases[i][1] == NULL ? range == NULL
                                          : strstr(shape_of(plan), cases[i][1]) != NULL,
                      "%s", shape_of(plan));
    }
}
END_TEST

START_TEST(gives_old_and_new_rows)
{
    const Statement *update =
        parse_one("UPDATE users SET age = $1 WHERE id = $3 RETURNING age + $2::float8 AS next");
    const Relation *users = resolve_relation(&context, &update->name, &err);
    const WritePlan *write;
    ASSERT_OK(write = plan_modification(&context, update, users, false, &err));
    ck_assert(!write->plan->continuous && write->plan->column_count == 6);
    ck_assert_int_eq(write->plan->parameter_types[0].id, TYPE_INTEGER);
    ck_assert_int_eq(write->plan->parameter_types[1].id, TYPE_DOUBLE);
    ck_assert_str_eq(write->returning_columns[0].name, "next");
}
END_TEST

START_TEST(plans_a_stored_query_the_same)
{
    QueryEntry query = {
        .name = "q", .database = "millrace", .schema = "public", .time_zone = "UTC"};
    query.sql = "CREATE CHANGELOG totals AS SELECT window_time, page, sum(ms)" MINUTES
                "GROUP BY 1, 2 EMIT CHANGES";
    const Plan *first = create_as(query.sql), *again;
    query.sink_id = resolve_relation(&context, &(Name){.name = "totals"}, &err)->id;
    ASSERT_OK(again = plan_stored_query(context.snapshot, &query, false, context.arena, &err));
    ck_assert_str_eq(shape_of(again), shape_of(first));
    ck_assert_str_eq(again->root->input->identity, first->root->input->identity);
    query.sql = "CREATE STREAM totals AS SELECT 1 FROM clicks";
    ASSERT_FAILS(plan_stored_query(context.snapshot, &query, false, context.arena, &err), "55000");
}
END_TEST

static const Refusal refusals[] = {
    {"SELECT * FROM clicks ORDER BY ?ms", "0A000", "EMIT SNAPSHOT"},
    {"SELECT * FROM (SELECT * FROM users ?EMIT CHANGES) t", "42601", "whole statement"},
    {"SELECT count(*) FROM clicks ?EMIT FINAL", "42P17", "TUMBLE"},
    {"SELECT * FROM ?sys.stores EMIT CHANGES", "0A000", "sys"},
    {"SELECT * FROM TUMBLE(?pages, SIZE 1 DAY)", "42P17", "'timestamp'"},
    {"SELECT count(*) FROM users WHERE ?random() > 0.5", "0A000", "updated or deleted"},
    {"CREATE MATERIALIZED VIEW v AS SELECT ?now() FROM pages", "0A000", "over a view"},
    {"CREATE MATERIALIZED VIEW v AS SELECT 1", "0A000", "reads no stream"},
    {"CREATE MATERIALIZED VIEW v AS SELECT ms, ms FROM clicks", "42701", "more than once"},
    {"CREATE STREAM s AS SELECT ?$1 FROM clicks", "42P02", "persistent"},
    {"CREATE STREAM s AS SELECT * FROM clicks ?EMIT SNAPSHOT", "0A000", "INSERT INTO"},
    {"CREATE STREAM s AS SELECT * FROM users", "42P17", "CREATE CHANGELOG AS"},
    {"CREATE CHANGELOG c AS SELECT * FROM clicks", "42P17", "CREATE STREAM AS"},
    {"CREATE CHANGELOG c AS SELECT name FROM users", "42P17", "MATERIALIZED VIEW"},
    {"CREATE STREAM s AS SELECT window_end FROM TUMBLE(pages, SIZE 1 DAY) "
     "WITH ('timestamp' = 'seen') GROUP BY 1",
     "0A000", "EMIT CHANGES"},
    {"INSERT INTO users SELECT page, count(*) FROM clicks GROUP BY page", "42P17", "another key"},
};

START_TEST(refuses_what_a_target_cannot_take)
{
    for (size_t i = 0; i < LENGTH_OF(refusals); i++)
        check_refusal(&refusals[i]);
}
END_TEST

/* With spaces between the words that may be mangled. */
static const char *const rich_statements[] = {
    "SELECT page , id FROM clicks c LEFT JOIN events e WITHIN 1 MINUTE ON ms = id",
    "SELECT * FROM pages FULL JOIN ( SELECT name AS page FROM users ) u USING ( page ) EMIT "
    "SNAPSHOT",
    "SELECT page , tag FROM clicks , UNNEST ( ARRAY [ page , 'a' ] ) WITH ORDINALITY t ( tag , n )",
    "SELECT n FROM pages p WHERE ( page , n ) NOT IN ( SELECT name , id FROM users WHERE age > p.n "
    ")",
    "( SELECT n FROM pages UNION ALL SELECT 1 ) EXCEPT SELECT ( SELECT max ( n ) FROM pages ) "
    "ORDER BY 1",
    "SELECT DISTINCT ON ( page ) page , GROUPING ( n ) , sum ( n ) FROM pages GROUP BY page , "
    "ROLLUP ( n , seen )",
    "SELECT sum ( n ) OVER ( w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW ) , rank ( ) OVER w FROM "
    "pages WINDOW w AS ( PARTITION BY page ORDER BY n )",
    "SELECT page , count ( * ) FROM SESSION ( clicks , GAP 1 MINUTE , PARTITION BY page ) GROUP BY "
    "page , window_end",
    "SELECT * FROM clicks MATCH_RECOGNIZE ( PARTITION BY page ORDER BY ts MEASURES LAST ( b.ms ) "
    "AS m PATTERN ( a b + ? ) DEFINE b AS ms > PREV ( ms ) )",
    "SELECT STRUCT ( a := n , b := MAP [ page , n ] ) -> b [ 'k' ] , ROW ( n , 1 ) < ( 1 , 2 ) , n "
    "= ANY ( '{1}' :: int [ ] ) FROM pages",
    "UPDATE users u SET age = DEFAULT , name = page FROM pages WHERE n = u.id RETURNING * , age + "
    "1",
    "INSERT INTO users VALUES ( 'a' , ( SELECT 1 ) , DEFAULT ) , ( NULL , 2 , TRY_CAST ( 'x' AS "
    "INT ) )",
};

static const char *sample(size_t index)
{
    index %= LENGTH_OF(shapes) + LENGTH_OF(rich_statements);
    return index < LENGTH_OF(shapes) ? shapes[index][0]
                                     : rich_statements[index - LENGTH_OF(shapes)];
}

static Slice random_word(uint64_t *seed)
{
    const char *sql = sample(test_random(seed, INT32_MAX));
    const char *word = sql + test_random(seed, strlen(sql));
    while (word > sql && word[-1] != ' ')
        word--;
    return (Slice){word, strcspn(word, " ")};
}

/* Each mangled statement gets an error or a sound plan. */
START_TEST(survives_mangled_statements)
{
    uint64_t seed = 20260101;
    int planned = 0;
    Buffer sql = {0};
    for (size_t i = 0; i < LENGTH_OF(rich_statements); i++)
        must_plan(rich_statements[i]);
    for (int round = 0; round < 20000; round++) {
        ArenaMark mark = arena_mark(context.arena);
        sql.length = 0;
        for (const char *rest = sample((size_t)round); *rest != '\0';) {
            Slice word = {rest, strcspn(rest, " ")};
            rest += word.length + (rest[word.length] == ' ');
            uint64_t change = test_random(&seed, 40);
            if (change < 2)
                buffer_append_slice(&sql, random_word(&seed));
            if (change != 0 && change != 2)
                buffer_printf(&sql, " %.*s", SLICE_PRINTF(word));
            buffer_append_byte(&sql, ' ');
        }
        const Plan *plan = try_plan(buffer_text(&sql));
        planned += plan != NULL && shape_of(plan)[0] != '\0';
        arena_rewind(context.arena, mark);
    }
    buffer_deinit(&sql);
    ck_assert_int_gt(planned, 2000);
}
END_TEST

TCase *planner_tests(void)
{
    TCase *tests = fixture_case("planner");
    tcase_add_test(tests, gives_each_target_its_shape);
    tcase_add_test(tests, knows_what_is_continuous);
    tcase_add_test(tests, windows_update_only_in_views);
    tcase_add_test(tests, passes_time_on);
    tcase_add_test(tests, source_properties_in_from_win);
    tcase_add_test(tests, names_state_by_meaning);
    tcase_add_test(tests, takes_the_nearest_ttl);
    tcase_add_test(tests, narrows_scans_to_an_index);
    tcase_add_test(tests, gives_old_and_new_rows);
    tcase_add_test(tests, plans_a_stored_query_the_same);
    tcase_add_test(tests, refuses_what_a_target_cannot_take);
    tcase_add_test(tests, survives_mangled_statements);
    return tests;
}
