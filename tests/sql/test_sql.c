#include "tests/sql/fixture.h"

int main(void)
{
    Suite *suite = suite_create("sql");
    suite_add_tcase(suite, parser_tests());
    suite_add_tcase(suite, query_syntax_tests());
    suite_add_tcase(suite, binder_tests());
    suite_add_tcase(suite, planner_tests());
    return test_run(suite);
}
