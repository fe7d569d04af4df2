/* A connection's way to a session: TLS, the start-up message, then the password. A cancel request
 * arrives this way too. Thread: loop. */
#pragma once

#include "server/connection.h"

#define MAX_LOGIN_MESSAGE_SIZE 10000

/* Sets the connection's login and its task. Both are cleared once it has a session. */
void login_start(Connection *connection);
/* Accepts NULL. */
void login_destroy(Login *login);
/* Sets the error for a client that there is no room for. Returns false. */
bool login_refuse_excess(const Clients *clients, Error *err);
