/* EXPLAIN, and DESCRIBE of a statement: both plan it without effect. */
#include "catalog/encoding.h"
#include "commands/definition.h"
#include "commands/relations.h"
#include "commands/write_target.h"
#include "sql/application/pipeline.h"

#include <jansson.h>

static const Column plan_column = {"QUERY PLAN", {TYPE_VARCHAR}};
static const Column dry_run_columns[] = {{"Type", {TYPE_VARCHAR}}, {"Info", {TYPE_VARCHAR}}};

typedef struct Trial {
    const Plan *plan;        /* NULL for a relation that is only declared. */
    const Relation *written; /* Created or written to; NULL for a SELECT. */
} Trial;

static bool try_statement(Analysis *analysis, const Statement *inner, Trial *out, Error *err)
{
    switch (inner->kind) {
    case STATEMENT_SELECT:
        *out = (Trial){plan_select(&analysis->context, inner->select, err)};
        return out->plan != NULL;
    case STATEMENT_INSERT:
    case STATEMENT_UPDATE:
    case STATEMENT_DELETE: {
        const WriteTarget *target = write_target_plan(analysis, inner, err);
        if (target != NULL)
            *out = (Trial){target->plans.plan, target->sink->relation};
        return target != NULL;
    }
    case STATEMENT_CREATE_RELATION:
    case STATEMENT_CREATE_RELATION_AS: {
        Definition *definition = ARENA_NEW(&analysis->arena, Definition);
        bool ok = definition_read(&analysis->context, inner, analysis->store, definition, err);
        definition->relation.topic = definition->class == NULL ? NULL : &definition->topic;
        *out = (Trial){definition->plan, &definition->relation};
        return ok;
    }
    case STATEMENT_CREATE_PIPELINE:
        *out = (Trial){plan_pipeline(&analysis->context, inner, err)};
        return out->plan != NULL;
    default:
        *out = (Trial){0};
        return true;
    }
}

static bool analyse_explain(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *inner = analysis->statement->inner;
    analysis_gives_rows(analysis, &plan_column, 1);
    Trial trial;
    if (!try_statement(analysis, inner, &trial, err))
        return false;
    if (trial.plan != NULL)
        return analysis_keep_plan(analysis, trial.plan, err);
    error_set(err, SQLSTATE_NOT_SUPPORTED, "cannot explain a statement that has no plan");
    error_hint(err, "EXPLAIN takes SELECT, INSERT, UPDATE, DELETE and CREATE ... AS SELECT");
    return error_at(err, inner->position);
}

static Progress step_explain(Execution *execution, Output *out, Error *err)
{
    Lines lines = plan_explain(execution->analysis->plan, &execution->arena);
    Value *cells = ARENA_ARRAY(&execution->arena, Value, lines.count);
    for (size_t i = 0; i < lines.count; i++)
        cells[i] = text_value(lines.items[i]);
    return execution_answer(execution, cells, lines.count, out, err);
}

/* "CREATE_MATERIALIZED_VIEW_AS". */
static const char *statement_type(const Statement *statement, const Relation *written, Arena *arena)
{
    if (statement->kind == STATEMENT_INSERT)
        return "INSERT_INTO";
    if (written == NULL || (statement->kind != STATEMENT_CREATE_RELATION &&
                            statement->kind != STATEMENT_CREATE_RELATION_AS))
        return command_of(statement)->tag;
    return arena_upper(arena, arena_printf(arena, "CREATE_%s%s", relation_kind_name(written->kind),
                                           statement->select != NULL ? "_AS" : ""));
}

static json_t *relation_info(const Relation *relation, const PlanContext *context)
{
    const SchemaEntry *schema = relation->schema;
    const char *database = schema == NULL ? context->database : schema->database->name;
    const char *schema_name = relation_schema_name(relation);
    return json_pack("{s:s++++, s:s, s:s, s:s, s:s, s:s?}", "fqn", database, ".", schema_name, ".",
                     relation->name, "type", relation_kind_name(relation->kind), "db_name",
                     database, "schema_name", schema_name, "name", relation->name, "store_name",
                     relation->topic == NULL ? NULL : relation->topic->store->name);
}

static const char *statement_info(Analysis *analysis, const Trial *trial)
{
    StatementKind kind = analysis->statement->inner->kind;
    json_t *info = json_object(), *sources = json_array();
    if (trial->written != NULL)
        json_object_set_new(info, kind == STATEMENT_CREATE_RELATION ? "ddl" : "sink",
                            relation_info(trial->written, &analysis->context));
    Relations read = scans_relations(&analysis->scans, &analysis->arena);
    for (size_t i = 0; i < read.count; i++)
        json_array_append_new(sources, relation_info(read.items[i], &analysis->context));
    json_object_set_new(info, "sources", sources);
    char *text = json_dumps(info, JSON_COMPACT);
    const char *kept = arena_strdup(&analysis->arena, text);
    free(text);
    json_decref(info);
    return kept;
}

static bool analyse_dry_run(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *inner = analysis->statement->inner;
    analysis_gives_rows(analysis, dry_run_columns, LENGTH_OF(dry_run_columns));
    Trial trial;
    if (!try_statement(analysis, inner, &trial, err) ||
        (trial.plan != NULL && !analysis_keep_plan(analysis, trial.plan, err)))
        return false;
    if (trial.plan == NULL && trial.written == NULL) {
        error_set(err, SQLSTATE_NOT_SUPPORTED, "a dry run of this statement is not supported");
        return error_at(err, inner->position);
    }
    Value row[] = {text_value(statement_type(inner, trial.written, &analysis->arena)),
                   text_value(statement_info(analysis, &trial))};
    analysis->detail = arena_copy(&analysis->arena, row, sizeof row);
    return true;
}

static Progress step_dry_run(Execution *execution, Output *out, Error *err)
{
    return execution_answer(execution, execution->analysis->detail, 1, out, err);
}

const Command explain_command = {
    .tag = "EXPLAIN", .analyse = analyse_explain, .step = step_explain};
const Command dry_run_command = {
    .tag = "DESCRIBE", .analyse = analyse_dry_run, .step = step_dry_run};
