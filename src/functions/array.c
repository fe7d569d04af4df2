/* Arrays and maps. Subscripts count from 1. */
#include "functions/array.h"

#include "functions/strings.h"
#include "functions/tables.h"
#include "types/scan.h"
#include "types/utf8.h"

Values row_parts(const Row *row, int arg)
{
    const Value *whole = &row->args[arg];
    uint32_t count = whole->is_null ? 0 : nested_count(whole->bytes);
    Value *parts = arena_alloc(row->call->arena, count * sizeof *parts);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = nested_get(row_type(row, arg), whole->bytes, i);
    return (Values){parts, count, count};
}

bool row_nested(Row *row, const Value *parts, size_t count)
{
    const Call *call = row->call;
    return nested_build(call->result.id, parts, count, call->arena, &row->result, row->err);
}

bool row_from_arguments(Row *row)
{
    return row_nested(row, row->args, row->call->arg_count);
}
ROW_KERNEL(row_from_arguments)

static bool array_element(Row *row)
{
    int64_t index = row->args[1].i64, first = nested_first_subscript(row_type(row, 0));
    if (index < first || index - first >= nested_count(row->args[0].bytes))
        return row_null(row);
    row->result = nested_get(row_type(row, 0), row->args[0].bytes, (uint32_t)(index - first));
    return true;
}
ROW_KERNEL(array_element)

static bool array_slice(Row *row)
{
    Values elements = row_parts(row, 0);
    int64_t from = MAX(row->args[1].i64, 1), to = MIN(row->args[2].i64, (int64_t)elements.count);
    return from > to ? row_nested(row, NULL, 0)
                     : row_nested(row, elements.items + from - 1, to - from + 1);
}
ROW_KERNEL(array_slice)

static bool cardinality(Row *row)
{
    bool is_map = nested_kind(row_type(row, 0)) == NESTED_MAP;
    return row_integer(row, nested_count(row->args[0].bytes) / (is_map ? 2 : 1));
}
ROW_KERNEL(cardinality)

typedef enum Bound {
    BOUND_LOWER,
    BOUND_UPPER,
    BOUND_LENGTH,
} Bound;

/* The option is the Bound. Inner arrays are measured by the first. */
static bool array_bound(Row *row)
{
    TypeId type = row_type(row, 0);
    Value array = row->args[0];
    for (int64_t dimension = row->call->arg_count > 1 ? row->args[1].i64 : 1;; dimension--) {
        if (dimension < 1 || nested_kind(type) != NESTED_ARRAY || array.is_null ||
            nested_count(array.bytes) == 0)
            return row_null(row);
        int64_t first = nested_first_subscript(type), count = nested_count(array.bytes);
        if (dimension == 1)
            return row_integer(row, row->option == BOUND_LOWER   ? first
                                    : row->option == BOUND_UPPER ? first + count - 1
                                                                 : count);
        array = nested_get(type, array.bytes, 0);
        type = nested_part_type(type, 0).id;
    }
}
ROW_KERNEL_WITH(array_upper, array_bound, BOUND_UPPER)
ROW_KERNEL_WITH(array_length, array_bound, BOUND_LENGTH)
ROW_KERNEL_WITH(array_lower, array_bound, BOUND_LOWER)

/* Each argument is an array like the result, or one element. */
static bool concatenate(Row *row)
{
    Values all = {0};
    bool is_null = true;
    for (int arg = 0; arg < row->call->arg_count; arg++) {
        bool is_array = row_type(row, arg) == row->call->result.id;
        Values more = is_array ? row_parts(row, arg) : (Values){(Value *)&row->args[arg], 1};
        is_null &= is_array && row->args[arg].is_null;
        for (size_t i = 0; i < more.count; i++)
            list_push_in(row->call->arena, &all, more.items[i]);
    }
    return is_null ? row_null(row) : row_nested(row, all.items, all.count);
}
ROW_KERNEL(concatenate)

static bool array_to_string(Row *row)
{
    if (row->args[0].is_null || row->args[1].is_null)
        return row_null(row);
    const Value *stand_in =
        row->call->arg_count > 2 && !row->args[2].is_null ? &row->args[2] : NULL;
    TypeId type = row_element_type(row, 0);
    Values elements = row_parts(row, 0);
    for (size_t i = 0, written = 0; i < elements.count; i++) {
        const Value *element = &elements.items[i];
        if (element->is_null && stand_in == NULL)
            continue;
        if (written++ > 0 && !row_append(row, row->args[1].bytes))
            return false;
        if (!(element->is_null ? row_append(row, stand_in->bytes)
                               : row_append_value(row, type, element)))
            return false;
    }
    return row_text(row);
}
ROW_KERNEL(array_to_string)

