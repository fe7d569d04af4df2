#include "server/http/guard.h"

#include <arpa/inet.h>
#include <limits.h>
#include <openssl/x509v3.h>
#include <unistd.h>

static bool is_listed(const char *host, const char *list)
{
    while (*(list += strspn(list, ", ")) != '\0') {
        size_t length = strcspn(list, ", ");
        if (length == strlen(host) && strncasecmp(host, list, length) == 0)
            return true;
        list += length;
    }
    return false;
}

static bool is_own_name(const Clients *clients, const char *host)
{
    const ServerConfig *config = &clients->config;
    char machine[HOST_NAME_MAX + 1] = "localhost";
    gethostname(machine, sizeof machine - 1);
    return strcasecmp(host, "localhost") == 0 || strcasecmp(host, machine) == 0 ||
           strcasecmp(host, config->listen) == 0 || is_listed(host, config->http_hosts ?: "") ||
           X509_check_host(SSL_CTX_get0_certificate(clients->tls), host, 0,
                           X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, NULL) == 1;
}

bool guard_check_host(Request *request, Error *err)
{
    const char *header = request_header(request, "Host");
    if (header == NULL)
        return true; /* No browser leaves it out. */
    bool is_v6 = *header == '[';
    const char *host = arena_text(
        &request->arena, (Slice){header + is_v6, strcspn(header + is_v6, is_v6 ? "]" : ":")});
    struct in6_addr address;
    if (inet_pton(is_v6 ? AF_INET6 : AF_INET, host, &address) == 1 ||
        is_own_name(request->http->clients, host))
        return true;
    error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the Host header does not name this server");
    return error_hint(err, "if the name is right, add it to the server's --http-hosts");
}

/* Behind a proxy that ends TLS, the scheme is not ours. */
static bool is_own_origin(const char *origin, const char *host)
{
    const char *rest = strstr(origin, "://");
    return rest != NULL && host != NULL && strcasecmp(rest + strlen("://"), host) == 0;
}

bool guard_check_origin(const Request *request, Error *err)
{
    const char *site = request_header(request, "Sec-Fetch-Site");
    const char *origin = request_header(request, "Origin");
    bool is_own = site != NULL
                      ? strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0
                      : origin == NULL || is_own_origin(origin, request_header(request, "Host"));
    return is_own || error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                               "cannot take a request from another site's page");
}
