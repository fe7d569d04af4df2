/* Checks a password that a request has sent. That takes milliseconds by design, so a thread of its
 * own does it. Thread: loop. */
#pragma once

#include "server/http/logins.h"

typedef struct Claim {
    const char *user; /* NULL if the password is a token's secret, and names the token itself. */
    const char *password;
    Credential credential; /* How later requests will show this login, */
    Slice secret;          /* and with what. */
} Claim;

/* Goes on with `next`, whose state is the claim, once the request has its login; or answers it.
 * What the claim points to lives as long as the request. Returns true, as a step. */
bool password_check(Request *request, Claim claim, RequestTask next);
