/* The simple query protocol: a text of any number of statements, answered in one go.
 * Thread: loop. */
#pragma once

#include "server/connection.h"

void simple_query(Connection *connection, Cursor *body);
