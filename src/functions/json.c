/* PostgreSQL's functions that look into JSON. */
#include "functions/json.h"

#include "base/stint.h"
#include "functions/array.h"
#include "functions/tables.h"
#include "types/decimal.h"

static bool string_is(const Token *token, Slice text, Arena *arena)
{
    Slice contents;
    return token_is_string(token) && json_unquote(token, arena, &contents) &&
           slice_equals(contents, text);
}

Token json_member(const Token *object, Slice name, Arena *arena)
{
    Token found = {0};
    for (JsonWalk walk = json_walk(object); walk.is_object && json_next(&walk);) {
        if (string_is(&walk.key, name, arena))
            found = walk.value;
    }
    return found;
}

static int64_t count_parts(const Token *container)
{
    int64_t count = 0;
    for (JsonWalk walk = json_walk(container); json_next(&walk);)
        count++;
    return count;
}

Token json_element(const Token *array, int64_t index)
{
    if (index < 0)
        index += count_parts(array);
    for (JsonWalk walk = json_walk(array); index >= 0 && !walk.is_object && json_next(&walk);) {
        if (index-- == 0)
            return walk.value;
    }
    return (Token){0};
}

bool row_token(Row *row, const Token *token)
{
    const Call *call = row->call;
    if (token->kind == TOKEN_ABSENT || (token->kind == TOKEN_NULL && call->result.id != TYPE_JSON))
        return row_null(row);
    if (call->result.id == TYPE_JSON || !token_is_string(token))
        return row_bytes(row, token_text(token));
    return value_from_json(call->result, token, call->arena, &row->result, row->err);
}

static bool json_get(Row *row)
{
    Token whole = json_token(row->args[0].bytes);
    Token part = row_type(row, 1) == TYPE_VARCHAR
                     ? json_member(&whole, row->args[1].bytes, row->call->arena)
                     : json_element(&whole, row->args[1].i64);
    return row_token(row, &part);
}
ROW_KERNEL(json_get)

/* The steps are in an array, or are the remaining arguments. */
static bool json_get_path(Row *row)
{
    Values steps = type_is_nested(row_type(row, 1))
                       ? row_parts(row, 1)
                       : (Values){(Value *)row->args + 1, row->call->arg_count - 1};
    Token at = json_token(row->args[0].bytes);
    for (size_t i = 0; i < steps.count; i++) {
        int64_t index;
        if (steps.items[i].is_null)
            return row_null(row);
        at = token_is_array(&at) && integer_parse(steps.items[i].bytes, &index) == NUMBER_OK
                 ? json_element(&at, index)
                 : json_member(&at, steps.items[i].bytes, row->call->arena);
    }
    return row_token(row, &at);
}
ROW_KERNEL(json_get_path)

static bool json_typeof(Row *row)
{
    Token token = json_token(row->args[0].bytes);
    return row_bytes(row, slice_of(token_is_object(&token)    ? "object"
                                   : token_is_array(&token)   ? "array"
                                   : token_is_string(&token)  ? "string"
                                   : token_is_number(&token)  ? "number"
                                   : token.kind == TOKEN_NULL ? "null"
                                                              : "boolean"));
}
ROW_KERNEL(json_typeof)

static bool json_array_length(Row *row)
{
    Token token = json_token(row->args[0].bytes);
    if (token_is_array(&token))
        return row_integer(row, count_parts(&token));
    return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot get array length of a %s",
                     token_is_object(&token) ? "non-array" : "scalar");
}
ROW_KERNEL(json_array_length)

static bool has_name(const Token *token, Slice name, Arena *arena)
{
    for (JsonWalk walk = json_walk(token); json_next(&walk);) {
        if (string_is(walk.is_object ? &walk.key : &walk.value, name, arena))
            return true;
    }
    return string_is(token, name, arena);
}

