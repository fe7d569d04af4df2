#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#define KEEPALIVE_IDLE_SECONDS 60

struct evconnlistener *listener_open(struct event_base *events, ListenerRequest request,
                                     Endpoint *bound, Error *err)
{
    char port[16];
    snprintf(port, sizeof port, "%d", request.port);
    struct addrinfo *found;
    int failure =
        getaddrinfo(request.host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure != 0) {
        error_set(err, SQLSTATE_CONFIG_ERROR, "could not resolve address \"%s\": %s", request.host,
                  gai_strerror(failure));
        return NULL;
    }
    Endpoint wanted = address_describe(found->ai_addr, found->ai_addrlen);
    /* libevent turns keep-alive on, and accepted sockets inherit it. */
    struct evconnlistener *listener =
        evconnlistener_new_bind(events, request.accept, request.context,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                SOMAXCONN, found->ai_addr, (int)found->ai_addrlen);
    if (listener == NULL)
        error_set(err, errno == EADDRINUSE ? SQLSTATE_OBJECT_IN_USE : SQLSTATE_CONFIG_ERROR,
                  "could not listen on %s: %s", wanted.text, strerror(errno));
    freeaddrinfo(found);
    if (listener == NULL)
        return NULL;

    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &size);
    *bound = address_describe((struct sockaddr *)&address, size);
    return listener;
}

static void set_option(int socket, int name, int value)
{
    setsockopt(socket, IPPROTO_TCP, name, &value, sizeof value);
}

void listener_tune_socket(int socket)
{
    set_option(socket, TCP_NODELAY, 1);
    set_option(socket, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
}
