#include "commands/saved/apply.h"

#include "catalog/change.h"
#include "commands/saved/locate.h"
#include "commands/schema_objects.h"
#include "commands/session_state.h"
#include "commands/task.h"
#include "sql/parser.h"

/* On the watcher's stack. It outlives every change, which an execution always sees through. */
typedef struct Run {
    SavedQueries *saved;
    const SavedDefinition *definition;
    const SavedRecord *edited;
    Rider rider;
    const QueryEntry *predecessor; /* In the snapshot of the change that is under way. */

    Session *session;
    bool is_done, ok;
    Error *err;
} Run;

/* The watcher chose under an earlier snapshot. */
static bool before_change(Task *task, Error *err)
{
    Run *run = task->execution->rider->context;
    const SavedRecord *record = run->edited;
    if (record == NULL)
        return true;
    Located old = saved_locate(run->definition, record, task->context.snapshot, &task->arena);
    if (!old.is_ours ||
        (saved_is_bare_query(task->statement) && old.query->state == QUERY_TERMINATED))
        return error_set(err, SQLSTATE_OBJECT_IN_USE, "another statement has changed it meanwhile");
    const QueryEntry *query = run->predecessor = task->predecessor = old.query;
    /* Being stopped at its birth was its first run. */
    task->replaces_unstarted = query != NULL && record->unstarted && query->run == 1 &&
                               strcmp(query->id, record->query_id) == 0;
    return true;
}

static const QueryEntry *new_query(const CatalogSnapshot *before, const CatalogSnapshot *after)
{
    for (size_t i = before->queries.count; i < after->queries.count; i++)
        if (!after->queries.items[i]->internal)
            return after->queries.items[i];
    return NULL;
}

static bool hold_back(Task *task, const Run *run, const QueryEntry *query, Error *err)
{
    if (run->predecessor != NULL && run->predecessor->intended_state == QUERY_RUNNING)
        return true;
    const char *reason = arena_printf(&task->arena, "saved in \"%s\"; it waits for START QUERY",
                                      run->definition->file->name);
    return catalog_control_query(task->catalog, query->id, QUERY_NEW, TRIGGER_STOP, reason, err);
}

static bool record_change(Task *task, const Run *run, const CatalogSnapshot *next, Error *err)
{
    const QueryEntry *query = new_query(task->context.snapshot, next);
    if (query != NULL && !hold_back(task, run, query, err))
        return false;
    SavedRecord made = {.query_id = query == NULL ? NULL : query->id};
    Located now = saved_locate(run->definition, &made, next, &task->arena);
    /* An earlier change may only prepare the query's sink: see first_write.h. */
    if (!now.exists || (query == NULL && saved_is_bare_query(task->statement)))
        return true;
    SavedRecord record = saved_record_of(run->definition, &now);
    record.unstarted = query != NULL && (run->predecessor == NULL || task->replaces_unstarted);
    return catalog_put_saved(task->catalog, &record, err);
}

static bool after_change(Task *task, Error *err)
{
    const CatalogSnapshot *next = catalog_preview(task->catalog, err);
    bool ok = next != NULL && record_change(task, task->execution->rider->context, next, err);
    snapshot_release(next);
    return ok;
}

/* UPDATE keeps what it does not state, but the file is the whole definition. */
static void unset_the_rest(Statement *update, const CatalogSnapshot *snapshot, Arena *arena)
{
    const StoreEntry *old = (update->object == OBJECT_STORE ? snapshot_store : snapshot_registry)(
        snapshot, update->name.name);
    for (size_t i = 0; old != NULL && i < old->properties.count; i++) {
        const char *name = old->properties.items[i].name;
        if (properties_text(&update->properties, name, NULL) == NULL)
            properties_set(&update->properties, arena, name, "");
    }
}

/* A copy in the arena, which an errand may need for longer than the watcher waits. */
static const Statement *statement_to_run(const Run *run, Arena *arena, Error *err)
{
    Statements parsed;
    Slice text = run->definition->statement->text;
    if (!parse_script((Slice){arena_text(arena, text), text.length}, arena, &parsed, err))
        return NULL;
    Statement *statement = arena_copy(arena, list_at(&parsed, 0), sizeof *statement);
    statement->or_replace = run->edited != NULL && run->definition->edit == EDIT_REPLACES;
    statement->if_not_exists &= statement->kind == STATEMENT_CREATE_ENTITY && run->edited == NULL;
    if (run->edited != NULL && statement->kind == STATEMENT_CREATE_ENTITY)
        statement->kind = STATEMENT_UPDATE_ENTITY;
    if (run->edited != NULL && statement->kind == STATEMENT_CREATE_STORE) {
        const CatalogSnapshot *snapshot = catalog_snapshot(run->saved->services->catalog);
        statement->kind = STATEMENT_UPDATE_STORE;
        unset_the_rest(statement, snapshot, arena);
        snapshot_release(snapshot);
    }
    return statement;
}

