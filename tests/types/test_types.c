#include "tests/types/suites.h"
#include "types/binary.h"
#include "types/nested.h"
#include "types/text.h"
#include "types/type_name.h"

START_TEST(nested_types_are_found_again_by_their_names)
{
    Arena arena = {0};
    Error err;
    Type type, again;
    ASSERT_OK(type_parse("struct<Id int8, `a\"b` map<text, numeric(5, 2)[]>,"
                         "at timestamp(3) with time zone>",
                         &type, &err));
    const char *name = type_to_name(type, &arena);
    ck_assert_str_eq(name, "STRUCT<id BIGINT, \"a\"\"b\" MAP<VARCHAR, ARRAY<DECIMAL(5,2)>>, "
                           "at TIMESTAMP_LTZ(3)>");
    ASSERT_OK(type_parse(name, &again, &err));
    ck_assert_int_eq(again.id, type.id);
    const char *const bad[] = {"", "array", "array<int", "map<int>", "struct<a>", "int)", "int["};
    for (size_t i = 0; i < LENGTH_OF(bad); i++)
        ASSERT_FAILS(type_parse(bad[i], &type, &err), "42601");
    arena_deinit(&arena);
}

START_TEST(a_full_registry_still_serves_the_types_it_has)
{
    Error err;
    Type first, type;
    ASSERT_OK(nested_array_type((Type){TYPE_VARCHAR, true, 1}, &first, &err));
    for (int length = 2; nested_array_type((Type){TYPE_VARCHAR, true, length}, &type, &err);
         length++)
        INVARIANT(type.id < TYPE_CAPACITY);
    ck_assert_str_eq(err.sqlstate, "54000");
    ASSERT_OK(type_parse("varchar(1)[]", &type, &err));
    ck_assert_int_eq(type.id, first.id);
    for (TypeId element = TYPE_BOOLEAN; element < TYPE_COUNT; element++)
        ck_assert_int_eq(nested_part_type(nested_scalar_array(element), 0).id, element);
}

START_TEST(a_binary_array_that_is_cut_short_is_refused)
{
    Arena arena = {0};
    Buffer binary = {0};
    Error err;
    Value array, read;
    TypeId type = nested_scalar_array(TYPE_DECIMAL);
    ASSERT_OK(value_from_text((Type){type}, slice_of("{1.5,NULL,-2}"), NULL, &arena, &array, &err));
    value_to_binary(type, &array, &binary);
    for (size_t size = 0; size < binary.length; size++)
        ASSERT_FAILS(value_from_binary(type, (Slice){binary.data, size}, &arena, &read, &err),
                     "22P03");
    ASSERT_OK(value_from_binary(type, buffer_slice(&binary), &arena, &read, &err));
    ck_assert(slice_equals(read.bytes, array.bytes));
    buffer_deinit(&binary);
    arena_deinit(&arena);
}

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
    tcase_add_test(tests, nested_types_are_found_again_by_their_names);
    tcase_add_test(tests, a_binary_array_that_is_cut_short_is_refused);
    tcase_add_test(tests, names_and_modifiers_are_checked);
    tcase_add_test(tests, object_ids_lead_back_to_their_types);
    add_number_tests(tests);
    add_text_tests(tests);
    add_time_tests(tests);
    tcase_add_test(tests, a_full_registry_still_serves_the_types_it_has);
    suite_add_tcase(suite, tests);
    return test_run(suite);
}
