#include "commands/result.h"

#include "commands/session_state.h"
#include "commands/tables.h"

struct Result {
    Execution *execution;
    Mailbox *loop;
    ReadingRequest request;
    const SystemTable *table; /* Of schema sys, if the plan reads one. */
    Reading *reading;         /* NULL while that table's rows are being made. */
    SystemRows system_rows;
    atomic_bool wake_posted;
};

static void deliver_wake(void *context)
{
    Result *result = context;
    result->wake_posted = false;
    session_wake(result->execution->session);
}

static void on_wake(void *context)
{
    Result *result = context;
    if (!atomic_exchange(&result->wake_posted, true))
        mailbox_post(result->loop, deliver_wake, result);
}

static void destroy(void *context)
{
    Result *result = context;
    Session *session = result->execution->session;
    execution_release(result->execution);
    session_end_work(session);
    free(result);
}

/* Going through the mailbox puts the end after any wake that is still in it. */
static void on_closed(void *context)
{
    Result *result = context;
    if (thread_role() == THREAD_LOOP && !result->wake_posted)
        destroy(result);
    else
        mailbox_post(result->loop, destroy, result);
}

static Result *create(Execution *execution)
{
    Result *result = NEW(Result);
    result->execution = execution;
    result->loop = execution->session->services->loop;
    result->request.wake = (Callback){on_wake, result};
    result->request.closed = (Callback){on_closed, result};
    execution->references++;
    session_begin_work(execution->session);
    return result;
}

/* Warns of the nearest query, from the relation's own upstream, that keeps it from being current.
 */
static bool warn_if_stale(Session *session, const CatalogSnapshot *snapshot, const Relation *view,
                          const Relation *relation, Arena *arena)
{
    const QueryEntry *query = relation == NULL ? NULL : snapshot_query_of(snapshot, relation);
    if (query == NULL)
        return false;
    QueryStatus status;
    runtime_query_status(session->services->runtime, query, arena, &status);
    if (status.state == QUERY_COMPLETED ||
        (status.state == QUERY_TERMINATED && relation->topic != NULL))
        return false;
    if (status.state == QUERY_NEW || status.state == QUERY_RUNNING) {
        for (int i = 0; i < query->source_count; i++)
            if (warn_if_stale(session, snapshot, view,
                              snapshot_relation_by_id(snapshot, query->source_ids[i]), arena))
                return true;
        return false;
    }
    Error warning;
    error_format(&warning, SQLSTATE_WARNING,
                 "materialized view \"%s\" is not being maintained: query \"%s\" is %s", view->name,
                 query->name, query_state_name(status.state));
    if (status.error != NULL)
        error_format_detail(&warning, "%s", status.error);
    session_notify(session, SEVERITY_WARNING, &warning);
    return true;
}

static void warn_of_stale_views(Session *session, const Scans *scans)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(session->services->catalog);
    Arena arena = {0};
    for (size_t i = 0; i < scans->count; i++) {
        const Relation *relation = scans->items[i]->relation;
        if (relation->kind == RELATION_MATERIALIZED_VIEW)
            warn_if_stale(session, snapshot, relation, relation, &arena);
    }
    arena_deinit(&arena);
    snapshot_release(snapshot);
}

static Progress start(Result *result, Error *err)
{
    if (result->table != NULL) {
        const Cells *cells;
        Progress progress = table_read(result->execution, result->table, NULL, &cells, err);
        if (progress != PROGRESS_DONE)
            return progress;
        const Relation *relation = &result->table->relation;
        result->system_rows =
            (SystemRows){relation, cells->items, cells->count / relation->column_count};
        result->request.bindings.system_rows = &result->system_rows;
        result->request.bindings.system_count = 1;
    }
    Runtime *runtime = result->execution->session->services->runtime;
    result->reading = reading_start(runtime, &result->request);
    return PROGRESS_DONE;
}

Result *result_open(Execution *execution, RowEncoder encoder)
{
    Session *session = execution->session;
    const Analysis *analysis = execution->analysis;
    Result *result = create(execution);
    ReadingRequest *request = &result->request;
    request->plan = analysis->plan;
    request->bindings.parameters = execution->parameters;
    request->context = execution_function_context(execution);
    request->strict = settings_is(&session->settings, SETTING_READ_CONSISTENCY, "strict");
    request->encoder = encoder;
    if (!request->strict || analysis->plan->continuous)
        warn_of_stale_views(session, &analysis->scans);
    for (size_t i = 0; i < analysis->scans.count; i++)
        if (analysis->scans.items[i]->relation->kind == RELATION_SYSTEM)
            result->table = (const SystemTable *)analysis->scans.items[i]->relation;
    Error repeated_by_next;
    start(result, &repeated_by_next);
    return result;
}

Result *result_open_flush(Execution *execution)
{
    Result *result = create(execution);
    result->reading = reading_start_flush(execution->session->services->runtime,
                                          result->request.wake, result->request.closed);
    return result;
}

Progress result_next(Result *result, Output *out, Error *err)
{
    static const Progress progress_in[] = {
        [READING_WAITING] = PROGRESS_WAITING,
        [READING_ROWS] = PROGRESS_ROWS,
        [READING_DONE] = PROGRESS_DONE,
        [READING_FAILED] = PROGRESS_FAILED,
    };
    Progress progress = result->reading == NULL ? start(result, err) : PROGRESS_DONE;
    if (progress != PROGRESS_DONE)
        return progress;
    return progress_in[reading_take(result->reading, out->bytes, &out->count, err)];
}

void result_close(Result *result)
{
    if (result == NULL)
        return;
    if (result->reading != NULL)
        reading_close(result->reading);
    else
        destroy(result);
}
