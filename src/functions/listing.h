/* Every function, described for listings and for the manual. Thread: any. */
#pragma once

#include "functions/scalar.h"

typedef struct FunctionDescription {
    const char *name;
    const char *topic;     /* "Text", "Aggregates". Those of one topic come together. */
    const char *arguments; /* "VARCHAR, BIGINT"; "ANY, ..." if the last may repeat. */
    const char *result;
    bool is_aggregate;
    bool is_operator;
    /* Overloads that differ only in type share these two; `is_variant` marks all but the first. */
    bool is_variant;
    const char *summary;
    FunctionExample example;
    const TypeId *argument_types; /* These and the result's may be polymorphic. */
    int argument_count;
    TypeId result_type;
} FunctionDescription;

/* One for each overload. Returns their count. */
size_t function_describe_all(Arena *arena, const FunctionDescription **out);
