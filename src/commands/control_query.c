/* STOP, START, RESTART, TERMINATE and ALTER QUERY. */
#include "catalog/change.h"
#include "catalog/encoding.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/with.h"

static const char *const verbs[TRIGGER_COUNT] = {
    [TRIGGER_STOP] = "stop",
    [TRIGGER_START] = "start",
    [TRIGGER_RESTART] = "restart",
    [TRIGGER_TERMINATE] = "terminate",
};

static const char *const advice[QUERY_STATE_COUNT] = {
    [QUERY_NEW] = "it is already starting",
    [QUERY_RUNNING] = "it is already running",
    [QUERY_RESTARTING] = "RESTART QUERY tries again at once",
    [QUERY_ERRORED] = "use RESTART QUERY",
    [QUERY_STOPPED] = "START QUERY resumes it",
    [QUERY_COMPLETED] = "its input has ended; TERMINATE QUERY frees its state",
    [QUERY_TERMINATED] = "a terminated query has no state left; create a new one",
};

const QueryEntry *resolve_query(const CatalogSnapshot *snapshot, const Statement *statement,
                                Error *err)
{
    const char *name = statement->name.name;
    const QueryEntry *query = statement->version == 0 ? snapshot_query_by_id(snapshot, name) : NULL;
    /* Should a table's own query ever fail, the error gives its id, and there must be a way on. */
    if (query == NULL || (query->internal && statement->kind != STATEMENT_RESTART_QUERY))
        query = snapshot_query_by_name(snapshot, name, statement->version);
    if (query != NULL)
        return query;

    const QueryEntry *latest = snapshot_query_by_name(snapshot, name, 0);
    if (latest != NULL) {
        error_set(err, SQLSTATE_UNDEFINED_QUERY, "query \"%s\" has no version %d", name,
                  statement->version);
        error_hint(err, "its latest version is %d", latest->version);
    } else {
        error_set(err, SQLSTATE_UNDEFINED_QUERY, "query \"%s\" does not exist", name);
        error_hint(err, "LIST QUERIES shows those that you may see");
    }
    error_at(err, statement->name.position);
    return NULL;
}

static bool refuse_in(QueryState state, const char *verb, const QueryEntry *query, Error *err)
{
    error_set(err, SQLSTATE_WRONG_STATE, "cannot %s query \"%s\", which is %s", verb, query->name,
              query_state_name(state));
    return error_hint(err, "%s", advice[state]);
}

bool query_control(Task *task, const QueryEntry *query, QueryTrigger trigger, const char *reason,
                   Error *err)
{
    QueryStatus status;
    QueryState next;
    runtime_query_status(task->runtime, query, &task->arena, &status);
    if (!query_state_next(status.state, trigger, &next))
        return refuse_in(status.state, verbs[trigger], query, err);
    const char *message = arena_printf(&task->arena, "%s by %s", reason, task->analysis->user);
    return catalog_control_query(task->catalog, query->id, status.state, trigger, message, err);
}

static bool control(Task *task, Error *err)
{
    static const QueryTrigger triggers[STATEMENT_KIND_COUNT] = {
        [STATEMENT_STOP_QUERY] = TRIGGER_STOP,
        [STATEMENT_START_QUERY] = TRIGGER_START,
        [STATEMENT_RESTART_QUERY] = TRIGGER_RESTART,
        [STATEMENT_TERMINATE_QUERY] = TRIGGER_TERMINATE,
    };
    const Statement *statement = task->statement;
    const QueryEntry *query = resolve_query(task->context.snapshot, statement, err);
    return query != NULL &&
           query_control(task, query, triggers[statement->kind], command_of(statement)->tag, err);
}

/* A TTL is part of the plan, so a new one is like a new version of the query. */
static bool check_new_ttl(Task *task, const QueryEntry *query, const QueryEntry *altered,
                          Error *err)
{
    if (with_agree(&query->properties, &altered->properties, "state.ttl.millis"))
        return true;
    const CatalogSnapshot *snapshot = task->context.snapshot;
    bool discards = relation_discards(snapshot_relation_by_id(snapshot, query->sink_id));
    const Plan *next = plan_stored_query(snapshot, altered, discards, &task->arena, err);
    if (next == NULL)
        err->position = 0; /* It would be one in the query's text. */
    return next != NULL && query_check_succession(task, query, next, err);
}

static bool alter(Task *task, Error *err)
{
    Arena *arena = &task->arena;
    const QueryEntry *query = resolve_query(task->context.snapshot, task->statement, err);
    if (query == NULL)
        return false;
    if (query->state == QUERY_TERMINATED)
        return refuse_in(query->state, "alter", query, err);
    Properties changes = {0}, ignored = {0}, merged = {0};
    const Relation *sink = snapshot_relation_by_id(task->context.snapshot, query->sink_id);
    if (!with_accept(&task->statement->properties,
                     PROPERTY_TABLES(source_tuning_properties, writing_properties_into(sink)),
                     arena, &changes, &ignored, err))
        return false;
    with_report_ignored(task, &ignored);
    properties_merge(&merged, arena, &query->properties);
    properties_merge(&merged, arena, &changes);
    const char *message = arena_printf(arena, "ALTER QUERY by %s: %s", task->analysis->user,
                                       properties_to_json(&changes, arena));
    QueryEntry altered = *query;
    altered.properties = merged;
    return check_new_ttl(task, query, &altered, err) &&
           catalog_alter_query(task->catalog, &altered, message, err);
}

const Command stop_query_command = {"STOP QUERY", .flags = COMMAND_WRITES, .change = control};
const Command start_query_command = {"START QUERY", .flags = COMMAND_WRITES, .change = control};
const Command restart_query_command = {"RESTART QUERY", .flags = COMMAND_WRITES, .change = control};
const Command terminate_query_command = {"TERMINATE QUERY", .flags = COMMAND_WRITES,
                                         .change = control};
const Command alter_query_command = {"ALTER QUERY", .flags = COMMAND_WRITES, .change = alter};
