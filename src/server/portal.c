#include "server/portal.h"

#include "server/connection.h"
#include "server/reply.h"
#include "server/rows.h"
#include "server/wire.h"

void statement_destroy(void *object)
{
    NamedStatement *statement = object;
    if (statement->prepared != NULL)
        prepared_release(statement->prepared);
    free(statement->parameter_oids);
    free(statement->name);
    free(statement);
}

const Description *statement_description(const Prepared *prepared)
{
    static const Description empty = {.delivery = DELIVERY_NONE};
    return prepared == NULL ? &empty : prepared_description(prepared);
}

Portal *portal_create_take(Connection *connection, const char *name,
                           const NamedStatement *statement, Arena *arena, const Value *parameters,
                           const bool *binary)
{
    Portal *portal = NEW(Portal);
    portal->name = memory_strdup(name);
    if (statement->prepared == NULL) {
        arena_deinit(arena);
    } else {
        RowEncoder encoder = rows_encoder(prepared_description(statement->prepared), binary,
                                          session_time_zone(connection->session), arena);
        portal->execution = execution_start_take(statement->prepared, arena, parameters, encoder);
        portal->prepared = statement->prepared;
        portal->sql = statement->sql;
        portal->binary = binary;
    }
    registry_add_take(&connection->portals, portal);
    return portal;
}

void portal_destroy(void *object)
{
    Portal *portal = object;
    if (portal->execution != NULL)
        execution_destroy(portal->execution);
    buffer_deinit(&portal->rows);
    free(portal->name);
    free(portal);
}

static Delivery delivery_of(const Portal *portal)
{
    return prepared_description(portal->prepared)->delivery;
}

void portal_start(Connection *connection, Portal *portal, uint64_t limit)
{
    connection->running = portal;
    portal->limit = limit > 0 && delivery_of(portal) == DELIVERY_ROWS ? limit : UINT64_MAX;
    portal->sent = 0;
    portal->in_transaction = session_transaction_status(connection->session) != TRANSACTION_IDLE;
    connection_set_deadline(connection);
    if (connection->canceled)
        portal_cancel(portal);
}

void portal_cancel(Portal *portal)
{
    portal->canceled = true;
    execution_cancel(portal->execution);
}

static void send_held_rows(Connection *connection, Portal *portal)
{
    Buffer *out = connection_output(connection);
    uint64_t count = MIN(portal->held, portal->limit - portal->sent);
    if (count == portal->held && portal->rows_at == 0) {
        buffer_append_take(out, &portal->rows);
    } else {
        Slice rest = {portal->rows.data + portal->rows_at, portal->rows.length - portal->rows_at};
        size_t size = rows_measure(rest, count);
        buffer_append(out, rest.data, size);
        portal->rows_at += size;
    }
    portal->held -= count;
    portal->sent += count;
}

static bool copy_in_message(Portal *portal, Message *message, Error *err)
{
    switch (message->type) {
    case 'd':
    case 'H': /* A client may send these two before it knows that the statement is a COPY. */
    case 'S':
        return true;
    case 'c':
        portal->state = PORTAL_RUNNING;
        return execution_end_input(portal->execution, err);
    case 'f':
        return error_set(err, SQLSTATE_CANCELED, "COPY FROM STDIN failed: %s",
                         wire_get_text(&message->body));
    default:
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "unexpected message type 0x%02X during COPY FROM STDIN",
                         (unsigned char)message->type);
    }
}

static PortalOutcome copy_in(Connection *connection, Portal *portal, Error *err)
{
    if (connection->copy_left > 0) {
        Slice data = connection_receive_copy_data(connection);
        if (data.length == 0)
            return PORTAL_WAITING;
        return execution_feed(portal->execution, data, err) ? PORTAL_BUSY : PORTAL_FAILED;
    }
    Message message;
    if (!connection_receive(connection, &message))
        return PORTAL_WAITING;
    return copy_in_message(portal, &message, err) ? PORTAL_BUSY : PORTAL_FAILED;
}

