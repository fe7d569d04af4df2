/* sys.processors. */
#include "base/clock.h"
#include "commands/tables.h"
#include "sql/process/options.h"
#include "types/type_name.h"

static const Column processor_columns[] = {
    {"name", {TYPE_VARCHAR}},
    {"schema_name", {TYPE_VARCHAR}},
    {"database_name", {TYPE_VARCHAR}},
    {"program", {TYPE_VARCHAR}},
    {"kind", {TYPE_VARCHAR}},
    {"result", {TYPE_VARCHAR}},
    {"min_instances", {TYPE_INTEGER}},
    {"max_instances", {TYPE_INTEGER}},
    {"max_retries", {TYPE_INTEGER}},
    {"timeout_millis", {TYPE_BIGINT}},
    {"scale_down_delay_millis", {TYPE_BIGINT}},
    {"owner", {TYPE_VARCHAR}},
    {"description", {TYPE_VARCHAR}},
    {"sql", {TYPE_VARCHAR}},
    {"created_at", {TYPE_TIMESTAMPTZ}},
};

static void put_result(Filling *filling, const FunctionEntry *processor)
{
    Buffer result = {0};
    for (int i = 0; i < processor->column_count; i++) {
        const Column *column = &processor->columns[i];
        join_text(&result, column->name);
        buffer_printf(&result, " %s%s", type_to_name(column->type, filling->arena),
                      column->not_null ? " NOT NULL" : "");
    }
    put_joined(filling, &result);
}

static void put_processor(Filling *filling, const FunctionEntry *processor)
{
    ProcessorOptions options = processor_options(&processor->properties);
    put_text(filling, processor->name);
    put_text(filling, processor->schema->name);
    put_text(filling, processor->schema->database->name);
    put_text(filling, options.program);
    put_text(filling, options.stateful ? "STATEFUL" : "STATELESS");
    put_result(filling, processor);
    put_integer(filling, options.min_instances);
    put_integer(filling, options.max_instances);
    put_integer(filling, options.max_retries);
    put_integer(filling, options.timeout_us / US_PER_MS);
    put_integer(filling, options.scale_down_delay_us / US_PER_MS);
    put_text(filling, processor->owner);
    put_text(filling, processor->description);
    put_text(filling, processor->sql);
    put_integer(filling, processor->created_us);
}

static bool fill_processors(Filling *filling, Error *err UNUSED)
{
    const Scope *scope = &filling->scope;
    list_each (listed, &filling->snapshot->functions) {
        const FunctionEntry *function = *listed;
        if (function->is_processor &&
            (scope->schema == NULL || scope->schema == function->schema) &&
            (scope->processor == NULL || scope->processor == function) &&
            filling_shows(filling, SECURABLE_FUNCTION, function))
            put_processor(filling, function);
    }
    return true;
}

const SystemTable processors_table = {SYSTEM_RELATION("processors", processor_columns),
                                      fill_processors};
