/* The parts of the commands that need no server. tests/e2e has the statements. */
#include "base/stint.h"
#include "commands/access/authorize.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "tests/support/support.h"

START_TEST(every_statement_kind_has_a_rule)
{
    for (StatementKind kind = 0; kind < STATEMENT_KIND_COUNT; kind++)
        ck_assert_msg(statement_has_rule(kind), "statement kind %d has no rule", kind);
}
END_TEST

START_TEST(a_kind_without_a_rule_is_refused_even_to_a_superuser)
{
    Actor superuser = {.is_superuser = true};
    Error err;
    ck_assert(!authorize_statement(&(Statement){STATEMENT_KIND_COUNT}, &(Analysis){0},
                                   &(PlanContext){.actor = &superuser}, &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_INSUFFICIENT_PRIVILEGE);
}
END_TEST

START_TEST(a_cancelled_statement_may_be_the_first_to_need_the_postgres_catalog)
{
    atomic_bool cancelled = true;
    Stint stint = {.cancelled = &cancelled};
    Error err;
    stint_begin(&stint);
    ck_assert_ptr_nonnull(pg_catalog_find("pg_catalog", "pg_tables"));
    ASSERT_FAILS(stint_check(&err), SQLSTATE_CANCELED);
    stint_end(&stint);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("commands");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, every_statement_kind_has_a_rule);
    tcase_add_test(tests, a_kind_without_a_rule_is_refused_even_to_a_superuser);
    tcase_add_test(tests, a_cancelled_statement_may_be_the_first_to_need_the_postgres_catalog);
    Suite *suite = suite_create("commands");
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
