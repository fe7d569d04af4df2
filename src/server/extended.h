/* The extended query protocol: Parse, Bind, Describe, Execute and Close. Thread: loop. */
#pragma once

#include "server/connection.h"

/* A message of any other type ends the connection. */
void extended_handle(Connection *connection, Message *message);
