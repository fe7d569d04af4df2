#include "server/connection.h"

#include "base/clock.h"
#include "base/log.h"
#include "server/extended.h"
#include "server/login.h"
#include "server/reply.h"
#include "server/simple.h"
#include "server/timer.h"
#include "server/wire.h"

#define MAX_MESSAGE_SIZE (2 * MAX_STATEMENT_SIZE)
#define MAX_COPY_STEP_SIZE (64 * KIB)
#define SEND_THRESHOLD (64 * KIB)
#define MAX_UNSENT (256 * KIB)
/* How long one connection may keep the loop from the others. */
#define TURN_US US_PER_MS

/* Output that nobody waits for yet is held this long, so that a quick answer takes one write. */
static const struct timeval linger_time = {.tv_usec = 10 * US_PER_MS};
static const struct timeval next_turn = {0};

void connection_fail(Connection *connection, const Error *err)
{
    reply_report(connection_output(connection), SEVERITY_FATAL, err, (Slice){0});
    connection->closing = true;
}

static void fail_for_shutdown(Connection *connection)
{
    Error err;
    error_set(&err, SQLSTATE_SHUTDOWN, "the server is shutting down");
    connection_fail(connection, &err);
}

void connection_report(Connection *connection, const Error *err, Slice sql)
{
    if (connection->clients->stopping && error_is(err, SQLSTATE_CANCELED))
        fail_for_shutdown(connection);
    else
        reply_report(connection_output(connection), SEVERITY_ERROR, err, sql);
    log_debug("session %u failed: %s", connection->id, err->message);
    session_note_error(connection->session);
    connection->flush_due = true;
}

Slice connection_receive_copy_data(Connection *connection)
{
    Slice data = transport_input(&connection->transport);
    data.length = MIN(data.length, MIN(connection->copy_left, MAX_COPY_STEP_SIZE));
    transport_take(&connection->transport, data.length);
    connection->copy_left -= data.length;
    return data;
}

static bool check_length(const Connection *connection, char type, uint32_t length, Error *err)
{
    if (length < sizeof length || length > INT32_MAX)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid message length");
    if (connection->session != NULL && type == 'd')
        return true;
    size_t limit = connection->session == NULL ? MAX_LOGIN_MESSAGE_SIZE : MAX_MESSAGE_SIZE;
    return length <= limit ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a message of %u bytes is over the limit of %zu",
                     length, limit);
}

static bool await_message(Connection *connection, size_t size)
{
    bool arrived = transport_await(&connection->transport, size);
    account_set(&connection->input_account,
                arrived ? 0 : transport_input(&connection->transport).length);
    Error err;
    if (!account_check(&connection->input_account, "the message", "send a shorter one", &err))
        connection_fail(connection, &err);
    return arrived;
}

bool connection_receive(Connection *connection, Message *out)
{
    Transport *transport = &connection->transport;
    while (connection->copy_left > 0) /* The rest of a COPY that failed. */
        if (connection_receive_copy_data(connection).length == 0)
            return false;
    if (!transport_await(transport, WIRE_HEADER_SIZE))
        return false;

    const char *header = transport_input(transport).data;
    uint32_t length = wire_load_u32(header + 1);
    Error err;
    if (!check_length(connection, header[0], length, &err)) {
        connection_fail(connection, &err);
        return false;
    }
    size_t body_size = length - sizeof length;
    if (header[0] == 'd') {
        connection->copy_left = body_size;
        body_size = 0;
    }
    if (!await_message(connection, WIRE_HEADER_SIZE + body_size))
        return false;
    *out = (Message){header[0], {.rest = {header + WIRE_HEADER_SIZE, body_size}}};
    transport_take(transport, WIRE_HEADER_SIZE + body_size);
    return true;
}

bool connection_sync(Connection *connection)
{
    if (session_transaction_status(connection->session) == TRANSACTION_IDLE)
        registry_clear(&connection->portals);
    Error err;
    Progress progress = session_sync(connection->session, &err);
    if (progress == PROGRESS_WAITING)
        return false;
    if (progress == PROGRESS_FAILED)
        connection_report(connection, &err, (Slice){0});
    else if (connection->last_tag != NULL)
        reply_complete(connection_output(connection), connection->last_tag);
    reply_ready(connection_output(connection), session_transaction_status(connection->session));
    free(connection->last_tag);
    connection->last_tag = NULL;
    connection->task = NULL;
    connection->skipping = false;
    connection->canceled = false;
    connection->flush_due = true;
    return true;
}

