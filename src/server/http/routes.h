/* Which endpoint answers a request, and what must hold before it does. Thread: loop. */
#pragma once

#include "server/http/request.h"

typedef struct Route {
    const char *method;
    const char *path; /* A "*" stands for one segment. */
    RequestTask handle;
    bool is_public;
    const char *statement; /* For the handler. May be NULL. */
} Route;

/* The first task of every request. */
bool route_request(Request *request);
