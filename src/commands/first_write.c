#include "commands/first_write.h"

#include "catalog/change.h"
#include "commands/format_definition.h"
#include "commands/schema_errand.h"

/* NULL if it has been dropped since, or another statement has come first. */
static const Relation *find_awaiting(const Task *task)
{
    const Relation *relation =
        snapshot_relation_by_id(task->context.snapshot, task->analysis->awaits_schemas->id);
    return relation != NULL && format_awaits_schemas(relation) ? relation : NULL;
}

static bool register_schemas(Task *errand, Error *err)
{
    const Relation *relation = find_awaiting(errand);
    Properties *fixed = ARENA_NEW(&errand->arena, Properties);
    errand->output = fixed;
    return relation == NULL || schema_errand_complete(errand, relation, fixed, err);
}

bool first_write_store(Task *task, const Relation *awaiting, Properties fixed, Error *err)
{
    Relation relation = *awaiting;
    return format_take_schemas(&relation, fixed, err) &&
           catalog_update_relation(task->catalog, &relation, err);
}

static bool store_schemas(Task *task, Error *err)
{
    const Relation *found = find_awaiting(task);
    return found == NULL || first_write_store(task, found, *(const Properties *)task->input, err);
}

Progress first_write_prepare(Execution *execution, Error *err)
{
    Progress progress = task_run_errand(execution, register_schemas, NULL, err);
    if (progress == PROGRESS_DONE)
        progress = task_change_catalog(execution, store_schemas, err);
    if (progress != PROGRESS_DONE)
        return progress;
    task_destroy(execution->task);
    task_destroy(execution->errand);
    analysis_release(execution->analysis);
    execution->task = execution->errand = NULL;
    execution->analysis = NULL;
    execution->irrevocable = false;
    return PROGRESS_DONE;
}
