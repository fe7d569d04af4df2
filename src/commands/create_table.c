/* A table's internal query, and CREATE TABLE AS. */
#include "catalog/change.h"
#include "commands/change_set.h"
#include "commands/create_relation.h"
#include "commands/groundwork.h"
#include "commands/modification.h"
#include "commands/relations.h"
#include "commands/result.h"
#include "commands/with.h"

bool table_add_keeper(Task *task, const Relation *table, Error *err)
{
    const Plan *plan = plan_table(&task->context, table, err);
    if (plan == NULL)
        return false;
    QueryEntry query = {
        .name = table->name,
        .owner = table->owner,
        .version = 1,
        .sql = table->sql,
        .database = task->context.database,
        .schema = task->context.schema,
        .time_zone = time_zone_name(task->context.zone),
        .source_ids = &table->id,
        .source_count = 1,
        .sink_id = table->id,
        .created_sink = true,
        .internal = true,
        .bounds = runtime_fix_bounds(task->runtime, plan, NULL, &task->arena, err),
    };
    return catalog_add_query(task->catalog, &query, err);
}

/* From a snapshot. Its rows are read first, so that a SELECT that fails leaves no table. */
typedef struct Creation {
    Definition definition;
    WriteTarget target;
    Buffer rows;
    uint64_t row_count;
    bool collected;
    Modification *modification;
} Creation;

/* Leaves `detail` NULL unless the table is to be filled from a snapshot. */
static bool analyse_create_table_as(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *create = analysis->statement;
    const PlanContext *context = &analysis->context;
    const SchemaEntry *schema = resolve_schema_of(context, &create->name, err);
    if (schema == NULL)
        return false;
    if (!relation_check_name_free(context->snapshot, schema, create->name.name, err))
        return true;
    Definition *definition = ARENA_NEW(&analysis->arena, Definition);
    if (!definition_read(context, create, analysis->store, definition, err) ||
        !analysis_keep_plan(analysis, definition->plan, err))
        return false;
    if (definition->plan->continuous)
        return true;
    analysis->detail = definition;
    return with_check_one_off(&definition->query_properties, err) &&
           with_check_one_off(&create->select->query_properties, err);
}

static Creation *begin_creation(Execution *execution, Error *err)
{
    Creation *creation = ARENA_NEW(&execution->arena, Creation);
    Definition *definition = &creation->definition;
    *definition = *(const Definition *)execution->analysis->detail;
    definition->relation.topic = &definition->topic;
    const Sink *sink = sink_create(&definition->relation, NULL, &execution->arena, err);
    creation->target = (WriteTarget){STATEMENT_INSERT, .sink = sink};
    return sink == NULL ? NULL : creation;
}

static bool ensure_remote(Task *errand, Error *err)
{
    return remote_topic_ensure(errand, &((Creation *)errand->execution->state)->definition, err);
}

static bool add_table(Task *task, Error *err)
{
    Definition *definition = &((Creation *)task->execution->state)->definition;
    Relation *table = &definition->relation;
    Properties stated = definition->topic.properties; /* The analysis's list must not grow. */
    definition->topic.properties = (Properties){0};
    properties_merge(&definition->topic.properties, &task->arena, &stated);
    table->schema = resolve_schema_of(&task->context, &task->statement->name, err);
    return table->schema != NULL &&
           relation_check_name_free(task->context.snapshot, table->schema, table->name, err) &&
           relation_add(task, definition, err);
}

static Progress step_create_table_as(Execution *execution, Output *out, Error *err)
{
    if (execution->analysis->detail == NULL)
        return groundwork_then_change(execution, relation_create, err);
    if (execution->state == NULL && (execution->state = begin_creation(execution, err)) == NULL)
        return PROGRESS_FAILED;
    Creation *creation = execution->state;
    if (!creation->collected) {
        ResultRequest request = {
            creation->definition.plan, {change_set_pack, &creation->target}, true};
        Progress progress = result_collect(execution, &request, &creation->definition.relation,
                                           &creation->rows, &creation->row_count, err);
        if (progress != PROGRESS_DONE)
            return progress;
        creation->collected = true;
        task_set_aside(execution);
    }
    if (creation->modification == NULL) {
        Progress progress = creation->definition.class->is_remote
                                ? task_run_errand(execution, ensure_remote, NULL, err)
                                : PROGRESS_DONE;
        if (progress == PROGRESS_DONE)
            progress = task_change_catalog(execution, add_table, err);
        if (progress != PROGRESS_DONE)
            return progress;
        creation->modification = modification_create_insert_take(
            execution, &creation->target, &creation->rows, creation->row_count);
    }
    return modification_answer(creation->modification, "SELECT", out, err);
}

static void release_creation(void *state)
{
    Creation *creation = state;
    modification_destroy(creation->modification);
    buffer_deinit(&creation->rows);
}

const Command create_table_as_command = {
    .tag = "CREATE TABLE AS",
    .flags = COMMAND_WRITES,
    .analyse = analyse_create_table_as,
    .step = step_create_table_as,
    .release = release_creation,
};