static PortalOutcome pull(Connection *connection, Portal *portal, Error *err)
{
    const Description *description = prepared_description(portal->prepared);
    Buffer *out = connection_output(connection);
    if (portal->state == PORTAL_NEW && description->delivery == DELIVERY_COPY_OUT)
        reply_copy_start(out, description);
    portal->state = PORTAL_RUNNING;
    buffer_deinit(&portal->rows);
    portal->rows_at = 0;

    uint64_t count = 0;
    switch (execution_next(portal->execution, &portal->rows, &count, err)) {
    case PROGRESS_ROWS:
        if (description->copy.binary && portal->sent == 0 && count > 0)
            rows_add_binary_header(&portal->rows);
        portal->held = count;
        return PORTAL_BUSY;
    case PROGRESS_WAITING:
        if (portal->sent == 0) /* Drivers take an empty batch for the end. */
            return PORTAL_WAITING;
        connection->flush_due = true;
        /* Some take a short batch for the end too, so a result that will end fills each one. */
        return portal->limit != UINT64_MAX && description->continuous ? PORTAL_SUSPENDED
                                                                      : PORTAL_WAITING;
    case PROGRESS_NEEDS_INPUT:
        reply_copy_start(out, description);
        connection->flush_due = true;
        portal->state = PORTAL_COPYING_IN;
        return PORTAL_BUSY;
    case PROGRESS_DONE:
        if (description->delivery == DELIVERY_COPY_OUT && description->copy.binary)
            rows_put_binary_trailer(out, portal->sent == 0);
        if (description->delivery == DELIVERY_COPY_OUT)
            reply_bare(out, REPLY_COPY_DONE);
        portal->state = PORTAL_FINISHED;
        return PORTAL_COMPLETE;
    default:
        return PORTAL_FAILED;
    }
}

static PortalOutcome run(Connection *connection, Portal *portal, Error *err)
{
    if (portal->canceled && portal->state == PORTAL_COPYING_IN) {
        error_set(err, SQLSTATE_CANCELED, "canceling statement due to user request");
        return PORTAL_FAILED;
    }
    if (portal->state == PORTAL_FINISHED) {
        if (delivery_of(portal) == DELIVERY_ROWS)
            return PORTAL_COMPLETE;
        error_set(err, SQLSTATE_WRONG_STATE, "portal \"%s\" cannot be run again", portal->name);
        return PORTAL_FAILED;
    }
    if (portal->state == PORTAL_COPYING_IN)
        return copy_in(connection, portal, err);
    if (portal->held == 0)
        return pull(connection, portal, err);
    send_held_rows(connection, portal);
    return portal->sent == portal->limit ? PORTAL_SUSPENDED : PORTAL_BUSY;
}

PortalOutcome portal_step(Connection *connection, char **tag)
{
    Portal *portal = connection->running;
    Error err;
    PortalOutcome outcome = run(connection, portal, &err);
    if (outcome == PORTAL_WAITING || outcome == PORTAL_BUSY)
        return outcome;

    connection->running = NULL;
    if (outcome == PORTAL_FAILED && portal->timed_out && error_is(&err, SQLSTATE_CANCELED))
        error_set(&err, SQLSTATE_CANCELED, "canceling statement due to statement timeout");
    evtimer_del(connection->deadline);
    if (outcome == PORTAL_FAILED) {
        connection_report(connection, &err, portal->sql);
        registry_remove(&connection->portals, portal->name);
    } else if (outcome == PORTAL_COMPLETE) {
        *tag = memory_strdup(execution_tag(portal->execution, portal->sent));
        if (portal->in_transaction &&
            session_transaction_status(connection->session) == TRANSACTION_IDLE)
            registry_clear(&connection->portals); /* It ended the transaction, and so they end. */
    }
    return outcome;
}
