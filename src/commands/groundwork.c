#include "commands/groundwork.h"

#include "commands/entities/remote_table.h"
#include "commands/format_definition.h"
#include "commands/relations.h"
#include "commands/schema_errand.h"
#include "sql/application/pipeline.h"

/* The statement, read without effect. */
typedef struct Rehearsal {
    const Relation *replaced; /* May be NULL. */
    const char *store;        /* The default. */
    Definition definition;    /* For an INSERT or a pipeline, only its plan. */
} Rehearsal;

/* False if the statement will fail or be skipped, as the change is left to say. */
static bool begin_rehearsal(const Task *task, Rehearsal *out)
{
    const Statement *statement = task->statement;
    *out = (Rehearsal){.store = task->analysis->store};
    if (statement->kind == STATEMENT_INSERT || statement->kind == STATEMENT_CREATE_PIPELINE)
        return true;
    const SchemaEntry *schema = resolve_schema_of(&task->context, &statement->name, &(Error){0});
    if (schema == NULL)
        return false;
    out->replaced = snapshot_relation(task->context.snapshot, schema, statement->name.name);
    if (out->replaced == NULL)
        return relation_check_name_free(task->context.snapshot, schema, statement->name.name,
                                        &(Error){0});
    if (out->replaced->topic != NULL)
        out->store = out->replaced->topic->store->name;
    return statement->or_replace && relation_is(out->replaced, statement->object);
}

static bool rehearse(Task *task, const Statement *statement, Rehearsal *rehearsal, Error *err)
{
    if (statement->kind == STATEMENT_CREATE_PIPELINE)
        return (rehearsal->definition.plan = plan_pipeline(&task->context, statement, err)) != NULL;
    if (statement->kind != STATEMENT_INSERT)
        return definition_read(&task->context, statement, rehearsal->store, &rehearsal->definition,
                               err);
    const Relation *sink;
    rehearsal->definition.plan = plan_write(&task->context, statement, &sink, err);
    return rehearsal->definition.plan != NULL;
}

/* A replacement keeps its topic, but a remote table has to have its new columns. */
static bool ensure_topic(Task *errand, const Rehearsal *rehearsal, Error *err)
{
    const Relation *old = rehearsal->replaced;
    if (old != NULL && old->kind != RELATION_REMOTE_TABLE)
        return true;
    return (old == NULL || remote_table_check_stays(&rehearsal->definition, old, err)) &&
           remote_topic_ensure(errand, &rehearsal->definition, err);
}

bool groundwork_lay(Task *errand, Error *err)
{
    Groundwork *groundwork = ARENA_NEW(&errand->arena, Groundwork);
    groundwork->statement = errand->statement;
    errand->output = groundwork;
    Rehearsal rehearsal;
    const Definition *definition = &rehearsal.definition;
    if (!begin_rehearsal(errand, &rehearsal))
        return true;
    return (!statement_lacks_columns(errand->statement) ||
            schema_errand_columns(errand, rehearsal.store, &groundwork->statement, err)) &&
           rehearse(errand, groundwork->statement, &rehearsal, err) &&
           ensure_topic(errand, &rehearsal, err) &&
           schema_errand_fix(errand, definition, &groundwork->fixed_schemas, err) &&
           (definition->plan == NULL ||
            runtime_await_bounds(errand->runtime, definition->plan, &errand->canceled, err));
}

static bool reads_remote(const Plan *plan, Arena *arena)
{
    Scans scans = plan == NULL ? (Scans){0} : plan_scans(plan, arena);
    list_each (scan, &scans)
        if ((*scan)->relation->topic != NULL && store_is_remote((*scan)->relation->topic->store))
            return true;
    return false;
}

static bool knows_other_servers(const CatalogSnapshot *snapshot)
{
    list_each (store, &snapshot->stores)
        if (store_is_remote(*store))
            return true;
    return snapshot->registries.count > 0;
}

bool groundwork_is_needed(Task *task)
{
    const Statement *statement = task->statement;
    Rehearsal rehearsal;
    const Definition *definition = &rehearsal.definition;
    if (statement_lacks_columns(statement))
        return true;
    if (!knows_other_servers(task->context.snapshot) || !begin_rehearsal(task, &rehearsal))
        return false;
    return rehearse(task, statement, &rehearsal, &(Error){0}) &&
           (reads_remote(definition->plan, &task->arena) ||
            (definition->class != NULL && definition->class->is_remote) ||
            format_registry_name(&definition->relation) != NULL);
}

static bool survey(Task *task, Error *err UNUSED)
{
    task->output = groundwork_is_needed(task) ? task : NULL;
    return true;
}

Progress groundwork_then_change(Execution *execution, TaskWork work, Error *err)
{
    if (execution->earlier_task == NULL) {
        if (task_run(execution, survey, NULL, false, err) == PROGRESS_FAILED)
            return PROGRESS_FAILED;
        task_set_aside(execution);
    }
    Progress progress = execution->earlier_task->output == NULL
                            ? PROGRESS_DONE
                            : task_run_errand(execution, groundwork_lay, NULL, err);
    return progress == PROGRESS_DONE ? task_change_catalog(execution, work, err) : progress;
}

Groundwork groundwork_of(const Task *task)
{
    return task->input == NULL ? (Groundwork){task->statement} : *(const Groundwork *)task->input;
}
