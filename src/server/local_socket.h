/* The Unix socket, under the name by which PostgreSQL's clients look for it. Thread: loop. */
#pragma once

#include "base/error.h"

#include <event2/listener.h>

/* Takes the place of a socket that a crash left behind, but not of one that is in use. */
MUST_CHECK struct evconnlistener *local_socket_listen(struct event_base *events, const char *folder,
                                                      int port, evconnlistener_cb accept,
                                                      void *context, Error *err);
/* Removes its file too. Accepts NULL. */
void local_socket_close(struct evconnlistener *listener);
