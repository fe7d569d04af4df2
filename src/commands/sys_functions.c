/* sys.functions. */
#include "commands/tables.h"

static const Column function_columns[] = {
    {"name", {TYPE_VARCHAR}},   {"kind", {TYPE_VARCHAR}},    {"arguments", {TYPE_VARCHAR}},
    {"result", {TYPE_VARCHAR}}, {"summary", {TYPE_VARCHAR}}, {"example", {TYPE_VARCHAR}},
};

static bool fill_functions(Filling *filling UNUSED, Error *err)
{
    return error_set(err, SQLSTATE_NOT_SUPPORTED, "listing functions is not supported");
}

const SystemTable functions_table = {SYSTEM_RELATION("functions", function_columns),
                                     fill_functions};
