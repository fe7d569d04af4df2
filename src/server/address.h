/* Socket addresses. Thread: any. */
#pragma once

#include "base/common.h"

#include <sys/socket.h>

typedef struct Endpoint {
    char host[64]; /* Numeric. */
    int port;
    char text[80]; /* "127.0.0.1:7432" or "[::1]:7432". */
    bool loopback;
} Endpoint;

/* `address` is IPv4 or IPv6, or else a Unix socket's, which counts as loopback and has no host. */
Endpoint address_describe(const struct sockaddr *address, socklen_t size);
/* Its host, or loopback for a wildcard, which is no address to connect to. */
const char *address_reachable_host(const Endpoint *endpoint);
