/* The 'resume.from.query' properties: a new INSERT starts where a terminated query left off. */
#include "commands/queries.h"

#define RESUME_ID "resume.from.query.id"
#define RESUME_NAME "resume.from.query.name"
#define RESUME_VERSION "resume.from.query.version"

const PropertySpec resume_properties[] = {
    {RESUME_ID, PROPERTY_TEXT, .summary = "The terminated query to go on from."},
    {RESUME_NAME, PROPERTY_TEXT, .summary = "The same, by name."},
    {RESUME_VERSION, PROPERTY_INTEGER, 1, INT32_MAX, .summary = "The version with that name."},
    {0},
};

bool query_resumes(const Properties *properties)
{
    for (const PropertySpec *spec = resume_properties; spec->name != NULL; spec++)
        if (properties_text(properties, spec->name, NULL) != NULL)
            return true;
    return false;
}

const QueryEntry *query_resumed(const CatalogSnapshot *snapshot, const Properties *properties,
                                Error *err)
{
    const char *id = properties_text(properties, RESUME_ID, NULL);
    const char *name = properties_text(properties, RESUME_NAME, NULL);
    int version = (int)properties_integer(properties, RESUME_VERSION, 0);
    if (id != NULL ? name == NULL && version == 0 : name != NULL)
        return resolve_query(snapshot, &(Statement){.name.name = id ?: name, .version = version},
                             err);
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "give either '" RESUME_ID "', or '" RESUME_NAME "' and perhaps its version");
    return NULL;
}

/* Only positions carry over, so there must be nothing else to remember. */
static bool works_row_by_row(const Plan *plan, Arena *arena)
{
    PlanNodes nodes = plan_nodes(plan, arena);
    size_t inputs = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        PlanKind kind = nodes.items[i]->kind;
        inputs += kind == PLAN_SCAN_TOPIC;
        if (kind != PLAN_SCAN_TOPIC && kind != PLAN_FILTER && kind != PLAN_PROJECT &&
            kind != PLAN_UNION && kind != PLAN_REPEAT)
            return false;
    }
    return inputs == 1;
}

/* It may have ended with rows in flight, which its position is past. */
static bool used_processor(const CatalogSnapshot *snapshot, const QueryEntry *query)
{
    list_each (id, &query->uses.functions) {
        const FunctionEntry *function = snapshot_function_by_id(snapshot, *id);
        if (function != NULL && function->is_processor)
            return true;
    }
    return false;
}

static bool check_resumable(Task *task, const Plan *plan, const QueryEntry *predecessor, Error *err)
{
    if (task->statement->kind != STATEMENT_INSERT)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "only INSERT INTO can resume from another query");
    if (predecessor->state != QUERY_TERMINATED || predecessor->replaced) {
        error_set(err, SQLSTATE_WRONG_STATE, "cannot resume from query \"%s\", which %s",
                  predecessor->name,
                  predecessor->replaced ? "has been replaced" : "has not been terminated");
        return error_hint(err, "terminate the query's latest version, and resume from that");
    }
    if (predecessor->source_count == 1 && works_row_by_row(plan, &task->arena) &&
        !used_processor(task->context.snapshot, predecessor))
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "only a query that reads one stream and keeps no state can be resumed");
    return error_hint(err, "CREATE OR REPLACE keeps the state of aggregates, joins and patterns");
}

const char *query_resume_bounds(Task *task, const Plan *plan, const Properties *properties,
                                Error *err)
{
    const QueryEntry *predecessor = query_resumed(task->context.snapshot, properties, err);
    return predecessor != NULL && check_resumable(task, plan, predecessor, err)
               ? runtime_resume_bounds(task->runtime, plan, predecessor, &task->arena, err)
               : NULL;
}
