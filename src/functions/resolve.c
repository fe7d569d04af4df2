/* Finds functions by name and argument types, and says why if there is none. */
#include "base/buffer.h"
#include "base/suggest.h"
#include "functions/overload.h"
#include "functions/tables.h"
#include "types/scan.h"

#define MOST_TYPES_SHOWN 12

bool function_exists(const char *name)
{
    for (const FunctionTable *table = function_tables; table->topic != NULL; table++) {
        for (const ScalarFunction *row = table->scalars; row && row->name; row++) {
            if (strcmp(row->name, name) == 0)
                return true;
        }
    }
    return false;
}

bool aggregate_exists(const char *name)
{
    for (const FunctionTable *table = function_tables; table->topic != NULL; table++) {
        for (const AggregateFunction *row = table->aggregates; row && row->name; row++) {
            if (strcmp(row->name, name) == 0)
                return true;
        }
    }
    return false;
}

static void suggest_name(const char *name, Error *err)
{
    Suggestion suggestion = {.typed = name};
    for (const FunctionTable *table = function_tables; table->topic != NULL; table++) {
        for (const ScalarFunction *row = table->scalars; row && row->name; row++)
            suggestion_consider(&suggestion, row->name);
        for (const AggregateFunction *row = table->aggregates; row && row->name; row++)
            suggestion_consider(&suggestion, row->name);
    }
    suggestion_hint(&suggestion, err);
}

static void explain_failure(const Choice *choice, Error *err)
{
    bool ambiguous = choice->count > 0;
    const char *state = ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION;
    const char *fault = ambiguous ? "is not unique" : "does not exist";
    int count = choice->arg_count;
    Buffer types = {0};
    if (!char_is_letter(choice->name[0]) && (count == 1 || count == 2)) {
        if (count == 2)
            buffer_printf(&types, "%s ", type_infos[choice->args[0]].postgres_name);
        error_set(err, state, "operator %s: %s%s %s", fault, buffer_text(&types), choice->name,
                  type_infos[choice->args[count - 1]].postgres_name);
    } else {
        for (int i = 0; i < MIN(count, MOST_TYPES_SHOWN); i++)
            buffer_printf(&types, "%s%s", i > 0 ? ", " : "",
                          type_infos[choice->args[i]].postgres_name);
        error_set(err, state, "function %s(%s%s) %s", choice->name, buffer_text(&types),
                  count > MOST_TYPES_SHOWN ? ", ..." : "", fault);
    }
    buffer_deinit(&types);
    if (function_exists(choice->name) || aggregate_exists(choice->name))
        error_hint(err, "check the arguments, or cast them to other types");
    else if (char_is_letter(choice->name[0]))
        suggest_name(choice->name, err);
}

static const void *decide(Choice *choice, TypeId *result, Error *err)
{
    const void *function = choice_decide(choice, result);
    if (function == NULL && !choice->failed)
        explain_failure(choice, err);
    return function;
}

const ScalarFunction *function_resolve(const char *name, TypeId *args, int arg_count,
                                       TypeId *result, Error *err)
{
    Choice choice = {name, args, arg_count, .err = err};
    for (const FunctionTable *table = function_tables; table->topic != NULL; table++) {
        for (const ScalarFunction *row = table->scalars; row && row->name; row++) {
            if (row->name[0] == name[0] && strcmp(row->name, name) == 0)
                choice_consider(&choice, (Overload){row, row->args, function_arg_count(row),
                                                    row->result, row->flags});
        }
    }
    return decide(&choice, result, err);
}

static void consider_aggregate(Choice *choice, const AggregateFunction *row)
{
    static const TypeId same = TYPE_SAME;
    if (row->extreme == EXTREME_NONE)
        choice_consider(choice, (Overload){row, &row->arg, row->arg != TYPE_UNKNOWN, row->result});
    else if (choice->arg_count == 1 && type_physical(choice->args[0]) == type_physical(row->arg))
        choice_consider(choice, (Overload){row, &same, 1, same});
}

const AggregateFunction *aggregate_resolve(const char *name, TypeId *args, int arg_count,
                                           TypeId *result, Error *err)
{
    Choice choice = {name, args, arg_count, .err = err};
    for (const FunctionTable *table = function_tables; table->topic != NULL; table++) {
        for (const AggregateFunction *row = table->aggregates; row && row->name; row++) {
            if (strcmp(row->name, name) == 0)
                consider_aggregate(&choice, row);
        }
    }
    return decide(&choice, result, err);
}
