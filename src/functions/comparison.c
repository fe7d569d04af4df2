/* Comparisons, and the other functions that take any type. */
#include "functions/kernel.h"
#include "functions/tables.h"
#include "types/nested.h"
#include "types/order.h"

#include <stdlib.h>

/* A comparison's option is the set of orders for which it holds. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4
};

static ALWAYS_INLINE bool holds(Row *row, Physical physical)
{
    int order = order_values(physical, &row->args[0], &row->args[1]);
    return row_boolean(row, row->option >> (order + 1) & 1);
}

static inline bool compare_integers(Row *row)
{
    return holds(row, PHYSICAL_I64);
}

static bool compare_floats(Row *row)
{
    return holds(row, PHYSICAL_F64);
}

static inline bool compare_decimals(Row *row)
{
    return holds(row, PHYSICAL_DECIMAL);
}

static bool compare_any(Row *row)
{
    int order = value_compare(row_type(row, 0), &row->args[0], &row->args[1]);
    return row_boolean(row, row->option >> (order + 1) & 1);
}

static ALWAYS_INLINE Slice text_at(Vector vector, uint32_t row)
{
    return ((const Slice *)vector.values)[vector.constant ? 0 : row];
}

/* Lengths settle most rows, in a first pass that has no branch. */
static bool match_strings(const Call *call, bool wanted, Vector *out)
{
    const Vector left = call->args[0], right = call->args[1];
    uint8_t *results = memset(out->values, !wanted, call->count);
    uint16_t rows[BATCH_ROWS];
    uint32_t open = 0;
    for (uint32_t i = 0, count = rows_without(out->nulls, call->count, rows); i < count; i++) {
        uint16_t row = rows[open] = rows[i];
        open += text_at(left, row).length == text_at(right, row).length;
    }
    for (uint32_t i = 0; i < open; i++)
        results[rows[i]] = slice_equals(text_at(left, rows[i]), text_at(right, rows[i])) == wanted;
    return true;
}

/* The values that pass are a range, or all but one. */
static void compare_with_integer(const int64_t *values, uint32_t count, int orders,
                                 int64_t constant, uint8_t *restrict results)
{
    uint8_t inverts = (orders & EQUAL) == 0;
    int within = inverts ? ~orders : orders;
    uint64_t lowest = (uint64_t)(within & LESS ? INT64_MIN : constant);
    uint64_t span = (uint64_t)(within & GREATER ? INT64_MAX : constant) - lowest;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < count; row++)
        results[row] = ((uint64_t)values[row] - lowest <= span) ^ inverts;
}

static bool compare(Call *call, int orders, Vector *out, Error *err)
{
    Physical physical = type_physical(call->args[0].type);
    if (physical == PHYSICAL_I64 && call->args[1].constant && out->nulls == NULL) {
        compare_with_integer(call->args[0].values, call->count, orders,
                             vector_get(&call->args[1], 0).i64, out->values);
        return true;
    }
    if (physical == PHYSICAL_I64)
        return map_typed(call, BINARY(I64, I64, BOOL), compare_integers, orders, out, err);
    if (physical == PHYSICAL_F64)
        return map_typed(call, BINARY(F64, F64, BOOL), compare_floats, orders, out, err);
    if (physical == PHYSICAL_DECIMAL)
        return map_typed(call, BINARY(DECIMAL, DECIMAL, BOOL), compare_decimals, orders, out, err);
    if (physical == PHYSICAL_BYTES && !type_is_nested(call->args[0].type) &&
        (orders == EQUAL || orders == (LESS | GREATER)))
        return match_strings(call, orders == EQUAL, out);
    return map_rows(call, compare_any, orders, out, err);
}
KERNEL(equal, compare(call, EQUAL, out, err))
KERNEL(unequal, compare(call, LESS | GREATER, out, err))
KERNEL(less, compare(call, LESS, out, err))
KERNEL(at_most, compare(call, LESS | EQUAL, out, err))
KERNEL(greater, compare(call, GREATER, out, err))
KERNEL(at_least, compare(call, GREATER | EQUAL, out, err))

static bool negation(Row *row)
{
    return row_boolean(row, !row->args[0].boolean);
}
TYPED_KERNEL(negation, UNARY(BOOL, BOOL))

static bool is_null_kernel(Call *call, Vector *out, UNUSED Error *err)
{
    const Vector *arg = &call->args[0];
    if (arg->constant || arg->nulls == NULL)
        memset(out->values, vector_is_null(arg, 0), call->count);
    else
        memcpy(out->values, arg->nulls, call->count);
    return true;
}

static int order_in_row(const Row *row, const Value *left, const Value *right)
{
    return value_compare(row_type(row, 0), left, right);
}

static bool are_distinct(const Row *row)
{
    const Value *left = &row->args[0], *right = &row->args[1];
    if (left->is_null || right->is_null)
        return left->is_null != right->is_null;
    return order_in_row(row, left, right) != 0;
}

static bool is_distinct_from(Row *row)
{
    return row_boolean(row, are_distinct(row));
}
ROW_KERNEL(is_distinct_from)

static bool nullif(Row *row)
{
    row->result = row->args[0];
    return are_distinct(row) || row_null(row);
}
ROW_KERNEL(nullif)

