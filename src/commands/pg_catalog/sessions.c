/* pg_stat_activity, and the functions that act on the sessions in it. */
#include "base/secrecy.h"
#include "commands/activity.h"
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/registry.h"

static bool may_watch(const Viewer *viewer, const char *user)
{
    return viewer->actor->is_superuser || actor_is(viewer->actor, user);
}

static const char *state_of(const ActivityReport *report)
{
    static const char *const names[] = {
        [TRANSACTION_IDLE] = "idle",
        [TRANSACTION_OPEN] = "idle in transaction",
        [TRANSACTION_FAILED] = "idle in transaction (aborted)",
    };
    return report->is_active ? "active" : names[report->status];
}

/* `report` is NULL for a session that the viewer may not watch. */
static void put_details(Filling *filling, const ActivityReport *report)
{
    static const ActivityReport hidden = {.statement = "<insufficient privilege>"};
    const ActivityReport *shown = report ?: &hidden;
    put_text(filling, shown->client.host[0] != '\0' ? shown->client.host : NULL);
    if (report != NULL)
        put_integer(filling, report->client.port);
    else
        put_null(filling);
    put_nonzero(filling, shown->connected_us);
    put_nonzero(filling, shown->transaction_us);
    put_nonzero(filling, shown->statement_us);
    put_nonzero(filling, shown->state_us);
    put_text(filling, shown->awaited_lock != NULL ? "Lock" : NULL);
    put_text(filling, shown->awaited_lock);
    put_text(filling, report != NULL ? state_of(report) : NULL);
    put_text(filling,
             sql_may_hold_secret(slice_of(shown->statement)) ? SECRET_MASK : shown->statement);
}

static bool fill_activity(Filling *filling, Error *err UNUSED)
{
    Viewer viewer = viewer_filling(filling);
    ActivityReports reports = activity_list(viewer.analysis->services, filling->arena);
    list_each (report, &reports) {
        const DatabaseEntry *database = snapshot_database(viewer.snapshot, report->database);
        put_integer(filling, database == NULL ? 0 : oid_of(OID_DATABASE, database->id));
        put_text(filling, report->database);
        put_integer(filling, report->client.id);
        put_integer(filling, role_oid(&viewer, report->user));
        put_text(filling, report->user);
        put_text(filling, report->application);
        put_details(filling, may_watch(&viewer, report->user) ? report : NULL);
    }
    return true;
}

bool answer_session_id(const Viewer *viewer, Row *row)
{
    return row_integer(row, viewer->analysis->session_id);
}

bool answer_interrupt(const Viewer *viewer, Row *row)
{
    Services *services = viewer->analysis->services;
    const char *user = activity_user(services, row->args[0].i64, viewer->arena);
    if (user == NULL)
        return row_boolean(row, false);
    if (!may_watch(viewer, user))
        return error_set(row->err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied to interrupt a session of user \"%s\"", user);
    activity_interrupt(services, row->args[0].i64,
                       row->option == INQUIRY_TERMINATE ? INTERRUPT_TERMINATE : INTERRUPT_CANCEL);
    return row_boolean(row, true);
}

const PgTable pg_session_tables[] = {
    {"pg_stat_activity", 0,
     "datid oid, datname name, pid int4, usesysid oid, usename name, application_name text, "
     "client_addr text, client_port int4, backend_start timestamptz, xact_start timestamptz, "
     "query_start timestamptz, state_change timestamptz, wait_event_type text, wait_event text, "
     "state text, query text",
     "backend_type text=client backend, leader_pid int4, client_hostname text, "
     "backend_xid int8, backend_xmin int8, query_id int8",
     fill_activity},
    {0},
};
