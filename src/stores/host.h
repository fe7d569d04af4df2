/* Hosts that a store's properties name. Thread: any. */
#pragma once

#include "base/common.h"

#include <arpa/inet.h>
#include <strings.h>

/* No name is resolved: what it leads to may change. */
static inline bool host_is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           strcmp(host, "::1") == 0;
}
