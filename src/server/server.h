/* The server, for the Postgres protocol and HTTP: one event loop that owns every socket and
 * session.
 *
 * Call order: server_create, runtime_start, server_run, runtime_stop, catalog_close,
 * server_destroy. Thread: loop. */
#pragma once

#include "runtime/runtime.h"
#include "server/address.h"

typedef struct Server Server;

typedef struct ServerConfig {
    const char *listen;       /* An address or a host name. */
    int port;                 /* 0 picks a free one. */
    const char *socket_dir;   /* Also listen on a Unix socket there. May be NULL. */
    const char *queries_dir;  /* Of saved queries. May be NULL. */
    const char *queries_role; /* That they run as. */
    bool serves_http;
    int http_port;           /* 0 picks a free one. */
    bool http_port_is_given; /* If not, a free one stands in for one that is taken. */
    const char *http_hosts;  /* More names that it answers to, with commas. May be NULL. */
    int max_connections;
    int login_timeout_seconds;
    const char *tls_certificate, *tls_key; /* Paths, which are read again on SIGHUP. */
} ServerConfig;

/* Binds the port, and takes over SIGTERM, SIGINT and SIGHUP. Clients wait until server_run(). */
MUST_CHECK Server *server_create(const ServerConfig *config, Error *err);
void server_destroy(Server *server);

const Endpoint *server_endpoint(const Server *server);
/* That of the console; NULL if HTTP is off. */
const char *server_http_url(const Server *server);

/* Serves until a signal comes, then until all clients are gone and their work has been handed
 * back. */
void server_run(Server *server, Catalog *catalog, Runtime *runtime);
