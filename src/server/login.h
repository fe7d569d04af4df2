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
/* The user's or token's, or else one that no password matches. */
const char *login_find_verifier(Catalog *catalog, const char *name, Arena *arena);
/* Gives a new session its id, and returns that. */
uint32_t login_announce(Clients *clients, Session *session, const Endpoint *peer);
