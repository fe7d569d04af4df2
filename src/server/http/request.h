/* One HTTP request, from its arrival until its answer has been written.
 *
 * As with a Postgres connection, its task runs in steps, in turns that leave the loop to others,
 * and no step is taken while the client is behind with reading. A task either sets the next one, or
 * answers. Thread: loop. */
#pragma once

#include "server/http/channel.h"

#define JSON_TYPE "application/json"
#define JSON_LINES_TYPE "application/x-ndjson"

/* Those that libevent does not name. */
enum {
    HTTP_SEE_OTHER = 303,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_CONFLICT = 409,
    HTTP_UNSUPPORTED_TYPE = 415,
    HTTP_MISDIRECTED = 421,
};

/* Takes a step. Returns false if it must wait for request_wake(). */
typedef bool (*RequestTask)(Request *request);

typedef struct Cleanup {
    Callback callback;
    struct Cleanup *next;
} Cleanup;

struct Request {
    Channel *channel;
    HttpServer *http;
    struct evhttp_request *exchange;
    Arena arena;
    Cleanup *cleanups;
    struct event *resume, *quiet;

    const struct Route *route;
    const char *path;     /* As it was sent, without the query. */
    const char *argument; /* What stood for the route's {name}, decoded. */
    struct HttpLogin *login;

    RequestTask task;
    void *state;         /* The task's own. */
    const Error *cancel; /* Why its task should end; NULL until it should. */

    Buffer output; /* The part of the body that has not been handed to the channel. */
    int status;    /* 0 until the body is complete. */
    Slice keepalive;
    bool is_streaming;
};

void request_start(Channel *channel, struct evhttp_request *exchange, RequestTask task);
/* Its channel is closing. */
void request_abandon(Request *request);
/* Runs when the request ends, however it does; the latest first. */
void request_defer(Request *request, void (*run)(void *context), void *context);
/* Makes it take steps again, once the current callback has returned. */
void request_wake(Request *request);
/* The first cause stays. */
void request_cancel(Request *request, const Error *cause);

/* These two give NULL if there is none. */
const char *request_header(const Request *request, const char *name);
const char *request_parameter(Request *request, const char *name);
/* Whether the body has this media type. */
bool request_has_type(const Request *request, const char *type);
size_t request_body_size(const Request *request);
/* In one piece, with RECORD_PADDING bytes after it. Call it once. */
Slice request_take_body(Request *request);

/* Sets a header of the answer. */
void request_set_header(Request *request, const char *name, const char *value);
/* From now on a large or slow answer starts, with status 200, before it is complete, and gets
 * `keepalive` whenever it has been quiet for long. */
void request_allow_streaming(Request *request, Slice keepalive);
void request_start_streaming(Request *request);
/* Completes the answer, whose body is in `output`. `type` may be NULL. Returns true, as a step. */
bool request_answer(Request *request, int status, const char *type);
