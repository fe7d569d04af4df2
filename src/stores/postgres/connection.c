#include "stores/postgres/postgres.h"

#include <inttypes.h>
#include <poll.h>

#define PATIENCE_TO_CONNECT_US (5 * US_PER_SECOND)
#define PATIENCE_WHEN_STOPPING_US (2 * US_PER_SECOND)
/* For this long after a silence, calls fail at once, so that a queue of them does not wait in turn.
 */
#define SILENCE_REMEMBERED_US (100 * US_PER_MS)
#define NO_ANSWER "PostgreSQL did not answer in time"
#define WAIT_SLICE_MS 100
#define COPY_PIECE_SIZE (64 * KIB)

/* Values are read as text, whose form must not depend on the database's settings. A commit must be
 * durable before its output is forgotten. Locks must outlast neither a wait nor a lost client. */
static const char session_settings[] =
    "SET datestyle = 'ISO, YMD'; SET intervalstyle = postgres; SET timezone = 'UTC';"
    "SET bytea_output = hex; SET extra_float_digits = 3; SET jit = off;"
    "SET default_transaction_isolation = 'read committed';"
    "SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '60s';"
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'";

static void disconnect(PgConnection *self)
{
    PQfinish(self->conn);
    self->conn = NULL;
}

/* libpq's own messages go on with guesses on further lines. */
static bool fail_connection(PgConnection *self, const char *cause, Error *err)
{
    error_set(err, SQLSTATE_CONNECTION_FAILURE, "%.*s", (int)strcspn(cause, "\n"), cause);
    disconnect(self);
    return false;
}

static bool lose_connection(PgConnection *self, Error *err)
{
    return fail_connection(self, PQerrorMessage(self->conn), err);
}

static bool await_socket(PgConnection *self, short events, int64_t patience_us, Error *err)
{
    const atomic_bool *stopping = self->store->environment->stopping;
    struct pollfd socket = {PQsocket(self->conn), events};
    int64_t since_us = clock_steady_us();
    while (!self->store->is_closing) {
        if (poll(&socket, 1, WAIT_SLICE_MS) > 0)
            return true;
        int64_t waited_us = clock_steady_us() - since_us;
        if (stopping != NULL && *stopping && waited_us >= PATIENCE_WHEN_STOPPING_US)
            self->store->is_closing = true; /* Nor does anything wait that is queued behind. */
        if (waited_us >= patience_us)
            break;
    }
    self->silent_at_us = clock_steady_us();
    return fail_connection(self, NO_ANSWER, err);
}

static bool exchange(PgConnection *self, short events, Error *err)
{
    return await_socket(self, events, self->patience_us, err) &&
           (PQconsumeInput(self->conn) || lose_connection(self, err));
}

static bool flush(PgConnection *self, Error *err)
{
    int unsent;
    while ((unsent = PQflush(self->conn)) > 0)
        if (!exchange(self, POLLIN | POLLOUT, err))
            return false;
    return unsent == 0 || lose_connection(self, err);
}

static bool take_error(PgConnection *self, const PGresult *result, Error *err)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (sqlstate == NULL || strlen(sqlstate) != sizeof err->sqlstate - 1)
        return fail_connection(self, PQresultErrorMessage(result), err);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    error_set(err, sqlstate, "%s", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) ?: "");
    return detail != NULL && error_detail(err, "%s", detail);
}

/* Takes in the results of what was sent, as far as the start of a COPY. */
static bool await_results(PgConnection *self, bool was_sent, Error *err)
{
    if (!(was_sent ? flush(self, err) : lose_connection(self, err)))
        return false;
    bool ok = true;
    while (self->conn != NULL) {
        if (PQisBusy(self->conn)) {
            ok = exchange(self, POLLIN, ok ? err : &(Error){0}) && ok; /* The first cause counts. */
            continue;
        }
        PGresult *result = PQgetResult(self->conn);
        if (result == NULL)
            break;
        PQclear(self->result);
        self->result = result;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COPY_IN)
            break;
        ok = ok && (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
                    take_error(self, result, err));
    }
    return ok;
}

bool pg_run(PgConnection *self, const char *sql, Error *err)
{
    return await_results(self, PQsendQuery(self->conn, sql), err);
}

bool pg_query(PgConnection *self, const char *sql, const char *const *parameters, Error *err)
{
    int count = 0;
    while (parameters[count] != NULL)
        count++;
    return await_results(
        self, PQsendQueryParams(self->conn, sql, count, NULL, parameters, NULL, NULL, 0), err);
}

