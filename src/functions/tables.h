/* The tables of functions. Each ends with a row that has no name. */
#pragma once

#include "functions/aggregate.h"

extern const ScalarFunction arithmetic_functions[], array_functions[], array_search_functions[],
    catalog_functions[], comparison_functions[], division_functions[], encoding_functions[],
    json_build_functions[], json_edit_functions[], json_functions[], json_path_functions[],
    like_functions[], map_functions[], math_functions[], number_format_functions[],
    quote_functions[], regex_functions[], string_edit_functions[], string_functions[],
    system_functions[], time_arithmetic_functions[], time_field_functions[],
    time_format_functions[], time_functions[], time_span_functions[];

extern const AggregateFunction exact_aggregates[], extreme_aggregates[], float_aggregates[];

/* The signature of a strict function from these types to text. */
#define GIVES_TEXT(...) {__VA_ARGS__}, TYPE_VARCHAR, FUNCTION_STRICT

typedef struct FunctionTable {
    const char *topic;
    const ScalarFunction *scalars; /* One of these two is NULL. */
    const AggregateFunction *aggregates;
} FunctionTable;

/* Ends with a table that has no topic. */
extern const FunctionTable function_tables[];

static inline int function_arg_count(const ScalarFunction *function)
{
    int count = 0;
    while (count < FUNCTION_MAX_ARGS && function->args[count] != TYPE_UNKNOWN)
        count++;
    return count;
}
