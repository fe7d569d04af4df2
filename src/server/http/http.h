/* The HTTP server: the API, the metrics and the console. It shares the loop, the limit on
 * connections and the sessions' services with the Postgres protocol. Thread: loop. */
#pragma once

#include "server/connection.h"

typedef struct HttpServer HttpServer;

/* Binds the port. Its connections count in `clients`. */
MUST_CHECK HttpServer *http_create(Clients *clients, Error *err);
/* Accepts NULL. It has no connections left. */
void http_destroy(HttpServer *http);

/* Such as "http://127.0.0.1:7480/". */
const char *http_url(const HttpServer *http);
/* Ends what has lost its login. Call it after each turn of the loop. */
void http_review_logins(HttpServer *http);
/* Stops accepting, and cancels the requests. Each connection ends once it has been answered. */
void http_stop(HttpServer *http);
void http_close_all(HttpServer *http);
