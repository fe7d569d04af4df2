#include "base/buffer.h"
#include "tests/sql/fixture.h"

#define UUID "7c1e4b52-0a9d-4e11-8f3c-5d2b9a6e0f17"
#define TEXT(text) ((text) != NULL ? (text) : "")

/* The name is "database|schema|name"; the properties are "name=value;...". */
static const struct {
    const char *sql;
    StatementKind kind;
    const char *name, *properties;
} statements[] = {
    {"CREATE STREAM IF NOT EXISTS d.\"S\".`a``b` (x INT) WITH ('a.b' = KAFKA, 'n' = -5, 'flag')",
     STATEMENT_CREATE_RELATION, "d|S|a`b", "a.b=kafka;n=-5;flag=true;"},
    {"CREATE MATERIALIZED VIEW v WITH ('k' = TRUE) AS WITH c AS (SELECT 1) SELECT * FROM c",
     STATEMENT_CREATE_RELATION_AS, "||v", "k=true;"},
    {"CREATE SCHEMA s IN DATABASE d", STATEMENT_CREATE_SCHEMA, "d||s"},
    {"CREATE SCHEMA IF NOT EXISTS d.s", STATEMENT_CREATE_SCHEMA, "d||s"},
    {"CREATE DATABASE d", STATEMENT_CREATE_DATABASE, "||d"},
    {"CREATE STORE local WITH ('type' = FILE)", STATEMENT_CREATE_STORE, "||local", "type=file;"},
    {"DROP MATERIALIZED VIEW IF EXISTS a, b CASCADE", STATEMENT_DROP, "||a"},
    {"USE SCHEMA d.s", STATEMENT_USE, "d||s"},
    {"LIST QUERIES WITH ('all')", STATEMENT_LIST, "||", "all=true;"},
    {"SHOW MATERIALIZED VIEWS", STATEMENT_LIST, "||"},
    {"SHOW RELATIONS IN SCHEMA d.s", STATEMENT_LIST, "d||s"},
    {"LIST ENTITIES IN logs IN STORE files", STATEMENT_LIST, "||logs"},
    {"UPDATE STORE s WITH ('a' = 1)", STATEMENT_UPDATE_STORE, "||s", "a=1;"},
    {"UPDATE store s SET a = 1", STATEMENT_UPDATE, "||store"},
    {"UPDATE ENTITY a.b WITH ('a' = 1)", STATEMENT_UPDATE_ENTITY, "||a.b", "a=1;"},
    {"UPDATE entity SET value = 1", STATEMENT_UPDATE, "||entity"},
    {"INSERT INTO ENTITY 'a-b' VALUE('v') KEY('k')", STATEMENT_INSERT_ENTITY, "||a-b"},
    {"INSERT INTO entity VALUES ('v')", STATEMENT_INSERT, "||entity"},
    {"DESCRIBE RELATION COLUMNS s.r", STATEMENT_DESCRIBE, "|s|r"},
    {"DESCRIBE ENTITY bids.jsonl IN STORE files", STATEMENT_DESCRIBE, "||bids.jsonl"},
    {"DESCRIBE QUERY events", STATEMENT_DESCRIBE, "||events"},
    {"DESCRIBE QUERY EVENTS " UUID, STATEMENT_DESCRIBE, "||" UUID},
    {"TERMINATE QUERY " UUID, STATEMENT_TERMINATE_QUERY, "||" UUID},
    {"START QUERY '" UUID "'", STATEMENT_START_QUERY, "||" UUID},
    {"ALTER QUERY q:2 SET ('a' = 1)", STATEMENT_ALTER_QUERY, "||q", "a=1;"},
    {"INSERT INTO t (a) WITH ('k' = 1) SELECT 1", STATEMENT_INSERT, "||t", "k=1;"},
    {"INSERT INTO t (SELECT 1)", STATEMENT_INSERT, "||t"},
    {"COPY t (a, b) FROM STDIN WITH CSV HEADER DELIMITER AS ';' NULL ''", STATEMENT_COPY_FROM,
     "||t", "format=csv;header=true;delimiter=;;null=;"},
    {"COPY (SELECT 1) TO STDOUT (FORMAT csv, HEADER, NULL 'x', ESCAPE '!')", STATEMENT_COPY_TO,
     "||", "format=csv;header=true;null=x;escape=!;"},
    {"BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY", STATEMENT_BEGIN, "||",
     "transaction_isolation=read committed;transaction_read_only=on;"},
    {"START TRANSACTION", STATEMENT_START_TRANSACTION, "||"},
    {"END WORK", STATEMENT_COMMIT, "||"},
    {"ABORT", STATEMENT_ROLLBACK, "||"},
    {"SET SESSION \"DateStyle\" TO ISO, 'MDY'", STATEMENT_SET, "||", "datestyle=iso, MDY;"},
    {"SET TIME ZONE 'UTC'", STATEMENT_SET, "||", "timezone=UTC;"},
    {"SET a.b = on", STATEMENT_SET, "||", "a.b=on;"},
    {"SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE", STATEMENT_SET, "||",
     "default_transaction_read_only=off;"},
    {"SHOW TRANSACTION ISOLATION LEVEL", STATEMENT_SHOW, "||transaction_isolation"},
    {"RESET ALL", STATEMENT_RESET, "||"},
    {"DECLARE c NO SCROLL CURSOR WITHOUT HOLD FOR SELECT 1", STATEMENT_DECLARE, "||c"},
    {"FETCH FORWARD 5 FROM c WITH (timeout = '1s')", STATEMENT_FETCH, "||c", "timeout=1s;"},
    {"FETCH c", STATEMENT_FETCH, "||c"},
    {"CLOSE ALL", STATEMENT_CLOSE, "||"},
    {"DEALLOCATE PREPARE p", STATEMENT_DEALLOCATE, "||p"},
    {"CREATE TABLE t (a INT DEFAULT 1 NOT NULL, CONSTRAINT k PRIMARY KEY (a))",
     STATEMENT_CREATE_RELATION, "||t"},
    {"CREATE OR REPLACE VIEW s.v (a, b) AS SELECT 1, 2", STATEMENT_CREATE_RELATION_AS, "|s|v"},
    {"CREATE INDEX IF NOT EXISTS i ON t USING btree (a DESC, b)", STATEMENT_CREATE_INDEX, "||t"},
    {"CREATE FUNCTION f(a DOUBLE PRECISION, INT[]) RETURNS TEXT IMMUTABLE STRICT RETURN a",
     STATEMENT_CREATE_FUNCTION, "||f"},
    {"CREATE OR REPLACE FUNCTION f() RETURNS INT AS $$ SELECT 1; $$ LANGUAGE SQL",
     STATEMENT_CREATE_FUNCTION, "||f"},
    {"DROP FUNCTION IF EXISTS f(lat DOUBLE)", STATEMENT_DROP, "||f"},
    {"DROP INDEX s.i", STATEMENT_DROP, "|s|i"},
    {"LIST INDEXES IN SCHEMA s", STATEMENT_LIST, "||s"},
    {"INSERT INTO t AS o SELECT * FROM a JOIN b ON conflict ON CONFLICT (a) DO UPDATE SET b = "
     "excluded.b WHERE o.b < 1 RETURNING *",
     STATEMENT_INSERT, "||t"},
    {"INSERT INTO t DEFAULT VALUES ON CONFLICT DO NOTHING", STATEMENT_INSERT, "||t"},
    {"UPDATE t o SET (a, b) = (1, DEFAULT), c = 2 FROM u WHERE true RETURNING a", STATEMENT_UPDATE,
     "||t"},
    {"DELETE FROM t USING u, v RETURNING t.*", STATEMENT_DELETE, "||t"},
    {"TRUNCATE RELATION t, u", STATEMENT_TRUNCATE, "||t"},
    {"ALTER RELATION t SET description = 'x'", STATEMENT_ALTER_RELATION, "||t", "description=x;"},
    {"ALTER QUERY q ADD TAG 'k' = 'v'", STATEMENT_TAG_QUERY, "||q", "k=v;"},
    {"COMMENT ON COLUMN s.t.a IS 'x'", STATEMENT_COMMENT, "|s|t"},
    {"COMMENT ON FUNCTION f(INT) IS NULL", STATEMENT_COMMENT, "||f"},
    {"DESCRIBE CREATE STREAM s AS SELECT a FROM t PARTITION BY a QUERY WITH ('a' = 1)",
     STATEMENT_DRY_RUN, "||"},
    {"flush", STATEMENT_FLUSH, "||"},
};

