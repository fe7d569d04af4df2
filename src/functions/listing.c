#include "functions/listing.h"

#include "base/list.h"
#include "functions/tables.h"
#include "types/scan.h"

const FunctionTable function_tables[] = {
    {"Comparison", comparison_functions},
    {"Arithmetic", arithmetic_functions},
    {"Mathematics", math_functions},
    {"Mathematics", division_functions},
    {"Mathematics", number_format_functions},
    {"Text", string_functions},
    {"Text", string_edit_functions},
    {"Text", quote_functions},
    {"Pattern matching", like_functions},
    {"Pattern matching", regex_functions},
    {"Hashes and encodings", encoding_functions},
    {"Time arithmetic", time_arithmetic_functions},
    {"Time arithmetic", time_span_functions},
    {"Time", time_functions},
    {"Time", time_field_functions},
    {"Time formatting", time_format_functions},
    {"Arrays", array_functions},
    {"Arrays", array_search_functions},
    {"Maps", map_functions},
    {"JSON", json_functions},
    {"JSON", json_path_functions},
    {"JSON", json_build_functions},
    {"JSON", json_edit_functions},
    {"System", system_functions},
    {"PostgreSQL's catalog", catalog_functions},
    {"Aggregates", .aggregates = exact_aggregates},
    {"Aggregates", .aggregates = float_aggregates},
    {"Aggregates", .aggregates = extreme_aggregates},
    {0},
};

typedef List(FunctionDescription) Descriptions;

static const char *signature_name(TypeId type)
{
    static const char *const polymorphic[] = {
        [TYPE_ANY] = "ANY",
        [TYPE_SAME] = "ANY",
        [TYPE_SAME_INTEGER] = "ANY INTEGER",
        [TYPE_SAME_ARRAY] = "ARRAY<ANY>",
        [TYPE_ELEMENT] = "T",
        [TYPE_ELEMENTS] = "ARRAY<T>",
        [TYPE_KEY] = "K",
        [TYPE_KEYS] = "ARRAY<K>",
        [TYPE_ENTRIES] = "MAP<K, T>",
        [TYPE_TEXTS] = "ARRAY<VARCHAR>",
    };
    return type > TYPE_COUNT ? polymorphic[type] : type_infos[type].name;
}

static void add(Descriptions *list, FunctionDescription description, Arena *arena)
{
    description.is_operator = !char_is_letter(description.name[0]);
    description.is_variant = description.summary == NULL;
    if (description.is_variant) {
        INVARIANT(list->count > 0);
        description.summary = list->items[list->count - 1].summary;
        description.example = list->items[list->count - 1].example;
    }
    list_push_in(arena, list, description);
}

static FunctionDescription describe_scalar(const ScalarFunction *function, const char *topic,
                                           Arena *arena)
{
    const char *arguments = "";
    for (int i = 0; i < function_arg_count(function); i++)
        arguments = arena_printf(arena, "%s%s%s", arguments, i > 0 ? ", " : "",
                                 signature_name(function->args[i]));
    if (function->flags & FUNCTION_VARIADIC)
        arguments = arena_printf(arena, "%s, ...", arguments);
    return (FunctionDescription){function->name,
                                 topic,
                                 arguments,
                                 signature_name(function->result),
                                 .summary = function->summary,
                                 .example = function->example,
                                 .argument_types = function->args,
                                 .argument_count = function_arg_count(function),
                                 .result_type = function->result};
}

static FunctionDescription describe_aggregate(const AggregateFunction *function, const char *topic,
                                              Arena *arena)
{
    bool is_extreme = function->extreme != EXTREME_NONE;
    bool has_second = function->flags & (AGGREGATE_SEPARATED | AGGREGATE_BY_SECOND);
    TypeId arg = is_extreme ? TYPE_ANY : function->arg;
    TypeId result = is_extreme ? TYPE_ANY : function->result;
    const char *arguments = arg == TYPE_UNKNOWN ? "*" : signature_name(arg);
    if (has_second)
        arguments = arena_printf(arena, function->flags & AGGREGATE_COMMA ? "%s [, %s]" : "%s, %s",
                                 arguments, arguments);
    TypeId types[] = {arg, arg};
    return (FunctionDescription){
        .name = function->name,
        .topic = topic,
        .arguments = arguments,
        .result = signature_name(result),
        .is_aggregate = true,
        .summary = function->summary,
        .example = function->example,
        .argument_types = arena_copy(arena, types, sizeof types),
        .argument_count = (arg != TYPE_UNKNOWN) + has_second,
        .result_type = result,
    };
}

size_t function_describe_all(Arena *arena, const FunctionDescription **out)
{
    Descriptions list = {0};
    for (const FunctionTable *table = function_tables; table->topic != NULL; table++) {
        for (const ScalarFunction *row = table->scalars; row && row->name; row++)
            add(&list, describe_scalar(row, table->topic, arena), arena);
        for (const AggregateFunction *row = table->aggregates; row && row->name; row++) {
            if (row->extreme == EXTREME_NONE || row->summary != NULL)
                add(&list, describe_aggregate(row, table->topic, arena), arena);
        }
    }
    *out = list.items;
    return list.count;
}
