/* How a request shows who sent it, and the endpoints of the console's cookie. Each of these is a
 * step of a request's task. Thread: loop. */
#pragma once

#include "server/http/request.h"

/* Goes on with `next` once the request has a login, or with `anonymous` if it offers none. */
bool authenticate_request(Request *request, RequestTask next, RequestTask anonymous);
/* Answers that a login is needed. */
bool refuse_anonymous(Request *request);

bool handle_sign_in(Request *request);
bool handle_who_am_i(Request *request);
bool handle_sign_out(Request *request);
