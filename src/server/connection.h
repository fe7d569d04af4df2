/* One client, from its first byte to its last. Private to the server.
 *
 * A connection handles messages in order. One that cannot be answered at once sets a task, which
 * runs in steps until it clears itself; later messages wait in the input. No step is taken while
 * the client is behind with reading, so its memory stays bounded. Thread: loop. */
#pragma once

#include "base/budget.h"
#include "base/cursor.h"
#include "server/portal.h"
#include "server/server.h"
#include "server/transport.h"

#include <sys/queue.h>

typedef struct Connection Connection;
typedef struct Login Login;

/* What all connections share. */
typedef struct Clients {
    ServerConfig config;
    Services services;
    struct event_base *events;
    SSL_CTX *tls; /* For new connections. Each keeps the one that it began with. */
    LIST_HEAD(, Connection) all;
    int count, logged_in_count;
    uint32_t last_id;
    bool stopping;
} Clients;

/* Takes a step. Returns false if it must wait for the session or for input. */
typedef bool (*ConnectionTask)(Connection *connection);

typedef struct Message {
    char type;
    Cursor body;
} Message;

struct Connection {
    LIST_ENTRY(Connection) link;
    Clients *clients;
    Transport transport;
    Account input_account; /* A message that is arriving. */
    Endpoint peer;
    uint32_t id, cancel_key;
    struct event *resume, *linger, *alarm, *deadline;

    Login *login;     /* Until it has logged in... */
    Session *session; /* ...and from then on. */
    Registry statements, portals;

    ConnectionTask task;
    Portal *running;
    Script *script; /* Of a simple query, with the index of the statement that runs. */
    int script_index;
    char *last_tag;   /* Of a simple query, held back until its writes are durable. */
    size_t copy_left; /* Bytes of the current CopyData still to come. */

    bool skipping;  /* After an error in the extended protocol, until Sync. */
    bool canceled;  /* Until ReadyForQuery. */
    bool flush_due; /* The client waits for what is in the output. */
    bool closing;
};

/* The connection owns the socket, and frees itself when it ends. */
void connection_open(Clients *clients, int socket, const Endpoint *peer);
void connection_destroy(Connection *connection);
/* Makes it take steps again, once the current callback has returned. */
void connection_wake(Connection *connection);
/* Cancels the statement that runs, if one does. */
void connection_cancel(Connection *connection);
/* Cancels the portal that has just started once statement_timeout has passed. */
void connection_set_deadline(Connection *connection);

/* Takes the next message, if all of it is there. Of a CopyData it takes only the header, and sets
 * `copy_left`. The body is valid during this step. */
bool connection_receive(Connection *connection, Message *out);
/* Takes the next part of the current CopyData; empty if none is there. */
Slice connection_receive_copy_data(Connection *connection);

/* Reports an error, whose position is in `sql`, and fails the transaction. */
void connection_report(Connection *connection, const Error *err, Slice sql);
/* Reports an error and ends the connection. */
void connection_fail(Connection *connection, const Error *err);
/* A task: commits the implicit transaction, then sends ReadyForQuery. */
bool connection_sync(Connection *connection);

static inline Buffer *connection_output(Connection *connection)
{
    return &connection->transport.output;
}
