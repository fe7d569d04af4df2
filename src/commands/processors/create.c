/* CREATE PROCESSOR. */
#include "catalog/change.h"
#include "catalog/encoding.h"
#include "commands/dependents.h"
#include "commands/sql_functions.h"
#include "runtime/processors/program.h"
#include "sql/link/domains.h"
#include "sql/process/plan.h"
#include "sql/unsupported.h"

static bool check_column(const Statement *create, const Column *columns, size_t index, Error *err)
{
    const ColumnDefinition *definition = &create->columns.items[index];
    const Column *column = &columns[index];
    if (definition->default_value != NULL || create->key.count > 0)
        return refuse_feature("a default or a key in the result of a processor",
                              definition->position, err);
    for (size_t earlier = 0; earlier < index; earlier++)
        if (strcmp(columns[earlier].name, column->name) == 0)
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN,
                             "column \"%s\" specified more than once", column->name);
    return strcmp(column->name, FLOW_FIELD) != 0 || column->type.id == TYPE_VARCHAR ||
           error_set(err, SQLSTATE_DATATYPE_MISMATCH, "column \"" FLOW_FIELD "\" must be VARCHAR");
}

static bool read_definition(Task *task, FunctionEntry *out, Error *err)
{
    const Statement *create = task->statement;
    Column *columns = ARENA_ARRAY(&task->arena, Column, create->columns.count);
    Dependencies uses = {0};
    PlanContext noting = task->context;
    noting.uses = &uses;
    for (size_t i = 0; i < create->columns.count; i++)
        if (!domain_declare_column(&noting, &create->columns.items[i], &columns[i], err) ||
            !check_column(create, columns, i, err))
            return error_at(err, create->columns.items[i].position);
    *out = (FunctionEntry){
        .schema = resolve_schema_of(&task->context, &create->name, err),
        .name = create->name.name,
        .owner = task->analysis->user,
        .is_processor = true,
        .columns = columns,
        .column_count = (int)create->columns.count,
        .properties = create->properties,
        .sql = arena_text(&task->arena, create->text),
        .made_in_database = task->context.database,
        .made_in_schema = task->context.schema,
        .uses = uses,
    };
    return out->schema != NULL && processor_options_check(&create->properties, err);
}

static bool check_program(const Task *task, const FunctionEntry *processor, Error *err)
{
    char *path =
        program_find(task->runtime, processor_options(&processor->properties).program, err);
    bool found = path != NULL;
    free(path);
    return found;
}

/* Whether queries can go on with their state, and their sinks. */
static bool is_compatible(const FunctionEntry *next, const FunctionEntry *old, Arena *arena)
{
    return processor_options(&next->properties).stateful ==
               processor_options(&old->properties).stateful &&
           strcmp(columns_to_json(next->columns, next->column_count, arena),
                  columns_to_json(old->columns, old->column_count, arena)) == 0;
}

static bool replace(Task *task, FunctionEntry *next, const FunctionEntry *old, Error *err)
{
    Replaced replaced = {0, old->id, "processor", old->name};
    next->id = old->id;
    next->owner = old->owner;
    next->description = old->description;
    next->created_us = old->created_us;
    if (!is_compatible(next, old, &task->arena) && !dependents_check_no_query(task, replaced, err))
        return error_detail(err, "Its columns and its kind cannot change while it is in use.");
    return catalog_put_function(task->catalog, next, err) &&
           dependents_refresh(task, replaced, err);
}

static bool create_processor(Task *task, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    FunctionEntry processor;
    if (!read_definition(task, &processor, err))
        return false;
    if (snapshot_functions(snapshot, processor.schema, processor.name, &task->arena).count > 0)
        return error_set(err, SQLSTATE_DUPLICATE_FUNCTION, "function \"%s\" already exists",
                         processor.name);
    const FunctionEntry *old = snapshot_processor(snapshot, processor.schema, processor.name);
    if (old != NULL && !task->statement->or_replace)
        return task_refuse_duplicate(task, SQLSTATE_DUPLICATE_FUNCTION, "processor", err);
    return check_program(task, &processor, err) &&
           (old != NULL ? replace(task, &processor, old, err)
                        : catalog_put_function(task->catalog, &processor, err));
}

const Command create_processor_command = {"CREATE PROCESSOR", .flags = COMMAND_WRITES,
                                          .change = create_processor};
