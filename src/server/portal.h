/* Prepared statements, and portals: statements that have their parameters and can run. Both query
 * protocols run their statements through portals. Thread: loop. */
#pragma once

#include "commands/session.h"
#include "server/registry.h"

typedef struct Connection Connection;

typedef struct NamedStatement {
    char *name;
    Prepared *prepared; /* NULL if the text was empty. */
    Slice sql;          /* Lives as long as `prepared`. */
    uint32_t *parameter_oids;
} NamedStatement;

/* Takes a NamedStatement. */
void statement_destroy(void *object);
/* That of an empty statement if `prepared` is NULL. */
const Description *statement_description(const Prepared *prepared);

typedef enum PortalState {
    PORTAL_NEW,
    PORTAL_RUNNING,
    PORTAL_COPYING_IN,
    PORTAL_FINISHED,
} PortalState;

typedef struct Portal {
    char *name;
    Execution *execution; /* NULL for an empty statement. Keeps the next three alive. */
    const Prepared *prepared;
    Slice sql;
    const bool *binary;

    PortalState state;
    bool canceled, timed_out;
    bool in_transaction; /* An explicit one was open when this run began. */
    Buffer rows; /* Taken from the execution; `held` of them, from `rows_at` on, are not sent. */
    size_t rows_at;
    uint64_t held;
    uint64_t limit, sent; /* Of this run. */
} Portal;

/* The arena holds the parameters and `binary`, which is as for rows_encoder(). */
Portal *portal_create_take(Connection *connection, const char *name,
                           const NamedStatement *statement, Arena *arena, const Value *parameters,
                           const bool *binary);
/* Takes a Portal. */
void portal_destroy(void *object);

typedef enum PortalOutcome {
    PORTAL_WAITING,
    PORTAL_BUSY,
    /* These end the run. */
    PORTAL_SUSPENDED,
    PORTAL_COMPLETE,
    PORTAL_FAILED,
} PortalOutcome;

/* Makes it the connection's running portal, for at most `limit` rows; 0 is no limit. */
void portal_start(Connection *connection, Portal *portal, uint64_t limit);
/* Takes a step of the run. A failure has been reported, and the portal destroyed. On completion,
 * *tag is the command tag, for the caller to free. */
PortalOutcome portal_step(Connection *connection, char **tag);
void portal_cancel(Portal *portal);