/* Without a separator, into characters. */
static bool string_to_array(Row *row)
{
    const Value *args = row->args;
    if (args[0].is_null)
        return row_null(row);
    bool has_null_text = row->call->arg_count > 2 && !args[2].is_null;
    Values fields = {0};
    Slice rest = args[0].bytes;
    for (bool more = rest.length > 0; more;) {
        Value field = {0};
        if (args[1].is_null) {
            field.bytes = scan_take(&rest, utf8_size(scan_peek(rest)));
            more = rest.length > 0;
        } else {
            more = string_split(&rest, args[1].bytes, &field.bytes);
        }
        field.is_null = has_null_text && slice_equals(field.bytes, args[2].bytes);
        if (!nested_add(&fields, field, row->call->arena, row->err))
            return false;
    }
    return row_nested(row, fields.items, fields.count);
}
ROW_KERNEL(string_to_array)

static bool map_element(Row *row)
{
    return nested_find_key(row_type(row, 0), row->args[0].bytes, &row->args[1], &row->result) ||
           row_null(row);
}
ROW_KERNEL(map_element)

static bool map_contains_key(Row *row)
{
    Value found;
    return row_boolean(
        row, nested_find_key(row_type(row, 0), row->args[0].bytes, &row->args[1], &found));
}
ROW_KERNEL(map_contains_key)

/* The option is 0 for the keys and 1 for the values. */
static bool map_side(Row *row)
{
    Values parts = row_parts(row, 0);
    for (size_t i = 0; i < parts.count / 2; i++)
        parts.items[i] = parts.items[2 * i + row->option];
    return row_nested(row, parts.items, parts.count / 2);
}
ROW_KERNEL_WITH(map_keys, map_side, 0)
ROW_KERNEL_WITH(map_values, map_side, 1)

static bool map_from_arrays(Row *row)
{
    Values keys = row_parts(row, 0), values = row_parts(row, 1);
    if (keys.count != values.count)
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "cannot make a MAP of %zu keys and %zu values", keys.count, values.count);
    Value *parts = ARENA_ARRAY(row->call->arena, Value, 2 * keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        parts[2 * i] = keys.items[i];
        parts[2 * i + 1] = values.items[i];
    }
    return row_nested(row, parts, 2 * keys.count);
}
ROW_KERNEL(map_from_arrays)

