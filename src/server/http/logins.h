/* Who is logged in over HTTP: browsers by their cookies, and the Authorization headers that have
 * been found good, so that only the first request with one pays for checking its password. Only
 * keyed digests of either are kept, and only in memory. Thread: loop. */
#pragma once

#include "server/http/request.h"

#include <openssl/sha.h>

#define COOKIE_LIFETIME_SECONDS (12 * 60 * 60)

typedef struct Logins Logins;

typedef enum Credential {
    CREDENTIAL_COOKIE,
    CREDENTIAL_HEADER,
} Credential;

typedef struct HttpLogin {
    size_t references;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    Credential credential;
    int64_t role_id;
    char *name, *verifier; /* Of the user or token, when it logged in. */
    int64_t expires_us;    /* Steady time. */
} HttpLogin;

Logins *logins_create(void);
void logins_destroy(Logins *logins);

/* Whether the secret is that of a login, which may have lapsed since. */
bool logins_know(const Logins *logins, Credential credential, Slice secret);
/* Sets the request's login, if the secret is that of one. */
bool logins_resume(Request *request, Credential credential, Slice secret);
/* Sets it to a new one, for a role that has proved itself. */
void logins_begin(Request *request, Credential credential, Slice secret, const RoleEntry *role);
/* Cancels the requests that run under it. */
void logins_end(HttpServer *http, HttpLogin *login);
/* Ends those whose role has lost the right to log in, or has another password. */
void logins_review(HttpServer *http);
/* Whether a user or token may log in, whatever its password. */
bool role_may_log_in(const CatalogSnapshot *snapshot, const RoleEntry *role);