START_TEST(reads_each_statement)
{
    for (size_t i = 0; i < LENGTH_OF(statements); i++) {
        const Statement *parsed = parse_one(statements[i].sql);
        ck_assert_msg(parsed->kind == statements[i].kind, "%s", statements[i].sql);
        Name name = parsed->name;
        ck_assert_str_eq(arena_printf(context.arena, "%s|%s|%s", TEXT(name.database),
                                      TEXT(name.schema), TEXT(name.name)),
                         statements[i].name);
        const char *listed = "";
        for (size_t j = 0; j < parsed->properties.count; j++)
            listed =
                arena_printf(context.arena, "%s%s=%s;", listed, parsed->properties.items[j].name,
                             parsed->properties.items[j].value);
        ck_assert_str_eq(listed, TEXT(statements[i].properties));
    }
}
END_TEST

START_TEST(keeps_the_details)
{
    const Statement *create =
        parse_one("CREATE CHANGELOG c (a DECIMAL(10, 2) NOT NULL, b TIMESTAMP(3) WITH TIME ZONE, "
                  "c DOUBLE PRECISION, PRIMARY KEY (b, a))");
    const ColumnDefinition *columns = create->columns.items;
    ck_assert(columns[0].column.not_null && columns[0].column.type.scale == 2);
    ck_assert_int_eq(columns[1].column.type.id, TYPE_TIMESTAMPTZ);
    ck_assert_int_eq(columns[2].column.type.id, TYPE_DOUBLE);
    ck_assert_str_eq(create->key.items[1].name, "a");
    ck_assert_int_eq(parse_one("STOP QUERY q:12")->version, 12);
    ck_assert_int_eq(parse_one("DESCRIBE QUERY STATE state")->aspect, ASPECT_STATE);
    ck_assert_int_eq(parse_one("FETCH ALL IN c")->count, FETCH_ALL);
    ck_assert_ptr_null(parse_one("SET x TO DEFAULT")->properties.items[0].value);
}
END_TEST

