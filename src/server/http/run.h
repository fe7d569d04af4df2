/* Runs statements for a request, in a session of their own and as its login. Every endpoint that
 * reads or changes anything goes through here, and so has just the privileges that SQL has.
 * Thread: loop. */
#pragma once

#include "server/http/request.h"

typedef struct Run Run;

/* What an endpoint does with its statements. Only `end` is required. */
typedef struct RunHooks {
    /* A statement is about to start: sets its encoder and parameters, which go in the arena. */
    bool (*begin)(Run *run, Arena *arena, RowEncoder *encoder, const Value **parameters,
                  Error *err);
    /* Takes a step of giving a COPY its input. */
    bool (*feed)(Run *run, Error *err);
    /* May take the bytes. */
    void (*rows)(Run *run, Buffer *rows);
    void (*notice)(Run *run, bool warning, const Error *notice);
    /* For the last statement, only once all writes are durable. */
    void (*complete)(Run *run, const char *tag);
    /* Answers the request. `err` is NULL if all went well. */
    void (*end)(Run *run, const Error *err);
} RunHooks;

typedef struct RunSetup {
    Slice sql;            /* Lives as long as the request. */
    const char *database; /* NULL for the one in the URL's query, or else the default. */
    Properties settings;
    bool has_parameters;
    const RunHooks *hooks;
    void *context;
} RunSetup;

struct Run {
    Request *request;
    RunSetup setup;
    Session *session;
    uint32_t session_id;
    Script *script;
    int index; /* Of the statement that runs; -1 before the first. */
    Prepared *prepared;
    Execution *execution;
    uint64_t row_count;
    const char *last_tag; /* Once the last statement is done. */
    bool is_canceled;
    struct event *alarm, *deadline;
};

/* Makes it the request's task. Returns true, as a step. */
bool run_start(Request *request, RunSetup setup);
