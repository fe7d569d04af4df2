/* CREATE PIPELINE. */
#include "sql/application/pipeline.h"

#include "commands/access/authorize.h"
#include "commands/application/composite.h"
#include "commands/format_definition.h"
#include "commands/groundwork.h"
#include "sql/application/flows.h"

/* What is wrong with it is left to the change to say. */
static bool analyse_pipeline(Analysis *analysis, const Session *session UNUSED, Error *err UNUSED)
{
    const Plan *plan = plan_pipeline(&analysis->context, analysis->statement, &(Error){0});
    for (int i = 0; plan != NULL && i < plan->part_count; i++) {
        const Relation *sink = plan->parts[i]->sink;
        if (format_awaits_schemas(sink) &&
            authorize_query(analysis->context.actor, sink, &(Error){0}))
            analysis->awaits_schemas = sink;
    }
    return true;
}

static bool create_pipeline(Task *task, Error *err)
{
    return composite_check_name(task, err)
               ? composite_define(task, plan_pipeline, flow_properties, err)
               : task_skip_if(task, task->statement->if_not_exists, err);
}

static Progress step_pipeline(Execution *execution, Output *out UNUSED, Error *err)
{
    return groundwork_then_change(execution, create_pipeline, err);
}

const Command create_pipeline_command = {.tag = "CREATE PIPELINE",
                                         .flags = COMMAND_WRITES,
                                         .analyse = analyse_pipeline,
                                         .step = step_pipeline};
