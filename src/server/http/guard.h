/* Keeps other sites' pages from using a browser's login, or its reach into the network.
 * Thread: loop. */
#pragma once

#include "server/http/request.h"

/* A name that its owner has pointed at this server would make their page's requests same-origin. */
MUST_CHECK bool guard_check_host(Request *request, Error *err);
MUST_CHECK bool guard_check_origin(const Request *request, Error *err);
