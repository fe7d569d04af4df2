/* EXPLAIN. */
#include "commands/command.h"
#include "commands/definition.h"
#include "commands/relations.h"

static const Column plan_column = {"QUERY PLAN", {TYPE_VARCHAR}};

static const Plan *plan_inner(const Analysis *analysis, const Statement *inner, Error *err)
{
    const PlanContext *context = &analysis->context;
    switch (inner->kind) {
    case STATEMENT_SELECT:
        return plan_select(context, inner->select, err);
    case STATEMENT_INSERT: {
        const Relation *sink;
        return plan_write(context, inner, &sink, err);
    }
    case STATEMENT_CREATE_RELATION_AS: {
        Definition definition;
        return definition_read(context, inner, analysis->store, &definition, err) ? definition.plan
                                                                                  : NULL;
    }
    default:
        error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot explain a statement that has no plan");
        error_hint(err, "EXPLAIN takes SELECT, INSERT and CREATE ... AS SELECT");
        error_at(err, inner->position);
        return NULL;
    }
}

static bool analyse_explain(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    analysis_gives_rows(analysis, &plan_column, 1);
    return analysis_keep_plan(analysis, plan_inner(analysis, analysis->statement->inner, err), err);
}

static Progress step_explain(Execution *execution, Output *out, Error *err)
{
    Lines lines = plan_explain(execution->analysis->plan, &execution->arena);
    Value *cells = ARENA_ARRAY(&execution->arena, Value, lines.count);
    for (size_t i = 0; i < lines.count; i++)
        cells[i] = text_value(lines.items[i]);
    return execution_answer(execution, cells, lines.count, out, err);
}

const Command explain_command = {
    .tag = "EXPLAIN", .analyse = analyse_explain, .step = step_explain};
