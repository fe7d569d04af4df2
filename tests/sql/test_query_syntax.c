/* The shape of the trees that queries are parsed into. */
#include "tests/sql/fixture.h"
#include "types/nested.h"

static const Select *query(const char *sql)
{
    return parse_one(sql)->select;
}

static const Ast *expression(const char *text)
{
    return query(arena_printf(context.arena, "SELECT %s", text))->items.items[0].expr;
}

static const From *source(const char *text)
{
    return query(arena_printf(context.arena, "SELECT * FROM %s", text))->from;
}

/* "+(a,1)". */
static const char *shape(const Ast *ast)
{
    const char *text = ast->subquery != NULL ? "query" : ast->text != NULL ? ast->text : "cast";
    for (size_t i = 0; i < ast->args.count; i++)
        text = arena_printf(context.arena, "%s%c%s%s", text, i == 0 ? '(' : ',',
                            shape(ast->args.items[i]), i + 1 == ast->args.count ? ")" : "");
    return text;
}

START_TEST(binds_operators_in_order)
{
    static const char *const cases[][2] = {
        {"1 + a->b[2] -> \"C\" * 3", "+(1,*(->(subscript(->(a,b),2),C),3))"},
        {"a->b::int", "cast(->(a,b))"},
        {"j->'a'->k->m->>0 || 'x'", "||(->>(->(->(->(j,a),k),m),0),x)"},
        {"j->$1::text", "->(j,cast(1))"},
        {"j->lower(k)", "->(j,lower(k))"},
        {"j ?| a AND j ? 'k'", "and(?|(j,a),?(j,k))"},
        {"-a[1:]", "-(array_slice(a,1,2147483647))"},
        {"(t.a).b.c", "c(b(a))"},
        {"x::array<array<int>>= y", "=(cast(x),y)"},
        {"x::int[] < y >> 1", "<(cast(x),>>(y,1))"},
        {"map < 3", "<(map,3)"},
        {"ARRAY[[1], [2]]", "array(array(1),array(2))"},
        {"STRUCT(a := 1, \"B\" := 2)", "struct(a,1,B,2)"},
        {"(a, b) NOT IN ((SELECT 1, 2))", "not(query(a,b))"},
        {"a IN ((SELECT 1), 2)", "in(a,query,2)"},
        {"((SELECT 1) UNION (SELECT 2)) + ((SELECT 3) + 4)", "+(query,+(query,4))"},
        {"(a, b) IS NOT NULL", "is(not(is_null(a)),not(is_null(b)))"},
        {"JSON_OBJECT(KEY 'a' VALUE value, b: 2 ABSENT ON NULL)",
         "json_object_absent(a,value,b,2)"},
        {"JSON_VALUE(s, '$' RETURNING INT ERROR ON EMPTY)", "cast(json_value(s,$,true,false))"},
        {"JSON_QUERY(s, '$' WITH CONDITIONAL ARRAY WRAPPER)", "json_query(s,$,conditional)"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        ck_assert_str_eq(shape(expression(cases[i][0])), cases[i][1]);
    ck_assert_int_eq(expression("timestamp(3) with time zone '2031-01-01'")->type.precision, 3);
    TypeId nested = expression("NULL::STRUCT<a MAP<VARCHAR, ARRAY<INT>>, b INT[]>")->type.id;
    ck_assert_int_eq(nested_kind(nested_part_type(nested, 0).id), NESTED_MAP);
}
END_TEST

START_TEST(groups_set_operations)
{
    const Select *set =
        query("SELECT 1 UNION SELECT 2 INTERSECT ALL SELECT 3 UNION (SELECT 4 LIMIT 1) ORDER BY 1");
    ck_assert(set->set_operation == SET_UNION && set->arms.count == 3 && set->order_by.count == 1);
    ck_assert(set->arms.items[1]->set_operation == SET_INTERSECT && set->arms.items[1]->set_all);
    ck_assert_ptr_nonnull(set->arms.items[2]->limit);
    ck_assert_uint_eq(query("(SELECT 1 UNION SELECT 2 LIMIT 1) UNION SELECT 3")->arms.count, 2);
    ck_assert_uint_eq(query("SELECT 1 UNION SELECT 2 UNION ALL SELECT 3")->arms.count, 2);
}
END_TEST

START_TEST(reads_joins)
{
    const From *list = source("a, b x WITH ('k' = 1) LEFT OUTER JOIN c WITHIN 5 MINUTES ON left "
                              "CROSS JOIN UNNEST(x.t) WITH ORDINALITY AS u(v, n)");
    const AstJoin *cross = &list->join.right->join, *outer = &cross->left->join;
    ck_assert(cross->right->ordinality && cross->right->alias.columns.count == 2);
    ck_assert(outer->kind == AST_JOIN_LEFT && outer->left->properties.count == 1);
    ck_assert_str_eq(shape(outer->within), "cast(5 minutes)");
    ck_assert(source("a NATURAL FULL JOIN b")->join.natural);
    ck_assert_uint_eq(source("a JOIN b JOIN c ON true USING (x, y)")->join.using.count, 2);
    ck_assert_str_eq(source("((a JOIN b ON true)) j")->alias.name, "j");
    ck_assert(source("a, LATERAL ((SELECT 1)) b")->join.right->lateral);
    const From *temporal = source("a JOIN b FOR SYSTEM_TIME AS OF a.at AS r ON true");
    ck_assert_str_eq(temporal->join.as_of->text, "at");
    ck_assert_str_eq(temporal->join.right->alias.name, "r");
}
END_TEST

START_TEST(reads_window_calls)
{
    const From *hop = source("HOP(TUMBLE((SELECT 1), SIZE INTERVAL '1' MINUTE), ADVANCE BY 5 "
                             "MINUTES, SIZE 1 HOUR) WITH ('timestamp' = 'at')");
    ck_assert_str_eq(shape(hop->args.items[0]), "cast(1 hour)");
    ck_assert_int_eq(hop->input->input->kind, FROM_SUBQUERY);
    ck_assert_uint_eq(hop->input->input->properties.count, 1);
    const char *sessions[] = {"SESSION(s.r PARTITION BY a, step, GAP 5 MINUTES)",
                              "SESSION(s.r, GAP 5 MINUTES, PARTITION BY a, step)",
                              "SESSION(s.r PARTITION BY (a, step), GAP 5 MINUTES)"};
    for (size_t i = 0; i < LENGTH_OF(sessions); i++) {
        const From *session = source(sessions[i]);
        ck_assert(session->kind == FROM_SESSION && session->partition_by.count == 2);
        ck_assert_str_eq(session->name.name, "r");
    }
}
END_TEST

START_TEST(puts_named_windows_in_place)
{
    const Select *select = query("SELECT 1 + sum(a) OVER (v RANGE BETWEEN 2 HOUR PRECEDING AND "
                                 "CURRENT ROW) FROM t WINDOW w AS (PARTITION BY b), v AS (w ORDER "
                                 "BY c) ORDER BY lag(a) IGNORE NULLS OVER w");
    const AstWindow *window = select->items.items[0].expr->args.items[1]->over;
    ck_assert(window->partition_by.count == 1 && window->order_by.count == 1);
    ck_assert(window->unit == AST_FRAME_RANGE && window->start.kind == AST_PRECEDING);
    const Ast *lag = select->order_by.items[0].expr;
    ck_assert(lag->ignores_nulls && lag->over->partition_by.count == 1);
    ck_assert(expression("listagg(a) WITHIN GROUP (ORDER BY b) FILTER (WHERE c)")->within_group);
    const Ast *sets =
        query("SELECT 1 GROUP BY GROUPING SETS ((a, b), (), CUBE (c))")->group_by.items[0];
    ck_assert_str_eq(shape(sets), "grouping sets(row(a,b),row,cube(c))");
}
END_TEST

START_TEST(reads_patterns)
{
    const From *from = source(
        "t MATCH_RECOGNIZE (PARTITION BY k ORDER BY at MEASURES FINAL LAST(b.x) AS x, count(b.*) n "
        "ALL ROWS PER MATCH AFTER MATCH SKIP TO FIRST b PATTERN (a+? (b?|c{2,}) d{,3}) WITHIN 1 "
        "MINUTE DEFINE a AS final IN (1), b AS true) m WITH ('timestamp' = 'at')");
    const AstMatch *match = from->match;
    ck_assert(match->all_rows && match->skip == AST_SKIP_TO_FIRST && match->within != NULL);
    ck_assert_int_eq(match->measures.items[0].expr->semantics, AST_FINAL);
    ck_assert_str_eq(match->measures.items[1].expr->qualifier->name, "b");
    const AstPattern *const *parts = match->pattern->parts.items;
    ck_assert(parts[0]->reluctant && parts[0]->min == 1 && parts[0]->max == AST_REPEAT_UNBOUNDED);
    ck_assert(parts[1]->kind == AST_PATTERN_ALTERNATION && parts[1]->parts.items[1]->min == 2);
    ck_assert(parts[2]->min == 0 && parts[2]->max == 3);
    ck_assert(match->definitions.count == 2 && from->input->properties.count == 1);
}
END_TEST

TCase *query_syntax_tests(void)
{
    TCase *tests = fixture_case("query syntax");
    tcase_add_test(tests, binds_operators_in_order);
    tcase_add_test(tests, groups_set_operations);
    tcase_add_test(tests, reads_joins);
    tcase_add_test(tests, reads_window_calls);
    tcase_add_test(tests, puts_named_windows_in_place);
    tcase_add_test(tests, reads_patterns);
    return tests;
}
