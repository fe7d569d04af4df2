#include "tests/types/suites.h"
#include "types/type_name.h"

START_TEST(names_and_modifiers_are_checked)
{
    Arena arena = {0};
    Error err;
    Type type;
    ASSERT_OK(type_from_name("numeric", (int32_t[]){10, 2}, 2, &type, &err));
    ck_assert_str_eq(type_to_name(type, &arena), "DECIMAL(10,2)");
    ck_assert_int_eq(type_wire_modifier(type), 655366);
    ASSERT_OK(type_from_name("float", NULL, 0, &type, &err));
    ck_assert_int_eq(type.id, TYPE_DOUBLE);
    ASSERT_OK(type_from_name("timestamp_ltz", (int32_t[]){9}, 1, &type, &err));
    ck_assert_int_eq(type_wire_modifier(type), 6);
    ASSERT_FAILS(type_from_name("decimal", (int32_t[]){39}, 1, &type, &err), "22023");
    ASSERT_FAILS(type_from_name("bigint", (int32_t[]){8}, 1, &type, &err), "42601");
    ASSERT_FAILS(type_from_name("timetz", NULL, 0, &type, &err), "0A000");
    ASSERT_FAILS(type_from_name("varchr", NULL, 0, &type, &err), "42704");
    ck_assert_str_eq(err.hint, "did you mean \"varchar\"?");
    arena_deinit(&arena);
}

START_TEST(object_ids_lead_back_to_their_types)
{
    Error err;
    TypeId found;
    for (TypeId type = 0; type < TYPE_COUNT; type++) {
        ASSERT_OK(type_from_oid(type_infos[type].oid, &found, &err));
        ck_assert_int_eq(found, type == TYPE_TINYINT ? TYPE_SMALLINT : type);
    }
    ASSERT_FAILS(type_from_oid(600, &found, &err), "0A000");
}

int main(void)
{
    Suite *suite = suite_create("types");
    TCase *tests = tcase_create("types");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, names_and_modifiers_are_checked);
    tcase_add_test(tests, object_ids_lead_back_to_their_types);
    add_number_tests(tests);
    add_text_tests(tests);
    add_time_tests(tests);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