bool pg_query_arrays_take(PgConnection *self, const char *sql, Buffer *arrays, size_t count,
                          Error *err)
{
    const char **values = ARENA_ARRAY(&self->arena, const char *, count);
    int *lengths = ARENA_ARRAY(&self->arena, int, count);
    int *are_binary = ARENA_ARRAY(&self->arena, int, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = arrays[i].data;
        lengths[i] = (int)arrays[i].length;
        are_binary[i] = true;
    }
    bool was_sent =
        PQsendQueryParams(self->conn, sql, (int)count, NULL, values, lengths, are_binary, 0);
    for (size_t i = 0; i < count; i++)
        buffer_deinit(&arrays[i]);
    return await_results(self, was_sent, err);
}

bool pg_copy(PgConnection *self, const char *sql, const Slice *lines, size_t count, Error *err)
{
    Buffer piece = {0};
    bool ok = pg_run(self, sql, err), is_copying = ok;
    for (size_t i = 0; ok && is_copying && i < count; i++) {
        buffer_append_slice(&piece, lines[i]);
        if (piece.length < COPY_PIECE_SIZE && i + 1 < count)
            continue;
        is_copying = PQputCopyData(self->conn, piece.data, (int)piece.length) > 0;
        ok = flush(self, err);
        piece.length = 0;
    }
    buffer_deinit(&piece);
    return ok && await_results(self, is_copying && PQputCopyEnd(self->conn, NULL) > 0, err);
}

static void ignore_notice(void *context UNUSED, const char *message UNUSED)
{
}

/* PostgreSQL goes on with a statement whose client has given up, so each new try would add one
 * more. The limit lies beyond our patience, as it also counts the time in which rows travel. */
static bool limit_statements(PgConnection *self, Error *err)
{
    const char *limit_ms =
        arena_printf(&self->arena, "%" PRId64, 2 * self->patience_us / US_PER_MS);
    return pg_query(self,
                    "SELECT set_config('statement_timeout', $1, false)"
                    " WHERE current_setting('statement_timeout') = '0'",
                    PG_PARAMETERS(limit_ms), err);
}

static bool connect_to(PgConnection *self, const char *conninfo, Error *err)
{
    self->conn = PQconnectStart(conninfo);
    PQsetNoticeProcessor(self->conn, ignore_notice, NULL);
    PostgresPollingStatusType status =
        PQstatus(self->conn) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    for (; status != PGRES_POLLING_OK; status = PQconnectPoll(self->conn))
        if (status == PGRES_POLLING_FAILED
                ? !lose_connection(self, err)
                : !await_socket(self, status == PGRES_POLLING_READING ? POLLIN : POLLOUT,
                                PATIENCE_TO_CONNECT_US, err))
            return false;
    PQsetnonblocking(self->conn, true);
    if (pg_run(self, session_settings, err) && limit_statements(self, err))
        return true;
    disconnect(self);
    return false;
}

/* All that comes unasked to an idle connection is its end. */
static bool is_sound(const PgConnection *self)
{
    return self->conn != NULL && PQstatus(self->conn) == CONNECTION_OK &&
           poll(&(struct pollfd){PQsocket(self->conn), POLLIN}, 1, 0) == 0;
}

bool pg_open(PgConnection *self, Error *err)
{
    PgStore *store = self->store;
    bool keeps = is_sound(self);
    pthread_mutex_lock(&store->lock);
    keeps = keeps && self->settings_version == store->settings_version;
    char *conninfo = keeps ? NULL : memory_strdup(store->settings.conninfo);
    self->settings_version = store->settings_version;
    pthread_mutex_unlock(&store->lock);
    if (keeps)
        return true;
    disconnect(self);
    bool ok = clock_steady_us() - self->silent_at_us < SILENCE_REMEMBERED_US
                  ? fail_connection(self, NO_ANSWER, err)
                  : connect_to(self, conninfo, err);
    free(conninfo);
    return ok || error_prefix(err, "could not connect to store \"%s\"", store->name);
}

void pg_rest(PgConnection *self)
{
    if (self->conn != NULL && PQtransactionStatus(self->conn) != PQTRANS_IDLE &&
        !pg_run(self, "ROLLBACK", &(Error){0}))
        disconnect(self);
    PQclear(self->result);
    self->result = NULL;
    arena_deinit(&self->arena);
}

void pg_close(PgConnection *self)
{
    disconnect(self);
    pg_rest(self);
}

void pg_mark_if_transient(Error *err)
{
    /* The connection; a standby; a conflict; resources; a lock; an operator; the system. */
    static const char *const passing[] = {"08", "25006", "25P03", "40", "53", "55P03", "57", "58"};
    for (size_t i = 0; i < LENGTH_OF(passing); i++)
        if (slice_starts_with(slice_of(err->sqlstate), slice_of(passing[i])))
            memcpy(err->sqlstate, SQLSTATE_CONNECTION_FAILURE, sizeof err->sqlstate);
}
