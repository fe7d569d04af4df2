#include "sql/application/assembly.h"

#include "sql/relational/remote_table.h"
#include "sql/statement.h"

bool assembly_begin_planner(Planner *planner, const PlanContext *context, int position, Error *err)
{
    Select *blank = ARENA_NEW(context->arena, Select);
    blank->position = position;
    bool ok = statement_begin(planner, context, TARGET_TOPIC, blank, err);
    planner->continuous = true;
    return ok;
}

static Node *add_end(Planner *planner, PlanKind kind, const Node *rows, const char *summary)
{
    Node *end = node_over(planner, kind, rows);
    node_set_columns(planner, end, NULL, 0);
    end->visible_count = 0;
    end->plan.shape = (PlanShape){.own_count = rows->plan.column_count, .summary = summary};
    list_push_in(planner->arena, &planner->context->assembly->ends, end);
    return end;
}

void assembly_add_part(Planner *planner, const Plan *part, const Relation *sink)
{
    Assembly *assembly = planner->context->assembly;
    Node *end = add_end(planner, PLAN_OUTPUT, (const Node *)part->root,
                        arena_printf(planner->arena, "Write to %s", sink->name));
    end->plan.part = (int)assembly->parts.count;
    Plan *kept = arena_copy(planner->arena, part, sizeof *part);
    kept->root = &end->plan;
    kept->sink = sink;
    list_push_in(planner->arena, &assembly->parts, kept);
}

void assembly_add_refusal(Planner *planner, const Node *rows, const Expr *cause,
                          const char *summary)
{
    Outputs outputs = node_outputs(planner, rows, rows->visible_count);
    outputs_add(planner, &outputs, cause, "cause");
    add_end(planner, PLAN_REFUSE, node_project(planner, rows, &outputs), summary);
}

const Plan *assembly_finish(Planner *planner)
{
    const Assembly *assembly = planner->context->assembly;
    Node *root = node_union(planner, assembly->ends.items, assembly->ends.count);
    if (remote_tables_check(planner, root) == NULL)
        return NULL;
    /* Twins must become one before pruning gives each the columns of its own readers. */
    node_name_state(planner, root);
    root = node_prune(planner, root);
    node_name_state(planner, root);
    Plan *plan = statement_finish(planner, root, 0);
    plan->parts = (const Plan *const *)assembly->parts.items;
    plan->part_count = (int)assembly->parts.count;
    return plan;
}
