#include "cli/help.h"
#include "cli/splitter.h"
#include "cli/syntax_walk.h"
#include "sql/parser.h"
#include "tests/support/support.h"

START_TEST(every_statement_has_help_with_an_example_of_its_kind)
{
    Arena arena = {0};
    bool covered[STATEMENT_KIND_COUNT] = {0};
    for (const HelpTopic *topic = help_topics; topic->title != NULL; topic++) {
        Error err;
        Statements parsed;
        ck_assert_msg(parse_script(slice_of(topic->example), &arena, &parsed, &err), "%s: %s",
                      topic->title, err.message);
        const Statement *example = parsed.items[0];
        if (example->kind != topic->kind && example->members.count > 0)
            example = example->members.items[0];
        ck_assert_msg(parsed.count == 1 && example->kind == topic->kind,
                      "%s: the example is of another kind", topic->title);
        ck_assert(topic == help_topics || strcmp(topic[-1].title, topic->title) < 0);
        covered[topic->kind] = true;
    }
    for (int kind = 0; kind < STATEMENT_KIND_COUNT; kind++)
        ck_assert_msg(covered[kind], "StatementKind %d has no row in help_topics.c", kind);
    arena_deinit(&arena);
}
END_TEST

static bool expects(const Expected *expected, const Word *word)
{
    list_each (keyword, &expected->keywords)
        if (word_is(word, *keyword))
            return true;
    return expected->in_expression || expected->placeholders.count > 0;
}

/* So the forms agree with the grammar as far as the examples go. */
START_TEST(the_forms_lead_through_each_example)
{
    Arena arena = {0};
    for (const HelpTopic *topic = help_topics; topic->title != NULL; topic++) {
        Words all = words_read(slice_of(topic->example), &arena), begun = all;
        for (begun.count = 0; begun.count < all.count; begun.count++) {
            const Word *next = &all.items[begun.count];
            Expected expected = syntax_expect(&begun, &arena);
            ck_assert_msg(!next->is_name || expects(&expected, next), "%s: \"%s\" is not expected",
                          topic->title, next->text);
        }
    }
    arena_deinit(&arena);
}
END_TEST

static const struct {
    const char *script;
    int statements;
} scripts[] = {
    {"BEGIN; SELECT 1; END; SELECT 2;", 4},
    {"BEGIN APPLICATION a\nINSERT INTO b SELECT 1;\nUSE x;\nEND APPLICATION;\nSELECT 1;", 2},
    {"begin /* c */\napplication a use x; end\n-- c\napplication with ('k' = ';'); SELECT 1;", 2},
    {"BEGIN APPLICATION a SELECT CASE WHEN x THEN 1 END application; USE x; END APPLICATION;", 1},
    {"BEGIN APPLICATION a SELECT 'END APPLICATION;'; \"end\" application; END APPLICATION;", 1},
    {"BEGIN OR REPLACE APPLICATION a USE x; USE y; END APPLICATION;", 1},
    {"BEGIN APPLICATION a USE x; END; USE y;", 0},
    {"SELECT begin application; BEGIN \"application\"; SELECT 1;", 3},
};

START_TEST(an_application_is_one_statement)
{
    Splitter splitter = {0};
    int count = 0;
    for (const char *line = scripts[_i].script; *line != '\0';) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        splitter_add_line(&splitter, (Slice){line, length}, 1);
        while (splitter_next(&splitter, &(SplitStatement){0}))
            count++;
        line += length;
    }
    ck_assert_int_eq(count, scripts[_i].statements);
    splitter_deinit(&splitter);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("cli");
    tcase_add_test(tests, every_statement_has_help_with_an_example_of_its_kind);
    tcase_add_test(tests, the_forms_lead_through_each_example);
    tcase_add_loop_test(tests, an_application_is_one_statement, 0, LENGTH_OF(scripts));
    Suite *suite = suite_create("cli");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