START_TEST(splits_scripts)
{
    Statements parsed;
    const char *sql = ";; SELECT ';' /* a /* b; */ */ ; -- c;\n EXPLAIN  SELECT 2 -- d";
    ASSERT_OK(parse_script(slice_of(sql), context.arena, &parsed, &err));
    ck_assert_uint_eq(parsed.count, 2);
    ck_assert(slice_equals(parsed.items[0]->text, slice_of("SELECT ';'")));
    ck_assert(slice_equals(parsed.items[1]->text, slice_of("EXPLAIN  SELECT 2")));
    ck_assert(slice_equals(parsed.items[1]->inner->text, slice_of("SELECT 2")));
}
END_TEST

START_TEST(reads_strings)
{
    const Select *select =
        parse_one("SELECT 'a'''\n '\\n', E'\\t\\'\\x41\\101\\u00e9\\uD83D\\uDE00', $x$ '$$ $x$")
            ->select;
    ck_assert_str_eq(select->items.items[0].expr->text, "a'\\n");
    ck_assert_str_eq(select->items.items[1].expr->text, "\t'AA\u00e9\U0001F600");
    ck_assert_str_eq(select->items.items[2].expr->text, " '$$ ");
}
END_TEST

START_TEST(takes_keywords_as_names)
{
    static const char *const words[] = {
        "user",   "action",  "type",      "time",   "state",    "owner",    "version", "offset",
        "value",  "key",     "timestamp", "at",     "error",    "record",   "query",   "partition",
        "name",   "date",    "day",       "extra",  "position", "interval", "end",     "limit",
        "size",   "start",   "left",      "group",  "order",    "rows",     "store",   "filter",
        "array",  "map",     "struct",    "row",    "range",    "final",    "running", "step",
        "gap",    "comment", "index",     "view",   "function", "language", "pattern", "session",
        "update", "over",    "tag",       "exists", "natural",  "window",   "values",  "full",
        "current"};
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        const char *w = words[i];
        parse_one(arena_printf(context.arena, "CREATE STREAM %s (a INT, %s INT)", w, w));
        const Select *select =
            parse_one(arena_printf(context.arena,
                                   "SELECT %s, max(%s) AS %s, t.%s FROM %s WHERE %s > 1 GROUP BY "
                                   "%s ORDER BY %s DESC LIMIT 1 OFFSET 2",
                                   w, w, w, w, w, w, w, w))
                ->select;
        ck_assert_int_eq(select->items.items[0].expr->kind, AST_COLUMN);
        ck_assert_str_eq(select->offset->text, "2");
    }
}
END_TEST

