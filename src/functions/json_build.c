/* The functions that make JSON. Each spaces its result as the function it is named after does. */
#include "functions/json.h"
#include "functions/tables.h"
#include "types/nested.h"
#include "types/text.h"

enum {
    OBJECT = 1,
    OMITS_NULL = 2,
    SPACE_AFTER = 4,  /* Commas and colons. */
    SPACE_BEFORE = 8, /* Colons. */
};

static JsonStyle style_of(const Row *row)
{
    return (JsonStyle){.postgres = true, .zone = row->call->context->zone};
}

static bool append_value(Row *row, int arg)
{
    JsonStyle style = style_of(row);
    value_to_json(row_type(row, arg), &row->args[arg], &style, &row->text);
    return value_check_size(row->text.length, row->err);
}

static bool append_name(Row *row, int arg)
{
    TypeId type = row_type(row, arg);
    if (row->args[arg].is_null)
        return error_set(row->err, SQLSTATE_NULL_NOT_ALLOWED,
                         "null value not allowed for object key");
    if (type == TYPE_JSON || type_is_nested(type))
        return error_set(row->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "the key of a JSON object cannot be of type %s",
                         type_infos[type].postgres_name);
    JsonStyle style = style_of(row);
    json_write_name(type, &row->args[arg], &style, &row->text);
    buffer_append_text(&row->text, row->option & SPACE_BEFORE  ? " : "
                                   : row->option & SPACE_AFTER ? ": "
                                                               : ":");
    return true;
}

/* Whatever is of type JSON must be readable again, and wrapping makes it deeper. */
static bool return_json(Row *row)
{
    bool wraps_json = false;
    for (int i = 0; i < row->call->arg_count; i++)
        wraps_json |= type_holds_json(row_type(row, i));
    return (!wraps_json || text_check_json(buffer_slice(&row->text), row->err)) && row_text(row);
}

static bool build(Row *row)
{
    int stride = row->option & OBJECT ? 2 : 1;
    buffer_append_byte(&row->text, row->option & OBJECT ? '{' : '[');
    for (int arg = stride - 1; arg < row->call->arg_count; arg += stride) {
        if (row->option & OMITS_NULL && row->args[arg].is_null)
            continue;
        if (row->text.length > 1)
            buffer_append_text(&row->text, row->option & SPACE_AFTER ? ", " : ",");
        if ((row->option & OBJECT && !append_name(row, arg - 1)) || !append_value(row, arg))
            return false;
    }
    buffer_append_byte(&row->text, row->option & OBJECT ? '}' : ']');
    return return_json(row);
}
ROW_KERNEL_WITH(json_build_object, build, OBJECT | SPACE_AFTER | SPACE_BEFORE)
ROW_KERNEL_WITH(jsonb_build_object, build, OBJECT | SPACE_AFTER)
ROW_KERNEL_WITH(json_build_array, build, SPACE_AFTER)
ROW_KERNEL_WITH(json_object, build, OBJECT)
ROW_KERNEL_WITH(json_object_absent, build, OBJECT | OMITS_NULL)
ROW_KERNEL_WITH(json_array, build, OMITS_NULL)

static bool to_json(Row *row)
{
    return append_value(row, 0) && return_json(row);
}
ROW_KERNEL(to_json)

/* clang-format off */
#define OF_PAIRS {TYPE_ANY, TYPE_ANY}, TYPE_JSON, FUNCTION_VARIADIC | FUNCTION_PAIRS
#define OF_VALUES {TYPE_ANY}, TYPE_JSON, FUNCTION_VARIADIC
#define OF_NOTHING {0}, TYPE_JSON, 0

const ScalarFunction json_build_functions[] = {
    {"to_json", {TYPE_ANY}, TYPE_JSON, FUNCTION_STRICT, to_json_kernel,
     "Any value as JSON.", {"to_json(ARRAY['a', NULL])", "[\"a\",null]"}},
    {"to_jsonb", {TYPE_ANY}, TYPE_JSON, FUNCTION_STRICT, to_json_kernel,
     "The same as to_json.", {"to_jsonb(1.50)", "1.50"}},
    {"json_build_object", OF_PAIRS, json_build_object_kernel,
     "An object of names and values.", {"json_build_object('a', 1)", "{\"a\" : 1}"}},
    {"json_build_object", OF_NOTHING, json_build_object_kernel},
    {"jsonb_build_object", OF_PAIRS, jsonb_build_object_kernel,
     "The same as json_build_object.", {"jsonb_build_object('a', 1)", "{\"a\": 1}"}},
    {"jsonb_build_object", OF_NOTHING, jsonb_build_object_kernel},
    {"json_build_array", OF_VALUES, json_build_array_kernel,
     "An array of the values.", {"json_build_array(1, 'a', NULL)", "[1, \"a\", null]"}},
    {"json_build_array", OF_NOTHING, json_build_array_kernel},
    {"jsonb_build_array", OF_VALUES, json_build_array_kernel,
     "The same as json_build_array.", {"jsonb_build_array(1, 2)", "[1, 2]"}},
    {"jsonb_build_array", OF_NOTHING, json_build_array_kernel},
    {"json_object", OF_PAIRS, json_object_kernel, "An object of names and values, without spaces.",
     {"JSON_OBJECT('a' VALUE 1, 'b' VALUE NULL)", "{\"a\":1,\"b\":null}"}},
    {"json_object", OF_NOTHING, json_object_kernel},
    {"json_object_absent", OF_PAIRS, json_object_absent_kernel,
     "JSON_OBJECT with ABSENT ON NULL, which leaves out NULL values.",
     {"JSON_OBJECT('a' VALUE 1, 'b' VALUE NULL ABSENT ON NULL)", "{\"a\":1}"}},
    {"json_object_absent", OF_NOTHING, json_object_absent_kernel},
    {"json_array", OF_VALUES, json_array_kernel,
     "An array of the values that are not NULL; with NULL ON NULL, of all.",
     {"JSON_ARRAY(1, 'a', NULL)", "[1,\"a\"]"}},
    {"json_array", OF_NOTHING, json_array_kernel},
    {0},
};
/* clang-format on */
