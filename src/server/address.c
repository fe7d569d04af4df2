#include "server/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

Endpoint address_describe(const struct sockaddr *address, socklen_t size)
{
    if (address->sa_family == AF_UNIX)
        return (Endpoint){.port = -1, .text = "[local]", .loopback = true};
    Endpoint endpoint = {0};
    getnameinfo(address, size, endpoint.host, sizeof endpoint.host, NULL, 0, NI_NUMERICHOST);
    bool is_v6 = address->sa_family == AF_INET6;
    if (is_v6) {
        const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
        endpoint.port = ntohs(v6->sin6_port);
        endpoint.loopback =
            IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr) ||
            (IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr) && v6->sin6_addr.s6_addr[12] == IN_LOOPBACKNET);
    } else {
        const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;
        endpoint.port = ntohs(v4->sin_port);
        endpoint.loopback = ntohl(v4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    snprintf(endpoint.text, sizeof endpoint.text, is_v6 ? "[%s]:%d" : "%s:%d", endpoint.host,
             endpoint.port);
    return endpoint;
}

const char *address_reachable_host(const Endpoint *endpoint)
{
    if (strcmp(endpoint->host, "0.0.0.0") == 0)
        return "127.0.0.1";
    return strcmp(endpoint->host, "::") == 0 ? "::1" : endpoint->host;
}