static const Refusal refusals[] = {
    {"?SELEC 1", "42601", "near \"SELEC\""},
    {"SELECT 1 +?", "42601", "end of input"},
    {"SELECT a, ?FROM t", "42601", "near \"FROM\""},
    {"SELECT ?'abc", "42601", "unterminated"},
    {"SELECT 1 ?/* /* */", "42601", "unterminated"},
    {"SELECT ?10abc", "42601", "trailing junk"},
    {"SELECT ?\"\"", "42601", "zero-length"},
    {"SELECT ?E'\\xff'", "22021", ""},
    {"SELECT 1 LIMIT 1 ?LIMIT 2", "42601", "syntax error"},
    {"SELECT 1::?nothing[]", "42704", "nothing"},
    {"CREATE CHANGELOG c (a INT PRIMARY KEY, ?PRIMARY KEY (a))", "42P16", "multiple"},
    {"WITH RECURSIVE t AS (SELECT 1) ?CYCLE a SET b USING c SELECT 1", "0A000", "CYCLE"},
    {"SELECT INTERVAL '1' DAY ?TO HOUR", "0A000", "range of units"},
    {"SELECT ?current_time", "0A000", "LOCALTIME"},
    {"GRANT ?SELECT (a) ON t TO r", "0A000", "a privilege on columns"},
    {"?ROLLBACK PREPARED 'a'", "0A000", "ROLLBACK PREPARED"},
    {"BEGIN APPLICATION a ?DROP STREAM s; END APPLICATION", "0A000", "within an application"},
    {"COPY t FROM ?'rows.csv'", "0A000", "file"},
    {"COPY t TO PROGRAM ?'cat'", "0A000", "program"},
    {"SELECT 1 < 2 ?< 3", "42601", "syntax error"},
    {"SELECT * FROM a JOIN b?", "42601", "end of input"},
    {"SELECT * FROM HOP(?t, SIZE 1 HOUR)", "42601", "ADVANCE BY"},
    {"SELECT * FROM HOP(t, ?1 HOUR, 5 MINUTES)", "42601", "ADVANCE BY"},
    {"SELECT * FROM TUMBLE(t, ?GAP 1 HOUR)", "42601", "SIZE"},
    {"SELECT * FROM t ?FOR SYSTEM_TIME AS OF x", "0A000", "right of a join"},
    {"SELECT * FROM t MATCH_RECOGNIZE (MEASURES ?x PATTERN (a))", "42601", "needs a name"},
    {"SELECT * FROM t MATCH_RECOGNIZE (PATTERN (?a{3,2}))", "42601", "lower bound"},
    {"SELECT sum(a) OVER ?w FROM t", "42704", "window \"w\" does not exist"},
    {"SELECT sum(a) OVER ?(w ORDER BY b) FROM t WINDOW w AS (ORDER BY a)", "42P20", "override"},
    {"SELECT sum(a) OVER (ROWS ?1 FOLLOWING) FROM t", "42P20", "before it starts"},
    {"SELECT sum(a) OVER (ROWS 1 PRECEDING ?EXCLUDE TIES) FROM t", "0A000", "EXCLUDE"},
    {"SELECT ?MAP[1]", "42601", "a value for each key"},
    {"SELECT NULL::?STRUCT<a INT, a INT>", "42701", "\"a\""},
    {"CREATE FUNCTION f(a INT) RETURNS INT LANGUAGE ?JAVA WITH ('a' = 'b')", "0A000", "java"},
    {"CREATE FUNCTION f() RETURNS INT AS ?'SELECT a FROM t' LANGUAGE SQL", "0A000", "body"},
    {"CREATE FUNCTION f() RETURNS INT AS ?'SELECT 1 +' LANGUAGE SQL", "42601", "end of input"},
    {"CREATE FUNCTION ?f() RETURNS INT LANGUAGE SQL", "42P13", "no function body"},
    {"?CREATE FUNCTION_SOURCE s WITH ('file' = 'a.jar')", "0A000", "FUNCTION_SOURCE"},
    {"?CREATE UNIQUE INDEX i ON t (a)", "0A000", "UNIQUE INDEX"},
    {"?ALTER TABLE t ADD COLUMN a INT", "0A000", "ALTER TABLE"},
    {"?WITH c AS (SELECT 1) DELETE FROM t", "0A000", "WITH before"},
    {"CREATE TABLE t (a INT, ?FOREIGN KEY (a) REFERENCES u)", "0A000", "FOREIGN KEY"},
    {"CREATE FUNCTION f() ?RETURNS TABLE (a INT) RETURN 1", "0A000", "returns rows"},
    {"SELECT * FROM t MATCH_RECOGNIZE (PATTERN (?PERMUTE(a, b)))", "0A000", "PERMUTE"},
    {"SELECT * FROM t MATCH_RECOGNIZE (PATTERN (?^ a))", "0A000", "anchor"},
    {"SELECT (1, 2) = (?SELECT 1, 2)", "0A000", "IN or ANY"},
    {"SELECT ?count(t.*) FROM clicks t", "0A000", "whole row"},
    {"UPDATE users SET age = ?rank() OVER ()", "42P20", "not allowed"},
    {"LIST ?SECRETS", "0A000", "secrets"},
};

