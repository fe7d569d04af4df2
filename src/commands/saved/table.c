#include "commands/saved/table.h"

#include "commands/saved/locate.h"
#include "commands/saved/watcher.h"
#include "commands/tables.h"

static SavedRow copy_row(SavedRow row, Arena *arena)
{
    const char **texts[] = {&row.file, &row.kind, &row.name, &row.error, &row.query_id};
    for (size_t i = 0; i < LENGTH_OF(texts); i++)
        *texts[i] = arena_strdup(arena, *texts[i]);
    return row;
}

void saved_report_add(SavedReport *report, SavedRow row)
{
    row = copy_row(row, &report->arena);
    list_push_in(&report->arena, &report->rows, row);
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const SavedRow *left = left_row, *right = right_row;
    return strcmp(left->file, right->file) ?: left->line - right->line;
}

void saved_report_publish_take(SavedQueries *saved, SavedReport *report)
{
    if (report->rows.count > 0)
        qsort(report->rows.items, report->rows.count, sizeof(SavedRow), compare_rows);
    pthread_mutex_lock(&saved->lock);
    SavedReport earlier = saved->report;
    saved->report = *report;
    pthread_mutex_unlock(&saved->lock);
    arena_deinit(&earlier.arena);
}

static const Column columns[] = {
    {"file", {TYPE_VARCHAR}},     {"line", {TYPE_INTEGER}},           {"kind", {TYPE_VARCHAR}},
    {"name", {TYPE_VARCHAR}},     {"status", {TYPE_VARCHAR}},         {"error", {TYPE_VARCHAR}},
    {"query_id", {TYPE_VARCHAR}}, {"query_name", {TYPE_VARCHAR}},     {"version", {TYPE_INTEGER}},
    {"state", {TYPE_VARCHAR}},    {"applied_at", {TYPE_TIMESTAMPTZ}},
};

static void put_query(Filling *filling, const QueryEntry *query)
{
    QueryStatus status;
    if (query != NULL)
        runtime_query_status(filling->task->runtime, query, filling->arena, &status);
    put_text(filling, query == NULL ? NULL : query->id);
    put_text(filling, query == NULL ? NULL : query->name);
    put_nonzero(filling, query == NULL ? 0 : query->version);
    put_text(filling, query == NULL ? NULL : query_state_name(status.state));
}

/* An error may quote any part of its file, so it is only for those who may act as the folder. */
static void put_row(Filling *filling, const SavedRow *shared, bool sees_folder)
{
    static const char *const statuses[] = {[SAVED_PENDING] = "PENDING",
                                           [SAVED_APPLIED] = "APPLIED",
                                           [SAVED_FAILED] = "FAILED",
                                           [SAVED_REMOVED] = "REMOVED"};
    const QueryEntry *query = saved_latest_version(filling->snapshot, shared->query_id);
    if (query != NULL && !filling_shows(filling, SECURABLE_QUERY, query))
        query = NULL;
    if (!sees_folder && query == NULL)
        return;
    SavedRow row = copy_row(*shared, filling->arena);
    put_text(filling, row.file);
    put_nonzero(filling, row.line);
    put_text(filling, row.kind);
    put_text(filling, row.name);
    put_text(filling, statuses[row.status]);
    put_text(filling, sees_folder ? row.error : NULL);
    put_query(filling, query);
    put_nonzero(filling, row.applied_us);
}

static bool fill(Filling *filling, Error *err UNUSED)
{
    SavedQueries *saved = filling->task->analysis->services->saved_queries;
    if (saved == NULL)
        return true;
    const Actor *actor = filling->task->context.actor;
    bool sees_folder = actor->is_superuser || actor_is(actor, saved->role);
    pthread_mutex_lock(&saved->lock);
    list_each (row, &saved->report.rows)
        put_row(filling, row, sees_folder);
    pthread_mutex_unlock(&saved->lock);
    return true;
}

const SystemTable saved_queries_table = {SYSTEM_RELATION("saved_queries", columns), fill};