/* The option is the outcome that one name can decide: true for any, false for all. */
static bool has_names(Row *row)
{
    Values names =
        type_is_nested(row_type(row, 1)) ? row_parts(row, 1) : (Values){(Value *)row->args + 1, 1};
    Token whole = json_token(row->args[0].bytes);
    for (size_t i = 0; i < names.count; i++) {
        if (!names.items[i].is_null &&
            has_name(&whole, names.items[i].bytes, row->call->arena) == row->option)
            return row_boolean(row, row->option);
    }
    return row_boolean(row, !row->option);
}
ROW_KERNEL_WITH(has_any, has_names, true)
ROW_KERNEL_WITH(has_all, has_names, false)

static bool scalars_are_equal(const Token *left, const Token *right, Arena *arena)
{
    Slice text;
    Decimal first, second;
    if (token_is_string(right))
        return json_unquote(right, arena, &text) && string_is(left, text, arena);
    if (token_is_number(left) && token_is_number(right) &&
        decimal_parse(token_text(left), &first) == NUMBER_OK &&
        decimal_parse(token_text(right), &second) == NUMBER_OK)
        return decimal_compare(first, second) == 0;
    return slice_equals(token_text(left), token_text(right));
}

/* Containment tries each part of one document against those of the other, so its work is capped. */
#define MAX_CONTAINMENT_BYTES GIB

typedef struct Containment {
    Arena *arena;
    size_t bytes_read;
} Containment;

static bool token_contains(Containment *test, const Token *whole, const Token *part);

static bool some_element_contains(Containment *test, const Token *array, const Token *part)
{
    test->bytes_read += array->length;
    for (JsonWalk walk = json_walk(array); json_next(&walk);) {
        if (token_contains(test, &walk.value, part))
            return true;
    }
    return false;
}

static bool member_contains(Containment *test, const Token *object, const JsonWalk *wanted)
{
    Slice name;
    test->bytes_read += object->length;
    if (!json_unquote(&wanted->key, test->arena, &name))
        return false;
    Token member = json_member(object, name, test->arena);
    return token_contains(test, &member, &wanted->value);
}

static bool token_contains(Containment *test, const Token *whole, const Token *part)
{
    test->bytes_read += part->length;
    if (test->bytes_read > MAX_CONTAINMENT_BYTES)
        return false;
    ArenaMark mark = arena_mark(test->arena);
    bool holds = part->kind != TOKEN_NESTED
                     ? scalars_are_equal(whole, part, test->arena)
                     : whole->kind == TOKEN_NESTED && *whole->start == *part->start;
    for (JsonWalk walk = json_walk(part); holds && json_next(&walk);)
        holds = walk.is_object ? member_contains(test, whole, &walk)
                               : some_element_contains(test, whole, &walk.value);
    arena_rewind(test->arena, mark);
    return holds;
}

/* The option is the argument that is to contain the other. */
static bool json_contains(Row *row)
{
    Token whole = json_token(row->args[row->option].bytes);
    Token part = json_token(row->args[1 - row->option].bytes);
    Containment test = {row->call->arena};
    row->result.boolean = token_is_array(&whole) && part.kind != TOKEN_NESTED
                              ? some_element_contains(&test, &whole, &part)
                              : token_contains(&test, &whole, &part);
    if (test.bytes_read > MIB && !stint_check(row->err))
        return false;
    return test.bytes_read <= MAX_CONTAINMENT_BYTES ||
           error_set(row->err, SQLSTATE_TOO_COMPLEX,
                     "JSON values are too large to test for containment");
}
ROW_KERNEL_WITH(contains, json_contains, 0)
ROW_KERNEL_WITH(is_contained, json_contains, 1)

/* clang-format off */
#define LOOKS_UP(key, result) {TYPE_JSON, TYPE_##key}, TYPE_##result, FUNCTION_STRICT
#define FOLLOWS(result) LOOKS_UP(VARCHAR, result) | FUNCTION_VARIADIC, json_get_path_kernel

