/* Listening TCP sockets. Thread: loop. */
#pragma once

#include "base/error.h"
#include "server/address.h"

#include <event2/listener.h>

typedef struct ListenerRequest {
    const char *host; /* An address or a name. */
    int port;         /* 0 picks a free one. */
    evconnlistener_cb accept;
    void *context;
} ListenerRequest;

/* A port that is taken is SQLSTATE_OBJECT_IN_USE. */
MUST_CHECK struct evconnlistener *listener_open(struct event_base *events, ListenerRequest request,
                                                Endpoint *bound, Error *err);
/* Sets the options that every accepted socket has. */
void listener_tune_socket(int socket);