/* clang-format off */
const ScalarFunction array_functions[] = {
    {"array_of", {TYPE_ELEMENT}, TYPE_ELEMENTS, FUNCTION_VARIADIC, row_from_arguments_kernel,
     "ARRAY[...]: an array of the arguments.", {"ARRAY[1, 2.5, NULL]", "{1,2.5,NULL}"}},
    {"array_of", {0}, TYPE_ELEMENTS, 0, row_from_arguments_kernel},
    {"subscript", {TYPE_ELEMENTS, TYPE_BIGINT}, TYPE_ELEMENT, FUNCTION_STRICT, array_element_kernel,
     "The element at that place, from 1; NULL if there is none.", {"(ARRAY['a', 'b'])[2]", "b"}},
    {"element_at", {TYPE_ELEMENTS, TYPE_BIGINT}, TYPE_ELEMENT, FUNCTION_STRICT, array_element_kernel,
     "The same as a subscript.", {"element_at(ARRAY['a', 'b'], 1)", "a"}},
    {"array_slice", {TYPE_ELEMENTS, TYPE_BIGINT, TYPE_BIGINT}, TYPE_ELEMENTS, FUNCTION_STRICT,
     array_slice_kernel, "The elements from one place to another, both included.",
     {"(ARRAY[1, 2, 3, 4])[2:3]", "{2,3}"}},
    {"cardinality", {TYPE_ELEMENTS}, TYPE_INTEGER, FUNCTION_STRICT, cardinality_kernel,
     "The number of elements.", {"cardinality(ARRAY[7, 8])", "2"}},
    {"array_length", {TYPE_ELEMENTS, TYPE_BIGINT}, TYPE_INTEGER, FUNCTION_STRICT, array_length_kernel,
     "The length of that dimension, by default the first; NULL for an empty array.",
     {"array_length(ARRAY[7, 8], 1)", "2"}},
    {"array_length", {TYPE_ELEMENTS}, TYPE_INTEGER, FUNCTION_STRICT, array_length_kernel},
    {"array_upper", {TYPE_ELEMENTS, TYPE_BIGINT}, TYPE_INTEGER, FUNCTION_STRICT, array_upper_kernel,
     "The last subscript of that dimension.", {"array_upper(ARRAY[7, 8], 1)", "2"}},
    {"array_lower", {TYPE_ELEMENTS, TYPE_BIGINT}, TYPE_INTEGER, FUNCTION_STRICT, array_lower_kernel,
     "The first subscript of that dimension.", {"array_lower(ARRAY[7, 8], 1)", "1"}},
    {"||", {TYPE_ELEMENTS, TYPE_ELEMENTS}, TYPE_ELEMENTS, 0, concatenate_kernel,
     "Joins two arrays, or adds an element. A NULL array counts as empty.",
     {"0 || ARRAY[1] || ARRAY[2, 3]", "{0,1,2,3}"}},
    {"||", {TYPE_ELEMENTS, TYPE_ELEMENT}, TYPE_ELEMENTS, 0, concatenate_kernel},
    {"||", {TYPE_ELEMENT, TYPE_ELEMENTS}, TYPE_ELEMENTS, 0, concatenate_kernel},
    {"array_cat", {TYPE_ELEMENTS, TYPE_ELEMENTS}, TYPE_ELEMENTS, 0, concatenate_kernel,
     "Joins two arrays.", {"array_cat(ARRAY[1], ARRAY[2, 3])", "{1,2,3}"}},
    {"array_append", {TYPE_ELEMENTS, TYPE_ELEMENT}, TYPE_ELEMENTS, 0, concatenate_kernel,
     "Adds an element at the end.", {"array_append(ARRAY[1], 2)", "{1,2}"}},
    {"array_prepend", {TYPE_ELEMENT, TYPE_ELEMENTS}, TYPE_ELEMENTS, 0, concatenate_kernel,
     "Adds an element at the start.", {"array_prepend(2, ARRAY[1])", "{2,1}"}},
    {"array_to_string", {TYPE_ELEMENTS, TYPE_VARCHAR}, TYPE_VARCHAR, 0, array_to_string_kernel,
     "Joins the elements with a separator. NULLs are left out, or written as the third argument.",
     {"array_to_string(ARRAY[1, NULL, 3], '-', '?')", "1-?-3"}},
    {"array_to_string", {TYPE_ELEMENTS, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, 0,
     array_to_string_kernel},
    {"string_to_array", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TEXTS, 0, string_to_array_kernel,
     "Splits at a separator, or into characters if that is NULL. Fields that equal the third "
     "argument become NULL.", {"string_to_array('1-?-3', '-', '?')", "{1,NULL,3}"}},
    {"string_to_array", {TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TEXTS, 0,
     string_to_array_kernel},
    {"split", {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TEXTS, FUNCTION_STRICT, string_to_array_kernel,
     "Splits at a separator.", {"split('a,b', ',')", "{a,b}"}},
    {0},
};

const ScalarFunction map_functions[] = {
    {"map_of", {TYPE_KEY, TYPE_ELEMENT}, TYPE_ENTRIES, FUNCTION_VARIADIC | FUNCTION_PAIRS,
     row_from_arguments_kernel, "MAP[...]: a map of keys and values. Of equal keys, the last counts.",
     {"MAP['b', 1, 'a', 2]", "{\"a\":2,\"b\":1}"}},
    {"map_of", {0}, TYPE_ENTRIES, 0, row_from_arguments_kernel},
    {"map_from_arrays", {TYPE_KEYS, TYPE_ELEMENTS}, TYPE_ENTRIES, FUNCTION_STRICT,
     map_from_arrays_kernel, "A map of the keys and the values at the same places.",
     {"map_from_arrays(ARRAY['a'], ARRAY[1])", "{\"a\":1}"}},
    {"subscript", {TYPE_ENTRIES, TYPE_KEY}, TYPE_ELEMENT, FUNCTION_STRICT, map_element_kernel,
     "The value of a key; NULL if there is none.", {"(MAP['a', 1])['a']", "1"}},
    {"element_at", {TYPE_ENTRIES, TYPE_KEY}, TYPE_ELEMENT, FUNCTION_STRICT, map_element_kernel,
     "The same as a subscript.", {"element_at(MAP['a', 1], 'a')", "1"}},
    {"map_contains_key", {TYPE_ENTRIES, TYPE_KEY}, TYPE_BOOLEAN, FUNCTION_STRICT,
     map_contains_key_kernel, "Whether the map has the key.",
     {"map_contains_key(MAP['a', 1], 'b')", "f"}},
    {"cardinality", {TYPE_ENTRIES}, TYPE_INTEGER, FUNCTION_STRICT, cardinality_kernel,
     "The number of keys.", {"cardinality(MAP['a', 1])", "1"}},
    {"map_keys", {TYPE_ENTRIES}, TYPE_KEYS, FUNCTION_STRICT, map_keys_kernel,
     "The keys, in order.", {"map_keys(MAP['b', 1, 'a', 2])", "{a,b}"}},
    {"map_values", {TYPE_ENTRIES}, TYPE_ELEMENTS, FUNCTION_STRICT, map_values_kernel,
     "The values, in the order of their keys.", {"map_values(MAP['b', 1, 'a', 2])", "{2,1}"}},
    {0},
};
/* clang-format on */
