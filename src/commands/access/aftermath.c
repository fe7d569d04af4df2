/* What follows when privileges are taken away. */
#include "catalog/change.h"
#include "commands/access/authorize.h"
#include "commands/relations.h"
#include "commands/session_state.h"

/* Any other failure to plan is the runtime's to report. */
bool query_check_owner(const CatalogSnapshot *snapshot, const QueryEntry *query, Arena *arena,
                       Error *err)
{
    const Actor *owner = actor_create(snapshot, query->owner, NULL, arena);
    if (query->internal || query->state == QUERY_TERMINATED)
        return true;
    const Relation *sink = snapshot_relation_by_id(snapshot, query->sink_id);
    bool may_write = authorize_query(owner, query->created_sink ? NULL : sink, err);
    for (int i = 0; may_write && i < query->more_sink_count; i++)
        may_write =
            authorize_query(owner, snapshot_relation_by_id(snapshot, query->more_sink_ids[i]), err);
    if (may_write &&
        plan_stored_query_as(owner, query, relation_discards(sink), arena, err) != NULL)
        return true;
    err->position = 0; /* It would be one in the query's text. */
    return !error_is(err, SQLSTATE_INSUFFICIENT_PRIVILEGE);
}

static bool stop_if_unentitled(Task *task, const CatalogSnapshot *next, const QueryEntry *query,
                               Arena *arena, Error *err)
{
    Error cause;
    if (query->intended_state != QUERY_RUNNING || query_check_owner(next, query, arena, &cause))
        return true;
    QueryStatus status;
    QueryState stopped;
    runtime_query_status(task->runtime, query, arena, &status);
    if (!query_state_next(status.state, TRIGGER_STOP, &stopped))
        return true;
    Error *notice = task_notice(task);
    error_format(notice, SQLSTATE_SUCCESS, "stopped query \"%s\" of role \"%s\": %s", query->name,
                 query->owner, cause.message);
    return catalog_control_query(task->catalog, query->id, status.state, TRIGGER_STOP,
                                 notice->message, err);
}

static bool check_superuser_left(const CatalogSnapshot *next, Arena *arena, Error *err)
{
    list_each (role, &next->roles)
        if ((*role)->kind == ROLE_USER && (*role)->verifier != NULL &&
            actor_create(next, (*role)->name, NULL, arena)->is_superuser)
            return true;
    error_set(err, SQLSTATE_WRONG_STATE, "no member of \"%s\" would be left who can log in",
              SUPERUSER_ROLE_NAME);
    return error_hint(err, "first grant that role to another user who has a password");
}

bool access_settle(Task *task, Error *err)
{
    const CatalogSnapshot *next = catalog_preview(task->catalog, err);
    Arena arena = {0};
    bool ok = next != NULL && check_superuser_left(next, &arena, err);
    for (size_t i = 0; ok && i < next->queries.count; i++) {
        ok = stop_if_unentitled(task, next, next->queries.items[i], &arena, err);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    snapshot_release(next);
    return ok;
}

void access_announce(Services *services)
{
    services->access_generation++;
    list_each (session, &services->roster.sessions)
        session_wake_soon(*session);
}

bool access_check_again(Execution *execution, Error *err)
{
    Services *services = execution->session->services;
    if (execution->access_generation == services->access_generation)
        return true;
    const Analysis *analysis = execution->analysis;
    const CatalogSnapshot *snapshot = catalog_snapshot(services->catalog);
    bool ok = login_check_role(snapshot, analysis->login_id, analysis->user, err) &&
              demands_check(&analysis->demands, snapshot, err);
    snapshot_release(snapshot);
    if (ok)
        execution->access_generation = services->access_generation;
    return ok;
}
