/* sys.functions. */
#include "commands/tables.h"
#include "functions/listing.h"

static const Column function_columns[] = {
    {"name", {TYPE_VARCHAR}},   {"kind", {TYPE_VARCHAR}},    {"arguments", {TYPE_VARCHAR}},
    {"result", {TYPE_VARCHAR}}, {"summary", {TYPE_VARCHAR}}, {"example", {TYPE_VARCHAR}},
};

static bool fill_functions(Filling *filling, Error *err UNUSED)
{
    const FunctionDescription *functions;
    size_t count = function_describe_all(filling->arena, &functions);
    for (const FunctionDescription *function = functions; function < functions + count;
         function++) {
        put_text(filling, function->name);
        put_text(filling, function->is_aggregate  ? "aggregate"
                          : function->is_operator ? "operator"
                                                  : "scalar");
        put_text(filling, function->arguments);
        put_text(filling, function->result);
        put_text(filling, function->summary);
        put_text(filling, function->example.sql);
    }
    return true;
}

const SystemTable functions_table = {SYSTEM_RELATION("functions", function_columns),
                                     fill_functions};