static bool check_writes_nothing_yet(const Prepared *prepared, Error *err)
{
    const Plan *plan = prepared->described->plan;
    if (plan == NULL || plan->continuous)
        return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "a statement that writes rows just once cannot be saved");
    return error_hint(err, "read a stream or changelog, or say EMIT CHANGES");
}

/* Takes the arena, whatever the outcome. */
static Execution *launch_take(Session *session, const Statement *statement, Arena *arena,
                              Error *err)
{
    Script *none = statement == NULL ? NULL : script_parse(slice_of(""), err);
    Prepared *prepared =
        none == NULL ? NULL : prepared_create_for(session, none, statement, NULL, 0, true, err);
    Execution *execution = NULL;
    if (prepared != NULL && check_writes_nothing_yet(prepared, err))
        execution = execution_start_take(prepared, arena, NULL, (RowEncoder){0});
    prepared_release(prepared);
    script_release(none);
    arena_deinit(arena);
    return execution;
}

static Progress advance(Execution *execution, Error *err)
{
    uint64_t no_rows;
    return execution_next(execution, &(Buffer){0}, &no_rows, err);
}

static bool use(Session *session, ObjectKind object, const char *name, Error *err)
{
    Statement statement = {STATEMENT_USE, .object = object, .name = {.name = name}};
    Execution *execution = launch_take(session, &statement, &(Arena){0}, err);
    bool ok = execution != NULL && advance(execution, err) == PROGRESS_DONE;
    execution_destroy(execution);
    return ok;
}

static void note_done(void *context)
{
    ((Run *)context)->is_done = true;
}

/* The session is never synced, so it could not commit a row. */
static void finish(Run *run, bool ok)
{
    execution_destroy(run->saved->running);
    run->saved->running = NULL;
    if (run->session != NULL)
        session_destroy(run->session);
    run->ok = ok;
    mailbox_post(run->saved->mailbox, note_done, run);
}

static void step(void *context)
{
    Run *run = context;
    Progress progress = advance(run->saved->running, run->err);
    if (progress != PROGRESS_WAITING)
        finish(run, progress == PROGRESS_DONE);
}

static bool open_session(Run *run, Error *err)
{
    const Defaults *defaults = &run->definition->defaults;
    Property items[] = {{"application_name", "saved queries"}, {"timezone", defaults->time_zone}};
    Properties settings = {items, LENGTH_OF(items)};
    run->session = session_create(run->saved->services, run->saved->role, defaults->database,
                                  &settings, (SessionHooks){step, .context = run}, err);
    return run->session != NULL &&
           (strcmp(defaults->schema, DEFAULT_SCHEMA_NAME) == 0 ||
            use(run->session, OBJECT_SCHEMA, defaults->schema, err)) &&
           (strcmp(defaults->store, LOCAL_STORE_NAME) == 0 ||
            use(run->session, OBJECT_STORE, defaults->store, err));
}

static void begin(void *context)
{
    Run *run = context;
    SavedQueries *saved = run->saved;
    Arena arena = {0};
    if (saved->stopping)
        error_format(run->err, SQLSTATE_CANCELED, "the server is stopping");
    else if (open_session(run, run->err))
        saved->running =
            launch_take(run->session, statement_to_run(run, &arena, run->err), &arena, run->err);
    if (saved->running == NULL) {
        finish(run, false);
        return;
    }
    saved->running->rider = &run->rider;
    step(run);
}

bool saved_apply(SavedQueries *saved, const SavedDefinition *definition, const SavedRecord *edited,
                 Error *err)
{
    Run run = {saved, definition, edited, {before_change, after_change, &run}, .err = err};
    mailbox_post(saved->services->loop, begin, &run);
    while (!run.is_done)
        mailbox_serve(saved->mailbox, INT64_MAX);
    return run.ok;
}
