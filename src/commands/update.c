/* UPDATE, DELETE and TRUNCATE. */
#include "commands/modification.h"

static void release_modification(void *state)
{
    modification_destroy(state);
}

static Progress step_modify(Execution *execution, Output *out, Error *err)
{
    if (execution->state == NULL)
        execution->state = modification_create(execution, execution->analysis->detail);
    return modification_answer(execution->state, execution->command->tag, out, err);
}

typedef List(const WriteTarget *) WriteTargets;

/* One for each target that has been begun. */
typedef List(Modification *) Truncation;

static int compare_targets(const void *left_target, const void *right_target)
{
    int64_t left = (*(const WriteTarget *const *)left_target)->sink->relation->topic->id;
    int64_t right = (*(const WriteTarget *const *)right_target)->sink->relation->topic->id;
    return (left > right) - (left < right);
}

static bool add_target(Analysis *analysis, WriteTargets *targets, Name name, Error *err)
{
    Statement delete = {STATEMENT_DELETE, .position = name.position, .name = name};
    WriteTarget *target = write_target_plan(analysis, &delete, err);
    if (target == NULL)
        return false;
    target->kind = STATEMENT_TRUNCATE;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i]->sink->relation == target->sink->relation)
            return true;
    list_push_in(&analysis->arena, targets, target);
    Scans scans = plan_scans(target->plans.plan, &analysis->arena);
    for (size_t i = 0; i < scans.count; i++)
        list_push_in(&analysis->arena, &analysis->scans, scans.items[i]);
    return true;
}

/* The targets are put in one order, so that two such statements cannot deadlock. */
static bool analyse_truncate(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Names *names = &analysis->statement->names;
    WriteTargets *targets = ARENA_NEW(&analysis->arena, WriteTargets);
    for (size_t i = 0; i < names->count; i++)
        if (!add_target(analysis, targets, names->items[i], err))
            return false;
    if (targets->count > 1)
        qsort(targets->items, targets->count, sizeof(WriteTarget *), compare_targets);
    analysis->detail = targets;
    return true;
}

static Progress step_truncate(Execution *execution, Output *out UNUSED, Error *err)
{
    const WriteTargets *targets = execution->analysis->detail;
    if (execution->state == NULL)
        execution->state = ARENA_NEW(&execution->arena, Truncation);
    Truncation *begun = execution->state;
    for (;;) {
        Progress progress = begun->count == 0
                                ? PROGRESS_DONE
                                : modification_step(begun->items[begun->count - 1], err);
        if (progress != PROGRESS_DONE || begun->count == targets->count)
            return progress;
        Modification *next = modification_create(execution, targets->items[begun->count]);
        list_push_in(&execution->arena, begun, next);
    }
}

static void release_truncation(void *state)
{
    Truncation *begun = state;
    for (size_t i = 0; i < begun->count; i++)
        modification_destroy(begun->items[i]);
}

#define MODIFIES (COMMAND_WRITES | COMMAND_JOINS_WRITES)

const Command update_command = {"UPDATE", .flags = MODIFIES, .analyse = write_target_analyse,
                                .step = step_modify, .release = release_modification};
const Command delete_command = {"DELETE", .flags = MODIFIES, .analyse = write_target_analyse,
                                .step = step_modify, .release = release_modification};
const Command truncate_command = {"TRUNCATE TABLE", .flags = MODIFIES, .analyse = analyse_truncate,
                                  .step = step_truncate, .release = release_truncation};
