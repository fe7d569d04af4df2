/* The HTTP server's connections. libevent parses their requests and frames their answers; this adds
 * what it lacks: bounds on their number, their memory and their patience, and noticing a client
 * that leaves while it waits. Private to the HTTP server. Thread: loop. */
#pragma once

#include "server/http/http.h"

#include <event2/http.h>

#define MAX_BODY_SIZE MAX_STATEMENT_SIZE
#define STATUS_CLASS_COUNT 6

typedef struct Channel Channel;
typedef struct Request Request;

struct HttpServer {
    Clients *clients;
    struct evhttp *parser;
    struct evconnlistener *listener;
    Endpoint endpoint;
    bool uses_tls;
    char *url;
    List(Channel *) channels; /* By descriptor; most places are NULL. */
    size_t received;          /* The sum of the channels'. */
    struct Logins *logins;
    Mailbox *checker; /* Of passwords. */
    int waiting_checks;
    uint64_t reviewed_generation;
    uint64_t answer_counts[STATUS_CLASS_COUNT]; /* By the first digit of the status. */
};

struct Channel {
    HttpServer *http;
    struct bufferevent *socket;
    struct evhttp_connection *parser; /* Owns the socket. */
    int descriptor;
    Endpoint peer;
    struct event *check; /* Closes it if it is doomed, or has stalled. */
    size_t received;     /* Bytes of the request that is being read or answered. */
    size_t moved;        /* Bytes in and out since the last check. */
    Buffer head;         /* The start of that request, */
    int64_t started_us;  /* when it came, */
    bool is_known;       /* and for a large one, whether it shows a login that was found good. */
    bool is_doomed;
    bool is_answering; /* From a request's arrival until its answer has been sent. */
    Request *request;  /* Until its answer has been written. */
};

/* For evhttp_set_bevcb(). */
struct bufferevent *channel_open(struct event_base *events, void *http);
/* Destroys its request too. */
void channel_close(Channel *channel);
/* A request has been read. Returns its channel. */
Channel *channel_begin_answer(HttpServer *http, struct evhttp_request *exchange);
/* Its request is about to hand over the last of the answer. */
void channel_end_answer(Channel *channel);
/* Whether the client has yet to read so much that no more should be made for it. */
bool channel_is_behind(const Channel *channel);
