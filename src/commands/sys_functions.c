/* sys.functions. */
#include "commands/tables.h"
#include "functions/listing.h"
#include "types/type_name.h"

static const Column function_columns[] = {
    {"name", {TYPE_VARCHAR}},        {"kind", {TYPE_VARCHAR}},
    {"arguments", {TYPE_VARCHAR}},   {"result", {TYPE_VARCHAR}},
    {"summary", {TYPE_VARCHAR}},     {"example", {TYPE_VARCHAR}},
    {"schema_name", {TYPE_VARCHAR}}, {"database_name", {TYPE_VARCHAR}},
    {"sql", {TYPE_VARCHAR}},
};

static void put_sql_function(Filling *filling, const FunctionEntry *function)
{
    Buffer arguments = {0};
    for (int i = 0; i < function->parameter_count; i++)
        join_text(&arguments, type_to_name(function->parameters[i].type, filling->arena));
    put_text(filling, function->name);
    put_text(filling, "sql");
    put_text(filling, arena_strdup(filling->arena, buffer_text(&arguments)));
    put_text(filling, type_to_name(function->result, filling->arena));
    put_text(filling, function->description);
    put_null(filling);
    put_text(filling, function->schema->name);
    put_text(filling, function->schema->database->name);
    put_text(filling, function->sql);
    buffer_deinit(&arguments);
}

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
        put_null(filling);
        put_null(filling);
        put_null(filling);
    }
    list_each (function, &filling->snapshot->functions)
        if (!(*function)->is_processor && filling_shows(filling, SECURABLE_FUNCTION, *function))
            put_sql_function(filling, *function);
    return true;
}

const SystemTable functions_table = {SYSTEM_RELATION("functions", function_columns),
                                     fill_functions};
