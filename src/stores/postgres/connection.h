/* A connection to PostgreSQL, on which every wait is bounded, and is cut short when the server
 * stops or the store is closed. Errors keep PostgreSQL's SQLSTATE, and a connection that is lost or
 * silent is SQLSTATE_CONNECTION_FAILURE. One thread at a time, and none that must not wait. */
#pragma once

#include "base/clock.h"
#include "stores/postgres/settings.h"
#include "stores/store.h"

#include <libpq-fe.h>

typedef struct PgStore PgStore;

/* One with only its first two fields set is closed. */
typedef struct PgConnection {
    PgStore *store;
    int64_t patience_us; /* The longest that PostgreSQL may stay silent. */
    PGconn *conn;
    uint64_t settings_version;
    int64_t silent_at_us; /* When a wait last ran out. */
    PGresult *result;     /* Of the last statement that succeeded. */
    Arena arena;          /* For the work in hand. */
} PgConnection;

/* Begins a piece of work: connects unless it has a sound connection under the present settings. */
MUST_CHECK bool pg_open(PgConnection *self, Error *err);
/* Ends one. It leaves no transaction open. */
void pg_rest(PgConnection *self);
void pg_close(PgConnection *self);

/* Statements without parameters. */
MUST_CHECK bool pg_run(PgConnection *self, const char *sql, Error *err);
/* One statement, whose parameters are texts and end with NULL. */
MUST_CHECK bool pg_query(PgConnection *self, const char *sql, const char *const *parameters,
                         Error *err);
#define PG_PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* One statement, whose parameters are arrays (sql_text.h). It frees them. */
MUST_CHECK bool pg_query_arrays_take(PgConnection *self, const char *sql, Buffer *arrays,
                                     size_t count, Error *err);
/* COPY ... FROM STDIN. */
MUST_CHECK bool pg_copy(PgConnection *self, const char *sql, const Slice *lines, size_t count,
                        Error *err);

/* For a query, which tries again after a transient error: makes one of any that may pass, such as a
 * deadlock or a shutdown. */
void pg_mark_if_transient(Error *err);