START_TEST(refuses_with_a_position)
{
    for (size_t i = 0; i < LENGTH_OF(refusals); i++)
        check_refusal(&refusals[i]);
}
END_TEST

static const char *repeat(const char *start, const char *left, const char *middle,
                          const char *right, int count)
{
    Buffer sql = {0};
    buffer_append_text(&sql, start);
    for (int i = 0; i < count; i++)
        buffer_append_text(&sql, left);
    buffer_append_text(&sql, middle);
    for (int i = 0; i < count; i++)
        buffer_append_text(&sql, right);
    const char *text = arena_text(context.arena, buffer_slice(&sql));
    buffer_deinit(&sql);
    return text;
}

START_TEST(caps_depth_but_not_breadth)
{
    const char *deep[] = {repeat("SELECT ", "(", "1", ")", 10000),
                          repeat("SELECT ", "", "1", "+1", 10000),
                          repeat("SELECT ", "NOT ", "true", "", 10000),
                          repeat("", "SELECT * FROM (", "SELECT 1", ") t", 300),
                          repeat("SELECT ", "(", "true", " BETWEEN false AND true)", 60),
                          repeat("SELECT ", "(SELECT ", "1",
                                 arena_printf(context.arena, "%s)", repeat("", "", "", "+1", 900)),
                                 20),
                          repeat("SELECT 1 FROM clicks", "", "", ", clicks", 100),
                          repeat("SELECT 1", "", "", " UNION SELECT 1 EXCEPT SELECT 2", 500)};
    for (size_t i = 0; i < LENGTH_OF(deep); i++)
        check_refusal(&(Refusal){deep[i], SQLSTATE_TOO_COMPLEX, ""});
    must_plan(repeat("SELECT ", "", "1", "+1", 900));
    must_plan(repeat("SELECT 1", "", "", " UNION ALL SELECT 1", 999));
    must_plan(repeat("SELECT 1 FROM clicks WHERE ", "ms = 1 OR ", "true", "", 10000));
    must_plan(repeat("SELECT 1 FROM clicks WHERE ms IN (", "1, ", "2)", "", 10000));
    const Plan *insert =
        must_plan(repeat("INSERT INTO events VALUES ", "(1, 2, 'a'), ", "(3, 4, 'b')", "", 99999));
    ck_assert_int_eq(insert->root->values.row_count, 100000);
}
END_TEST

TCase *parser_tests(void)
{
    TCase *tests = fixture_case("parser");
    tcase_add_test(tests, reads_each_statement);
    tcase_add_test(tests, keeps_the_details);
    tcase_add_test(tests, splits_scripts);
    tcase_add_test(tests, reads_strings);
    tcase_add_test(tests, takes_keywords_as_names);
    tcase_add_test(tests, refuses_with_a_position);
    tcase_add_test(tests, caps_depth_but_not_breadth);
    return tests;
}
