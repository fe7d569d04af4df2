#include "server/http/logins.h"

#include "base/clock.h"
#include "catalog/access.h"

#include <openssl/hmac.h>
#include <openssl/rand.h>

/* Of each kind of credential. One more ends the oldest. */
#define MAX_LOGINS_PER_ROLE 100

struct Logins {
    uint8_t key[SHA256_DIGEST_LENGTH];
    List(HttpLogin *) all; /* The oldest first. */
};

Logins *logins_create(void)
{
    Logins *logins = NEW(Logins);
    INVARIANT(RAND_bytes(logins->key, sizeof logins->key) == 1);
    return logins;
}

static void release(void *context)
{
    HttpLogin *login = context;
    if (--login->references > 0)
        return;
    free(login->name);
    free(login->verifier);
    free(login);
}

void logins_destroy(Logins *logins)
{
    list_each (login, &logins->all)
        release(*login);
    list_deinit(&logins->all);
    free(logins);
}

static void digest_secret(const Logins *logins, Slice secret, uint8_t *digest)
{
    INVARIANT(HMAC(EVP_sha256(), logins->key, sizeof logins->key, (const uint8_t *)secret.data,
                   secret.length, digest, NULL) != NULL);
}

bool role_may_log_in(const CatalogSnapshot *snapshot, const RoleEntry *role)
{
    if (role == NULL || role->verifier == NULL)
        return false;
    return role->kind == ROLE_USER ||
           (role->kind == ROLE_TOKEN &&
            login_check_role(snapshot, role->id, role->default_role, &(Error){0}));
}

static bool still_holds(const HttpServer *http, const HttpLogin *login)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(http->clients->services.catalog);
    const RoleEntry *role = snapshot_role_by_id(snapshot, login->role_id);
    bool holds = role_may_log_in(snapshot, role) && strcmp(role->verifier, login->verifier) == 0 &&
                 clock_steady_us() < login->expires_us;
    snapshot_release(snapshot);
    return holds;
}

static void attach(Request *request, HttpLogin *login)
{
    login->references++;
    request->login = login;
    request_defer(request, release, login);
}

static HttpLogin *find(const Logins *logins, Credential credential, Slice secret)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    digest_secret(logins, secret, digest);
    list_each (login, &logins->all)
        if ((*login)->credential == credential &&
            memcmp((*login)->digest, digest, sizeof digest) == 0)
            return *login;
    return NULL;
}

bool logins_know(const Logins *logins, Credential credential, Slice secret)
{
    return find(logins, credential, secret) != NULL;
}

bool logins_resume(Request *request, Credential credential, Slice secret)
{
    HttpLogin *login = find(request->http->logins, credential, secret);
    if (login != NULL && still_holds(request->http, login))
        attach(request, login);
    else if (login != NULL)
        logins_end(request->http, login);
    return request->login != NULL;
}

static void make_room(HttpServer *http, Credential credential, int64_t role_id)
{
    HttpLogin *oldest = NULL;
    int count = 0;
    list_each (login, &http->logins->all)
        if ((*login)->role_id == role_id && (*login)->credential == credential && count++ == 0)
            oldest = *login;
    if (count == MAX_LOGINS_PER_ROLE)
        logins_end(http, oldest);
}

void logins_begin(Request *request, Credential credential, Slice secret, const RoleEntry *role)
{
    if (logins_resume(request, credential, secret)) /* Several were checked at once. */
        return;
    Logins *logins = request->http->logins;
    make_room(request->http, credential, role->id);
    HttpLogin *login = NEW(HttpLogin);
    *login = (HttpLogin){
        .references = 1,
        .credential = credential,
        .role_id = role->id,
        .name = memory_strdup(role->name),
        .verifier = memory_strdup(role->verifier),
        .expires_us = credential == CREDENTIAL_COOKIE
                          ? clock_steady_us() + COOKIE_LIFETIME_SECONDS * US_PER_SECOND
                          : INT64_MAX,
    };
    digest_secret(logins, secret, login->digest);
    list_push(&logins->all, login);
    attach(request, login);
}

void logins_end(HttpServer *http, HttpLogin *login)
{
    Error err;
    error_set(&err, SQLSTATE_INVALID_AUTHORIZATION, "the login of \"%s\" has ended", login->name);
    list_each (channel, &http->channels)
        if (*channel != NULL && (*channel)->request != NULL && (*channel)->request->login == login)
            request_cancel((*channel)->request, &err);
    for (size_t i = 0; i < http->logins->all.count; i++) {
        if (http->logins->all.items[i] == login) {
            list_remove(&http->logins->all, i);
            release(login);
            return;
        }
    }
}

void logins_review(HttpServer *http)
{
    const Logins *logins = http->logins;
    for (size_t i = logins->all.count; i-- > 0;)
        if (!still_holds(http, logins->all.items[i]))
            logins_end(http, logins->all.items[i]);
}