const ScalarFunction json_functions[] = {
    {"->", LOOKS_UP(VARCHAR, JSON), json_get_kernel,
     "An object's member, or an array's element from 0; a negative index counts from the end.",
     {"'{\"a\": [7, 8]}'::json -> 'a' -> 1", "8"}},
    {"->", LOOKS_UP(BIGINT, JSON), json_get_kernel},
    {"subscript", LOOKS_UP(VARCHAR, JSON) | FUNCTION_TYPED_ONLY, json_get_kernel,
     "The same as ->.", {"('{\"a\": 7}'::jsonb)['a']", "7"}},
    {"subscript", LOOKS_UP(BIGINT, JSON) | FUNCTION_TYPED_ONLY, json_get_kernel},
    {"->>", LOOKS_UP(VARCHAR, VARCHAR), json_get_kernel,
     "Like ->, as text.", {"'{\"a\": \"x\"}'::json ->> 'a'", "x"}},
    {"->>", LOOKS_UP(BIGINT, VARCHAR), json_get_kernel},
    {"#>", LOOKS_UP(TEXTS, JSON), json_get_path_kernel,
     "The value at a path of names and indexes.", {"'{\"a\": [7, 8]}'::json #> '{a,1}'", "8"}},
    {"#>>", LOOKS_UP(TEXTS, VARCHAR), json_get_path_kernel,
     "Like #>, as text.", {"'{\"a\": [\"x\"]}'::json #>> '{a,0}'", "x"}},
    {"json_extract_path", FOLLOWS(JSON), "Like #>, with the path as arguments.",
     {"json_extract_path('{\"a\": [7, 8]}', 'a', '1')", "8"}},
    {"jsonb_extract_path", FOLLOWS(JSON),
     "The same as json_extract_path.", {"jsonb_extract_path('[7, 8]', '1')", "8"}},
    {"json_extract_path_text", FOLLOWS(VARCHAR), "Like #>>, with the path as arguments.",
     {"json_extract_path_text('{\"a\": \"x\"}', 'a')", "x"}},
    {"jsonb_extract_path_text", FOLLOWS(VARCHAR),
     "The same as json_extract_path_text.", {"jsonb_extract_path_text('[7]', '0')", "7"}},
    {"@>", LOOKS_UP(JSON, BOOLEAN), contains_kernel,
     "Whether the first has all the members and elements of the second, at any depth.",
     {"'{\"a\": 1, \"b\": 2}'::jsonb @> '{\"b\": 2}'", "t"}},
    {"<@", LOOKS_UP(JSON, BOOLEAN), is_contained_kernel,
     "Like @>, the other way round.", {"'[2]'::jsonb <@ '[1, 2]'", "t"}},
    {"?", LOOKS_UP(VARCHAR, BOOLEAN), has_any_kernel,
     "Whether the text is a member's name, or a string in the array.",
     {"'{\"a\": 1}'::jsonb ? 'a'", "t"}},
    {"?|", LOOKS_UP(TEXTS, BOOLEAN), has_any_kernel,
     "Whether ? holds for any of the texts.", {"'{\"a\": 1}'::jsonb ?| '{a,b}'", "t"}},
    {"?&", LOOKS_UP(TEXTS, BOOLEAN), has_all_kernel,
     "Whether ? holds for all of the texts.", {"'{\"a\": 1}'::jsonb ?& '{a,b}'", "f"}},
    {"json_typeof", GIVES_TEXT(TYPE_JSON), json_typeof_kernel,
     "One of object, array, string, number, boolean and null.", {"json_typeof('1.5')", "number"}},
    {"jsonb_typeof", GIVES_TEXT(TYPE_JSON), json_typeof_kernel,
     "The same as json_typeof.", {"jsonb_typeof('[]')", "array"}},
    {"json_array_length", {TYPE_JSON}, TYPE_INTEGER, FUNCTION_STRICT, json_array_length_kernel,
     "The number of elements.", {"json_array_length('[1, [2, 3]]')", "2"}},
    {"jsonb_array_length", {TYPE_JSON}, TYPE_INTEGER, FUNCTION_STRICT, json_array_length_kernel,
     "The same as json_array_length.", {"jsonb_array_length('[]')", "0"}},
    {0},
};
/* clang-format on */