static void dispatch(Connection *connection, Message *message)
{
    Error err;
    switch (message->type) {
    case 'Q':
        simple_query(connection, &message->body);
        break;
    case 'S':
        connection->task = connection_sync;
        break;
    case 'H':
        connection->flush_due = true;
        break;
    case 'X':
        connection->closing = true;
        break;
    case 'F':
        error_set(&err, SQLSTATE_NOT_SUPPORTED, "fast-path function calls are not supported");
        connection_report(connection, &err, (Slice){0});
        connection->task = connection_sync;
        break;
    case 'c':
    case 'd':
    case 'f':
        break; /* The client has yet to see that its COPY failed. */
    default:
        extended_handle(connection, message);
    }
}

static bool take_step(Connection *connection)
{
    bool behind = transport_unsent(&connection->transport) >= MAX_UNSENT;
    /* A shutdown cancels the statement, and waits for it: it may be past cancelling. */
    bool answer_due = connection->task == connection_sync || connection->running != NULL;
    if (connection->clients->stopping && (behind || !answer_due)) {
        fail_for_shutdown(connection);
        return false;
    }
    if (behind)
        return false;
    if (connection->task != NULL)
        return connection->task(connection);
    Message message;
    if (!connection_receive(connection, &message))
        return false;
    if (!connection->skipping || message.type == 'S' || message.type == 'X')
        dispatch(connection, &message);
    return true;
}

static void flush(Connection *connection)
{
    transport_send(&connection->transport);
    connection->flush_due = false;
}

static void advance(void *context)
{
    Connection *connection = context;
    Transport *transport = &connection->transport;
    int64_t turn_end_us = clock_steady_us() + TURN_US;
    bool busy = true;
    while (busy && !connection->closing && clock_steady_us() < turn_end_us) {
        if (transport_unsent(transport) >= SEND_THRESHOLD)
            flush(connection);
        busy = take_step(connection);
    }
    if (connection->flush_due || connection->closing)
        flush(connection);

    if (connection->closing || transport->broken || (transport->ended && !busy)) {
        connection_destroy(connection);
        return;
    }
    if (busy)
        evtimer_add(connection->resume, &next_turn);
    if (transport_unsent(transport) == 0)
        evtimer_del(connection->linger);
    else if (!transport->blocked && !evtimer_pending(connection->linger, NULL))
        evtimer_add(connection->linger, &linger_time);
}

static void on_resume(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    advance(context);
}

static void on_linger(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Connection *connection = context;
    connection->flush_due = true;
    advance(connection);
}

void connection_wake(Connection *connection)
{
    event_active(connection->resume, EV_TIMEOUT, 0);
}

void connection_cancel(Connection *connection)
{
    if (connection->running != NULL) {
        connection->canceled = true;
        portal_cancel(connection->running);
    }
    connection_wake(connection);
}

static void on_deadline(evutil_socket_t socket UNUSED, short what UNUSED, void *context)
{
    Connection *connection = context;
    connection->running->timed_out = true;
    portal_cancel(connection->running);
    connection_wake(connection);
}

void connection_set_deadline(Connection *connection)
{
    int64_t timeout_us = session_statement_timeout_us(connection->session);
    if (timeout_us > 0)
        timer_set(connection->deadline, timeout_us);
}

void connection_open(Clients *clients, int socket, const Endpoint *peer)
{
    Connection *connection = NEW(Connection);
    *connection = (Connection){
        .clients = clients,
        .peer = *peer,
        .resume = evtimer_new(clients->events, on_resume, connection),
        .alarm = evtimer_new(clients->events, on_resume, connection),
        .deadline = evtimer_new(clients->events, on_deadline, connection),
        .linger = evtimer_new(clients->events, on_linger, connection),
        .statements = {.destroy = statement_destroy},
        .portals = {.destroy = portal_destroy},
    };
    transport_init(&connection->transport, clients->events, socket,
                   (Callback){advance, connection});
    LIST_INSERT_HEAD(&clients->all, connection, link);
    clients->count++;
    login_start(connection);
}

void connection_destroy(Connection *connection)
{
    Clients *clients = connection->clients;
    registry_clear(&connection->portals);
    registry_clear(&connection->statements);
    if (connection->script != NULL)
        script_release(connection->script);
    if (connection->session != NULL) {
        session_destroy(connection->session);
        clients->logged_in_count--;
    }
    login_destroy(connection->login);
    account_set(&connection->input_account, 0);
    transport_deinit(&connection->transport);
    event_free(connection->resume);
    event_free(connection->linger);
    event_free(connection->alarm);
    event_free(connection->deadline);
    LIST_REMOVE(connection, link);
    clients->count--;
    free(connection->last_tag);
    free(connection);
}