/* The option is the order in which the winner stands to the rest. */
static bool pick_extreme(Row *row)
{
    row->result = row->args[0];
    for (int i = 1; i < row->call->arg_count; i++) {
        const Value *value = &row->args[i];
        if (!value->is_null &&
            (row->result.is_null || order_in_row(row, value, &row->result) == row->option))
            row->result = *value;
    }
    return true;
}
ROW_KERNEL_WITH(greatest, pick_extreme, 1)
ROW_KERNEL_WITH(least, pick_extreme, -1)

/* The items of an IN list: the constants in order, for a binary search, and the others. */
typedef struct Items {
    Value *constants;
    int *others;
    int constant_count, other_count;
    bool has_null;
} Items;

static int order_items(const void *left, const void *right, void *row)
{
    return order_in_row(row, left, right);
}

static void sort_items(Row *row, Items *items)
{
    const Call *call = row->call;
    items->constants = ARENA_ARRAY(call->arena, Value, call->arg_count);
    items->others = ARENA_ARRAY(call->arena, int, call->arg_count);
    bool worth_sorting = call->count > 8;
    for (int i = 1; i < call->arg_count; i++) {
        if (!call->args[i].constant || !worth_sorting)
            items->others[items->other_count++] = i;
        else if (row->args[i].is_null)
            items->has_null = true;
        else
            items->constants[items->constant_count++] = row->args[i];
    }
    qsort_r(items->constants, items->constant_count, sizeof(Value), order_items, row);
}

static bool in_list(Row *row)
{
    Items *items = row_memo(row, sizeof *items);
    if (row->is_first)
        sort_items(row, items);
    const Value *value = &row->args[0];
    if (value->is_null)
        return row_null(row);
    for (int low = 0, high = items->constant_count; low < high;) {
        int middle = (low + high) / 2;
        int order = order_in_row(row, value, &items->constants[middle]);
        if (order == 0)
            return row_boolean(row, true);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    bool has_null = items->has_null;
    for (int i = 0; i < items->other_count; i++) {
        const Value *item = &row->args[items->others[i]];
        has_null |= item->is_null;
        if (!item->is_null && order_in_row(row, value, item) == 0)
            return row_boolean(row, true);
    }
    return has_null ? row_null(row) : row_boolean(row, false);
}

/* Up to here, comparing all rows with each item in turn beats searching the items for each row. */
#define MOST_ITEMS_IN_TURN 12

static bool in_list_kernel(Call *call, Vector *out, Error *err)
{
    bool in_turn = call->arg_count - 1 <= MOST_ITEMS_IN_TURN && !call->args[0].constant;
    for (int i = 1; i < call->arg_count; i++)
        in_turn = in_turn && call->args[i].nulls == NULL;
    if (!in_turn)
        return map_rows(call, in_list, 0, out, err);

    vector_add_nulls(out, &call->args[0], call->count, call->arena);
    Vector equal = {TYPE_BOOLEAN, .values = arena_zeroed(call->arena, call->count), out->nulls};
    memset(out->values, false, call->count);
    for (int i = 1; i < call->arg_count; i++) {
        Call pair = *call;
        pair.args = (Vector[]){call->args[0], call->args[i]};
        pair.arg_count = 2;
        if (!equal_kernel(&pair, &equal, err))
            return false;
        mask_add(out->values, equal.values, call->count);
    }
    return true;
}

/* clang-format off */
const ScalarFunction comparison_functions[] = {
    {"=", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_STRICT, equal_kernel,
     "Equal.", {"1 = 1.0", "t"}},
    {"<>", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_STRICT, unequal_kernel,
     "Not equal.", {"'a' <> 'A'", "t"}},
    {"<", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_STRICT, less_kernel,
     "Less than. Text compares by code point.", {"'Z' < 'a'", "t"}},
    {"<=", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_STRICT, at_most_kernel,
     "Less than or equal.", {"2 <= 2", "t"}},
    {">", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_STRICT, greater_kernel,
     "Greater than.", {"2 > 3", "f"}},
    {">=", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_STRICT, at_least_kernel,
     "Greater than or equal.", {"3 >= 2", "t"}},
    {"not", {TYPE_BOOLEAN}, TYPE_BOOLEAN, FUNCTION_STRICT, negation_kernel,
     "Logical negation.", {"NOT true", "f"}},
    {"is_null", {TYPE_ANY}, TYPE_BOOLEAN, 0, is_null_kernel,
     "Whether the value is NULL.", {"NULL IS NULL", "t"}},
    {"is_distinct_from", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, 0, is_distinct_from_kernel,
     "Not equal, with NULL as a value like any other.", {"1 IS DISTINCT FROM NULL", "t"}},
    {"in", {TYPE_SAME, TYPE_SAME}, TYPE_BOOLEAN, FUNCTION_VARIADIC, in_list_kernel,
     "Whether the value equals an item; NULL if it does not and an item is NULL.",
     {"2 IN (1, 2, 3)", "t"}},
    {"nullif", {TYPE_SAME, TYPE_SAME}, TYPE_SAME, 0, nullif_kernel,
     "NULL if the two are equal, or else the first.", {"nullif(1, 2)", "1"}},
    {"greatest", {TYPE_SAME}, TYPE_SAME, FUNCTION_VARIADIC, greatest_kernel,
     "The greatest argument that is not NULL.", {"greatest(1, NULL, 3)", "3"}},
    {"least", {TYPE_SAME}, TYPE_SAME, FUNCTION_VARIADIC, least_kernel,
     "The least argument that is not NULL.", {"least(1, NULL, 3)", "1"}},
    {0},
};
/* clang-format on */
