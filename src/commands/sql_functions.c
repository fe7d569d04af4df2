/* Also CREATE FUNCTION. */
#include "commands/sql_functions.h"

#include "catalog/change.h"
#include "commands/dependents.h"

#define SQLSTATE_INVALID_FUNCTION "42P13"

static const FunctionEntry *with_parameters_of(const FunctionEntries *candidates,
                                               const Statement *statement)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const FunctionEntry *function = candidates->items[i];
        bool same = (size_t)function->parameter_count == statement->columns.count;
        for (int j = 0; same && j < function->parameter_count; j++)
            same = function->parameters[j].type.id == statement->columns.items[j].column.type.id;
        if (same)
            return function;
    }
    return NULL;
}

const FunctionEntry *resolve_function(const PlanContext *context, const Name *name,
                                      const Statement *statement, Error *err)
{
    const SchemaEntry *schema = resolve_schema_holding(context, name, OBJECT_FUNCTION, err);
    if (schema == NULL)
        return NULL;
    FunctionEntries named =
        snapshot_functions(context->snapshot, schema, name->name, context->arena);
    const FunctionEntry *function = statement->has_parameters
                                        ? with_parameters_of(&named, statement)
                                    : named.count == 1 ? named.items[0]
                                                       : NULL;
    if (function != NULL)
        return function;
    if (named.count == 0 || statement->has_parameters) {
        error_set(err, SQLSTATE_UNDEFINED_FUNCTION, "function \"%s\" does not exist%s", name->name,
                  named.count == 0 ? "" : " with those parameter types");
    } else {
        error_set(err, SQLSTATE_AMBIGUOUS_FUNCTION, "function name \"%s\" is not unique",
                  name->name);
        error_hint(err, "add the types of its parameters, in brackets");
    }
    error_at(err, name->position);
    return NULL;
}

static bool read_definition(Task *task, FunctionEntry *out, Error *err)
{
    const Statement *create = task->statement;
    Column *parameters = ARENA_ARRAY(&task->arena, Column, create->columns.count);
    for (size_t i = 0; i < create->columns.count; i++) {
        const Column *declared = &create->columns.items[i].column;
        parameters[i] = (Column){declared->name ?: "", declared->type};
    }
    *out = (FunctionEntry){
        .schema = resolve_schema_of(&task->context, &create->name, err),
        .name = create->name.name,
        .owner = task->analysis->user,
        .parameters = parameters,
        .parameter_count = (int)create->columns.count,
        .result = create->returns,
        .sql = arena_text(&task->arena, create->text),
        .made_in_database = task->context.database,
        .made_in_schema = task->context.schema,
    };
    PlanContext context = task->context;
    context.uses = &out->uses;
    return out->schema != NULL && plan_check_function(&context, create, err);
}

static bool take_over(const Task *task, FunctionEntry *next, const FunctionEntry *old, Error *err)
{
    if (!task->statement->or_replace)
        return error_set(err, SQLSTATE_DUPLICATE_FUNCTION,
                         "function \"%s\" already exists with same argument types", old->name);
    if (next->result.id != old->result.id) {
        error_set(err, SQLSTATE_INVALID_FUNCTION, "cannot change return type of existing function");
        return error_hint(err, "use DROP FUNCTION first");
    }
    next->id = old->id;
    next->owner = old->owner;
    next->description = old->description;
    next->created_us = old->created_us;
    return dependents_check_no_cycle(&next->uses, (Replaced){0, old->id, "function", old->name},
                                     err);
}

static bool create_function(Task *task, Error *err)
{
    FunctionEntry function;
    if (!read_definition(task, &function, err))
        return false;
    if (snapshot_processor(task->context.snapshot, function.schema, function.name) != NULL)
        return error_set(err, SQLSTATE_DUPLICATE_FUNCTION, "processor \"%s\" already exists",
                         function.name);
    FunctionEntries named =
        snapshot_functions(task->context.snapshot, function.schema, function.name, &task->arena);
    const FunctionEntry *old = with_parameters_of(&named, task->statement);
    if ((old != NULL && !take_over(task, &function, old, err)) ||
        !catalog_put_function(task->catalog, &function, err))
        return false;
    /* A new overload may take over calls that went to another with as many parameters. */
    for (size_t i = 0; i < named.count; i++) {
        const FunctionEntry *other = named.items[i];
        Replaced replaced = {0, other->id, "function", other->name};
        bool affected =
            old != NULL ? other == old : other->parameter_count == function.parameter_count;
        if (affected && (!dependents_check_no_query(task, replaced, err) ||
                         !dependents_refresh(task, replaced, err)))
            return false;
    }
    return true;
}

const Command create_function_command = {"CREATE FUNCTION", .flags = COMMAND_WRITES,
                                         .change = create_function};
