/* The functions that compare an array's elements. Those on two arrays sort one of them. */
#include "functions/array.h"
#include "functions/tables.h"

static int order_elements(const void *left, const void *right, void *type)
{
    return value_compare(*(TypeId *)type, left, right);
}

static Values sorted_elements(const Row *row, int arg)
{
    Values elements = row_parts(row, arg);
    TypeId type = row_element_type(row, arg);
    qsort_r(elements.items, elements.count, sizeof(Value), order_elements, &type);
    return elements;
}

/* The same, sorted only once if the argument is a constant. */
static const Values *remembered_elements(Row *row, int arg)
{
    Values *elements = row_memo(row, sizeof *elements);
    if (elements->items == NULL || row_changed(row, arg))
        *elements = sorted_elements(row, arg);
    return elements;
}

/* The place of the first equal element, or the count. */
static size_t find_sorted(const Values *sorted, TypeId type, const Value *wanted)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (value_compare(type, &sorted->items[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < sorted->count && value_compare(type, &sorted->items[low], wanted) == 0;
    return found ? low : sorted->count;
}

/* A bit for each order, from less to greater, in which the operator holds. */
static bool read_operator(Row *row, unsigned *orders)
{
    static const char *const operators[] = {"<", "=", "<=", ">", "<>", ">="};
    for (unsigned i = 0; i < LENGTH_OF(operators); i++) {
        *orders = i + 1;
        if (!row->args[2].is_null && slice_equals(row->args[2].bytes, slice_of(operators[i])))
            return true;
    }
    return error_set(row->err, SQLSTATE_NOT_SUPPORTED,
                     "only comparisons are supported with ANY and ALL of an array");
}

/* The option is the outcome that one element can decide: true for ANY, false for ALL. */
static bool quantify(Row *row)
{
    const unsigned equal = 2, all = 7;
    unsigned orders;
    if (!read_operator(row, &orders))
        return false;
    const Value *value = &row->args[0], *array = &row->args[1];
    if (array->is_null || (value->is_null && nested_count(array->bytes) > 0))
        return row_null(row);
    unsigned deciding = row->option ? orders : all & ~orders;
    TypeId type = row_type(row, 0);
    bool decided = false, has_null = false;
    if (deciding == equal && row->call->args[1].constant) {
        const Values *sorted = remembered_elements(row, 1);
        decided = find_sorted(sorted, type, value) < sorted->count;
        has_null = sorted->count > 0 && sorted->items[sorted->count - 1].is_null;
    } else {
        for (uint32_t i = 0, count = nested_count(array->bytes); i < count && !decided; i++) {
            Value element = nested_get(row_type(row, 1), array->bytes, i);
            has_null |= element.is_null;
            decided =
                !element.is_null && deciding >> (value_compare(type, value, &element) + 1) & 1;
        }
    }
    return has_null && !decided ? row_null(row) : row_boolean(row, decided == row->option);
}
ROW_KERNEL_WITH(array_any, quantify, true)
ROW_KERNEL_WITH(array_all, quantify, false)

/* How many elements of the other argument are in this one. NULL is in no array. */
static uint32_t count_shared(Row *row, int container)
{
    const Values *sorted = remembered_elements(row, container);
    Slice others = row->args[1 - container].bytes;
    uint32_t shared = 0;
    for (uint32_t i = 0; i < nested_count(others); i++) {
        Value element = nested_get(row_type(row, 0), others, i);
        shared += !element.is_null &&
                  find_sorted(sorted, row_element_type(row, 0), &element) < sorted->count;
    }
    return shared;
}

/* The option is the argument that is to contain the other. */
static bool contains_all(Row *row)
{
    uint32_t count = nested_count(row->args[1 - row->option].bytes);
    return row_boolean(row, count_shared(row, row->option) == count);
}
ROW_KERNEL_WITH(contains, contains_all, 0)
ROW_KERNEL_WITH(is_contained, contains_all, 1)

static bool overlaps(Row *row)
{
    return row_boolean(row, count_shared(row, row->call->args[0].constant ? 0 : 1) > 0);
}
ROW_KERNEL(overlaps)

/* As a BOOLEAN, whether there is a position. */
static bool array_position(Row *row)
{
    const Value *args = row->args;
    bool has_start = row->call->arg_count > 2, is_test = row->call->result.id == TYPE_BOOLEAN;
    if (args[0].is_null)
        return row_null(row);
    if (has_start && args[2].is_null)
        return error_set(row->err, SQLSTATE_NULL_NOT_ALLOWED, "initial position must not be null");
    for (int64_t at = has_start ? MAX(args[2].i64, 1) : 1; at <= nested_count(args[0].bytes);
         at++) {
        Value element = nested_get(row_type(row, 0), args[0].bytes, (uint32_t)at - 1);
        if (value_compare(row_type(row, 1), &element, &args[1]) == 0)
            return is_test ? row_boolean(row, true) : row_integer(row, at);
    }
    return is_test ? row_boolean(row, false) : row_null(row);
}
ROW_KERNEL(array_position)

/* Without a third argument, removes. */
static bool array_replace(Row *row)
{
    if (row->args[0].is_null)
        return row_null(row);
    Values elements = row_parts(row, 0);
    size_t kept = 0;
    for (size_t i = 0; i < elements.count; i++) {
        if (value_compare(row_type(row, 1), &elements.items[i], &row->args[1]) != 0)
            elements.items[kept++] = elements.items[i];
        else if (row->call->arg_count > 2)
            elements.items[kept++] = row->args[2];
    }
    return row_nested(row, elements.items, kept);
}
ROW_KERNEL(array_replace)

static bool array_distinct(Row *row)
{
    Values elements = row_parts(row, 0), sorted = sorted_elements(row, 0);
    bool *seen = ARENA_ARRAY(row->call->arena, bool, sorted.count);
    size_t kept = 0;
    for (size_t i = 0; i < elements.count; i++) {
        size_t place = find_sorted(&sorted, row_element_type(row, 0), &elements.items[i]);
        if (!seen[place])
            elements.items[kept++] = elements.items[i];
        seen[place] = true;
    }
    return row_nested(row, elements.items, kept);
}
ROW_KERNEL(array_distinct)

static bool array_sort(Row *row)
{
    Values sorted = sorted_elements(row, 0);
    return row_nested(row, sorted.items, sorted.count);
}
ROW_KERNEL(array_sort)

/* clang-format off */
#define QUANTIFIES {TYPE_SAME, TYPE_SAME_ARRAY, TYPE_VARCHAR}, TYPE_BOOLEAN, 0
#define TESTS_ARRAYS {TYPE_SAME_ARRAY, TYPE_SAME_ARRAY}, TYPE_BOOLEAN, FUNCTION_STRICT

const ScalarFunction array_search_functions[] = {
    {"array_any", QUANTIFIES, array_any_kernel,
     "ANY: whether the comparison holds for some element.", {"2 = ANY (ARRAY[1, 2])", "t"}},
    {"array_all", QUANTIFIES, array_all_kernel,
     "ALL: whether the comparison holds for every element.", {"2 > ALL (ARRAY[1, 2])", "f"}},
    {"@>", TESTS_ARRAYS, contains_kernel,
     "Whether the first array has every element of the second.", {"ARRAY[1, 2] @> ARRAY[2]", "t"}},
    {"<@", TESTS_ARRAYS, is_contained_kernel,
     "Whether the second array has every element of the first.", {"ARRAY[1, 2] <@ ARRAY[2]", "f"}},
    {"&&", TESTS_ARRAYS, overlaps_kernel,
     "Whether the arrays share an element.", {"ARRAY[1, 2] && ARRAY[2, 3]", "t"}},
    {"array_contains", {TYPE_SAME_ARRAY, TYPE_SAME}, TYPE_BOOLEAN, 0, array_position_kernel,
     "Whether the array has the element, which may be NULL.",
     {"array_contains(ARRAY[1, 2], 2)", "t"}},
    {"array_position", {TYPE_SAME_ARRAY, TYPE_SAME}, TYPE_INTEGER, 0, array_position_kernel,
     "Where the element first stands, from the start or a given place; NULL if nowhere.",
     {"array_position(ARRAY['a', 'b'], 'b')", "2"}},
    {"array_position", {TYPE_SAME_ARRAY, TYPE_SAME, TYPE_BIGINT}, TYPE_INTEGER, 0,
     array_position_kernel},
    {"array_remove", {TYPE_SAME_ARRAY, TYPE_SAME}, TYPE_SAME_ARRAY, 0, array_replace_kernel,
     "Removes every such element.", {"array_remove(ARRAY[1, NULL, 2], NULL)", "{1,2}"}},
    {"array_replace", {TYPE_SAME_ARRAY, TYPE_SAME, TYPE_SAME}, TYPE_SAME_ARRAY, 0,
     array_replace_kernel, "Replaces every such element.",
     {"array_replace(ARRAY[1, 2, 1], 1, 9)", "{9,2,9}"}},
    {"array_distinct", {TYPE_SAME_ARRAY}, TYPE_SAME_ARRAY, FUNCTION_STRICT, array_distinct_kernel,
     "Keeps the first of equal elements.", {"array_distinct(ARRAY[2, 1, 2])", "{2,1}"}},
    {"array_sort", {TYPE_SAME_ARRAY}, TYPE_SAME_ARRAY, FUNCTION_STRICT, array_sort_kernel,
     "Sorts the elements, NULLs last.", {"array_sort(ARRAY[2, NULL, 1])", "{1,2,NULL}"}},
    {0},
};
/* clang-format on */
